"""One pass over batches of rows, whichever feed they come from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from woe_spark.kernel.aggregates.categories import CountCategories
from woe_spark.kernel.aggregates.rows import Rows
from woe_spark.kernel.aggregates.slots import CountSlots, read_segments
from woe_spark.kernel.aggregates.target import LEFT_OUT, RowCounts, Target
from woe_spark.kernel.columns.values import Column, Floats, Kind, Value, doubles
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.limits import MAX_FREQUENCY, MAX_WEIGHT

ROWS = -1  # the key of the row counts, beside those of the tallies

Batch = Mapping[str, Column]
Results = dict[int, Any]


class Aggregate(Protocol):
    """Counts one batch of a column. What it returns adds up with `+`."""

    @property
    def column(self) -> str: ...

    def count(self, column: Column, rows: Rows, so_far: Any) -> Any: ...


@dataclass(frozen=True, eq=False)
class Scan:
    """What to count.

    An `evaluating` scan keeps the rows with no usable label, as one more class; with weights,
    those of them that lack one are yet another. `date_order` is how text in `by` reads as dates.
    """

    aggregates: dict[int, Aggregate]
    target: Target | None
    weight: str | None = None
    frequency: str | None = None
    by: str | None = None
    date_order: str | None = None
    evaluating: bool = False
    counts_rows: bool = True

    @property
    def columns(self) -> list[str]:
        shared = [self.target and self.target.column, self.weight, self.frequency, self.by]
        names = [*shared, *(tally.column for tally in self.aggregates.values())]
        return list(dict.fromkeys(name for name in names if isinstance(name, str)))

    @property
    def categorical(self) -> set[str | None]:
        """The columns whose whole numbers must keep every digit."""
        return {self.target.column if self.target else None, self.by} | {
            tally.column
            for tally in self.aggregates.values()
            if isinstance(tally, CountCategories)
            or (isinstance(tally, CountSlots) and tally.variable.type == "category")
        }

    def split(self, parts: int) -> list["Scan"]:
        """Scans of fewer columns each, whose results together are this one's."""
        shares: list[dict[int, Aggregate]] = [{} for _ in range(parts)]
        for place, (key, tally) in enumerate(self.aggregates.items()):
            # Dealt from a new start each round, so that no part gets all the columns of one sort.
            shares[(place + place // parts) % parts][key] = tally
        return [replace(self, aggregates=share, counts_rows=share is shares[0]) for share in shares]

    def run(self, batches: Iterable[Batch], mapper: Callable[..., Iterable[Any]] = map) -> Results:
        results: Results = {}
        for batch in batches:
            add_results(results, self._count(batch, results, mapper))
        return results

    def _count(
        self, batch: Batch, so_far: Results, mapper: Callable[..., Iterable[Any]]
    ) -> Results:
        frequency = _frequency(batch[self.frequency], self.frequency) if self.frequency else None
        if frequency is not None and not frequency.all():
            present = np.flatnonzero(frequency)
            batch = {name: batch[name].take(present) for name in self.columns}
            frequency = frequency.take(present)
        size = len(batch[self.columns[0]])
        if not size:
            return {}
        if self.target:
            classes, labels = self.target.classify(batch[self.target.column], frequency)
            rows = Rows(classes, self.target.n_classes, frequency=frequency)
        else:
            rows, labels = Rows(np.full(size, LEFT_OUT), 0, frequency=frequency), {}
        if self.weight:
            weights = _weights(batch[self.weight], self.weight, rows.classes != LEFT_OUT)
            rows = replace(rows, weights=weights)
        used = np.flatnonzero(rows.classes != LEFT_OUT)
        used_rows = rows if len(used) == size else rows.take(used)
        filtered = len(used) < size and not self.evaluating
        counted = self._by_segment(rows, batch) if self.evaluating else used_rows

        def count(key: int) -> Any:
            column = batch[self.aggregates[key].column]
            column = column.take(used) if filtered else column
            return self.aggregates[key].count(column, counted, so_far.get(key))

        results = dict(zip(self.aggregates, mapper(count, self.aggregates)))
        if self.counts_rows:
            read = size if frequency is None else int(frequency.sum())
            results[ROWS] = RowCounts(read, labels, used_rows.tally()[:, 0])
        return results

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


class Hints(NamedTuple):
    """What a source knows of a column besides its type."""

    decimal: str | None = None  # the mark of numbers that were not written plainly
    is_written_date: bool = False  # a date that a scan gets as text
    is_categorical: bool = False
    order: list[Value] | None = None


class Source(Protocol):
    """Rows that can be scanned."""

    name: str
    names: list[str]

    def kind(self, column: str) -> Kind: ...

    def hints(self, column: str) -> Hints: ...

    def scan(self, scan: Scan) -> Results: ...


def add_results(total: Results, more: Results) -> None:
    for key, counts in more.items():
        total[key] = total[key] + counts if key in total else counts


def columns_of(table: pa.Table | pa.RecordBatch) -> Batch:
    return dict(zip(table.schema.names, table.columns))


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
