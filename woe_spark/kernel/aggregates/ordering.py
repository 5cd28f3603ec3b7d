"""An argsort at nearly the speed of a sort, which NumPy makes several times faster."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from woe_spark.kernel.columns.values import Floats, Ints


def sorted_with_places(values: NDArray[Any]) -> tuple[Floats, Ints]:
    """The values that are not NaN in ascending order, and where each of them was.

    Each value's last bits make way for its place. The few that only those bits told apart are
    put right afterwards.
    """
    doubles = np.ascontiguousarray(values, np.float64)
    bits, is_present = doubles.view(np.int64), doubles == doubles
    low_bits = (1 << len(values).bit_length()) - 1
    if is_present.all():
        places, keys = np.arange(len(values)), bits & ~low_bits
    else:
        places = np.flatnonzero(is_present)
        keys = bits.take(places)
        keys &= ~low_bits
    keys |= places
    keys.sort()
    np.bitwise_and(keys, low_bits, out=places)
    ordered = bits.take(places)
    if len(wrong := np.flatnonzero(ordered[1:] < ordered[:-1])):
        tied = _runs_of(np.unique(keys.take(wrong) & ~low_bits), keys, low_bits)
        mended = tied.take(np.argsort(ordered.take(tied)))
        ordered[tied], places[tied] = ordered.take(mended), places.take(mended)
    # As integers, negative doubles come in reverse.
    negatives = np.searchsorted(ordered, 0)
    for array in (ordered, places):
        array[:negatives] = array[:negatives][::-1]
    return ordered.view(np.float64), places


def _runs_of(heads: Ints, keys: Ints, low_bits: int) -> Ints:
    """Where the sorted `keys` start with one of the `heads`."""
    starts = np.searchsorted(keys, heads)
    sizes = np.searchsorted(keys, heads | low_bits, "right") - starts
    return np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
