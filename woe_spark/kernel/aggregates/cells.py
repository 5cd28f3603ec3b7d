"""Class counts over cells of neighbouring values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from woe_spark.kernel.aggregates.grid import EXACT, cell_ends, run_ends
from woe_spark.kernel.aggregates.rows import ROWS, Rows
from woe_spark.kernel.columns.values import Floats, Ints

# From ascending distinct values to the grid's digits and each cell's last index.
CellRule = Callable[[Floats], tuple[int, Ints]]


@dataclass(frozen=True, eq=False)
class Cells:
    """Ascending cells that do not overlap. None is empty.

    `counts` is a table of counts by cell. `top` is the weight
    of the rows at the cell's greatest value.
    """

    low: Floats
    high: Floats
    top: Floats
    counts: Floats
    digits: int = EXACT

    def __len__(self) -> int:
        return len(self.low)

    def __getitem__(self, index: Any) -> "Cells":
        parts = self.low[index], self.high[index], self.top[index], self.counts[..., index]
        return Cells(*parts, self.digits)

    def __add__(self, other: "Cells") -> "Cells":
        both = join([self, other])
        return both.regroup(on_grid(both.digits))

    def regroup(self, grouping: CellRule) -> "Cells":
        """Merge cells, which may overlap, into the groups that their greatest values fall in."""
        if not len(self):
            return self
        runs = run_ends(self.high)
        digits, last = grouping(self.high[runs])
        ends = runs[last]
        starts = _starts(ends)
        return Cells(
            np.minimum.reduceat(self.low, starts),
            self.high[ends],
            np.add.reduceat(self.top, _starts(runs))[last],
            np.add.reduceat(self.counts, starts, axis=-1),
            digits,
        )

    def splits(self, edges: Floats) -> NDArray[np.bool_]:
        """Which edges have values of one cell on both sides."""
        return np.searchsorted(self.low, edges, "right") > np.searchsorted(
            self.high, edges, "right"
        )


def join(parts: Sequence[Cells]) -> Cells:
    """The cells of all the parts, in order of their greatest values."""
    high = np.concatenate([part.high for part in parts])
    order = np.argsort(high, kind="stable")
    return Cells(
        np.concatenate([part.low for part in parts]).take(order),
        high.take(order),
        np.concatenate([part.top for part in parts]).take(order),
        np.concatenate([part.counts for part in parts], axis=-1).take(order, axis=-1),
        min(part.digits for part in parts),
    )


def on_grid(finest: int = EXACT) -> CellRule:
    return lambda distinct: cell_ends(distinct, finest)


def at_edges(edges: Floats) -> CellRule:
    """A group for each interval (edge, next edge] that holds a value."""

    def grouping(distinct: Floats) -> tuple[int, Ints]:
        stops = np.append(np.searchsorted(distinct, edges, side="right"), len(distinct))
        return 0, np.unique(stops[stops > 0]) - 1

    return grouping


def count_cells(values: NDArray[Any], rows: Rows, grouping: CellRule) -> Cells:
    """Count the values that are not NaN."""
    if rows.weights is None and rows.frequency is None:
        ordered = np.sort(values)
        if ordered.dtype.kind == "f":
            ordered = ordered[: np.searchsorted(ordered, ordered.dtype.type(np.nan))]
    else:
        present = np.flatnonzero(values == values)
        whole = len(present) == len(values)
        order = np.argsort(values) if whole else present.take(np.argsort(values.take(present)))
        ordered, rows = values.take(order), rows.take(order)
    if not len(ordered):
        return Cells(np.empty(0), np.empty(0), np.empty(0), rows.empty_table(0))

    runs = run_ends(ordered)
    distinct = ordered if len(runs) == len(ordered) else ordered.take(runs)
    digits, last = grouping(distinct.astype(np.float64, copy=False))
    ends = runs[last]
    starts = _starts(ends)
    high, sizes = ordered[ends], ends - starts + 1
    if (mass := rows.mass) is None:
        top = ends - np.where(last > 0, runs[last - 1], -1)
        counts = _class_counts(values, rows, high, sizes)
    else:
        top = np.add.reduceat(mass, _starts(runs))[last]
        counts = rows.tally(np.repeat(np.arange(len(ends)), sizes), len(ends))
    # Adding zero turns -0.0 into 0.0, so that row order cannot show.
    low, high, top = (part.astype(np.float64) + 0.0 for part in (ordered[starts], high, top))
    return Cells(low, high, top, counts, digits)


def _class_counts(values: NDArray[Any], rows: Rows, high: NDArray[Any], sizes: Ints) -> Floats:
    """Sort only the smaller classes again; the largest is what remains of each cell."""
    *others, largest = sorted(range(rows.n_classes), key=lambda label: len(rows.members(label)))
    table = rows.empty_table(len(high))
    counts = table[ROWS]
    for label in others:
        ordered = values.take(rows.members(label))
        ordered.sort()
        up_to = np.searchsorted(ordered, high, side="right")
        counts[label] = up_to
        counts[label, 1:] -= up_to[:-1]
    counts[largest] = sizes - counts.sum(0)
    return table


def _starts(ends: Ints) -> Ints:
    starts = np.zeros_like(ends)
    starts[1:] = ends[:-1] + 1
    return starts
