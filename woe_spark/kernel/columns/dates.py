"""Find the month in a date that is written as text."""

import re
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from woe_spark.kernel.columns.values import Ints

ORDERS = ("dmy", "mdy", "ymd")
LIKELIEST = "likeliest"  # in place of an order: the first that fits each date

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]*\.?"
DAY_PATTERN = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d(\d\d)?|\d\d?\.\d\d?\.\d{{4}}|\d\d\.\d\d\.\d\d"
    rf"|\d\d?[- ]?{_MONTH}[- ,]*\d\d(\d\d)?|{_MONTH} \d\d?,? \d{{4}}"
)
TIME_PATTERN = r"[ T:,]+\d\d?:\d\d.*"
_DATE = re.compile(rf"{DAY_PATTERN}|{_MONTH}[- /]?\d{{4}}", re.ASCII)


def as_months(texts: pa.Array, order: str) -> pa.Array:
    """Each date as YYYY-MM. Other text stays as it is under LIKELIEST, and is null otherwise."""
    places, days = distinct_days(texts)
    readings = map(months_of, days)
    if order != LIKELIEST:
        return pa.array([months.get(order) for months in readings], pa.string()).take(places)
    likeliest = pa.array([next(iter(months.values()), None) for months in readings], pa.string())
    return pc.coalesce(likeliest.take(places), texts.cast(pa.string()))


def distinct_days(texts: pa.Array) -> tuple[Ints, list[str]]:
    """Each text's index into the distinct ones, in lower case and without a time of day."""
    days = pc.utf8_lower(pc.replace_substring_regex(texts, f"{TIME_PATTERN}$", ""))
    encoded = days.dictionary_encode()
    return encoded.indices.to_numpy(), encoded.dictionary.to_pylist()


def months_of(text: str) -> dict[str, str]:
    """The month that the text means under each order that it fits."""
    if not _DATE.fullmatch(text):
        return {}
    parts = re.findall(r"\d+|[a-z]+", text)
    parts = ["1", *parts] if len(parts) == 2 else parts
    months = {}
    for order in ORDERS:
        day, month, year = (parts[order.index(letter)] for letter in "dmy")
        is_named = month.isalpha()
        if len(day) > 2 or len(year) not in (2, 4) or (is_named and order == "ymd"):
            continue
        try:
            # As POSIX reads a year of two digits.
            full_year = int(year) if len(year) == 4 else 1969 + (int(year) + 31) % 100
            found = date(
                full_year, _MONTHS.index(month[:3]) + 1 if is_named else int(month), int(day)
            )
        except ValueError:
            continue
        months[order] = found.isoformat()[:7]
    return months
