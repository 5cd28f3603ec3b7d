"""Numbers and tables as HTML. Callers escape their own text."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import pandas as pd

BLANK = "\u2013"


def records(frame: pd.DataFrame | None) -> dict[str, list[Any]]:
    """The rows of each variable, as named tuples."""
    grouped: dict[str, list[Any]] = {}
    if frame is not None:
        for row in frame.astype(object).rename(columns={"count": "n"}).itertuples(index=False):
            grouped.setdefault(row.variable, []).append(row)
    return grouped


def number(value: float, digits: int = 3) -> str:
    return BLANK if math.isnan(value) else f"{value:z,.{digits}f}"


def percent(value: float, digits: int = 1) -> str:
    return BLANK if math.isnan(value) else f"{value:.{digits}%}"


def chance(p_value: float) -> str:
    return "&lt; 0.001" if p_value < 0.001 else number(p_value)


def segment_name(segment: Any) -> str:
    return "missing" if pd.isna(segment) else escape(str(segment))


def row(cells: Iterable[str]) -> str:
    """Cells are HTML; one that starts with `<td` brings its own attributes."""
    return "<tr>" + "".join(cell if cell.startswith("<td") else f"<td>{cell}" for cell in cells)


def text_cell(html: str) -> str:
    return f'<td class="text">{html}'


def table(
    headers: Sequence[str], rows: Iterable[str], attributes: str = "", total: str = ""
) -> str:
    """A header that starts with `<` heads a column of text."""
    head = "".join(
        f'<th class="text">{h[1:]}' if h.startswith("<") else f"<th>{h}" for h in headers
    )
    foot = f"<tfoot>{total}" if total else ""
    return f'<div class="scroll"><table {attributes}><thead><tr>{head}<tbody>{"".join(rows)}{foot}</table></div>'
