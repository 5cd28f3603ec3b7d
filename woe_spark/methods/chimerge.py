"""Chi-merge: a loop for each rule, over a chain of neighbouring bins."""

import math
from collections.abc import Callable
from itertools import compress
from operator import add

import numpy as np

from woe_spark.kernel.columns.values import Floats
from woe_spark.methods.neighbours import REVERSAL_CHI2, best_turn, reversals
from woe_spark.methods.rules import (
    TIE,
    TINY,
    Measures,
    Partition,
    Population,
    Rules,
    Step,
    breaks_trend,
)
from woe_spark.methods.scores import SCORES, chi2


def chimerge(
    measures: Measures,
    population: Population,
    rules: Rules,
    classic: bool,
    threshold: float | None,
    min_bins: int,
) -> Partition:
    chain = Chain(measures, population, rules)
    if classic:
        chain.merge_to_count(threshold, min_bins)
        chain.merge_pure()
        chain.merge_small()
        chain.merge_few_bads()
        chain.merge_against_shape()
    else:
        chain.merge_small()
        chain.merge_pure()
        chain.merge_few_bads()
        chain.merge_against_shape()
        chain.merge_to_count(threshold, min_bins)
    chain.merge_pairs()
    return chain.partition()


class Chain:
    """A linked list of bins. A bin goes by the index of its first bucket."""

    def __init__(self, measures: Measures, population: Population, rules: Rules) -> None:
        mass = measures.mass
        # The good and bad of each bin: its real rows, and its mass in each period.
        self._rows, self._periods = (
            [] if table is None else list(np.moveaxis(table, -1, 0))
            for table in (measures.rows, measures.periods)
        )
        self._rules = rules
        self._score = SCORES[rules.criterion]
        self._is_bad = population.is_bad.tolist()
        self._is_good = (~population.is_bad).tolist()
        self._mass: list[list[float]] = mass.T.tolist()
        self._sizes = mass.sum(0)
        self._whole_sizes = not population.weighted
        self._end = self._count = len(self._mass)
        self._next = list(range(1, self._end + 1))
        self._previous = list(range(-1, self._end))
        self._steps: list[Step] = []

    def partition(self) -> Partition:
        return Partition(np.flatnonzero(self._sizes < math.inf).tolist(), self._steps)

    def merge_small(self) -> None:
        while self._count > 1:
            smallest, size = _leftmost_least(self._sizes, self._whole_sizes)
            if size >= self._rules.min_size:
                return
            self._merge_into_neighbour(smallest, "size")

    def merge_pure(self) -> None:
        at = 0
        while not self._rules.allow_pure and self._count > 1 and at < self._end:
            mass = self._mass[at]
            if any(compress(mass, self._is_good)) and any(compress(mass, self._is_bad)):
                at = self._next[at]
            else:
                at = self._merge_into_neighbour(at, "purity")

    def merge_few_bads(self) -> None:
        at = 0
        while self._rules.min_bads and self._count > 1 and at < self._end:
            if self._rows[at].min() >= self._rules.min_bads:
                at = self._next[at]
            else:
                at = self._merge_into_neighbour(at, "min_bads")

    def merge_against_shape(self) -> None:
        shape, starts = self._rules.shape, self.partition().starts
        if not shape:
            return
        turn = self._end
        if len(shape) > 1:
            sizes = [sum(self._mass[at]) for at in starts]
            turn = starts[best_turn(sizes, [self._good_and_bad(at)[1] for at in starts], shape[0])]

        def cost(left: int) -> float:
            right = self._next[left]
            direction = shape[0] if right <= turn else shape[-1]
            is_broken = breaks_trend(self._rate(left), self._rate(right), direction)
            return self._pair_score(left) if is_broken else math.inf

        self._merge_cheapest(cost, lambda left, score: "trend")

    def merge_pairs(self) -> None:
        """Merge neighbours that are too alike, or that a period reverses."""

        def broken_rule(left: int, score: float = 0) -> str | None:
            if chi2(*map(self._good_and_bad, (left, self._next[left]))) < self._rules.least_chi2:
                return "p_value"
            return (
                "stable"
                if self._rules.stable and self._reversals(left).max() > REVERSAL_CHI2
                else None
            )

        if self._rules.binds_pairs:
            self._merge_cheapest(
                lambda left: self._pair_score(left) if broken_rule(left) else math.inf, broken_rule
            )

    def merge_to_count(self, threshold: float | None, min_bins: int) -> None:
        def reason(left: int, score: float) -> str | None:
            if self._count > self._rules.max_bins:
                return "count"
            if threshold is not None and score < threshold and self._count > min_bins:
                return "threshold"
            return None

        self._merge_cheapest(self._pair_score, reason)

    def _merge_cheapest(
        self, cost: Callable[[int], float], reason: Callable[[int, float], str | None]
    ) -> None:
        """Merge the pair of least finite cost, for as long as there is a reason to."""
        costs = np.full(self._end, math.inf)
        for left in self.partition().starts[:-1]:
            costs[left] = cost(left)
        while self._count > 1:
            left, score = _leftmost_least(costs)
            if score == math.inf or not (rule := reason(left, score)):
                return
            costs[self._next[left]] = math.inf
            self._merge(left, rule, score)
            costs[left] = cost(left) if self._next[left] < self._end else math.inf
            if left:
                costs[self._previous[left]] = cost(self._previous[left])

    def _merge_into_neighbour(self, at: int, rule: str) -> int:
        """Merge with the more similar neighbour, the right one on a tie. Returns the merged bin."""
        score = self._pair_score(at) if self._next[at] < self._end else math.inf
        if at and (leftwards := self._pair_score(self._previous[at])) * (1 + TIE) < score:
            at, score = self._previous[at], leftwards
        self._merge(at, rule, score)
        return at

    def _merge(self, left: int, rule: str, score: float) -> None:
        right, period = self._next[left], None
        if rule == "stable":
            scores = self._reversals(left)
            score, period = float(scores.max()), int(scores.argmax())
        for table in filter(None, (self._rows, self._periods)):
            table[left] = table[left] + table[right]
        after = self._next[left] = self._next[right]
        self._previous[after] = left
        self._mass[left] = mass = list(map(add, self._mass[left], self._mass[right]))
        self._sizes[left], self._sizes[right] = sum(mass), math.inf
        self._count -= 1
        self._steps.append(Step("merge", rule, left, right, after, score, period))

    def _pair_score(self, left: int) -> float:
        return self._score(self._mass[left], self._mass[self._next[left]])

    def _reversals(self, left: int) -> Floats:
        return reversals(self._periods[left], self._periods[self._next[left]])

    def _good_and_bad(self, at: int) -> tuple[float, float]:
        mass = self._mass[at]
        return sum(compress(mass, self._is_good)), sum(compress(mass, self._is_bad))

    def _rate(self, at: int) -> float:
        return sum(compress(self._mass[at], self._is_bad)) / (sum(self._mass[at]) + TINY)


def _leftmost_least(values: Floats, exact: bool = False) -> tuple[int, float]:
    at = values.argmin()
    if not exact:
        at = (values <= values.item(at) * (1 + TIE)).argmax()
    return int(at), values.item(at)
