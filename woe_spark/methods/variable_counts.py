"""All that the scans learned about one variable, and how two such add up."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from woe_spark.kernel.aggregates.categories import CategoryCounts, Skipped
from woe_spark.kernel.aggregates.cells import Cells, join, on_grid
from woe_spark.kernel.aggregates.grid import finest_digits
from woe_spark.kernel.aggregates.numbers import EdgeCounts, NumberCounts
from woe_spark.kernel.aggregates.periods import PeriodCounts
from woe_spark.kernel.aggregates.rows import ROWS, WEIGHT, side_by_side
from woe_spark.kernel.columns.values import LEAST_LONG, Floats, Kind, family, held_as, text_of
from woe_spark.kernel.errors import InputError

MAX_SCANS = 4
_CROWDED_SHARE = 0.05

Window = tuple[float, float]


class NeedsRows(InputError):
    """The counts cannot answer this exactly; another look at the rows can."""


@dataclass(frozen=True, eq=False)
class VariableCounts:
    """`first` is what the first scan gave, and adds exactly. It is None for a skipped type.

    `refined` is its cells with the crowded ones divided. `at_edges` are counts at edges that lie
    inside cells. `decimal` is the mark of numbers that were not written plainly.
    """

    kind: Kind
    first: NumberCounts | CategoryCounts | Skipped | None
    refined: Cells | None = None
    at_edges: tuple[EdgeCounts, ...] = ()
    decimal: str | None = None
    periods: PeriodCounts | None = None

    @property
    def is_numbers(self) -> bool:
        return isinstance(self.first, NumberCounts)

    @property
    def numbers(self) -> NumberCounts:
        assert isinstance(self.first, NumberCounts)
        return self.first

    @property
    def cells(self) -> Cells:
        return self.numbers.cells if self.refined is None else self.refined

    def crowded(self) -> list[Window]:
        """The cells that hide over 5% of the variable's rows below their greatest value."""
        cells = self.cells
        mass = cells.counts[WEIGHT].sum(0)
        found = np.flatnonzero(mass - cells.top > _CROWDED_SHARE * (1 + 1e-9) * mass.sum())
        return list(zip(cells.low[found].tolist(), cells.high[found].tolist()))

    def with_finer(self, parts: Sequence[Cells]) -> "VariableCounts":
        """Put each of `parts` in the place of the cell that it divides."""
        replaced = np.isin(self.cells.high, [part.high[-1] for part in parts])
        return replace(self, refined=join([self.cells[~replaced], *parts]))

    def cells_for(self, edges: Floats) -> Cells | None:
        """Cells that none of the edges splits, if any were counted."""
        choices = [self.cells, *(counted.cells for counted in self.at_edges)]
        if len(choices) > 1:
            choices.append(self.finest_cells())
        return next((cells for cells in choices if not cells.splits(edges).any()), None)

    def finest_cells(self) -> Cells:
        """The cells, divided at every edge that was counted inside one. Their `top` is unknown."""
        parts = [self.cells, *(counted.cells for counted in self.at_edges)]
        if len(parts) == 1 or not len(self.cells):
            return self.cells
        high, first = np.unique(np.concatenate([part.high for part in parts]), return_index=True)
        up_to = side_by_side(*(np.cumsum(part.counts, axis=-1) for part in parts))[..., first]
        counts = np.diff(up_to, prepend=0)
        counts = np.where(
            counts[ROWS] > 0, np.maximum(counts, 0), 0
        )  # no rounding in an empty class
        low = np.unique(np.concatenate([part.low for part in parts]))
        return Cells(low, high, np.zeros(len(high)), counts, self.cells.digits)

    def counted_by_period(self, edges: Floats) -> Any:
        """For each edge, whether the rows of each period on its two sides are known."""
        assert self.periods
        cells = self.finest_cells()
        is_clear = ~cells.splits(edges)
        if len(self.periods.periods) == 1:
            return is_clear
        known = [0, *cells.high.searchsorted(self.periods.edges, "right"), len(cells)]
        return is_clear & np.isin(cells.high.searchsorted(edges, "right"), known)

    def by_period(self, counted: PeriodCounts, edges: Floats) -> Floats:
        """`counted`, in the intervals that end at `edges` and one above. They must be `counted_by_period`."""
        cells = self.finest_cells()
        if len(counted.periods) == 1:
            return gathered(cells.counts, edges.searchsorted(cells.high), len(edges) + 1)[
                :, :, None
            ]
        n_intervals = len(counted.edges) + 1
        # Each of its intervals is placed by the greatest value that it holds.
        last = np.append(cells.high.searchsorted(counted.edges, "right"), len(cells)) - 1
        owners = (
            edges.searchsorted(cells.high[last]) if len(cells) else np.zeros(n_intervals, np.intp)
        )
        return gathered(counted.table[..., :n_intervals], owners, len(edges) + 1)

    def fingerprint(self) -> str:
        """Of the rows in each cell or category, whatever their values."""
        first = self.first
        assert isinstance(first, NumberCounts | CategoryCounts)
        tables = (
            (first.cells.counts, first.irregular)
            if isinstance(first, NumberCounts)
            else (first.counts,)
        )
        return hashlib.sha256(b"".join(table[ROWS].tobytes() for table in tables)).hexdigest()[:16]

    def with_codes(self, codes: tuple[float, ...]) -> "VariableCounts":
        """The same rows with other special codes set apart."""
        numbers = self.numbers
        if codes == numbers.codes:
            return self
        cells, irregular = (
            self.cells,
            dict(zip((*numbers.codes, None), np.moveaxis(numbers.irregular, -1, 0))),
        )
        for code in set(numbers.codes) - set(codes):
            if (counts := irregular.pop(code)).any():
                value = np.array([held_as(code, self.kind)])
                cells = _with_cell(cells, Cells(value, value, np.zeros(1), counts[..., None]))
        for code in sorted(set(codes) - set(numbers.codes)):
            held = held_as(code, self.kind)
            holds = (cells.low <= held) & (held <= cells.high)
            if (cells.low[holds] < cells.high[holds]).any():
                raise NeedsRows(
                    f"the code {text_of(code)} was not counted apart from its neighbours"
                )
            cells, irregular[code] = cells[~holds], cells.counts[..., holds].sum(-1)
        table = side_by_side(*(irregular[code] for code in (*codes, None)))
        first = NumberCounts(cells, codes, table, numbers.blanks)
        return VariableCounts(self.kind, first, decimal=self.decimal)

    def as_categories(self) -> CategoryCounts:
        if isinstance(self.first, CategoryCounts):
            return self.first
        numbers = self.with_codes(()).numbers
        cells = numbers.cells
        is_long = np.isfinite(cells.low) & (np.abs(cells.low) >= LEAST_LONG)
        is_exact = np.array_equal(cells.low, cells.high) and not is_long.any()
        if len(cells) and (self.kind == "text" or not is_exact):
            raise NeedsRows("it was counted as a number, not as categories")
        return CategoryCounts(
            tuple(cells.low.tolist()), side_by_side(cells.counts, numbers.irregular)
        )

    def map_counts(self, change: Callable[[Floats], Floats]) -> "VariableCounts":
        """Apply `change` to every table of class counts."""

        def on_cells(cells: Cells) -> Cells:
            return replace(cells, counts=change(cells.counts))

        first = self.first
        if isinstance(first, NumberCounts):
            first = replace(first, cells=on_cells(first.cells), irregular=change(first.irregular))
        elif isinstance(first, CategoryCounts):
            first = replace(first, counts=change(first.counts))
        refined = None if self.refined is None else on_cells(self.refined)
        at_edges = tuple(replace(part, cells=on_cells(part.cells)) for part in self.at_edges)
        periods = self.periods and replace(self.periods, table=change(self.periods.table))
        return replace(self, first=first, refined=refined, at_edges=at_edges, periods=periods)

    def describe(self) -> str:
        """What must be the same for two counts to add up."""
        if not isinstance(self.first, NumberCounts):
            return f"{family(self.kind)} values" + (" as categories" if self.first else "")
        codes = ", ".join(map(text_of, self.first.codes))
        return f"numbers with special = [{codes}]"


