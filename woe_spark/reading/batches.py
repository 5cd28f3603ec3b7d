"""Gather small batches into ones large enough to count quickly."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from woe_spark.bins.values import Column

_MOST_ROWS = 1 << 19
_MOST_VALUES = 1 << 24
_CACHED_VALUES = 1 << 16


def batch_rows(n_columns: int) -> int:
    """Rows to count at once: enough to hide the cost per column, in about 128 MB."""
    return max(1 << 13, min(_MOST_ROWS, _MOST_VALUES // n_columns))


def gather(pieces: Iterable[pa.Table | pa.RecordBatch], rows: int) -> Iterator[pa.Table]:
    """Tables of about `rows` rows."""
    held: list[pa.Table] = []
    size = 0
    for piece in pieces:
        held.append(piece if isinstance(piece, pa.Table) else pa.Table.from_batches([piece]))
        size += piece.num_rows
        if size + piece.num_rows > rows:
            yield _joined(held)
            size = 0
    if size:
        yield _joined(held)


def _joined(held: list[pa.Table]) -> pa.Table:
    table = pa.concat_tables(held, promote_options="permissive")
    held.clear()
    return table


def unstack(
    batches: Iterable[pa.RecordBatch], stacked: Sequence[str], others: Sequence[str]
) -> Iterator[dict[str, Column]]:
    """Columns from batches that hold an array of the `stacked` doubles, then the `others`.

    The numbers go straight into one buffer, which the next batch overwrites. With no second copy
    held, it can be several times the usual size, as a very wide table needs.
    """
    width = max(len(stacked), 1)
    # Not a power of two, or the columns would all compete for the same lines of the cache.
    capacity = min(_MOST_ROWS, 3 * _MOST_VALUES // (width + len(others))) | 8
    numbers, size = np.empty((width, capacity)), 0
    held: list[list[pa.Array]] = []

    def columns() -> dict[str, Column]:
        rest = zip(others, map(pa.chunked_array, zip(*held)))
        return {**dict(zip(stacked, numbers[:, :size])), **dict(rest)}

    step = max(32, _CACHED_VALUES // width)
    for whole in batches:
        for batch in (whole.slice(start, capacity) for start in range(0, len(whole), capacity)):
            if size + len(batch) > capacity:
                yield columns()
                size, held = 0, []
            # Copied, because a view would keep the whole batch in memory.
            held.append([pa.concat_arrays([column]) for column in batch.columns[1:]])
            for start in range(0, len(batch), step):
                block = batch.column(0).slice(start, step).flatten().to_numpy(zero_copy_only=False)
                rows = block.reshape(-1, width)
                numbers[:, size : size + len(rows)] = rows.T
                size += len(rows)
    if size:
        yield columns()
