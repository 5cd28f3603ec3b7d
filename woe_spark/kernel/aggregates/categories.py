"""Count a column by category."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from woe_spark.kernel.aggregates.base import Batch, OfColumn
from woe_spark.kernel.aggregates.rows import ROWS, Rows
from woe_spark.kernel.columns.values import (
    Floats,
    Ints,
    Value,
    categories_of,
    is_too_long,
    values_of,
)
from woe_spark.kernel.limits import MAX_CATEGORIES, MAX_CATEGORY_BYTES


@dataclass(frozen=True)
class Skipped:
    """In place of the counts of a column that is not binned."""

    reason: str

    def __add__(self, other: object) -> "Skipped":
        # The same one, in whichever order the parts come.
        return Skipped(max(self.reason, other.reason)) if isinstance(other, Skipped) else self


TOO_MANY = f"it has over {MAX_CATEGORIES:,} different values, too many for categories"
TOO_LONG = f"it holds text of over {MAX_CATEGORY_BYTES:,} bytes, too long for a category"


@dataclass(frozen=True, eq=False)
class CategoryCounts:
    """`counts` has a column for each of the sorted `categories`, then one for missing."""

    categories: tuple[Value, ...]
    counts: Floats

    def __add__(self, other: "CategoryCounts | Skipped") -> "CategoryCounts | Skipped":
        if isinstance(other, Skipped):
            return other
        categories, places = align(self.categories, other.categories)
        if len(categories) > MAX_CATEGORIES:
            return Skipped(TOO_MANY)
        counts = np.zeros((*self.counts.shape[:-1], len(categories) + 1))
        for part, place in zip((self, other), places):
            counts[..., np.append(place, -1)] += part.counts
        return CategoryCounts(categories, counts)


class CountCategories(OfColumn[CategoryCounts | Skipped]):
    is_categorical = True

    def count(self, batch: Batch, rows: Rows, so_far: object) -> CategoryCounts | Skipped:
        column = batch[self.column]
        if is_too_long(column):
            return Skipped(TOO_LONG)
        if isinstance(so_far, Skipped):
            return so_far
        codes, values = categories_of(column)
        counts = rows.tally(codes, len(values) + 1)
        # A stored dictionary can list values that no row has.
        present = np.flatnonzero(counts[ROWS, :, :-1].any(0))
        if len(present) > MAX_CATEGORIES:
            return Skipped(TOO_MANY)
        found = sorted(zip(values_of(values.take(present)), present.tolist()))
        places = [place for _, place in found]
        return CategoryCounts(tuple(value for value, _ in found), counts[..., [*places, -1]])


def align(*parts: Sequence[Value]) -> tuple[tuple[Value, ...], list[Ints]]:
    """The sorted union of the parts, with None last, and where each part's items are in it."""
    union = tuple(sorted(set().union(*parts), key=lambda item: (item is None, item)))
    place = {item: index for index, item in enumerate(union)}
    return union, [np.array([place[item] for item in part], np.intp) for part in parts]
