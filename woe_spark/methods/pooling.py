"""Which categories have too little evidence of their own to be given a bad rate.

Sorting many small categories by bad rate finds a pattern in any noise. Evidence is in real rows:
a weight adds none.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from woe_spark.kernel.aggregates.rows import ROWS
from woe_spark.kernel.columns.values import Floats
from woe_spark.methods.rules import TIE, TINY, Population
from woe_spark.methods.stats import chi_square_tail

LEAST_ROWS, LEAST_SHARE = 10, 0.01
_FEW_CATEGORIES = 12
_LARGE_SHARE = 0.1
_HARMLESS_IV = 0.002
_LEVEL_ALONE, _LEVEL_TOGETHER = 0.01, 0.001
_LEAST_SIGNAL_TO_NOISE = 0.5

Mask = NDArray[np.bool_]


class Pool(NamedTuple):
    """The categories that one rule pooled, and their counts together."""

    rule: str
    members: Mask
    counts: Floats


def pool_by_share(counts: Floats, rare_share: float, population: Population) -> list[Pool]:
    rare = population.mass(counts).sum(0) * (1 + TIE) < rare_share * population.size
    return _pools(counts, rare_share=rare)


def pool_by_evidence(counts: Floats, population: Population) -> list[Pool]:
    good, bad = population.good_and_bad(counts[ROWS])
    rows = good + bad
    tiny = _is_tiny(rows, population)
    small = ~tiny & (rows < _LARGE_SHARE * population.size)
    noisy = np.zeros(len(rows), bool)
    if small.sum() > _FEW_CATEGORIES:
        doubtful = np.flatnonzero(small)[~_stands_out(good[small], bad[small])]
        if len(doubtful) > max(_FEW_CATEGORIES, _harmless_count(population)):
            strength = _strength(good[doubtful], bad[doubtful])
            noisy[doubtful] = rows[doubtful] * strength < _LEAST_SIGNAL_TO_NOISE
    return _pools(counts, few_rows=tiny, noise=noisy)


def borderline(counts: Floats, population: Population) -> Mask:
    """The categories that one row less would pool.

    Left out of training, any of their rows would have been `other`. So they tell how much more of
    it new rows will have, as the values met once tell how many new values will come.
    """
    return _is_tiny(counts[ROWS].sum(0) - 1, population)


def _is_tiny(rows: Floats, population: Population) -> Mask:
    return (rows < LEAST_ROWS) & (rows < LEAST_SHARE * population.size)


def _harmless_count(population: Population) -> float:
    """By chance alone, each category adds about 1 / goods + 1 / bads to the IV."""
    goods, bads = population.good_and_bad(population.rows)
    return float(_HARMLESS_IV * goods * bads / (goods + bads))


def _stands_out(good: Floats, bad: Floats) -> Mask:
    """Too far from the common bad rate for any of so many, by Chernoff's bound on a binomial."""
    rows = good + bad
    surprise = sum(
        seen * np.log(seen / (rows * seen.sum() / rows.sum() + TINY) + TINY) for seen in (good, bad)
    )
    return surprise > np.log(2 * len(rows) / _LEVEL_ALONE)


def _strength(good: Floats, bad: Floats) -> float:
    """The share of the label's variance that lies between categories; 0 unless it is significant."""
    rows, freedom = good + bad, len(good) - 1
    rate = bad.sum() / rows.sum()
    variance = rate * (1 - rate)
    if not variance:
        return 0.0
    statistic = float(((bad - rows * rate) ** 2 / (rows * variance)).sum())
    # With few bad rows in each, the statistic spreads wider than chi-square. Match its variance.
    spread = max(1.0, 1 + float(((1 / variance - 6) / rows).sum()) / (2 * freedom))
    if chi_square_tail(statistic / spread, max(1, round(freedom / spread))) > _LEVEL_TOGETHER:
        return 0.0
    return float((statistic - freedom) / (rows.sum() - (rows**2).sum() / rows.sum() - freedom))


def _pools(counts: Floats, **masks: Mask) -> list[Pool]:
    return [
        Pool(rule, mask, counts[..., mask].sum(-1)) for rule, mask in masks.items() if mask.any()
    ]
