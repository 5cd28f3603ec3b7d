"""A variable's counts in each period, gathered into buckets or bins."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from woe_spark.kernel.aggregates.periods import PeriodCounts
from woe_spark.kernel.aggregates.rows import ROWS
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.columns.values import Floats, Value, text_of
from woe_spark.kernel.errors import InputError, sample_of
from woe_spark.methods.buckets import Buckets
from woe_spark.methods.given import bins_of_categories, bins_of_numbers
from woe_spark.methods.variable_counts import VariableCounts, gathered


def in_units(counted: PeriodCounts, unit: str) -> PeriodCounts:
    """Dates are counted by month. Quarters and years are sums of those."""
    if unit == "month":
        return counted
    names = [period and _longer_period(period, unit) for period in counted.periods]
    starts = [i for i, name in enumerate(names) if not i or name != names[i - 1]]
    table = np.add.reduceat(counted.table, starts, axis=2)
    return replace(counted, periods=tuple(names[start] for start in starts), table=table)


def _longer_period(period: Value, unit: str) -> str:
    month = re.fullmatch(r"(\d{4})-?(0[1-9]|1[0-2])", text_of(period))
    if not month:
        raise InputError(
            f"period_unit = {unit} needs dates or months, not {sample_of([text_of(period)])}"
        )
    return month[1] if unit == "year" else f"{month[1]}-Q{(int(month[2]) + 2) // 3}"


def buckets_by_period(buckets: Buckets, counts: VariableCounts, counted: PeriodCounts) -> Floats:
    """By measure, class, period and bucket, then missing. Each bound must have been counted."""
    named = counts.as_categories().categories if not counts.is_numbers else counts.numbers.codes
    columns = counted.table[..., -len(named) - 1 : -1] if named else counted.table[..., :0]
    owner = {value: index for index, members in enumerate(buckets.members) for value in members}
    if buckets.other is not None:
        owner = dict.fromkeys(set(named) - set(buckets.kept_apart), buckets.other) | owner
    # Codes that stand alone go to one more bucket, which is dropped.
    owners = [owner.get(value, len(buckets.members)) for value in named]
    parts = [gathered(columns, owners, len(buckets.members) + 1)[..., :-1]]
    if len(buckets.high):
        parts.append(counts.by_period(counted, buckets.high[:-1]))
    return np.concatenate([*parts, counted.table[..., -1:]], axis=-1)


def bins_by_period(variable: Variable, counts: VariableCounts, unit: str) -> PeriodCounts | None:
    """With a column for each bin; None where a bound of the bins was not counted by period."""
    if counts.periods is None:
        return None
    counted = in_units(counts.periods, unit)
    if counts.is_numbers:
        greatest = counts.cells.high[-1:] if len(counts.cells) else [np.nan]
        values = np.concatenate([counted.edges, greatest, counts.numbers.codes, [np.nan]])
        owners: Sequence[int] = bins_of_numbers(variable, values, counts.kind)
    else:
        owners = bins_of_categories(variable, counts.as_categories().categories)
    table = gathered(counted.table, owners, len(variable.bins))
    trained = np.array([bin_.classes for bin_ in variable.bins]).T
    return replace(counted, table=table) if np.array_equal(table[ROWS].sum(1), trained) else None
