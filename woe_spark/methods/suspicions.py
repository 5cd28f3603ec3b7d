"""Signs in a variable's counts that it is not what it is being binned as."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from woe_spark.kernel.aggregates.cells import Cells
from woe_spark.kernel.aggregates.rows import ROWS
from woe_spark.kernel.columns.values import Floats, Value, text_of

_HEAVY_SHARE, _HEAVY_ROWS = 0.01, 10
_FEW_VALUES = 4
_MOST_CODES = 9
_LEAST_KEYS = 100


def suspected_codes(cells: Cells) -> list[float]:
    """Heavy values that lie apart from the rest: a few below zero, or nines far above."""
    if len(cells) <= _FEW_VALUES:
        return []
    negatives = int(cells.high.searchsorted(0)) if cells.low[0] < 0 else 0
    ends = []
    if 0 < negatives <= min(_MOST_CODES, len(cells) - _FEW_VALUES):
        ends.append(range(negatives))
    elif re.fullmatch(r"-9{2,}\d?", text_of(cells.low.item(0))) and cells.low[0] < 2 * cells.low[1]:
        ends.append(range(1))
    top = len(cells)
    while top > _FEW_VALUES and re.fullmatch(r"9{2,}\d?|9[6-9]", text_of(cells.high.item(top - 1))):
        top -= 1
    if top < len(cells) and cells.low[top] > 1.1 * cells.high[top - 1] + 1:
        ends.append(range(top, len(cells)))
    if not ends:
        return []
    rows = cells.counts[ROWS].sum(0)
    least = max(_HEAVY_SHARE * rows.sum(), _HEAVY_ROWS)
    found: list[float] = []
    for end in map(list, ends):
        values = cells.high[end]
        is_whole = np.array_equal(values, cells.low[end]) and _are_whole(values)
        # The lowest of a run of real negative values is rare, as a tail is.
        if is_whole and rows[end].sum() >= least and (values[0] > 0 or rows[0] >= least / 2):
            found += values.tolist()
    return found


def is_key(cells: Cells, weighted: bool) -> bool:
    """Whether whole numbers never repeat, as far as the cells can tell."""
    if len(cells) < _LEAST_KEYS or not (_are_whole(cells.high) and _are_whole(cells.low)):
        return False
    rows, room = cells.counts[ROWS].sum(0), cells.high - cells.low + 1
    if weighted:
        return bool((rows == room).all())
    return bool((cells.top == 1).all() and (rows <= room).all())


def alike_spellings(categories: Iterable[Value]) -> list[list[str]]:
    """Sets of categories that differ only in case, spacing or Unicode form."""
    spellings: dict[str, list[str]] = {}
    for text in categories:
        if isinstance(text, str):
            folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
            spellings.setdefault(folded, []).append(text)
    return [texts for texts in spellings.values() if len(texts) > 1]


def _are_whole(values: Floats) -> bool:
    return np.array_equal(values, np.rint(values)) and bool(np.isfinite(values).all())
