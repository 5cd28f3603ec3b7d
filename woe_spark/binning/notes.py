"""What a modeller should know about a variable's bins."""

from collections.abc import Sequence

import numpy as np

from woe_spark.binning.partition import SEARCHING
from woe_spark.binning.rules import Partition, Rules
from woe_spark.bins.values import Floats
from woe_spark.bins.variable import Bin

SMALL_BIN = "a bin has under 30 rows"
HIGH_IV = "IV above 0.5: check for leakage"


def rule_notes(
    method: str, rules: Rules, found: Partition, mass: Floats, regular: Sequence[Bin]
) -> list[str]:
    """Rules that could not hold, or that left nothing to compare."""
    if method not in SEARCHING or len(found.starts) != 1:
        return []
    only, notes = regular[0], []
    sizes = np.cumsum(mass.sum(0))
    can_split = (np.minimum(sizes, sizes[-1] - sizes)[:-1] >= rules.min_size).any()
    if only.good + only.bad < rules.min_size:
        notes.append("min_share cannot hold: too few rows are neither missing nor special")
    elif len(sizes) > 1 and (not can_split or (found.steps and found.steps[-1].rule == "size")):
        notes.append("min_share collapsed it to a single bin")
    if not rules.allow_pure and not (only.good and only.bad):
        notes.append("purity cannot hold: the one regular bin lacks good or bad rows")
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
        notes.append(SMALL_BIN)
    if iv > 0.5:
        notes.append(HIGH_IV)
    return notes
