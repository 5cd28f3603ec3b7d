"""Which columns are left unbinned, and why. A reason is published, so it names no rare value."""

import re

import numpy as np

from woe_spark.kernel.aggregates.categories import CategoryCounts, Skipped
from woe_spark.kernel.aggregates.rows import ROWS
from woe_spark.kernel.columns.values import Floats, Kind, parse_numbers
from woe_spark.kernel.errors import sample_of
from woe_spark.methods.pooling import LEAST_ROWS
from woe_spark.methods.variable_counts import VariableCounts

_FEW_TEXTS = 20
_ZERO_LED = re.compile(r"0\d")
_SIGNS = r"[-\u2212+()%\s$€£¥₹]*"
_WITH_UNIT = re.compile(rf"(?!0\d)([A-Z]{{3}} )?{_SIGNS}\d[\d.,'\s]*{_SIGNS}( [A-Za-z]{{1,8}})?")


def unsupported(kind: Kind) -> str | None:
    if kind == "date":
        return "dates and times are not binned; derive a number such as an age from it"
    if kind == "other":
        return "nested and binary types are not binned; for text as bytes in pandas, set encoding"
    return None


def skip_reason(counts: VariableCounts, type_given: bool) -> str | None:
    first = counts.first
    if isinstance(first, Skipped):
        return first.reason
    if counts.kind != "text" or not isinstance(first, CategoryCounts):
        return unsupported(counts.kind)
    if type_given or len(first.categories) <= _FEW_TEXTS:
        return None
    rows = first.counts[ROWS, :, :-1].sum(0)
    numbers = _mostly_numbers(list(first.categories), rows)
    if 2 * (rows == 1).sum() <= rows.sum():
        return numbers
    identifier = "it looks like an identifier, as most of its values occur once"
    if numbers:
        return f"{identifier}; or else {numbers}"
    return f'{identifier}; type = "category" bins it all the same'


def _mostly_numbers(texts: list[str], rows: Floats) -> str | None:
    point, comma = (parse_numbers(texts, decimal) for decimal in ".,")
    is_code = np.array([bool(_ZERO_LED.match(text)) for text in texts])
    is_number = ~(np.isnan(point[0]) & np.isnan(comma[0])) & ~is_code
    unread = set(point[1]) & set(comma[1])
    has_unit = np.array([text in unread and bool(_WITH_UNIT.fullmatch(text)) for text in texts])
    is_wrong = (np.array([text in unread for text in texts]) | is_code) & ~has_unit
    is_number |= has_unit
    by_value = is_number.sum() >= 9 * is_wrong.sum()
    if not is_number.any() or not (by_value or rows[is_number].sum() >= 9 * rows[is_wrong].sum()):
        return None
    if has_unit.any():
        return "it is text that holds numbers with units; remove those, or set its type to category"
    exceptions = ""
    if common := [texts[i] for i in np.flatnonzero(is_wrong & (rows >= LEAST_ROWS))]:
        exceptions = f" apart from {sample_of(common)}"
    elif is_wrong.any():
        exceptions = f" in all but {rows[is_wrong].sum():,.0f} of its rows"
    return f"it is text that holds numbers{exceptions}; set its type to number or category"
