"""What runs on executors. It is shipped by value, so they need not have woe_spark installed."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from woe_spark.kernel.aggregates.packing import pack, rows_of, unpack
from woe_spark.kernel.aggregates.scan import Results, Scan, add_results, columns_of
from woe_spark.kernel.columns.values import Kind
from woe_spark.kernel.errors import RAISED, InputError, listing
from woe_spark.kernel.readers.batches import Stacked, batch_rows, gather, unstack
from woe_spark.kernel.readers.csv_text import CsvFile, CsvFormat
from woe_spark.kernel.readers.csv_types import Profile, convert
from woe_spark.kernel.readers.expected import Expected
from woe_spark.kernel.readers.files import (
    CHUNK_BYTES,
    arrow_path,
    partition_values,
    read_chunks,
    shown,
)
from woe_spark.kernel.readers.parquet import (
    LeaveToSpark,
    open_parquet,
    read_parquet,
    refusing_damage,
)

# Trouble travels as a result. Raised, it would be retried, and reach the user in a stack trace.
REFUSED, LEFT_TO_SPARK = -2, -3
_PACKED_AT_ONCE = 64

Batches = Iterator[pa.RecordBatch]


def reporting(work: Callable[[Batches], Results]) -> Callable[[Batches], Batches]:
    def task(batches: Batches) -> Batches:
        try:
            results = work(batches)
        except InputError as error:
            results = {REFUSED: (str(error),)}
        except LeaveToSpark as error:
            results = {LEFT_TO_SPARK: (str(error),)}
        items = list(results.items())
        for start in range(0, len(items), _PACKED_AT_ONCE):
            yield pack(dict(items[start : start + _PACKED_AT_ONCE]))

    return task


def add_up(batches: Batches) -> Results:
    total: Results = {}
    for batch in batches:
        for key, counts in unpack(rows_of(batch), *RESULT_TYPES):
            add_results(total, {key: counts})
    return total


def count_frame(scan: Scan, layout: Stacked, batches: Batches) -> Results:
    return scan.run(unstack(batches, layout))


@dataclass(frozen=True)
class ParquetWork:
    """Task i reads one share of the rows for one of the scans."""

    scans: Sequence[Scan]
    kinds: Mapping[str, Kind]
    files: Sequence[str]
    file_shares: int
    parts: int  # of each file's row groups

    @property
    def senders(self) -> int:
        return self.file_shares * self.parts

    def __call__(self, batches: Batches) -> Results:
        total: Results = {}
        for task in _numbers(batches):
            share, which = divmod(task, len(self.scans))
            share, part = divmod(share, self.parts)
            scan, files = self.scans[which], self.files[share :: self.file_shares]
            kinds = {name: self.kinds[name] for name in scan.columns}
            rows = batch_rows(len(kinds))
            tables = gather(read_parquet(files, kinds, part, self.parts, rows), rows)
            try:
                add_results(total, scan.run(map(columns_of, tables)))
            except (UnicodeDecodeError, pa.ArrowInvalid):
                raise LeaveToSpark("a text column is not UTF-8") from None
        return total


@dataclass(frozen=True)
class ForeignWork:
    """Tasks get the numbers of Parquet files to open, or else each file's name and bytes."""

    files: Sequence[str]
    partitions: Sequence[str]

    def schemas(self, batches: Batches) -> Results:
        schemas = (file.schema_arrow.remove_metadata() for _, file in self._open(batches))
        return {0: tuple({b64encode(schema.serialize()).decode() for schema in schemas})}

    def rows(self, schema: pa.Schema, batches: Batches) -> Batches:
        for uri, file in self._open(batches):
            values = partition_values(uri)
            try:
                with refusing_damage(uri):
                    for batch in file.iter_batches(1 << 13, use_threads=False):
                        columns = dict(columns_of(batch))
                        for name in self.partitions:
                            columns[name] = pa.repeat(values[name] or None, len(batch))
                        absent = pa.nulls(len(batch))
                        # Unsafe, because Spark's timestamps stop at microseconds.
                        cast = [
                            columns.get(f.name, absent).cast(f.type, safe=False) for f in schema
                        ]
                        yield pa.record_batch(cast, schema=schema)
            except InputError as error:
                raise InputError(f"{RAISED}{error}") from None

    def _open(self, batches: Batches) -> Iterator[tuple[str, Any]]:
        for batch in batches:
            if batch.num_columns == 2:
                for uri, content in zip(*batch.columns):
                    yield uri.as_py(), open_parquet(pa.BufferReader(content.as_buffer()))
                continue
            for uri in map(self.files.__getitem__, _numbers([batch])):
                system, path = arrow_path(uri)
                with system.open_input_file(path) as file:
                    if file.size():
                        yield uri, open_parquet(file)


