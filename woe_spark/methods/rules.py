"""The population that bins are measured against, and the rules that they must obey."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from woe_spark.kernel.aggregates.rows import ROWS, WEIGHT
from woe_spark.kernel.columns.values import Floats
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.limits import MIN_TOTAL_WEIGHT
from woe_spark.methods.stats import woe_and_iv

TIE = 1e-12  # scores, sizes and rates this close, relatively, are equal
TINY = 1e-300  # added to a divisor, so that 0 / 0 is 0


class Population:
    """The class totals of all labelled rows. Weights are scaled to mean 1 here."""

    def __init__(self, totals: Floats, bad_classes: list[bool]) -> None:
        self.is_bad = np.array(bad_classes)
        self.weighted = len(totals) > 1
        self.rows = totals[ROWS]
        self.size = float(self.rows.sum())
        weight = totals[WEIGHT].sum()
        if 0 < weight < MIN_TOTAL_WEIGHT:
            raise InputError(f"the weights add up to under {MIN_TOTAL_WEIGHT:g}; scale them up")
        self._scale = self.size / weight if weight else 1
        self.good, self.bad = map(float, self.good_and_bad(self.mass(totals)))

    def mass(self, counts: Floats) -> Floats:
        """The weight of each class, from a table of counts."""
        return counts[WEIGHT] * self._scale if self.weighted else counts[ROWS]

    def good_and_bad(self, mass: Floats) -> tuple[Floats, Floats]:
        return mass[~self.is_bad].sum(0), mass[self.is_bad].sum(0)

    def woe_and_iv(self, good: Floats, bad: Floats) -> tuple[Floats, Floats]:
        return woe_and_iv(good, bad, self.good, self.bad)


@dataclass(frozen=True)
class Rules:
    """`direction` is 1 for a rising bad rate, -1 for a falling one and 0 for any."""

    max_bins: int
    min_size: float
    allow_pure: bool
    criterion: str
    direction: int = 0


class Step(NamedTuple):
    """Buckets start..middle and middle..stop were merged, or split apart."""

    action: str
    rule: str
    start: int
    middle: int
    stop: int
    score: float


class Partition(NamedTuple):
    """The first bucket of each bin, and the steps that led there."""

    starts: list[int]
    steps: list[Step]


def breaks_trend(left_rate: Any, right_rate: Any, direction: int) -> Any:
    return direction * (left_rate - right_rate) > TIE * left_rate


def running_totals(mass: Floats) -> Floats:
    """Cumulative sums along the last axis, from a leading zero."""
    totals = np.zeros((*mass.shape[:-1], mass.shape[-1] + 1))
    np.cumsum(mass, axis=-1, out=totals[..., 1:])
    return totals
