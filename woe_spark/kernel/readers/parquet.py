"""Decode Parquet row groups directly, wherever that must give what Spark's reader gives."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from woe_spark.kernel.columns.values import Kind, kind_of_type
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.files import arrow_path, shown

_TEXT_BYTES = 32 << 20
_BYTES_PER_INDEX = 8  # text that takes more for each row is not held in a dictionary
_MOST_LONG_ROWS = 1 << 13


class LeaveToSpark(Exception):
    """The files are ones that only Spark should read."""


def read_parquet(
    uris: Sequence[str], kinds: Mapping[str, Kind], part: int, parts: int, rows: int
) -> Iterator[pa.Table | pa.RecordBatch]:
    """The columns in `kinds`, from one of every `parts` row groups of each file."""
    for uri in uris:
        try:
            system, path = arrow_path(uri)
            with system.open_input_file(path) as file, refusing_damage(uri):
                if file.size():
                    yield from _read(file, kinds, part, parts, rows)
        except (OSError, KeyError, pa.ArrowException, LeaveToSpark) as error:
            raise LeaveToSpark(f"{shown(uri)}: {error}") from None


def open_parquet(file: pa.NativeFile, **settings: object) -> pq.ParquetFile:
    return pq.ParquetFile(file, pre_buffer=False, page_checksum_verification=True, **settings)


@contextmanager
def refusing_damage(uri: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if "page integrity" not in str(error):
            raise
        raise InputError(f"{shown(uri)} is damaged: a page does not match its checksum") from None


def _read(
    file: pa.NativeFile, kinds: Mapping[str, Kind], part: int, parts: int, rows: int
) -> Iterator[pa.RecordBatch]:
    names, texts = list(kinds), [name for name, kind in kinds.items() if kind == "text"]
    opened = partial(open_parquet, file)
    reader, checked = opened(read_dictionary=texts), None
    groups = list(range(part, reader.num_row_groups, parts))
    if not groups:
        return
    if long_texts := _long_texts(reader.metadata, groups, set(texts)):
        # A dictionary would grow through the whole row group, however small the batches.
        short_texts = [name for name in texts if name not in long_texts]
        reader = opened(metadata=reader.metadata, read_dictionary=short_texts, buffer_size=1 << 20)
        rows = max(1, min(_MOST_LONG_ROWS, int(_TEXT_BYTES / sum(long_texts.values()))))
    for batch in reader.iter_batches(rows, groups, names, use_threads=False):
        if checked is None:
            checked = dict(zip(batch.schema.names, map(kind_of_type, batch.schema.types)))
            if differing := [name for name in names if checked.get(name) != kinds[name]]:
                raise LeaveToSpark(f"column {differing[0]!r} is absent or has another type")
        yield batch


def _long_texts(metadata: pq.FileMetaData, groups: list[int], texts: set[str]) -> dict[str, float]:
    """The bytes for each row of the text columns that are bulky, if together they are too much."""
    row_groups = list(map(metadata.row_group, groups))
    if not texts or sum(group.total_byte_size for group in row_groups) <= _TEXT_BYTES:
        return {}
    schema, total = metadata.schema, 0
    places = [i for i in range(metadata.num_columns) if schema.column(i).path in texts]
    found: dict[str, float] = {}
    for group in row_groups:
        for chunk in map(group.column, places):
            size, name = chunk.total_uncompressed_size, chunk.path_in_schema
            if size > _BYTES_PER_INDEX * group.num_rows > 0:
                found[name], total = max(found.get(name, 0), size / group.num_rows), total + size
    return found if total > _TEXT_BYTES else {}
