"""The initial buckets of a numeric variable, as runs of cells."""

import numpy as np

from woe_spark.kernel.aggregates.cells import Cells
from woe_spark.kernel.aggregates.grid import round_cuts
from woe_spark.kernel.columns.values import Floats, Ints
from woe_spark.methods.rules import TIE, running_totals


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


def adaptive_starts(cells: Cells, sizes: Floats, count: int, cap: list[float] | None) -> Ints:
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
    starts = _rounded(cells, _tidy(cells, np.append(bounds, inside)))
    heavy = np.flatnonzero(sizes > fair)
    return _tidy(cells, np.concatenate([starts, heavy, heavy + 1]))


def _nearest_quantiles(sizes: Floats, count: int) -> Ints:
    """For each quantile, the gap between cells that is nearest to it; the upper one on a tie."""
    middles = np.cumsum(sizes) - sizes / 2
    return middles.searchsorted(sizes.sum() * (1 + TIE) * np.arange(1, count) / count, side="right")


def _rounded(cells: Cells, starts: Ints) -> Ints:
    """Move each edge to the roundest number within a quarter of the buckets beside it."""
    inner, slack = starts[1:], np.diff(starts, append=len(cells)) // 4
    cuts = round_cuts(cells.high[inner - 1 - slack[:-1]], cells.low[inner + slack[1:]])
    return np.searchsorted(cells.high, cuts, side="right")


def _tidy(cells: Cells, starts: Ints) -> Ints:
    """Sorted, from 0, and with no cut beside an infinity: those stay in the end buckets."""
    wanted = np.zeros(len(cells) + 1, bool)
    wanted[starts] = True
    if len(cells):
        wanted[1] &= cells.high[0] > -np.inf
        wanted[-2] &= cells.low[-1] < np.inf
        wanted[0] = True
    return np.flatnonzero(wanted[:-1])