@dataclass(frozen=True)
class Header:
    file: str
    names: tuple[str, ...]
    unnamed: tuple[str, ...]
    semicolons: bool

    def __add__(self, other: "Header") -> "Header":
        first, second = sorted([self, other], key=lambda header: header.file)
        if differing := sorted(set(self.names) ^ set(other.names)):
            raise InputError(
                f"only one of {first.file} and {second.file} has {listing(differing, 3)}"
            )
        return Header(first.file, first.names, first.unnamed, self.semicolons or other.semicolons)


@dataclass(frozen=True)
class CsvProfile:
    header: Header
    columns: tuple[Profile, ...]  # in the order of the sorted names

    def __add__(self, other: "CsvProfile") -> "CsvProfile":
        header = self.header + other.header
        return CsvProfile(header, tuple(one + two for one, two in zip(self.columns, other.columns)))


RESULT_TYPES = (CsvProfile, Header, Profile)


@dataclass(frozen=True)
class CsvWork:
    """Tasks get the numbers of files to open, or else the lines that Spark has read for them.

    With `parts`, that many tasks go through each file, and each parses its share of the blocks.
    """

    files: Sequence[str]
    form: CsvFormat
    partitions: Sequence[str]
    parts: int = 1

    def profile(self, expected: Expected, batches: Batches) -> Results:
        total: Results = {}
        for file in self._open(batches):
            if not file.layout:
                continue
            unnamed = tuple(name for name in file.layout.names if name not in file.layout.header)
            header = Header(file.name, tuple(file.names), unnamed, file.layout.sep == ";")
            profiles = dict.fromkeys(sorted(file.names), Profile({}))
            # The driver is about to refuse an absent column, so spare it the wait.
            found = expected.among(file.names)
            for texts in file.tables() if profiles.keys() >= set(found.required) else ():
                profiles = {
                    name: seen.with_cells(texts[name], found.passes_on and name not in found.kinds)
                    for name, seen in profiles.items()
                }
            add_results(total, {0: CsvProfile(header, tuple(profiles.values()))})
        return total

    def typed(
        self, readings: Sequence[tuple[str, str]], names: list[str], batches: Batches
    ) -> Batches:
        """Each of `readings` is a column and how to read it. The results get these `names`."""
        for file in self._open(batches):
            for texts in file.tables():
                columns = [convert(texts[name], way) for name, way in readings]
                yield pa.record_batch(columns, names)

    def count(self, scan: Scan, readings: Mapping[str, str], batches: Batches) -> Results:
        tables = gather(
            self.typed(list(readings.items()), list(readings), batches), batch_rows(len(readings))
        )
        return scan.run(map(columns_of, tables))

    def _open(self, batches: Batches) -> Iterator[CsvFile]:
        first = next(batches, None)
        if first is None:
            return
        batches = chain([first], batches)
        if first.num_columns == 1:
            for index, part in (divmod(number, self.parts) for number in _numbers(batches)):
                yield self._file(self.files[index], read_chunks(self.files[index]), part)
        else:
            for uri, pieces in groupby(_lines(batches), key=lambda piece: piece[0]):
                yield self._file(
                    uri, _rejoined((lines for _, lines in pieces), self.form.encoding), 0
                )

    def _file(self, uri: str, chunks: Iterable[bytes], part: int) -> CsvFile:
        values = partition_values(uri)
        constants = {name: values.get(name, "") for name in self.partitions}
        return CsvFile(shown(uri), chunks, self.form, constants, part, self.parts)


def _lines(batches: Batches) -> Iterator[tuple[str, bytes]]:
    """Runs of lines, each with its file."""
    for batch in batches:
        runs = pc.run_end_encode(batch.column(0))
        ends = runs.run_ends.to_pylist()
        for uri, start, end in zip(runs.values.to_pylist(), [0, *ends], ends):
            yield uri, b"\n".join([*batch.column(1)[start:end].to_pylist(), b""])


def _rejoined(pieces: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """Each line has been given a line feed. In UTF-16, the last one may be half a letter too many."""
    held, size = bytearray(), 0
    for piece in pieces:
        if len(held) >= CHUNK_BYTES:
            yield bytes(held)
            held.clear()
        held += piece
        size += len(piece)
    unit = len("aa".encode(encoding)) - len("a".encode(encoding))
    yield bytes(held[: len(held) - size % unit])


def _numbers(batches: Iterable[pa.RecordBatch]) -> Iterator[int]:
    return (number for batch in batches for number in batch.column(0).to_pylist())
