"""What a modeller should know about a variable's bins."""

from collections.abc import Sequence

import numpy as np

from woe_spark.binning.rules import Partition, Rules
from woe_spark.bins.values import Floats
from woe_spark.bins.variable import Bin


def rule_notes(rules: Rules, found: Partition, good: Floats, bad: Floats, only: Bin) -> list[str]:
    """Why a search over buckets with these `good` and `bad` counts ended with `only` one bin."""
    notes = []
    goods, bads = np.cumsum(good), np.cumsum(bad)
    sizes = goods + bads
    splits = (np.minimum(sizes, sizes[-1] - sizes) >= rules.min_size)[:-1]
    is_pure = ((goods * bads == 0) | (goods == goods[-1]) | (bads == bads[-1]))[:-1]
    if only.good + only.bad < rules.min_size:
        notes.append("min_share cannot hold: too few rows are neither missing nor special")
    elif len(splits) and (not splits.any() or (found.steps and found.steps[-1].rule == "size")):
        notes.append("min_share collapsed it to a single bin")
    if rules.allow_pure:
        return notes
    if not (only.good and only.bad):
        notes.append("purity cannot hold: the one regular bin lacks good or bad rows")
    elif splits.any() and is_pure[splits].all():
        # A perfect predictor would otherwise pass for a useless one, with IV 0.
        notes.append(
            "every cut leaves a bin of one class, so purity left one bin: check for leakage"
        )
    return notes


def content_notes(bins: Sequence[Bin], iv: float) -> list[str]:
    filled = [bin_ for bin_ in bins if bin_.count]
    notes = []
    if len(filled) == 1:
        only = filled[0]
        if only.kind == "missing":
            notes.append("constant: every value is missing")
        elif len(only.values) == 1 if only.kind != "interval" else only.min == only.max:
            notes.append("constant")
    if any(bin_.count < 30 for bin_ in filled):
        notes.append("a bin has under 30 rows")
    if iv > 0.5:
        notes.append("IV above 0.5: check for leakage")
    return notes
