"""Bin labels. No two bins of a variable share one, and none starts like a formula."""

import json
import math
import re
from collections.abc import Sequence

from woe_spark.kernel.columns.values import Value, text_of

_SHOWN_CATEGORIES = 20
_NEEDS_NO_QUOTES = re.compile(r"(?!(missing|unseen)$|.* or missing$|special )\w([\w ./+-]*[\w.+])?")


def bin_label(
    kind: str,
    lower: float | None,
    upper: float | None,
    values: Sequence[Value],
    closed: str,
    has_other: bool = False,
    holds_other: bool = False,
) -> str:
    """If the variable `has_other`, a real category of that name is quoted."""
    if kind in ("missing", "unseen"):
        return kind
    named = values[:-1] if values and values[-1] is None else values
    parts = [] if lower is None or upper is None else [_interval(lower, upper, closed)]
    if names := _names(named, has_other) + (["other"] if holds_other else []):
        parts.append(("" if kind == "category" else "special ") + ", ".join(names))
    if len(named) < len(values):
        parts.append("missing")
    return " or ".join(parts)


def named_label(name: str, with_missing: bool, taken: Sequence[str]) -> str:
    """The label of a group of codes that has a name."""
    label = _name(name) + (" or missing" if with_missing else "")
    while label in taken:
        label = f"special {label}"
    return label


def _interval(lower: float, upper: float, closed: str) -> str:
    opening = "[" if closed == "left" and math.isfinite(lower) else "("
    closing = "]" if closed == "right" else ")"
    return f"{opening}{text_of(lower)}, {text_of(upper)}{closing}"


def _names(values: Sequence[Value], has_other: bool) -> list[str]:
    names = [_name(value) for value in values[:_SHOWN_CATEGORIES]]
    if has_other:
        names = ['"other"' if name == "other" else name for name in names]
    if len(values) > _SHOWN_CATEGORIES:
        names.append(f"({len(values) - _SHOWN_CATEGORIES} more)")
    return names


def _name(value: Value) -> str:
    if isinstance(value, str) and not _NEEDS_NO_QUOTES.fullmatch(value):
        return json.dumps(value, ensure_ascii=False)
    return text_of(value)
