"""Tasks that decode Parquet files."""

import math
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from woe_spark.kernel.aggregates.scan import Scan, States, add_states, columns_of
from woe_spark.kernel.errors import RAISED, InputError
from woe_spark.kernel.readers.batches import batch_rows, gather
from woe_spark.kernel.readers.files import open_file, shown
from woe_spark.kernel.readers.parquet import Conforming, LeaveToSpark, Share, leaving_bad_text
from woe_spark.kernel.readers.parquet_schema import stored_schema
from woe_spark.kernel.tasks.running import Batches, Watch, task_numbers, unwatched

COLUMNS_PER_TASK = 256  # more, and a row no longer fits the processor's cache
_LEAST_TASK_BYTES = 8 << 20
_SMALL_FILE_BYTES = 4 << 20
_BYTES_TO_OPEN = 1 << 17  # opening a file costs about as much as decoding this
_PART_BYTES = 128 << 20
_LEAST_PART_BYTES = 4 << 20
_MOST_PARTS = 10_000

# From a file's URI, the open file, the names of columns and a share of its rows, to those rows.
FileReader = Callable[[str, pa.NativeFile, Sequence[str], Share], Batches]


@dataclass(frozen=True)
class ParquetRows:
    """The rows of some files, in `count` shares that follow each other."""

    files: Sequence[str]
    reader: FileReader
    file_shares: int = 1
    parts: int = 1  # of each file's row groups
    watch: Watch = unwatched
    thrift: int = 1  # divides the size of a batch, where many tasks share one process

    @property
    def count(self) -> int:
        return self.file_shares * self.parts

    def read(self, number: int, names: Sequence[str]) -> Iterator[pa.Table]:
        run, part = divmod(number, self.parts)
        start, stop = (len(self.files) * edge // self.file_shares for edge in (run, run + 1))
        share = Share(part, self.parts, batch_rows(len(names), self.thrift))
        pieces = (
            piece for uri in self.files[start:stop] for piece in self._read(uri, names, share)
        )
        for table in gather(pieces, share.batch_rows):
            self.watch(len(table))
            yield table

    def tables(self, names: Sequence[str], batches: Batches) -> Iterator[pa.Table]:
        for number in task_numbers(batches):
            yield from self.read(number, names)

    def _read(self, uri: str, names: Sequence[str], share: Share) -> Batches:
        try:
            file = open_file(uri)
        except (OSError, pa.ArrowException) as error:
            raise LeaveToSpark(f"pyarrow cannot open {shown(uri)}: {error}") from None
        with file:
            yield from self.reader(uri, file, names, share)


@dataclass(frozen=True)
class ParquetWork:
    """Task i reads one share of the rows for one of the scans."""

    scans: Sequence[Scan]
    rows: ParquetRows

    @property
    def n_tasks(self) -> int:
        return len(self.scans) * self.rows.count

    def __call__(self, batches: Batches) -> States:
        total: States = {}
        for task in task_numbers(batches):
            share, which = divmod(task, len(self.scans))
            scan = self.scans[which]
            with leaving_bad_text():
                add_states(total, scan.run(map(columns_of, self.rows.read(share, scan.columns))))
        return total


def column_groups(scan: Scan) -> int:
    return max(1, math.ceil(len(scan.aggregates) / COLUMNS_PER_TASK))


def plan_writes(n_files: int, size: float, cores: int) -> tuple[int, int]:
    """The file shares and parts of a transform. Each of them writes a file."""
    wanted = max(min(size / _PART_BYTES, _MOST_PARTS), min(cores, size / _LEAST_PART_BYTES))
    # A whole number for each core, so that none is left idle at the end.
    count = math.ceil(wanted / cores) * cores if wanted > cores else math.ceil(max(wanted, 1))
    return min(count, n_files), max(1, count // n_files)


def plan_tasks(
    scan: Scan, n_files: int, size: float, width: int, most: int
) -> tuple[int, int, int]:
    """For files of `size` bytes and `width` columns: the groups of columns, file shares and parts.

    Where files are large, columns are split before rows: such tasks need no adding up.
    """
    needed_bytes = size * len(scan.columns) / width + n_files * _BYTES_TO_OPEN
    wanted = min(most, math.ceil(needed_bytes / _LEAST_TASK_BYTES))
    groups = column_groups(scan)
    if size / n_files > _SMALL_FILE_BYTES:
        groups = max(groups, min(wanted, len(scan.aggregates) // 8))
    shares = math.ceil(wanted / groups)
    file_shares = min(shares, n_files)
    return groups, file_shares, shares // file_shares


@dataclass(frozen=True)
class ForeignWork:
    """For files that Spark cannot open. Tasks get their numbers, or else their names and bytes."""

    files: Sequence[str]
    partitions: Sequence[str]

    def schemas(self, batches: Batches) -> States:
        schemas = (stored_schema(uri, file)[0] for uri, file in self._open(batches))
        return {0: tuple({b64encode(schema.serialize()).decode() for schema in schemas})}

    def rows(self, schema: pa.Schema, batches: Batches) -> Batches:
        reader = Conforming(schema, self.partitions)
        try:
            for uri, file in self._open(batches):
                for batch in reader(uri, file, schema.names, Share(0, 1, 1 << 13)):
                    yield batch.cast(schema)
        except InputError as error:
            raise InputError(f"{RAISED}{error}") from None

    def _open(self, batches: Batches) -> Iterator[tuple[str, pa.NativeFile]]:
        for batch in batches:
            if batch.num_columns == 2:
                for uri, content in zip(*batch.columns):
                    yield uri.as_py(), pa.BufferReader(content.as_buffer())
                continue
            for uri in map(self.files.__getitem__, task_numbers([batch])):
                with open_file(uri) as file:
                    if file.size():
                        yield uri, file
