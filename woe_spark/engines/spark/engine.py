"""The Spark engine: it lists a path as Spark does, and opens paths, tables and frames."""

from typing import Any

from pyspark.errors import AnalysisException

from woe_spark.config.options import ReadOptions
from woe_spark.engines.interface import Engine, Progress, Source, StoredSource
from woe_spark.engines.listing import Listing
from woe_spark.engines.spark.csv import SparkCsvSource
from woe_spark.engines.spark.frame import FrameSource, filtered
from woe_spark.engines.spark.hadoop import hadoop_location
from woe_spark.engines.spark.internals import has_running_tasks
from woe_spark.engines.spark.pandas_api import PandasApiSource
from woe_spark.engines.spark.parquet import SparkParquetSource, verifying_reader
from woe_spark.engines.spark.session import checked, input_errors, is_classic
from woe_spark.engines.spark.supplying import file_sizes
from woe_spark.engines.table_formats import FoundTable, find_table, folders_above
from woe_spark.kernel.errors import cause_of
from woe_spark.kernel.readers.expected import Expected
from woe_spark.kernel.readers.files import partition_values
from woe_spark.storage.location import ArrowLocation, Location, is_remote


def open_frame(frame: Any, options: ReadOptions) -> Source:
    if hasattr(type(frame), "to_spark"):
        return PandasApiSource(frame, options)
    return FrameSource(filtered(frame, options.where), options.reader)


class SparkEngine(Engine):
    def __init__(self, spark: Any) -> None:
        self.spark = spark

    def open_path(self, path: str, options: ReadOptions, expected: Expected) -> StoredSource:
        with input_errors(f"read {path}"):
            # Before the listing, which may find none of a table's files.
            if table := find_table([path], self._names_in):
                return self._open_delta(path, table, options)
            listing = self._list(path, expected)
            # Elsewhere than on `file:` paths, pyarrow would use its own credentials, not Hadoop's.
            is_local = all(uri.startswith("file:") for uri in listing.files)
            direct = options.reader == "arrow" or (options.reader == "auto" and is_local)
            if not self._is_parquet(listing):
                return SparkCsvSource(self.spark, listing, options, expected, direct)
            if table := find_table(folders_above(listing.files[0]), self._names_in):
                return self._open_delta(path, table, options)
            is_at_hand = is_local and is_classic(self.spark)
            sizes = listing.local_sizes() if is_at_hand else file_sizes(self.spark, path)
            listing.refuse_empty_files(sizes)
            return SparkParquetSource(self.spark, listing, sizes, options, direct)

    def open_table(self, name: str, options: ReadOptions) -> StoredSource:
        with input_errors(f"read the table {name}"):
            rows = verifying_reader(self.spark).table(name)
            return FrameSource(filtered(rows, options.where), options.reader, f"table {name}")

    def locate(self, path: str) -> Location:
        if path and is_classic(self.spark) and not path.startswith("file:"):
            return hadoop_location(self.spark, path)
        return ArrowLocation.remote(path) if is_remote(path) else ArrowLocation.local(path)

    def progress(self) -> Progress:
        if not is_classic(self.spark):
            return Progress(0, 0, "tasks")
        tracker = self.spark.sparkContext.statusTracker()
        stages = list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())))
        return Progress(
            sum(s.numCompletedTasks for s in stages), sum(s.numTasks for s in stages), "tasks"
        )

    def cancel(self) -> bool:
        if not is_classic(self.spark):
            return bool(self.spark.interruptAll())
        self.spark.sparkContext.cancelAllJobs()
        return has_running_tasks(self.spark)

    def _list(self, path: str, expected: Expected) -> Listing:
        lines = self.spark.read.text(path)
        files = lines.inputFiles()
        in_folder = {uri.rpartition("/")[0]: uri for uri in files}.values()
        in_paths = set().union(*map(partition_values, in_folder))
        return Listing.of(
            path, files, [name for name in lines.columns[1:] if name in in_paths], expected
        )

    def _is_parquet(self, listing: Listing) -> bool:
        if (by_name := listing.is_named_parquet()) is not None:
            return by_name
        first = self.spark.read.text(listing.path).selectExpr("startswith(value, 'PAR1')").take(1)
        return bool(first and first[0][0])

    def _names_in(self, uri: str) -> list[str] | None:
        try:
            if is_classic(self.spark):
                return self.locate(uri).names()
            return self.spark.read.text(uri).inputFiles()
        except (OSError, AnalysisException):
            return None

    def _open_delta(self, path: str, table: FoundTable, options: ReadOptions) -> StoredSource:
        """The other formats are refused."""
        if table.format != "Delta":
            raise table.refusal(path, "")
        try:
            rows = checked(self.spark.read.format("delta").load(path))
        except Exception as error:
            raise table.refusal(path, cause_of(error)) from None
        return FrameSource(filtered(rows, options.where), options.reader, path)
