"""Find in which orders of day, month and year a text column reads as dates."""

from dataclasses import dataclass

from woe_spark.kernel.aggregates.base import Batch, OfColumn
from woe_spark.kernel.aggregates.rows import Rows
from woe_spark.kernel.columns.dates import ORDERS, distinct_days, months_of
from woe_spark.kernel.columns.numerals import MISSING_WORDS
from woe_spark.kernel.columns.values import categories_of


@dataclass(frozen=True)
class DateOrders:
    """The orders of day, month and year that fit every value, and a date that reads two ways."""

    fitting: tuple[str, ...]
    doubtful: str
    has_dates: bool
    has_blanks: bool

    def __add__(self, other: "DateOrders") -> "DateOrders":
        return DateOrders(
            tuple(order for order in self.fitting if order in other.fitting),
            max(self.doubtful, other.doubtful),
            self.has_dates or other.has_dates,
            self.has_blanks or other.has_blanks,
        )


class FindDateOrders(OfColumn[DateOrders]):
    def count(self, batch: Batch, rows: Rows, so_far: object) -> DateOrders:
        days = distinct_days(categories_of(batch[self.column])[1])[1]
        readings = {day: months_of(day) for day in days if day not in MISSING_WORDS}
        fitting = [o for o in ORDERS if all(o in months for months in readings.values())]
        doubtful = (day for day, months in readings.items() if len(set(months.values())) > 1)
        has_dates, has_blanks = any(readings.values()), len(readings) < len(days)
        return DateOrders(tuple(fitting), max(doubtful, default=""), has_dates, has_blanks)
