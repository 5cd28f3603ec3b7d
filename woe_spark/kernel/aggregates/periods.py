"""Count a variable in each period: a number between given edges, or by the categories already found."""

from dataclasses import dataclass

import numpy as np

from woe_spark.kernel.aggregates.base import Batch, OfColumn
from woe_spark.kernel.aggregates.categories import align
from woe_spark.kernel.aggregates.numbers import CountNumbers
from woe_spark.kernel.aggregates.rows import ROWS, Rows, side_by_side
from woe_spark.kernel.aggregates.slots import check_segments
from woe_spark.kernel.columns.values import Floats, Value, categories_of, values_of


@dataclass(frozen=True, eq=False)
class PeriodCounts:
    """`table` is by measure, class, period and column. The columns are those of the first scan,
    but a number's cells are gathered into the intervals that end at `edges`, and one above them.
    """

    periods: tuple[Value, ...]
    edges: Floats
    table: Floats

    def __add__(self, other: "PeriodCounts") -> "PeriodCounts":
        periods, places = align(self.periods, other.periods)
        check_segments(len(periods))
        table = np.zeros((*self.table.shape[:2], len(periods), self.table.shape[-1]))
        for part, place in zip((self, other), places):
            table[:, :, place] += part.table
        return PeriodCounts(periods, self.edges, table)


@dataclass(frozen=True, eq=False)
class CountNumbersByPeriod(OfColumn[PeriodCounts]):
    whole: CountNumbers
    edges: Floats

    def count(self, batch: Batch, rows: Rows, so_far: object) -> PeriodCounts:
        values, irregular, _ = self.whole.without_codes(batch[self.column], rows)
        tops = np.append(self.edges, np.inf)
        if rows.mass is not None:
            # NaN sorts last, into a column that is dropped.
            table = rows.tally(np.searchsorted(tops, values), len(tops) + 1)[..., :-1]
        else:
            # Sorting each class and finding the edges in it beats finding each value among the edges.
            order, bounds = rows.by_class()
            grouped, table = values.take(order), rows.empty_table(len(tops))
            for counts, start, stop in zip(table[ROWS], bounds, bounds[1:]):
                members = grouped[start:stop]
                members.sort()
                counts[:] = members.searchsorted(tops, "right")
            table[..., 1:] = np.diff(table)
        return _by_period(side_by_side(table, irregular), self.edges, rows)


@dataclass(frozen=True, eq=False)
class CountCategoriesByPeriod(OfColumn[PeriodCounts]):
    categories: tuple[Value, ...]

    @property
    def is_categorical(self) -> bool:
        return True

    def count(self, batch: Batch, rows: Rows, so_far: object) -> PeriodCounts:
        codes, values = categories_of(batch[self.column])
        place, missing = {name: i for i, name in enumerate(self.categories)}, len(self.categories)
        # A new one goes to a column that is dropped, and is then missed when the scans are compared.
        places = np.array(
            [*(place.get(value, missing + 1) for value in values_of(values)), missing]
        )
        return _by_period(rows.tally(places.take(codes), missing + 2)[..., :-1], np.empty(0), rows)


def _by_period(table: Floats, edges: Floats, rows: Rows) -> PeriodCounts:
    """The classes of `rows` run through each period in turn."""
    assert rows.as_read
    n_classes = rows.as_read.totals.shape[1]
    apart = table.reshape(len(table), len(rows.segments), n_classes, table.shape[-1]).swapaxes(1, 2)
    return PeriodCounts(tuple(rows.segments), edges, np.ascontiguousarray(apart))
