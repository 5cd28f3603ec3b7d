"""Open a local path."""

from pathlib import Path

from woe_spark.config.options import ReadOptions
from woe_spark.engines.interface import Engine, Progress, StoredSource
from woe_spark.engines.listing import Listing
from woe_spark.engines.local.files import LocalCsvSource, LocalParquetSource
from woe_spark.engines.local.threads import Tasks
from woe_spark.engines.local.walking import list_path
from woe_spark.engines.table_formats import find_table, folders_above
from woe_spark.kernel.readers.expected import Expected
from woe_spark.kernel.readers.files import path_of
from woe_spark.storage.location import ArrowLocation, Location


class LocalEngine(Engine):
    def __init__(self) -> None:
        self._tasks = Tasks()

    def open_path(self, path: str, options: ReadOptions, expected: Expected) -> StoredSource:
        # Before the listing, which may find none of a table's files.
        self._refuse_tables(path, [self.locate(path).uri])
        listing = list_path(path, expected)
        if not _is_parquet(listing):
            return LocalCsvSource(listing, options, expected, self._tasks)
        self._refuse_tables(path, folders_above(listing.files[0]))
        listing.refuse_empty_files(listing.local_sizes())
        return LocalParquetSource(listing, self._tasks)

    def locate(self, path: str) -> Location:
        return ArrowLocation.local(path)

    def progress(self) -> Progress:
        return self._tasks.progress()

    def cancel(self) -> bool:
        """Whoever started the tasks waits for them."""
        self._tasks.stop()
        return False

    def _refuse_tables(self, path: str, roots: list[str]) -> None:
        if table := find_table(roots, _names_in):
            raise table.refusal(path, "with engine = spark")


def _names_in(uri: str) -> list[str] | None:
    try:
        return ArrowLocation.local(uri).names()
    except OSError:
        return None


def _is_parquet(listing: Listing) -> bool:
    if (by_name := listing.is_named_parquet()) is not None:
        return by_name
    for uri in listing.files:
        with Path(path_of(uri)).open("rb") as file:
            if start := file.read(4):
                return start == b"PAR1"
    return False
