"""The population that bins are measured against, and the rules that they must obey."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from woe_spark.kernel.aggregates.rows import ROWS, WEIGHT
from woe_spark.kernel.columns.values import Floats
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.limits import MIN_TOTAL_WEIGHT
from woe_spark.methods.stats import woe_and_iv

TIE = 1e-12  # scores, sizes and rates this close, relatively, are equal
TINY = 1e-300  # added to a divisor, so that 0 / 0 is 0

# The directions that the bad rate takes in turn: 1 rises and -1 falls. With none, it is free.
Shape = tuple[int, ...]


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

    def evidence(self, good: Floats, bad: Floats) -> Floats:
        """Twice the log-likelihood that each bin gains from having a bad rate of its own."""
        share = (good + bad) / (self.good + self.bad) + TINY
        gained = good * np.log(np.abs(good) / (share * self.good) + TINY)
        return 2 * (gained + bad * np.log(np.abs(bad) / (share * self.bad) + TINY))


@dataclass(frozen=True, eq=False)
class Measures:
    """What a method sees of each bucket. The last axis is always the bucket.

    `mass` is by class. `rows` are the real good and bad rows, if a rule needs them, and `periods`
    the good and bad mass in each period. `cut_costs` go with the start of each bucket.
    """

    mass: Floats
    rows: Floats | None = None
    periods: Floats | None = None
    cut_costs: Floats | None = None

    def __len__(self) -> int:
        return self.mass.shape[-1]

    def merged(self, starts: list[int]) -> "Measures":
        tables = self.mass, self.rows, self.periods
        mass, rows, periods = (
            t if t is None else np.add.reduceat(t, starts, axis=-1) for t in tables
        )
        assert mass is not None
        return Measures(mass, rows, periods)


@dataclass(frozen=True)
class Rules:
    """Neighbours must differ by `least_chi2`. With `bin_penalty`, `optimal` goes by likelihood."""

    max_bins: int
    min_size: float
    allow_pure: bool
    criterion: str
    shape: Shape = ()
    min_bads: int = 0
    least_chi2: float = 0.0
    stable: bool = False
    bin_penalty: float | None = None

    @property
    def binds_pairs(self) -> bool:
        return bool(self.least_chi2 or self.stable)


class Step(NamedTuple):
    """Buckets start..middle and middle..stop were merged, split apart, or refused a split.

    `period` is the one in which they reversed their order.
    """

    action: str
    rule: str
    start: int
    middle: int
    stop: int
    score: float
    period: int | None = None


class Partition(NamedTuple):
    """The first bucket of each bin, and the steps that led there."""

    starts: list[int]
    steps: list[Step]


def critical_chi2(level: float) -> float:
    """The chi-square of a 2 x 2 table that chance exceeds with this probability."""
    return NormalDist().inv_cdf(level / 2) ** 2


def breaks_trend(left_rate: Any, right_rate: Any, direction: int) -> Any:
    return direction * (left_rate - right_rate) > TIE * left_rate


def running_totals(mass: Floats) -> Floats:
    """Cumulative sums along the last axis, from a leading zero."""
    totals = np.zeros((*mass.shape[:-1], mass.shape[-1] + 1))
    np.cumsum(mass, axis=-1, out=totals[..., 1:])
    return totals
