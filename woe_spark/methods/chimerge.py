"""Chi-merge: the size, purity, trend and count loops over a chain of neighbouring bins."""

import math
from collections.abc import Callable
from itertools import compress
from operator import add

import numpy as np

from woe_spark.kernel.columns.values import Floats
from woe_spark.methods.rules import TIE, TINY, Partition, Population, Rules, Step, breaks_trend
from woe_spark.methods.scores import SCORES


def chimerge(
    mass: Floats,
    population: Population,
    rules: Rules,
    classic: bool,
    threshold: float | None,
    min_bins: int,
) -> Partition:
    chain = Chain(mass, population, rules)
    if classic:
        chain.merge_to_count(threshold, min_bins)
        chain.merge_pure()
        chain.merge_small()
        chain.merge_against_trend()
    else:
        chain.merge_small()
        chain.merge_pure()
        chain.merge_against_trend()
        chain.merge_to_count(threshold, min_bins)
    return chain.partition()


class Chain:
    """A linked list of bins. A bin goes by the index of its first bucket."""

    def __init__(self, mass: Floats, population: Population, rules: Rules) -> None:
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

    def merge_against_trend(self) -> None:
        def cost(left: int) -> float:
            rates = self._rate(left), self._rate(self._next[left])
            return self._pair_score(left) if breaks_trend(*rates, direction) else math.inf

        if direction := self._rules.direction:
            self._merge_cheapest(cost, lambda score: "trend")

    def merge_to_count(self, threshold: float | None, min_bins: int) -> None:
        def reason(score: float) -> str | None:
            if self._count > self._rules.max_bins:
                return "count"
            if threshold is not None and score < threshold and self._count > min_bins:
                return "threshold"
            return None

        self._merge_cheapest(self._pair_score, reason)

    def _merge_cheapest(
        self, cost: Callable[[int], float], reason: Callable[[float], str | None]
    ) -> None:
        """Merge the pair of least finite cost, for as long as there is a reason to."""
        costs = np.full(self._end, math.inf)
        for left in self.partition().starts[:-1]:
            costs[left] = cost(left)
        while self._count > 1:
            left, score = _leftmost_least(costs)
            if score == math.inf or not (rule := reason(score)):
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
        right = self._next[left]
        after = self._next[left] = self._next[right]
        self._previous[after] = left
        self._mass[left] = mass = list(map(add, self._mass[left], self._mass[right]))
        self._sizes[left], self._sizes[right] = sum(mass), math.inf
        self._count -= 1
        self._steps.append(Step("merge", rule, left, right, after, score))

    def _pair_score(self, left: int) -> float:
        return self._score(self._mass[left], self._mass[self._next[left]])

    def _rate(self, at: int) -> float:
        return sum(compress(self._mass[at], self._is_bad)) / (sum(self._mass[at]) + TINY)


def _leftmost_least(values: Floats, exact: bool = False) -> tuple[int, float]:
    at = values.argmin()
    if not exact:
        at = (values <= values.item(at) * (1 + TIE)).argmax()
    return int(at), values.item(at)
