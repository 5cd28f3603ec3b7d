"""Gather small batches into ones large enough to count quickly."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from woe_spark.kernel.columns.values import Column
from woe_spark.kernel.errors import InputError

_MOST_ROWS = 1 << 19
_WIDE_ROWS = 1 << 15
_MOST_VALUES = 1 << 24
_CACHED_VALUES = 1 << 16
_MOST_BYTES = 160 << 20  # numbers alone stay under it, but text can be of any length
_MOST_TEXT_BYTES = 96 << 20


def reuse_memory() -> None:
    """Once glibc has freed a block this large, it keeps smaller ones for reuse.

    Until then it hands each column's scratch arrays back, and the page faults take a fifth of a scan.
    """
    np.empty(31 << 20, np.uint8)


def batch_rows(n_columns: int, thrift: int = 1) -> int:
    """Rows to count at once: enough to hide the cost per column, in 128 MB / `thrift`."""
    return max(1 << 13, min(_MOST_ROWS, _MOST_VALUES // n_columns) // thrift)


def gather(pieces: Iterable[pa.Table | pa.RecordBatch], rows: int) -> Iterator[pa.Table]:
    """Tables of about `rows` rows, or fewer where they are long."""
    held: list[pa.Table] = []
    size = held_bytes = 0
    for piece in pieces:
        held.append(piece if isinstance(piece, pa.Table) else pa.Table.from_batches([piece]))
        size += piece.num_rows
        held_bytes += piece.nbytes
        if size + piece.num_rows > rows or held_bytes > _MOST_BYTES:
            yield _joined(held)
            size = held_bytes = 0
    if size:
        yield _joined(held)


def _joined(held: list[pa.Table]) -> pa.Table:
    if any(table.schema != held[0].schema for table in held):
        held[:] = map(_without_dictionaries, held)
    table = pa.concat_tables(held, promote_options="permissive")
    held.clear()
    return table


def _without_dictionaries(table: pa.Table) -> pa.Table:
    """One file's text may come as a dictionary, and the next one's not."""
    types = (
        found.value_type if pa.types.is_dictionary(found) else found for found in table.schema.types
    )
    return table.cast(pa.schema(zip(table.schema.names, types)))


class Stacked(NamedTuple):
    """Rows as Spark sends them: an array of doubles, an array of UTF-8 bytes, then the others."""

    numbers: list[str]
    texts: list[str]
    others: list[str]


def unstack(batches: Iterable[pa.RecordBatch], layout: Stacked) -> Iterator[dict[str, Column]]:
    """Large batches of columns. Their numbers share one buffer, which the next batch overwrites.

    With no second copy held, it can be several times the usual size, as a very wide table needs.
    """
    width = len(layout.numbers)
    n_columns = sum(map(len, layout))
    capacity = max(batch_rows(n_columns), min(_WIDE_ROWS, 3 * _MOST_VALUES // n_columns))
    capacity |= 8  # At a power of two, the columns would compete for the same lines of the cache.
    numbers, size, text_bytes = np.empty((width, capacity)), 0, 0
    held: list[list[pa.Array]] = []

    def columns() -> dict[str, Column]:
        rest = zip([*layout.texts, *layout.others], map(pa.chunked_array, zip(*held)))
        return {**dict(zip(layout.numbers, numbers[:, :size])), **dict(rest)}

    step = max(32, _CACHED_VALUES // max(width, 1))
    for whole in batches:
        for batch in (whole.slice(start, capacity) for start in range(0, len(whole), capacity)):
            if size + len(batch) > capacity or text_bytes > _MOST_TEXT_BYTES:
                yield columns()
                size, text_bytes, held = 0, 0, []
            text_bytes += batch.column(1).nbytes
            # The others are copied, because a view would keep the whole batch in memory.
            others = (pa.concat_arrays([column]) for column in batch.columns[2:])
            held.append([*_texts(batch.column(1).flatten(), layout.texts), *others])
            for start in range(0, len(batch), step):
                rows = batch.column(0).slice(start, step)
                block = rows.flatten().to_numpy(zero_copy_only=False).reshape(len(rows), width)
                numbers[:, size : size + len(rows)] = block.T
                size += len(rows)
    if size:
        yield columns()


def _texts(flat: pa.Array, names: Sequence[str]) -> Iterator[pa.Array]:
    for place, name in enumerate(names):
        column = flat.take(np.arange(place, len(flat), len(names)))
        try:
            yield column.cast(pa.string())
        except pa.ArrowInvalid:
            raise InputError(f"column {name!r} holds text that is not UTF-8") from None
