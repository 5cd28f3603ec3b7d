"""The partition of highest IV under the rules, by dynamic programming over candidate cuts.

With few values, every gap is a candidate. With many, a coarse set is solved first, and then
finer candidates around the cuts chosen, until these stop moving.
"""

import numpy as np

from woe_spark.kernel.columns.values import Floats, Ints
from woe_spark.methods.rules import TIE, TINY, Partition, Population, Rules, Step, running_totals

EXHAUSTIVE_VALUES = 400
_FREE_BLOCKS, _TRENDING_BLOCKS = 100, 64  # a trend costs more to solve, and needs fewer
_NEARBY = 96
_MAX_ROUNDS = 8
_MOST_POINTS = 600  # time grows with their square, times the bins


def optimal(mass: Floats, population: Population, rules: Rules) -> Partition:
    search = _Search(mass, population, rules)
    size = mass.shape[1]
    if size <= EXHAUSTIVE_VALUES:
        bounds = search.solve(np.arange(size + 1))
    else:
        blocks = _TRENDING_BLOCKS if rules.direction else _FREE_BLOCKS
        bounds = search.solve(search.coarse_candidates(blocks))
        stride = max(1, size // blocks // 8)
        for _ in range(_MAX_ROUNDS):
            reach = max(1, _NEARBY // 2 // len(bounds))
            around = bounds[1:-1, None] + stride * np.arange(-reach, reach + 1)
            points = search.with_tightest(np.append(around, bounds))
            if len(points) > _MOST_POINTS:
                # So many bins come of a limit that hardly binds. Without one, the search is simple.
                unlimited = bounds if rules.direction else search.solve_unlimited()
                bounds = unlimited if len(unlimited) <= rules.max_bins + 1 else bounds
                break
            earlier, bounds = bounds, search.solve(points)
            if stride == 1 and np.array_equal(earlier, bounds):
                break
            stride = max(1, stride // 4)
    starts, middles, stops = bounds[:-2], bounds[1:-1], bounds[2:]
    gains = search.iv(starts, middles) + search.iv(middles, stops) - search.iv(starts, stops)
    cuts = zip(starts.tolist(), middles.tolist(), stops.tolist(), gains.tolist())
    return Partition(bounds[:-1].tolist(), [Step("split", "iv", *cut) for cut in cuts])


class _Search:
    def __init__(self, mass: Floats, population: Population, rules: Rules) -> None:
        self._population, self._rules = population, rules
        self._goods, self._bads = map(running_totals, population.good_and_bad(mass))
        self._sizes = self._goods + self._bads
        self._end = mass.shape[1]

    def iv(self, starts: Ints, stops: Ints) -> Floats:
        good, bad = (totals[stops] - totals[starts] for totals in (self._goods, self._bads))
        return self._population.woe_and_iv(good, bad)[1]

    def coarse_candidates(self, blocks: int) -> Ints:
        """In each block of equal weight, the gaps where the bad rate turns most sharply."""
        sizes, bads = self._sizes, self._bads
        edges = np.unique(
            np.append(sizes.searchsorted(np.linspace(0, sizes[-1], blocks + 1)), self._end)
        )
        # How far the running count of bad rows strays from the block's own average.
        stray = (bads - np.interp(sizes, sizes[edges], bads[edges]))[:-1]
        found = [edges, self.with_tightest(edges[:0])]
        for extreme in (np.minimum, np.maximum):
            peaks = np.repeat(extreme.reduceat(stray, edges[:-1]), np.diff(edges))
            places = np.where(stray == peaks, np.arange(self._end), self._end)
            found.append(np.minimum.reduceat(places, edges[:-1]))
        return np.unique(np.concatenate(found))

    def with_tightest(self, points: Ints) -> Ints:
        """Add both ends, and the far side of the least bin allowed on each side of each point."""
        points = np.append(points.clip(0, self._end), [0, self._end])
        sizes, least = self._sizes, self._rules.min_size
        after = sizes.searchsorted(sizes[points] + least)
        before = sizes.searchsorted(sizes[points] - least, "right") - 1
        return np.unique(np.concatenate([points, after, before]).clip(0, self._end))

    def solve(self, points: Ints) -> Ints:
        """The best bounds among `points`, which hold both ends. The fewest bins win a tie."""
        good, bad = (totals[points] - totals[points, None] for totals in (self._goods, self._bads))
        # values[i, j] is the IV of a bin from point i to point j.
        values = self._values(good, bad)
        if self._rules.direction:
            rates = self._rules.direction * np.abs(bad) / (np.abs(good + bad) + TINY)
            return points[_best_trending(values, rates, self._rules.max_bins)]
        return points[_best_free(values, self._rules.max_bins)]

    def solve_unlimited(self) -> Ints:
        """The best bounds among all gaps, with any number of bins and no trend."""
        best, starts = np.zeros(self._end + 1), [0]
        for stop in range(1, self._end + 1):
            good, bad = (totals[stop] - totals[:stop] for totals in (self._goods, self._bads))
            totals = best[:stop] + self._values(good, bad)
            best[stop] = totals.max()
            starts.append(int((totals >= best[stop] - TIE).argmax()))
        path = [self._end]
        while path[-1]:
            path.append(starts[path[-1]])
        return np.array(path[::-1])

    def _values(self, good: Floats, bad: Floats) -> Floats:
        """The IV of bins with these counts; minus infinity where the rules forbid one."""
        allowed = good + bad >= max(self._rules.min_size, TINY)
        if not self._rules.allow_pure:
            allowed &= (good > 0) & (bad > 0)
        values = np.full(allowed.shape, -np.inf)
        values[allowed] = self._population.woe_and_iv(good[allowed], bad[allowed])[1]
        return values


def _best_free(values: Floats, max_bins: int) -> list[int]:
    # layers[k][j] is the best IV of k + 1 bins that end at point j.
    layers = [values[0]]
    while len(layers) < max_bins and layers[-1][-1] > -np.inf:
        layers.append((layers[-1][:, None] + values).max(0))
    path = [len(values) - 1]
    for layer in reversed(layers[: _fewest([layer[-1] for layer in layers])]):
        path.append(int((layer + values[:, path[-1]]).argmax()))
    return [0, *reversed(path)]


def _best_trending(values: Floats, rates: Floats, max_bins: int) -> list[int]:
    """`rates` is symmetric, and must not fall from one bin to the next.

    Row i of `rates` holds the bins that end at point i and those that start there. Once the row
    is sorted, a running maximum gives each starting bin the best of those that it may follow.
    """
    size = len(values)
    keys = rates + np.triu(np.abs(rates) * TIE + TINY)
    order = np.argsort(keys, axis=1)
    ending = order * size + np.arange(size)[:, None]
    ranks = np.empty(size * size, np.intp)
    ranks[(order + np.arange(size)[:, None] * size).ravel()] = np.arange(size * size)
    # layers[k][i, j] is the best IV of k + 1 bins, the last from point i to point j.
    layers = [np.full_like(values, -np.inf)]
    layers[0][0] = values[0]
    while len(layers) < max_bins and layers[-1].max() > -np.inf:
        best_before = np.maximum.accumulate(layers[-1].take(ending), axis=1)
        layers.append(best_before.take(ranks).reshape(size, size) + values)
    last = _fewest([layer[:, -1].max() for layer in layers])
    path = [size - 1, int(layers[last][:, -1].argmax())]
    for layer in reversed(layers[:last]):
        stop, start = path[-2:]
        may_precede = keys[start] <= keys[start, stop]
        path.append(int(np.where(may_precede, layer[:, start], -np.inf).argmax()))
    return path[::-1]


def _fewest(totals: list[float]) -> int:
    best = max(totals)
    return next(
        index for index, total in enumerate(totals) if total >= best - TIE * (1 + abs(best))
    )
