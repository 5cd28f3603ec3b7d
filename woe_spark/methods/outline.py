"""From runs of buckets to the rows of the table."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from woe_spark.kernel.bins.frozen import Bin
from woe_spark.kernel.columns.values import Floats, Value
from woe_spark.methods.buckets import Line
from woe_spark.methods.rules import Sample


class Outline(NamedTuple):
    """A bin before its measures are worked out."""

    kind: str
    counts: Floats
    values: tuple[Value, ...] = ()
    lower: float | None = None
    upper: float | None = None
    min: float | None = None
    max: float | None = None
    holds_other: bool = False


def outlines_of(line: Line, starts: list[int], numeric: bool, keep_order: bool) -> list[Outline]:
    """The regular bins that begin at the buckets `starts`."""
    bounds = [*starts, len(line)]
    cuts = line.cuts(np.array(bounds)) if numeric else []
    totals = (np.add.reduceat(line.counts, starts, axis=1) if starts else line.counts).T
    first, outlines = len(line.members), []
    for index, (start, stop) in enumerate(pairwise(bounds)):
        values, counts = line.values(start, stop), totals[index]
        if not numeric:
            values = values if keep_order else tuple(sorted(values))
            outline = Outline("category", counts, values, holds_other=line.has_other(start, stop))
        elif stop <= first:
            outline = Outline("special", counts, values, min=values[0], max=values[-1])
        else:
            seen = [line.low.item(max(start - first, 0)), line.high.item(stop - first - 1), *values]
            least, greatest = (None, None) if math.isnan(seen[0]) else (min(seen), max(seen))
            lower, upper = cuts[index : index + 2]
            outline = Outline("interval", counts, values, lower, upper, least, greatest)
        outlines.append(outline)
    if numeric and not len(line.low):
        nothing = np.zeros(len(line.counts))
        outlines.append(Outline("interval", nothing, lower=-math.inf, upper=math.inf))
    return outlines


def with_missing(outline: Outline, missing: Floats) -> Outline:
    return outline._replace(counts=outline.counts + missing, values=(*outline.values, None))


def measured_bins(
    outlines: list[Outline], sample: Sample, sign: int
) -> tuple[tuple[Bin, ...], float]:
    """The bins, and their IV."""
    table = np.array([outline.counts for outline in outlines]).T
    good, bad = sample.good_and_bad(sample.mass(table))
    woe, iv = sample.woe_and_iv(good, bad)
    if not sample.weighted:
        good, bad = good.astype(np.int64), bad.astype(np.int64)
    rows = table[: sample.n_classes].astype(np.int64).T.tolist()
    measures = zip(outlines, rows, good.tolist(), bad.tolist(), (sign * woe + 0.0).tolist())
    bins = tuple(
        Bin(
            kind=outline.kind,
            lower=outline.lower,
            upper=outline.upper,
            values=outline.values,
            count=sum(classes),
            good=goods,
            bad=bads,
            classes=tuple(classes),
            woe=weight,
            min=outline.min,
            max=outline.max,
        )
        for outline, classes, goods, bads, weight in measures
    )
    return bins, float(iv.sum())
