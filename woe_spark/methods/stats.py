"""The arithmetic of the tables, on flat arrays that hold many runs of bins end to end."""

import math
from typing import Any

import numpy as np

from woe_spark.kernel.columns.values import Floats, Ints

PSI_FLOOR = 1e-4


def ratio(top: Any, bottom: Any) -> Floats:
    """top / bottom, with NaN for 0 / 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.true_divide(top, bottom)


def woe_and_iv(good: Floats, bad: Floats, all_good: Any, all_bad: Any) -> tuple[Floats, Floats]:
    """WOE (good over bad) and IV. A one-class bin gains one row, split as the whole sample is."""
    gained = ratio((good == 0) | (bad == 0), all_good + all_bad)
    good_share, bad_share = ratio(good, all_good) + gained, ratio(bad, all_bad) + gained
    with np.errstate(divide="ignore", invalid="ignore"):
        woe = np.log(good_share / bad_share)
        return woe, (good_share - bad_share) * woe


class Runs:
    """Consecutive runs of bins: one for each variable, or each variable and segment."""

    def __init__(self, sizes: Ints) -> None:
        self.sizes = sizes
        self.ids = np.repeat(np.arange(len(sizes)), sizes)
        self.starts = np.cumsum(sizes) - sizes

    def sum(self, values: Any) -> Floats:
        return np.bincount(self.ids, values, len(self.sizes)).astype(np.float64, copy=False)

    def total(self, values: Any) -> Floats:
        """Each bin's run's sum."""
        return self.sum(values)[self.ids]

    def running(self, values: Floats) -> Floats:
        """Cumulative sums that restart with each run, and take no rounding from the others."""
        sums = values.astype(np.float64)
        starts, sizes = self.starts, self.sizes
        for step in range(1, sizes.max(initial=0)):
            starts, sizes = starts[sizes > step], sizes[sizes > step]
            sums[starts + step] += sums[starts + step - 1]
        return sums


def ks_and_gini(runs: Runs, good: Floats, bad: Floats, safety: Floats) -> tuple[Floats, Floats]:
    """How well `safety` ranks rows. Bins of equal safety are one tie."""
    order = np.lexsort((safety, runs.ids))
    good, bad, safety = good[order], bad[order], safety[order]
    ends = np.append((safety[1:] != safety[:-1]) | (runs.ids[1:] != runs.ids[:-1]), True)[
        : len(good)
    ]
    ties = Runs(np.bincount(runs.ids[ends], minlength=len(runs.sizes)))
    goods, bads = (ratio(runs.running(mass), runs.total(mass))[ends] for mass in (good, bad))
    goods_before, bads_before = np.roll(goods, 1), np.roll(bads, 1)
    goods_before[ties.starts] = bads_before[ties.starts] = 0
    gini = ties.sum((goods - goods_before) * (bads + bads_before)) - 1
    return np.maximum.reduceat(np.abs(bads - goods), ties.starts), gini


def chi_square(runs: Runs, good: Floats, bad: Floats) -> tuple[Floats, Floats]:
    """Pearson's statistic for bin against label, and its p-value."""
    all_good, all_bad, size = runs.total(good), runs.total(bad), good + bad
    terms = ratio((good * all_bad - bad * all_good) ** 2, size * all_good * all_bad)
    statistic = runs.sum(np.where(size > 0, terms, 0))
    freedom = runs.sum(size > 0).astype(int) - 1
    return statistic, np.array(list(map(chi_square_tail, statistic.tolist(), freedom.tolist())))


def chi_square_tail(statistic: float, freedom: int) -> float:
    """P(chi-square > statistic), by the finite series that whole degrees of freedom allow."""
    if math.isnan(statistic):
        return math.nan
    if freedom < 1 or statistic <= 0:
        return 1.0
    half, odd = statistic / 2, freedom % 2
    powers = (odd / 2 + i for i in range(freedom // 2))
    series = sum(math.exp(p * math.log(half) - half - math.lgamma(p + 1)) for p in powers)
    return min(1.0, series + odd * math.erfc(math.sqrt(half)))


def psi(runs: Runs, share: Floats, train_share: Floats) -> Floats:
    new, old = np.maximum(share, PSI_FLOOR), np.maximum(train_share, PSI_FLOOR)
    return runs.sum((new - old) * np.log(new / old))


def trends(runs: Runs, rates: Floats, counted: Any) -> list[str]:
    """The shape of each run's bad rates over the `counted` bins."""
    ids, rates = runs.ids[counted], rates[counted]
    steps = np.diff(rates)
    moved = (ids[1:] == ids[:-1]) & (np.abs(steps) > 1e-12 * rates[1:])
    ids, rising = ids[1:][moved], steps[moved] > 0
    turned = (ids[1:] == ids[:-1]) & (rising[1:] != rising[:-1])
    turns = np.bincount(ids[1:][turned], minlength=len(runs.sizes))
    last = dict(zip(ids.tolist(), rising.tolist()))
    shapes = {
        (0, True): "increasing",
        (0, False): "decreasing",
        (1, True): "valley",
        (1, False): "peak",
    }
    return [
        shapes.get((count, last[run]), "mixed") if run in last else "flat"
        for run, count in enumerate(turns.tolist())
    ]
