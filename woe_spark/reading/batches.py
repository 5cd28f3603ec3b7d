"""Gather small batches into ones large enough to count quickly."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

_MOST_ROWS = 1 << 19
_MOST_VALUES = 1 << 24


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
