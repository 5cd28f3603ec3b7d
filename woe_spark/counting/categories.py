"""Count a column by category."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from woe_spark.bins.values import Column, Floats, Ints, Value, dictionary
from woe_spark.counting.rows import Rows
from woe_spark.limits import MAX_CATEGORIES


@dataclass(frozen=True, eq=False)
class CategoryCounts:
    """`counts` has a column for each of the sorted `categories`, then one for missing."""

    categories: tuple[Value, ...]
    counts: Floats

    def __add__(self, other: "CategoryCounts | TooMany") -> "CategoryCounts | TooMany":
        if isinstance(other, TooMany):
            return other
        categories, places = align(self.categories, other.categories)
        if len(categories) > MAX_CATEGORIES:
            return TooMany()
        counts = np.zeros((len(self.counts), len(categories) + 1))
        for part, place in zip((self, other), places):
            counts[:, np.append(place, -1)] += part.counts
        return CategoryCounts(categories, counts)


@dataclass(frozen=True)
class TooMany:
    """In place of the counts of a column with too many categories."""

    def __add__(self, other: object) -> "TooMany":
        return self


@dataclass(frozen=True)
class CategoryTally:
    column: str

    def count(self, column: Column, rows: Rows, so_far: object) -> CategoryCounts | TooMany:
        if isinstance(so_far, TooMany):
            return so_far
        codes, values = dictionary(column)
        counts = rows.tally(codes, len(values) + 1)
        # A stored dictionary can list values that no row has.
        present = np.flatnonzero(counts[:, :-1].any(0))
        if len(present) > MAX_CATEGORIES:
            return TooMany()
        found = sorted(zip(values.take(present).to_pylist(), present.tolist()))
        places = [place for _, place in found]
        return CategoryCounts(tuple(value for value, _ in found), counts[:, [*places, -1]])


def align(*parts: Sequence[Value]) -> tuple[tuple[Value, ...], list[Ints]]:
    """The sorted union of the parts, with None last, and where each part's items are in it."""
    union = tuple(sorted(set().union(*parts), key=lambda item: (item is None, item)))
    place = {item: index for index, item in enumerate(union)}
    return union, [np.array([place[item] for item in part], np.intp) for part in parts]
