"""CSV on Spark. The executors parse it, from the files or from the bytes that Spark reads for them."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pyspark.sql import types
from pyspark.sql.pandas.types import from_arrow_type

from woe_spark.config.options import ReadOptions
from woe_spark.engines.csv_source import CsvSource
from woe_spark.engines.interface import Transform
from woe_spark.engines.listing import Listing
from woe_spark.engines.spark import runner
from woe_spark.engines.spark.frame import FrameSource, filtered
from woe_spark.engines.spark.session import cores
from woe_spark.engines.spark.transform import transform_frame, write_counting_unseen
from woe_spark.engines.spark.writing import write_on_executors
from woe_spark.formats.dialects import SPARK
from woe_spark.kernel.aggregates.scan import Scan, States
from woe_spark.kernel.readers.csv_types import type_of_reading
from woe_spark.kernel.readers.expected import Expected
from woe_spark.kernel.readers.parquet import LeaveToSpark
from woe_spark.kernel.tasks.running import Work
from woe_spark.kernel.tasks.transform_work import Written
from woe_spark.storage.location import Location

log = logging.getLogger("woe_spark")

_AS_TEXT = "_woe_spark_text_"


class SparkCsvSource(CsvSource):
    def __init__(
        self, spark: Any, listing: Listing, options: ReadOptions, expected: Expected, direct: bool
    ) -> None:
        self._spark, self._where, self._direct = spark, options.where, direct
        self._encodes_itself = not options.where and options.reader != "spark"
        super().__init__(listing, options, expected, cores(spark) if direct else 1)

    def scan(self, scan: Scan) -> States:
        if self._where:
            return FrameSource(self._frame(), "auto", self.name).scan(scan)
        log.info("scanning %s as CSV on the executors", self.name)
        return super().scan(scan)

    def transform(self, transform: Transform) -> Any:
        return transform_frame(self._frame_to_keep(), self.kind, transform)

    def write(self, transform: Transform, folder: Location) -> Written:
        if self._encodes_itself:
            log.info("transforming %s as CSV on the executors", self.name)
            kept = _schema((name, self._reading_to_keep(name)) for name in transform.kept)
            tasks = self._input(len(self._listing.files))
            try:
                return write_on_executors(tasks, self._tables_to_keep(), transform, kept, folder)
            except LeaveToSpark as reason:
                log.info("transforming %s with Spark's writer: %s", self.name, reason)
        return write_counting_unseen(self._frame_to_keep(), self.kind, transform, folder)

    def _frame_to_keep(self) -> Any:
        """`where` sees numbers, but those that would be written back differently go on as text."""
        frame = self._frame(self._respelt)
        columns = {name: SPARK.name(name) for name in self.names}
        for index, name in enumerate(self._respelt):
            columns[name] = f"{_AS_TEXT}{index} AS {columns[name]}"
        return frame.selectExpr(*columns.values()) if self._respelt else frame

    def _frame(self, also_as_text: Sequence[str] = ()) -> Any:
        readings = [*self._readings.items(), *((name, "text") for name in also_as_text)]
        names = [*self._readings, *(f"{_AS_TEXT}{index}" for index in range(len(also_as_text)))]
        schema = _schema((name, reading) for name, (_, reading) in zip(names, readings))
        # One task for each file keeps its rows in order.
        work = partial(replace(self._work, parts=1).typed, readings, names)
        typed = runner.map_batches(self._input(len(self._listing.files)), work, schema)
        for name in self._problems:
            if self._where and name.lower() in self._where.lower():
                self.kind(name)
        return filtered(typed, self._where)

    def _run(self, work: Work, keys: int) -> States:
        shares = self._work.n_tasks
        return runner.run(self._input(shares), work, min(shares, cores(self._spark)), keys)

    def _input(self, shares: int) -> Any:
        n_tasks = min(shares, cores(self._spark))
        if self._direct:
            return runner.task_numbers(self._spark, shares, n_tasks)
        return _lines_in_order(self._spark, self._listing.path, n_tasks)


def _schema(readings: Iterable[tuple[str, str]]) -> types.StructType:
    schema = types.StructType()
    for name, reading in readings:
        schema.add(name, from_arrow_type(type_of_reading(reading), prefer_timestamp_ntz=True))
    return schema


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