def add_variables(left: VariableCounts, right: VariableCounts) -> VariableCounts:
    left = _typed_like(left, right)
    right = _typed_like(right, left)
    if left.describe() != right.describe():
        raise InputError(f"{left.describe()} in one and {right.describe()} in the other")
    kind = max(left.kind, right.kind, key=lambda kind: (kind == "text", kind == "float32"))
    if left.first is None:
        return left
    at_edges = tuple(
        one + other
        for one in left.at_edges
        for other in right.at_edges
        if np.array_equal(one.edges, other.edges)
    )
    # Where the parts were written differently, neither way can be assumed of new rows.
    marks = {left.decimal, right.decimal} - {None}
    first = left.first + right.first  # type: ignore[operator]
    total = VariableCounts(kind, first, None, at_edges, marks.pop() if len(marks) == 1 else None)
    if isinstance(total.first, NumberCounts):
        # The parts' own finer cells stand in for the refining scans.
        for _ in range(MAX_SCANS - 1):
            if windows := total.crowded():
                pieces = join([left.cells, right.cells])
                total = total.with_finer([_inside(pieces, window) for window in windows])
    return replace(total, periods=_add_periods(left, right, total))


def gathered(table: Floats, owners: Any, count: int) -> Floats:
    """Add each column of a table into the one of `count` columns that owns it."""
    owners = np.asarray(owners, np.intp)
    order = np.argsort(owners, kind="stable")
    filled, starts = np.unique(owners[order], return_index=True)
    sums = np.zeros((*table.shape[:-1], count))
    if len(filled):
        sums[..., filled] = np.add.reduceat(table[..., order], starts, axis=-1)
    return sums


