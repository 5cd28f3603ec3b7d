"""The templates, and how they show numbers. Everything that they are given is escaped."""

import math
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import pandas as pd
from markupsafe import Markup, escape

from woe_spark.kernel.columns.values import text_of
from woe_spark.reporting.content import settings_text
from woe_spark.reporting.lettering import NUMBER

BLANK = "\u2013"
# No column that wraps is too narrow for a number of this many characters.
_ALWAYS_FITS = 7


def render(template: str, **values: Any) -> Iterator[bytes]:
    """In pieces, so that a page of many variables and segments is never held whole."""
    pieces = _environment().get_template(template).stream(**values)
    pieces.enable_buffering(2000)
    return map(str.encode, pieces)


def records(frame: pd.DataFrame | None) -> dict[str, list[Any]]:
    """The rows of each variable, as named tuples. `count` is called `n`."""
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
    return "< 0.001" if p_value < 0.001 else number(p_value)


def gain_text(gain: float) -> str:
    return f"{gain:,.0f}" if gain >= 100 else f"{gain:.3g}"


def segment_name(segment: Any) -> str:
    return "missing" if pd.isna(segment) else str(segment)


# A bin's label is shown several times over.
@lru_cache(maxsize=256)
def unbroken(text: str) -> Markup:
    """Text that may wrap anywhere but inside a number. A browser would break one at a hyphen."""
    return Markup(NUMBER.sub(_kept_whole, str(escape(text))))


def _kept_whole(found: re.Match[str]) -> str:
    word = found[0]
    is_safe = len(word) <= _ALWAYS_FITS and "-" not in word
    return word if is_safe else f'<span class="whole">{word}</span>'


@cache
def _environment() -> Any:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("woe_spark.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=number,
        whole="{:,.0f}".format,
        percent=percent,
        chance=chance,
        segment=segment_name,
        in_full=text_of,
        unbroken=unbroken,
        settings=settings_text,
    )
    environment.globals["BLANK"] = BLANK
    return environment
