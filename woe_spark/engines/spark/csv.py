"""A CSV path as a source. One pass finds how each column reads; later ones read it that way."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pyspark.sql import types
from pyspark.sql.pandas.types import from_arrow_type

from woe_spark.config.options import ReadOptions
from woe_spark.engines.spark import runner
from woe_spark.engines.spark.frame import FrameSource, filtered
from woe_spark.engines.spark.listing import Listing
from woe_spark.engines.spark.session import cores
from woe_spark.engines.spark.transform import transform
from woe_spark.formats.dialects import SPARK
from woe_spark.kernel.aggregates.scan import Hints, Results, Scan
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.columns.values import Kind
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.csv_layout import NO_HEADER, looks_like_data
from woe_spark.kernel.readers.csv_text import CsvFormat
from woe_spark.kernel.readers.csv_types import (
    choose_reading,
    decimal_marks,
    is_respelt,
    kind_of_reading,
    type_of_reading,
)
from woe_spark.kernel.readers.expected import Expected
from woe_spark.kernel.readers.files import CHUNK_BYTES, needs_hadoop
from woe_spark.kernel.tasks import CsvWork

log = logging.getLogger("woe_spark")

_AS_TEXT = "_woe_spark_text_"
_MOST_PARTS = 4  # every part reads the whole file, so more would gain little


class CsvSource:
    is_csv = True

    def __init__(
        self, spark: Any, listing: Listing, options: ReadOptions, expected: Expected
    ) -> None:
        self.name, self._listing, self._where = listing.path, listing, options.where
        form = CsvFormat(
            options.encoding, options.sep, expected.required, options.header, options.escape
        )
        self._spark = spark
        self._direct = listing.opened_directly(options.reader) and not any(
            map(needs_hadoop, listing.files)
        )
        files = len(listing.files)
        parts = min(cores(spark) // files, int(listing.size() / files // CHUNK_BYTES), _MOST_PARTS)
        self._work = CsvWork(
            listing.files, form, list(listing.partitions), max(parts * self._direct, 1)
        )

        found = self._run(partial(self._work.profile, expected), 1)
        if not found:
            raise InputError(f"{self.name} is empty: there are no rows")
        header = found[0].header
        expected = expected.among(header.names)
        if looks_like_data(header.names) and not set(expected.required) & set(header.names):
            raise InputError(f"{self.name} has no column {expected.required[0]!r}, and {NO_HEADER}")
        profiles = self._profiles = dict(zip(sorted(header.names), found[0].columns))
        marks = self._marks = decimal_marks(
            list(profiles.values()), header.semicolons, options.decimal
        )
        # A column with no name and no values comes from a separator at the end of each line.
        is_named = {*header.names} - {*header.unnamed} if options.header else {*header.names}
        self.names = [n for n in header.names if profiles[n].filled or n in is_named]
        self._readings: dict[str, str] = {}
        self._problems: dict[str, str] = {}
        for name in self.names:
            wanted, remembered = expected.kinds.get(name), expected.decimals.get(name)
            try:
                self._readings[name] = choose_reading(
                    name, profiles[name], wanted, marks, remembered
                )
            except InputError as problem:
                self._readings[name], self._problems[name] = "text", f"{self.name}: {problem}"
        others = (name for name in self.names if name not in expected.kinds)
        self._respelt = [n for n in others if is_respelt(profiles[n], self._readings[n])]

    def kind(self, column: str) -> Kind:
        """A column that cannot be read is a problem only once it is used."""
        if column in self._problems:
            raise InputError(self._problems[column])
        return kind_of_reading(self._readings[column])

    def hints(self, column: str) -> Hints:
        reading = self._readings[column]
        decimal = self._marks.worth_remembering(self._profiles[column], reading)
        return Hints(decimal=decimal, is_written_date=reading == "other date")

    def files(self) -> list[str]:
        return self._listing.files

    def frame_to_keep(self) -> Any:
        """`where` sees numbers, but those that would be written back differently go on as text."""
        frame = self._frame(self._respelt)
        columns = {name: SPARK.name(name) for name in self.names}
        for index, name in enumerate(self._respelt):
            columns[name] = f"{_AS_TEXT}{index} AS {columns[name]}"
        return frame.selectExpr(*columns.values()) if self._respelt else frame

    def _frame(self, also_as_text: Sequence[str] = ()) -> Any:
        readings = [*self._readings.items(), *((name, "text") for name in also_as_text)]
        names = [*self._readings, *(f"{_AS_TEXT}{index}" for index in range(len(also_as_text)))]
        schema = types.StructType()
        for name, (_, reading) in zip(names, readings):
            schema.add(name, from_arrow_type(type_of_reading(reading), prefer_timestamp_ntz=True))
        # One task for each file keeps its rows in order.
        work = partial(replace(self._work, parts=1).typed, readings, names)
        typed = runner.map_batches(self._input(len(self._listing.files)), work, schema)
        for name in self._problems:
            if self._where and name.lower() in self._where.lower():
                self.kind(name)
        return filtered(typed, self._where)

    def scan(self, scan: Scan) -> Results:
        if self._where:
            return FrameSource(self._frame(), self.name).scan(scan)
        log.info("scanning %s as CSV on the executors", self.name)
        work = partial(
            self._work.count, scan, {name: self._readings[name] for name in scan.columns}
        )
        return self._run(work, len(scan.aggregates))

    def transform(self, variables: Sequence[Variable], encode: str, keep: list[str] | None) -> Any:
        kinds = {variable.name: self.kind(variable.column) for variable in variables}
        return transform(self.frame_to_keep(), variables, kinds, encode, keep)

    def _run(self, work: Any, keys: int) -> Results:
        shares = len(self._listing.files) * self._work.parts
        return runner.run(self._input(shares), work, min(shares, cores(self._spark)), keys)

    def _input(self, shares: int) -> Any:
        n_tasks = min(shares, cores(self._spark))
        if self._direct:
            return runner.task_numbers(self._spark, shares, n_tasks)
        return _lines_in_order(self._spark, self._listing.path, n_tasks)


def _lines_in_order(spark: Any, path: str, n_tasks: int) -> Any:
    """Each file's raw lines, whole and in order in one task: a quoted cell may span lines."""
    lines = spark.read.text(path, lineSep="\n").selectExpr(
        "_metadata.file_path AS file",
        "BINARY(value) AS line",
        "_metadata.file_block_start AS block",
        "monotonically_increasing_id() AS place",
    )
    ordered = lines.repartition(n_tasks, "file").sortWithinPartitions("file", "block", "place")
    return ordered.select("file", "line")
