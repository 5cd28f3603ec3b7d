"""Put values in slots with NumPy. `sql` is its twin, and a property test holds the two together."""

import numpy as np

from woe_spark.bins.values import (
    Column,
    Floats,
    Ints,
    Kind,
    Value,
    doubles,
    encode,
    family,
    held_as,
    kind_of,
    misfit,
)
from woe_spark.bins.variable import Variable
from woe_spark.errors import InputError, listing

# Up to here, a comparison per cut beats a binary search per value.
_FEW_CUTS = 48


def assign(variable: Variable, column: Column) -> Ints:
    """Each row's slot, for `transform`."""
    if variable.type == "number":
        values = doubles(column, variable.name, variable.blanks)
        return number_slots(variable, values, kind_of(column))
    return category_slots(variable, column, allow_unseen=variable.unseen != "error")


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
    for code, slot in value_slots(variable, kind).items():
        np.putmask(found, values == code, slot)
    np.putmask(found, np.isnan(values), slots.missing)
    return found


def category_slots(variable: Variable, column: Column, allow_unseen: bool = True) -> Ints:
    kind, unseen = kind_of(column), variable.slots.unseen
    if kind == "text" and family(variable.source) == "number":
        column, kind = doubles(column, variable.name), "number"
    if kind in ("date", "other") and column.null_count < len(column):
        raise InputError(misfit(variable.name, kind, variable.source))
    codes, values = encode(column)
    if values and family(kind) != family(variable.source):
        raise InputError(misfit(variable.name, kind, variable.source))
    known = value_slots(variable, kind)
    found = np.array(
        [*(known.get(value, unseen) for value in values), variable.slots.missing]
    ).take(codes)
    if not allow_unseen and (found == unseen).any():
        new = [values[code] for code in np.unique(codes[found == unseen])]
        raise InputError(f"{unseen_message(variable.name)}{listing(new)}")
    return found


def value_slots(variable: Variable, kind: Kind) -> dict[Value, int]:
    """The slot of each code or category, for a column of this kind."""
    exact = variable.slots.of_value
    if "float32" not in (variable.source, kind):
        return exact
    # Downwards, so that the lowest of two codes that share a float32 takes it.
    nearest = {held_as(code, "float32"): exact[code] for code in sorted(exact, reverse=True)}
    return exact | nearest


def unseen_message(name: str) -> str:
    return f"unseen is 'error', and column {name!r} holds a category not met in training: "
