"""Class counts over cells of neighbouring values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from woe_spark.kernel.aggregates.grid import EXACT, cell_ends, run_ends
from woe_spark.kernel.aggregates.ordering import sorted_with_places
from woe_spark.kernel.aggregates.rows import ROWS, WEIGHT, Rows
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
    places = None
    if rows.mass is None:
        ordered = np.sort(values)
        if ordered.dtype.kind == "f":
            ordered = ordered[: np.searchsorted(ordered, ordered.dtype.type(np.nan))]
    elif values.dtype.kind in "iu" and (few := _count_each_integer(values, rows)):
        return few.regroup(grouping)
    else:
        ordered, places = sorted_with_places(values)
    if not len(ordered):
        return Cells(np.empty(0), np.empty(0), np.empty(0), rows.empty_table(0))

    runs = run_ends(ordered)
    distinct = ordered if len(runs) == len(ordered) else ordered.take(runs)
    digits, last = grouping(distinct.astype(np.float64, copy=False))
    ends = runs[last]
    starts = _starts(ends)
    high, sizes = ordered[ends], ends - starts + 1
    top_starts = np.where(last > 0, runs[last - 1] + 1, 0)
    if places is None:
        top, counts = ends + 1 - top_starts, _class_counts(values, rows, high, sizes)
    else:
        top, counts = _class_sums(rows, places, starts, top_starts)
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


def _class_sums(rows: Rows, places: Ints, starts: Ints, top_starts: Ints) -> tuple[Floats, Floats]:
    """Each cell's `top` and its counts, from the `places` of the rows in order of value."""
    assert rows.mass is not None
    largest, is_other = rows.largest_class()
    others = np.flatnonzero(is_other.take(places))
    in_cells = np.diff(np.searchsorted(others, starts), append=len(others))
    cells = np.repeat(np.arange(len(starts)), in_cells)
    table = rows.take(places.take(others)).tally(cells, len(starts))
    mass = rows.mass.take(places)
    top = np.add.reduceat(mass, np.column_stack([starts, top_starts]).ravel())[1::2]
    # Set to nought rather than taken away, so that a cell without the class has exactly none.
    mass[others] = 0
    if rows.frequency is None:
        table[ROWS, largest] = np.diff(starts, append=len(places)) - in_cells
    elif rows.weights is not None:
        times = rows.frequency.take(places)
        table[ROWS, largest] = np.add.reduceat(times, starts) - table[ROWS].sum(0)
    table[WEIGHT, largest] = np.add.reduceat(mass, starts)
    return top, table


def _count_each_integer(values: Ints, rows: Rows) -> Cells | None:
    """A cell for each value, with no sorting, if their range is small."""
    if not len(values):
        return None
    least = int(values.min())
    span = int(values.max()) - least + 1
    if span * rows.n_classes > len(values) // 4:
        return None
    counts = rows.tally(values - values.dtype.type(least), span)
    present = np.flatnonzero(counts[ROWS].any(0))
    distinct, counts = (present + least).astype(np.float64), counts[..., present]
    return Cells(distinct, distinct, counts[WEIGHT].sum(0), counts)


def _starts(ends: Ints) -> Ints:
    starts = np.zeros_like(ends)
    starts[1:] = ends[:-1] + 1
    return starts
