"""Put values in slots with NumPy. `sql` is its twin, and a property test holds the two together."""

import numpy as np

from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.bins.matching import code_slots, match_categories, require_fit, unseen_message
from woe_spark.kernel.columns.values import (
    PADDING,
    Column,
    Floats,
    Ints,
    Kind,
    Value,
    doubles,
    encode,
    is_blank,
    kind_of,
    plain,
)
from woe_spark.kernel.errors import InputError, sample_of

# Up to here, a comparison per cut beats a binary search per value.
_FEW_CUTS = 48


def assign(variable: Variable, column: Column, allow_unseen: bool = False) -> Ints:
    """Each row's slot. `allow_unseen` lifts `unseen = "error"`, which is only for `transform`."""
    if variable.type == "number":
        return number_slots(variable, read_numbers(variable, column), kind_of(column))
    return category_slots(variable, column, allow_unseen or variable.unseen != "error")


def read_numbers(variable: Variable, column: Column) -> Floats:
    if kind_of(column) == "boolean" and not is_blank(column):
        require_fit(variable, "boolean")
    return doubles(column, variable.name, variable.blanks, variable.decimal)


def number_slots(variable: Variable, values: Floats, kind: Kind) -> Ints:
    """A value on a cut goes below it, unless the intervals are closed on the left."""
    slots, left = variable.slots, variable.closed == "left"
    if len(slots.cuts) <= _FEW_CUTS and len(slots.bins) < 256:
        found: Ints = np.full(len(values), slots.intervals[0], np.uint8)
        for cut in slots.cuts:
            found += (values >= cut if left else values > cut).view(np.uint8)
    else:
        found = (
            np.searchsorted(slots.cuts, values, "right" if left else "left") + slots.intervals[0]
        )
    for code, slot in code_slots(variable, kind).items():
        np.putmask(found, values == code, slot)
    np.putmask(found, np.isnan(values), slots.missing)
    return found


def category_slots(variable: Variable, column: Column, allow_unseen: bool = True) -> Ints:
    missing, unmatched = variable.slots.missing, -1
    if is_blank(column):
        return np.full(len(column), missing)
    match = match_categories(variable, kind_of(column))
    if match.reading == "double":
        column = doubles(column, variable.name, decimal=variable.decimal)

    def slot_of(value: Value) -> int:
        if match.reading != "text":
            return match.slots.get(value, unmatched)
        text = value.strip(PADDING)
        otherwise = missing if text.lower() in match.blanks else unmatched
        return match.padded.get(value, match.slots.get(text, otherwise))

    codes, values = encode(column)
    slots = np.array([*map(slot_of, values), missing])
    complaint = match.complaint or (None if allow_unseen else unseen_message(variable.name))
    # A stored dictionary can list values that no row has.
    if complaint and len(new := np.unique(codes[slots.take(codes) == unmatched])):
        raise InputError(complaint + sample_of(plain(values[code]) for code in new))
    return np.where(slots == unmatched, variable.slots.unseen or 0, slots).take(codes)
