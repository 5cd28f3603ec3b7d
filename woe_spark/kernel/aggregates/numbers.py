"""Count a numeric column: over the whole grid, inside one crowded cell, or at given edges."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from woe_spark.kernel.aggregates.base import Batch, OfColumn
from woe_spark.kernel.aggregates.cells import Cells, at_edges, count_cells, join, on_grid
from woe_spark.kernel.aggregates.grid import EXACT
from woe_spark.kernel.aggregates.rows import Rows
from woe_spark.kernel.columns.values import (
    PADDING,
    Column,
    Floats,
    Kind,
    encode,
    held_as,
    kind_of,
    parse_numbers,
    sortable,
)
from woe_spark.kernel.errors import InputError, sample_of
from woe_spark.kernel.limits import MAX_CODES


@dataclass(frozen=True, eq=False)
class NumberCounts:
    """`irregular` has a column for each code, then one for missing.

    `blanks` are the words that were read as missing in a text column of `type = "number"`.
    """

    cells: Cells
    codes: tuple[float, ...]
    irregular: Floats
    blanks: tuple[str, ...] = ()

    def __add__(self, other: "NumberCounts") -> "NumberCounts":
        blanks = tuple(sorted({*self.blanks, *other.blanks}))
        return NumberCounts(
            self.cells + other.cells, self.codes, self.irregular + other.irregular, blanks
        )


@dataclass(frozen=True, eq=False)
class EdgeCounts:
    """A cell for each interval (edge, next edge] that holds a value."""

    edges: Floats
    cells: Cells

    def __add__(self, other: "EdgeCounts") -> "EdgeCounts":
        return EdgeCounts(self.edges, join([self.cells, other.cells]).regroup(at_edges(self.edges)))


@dataclass(frozen=True, eq=False)
class WindowCounts:
    """The cells inside a window, and how many rows are below it."""

    cells: Cells
    below: int

    def __add__(self, other: "WindowCounts") -> "WindowCounts":
        return WindowCounts(self.cells + other.cells, self.below + other.below)


@dataclass(frozen=True, eq=False)
class CountNumbers(OfColumn[NumberCounts]):
    kind: Kind
    codes: tuple[float, ...]
    decimal: str | None = None

    def count(self, batch: Batch, rows: Rows, so_far: NumberCounts | None) -> NumberCounts:
        values, irregular, blanks = self.without_codes(batch[self.column], rows)
        cells = count_cells(values, rows, on_grid(so_far.cells.digits if so_far else EXACT))
        return NumberCounts(cells, self.codes, irregular, blanks)

    def without_codes(
        self, column: Column, rows: Rows
    ) -> tuple[NDArray[Any], Floats, tuple[str, ...]]:
        """The values with NaN in place of codes, the counts of codes and missing, and the blanks."""
        blanks = self._words(column) if kind_of(column) == "text" else ()
        values = sortable(column, self.column, blanks, self.decimal)
        irregular = rows.empty_table(len(self.codes) + 1)
        if values.dtype.kind == "f" and len(missing := np.flatnonzero(np.isnan(values))):
            irregular[..., -1] = rows.take(missing).total()
        if self.codes:
            values = values.astype(np.float64)
        for index, code in enumerate(self.codes):
            found = np.flatnonzero(values == held_as(code, self.kind))
            irregular[..., index] = rows.take(found).total()
            values[found] = np.nan
        return values, irregular, blanks

    def _words(self, column: Column) -> tuple[str, ...]:
        """Texts such as "refused". One with a digit, such as "12k", is a number gone wrong."""
        unread = parse_numbers(encode(column)[1], self.decimal)[1]
        words = sorted({t.strip(PADDING).lower() for t in unread if not re.search(r"\d", t)})
        if len(words) > MAX_CODES:
            raise InputError(
                f"column {self.column!r} holds too many words to be a number: {sample_of(words)}"
            )
        return tuple(words)


@dataclass(frozen=True, eq=False)
class CountWindow(OfColumn[WindowCounts]):
    """The values from `low` to `high`, on a grid of their own."""

    whole: CountNumbers
    low: float
    high: float

    def count(self, batch: Batch, rows: Rows, so_far: WindowCounts | None) -> WindowCounts:
        values = self.whole.without_codes(batch[self.column], rows)[0].astype(
            np.float64, copy=False
        )
        inside = np.flatnonzero((values >= self.low) & (values <= self.high))
        is_below = values < self.low
        below = np.count_nonzero(is_below) if rows.frequency is None else rows.frequency @ is_below
        grouping = on_grid(EXACT if so_far is None else so_far.cells.digits)
        cells = count_cells(values.take(inside), rows.take(inside), grouping)
        return WindowCounts(cells, int(below))


@dataclass(frozen=True, eq=False)
class CountAtEdges(OfColumn[EdgeCounts]):
    """Counts at `edges`, and at the `checks` too: the tops of an earlier scan's cells."""

    whole: CountNumbers
    edges: Floats
    checks: Floats

    def count(self, batch: Batch, rows: Rows, so_far: EdgeCounts | None) -> EdgeCounts:
        values = self.whole.without_codes(batch[self.column], rows)[0]
        edges = np.union1d(self.edges, self.checks)
        return EdgeCounts(edges, count_cells(values, rows, at_edges(edges)))
