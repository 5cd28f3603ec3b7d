"""The columns that say what a row is: its label, weight, frequency and segment."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from woe_spark.kernel.aggregates.base import Batch
from woe_spark.kernel.aggregates.rows import RowCounts, Rows
from woe_spark.kernel.aggregates.slots import read_segments
from woe_spark.kernel.aggregates.target import LEFT_OUT, Target
from woe_spark.kernel.columns.values import Column, Floats, Ints, doubles
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.limits import MAX_FREQUENCY, MAX_WEIGHT


@dataclass(frozen=True)
class Roles:
    """`date_order` is how text in `by` reads as dates.

    With `all_rows`, those with no usable label are kept as one more class; with weights, those of
    them that lack one are yet another. With that or `by`, the classes run through each segment
    in turn.
    """

    target: Target | None = None
    weight: str | None = None
    frequency: str | None = None
    by: str | None = None
    date_order: str | None = None
    all_rows: bool = False

    @property
    def label(self) -> str | None:
        return self.target.column if self.target else None

    @property
    def columns(self) -> list[str]:
        names = self.label, self.weight, self.frequency, self.by
        return [name for name in names if name is not None]

    def without_empty_rows(self, batch: Batch) -> Batch:
        """A row of frequency 0 stands for no row, so not even its values count."""
        if self.frequency is None:
            return batch
        frequency = _frequency(batch[self.frequency], self.frequency)
        if frequency.all():
            return batch
        return {name: column.take(np.flatnonzero(frequency)) for name, column in batch.items()}

    def read(self, batch: Batch, size: int) -> tuple[Rows, Ints | None]:
        """The rows to count, and which of the batch they are, unless they are all of it."""
        frequency = doubles(batch[self.frequency], self.frequency) if self.frequency else None
        if self.target:
            classes, labels = self.target.classify(batch[self.target.column], frequency)
        else:
            classes, labels = np.full(size, LEFT_OUT), {}
        is_used = classes != LEFT_OUT
        weights = _weights(batch[self.weight], self.weight, is_used) if self.weight else None
        rows = Rows(classes, self.target.n_classes if self.target else 0, weights, frequency)
        used = None if is_used.all() else np.flatnonzero(is_used)
        used_rows = rows if used is None else rows.take(used)
        read = size if frequency is None else int(frequency.sum())
        as_read = RowCounts(read, labels, used_rows.total())
        if self.all_rows:
            return replace(self._by_segment(rows, batch), as_read=as_read), None
        if self.by:
            column = batch[self.by] if used is None else batch[self.by].take(used)
            codes, segments = read_segments(column, self.date_order)
            classes, width = (
                codes * rows.n_classes + used_rows.classes,
                len(segments) * rows.n_classes,
            )
            used_rows = replace(used_rows, classes=classes, n_classes=width, segments=segments)
        return replace(used_rows, as_read=as_read), used

    def _by_segment(self, rows: Rows, batch: Batch) -> Rows:
        codes, segments = read_segments(batch[self.by], self.date_order) if self.by else (0, [None])
        classes = np.where(rows.classes == LEFT_OUT, rows.n_classes, rows.classes)
        width, weights = rows.n_classes + 1, rows.weights
        if weights is not None:
            classes[np.isnan(weights)] = width
            width, weights = width + 1, np.nan_to_num(weights)
        return Rows(
            codes * width + classes, len(segments) * width, weights, rows.frequency, segments
        )


def _weights(column: Column, name: str, labelled: Any) -> Floats:
    """Rows with no label may lack a weight, and then have NaN."""
    weights = doubles(column, name)
    valid = (weights >= 0) & (weights <= MAX_WEIGHT)
    if len(wrong := weights[labelled & ~valid]):
        raise InputError(
            f"weight {name!r} holds {_shown(wrong[0])}; weights must be from 0 to {MAX_WEIGHT:g}"
        )
    return np.where(valid, weights, np.nan)


def _frequency(column: Column, name: str) -> Floats:
    times = doubles(column, name)
    valid = (times >= 0) & (times <= MAX_FREQUENCY) & (np.floor(times) == times)
    if len(wrong := times[~valid]):
        raise InputError(
            f"frequency {name!r} holds {_shown(wrong[0])}; it must be a whole number of rows, "
            f"from 0 to {MAX_FREQUENCY:,}"
        )
    return times


def _shown(number: float) -> str:
    return "a missing value" if np.isnan(number) else str(number)
