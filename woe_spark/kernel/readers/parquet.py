"""Decode Parquet row groups with pyarrow."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from woe_spark.kernel.columns.values import kind_of
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.files import partition_values, shown

_TEXT_BYTES = 32 << 20
_BYTES_PER_INDEX = 8  # text that takes more for each row is not held in a dictionary
_MOST_LONG_ROWS = 1 << 13
_WHOLE_GROUP_BYTES = 256 << 20  # a larger row group is read a piece at a time
# pyarrow 18 can fail on a sound file when it reads through a buffer (GH-43949).
_BUFFER_BYTES = 0 if pa.__version__.startswith("18.") else 1 << 18


class LeaveToSpark(Exception):
    """The files are ones that only Spark should read."""


class Share(NamedTuple):
    """One of so many runs of a file's row groups."""

    part: int
    parts: int
    batch_rows: int

    def groups(self, metadata: pq.FileMetaData) -> range:
        count = metadata.num_row_groups
        return range(count * self.part // self.parts, count * (self.part + 1) // self.parts)


@dataclass(frozen=True)
class Conforming:
    """Reads any file as if it had `schema`. The `partitions` come from the names of its folders."""

    schema: pa.Schema
    partitions: Sequence[str]

    def __call__(
        self, uri: str, file: pa.NativeFile, names: Sequence[str], share: Share
    ) -> Iterator[pa.RecordBatch]:
        if not file.size():
            return
        stored = [self.schema.field(name) for name in names if name not in self.partitions]
        with refusing_damage(uri):
            metadata, values = pq.read_metadata(file), partition_values(uri)
            constants = {
                name: _constant(values[name] or None, self.schema.field(name).type)
                for name in names
                if name in self.partitions
            }
            groups = share.groups(metadata)
            for size, found in decode_conformed(file, metadata, stored, groups, share.batch_rows):
                decoded = iter(found)
                columns = [
                    pa.repeat(constants[name], size) if name in constants else next(decoded)
                    for name in names
                ]
                yield pa.record_batch(columns, list(names))


def decode_conformed(
    file: pa.NativeFile,
    metadata: pq.FileMetaData,
    fields: Sequence[pa.Field],
    groups: Sequence[int],
    rows: int,
) -> Iterator[tuple[int, list[pa.Array]]]:
    """Batches, as their size and the `fields`: in any case, and null where absent.

    Text may stay a dictionary.
    """
    in_file = {name.lower(): name for name in metadata.schema.to_arrow_schema().names}
    names, types = [in_file.get(f.name.lower()) for f in fields], [f.type for f in fields]
    stored = {name: wanted for name, wanted in zip(names, types) if name is not None}
    texts = [name for name, wanted in stored.items() if wanted == pa.string()]
    for batch in _decode(file, metadata, list(stored), texts, list(groups), rows):
        found = dict(zip(batch.schema.names, batch.columns))
        columns = [
            pa.nulls(len(batch), wanted) if name is None else _conformed(found[name], wanted)
            for name, wanted in zip(names, types)
        ]
        yield len(batch), columns


@contextmanager
def leaving_bad_text() -> Iterator[None]:
    try:
        yield
    except (UnicodeDecodeError, pa.ArrowInvalid):
        raise LeaveToSpark("a text column is not UTF-8") from None


@contextmanager
def refusing_damage(uri: str) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowInvalid) as error:
        raise damaged(uri, error) from None


def damaged(uri: str, error: Exception) -> InputError:
    return InputError(f"{shown(uri)} is damaged: {str(error).strip().splitlines()[0][:200]}")


def _constant(text: str | None, wanted: pa.DataType) -> pa.Scalar:
    return pa.scalar(None, wanted) if text is None else pa.scalar(text).cast(wanted)


def _conformed(column: pa.Array, wanted: pa.DataType) -> pa.Array:
    if column.type == wanted or (kind_of(column) == "text" and wanted == pa.string()):
        return column
    if column.null_count == len(column):
        return pa.nulls(len(column), wanted)
    if pa.types.is_decimal(column.type) and pa.types.is_floating(wanted):
        column = column.cast(pa.string())  # Arrow's own cast is not to the nearest double
    # Unsafe, because timestamps stop at microseconds, and a long integer may become a double.
    return column.cast(wanted, safe=False)


def _decode(
    file: pa.NativeFile,
    metadata: pq.FileMetaData,
    names: list[str],
    texts: list[str],
    groups: list[int],
    rows: int,
) -> Iterator[pa.RecordBatch]:
    if not groups:
        return iter(())
    sizes = [metadata.row_group(group).total_byte_size for group in groups]
    long_texts = (
        _long_texts(metadata, groups, set(texts)) if texts and sum(sizes) > _TEXT_BYTES else {}
    )
    if long_texts:
        rows = max(1, min(_MOST_LONG_ROWS, int(_TEXT_BYTES / sum(long_texts.values()))))
    reader = pq.ParquetFile(
        file,
        metadata=metadata,
        # A dictionary of long texts would grow through the whole row group, however small the batches.
        read_dictionary=[name for name in texts if name not in long_texts],
        buffer_size=_BUFFER_BYTES if long_texts or max(sizes) > _WHOLE_GROUP_BYTES else 0,
        pre_buffer=False,
        page_checksum_verification=True,
        coerce_int96_timestamp_unit="us",
    )
    return reader.iter_batches(rows, groups, names, use_threads=False)


def _long_texts(metadata: pq.FileMetaData, groups: list[int], texts: set[str]) -> dict[str, float]:
    """The bytes for each row of the text columns that are bulky, if together they are too much."""
    schema, total = metadata.schema, 0
    places = [i for i in range(metadata.num_columns) if schema.column(i).path in texts]
    found: dict[str, float] = {}
    for group in map(metadata.row_group, groups):
        for chunk in map(group.column, places):
            size, name = chunk.total_uncompressed_size, chunk.path_in_schema
            if size > _BYTES_PER_INDEX * group.num_rows > 0:
                found[name], total = max(found.get(name, 0), size / group.num_rows), total + size
    return found if total > _TEXT_BYTES else {}
