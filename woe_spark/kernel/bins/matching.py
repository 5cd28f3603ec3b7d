"""How a column of some type is matched to a variable's codes and categories.

NumPy and SQL both follow what is decided here, so a value means the same in every engine.
"""

from typing import Literal, NamedTuple

from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.columns.numerals import MISSING_NUMBERS
from woe_spark.kernel.columns.values import (
    PADDING,
    Kind,
    Value,
    as_category,
    family,
    held_as,
    misfit,
    text_of,
)
from woe_spark.kernel.errors import InputError

_SPELLINGS = {
    True: ("true", "True", "TRUE", "1", "1.0"),
    False: ("false", "False", "FALSE", "0", "0.0"),
}


class Match(NamedTuple):
    """A value is read as `reading` and looked up in `slots`. Text loses its padding first.

    Before that come the `padded` texts, which a model of format version 1 may tell apart. After
    it come the `blanks`, lower-case words for missing. Any other value raises `complaint`, if
    there is one, or else is unseen.
    """

    reading: Literal["text", "double", "integer", "boolean"]
    slots: dict[Value, int]
    padded: dict[str, int]
    blanks: tuple[str, ...] = ()
    complaint: str | None = None


def require_fit(variable: Variable, kind: Kind) -> None:
    """Refuse a column whose type cannot hold the variable's values."""
    if variable.type == "category":
        match_categories(variable, kind)
    elif family(kind) not in ("number", "text") and not (kind == "boolean" and _is_flag(variable)):
        raise InputError(misfit(variable.name, kind, "number"))


def code_slots(variable: Variable, kind: Kind) -> dict[Value, int]:
    """The slot of each code or numeric category, for a column of this kind."""
    return _with_float32(variable.slots.of_value, "float32" in (variable.source, kind))


def match_categories(variable: Variable, kind: Kind) -> Match:
    source = family(variable.source)
    if kind in ("date", "other"):
        raise InputError(misfit(variable.name, kind, source))
    if source == "boolean" and kind != "boolean":
        return _match_booleans(variable, kind)
    if kind == "text":
        return _match_text(variable)
    slots = variable.slots.of_value if family(kind) == source else _converted(variable, kind)
    if kind == "boolean":
        return Match("boolean", slots, {})
    if not has_long_codes(slots):
        return Match("double", _with_float32(slots, "float32" in (variable.source, kind)), {})
    if kind != "integer":
        raise InputError(
            f"column {variable.name!r} holds floating-point numbers, which lose the last digits "
            "of the model's long codes; pass it as integers or text"
        )
    return Match("integer", {int(c): slot for c, slot in slots.items() if c % 1 == 0}, {})


def has_long_codes(slots: dict[Value, int]) -> bool:
    return any(type(category) is int for category in slots)


def unseen_message(name: str) -> str:
    return f"unseen is 'error', and column {name!r} holds a category not met in training: "


def _match_text(variable: Variable) -> Match:
    listed = variable.slots.of_value
    if variable.source != "text":
        if not has_long_codes(listed):
            return Match("double", code_slots(variable, "text"), {})
        spelt = {text_of(code): slot for code, slot in listed.items()}
        return Match("text", spelt, {}, MISSING_NUMBERS)
    slots: dict[Value, int] = {}
    for text in sorted(listed, key=len):
        slots.setdefault(text.strip(PADDING), listed[text])
    padded = {text: slot for text, slot in listed.items() if slots[text.strip(PADDING)] != slot}
    return Match("text", slots, padded, variable.blanks)


def _match_booleans(variable: Variable, kind: Kind) -> Match:
    listed, unseen = variable.slots.of_value, variable.slots.unseen or 0
    both = listed if variable.unseen == "error" else {True: unseen, False: unseen} | listed
    complaint = f"column {variable.name!r} holds a value that is not the model's true or false: "
    if kind == "text":
        spelt = {word: slot for truth, slot in both.items() for word in _SPELLINGS[truth]}
        return Match("text", spelt, {}, MISSING_NUMBERS, complaint)
    return Match("double", {float(truth): slot for truth, slot in both.items()}, {}, (), complaint)


def _converted(variable: Variable, kind: Kind) -> dict[Value, int]:
    """The categories as a column of another kind holds them, as 1 is in a model of 1, 2 and X."""
    listed = variable.slots.of_value
    slots: dict[Value, int] = {}
    for category, slot in listed.items():
        value = as_category(category, kind)
        if value is not None and slots.setdefault(value, slot) != slot:
            raise InputError(
                f"{misfit(variable.name, kind, variable.source)}, and {text_of(value)} could be "
                "more than one of its categories"
            )
    if listed and not slots:
        raise InputError(misfit(variable.name, kind, variable.source))
    return slots


def _with_float32(exact: dict[Value, int], is_float32: bool) -> dict[Value, int]:
    if not is_float32:
        return exact
    # Downwards, so that the lowest of two codes that share a float32 takes it.
    return exact | {held_as(code, "float32"): exact[code] for code in sorted(exact, reverse=True)}


def _is_flag(variable: Variable) -> bool:
    return all({bin_.min, bin_.max} <= {0, 1, None} for bin_ in variable.bins)
