"""The rules between neighbouring bins: a shape, a real difference, and the same order over time."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from woe_spark.kernel.columns.values import Floats
from woe_spark.methods.rules import (
    TINY,
    Measures,
    Population,
    Rules,
    Shape,
    breaks_trend,
    critical_chi2,
    running_totals,
)
from woe_spark.methods.scores import chi2

REVERSAL_LEVEL = 0.05
REVERSAL_CHI2 = critical_chi2(REVERSAL_LEVEL)


def reversals(left: Floats, right: Floats) -> Floats:
    """The chi-square of each period that orders two bins otherwise than all do together, else 0.

    Each side has the axes good or bad, period, and any others.
    """

    def rise(left: Floats, right: Floats) -> Floats:
        return np.sign(left[0] * right[1] - left[1] * right[0])

    return chi2(left, right) * (rise(left, right) != rise(left.sum(1), right.sum(1)))


def breaks_shape(rates: Sequence[Any], shape: Shape) -> Any:
    """Whether bad rates, each a number or an array of choices, fail to follow a shape."""
    has_turned, is_broken = np.False_, np.False_
    for earlier, later in pairwise(rates if shape else ()):
        has_turned = has_turned | breaks_trend(earlier, later, shape[0])
        is_broken = is_broken | (has_turned & breaks_trend(earlier, later, shape[-1]))
    return is_broken


def best_turn(sizes: Sequence[float], bads: Sequence[float], direction: int) -> int:
    """The bin at which a bad rate that goes one way, and then the other, fits best."""
    signed = [direction * bad for bad in bads]
    before, after = _fits_up_to(sizes, signed), _fits_up_to(sizes[::-1], signed[::-1])[::-1]
    split = int(np.argmax(np.add(before, after)))
    # The extreme is on one side of the split or the other.
    sides = (index for index in (split - 1, split) if 0 <= index < len(sizes))
    return max(sides, key=lambda index: signed[index] / (sizes[index] + TINY))


def _fits_up_to(sizes: Sequence[float], bads: Sequence[float]) -> list[float]:
    """How well a rising rate fits the first 0, 1, 2... bins, by pooling adjacent violators."""
    pools: list[tuple[float, float, float]] = []  # size, bads, and the fit up to there
    fits = [0.0]
    for size, bad in zip(sizes, bads):
        while pools and pools[-1][1] * size >= bad * pools[-1][0]:
            earlier = pools.pop()
            size, bad = size + earlier[0], bad + earlier[1]
        pools.append((size, bad, (pools[-1][2] if pools else 0) + bad * bad / (size + TINY)))
        fits.append(pools[-1][2])
    return fits


class Spans:
    """Judges runs of buckets by their bounds, which may be arrays that broadcast together."""

    def __init__(self, measures: Measures, population: Population, rules: Rules) -> None:
        self._rules = rules
        self.totals = running_totals(np.array(population.good_and_bad(measures.mass)))
        self._rows = None if measures.rows is None else running_totals(measures.rows)
        self._periods = None if measures.periods is None else running_totals(measures.periods)

    def has_enough_bads(self, start: Any, stop: Any) -> Any:
        if self._rows is None:
            return np.True_
        good, bad = (rows[stop] - rows[start] >= self._rules.min_bads for rows in self._rows)
        return good & bad

    def differ(self, start: Any, middle: Any, stop: Any) -> Any:
        if not self._rules.least_chi2:
            return np.True_
        return chi2(*self._sides(self.totals, start, middle, stop)) >= self._rules.least_chi2

    def reversals(self, start: Any, middle: Any, stop: Any) -> Floats:
        assert self._periods is not None
        return reversals(*self._sides(self._periods, start, middle, stop))

    def hold_over_time(self, start: Any, middle: Any, stop: Any) -> Any:
        if not self._rules.stable:
            return np.True_
        return self.reversals(start, middle, stop).max(0) <= REVERSAL_CHI2

    @staticmethod
    def _sides(totals: Floats, *bounds: Any) -> tuple[Floats, Floats]:
        start, middle, stop = (totals[..., bound] for bound in np.broadcast_arrays(*bounds))
        return middle - start, stop - middle
