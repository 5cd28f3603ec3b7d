"""Find the separator and the header in the first lines of a CSV file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from woe_spark.kernel.errors import InputError, listing, sample_of

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = 60
NO_HEADER = (
    "its header looks like data; for a file with none, set header = false (--no-header), "
    "and the columns are _c0, _c1 and so on"
)


class Layout(NamedTuple):
    sep: str
    header: list[str]
    body_start: int  # characters before the first row of data

    @property
    def names(self) -> list[str]:
        return [name or unnamed(index) for index, name in enumerate(self.header)]


class _Row(NamedTuple):
    cells: list[str]
    end: int


def unnamed(index: int) -> str:
    return f"_c{index}"


def looks_like_data(header: Collection[str]) -> bool:
    return any(re.fullmatch(r"[-+]?\.?\d[\d.,/-]*", cell) for cell in header)


def find_layout(
    head: str, sep: str | None, expected: Collection[str], has_header: bool
) -> Layout | None:
    """None for a file with nothing in it. `expected` names help to tell a header from a title."""
    if "\0" in head:
        raise InputError("it is not text in this encoding; for UTF-16, set encoding to utf-16")
    folded = {name.casefold() for name in expected}
    readings = [_reading(head, candidate, folded) for candidate in sep or _SEPARATORS]
    ranked = sorted(filter(None, readings), key=lambda reading: reading[0], reverse=True)
    if not ranked:
        return None
    (fit, layout), *others = ranked
    if len(layout.header) > 1 and others and others[0][0] == fit:
        both = listing([layout.sep, others[0][1].sep])
        raise InputError(f"the separator could be either of {both}; set sep")
    if not has_header:
        return Layout(layout.sep, [""] * len(layout.header), 0)
    if repeated := [name for name, times in Counter(layout.names).items() if times > 1]:
        if looks_like_data(layout.header) and not folded.intersection(
            map(str.casefold, layout.names)
        ):
            raise InputError(NO_HEADER)
        raise InputError(f"the header names {sample_of(repeated)} more than once")
    return layout


def _reading(head: str, sep: str, expected: set[str]) -> tuple[tuple[int, ...], Layout] | None:
    """How well the separator fits, and the layout that it gives."""
    rows = _rows(head, sep)
    if not rows:
        return None
    widths = Counter(len(row.cells) for row in rows)
    usual = max(widths, key=lambda width: (widths[width], width))
    fullest = max(sum(map(bool, row.cells)) for row in rows if len(row.cells) == usual)

    def likeness(row: _Row) -> tuple[int, bool, bool]:
        # A title fills few cells. An unnamed first column is the index that pandas writes.
        filled = sum(map(bool, row.cells)) + (not row.cells[0])
        named = len(expected.intersection(map(str.casefold, row.cells)))
        return named, 2 * filled > fullest, named > 0 and len(row.cells) == usual

    header = max(rows, key=likeness)
    width = len(header.cells)
    fit = likeness(header)[0], width > 1, widths[width], width
    return fit, Layout(sep, header.cells, header.end)


def _rows(head: str, sep: str) -> list[_Row]:
    stream = io.StringIO(head, newline="")
    rows = []
    try:
        filled = (row for row in csv.reader(stream, delimiter=sep) if "".join(row).strip())
        for row in islice(filled, _SAMPLE_ROWS):
            rows.append(
                _Row(
                    [cell.strip().removeprefix('"').removesuffix('"') for cell in row],
                    stream.tell(),
                )
            )
    except csv.Error:
        pass  # A cell too long to sample: the rows before it will do.
    return rows
