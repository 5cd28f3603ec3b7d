"""Scan by segment, where the segments may be dates that are written as text."""

from dataclasses import replace
from typing import Any

from woe_spark.engines.interface import Source
from woe_spark.kernel.aggregates.base import Aggregate
from woe_spark.kernel.aggregates.date_orders import FindDateOrders
from woe_spark.kernel.aggregates.roles import Roles
from woe_spark.kernel.aggregates.scan import Results
from woe_spark.kernel.columns.dates import LIKELIEST, ORDERS
from woe_spark.kernel.errors import InputError, sample_of


def count_by_segment(
    source: Source, aggregates: list[Aggregate[Any]], roles: Roles, option: str
) -> Results:
    """Text in `by` may be dates. One scan tries the likeliest reading, and learns if it was right."""
    by = roles.by
    if not by or not (source.kind(by) == "text" or source.hints(by).is_written_date):
        return source.count(aggregates, roles)
    search = FindDateOrders(by)
    results = source.count([*aggregates, search], replace(roles, date_order=LIKELIEST))
    dates = results[search]
    if not dates.has_dates:
        return results
    if not dates.fitting:
        return source.count(aggregates, roles)
    if dates.doubtful and len(dates.fitting) > 1:
        raise InputError(
            f"{option}: the dates in {by!r}, such as {sample_of([dates.doubtful])}, read in more "
            "than one way; write them as YYYY-MM-DD"
        )
    if dates.has_blanks or (dates.doubtful and dates.fitting[0] != ORDERS[0]):
        return source.count(aggregates, replace(roles, date_order=dates.fitting[0]))
    return results
