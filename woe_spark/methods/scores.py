"""How much two neighbours differ. Each side is its class counts: numbers, or arrays of them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from woe_spark.methods.rules import TIE, TINY

Score = Callable[[Any, Any], Any]


def chi2(left: Any, right: Any) -> Any:
    """Pearson's statistic of the 2 x k table, with no correction."""
    if len(left) == 2:  # The closed form halves the time of the merge loops.
        (a, b), (c, d) = left, right
        return (
            _squared_gap(a * d, b * c)
            * (a + b + c + d)
            / ((a + b) * (c + d) * (a + c) * (b + d) + TINY)
        )
    left_size, right_size, total = sum(left), sum(right), 0.0
    for one, other in zip(left, right):
        total += _squared_gap(one * right_size, other * left_size) / (one + other + TINY)
    return total / (left_size * right_size + TINY)


def gini(left: Any, right: Any) -> Any:
    """The Gini impurity, times rows, that merging adds."""
    left_size, right_size = sum(left), sum(right)
    total = sum(
        _squared_gap(one * right_size, other * left_size) for one, other in zip(left, right)
    )
    return total / (left_size * right_size * (left_size + right_size) + TINY)


def entropy(left: Any, right: Any) -> Any:
    """The entropy in nats, times rows, that merging adds."""
    left_size, right_size, total = sum(left), sum(right), 0.0
    for one, other in zip(left, right):
        share = (one + other) / (left_size + right_size + TINY)
        added = one * np.log(one / (left_size * share + TINY) + TINY)
        added += other * np.log(other / (right_size * share + TINY) + TINY)
        total += added * (_squared_gap(one * right_size, other * left_size) > 0)
    return abs(total)


def _squared_gap(one: Any, other: Any) -> Any:
    """Exactly zero for equal shares, even when weights have left rounding in them."""
    gap = one - other
    return gap * gap * (abs(gap) > TIE * one)


SCORES: dict[str, Score] = {"chi2": chi2, "gini": gini, "entropy": entropy}
