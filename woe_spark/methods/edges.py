"""The initial buckets of a numeric variable, as runs of cells."""

from decimal import Decimal

import numpy as np

from woe_spark.kernel.aggregates.cells import Cells
from woe_spark.kernel.aggregates.grid import cuts_between
from woe_spark.kernel.columns.values import LEAST_LONG, Floats, Ints
from woe_spark.methods.rules import TIE, running_totals

FINE_BINS = 20
_ROUND_QUANTILES = (48, 22, 11, 5)


def width_edges(cells: Cells, sizes: Floats, count: int, cap: list[float] | None) -> Floats:
    """Equal-width edges over the finite values, or between their `cap` quantiles."""
    finite = np.isfinite(cells.high)
    if not finite.any():
        return np.empty(0)
    least, greatest = float(cells.low[finite][0]), float(cells.high[finite][-1])
    if cap:
        totals = np.cumsum(sizes[finite])
        lower, greatest = cells.high[finite][
            totals.searchsorted(totals[-1] * np.array(cap) / (1 + TIE))
        ]
        least = lower if cap[0] else least
    steps = np.arange(1, count)
    if greatest / 2 - least / 2 > np.finfo(np.float64).max / 2:
        return least * (1 - steps / count) + greatest * (steps / count)
    return np.unique(least + steps * ((greatest - least) / count))


def distinct_starts(cells: Cells) -> Ints:
    return _tidy(cells, np.arange(len(cells)))


def quantile_starts(cells: Cells, sizes: Floats, count: int) -> Ints:
    return _tidy(cells, _nearest_quantiles(sizes, count))


def adaptive_starts(
    cells: Cells, sizes: Floats, count: int, cap: list[float] | None, closed: str
) -> Ints:
    """Equal widths, with the crowded ones divided at quantiles and heavy values on their own."""
    if len(cells) <= count:
        return distinct_starts(cells)
    totals = running_totals(sizes)
    fair = totals[-1] / count * (1 + TIE)
    even = np.searchsorted(cells.high, width_edges(cells, sizes, count, cap), side="right")
    bounds = np.append(_tidy(cells, even), len(cells))
    crowded = np.append(np.diff(totals[bounds]) > 2 * fair, False)
    quantiles = _nearest_quantiles(sizes, count)
    inside = quantiles[crowded[np.searchsorted(bounds, quantiles, side="right") - 1]]
    starts = _rounded(cells, _tidy(cells, np.append(bounds, inside)), closed)
    heavy = np.flatnonzero(sizes > fair)
    return _tidy(cells, np.concatenate([starts, heavy, heavy + 1]))


def round_starts(cells: Cells, sizes: Floats, closed: str) -> Ints:
    """About 70 candidates for a search that prefers round cuts: near quantiles, at four roundnesses."""
    if len(cells) <= _ROUND_QUANTILES[0]:
        return distinct_starts(cells)
    rounded = (_rounded(cells, quantile_starts(cells, sizes, n), closed) for n in _ROUND_QUANTILES)
    heavy = np.flatnonzero(sizes > 2 * sizes.sum() / _ROUND_QUANTILES[0])
    return _tidy(cells, np.concatenate([*rounded, heavy, heavy + 1]))


def fine_starts(cells: Cells, sizes: Floats, closed: str) -> Ints:
    """About 20 bins of equal weight on round cuts, for a modeller to look at."""
    if len(cells) <= FINE_BINS:
        return distinct_starts(cells)
    return _tidy(cells, _rounded(cells, quantile_starts(cells, sizes, FINE_BINS), closed))


def multiples_near(cells: Cells, step: float) -> Floats:
    """The multiples of `step` on either side of each cell's greatest value."""
    with np.errstate(over="ignore"):
        nearest = np.unique(np.rint(cells.high / step))
    times = np.unique(nearest[np.abs(nearest) < LEAST_LONG][:, None] + [-1, 0, 1])
    return as_multiples(times, step)


def as_multiples(times: Floats, step: float) -> Floats:
    """Three times 0.1 is 0.3, as people write it."""
    top, bottom = Decimal(repr(step)).as_integer_ratio()
    return times * float(top) / float(bottom) + 0.0


def _nearest_quantiles(sizes: Floats, count: int) -> Ints:
    """For each quantile, the gap between cells that is nearest to it; the upper one on a tie."""
    middles = np.cumsum(sizes) - sizes / 2
    return middles.searchsorted(sizes.sum() * (1 + TIE) * np.arange(1, count) / count, side="right")


def _rounded(cells: Cells, starts: Ints, closed: str) -> Ints:
    """Move each edge to the roundest number within a quarter of the buckets beside it."""
    inner, slack = starts[1:], np.diff(starts, append=len(cells)) // 4
    cuts = cuts_between(cells.high[inner - 1 - slack[:-1]], cells.low[inner + slack[1:]], closed)
    return np.searchsorted(cells.high, cuts, side="left" if closed == "left" else "right")


def _tidy(cells: Cells, starts: Ints) -> Ints:
    """Sorted, from 0, and with no cut beside an infinity: those stay in the end buckets."""
    wanted = np.zeros(len(cells) + 1, bool)
    wanted[starts] = True
    if len(cells):
        wanted[1] &= cells.high[0] > -np.inf
        wanted[-2] &= cells.low[-1] < np.inf
        wanted[0] = True
    return np.flatnonzero(wanted[:-1])
