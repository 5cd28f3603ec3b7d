"""The best way through candidate cuts, by dynamic programming.

`values[i, j]` is the worth of a bin from point i to point j, and minus infinity if it is not allowed.
"""

from typing import Any, Protocol

import numpy as np

from woe_spark.kernel.columns.values import Floats
from woe_spark.methods.rules import TIE, TINY


class Succession(Protocol):
    """Which bins may follow which."""

    def best_before(self, worth: Floats) -> Floats:
        """For each bin, the highest `worth` of the bins that it may follow."""

    def may_precede(self, start: int, stop: int) -> Any:
        """For each point, whether the bin from there to `start` may come before this one."""


class Rising:
    """A bin may follow one whose rate is no higher. `rates` is symmetric.

    Row i of `rates` holds the bins that end at point i and those that start there. Once the row is
    sorted, a running maximum gives each starting bin the best of those that it may follow.
    """

    def __init__(self, rates: Floats) -> None:
        size = len(rates)
        self._keys = rates + np.triu(np.abs(rates) * TIE + TINY)
        order = np.argsort(self._keys, axis=1)
        self._ending = order * size + np.arange(size)[:, None]
        self._ranks = np.empty(size * size, np.intp)
        self._ranks[(order + np.arange(size)[:, None] * size).ravel()] = np.arange(size * size)

    def best_before(self, worth: Floats) -> Floats:
        running = np.maximum.accumulate(worth.take(self._ending), axis=1)
        return running.take(self._ranks).reshape(worth.shape)

    def may_precede(self, start: int, stop: int) -> Any:
        return self._keys[start] <= self._keys[start, stop]


class Listed:
    """`allowed[i, j, k]` says whether the bin from j to k may follow the one from i to j."""

    def __init__(self, allowed: Any) -> None:
        self._allowed = allowed

    def best_before(self, worth: Floats) -> Floats:
        spread = np.broadcast_to(worth[:, :, None], self._allowed.shape)
        return spread.max(0, where=self._allowed, initial=-np.inf)

    def may_precede(self, start: int, stop: int) -> Any:
        return self._allowed[:, start, stop]


def best_free(values: Floats, max_bins: int) -> list[int]:
    """The points of the best bins in any order. The fewest bins win a tie."""
    # layers[k][j] is the best worth of k + 1 bins that end at point j.
    layers = [values[0]]
    while len(layers) < max_bins and layers[-1].max() > -np.inf:
        layers.append((layers[-1][:, None] + values).max(0))
    path = [len(values) - 1]
    for layer in reversed(layers[: _fewest([layer[-1] for layer in layers])]):
        path.append(int((layer + values[:, path[-1]]).argmax()))
    return [0, *reversed(path)]


def best_in_phases(values: Floats, phases: list[Succession], max_bins: int) -> list[int]:
    """As `best_free`, where bins follow each other as each phase allows in turn."""
    first = np.full_like(values, -np.inf)
    first[0] = values[0]
    # layers[k][p][i, j] is the best worth of k + 1 bins up to phase p, the last from point i to j.
    layers = [[first] * len(phases)]
    while len(layers) < max_bins and layers[-1][-1].max() > -np.inf:
        layer: list[Floats] = []
        for phase, before in zip(phases, layers[-1]):
            worth = phase.best_before(before) + values
            layer.append(np.maximum(worth, layer[-1]) if layer else worth)
        layers.append(layer)
    count, now = _fewest([layer[-1][:, -1].max() for layer in layers]), len(phases) - 1
    path = [len(values) - 1, int(layers[count][now][:, -1].argmax())]
    for k in range(count, 0, -1):
        stop, start = path[-2:]
        while now and layers[k][now - 1][start, stop] >= layers[k][now][start, stop]:
            now -= 1
        before = np.where(
            phases[now].may_precede(start, stop), layers[k - 1][now][:, start], -np.inf
        )
        path.append(int(before.argmax()))
    return path[::-1]


def _fewest(totals: list[float]) -> int:
    best = max(totals)
    return next(
        index for index, total in enumerate(totals) if total >= best - TIE * (1 + abs(best))
    )
