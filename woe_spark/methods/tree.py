"""Best-first CART on one variable."""

from bisect import insort
from itertools import pairwise

import numpy as np

from woe_spark.kernel.columns.values import Floats
from woe_spark.methods.rules import (
    TIE,
    TINY,
    Partition,
    Population,
    Rules,
    Step,
    breaks_trend,
    running_totals,
)
from woe_spark.methods.scores import SCORES


def tree(mass: Floats, population: Population, rules: Rules) -> Partition:
    splitter = _Splitter(mass, population, rules)
    bounds, steps = [0, mass.shape[1]], []
    best = {0: splitter.best_split(bounds, 0)}
    while len(bounds) <= rules.max_bins and (offers := [step for step in best.values() if step]):
        enough = max(step.score for step in offers) / (1 + TIE)
        chosen = min((step for step in offers if step.score >= enough), key=lambda step: step.start)
        steps.append(chosen)
        insort(bounds, chosen.middle)
        if len(bounds) > rules.max_bins:
            break
        # Under a trend, what a leaf may do depends on its neighbours too.
        leaf, reach = bounds.index(chosen.start), abs(rules.direction)
        for changed in range(max(leaf - reach, 0), min(leaf + 2 + reach, len(bounds) - 1)):
            best[bounds[changed]] = splitter.best_split(bounds, changed)
    return Partition(bounds[:-1], steps)


class _Splitter:
    def __init__(self, mass: Floats, population: Population, rules: Rules) -> None:
        self._rules = rules
        self._totals = running_totals(mass)
        self._sizes = self._totals.sum(0)
        self._bads = population.good_and_bad(self._totals)[1]

    def best_split(self, bounds: list[int], leaf: int) -> Step | None:
        """The allowed split of a leaf that gains most, the leftmost on a tie."""
        start, stop = bounds[leaf : leaf + 2]
        rules, totals, sizes = self._rules, self._totals, self._sizes
        first = max(int(sizes.searchsorted(sizes[start] + rules.min_size)), start + 1)
        last = min(int(sizes.searchsorted(sizes[stop] - rules.min_size, "right")), stop)
        if first >= last:
            return None
        middles = slice(first, last)
        left = totals[:, middles] - totals[:, start, None]
        gains = SCORES[rules.criterion](left, totals[:, stop, None] - totals[:, middles])
        if rules.direction:
            rates = [self._rate(start, middles), self._rate(middles, stop)]
            if leaf:
                rates.insert(0, self._rate(bounds[leaf - 1], start))
            if leaf + 2 < len(bounds):
                rates.append(self._rate(stop, bounds[leaf + 2]))
            for earlier, later in pairwise(rates):
                gains[
                    np.broadcast_to(breaks_trend(earlier, later, rules.direction), gains.shape)
                ] = 0
        at = int((gains >= gains.max() / (1 + TIE)).argmax())
        if gains[at] <= 0:
            return None
        return Step("split", rules.criterion, start, first + at, stop, float(gains[at]))

    def _rate(self, start: int | slice, stop: int | slice) -> Floats:
        return (self._bads[stop] - self._bads[start]) / (
            self._sizes[stop] - self._sizes[start] + TINY
        )
