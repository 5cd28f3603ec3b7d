"""Which columns are left unbinned, and why."""

import re

import numpy as np

from woe_spark.bins.values import Kind, parse_numbers
from woe_spark.counting.categories import CategoryCounts, TooMany
from woe_spark.counting.variable import VariableCounts
from woe_spark.errors import listing
from woe_spark.limits import MAX_CATEGORIES

_FEW_TEXTS = 20
_ZERO_LED = re.compile(r" *0\d")
# A number with a currency, a unit, separators or brackets.
_SIGNS = r"[-\u2212+()%\s$€£¥₹]*"
_DRESSED = re.compile(rf"(?! *0\d)([A-Z]{{3}} )?{_SIGNS}\d[\d.,'\s]*{_SIGNS}( [A-Za-z]{{1,8}})?")


def unsupported(kind: Kind) -> str | None:
    if kind == "date":
        return "dates and times are not binned; derive a number such as an age from it"
    return "nested and binary types are not binned" if kind == "other" else None


def skip_reason(counts: VariableCounts, type_given: bool, n_classes: int) -> str | None:
    first = counts.first
    if isinstance(first, TooMany):
        return f"it has over {MAX_CATEGORIES:,} different values, too many for categories"
    if counts.kind == "text" and isinstance(first, CategoryCounts) and not type_given:
        return _mostly_numbers(first, n_classes)
    return unsupported(counts.kind)


def _mostly_numbers(counts: CategoryCounts, n_classes: int) -> str | None:
    texts = list(counts.categories)
    if len(texts) <= _FEW_TEXTS:
        return None
    values, strangers = parse_numbers(texts)
    wrong = set(strangers) | {text for text in texts if _ZERO_LED.match(text)}
    is_dressed = np.array([text in wrong and bool(_DRESSED.fullmatch(text)) for text in texts])
    is_wrong = np.array([text in wrong for text in texts]) & ~is_dressed
    is_number = (~np.isnan(values) & ~is_wrong) | is_dressed
    rows = counts.counts[:n_classes, :-1].sum(0)
    by_value = is_number.sum() >= 9 * is_wrong.sum()
    if not is_number.any() or not (by_value or rows[is_number].sum() >= 9 * rows[is_wrong].sum()):
        return None
    exceptions = f" apart from {listing(sorted(wrong), 5)}" if wrong else ""
    return f"it is text that holds numbers{exceptions}; set its type to number or category"
