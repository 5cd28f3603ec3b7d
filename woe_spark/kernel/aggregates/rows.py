"""The class, weight and segment of each row in a batch: worked out once, used by every column."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from woe_spark.kernel.columns.values import Floats, Ints, Value


@dataclass(frozen=True, eq=False)
class Rows:
    classes: Ints
    n_classes: int
    weights: Floats | None = None
    frequency: Floats | None = None  # how many rows each stands for
    segments: list[Value] = field(default_factory=list)
    _members: dict[int, Ints] = field(default_factory=dict, init=False)

    @property
    def depth(self) -> int:
        return self.n_classes * (1 if self.weights is None else 2)

    @property
    def mass(self) -> Floats | None:
        """What each row weighs in all; None where that is 1."""
        if self.weights is None or self.frequency is None:
            return self.frequency if self.weights is None else self.weights
        return self.weights * self.frequency

    def take(self, index: Ints) -> "Rows":
        weights = None if self.weights is None else self.weights.take(index)
        frequency = None if self.frequency is None else self.frequency.take(index)
        return Rows(self.classes.take(index), self.n_classes, weights, frequency, self.segments)

    def keys(self, groups: Any) -> Ints:
        """One number for each row's group and class."""
        keys = np.multiply(groups, self.n_classes, dtype=np.intp)
        keys += self.classes
        return keys

    def tally(self, groups: Any = 0, n_groups: int = 1) -> Floats:
        """A column for each group: the rows of each class, then their weights if there are any."""
        return self.tally_keys(self.keys(groups), n_groups)

    def tally_keys(self, keys: Ints, n_groups: int) -> Floats:
        layers = [self.frequency] if self.weights is None else [self.frequency, self.mass]
        sums = [np.bincount(keys, layer, n_groups * self.n_classes) for layer in layers]
        return np.vstack([part.reshape(n_groups, self.n_classes).T for part in sums], dtype=float)

    def members(self, label: int) -> Ints:
        """Where the rows of a class are."""
        if label not in self._members:
            self._members[label] = np.flatnonzero(self.classes == label)
        return self._members[label]
