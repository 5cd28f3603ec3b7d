"""Best-first CART on one variable."""

from bisect import insort
from itertools import pairwise
from typing import Any

import numpy as np

from woe_spark.kernel.columns.values import Floats
from woe_spark.methods.neighbours import Spans, breaks_shape
from woe_spark.methods.rules import (
    TIE,
    TINY,
    Measures,
    Partition,
    Population,
    Rules,
    Step,
    running_totals,
)
from woe_spark.methods.scores import SCORES


def tree(measures: Measures, population: Population, rules: Rules) -> Partition:
    splitter = _Splitter(measures, population, rules)
    bounds = [0, len(measures)]
    best = {0: splitter.best_split(bounds, 0)}
    while len(bounds) <= rules.max_bins and (offers := [step for step in best.values() if step]):
        enough = max(step.score for step in offers) / (1 + TIE)
        chosen = min((step for step in offers if step.score >= enough), key=lambda step: step.start)
        splitter.steps.append(chosen)
        insort(bounds, chosen.middle)
        if len(bounds) > rules.max_bins:
            break
        # What a leaf may do depends on its neighbours too; and under a turn, on all the leaves.
        leaf, reach = bounds.index(chosen.start), int(bool(rules.shape) or rules.binds_pairs)
        reach = len(bounds) if len(rules.shape) > 1 else reach
        for changed in range(max(leaf - reach, 0), min(leaf + 2 + reach, len(bounds) - 1)):
            best[bounds[changed]] = splitter.best_split(bounds, changed)
    return Partition(bounds[:-1], splitter.steps)


class _Splitter:
    def __init__(self, measures: Measures, population: Population, rules: Rules) -> None:
        self._rules, self._spans = rules, Spans(measures, population, rules)
        self._totals = running_totals(measures.mass)
        self._sizes, self._bads = self._totals.sum(0), self._spans.totals[1]
        self.steps: list[Step] = []

    def best_split(self, bounds: list[int], leaf: int) -> Step | None:
        """The allowed split of a leaf that gains most, the leftmost on a tie."""
        start, stop = bounds[leaf : leaf + 2]
        rules, totals, sizes = self._rules, self._totals, self._sizes
        first = max(int(sizes.searchsorted(sizes[start] + rules.min_size)), start + 1)
        last = min(int(sizes.searchsorted(sizes[stop] - rules.min_size, "right")), stop)
        if first >= last:
            return None
        inside, middles = totals[:, first:last], np.arange(first, last)
        gains = SCORES[rules.criterion](
            inside - totals[:, start, None], totals[:, stop, None] - inside
        )
        nearby = [*bounds[max(leaf - 1, 0) : leaf + 1], middles, *bounds[leaf + 1 : leaf + 3]]
        pairs = list(zip(nearby, nearby[1:], nearby[2:]))
        if rules.shape:
            seen = (
                nearby
                if len(rules.shape) == 1
                else [*bounds[: leaf + 1], middles, *bounds[leaf + 1 :]]
            )
            gains *= ~breaks_shape([self._rate(*span) for span in pairwise(seen)], rules.shape)
        if rules.min_bads:
            gains *= self._spans.has_enough_bads(start, middles) & self._spans.has_enough_bads(
                middles, stop
            )
        for pair in pairs if rules.least_chi2 else ():
            gains *= self._spans.differ(*pair)
        if rules.stable:
            gains *= self._stable(gains, pairs, (start, first, stop))
        at = _leftmost_best(gains)
        return (
            Step("split", rules.criterion, start, first + at, stop, float(gains[at]))
            if gains[at] > 0
            else None
        )

    def _stable(self, gains: Floats, pairs: list[Any], leaf: tuple[int, int, int]) -> Any:
        """Which splits hold over time. If the best does not, that is put on record."""
        holds = np.logical_and.reduce([self._spans.hold_over_time(*pair) for pair in pairs])
        (start, first, stop), at = leaf, _leftmost_best(gains)
        if gains[at] > 0 and not holds[at]:
            scores = np.max([self._spans.reversals(*pair)[:, at] for pair in pairs], axis=0)
            step = Step(
                "reject",
                "stable",
                start,
                first + at,
                stop,
                float(scores.max()),
                int(scores.argmax()),
            )
            if step not in self.steps:
                self.steps.append(step)
        return holds

    def _rate(self, start: Any, stop: Any) -> Floats:
        bads, sizes = (totals[stop] - totals[start] for totals in (self._bads, self._sizes))
        return bads / (sizes + TINY)


def _leftmost_best(gains: Floats) -> int:
    return int((gains >= gains.max() / (1 + TIE)).argmax())
