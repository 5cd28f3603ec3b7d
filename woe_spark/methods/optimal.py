"""The best partition under the rules: of highest IV, or of highest likelihood less a cost for each bin.

With few values, every gap is a candidate. With many, a coarse set is solved first, and then
finer candidates around the cuts chosen, until these stop moving.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from woe_spark.kernel.columns.values import Floats, Ints
from woe_spark.methods.neighbours import REVERSAL_CHI2, Spans
from woe_spark.methods.paths import Listed, Rising, Succession, best_free, best_in_phases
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

EXHAUSTIVE_VALUES = 400
_MAX_ROUNDS = 8


class _Effort(NamedTuple):
    """Time grows with the square of the points, or with their cube under a rule on pairs."""

    exhaustive: int
    blocks: int
    nearby: int
    most_points: int


_FOR_PAIRS = _Effort(exhaustive=90, blocks=24, nearby=20, most_points=130)


def optimal(measures: Measures, population: Population, rules: Rules) -> Partition:
    # The best bins without the rules on pairs often obey them, and are far quicker to find.
    search = _Search(measures, population, replace(rules, least_chi2=0, stable=False))
    bounds = search.run(_Effort(EXHAUSTIVE_VALUES, 64 if rules.shape else 100, 96, 600))
    steps = []
    if rules.binds_pairs:
        search = _Search(measures, population, rules)
        if not search.pairs_hold(bounds[:-2], bounds[1:-1], bounds[2:]).all():
            steps = search.ruled_out(bounds)
            bounds = search.run(_FOR_PAIRS)
    starts, middles, stops = bounds[:-2], bounds[1:-1], bounds[2:]
    gains = search.iv(starts, middles) + search.iv(middles, stops) - search.iv(starts, stops)
    cuts = zip(starts.tolist(), middles.tolist(), stops.tolist(), gains.tolist())
    return Partition(bounds[:-1].tolist(), steps + [Step("split", "iv", *cut) for cut in cuts])


class _Search:
    def __init__(self, measures: Measures, population: Population, rules: Rules) -> None:
        self._population, self._rules = population, rules
        self._spans = Spans(measures, population, rules)
        self._goods, self._bads = self._spans.totals
        self._sizes = self._goods + self._bads
        self._end, self._cut_costs = len(measures), measures.cut_costs

    def run(self, effort: _Effort) -> Ints:
        """The bounds of the best bins."""
        if self._end <= effort.exhaustive:
            return self._solve(np.arange(self._end + 1))
        bounds = self._solve(self._coarse_candidates(effort.blocks))
        stride = max(1, self._end // effort.blocks // 8)
        for _ in range(_MAX_ROUNDS):
            reach = max(1, effort.nearby // 2 // len(bounds))
            around = bounds[1:-1, None] + stride * np.arange(-reach, reach + 1)
            points = self._with_tightest(np.append(around, bounds))
            if len(points) > effort.most_points:
                # So many bins come of a limit that hardly binds. Without one, the search is simple.
                is_free = not (self._rules.shape or self._rules.binds_pairs)
                unlimited = self._solve_unlimited() if is_free else bounds
                return unlimited if len(unlimited) <= self._rules.max_bins + 1 else bounds
            earlier, bounds = bounds, self._solve(points)
            if stride == 1 and np.array_equal(earlier, bounds):
                break
            stride = max(1, stride // 4)
        return bounds

    def iv(self, starts: Ints, stops: Ints) -> Floats:
        good, bad = (totals[stops] - totals[starts] for totals in (self._goods, self._bads))
        return self._population.woe_and_iv(good, bad)[1]

    def pairs_hold(self, *bounds: Any) -> Any:
        return self._spans.differ(*bounds) & self._spans.hold_over_time(*bounds)

    def ruled_out(self, bounds: Ints) -> list[Step]:
        """The cuts among these bounds that a period reverses."""
        steps = []
        for cut in zip(*(bounds[i:].tolist() for i in range(3))) if self._rules.stable else ():
            scores = self._spans.reversals(*cut)
            if (worst := float(scores.max())) > REVERSAL_CHI2:
                steps.append(
                    Step("reject", "stable", cut[0], cut[1], cut[2], worst, int(scores.argmax()))
                )
        return steps

    def _coarse_candidates(self, blocks: int) -> Ints:
        """In each block of equal weight, the gaps where the bad rate turns most sharply."""
        sizes, bads = self._sizes, self._bads
        edges = np.unique(
            np.append(sizes.searchsorted(np.linspace(0, sizes[-1], blocks + 1)), self._end)
        )
        # How far the running count of bad rows strays from the block's own average.
        stray = (bads - np.interp(sizes, sizes[edges], bads[edges]))[:-1]
        found = [edges, self._with_tightest(edges[:0])]
        for extreme in (np.minimum, np.maximum):
            peaks = np.repeat(extreme.reduceat(stray, edges[:-1]), np.diff(edges))
            places = np.where(stray == peaks, np.arange(self._end), self._end)
            found.append(np.minimum.reduceat(places, edges[:-1]))
        return np.unique(np.concatenate(found))

    def _with_tightest(self, points: Ints) -> Ints:
        """Add both ends, and the far side of the least bin allowed on each side of each point."""
        points = np.append(points.clip(0, self._end), [0, self._end])
        sizes, least = self._sizes, self._rules.min_size
        after = sizes.searchsorted(sizes[points] + least)
        before = sizes.searchsorted(sizes[points] - least, "right") - 1
        return np.unique(np.concatenate([points, after, before]).clip(0, self._end))

    def _solve(self, points: Ints) -> Ints:
        """The best bounds among `points`, which hold both ends."""
        rules, values = self._rules, self._values(points[:, None], points)
        if not (rules.shape or rules.binds_pairs):
            return points[best_free(values, rules.max_bins)]
        bads, sizes = (np.abs(t[points] - t[points, None]) for t in (self._bads, self._sizes))
        rates = bads / (sizes + TINY)
        phases: list[Succession] = (
            self._listed_phases(points, values, rates)
            if rules.binds_pairs
            else [Rising(direction * rates) for direction in rules.shape]
        )
        return points[best_in_phases(values, phases, rules.max_bins)]

    def _listed_phases(self, points: Ints, values: Floats, rates: Floats) -> list[Succession]:
        is_bin = values > -np.inf
        possible = is_bin[:, :, None] & is_bin
        masks = [
            possible & ~breaks_trend(rates[:, :, None], rates, direction)
            for direction in self._rules.shape or (0,)
        ]
        holds = np.zeros_like(possible)
        for middle, pairs in enumerate(np.logical_or.reduce(masks).swapaxes(0, 1)):
            starts, stops = np.nonzero(pairs)
            holds[starts, middle, stops] = self.pairs_hold(
                points[starts], points[middle], points[stops]
            )
        return [Listed(mask & holds) for mask in masks]

    def _solve_unlimited(self) -> Ints:
        """The best bounds among all gaps, with any number of bins and no trend."""
        best, starts = np.zeros(self._end + 1), [0]
        for stop in range(1, self._end + 1):
            totals = best[:stop] + self._values(np.arange(stop), np.array([stop]))
            best[stop] = totals.max()
            starts.append(int((totals >= best[stop] - TIE).argmax()))
        path = [self._end]
        while path[-1]:
            path.append(starts[path[-1]])
        return np.array(path[::-1])

    def _values(self, starts: Ints, stops: Ints) -> Floats:
        """The worth of the bins between these bounds; minus infinity where the rules forbid one."""
        rules = self._rules
        good, bad = (totals[stops] - totals[starts] for totals in (self._goods, self._bads))
        allowed = (good + bad >= max(rules.min_size, TINY)) & self._spans.has_enough_bads(
            starts, stops
        )
        if not rules.allow_pure:
            allowed &= (good > 0) & (bad > 0)
        values = np.full(allowed.shape, -np.inf)
        if rules.bin_penalty is None:
            values[allowed] = self._population.woe_and_iv(good[allowed], bad[allowed])[1]
            return values
        values[allowed] = self._population.evidence(good[allowed], bad[allowed]) - rules.bin_penalty
        return values if self._cut_costs is None else values - np.append(self._cut_costs, 0)[starts]
