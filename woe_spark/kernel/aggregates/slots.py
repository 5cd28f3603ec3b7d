"""Count new rows on frozen bins, by segment."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from woe_spark.kernel.aggregates.base import Aggregate, Batch, OfColumn
from woe_spark.kernel.aggregates.categories import align
from woe_spark.kernel.aggregates.rows import ROWS, WEIGHT, Rows
from woe_spark.kernel.bins.assign import category_slots, number_slots, read_numbers
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.columns.dates import as_months
from woe_spark.kernel.columns.values import (
    Column,
    Floats,
    Ints,
    Value,
    categories_of,
    is_too_long,
    kind_of,
    values_of,
)
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.limits import MAX_SEGMENTS

LEAST, GREATEST, SLOT_ROWS, SLOT_WEIGHT = range(4)


@dataclass(frozen=True, eq=False)
class SlotCounts:
    """`table` is measure x segment x class x slot. The measures are the four above."""

    segments: tuple[Value, ...]
    table: Floats

    def __add__(self, other: "SlotCounts") -> "SlotCounts":
        segments, places = align(self.segments, other.segments)
        check_segments(len(segments))
        table = np.zeros((4, len(segments), *self.table.shape[2:]))
        table[:SLOT_ROWS] = np.nan
        for part, place in zip((self, other), places):
            table[LEAST, place] = np.fmin(table[LEAST, place], part.table[LEAST])
            table[GREATEST, place] = np.fmax(table[GREATEST, place], part.table[GREATEST])
            table[SLOT_ROWS:, place] += part.table[SLOT_ROWS:]
        return SlotCounts(segments, table)


@dataclass(frozen=True, eq=False)
class CountSlots(Aggregate[SlotCounts]):
    """Takes rows whose classes run through each segment in turn."""

    variable: Variable

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.variable.column,)

    @property
    def is_categorical(self) -> bool:
        return self.variable.type == "category"

    def count(self, batch: Batch, rows: Rows, so_far: object) -> SlotCounts:
        variable, n_slots = self.variable, len(self.variable.slots.bins)
        column = batch[variable.column]
        table = np.full((4, rows.n_classes, n_slots), np.nan)
        if variable.type == "number":
            values = read_numbers(variable, column)
            keys = rows.keys(number_slots(variable, values, kind_of(column)))
            for measure, extreme, start in (
                (LEAST, np.minimum, np.inf),
                (GREATEST, np.maximum, -np.inf),
            ):
                found = np.full(n_slots * rows.n_classes, start)
                with np.errstate(invalid="ignore"):  # NaN is only in the slot for missing
                    extreme.at(found, keys, values)
                table[measure] = found.reshape(n_slots, -1).T + 0.0
            table[:SLOT_ROWS, table[LEAST] > table[GREATEST]] = np.nan
        else:
            keys = rows.keys(category_slots(variable, column))
        counts = rows.tally_keys(keys, n_slots)
        table[SLOT_ROWS], table[SLOT_WEIGHT] = counts[ROWS], counts[WEIGHT]
        return SlotCounts(tuple(rows.segments), table.reshape(4, len(rows.segments), -1, n_slots))


class SumSquaredWeights(OfColumn[SlotCounts]):
    """One slot, whose weight is the sum of squares. It tells how few rows uneven weights are worth."""

    def count(self, batch: Batch, rows: Rows, so_far: object) -> SlotCounts:
        squares = replace(rows, weights=np.square(rows.weights)).tally(0, 1)  # type: ignore[arg-type]
        table = np.vstack([np.full_like(squares, np.nan), squares])
        return SlotCounts(tuple(rows.segments), table.reshape(4, len(rows.segments), -1, 1))


def read_segments(column: Column, date_order: str | None) -> tuple[Ints, list[Value]]:
    """Each row's index into the sorted segments, where None is last. Dates go by month."""
    is_date = kind_of(column) == "date"
    if is_date:
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        column = pc.add(pc.multiply(pc.year(column), 100), pc.month(column))
    if is_too_long(column):
        raise InputError("by holds text that is too long to name a segment")
    codes, values = categories_of(column)
    present = np.flatnonzero(np.bincount(codes, minlength=len(values) + 1))
    if date_order and kind_of(values) == "text":
        values = as_months(values, date_order)
    named = values.take(pa.array(present, mask=present == len(values)))
    check_segments(len(named.unique()))
    found = values_of(named)
    if is_date:
        found = [month and f"{month // 100:04.0f}-{month % 100:02.0f}" for month in found]
    segments, (places,) = align(found)
    lookup = np.zeros(len(values) + 1, np.intp)
    lookup[present] = places
    return lookup.take(codes), list(segments)


def check_segments(count: int) -> None:
    if count > MAX_SEGMENTS:
        raise InputError(
            f"by or period gives over {MAX_SEGMENTS} segments; use a date or a coarser column"
        )
