"""Decode Parquet row groups with pyarrow."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from woe_spark.kernel.columns.values import Kind, kind_of, kind_of_type
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.files import open_file, partition_values, shown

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


def read_plain(uri: str, kinds: Mapping[str, Kind], share: Share) -> Iterator[pa.RecordBatch]:
    """The columns in `kinds`, wherever that must give what Spark's reader gives."""
    texts, found = [name for name, kind in kinds.items() if kind == "text"], None
    try:
        with open_file(uri) as file:
            batches = (
                _decode(file, pq.read_metadata(file), list(kinds), texts, share)
                if file.size()
                else ()
            )
            for batch in batches:
                found = found or dict(
                    zip(batch.schema.names, map(kind_of_type, batch.schema.types))
                )
                if differing := [name for name, kind in kinds.items() if found.get(name) != kind]:
                    raise LeaveToSpark(f"column {differing[0]!r} is absent or has another type")
                yield batch
    except (OSError, KeyError, pa.ArrowException, LeaveToSpark) as error:
        if "page integrity" in str(error):
            raise _damaged(uri, error) from None
        raise LeaveToSpark(f"{shown(uri)}: {error}") from None


def read_conformed(
    uri: str, file: pa.NativeFile, schema: pa.Schema, partitions: Sequence[str], share: Share
) -> Iterator[pa.RecordBatch]:
    """The columns of `schema`, in any case, and null where absent. Text may stay a dictionary."""
    if not file.size():
        return
    with refusing_damage(uri):
        metadata, values = pq.read_metadata(file), partition_values(uri)
        in_file = {name.lower(): name for name in metadata.schema.to_arrow_schema().names}
        stored = {
            name: in_file[name.lower()]
            for name in schema.names
            if name.lower() in in_file and name not in partitions
        }
        texts = [stored[c.name] for c in schema if c.name in stored and c.type == pa.string()]
        for batch in _decode(file, metadata, list(stored.values()), texts, share):
            columns = []
            for name, wanted in zip(schema.names, schema.types):
                if name in stored:
                    columns.append(_conformed(batch.column(stored[name]), wanted))
                else:
                    value = values[name] or None if name in partitions else None
                    columns.append(pa.repeat(_constant(value, wanted), len(batch)))
            yield pa.record_batch(columns, schema.names)


@contextmanager
def refusing_damage(uri: str) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowInvalid) as error:
        raise _damaged(uri, error) from None


def _damaged(uri: str, error: Exception) -> InputError:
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
    file: pa.NativeFile, metadata: pq.FileMetaData, names: list[str], texts: list[str], share: Share
) -> Iterator[pa.RecordBatch]:
    count, rows = metadata.num_row_groups, share.batch_rows
    groups = list(range(count * share.part // share.parts, count * (share.part + 1) // share.parts))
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