def _add_periods(
    left: VariableCounts, right: VariableCounts, total: VariableCounts
) -> PeriodCounts | None:
    """A number keeps the edges that both parts know. A part of one period knows all its cells."""
    if not (left.periods and right.periods) or isinstance(total.first, Skipped):
        return None
    parts = [(left, left.periods), (right, right.periods)]
    if isinstance(total.first, CategoryCounts):
        place = {name: index for index, name in enumerate((*total.first.categories, None))}
        owners = (
            [place[name] for name in (*part.as_categories().categories, None)] for part, _ in parts
        )
        one, other = (
            replace(p, table=gathered(p.table, own, len(place)))
            for (_, p), own in zip(parts, owners)
        )
        return one + other
    several = [counted.edges for _, counted in parts if len(counted.periods) > 1]
    cells = total.finest_cells()
    # Edges move up to the top of their cell in the sum, where that changes nothing for either part.
    wanted = np.concatenate(several or [counted.edges for _, counted in parts])
    edges = np.unique(cells.high[cells.high.searchsorted(wanted)])
    edges = edges[left.counted_by_period(edges) & right.counted_by_period(edges)]
    irregular = total.numbers.irregular.shape[-1]
    one, other = (
        PeriodCounts(
            p.periods, edges, side_by_side(part.by_period(p, edges), p.table[..., -irregular:])
        )
        for part, p in parts
    )
    return one + other


def _inside(pieces: Cells, window: Window) -> Cells:
    inside = pieces[(pieces.low >= window[0]) & (pieces.high <= window[1])]
    return inside.regroup(on_grid(finest_digits(inside.low, inside.high)))


def _typed_like(counts: VariableCounts, other: VariableCounts) -> VariableCounts:
    """A column that held nothing but nulls takes the type of the other part."""
    first = counts.first
    if isinstance(first, NumberCounts) and counts.kind != other.kind:
        holds_nothing = not len(first.cells) and not first.irregular[..., :-1].any()
    else:
        holds_nothing = isinstance(first, CategoryCounts) and not first.categories
    if not holds_nothing or other.kind == "empty":
        return counts
    missing = counts.as_categories().counts
    if isinstance(other.first, NumberCounts):
        irregular = side_by_side(np.zeros((*missing.shape[:-1], len(other.first.codes))), missing)
        nothing = other.first.cells[:0]
        return VariableCounts(other.kind, NumberCounts(nothing, other.first.codes, irregular))
    return VariableCounts(other.kind, other.first and CategoryCounts((), missing))


def _with_cell(cells: Cells, single: Cells) -> Cells:
    """Add one value's cell, inside the cell that spans it if there is one."""
    spans = (cells.low <= single.low) & (single.low <= cells.high)
    if not spans.any():
        return join([cells, single])
    return replace(cells, counts=cells.counts + single.counts * spans)
