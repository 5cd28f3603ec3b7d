"""The decimal grid: values share a cell when they round up to the same significant digits.

Coarser grids nest in finer ones, so cells from any split of the rows add up to the same table.
"""

from typing import Any

import numpy as np

from woe_spark.kernel.columns.values import Floats, Ints

MAX_CELLS = 4096
MAX_DIGITS = 15
EXACT = MAX_DIGITS + 1  # in place of digits: a cell for each value

_LARGEST = float(np.finfo(np.float64).max)
_PROBES = 3 * MAX_CELLS

# Decade i holds the values in (_TOPS[i - 1], _TOPS[i]]. The four with no exponent are one cell
# each: the infinities, and the magnitudes under 1e-290 on either side of zero.
_SPAN = range(-290, 309)
_POWERS = [float(f"1e{exponent}") for exponent in _SPAN]
_TOPS = np.array([-np.inf, *(-p for p in _POWERS[::-1]), 0, *_POWERS, _LARGEST, np.inf])
_EXPONENTS = np.array([np.nan, *_SPAN[::-1], np.nan, np.nan, *_SPAN, np.nan])


def _first_decades() -> Ints:
    """By a double's sign and exponent bits: the lower of the two decades that it can be in."""
    bits = np.arange(4096, dtype=np.uint64) << np.uint64(52)
    bits[2048:-1] |= np.uint64(2**52 - 1)
    return np.searchsorted(_TOPS, bits.view(np.float64))


def _exact_powers(exponents: Floats) -> Floats:
    """10 ** exponent where that is above 1, else 1; NaN where no double holds it exactly."""
    powers = np.array([float(10**exponent) for exponent in range(23)] + [np.nan])
    return powers[np.where(np.abs(exponents) <= 22, np.maximum(exponents, 0), 23).astype(int)]


_FIRST_DECADES = _first_decades()
_STEPS = _EXPONENTS - np.arange(EXACT)[:, None] + 1
_STEPS[0] = np.nan
_DIVISORS, _FACTORS = _exact_powers(_STEPS), _exact_powers(-_STEPS)


def round_up(values: Floats, digits: Any) -> Floats:
    """The least grid point at or above each value. With 0 digits, the points are powers of ten.

    `digits` is a number, or a slice to get a row of results for each.
    """
    decades = _FIRST_DECADES.take((values.view(np.uint64) >> np.uint64(52)).view(np.int64))
    decades += values > _TOPS.take(decades)
    factors, divisors = _FACTORS[digits].take(decades, -1), _DIVISORS[digits].take(decades, -1)
    # The nearest point is the answer or the one below it. One of the two scalings is by 1.
    steps = np.rint(values * factors / divisors)
    steps += steps * divisors / factors < values
    points = steps * divisors / factors
    if (inexact := np.isnan(points)).any():
        exponents = _STEPS[digits].take(decades, -1)
        np.copyto(points, _TOPS.take(decades), where=inexact)
        inexact &= ~np.isnan(exponents)
        pending = np.broadcast_to(values, points.shape)[inexact].tolist()
        points[inexact] = list(
            map(_round_by_text, pending, exponents[inexact].astype(int).tolist())
        )
    return points


def _round_by_text(value: float, exponent: int) -> float:
    steps = round(value / 10.0**exponent)
    point = float(f"{steps}e{exponent}")
    return min(point if point >= value else float(f"{steps + 1}e{exponent}"), _LARGEST)


def round_cuts(below: Floats, above: Floats) -> Floats:
    """For each gap, the number with the fewest digits in [below, above)."""
    candidates = np.vstack([round_up(below, slice(None)), below])
    cuts = candidates[(candidates < above).argmax(0), np.arange(len(below))]
    return np.where((below <= 0) & (above > 0), 0.0, cuts)


def run_ends(ordered: Any) -> Ints:
    """The last index of each run of equal values."""
    is_end = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_end[:-1])
    return np.flatnonzero(is_end)


def cell_ends(distinct: Floats, finest: int = EXACT) -> tuple[int, Ints]:
    """The most digits, up to `finest`, that give at most MAX_CELLS; and each cell's last index."""
    if not len(distinct) or (finest == EXACT and len(distinct) <= MAX_CELLS):
        return finest, np.arange(len(distinct))
    # Too many cells among some values proves too many among all, so most need no rounding.
    stride = max(1, len(distinct) // _PROBES)
    probes = np.ascontiguousarray(distinct[(len(distinct) - 1) % stride :: stride])
    digits = 4 if finest == EXACT else finest
    points = _points(probes, digits)
    while digits < min(finest, MAX_DIGITS) and len(points) <= MAX_CELLS:
        digits += 1
        points = _points(probes, digits)
    digits, points = _coarsen(points, digits)
    if stride > 1:
        digits, points = _coarsen(_with_skipped(distinct, points, digits, stride), digits)
    return digits, np.searchsorted(distinct, points, side="right") - 1


def _points(ordered: Floats, digits: int) -> Floats:
    points = round_up(ordered, digits)
    return points[run_ends(points)]


def _coarsen(points: Floats, digits: int) -> tuple[int, Floats]:
    while len(points) > MAX_CELLS:
        digits -= 1
        points = _points(points, digits)
    return digits, points


def _with_skipped(distinct: Floats, points: Floats, digits: int, stride: int) -> Floats:
    """Add the cells that lie wholly between two probes."""
    starts = np.append(0, np.searchsorted(distinct, points[:-1], side="right"))
    gaps = starts[round_up(distinct[starts], digits) != points]
    skipped = distinct.take((gaps[:, None] + np.arange(stride)).ravel(), mode="clip")
    merged = np.sort(np.append(points, _points(skipped, digits)))
    return merged[run_ends(merged)]


def finest_digits(low: Floats, high: Floats) -> int:
    """The finest grid on which no span from `low` to `high` is split."""
    if np.array_equal(low, high):
        return EXACT
    whole = (round_up(low, slice(None)) == round_up(high, slice(None))).all(1)
    return int(np.flatnonzero(whole).max(initial=0))


def cuts_between(below: Floats, above: Floats, closed: str) -> Floats:
    """The roundest cut for each gap. Closed on the left, it is in (below, above]."""
    return -round_cuts(-above, -below) + 0.0 if closed == "left" else round_cuts(below, above)
