"""Measures of a score, from the good and bad weight at each score in rising order."""

import math
from typing import NamedTuple

import numpy as np

from woe_spark.kernel.columns.values import Floats, Ints

_Z = 1.959963984540054
_BANDS = 10


class Ranking(NamedTuple):
    gini: float = math.nan
    gini_low: float = math.nan
    gini_high: float = math.nan
    ks: float = math.nan


def ranking(good: Floats, bad: Floats, good_rows: float, bad_rows: float) -> Ranking:
    """With DeLong's 95% interval. The rows are what the weights are worth."""
    if not (good.any() and bad.any()):
        return Ranking()
    good, bad = good / good.sum(), bad / bad.sum()
    bads_below, goods_above = np.cumsum(bad) - bad / 2, 1 - np.cumsum(good) + good / 2
    auc, ks = float(good @ bads_below), float(np.abs(np.cumsum(bad - good)).max())
    if min(good_rows, bad_rows) <= 1:
        return Ranking(2 * auc - 1, ks=ks)
    variance = good @ (bads_below - auc) ** 2 / (good_rows - 1) + bad @ (goods_above - auc) ** 2 / (
        bad_rows - 1
    )
    gini, margin = 2 * auc - 1, 2 * _Z * math.sqrt(variance)
    return Ranking(gini, max(gini - margin, -1), min(gini + margin, 1), ks)


def band_starts(sizes: Floats) -> Ints:
    """Where up to ten bands of about equal weight start. Each holds some."""
    filled = np.flatnonzero(sizes)
    middles = np.cumsum(sizes[filled]) - sizes[filled] / 2
    bands = np.floor(middles / sizes.sum() * _BANDS + 1e-9)
    return np.append(0, filled[1:][np.diff(bands) > 0])


def binomial_test(bads: int, rows: int, rate: float) -> float:
    """The chance of a count that is no likelier than this one."""
    if not rows or not 0 < rate < 1:
        return math.nan
    # Beyond this reach the chance is under 1e-30.
    reach = 12 * math.sqrt(rows * rate * (1 - rate)) + 50
    least, most = max(0, int(rows * rate - reach)), min(rows, int(rows * rate + reach))
    if not least <= bads <= most:
        return 0.0
    counts = np.arange(least, most)
    logs = np.append(0, np.cumsum(np.log((rows - counts) / (counts + 1) * rate / (1 - rate))))
    chances = np.exp(logs - logs.max())
    return float(chances[chances <= chances[bads - least] * (1 + 1e-7)].sum() / chances.sum())


def approved(first: Floats, second: Floats, sizes: Floats, rate: float) -> Floats:
    """The part of each cell that is approved, from the highest `first` score down. `second` breaks ties."""
    order = np.lexsort((-second, -first))
    before, parts = np.cumsum(sizes[order]) - sizes[order], np.zeros(len(sizes))
    parts[order] = ((rate * sizes.sum() - before) / np.maximum(sizes[order], 1e-300)).clip(0, 1)
    return parts
