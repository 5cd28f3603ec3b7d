"""The class, weight and segment of each row in a batch: worked out once, used by every column.

A table of counts has the axes measure, class and then whatever was counted, such as cells. Its
measures are `table[ROWS]` and `table[WEIGHT]`. Without weights there is one, which is both.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from woe_spark.kernel.columns.values import Floats, Ints, Value

ROWS, WEIGHT = 0, -1


@dataclass(frozen=True, eq=False)
class RowCounts:
    """How many rows were read, their labels, and the used rows by measure and class."""

    read: int
    labels: dict[str, int]
    totals: Floats

    def __add__(self, other: "RowCounts") -> "RowCounts":
        labels = Counter(self.labels) + Counter(other.labels)
        return RowCounts(
            self.read + other.read, dict(sorted(labels.items())), self.totals + other.totals
        )

    def summary(self) -> dict[str, int]:
        labelled, used = sum(self.labels.values()), int(self.totals[ROWS].sum())
        return {
            "read": self.read,
            "left_out": self.read - used,
            "no_label": self.read - labelled,
            "other_label": labelled - used,
            "used": used,
        }


@dataclass(frozen=True, eq=False)
class Rows:
    classes: Ints
    n_classes: int
    weights: Floats | None = None
    frequency: Floats | None = None  # how many rows each stands for
    segments: list[Value] = field(default_factory=list)
    as_read: RowCounts | None = None  # the batch, before any rows were left out
    _members: dict[int, Ints] = field(default_factory=dict, init=False)
    _grouped: list[tuple[Ints, list[int]]] = field(default_factory=list, init=False)
    _largest: list[tuple[int, Ints]] = field(default_factory=list, init=False)
    mass: Floats | None = field(init=False)  # what each row weighs in all; None where that is 1

    def __post_init__(self) -> None:
        given = [amounts for amounts in (self.weights, self.frequency) if amounts is not None]
        object.__setattr__(self, "mass", reduce(np.multiply, given) if given else None)

    def take(self, index: Ints) -> "Rows":
        weights = None if self.weights is None else self.weights.take(index)
        frequency = None if self.frequency is None else self.frequency.take(index)
        return replace(self, classes=self.classes.take(index), weights=weights, frequency=frequency)

    def keys(self, groups: Any) -> Ints:
        """One number for each row's group and class."""
        keys = np.multiply(groups, self.n_classes, dtype=np.intp)
        keys += self.classes
        return keys

    def empty_table(self, n_groups: int) -> Floats:
        return np.zeros((1 if self.weights is None else 2, self.n_classes, n_groups))

    def total(self) -> Floats:
        """All the rows, by measure and class."""
        return self.tally(0, 1)[..., 0]

    def tally(self, groups: Any, n_groups: int) -> Floats:
        """A table of counts, from each row's group."""
        return self.tally_keys(self.keys(groups), n_groups)

    def tally_keys(self, keys: Ints, n_groups: int) -> Floats:
        table = self.empty_table(n_groups)
        for measure, amounts in zip(table, (self.frequency, self.mass)):
            sums = np.bincount(keys, amounts, n_groups * self.n_classes)
            measure[:] = sums.reshape(n_groups, self.n_classes).T
        return table

    def by_class(self) -> tuple[Ints, list[int]]:
        """The rows in order of class, and where each class starts and ends in that order."""
        if not self._grouped:
            # NumPy sorts 16 bits by radix.
            order = np.argsort(self.classes.astype(np.uint16), kind="stable")
            sizes = np.bincount(self.classes, minlength=self.n_classes)
            self._grouped.append((order, [0, *np.cumsum(sizes).tolist()]))
        return self._grouped[0]

    def largest_class(self) -> tuple[int, Ints]:
        """The class with the most rows, and for each row whether it has another."""
        if not self._largest:
            largest = int(np.bincount(self.classes).argmax())
            self._largest.append((largest, self.classes != largest))
        return self._largest[0]

    def members(self, label: int) -> Ints:
        """Where the rows of a class are."""
        if label not in self._members:
            self._members[label] = np.flatnonzero(self.classes == label)
        return self._members[label]


def side_by_side(*tables: Floats) -> Floats:
    """Tables of counts as one. A table with no last axis counts one thing."""
    return np.concatenate([np.atleast_3d(table) for table in tables], axis=-1)
