"""From runs of buckets to the rows of the table."""

import math
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from woe_spark.kernel.aggregates.rows import ROWS, side_by_side
from woe_spark.kernel.bins.frozen import Bin
from woe_spark.kernel.columns.values import Floats, Value
from woe_spark.methods.buckets import Buckets
from woe_spark.methods.rules import Population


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
    name: str | None = None
    woe: float | str | None = None  # an override: a number, or "worst"


def outlines_of(
    buckets: Buckets, starts: list[int], numeric: bool, keep_order: bool
) -> list[Outline]:
    """The regular bins that begin at the buckets `starts`."""
    bounds = [*starts, len(buckets)]
    cuts = buckets.cuts(np.array(bounds)) if numeric else []
    totals = np.add.reduceat(buckets.counts, starts, axis=-1) if starts else buckets.counts
    first, outlines = len(buckets.members), []
    for index, (start, stop) in enumerate(pairwise(bounds)):
        values, counts = buckets.values(start, stop), totals[..., index]
        if not numeric:
            values = values if keep_order else tuple(sorted(values))
            outline = Outline(
                "category", counts, values, holds_other=buckets.has_other(start, stop)
            )
        elif stop <= first:
            outline = Outline("special", counts, values, min=values[0], max=values[-1])
        else:
            seen = [
                buckets.low.item(max(start - first, 0)),
                buckets.high.item(stop - first - 1),
                *values,
            ]
            least, greatest = (None, None) if math.isnan(seen[0]) else (min(seen), max(seen))
            lower, upper = cuts[index : index + 2]
            outline = Outline("interval", counts, values, lower, upper, least, greatest)
        outlines.append(outline)
    if numeric and not len(buckets.low):
        nothing = np.zeros(buckets.counts.shape[:-1])
        outlines.append(Outline("interval", nothing, lower=-math.inf, upper=math.inf))
    return outlines


def with_missing(outline: Outline, missing: Floats) -> Outline:
    return outline._replace(counts=outline.counts + missing, values=(*outline.values, None))


def measured_bins(outlines: list[Outline], population: Population, sign: int) -> tuple[Bin, ...]:
    table = side_by_side(*(outline.counts for outline in outlines))
    good, bad = population.good_and_bad(population.mass(table))
    woes = _applied(outlines, (sign * population.woe_and_iv(good, bad)[0] + 0.0).tolist(), sign)
    if not population.weighted:
        good, bad = good.astype(np.int64), bad.astype(np.int64)
    rows = table[ROWS].astype(np.int64).T.tolist()
    measures = zip(outlines, rows, good.tolist(), bad.tolist(), woes)
    return tuple(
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
            name=outline.name,
            override=None
            if outline.woe is None
            else "worst"
            if outline.woe == "worst"
            else "given",
        )
        for outline, classes, goods, bads, weight in measures
    )


def _applied(outlines: list[Outline], observed: list[float], sign: int) -> list[float]:
    woes = [
        own if o.woe is None or isinstance(o.woe, str) else o.woe
        for o, own in zip(outlines, observed)
    ]
    is_regular = (
        o.kind in ("interval", "category") and o.counts.any() and o.woe != "worst" for o in outlines
    )
    worst = min(compress(woes, is_regular), key=lambda woe: sign * woe, default=None)
    return [
        worst if o.woe == "worst" and worst is not None else woe for o, woe in zip(outlines, woes)
    ]
