"""CSV files as a source. One pass finds how each column reads; later ones read it that way."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from woe_spark.config.options import ReadOptions
from woe_spark.engines.interface import Hints, StoredSource
from woe_spark.engines.listing import Listing
from woe_spark.kernel.aggregates.scan import Scan, States
from woe_spark.kernel.columns.values import Kind
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.csv_layout import NO_HEADER, looks_like_data
from woe_spark.kernel.readers.csv_text import CsvFormat
from woe_spark.kernel.readers.csv_types import (
    CsvProfile,
    choose_reading,
    decimal_marks,
    is_respelt,
    kind_of_reading,
)
from woe_spark.kernel.readers.expected import Expected
from woe_spark.kernel.readers.files import CHUNK_BYTES
from woe_spark.kernel.tasks.csv_work import CsvWork
from woe_spark.kernel.tasks.running import Tables, Watch, Work, unwatched

_MOST_PARTS = 4  # every part reads the whole file, so more would gain little


class CsvSource(StoredSource):
    """An engine supplies `_run`. Up to `cores` tasks may open the files at once."""

    is_csv = True

    def __init__(
        self,
        listing: Listing,
        options: ReadOptions,
        expected: Expected,
        cores: int,
        watch: Watch = unwatched,
    ) -> None:
        self.name, self._listing = listing.path, listing
        form = CsvFormat(
            options.encoding, options.sep, expected.required, options.header, options.escape
        )
        n_files = len(listing.files)
        parts = min(cores // n_files, int(listing.size() / n_files // CHUNK_BYTES), _MOST_PARTS)
        self._work = CsvWork(listing.files, form, list(listing.partitions), max(parts, 1), watch)
        if not (found := self._run(self._profiling(expected), keys=1)):
            raise InputError(f"{self.name} is empty: there are no rows")
        self._choose_readings(found[0], options, expected.among(found[0].header.names))

    @abstractmethod
    def _run(self, work: Work, keys: int) -> States:
        """The sum of `work` over all the parts of all the files. It has so many `keys`."""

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

    def scan(self, scan: Scan) -> States:
        readings = {name: self._readings[name] for name in scan.columns}
        return self._run(self._counting(scan, readings), len(scan.aggregates))

    def _profiling(self, expected: Expected) -> Work:
        return partial(self._work.profile, expected)

    def _counting(self, scan: Scan, readings: Mapping[str, str]) -> Work:
        return partial(self._work.count, scan, readings)

    def _reading_to_keep(self, column: str) -> str:
        return "text" if column in self._respelt else self._readings[column]

    def _tables_to_keep(self, thrift: int = 1) -> Tables:
        """A task takes whole files, which keeps their rows in order."""
        readings = {name: self._reading_to_keep(name) for name in self.names}
        return partial(replace(self._work, parts=1).tables, readings, thrift)

    def _choose_readings(self, found: CsvProfile, options: ReadOptions, expected: Expected) -> None:
        header = found.header
        if looks_like_data(header.names) and not set(expected.required) & set(header.names):
            raise InputError(f"{self.name} has no column {expected.required[0]!r}, and {NO_HEADER}")
        profiles = self._profiles = dict(zip(sorted(header.names), found.columns))
        self._marks = decimal_marks(list(profiles.values()), header.semicolons, options.decimal)
        # A column with no name and no values comes from a separator at the end of each line.
        unnamed = set(header.unnamed if options.header else ())
        self.names = [name for name in header.names if profiles[name].filled or name not in unnamed]
        self._readings: dict[str, str] = {}
        self._problems: dict[str, str] = {}
        for name in self.names:
            wanted, remembered = expected.kinds.get(name), expected.decimals.get(name)
            try:
                self._readings[name] = choose_reading(
                    name, profiles[name], wanted, self._marks, remembered
                )
            except InputError as problem:
                self._readings[name], self._problems[name] = "text", f"{self.name}: {problem}"
        others = (name for name in self.names if name not in expected.kinds)
        self._respelt = [
            name for name in others if is_respelt(profiles[name], self._readings[name])
        ]
