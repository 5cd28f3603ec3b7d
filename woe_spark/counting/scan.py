"""One pass over batches of rows, whichever feed they come from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from woe_spark.bins.values import Column, Floats, Kind, doubles
from woe_spark.counting.rows import Rows
from woe_spark.counting.slots import read_segments
from woe_spark.counting.target import LEFT_OUT, RowCounts, Target
from woe_spark.errors import InputError

ROWS = -1  # the key of the row counts, beside those of the tallies

Batch = Mapping[str, Column]
Results = dict[int, Any]


class Tally(Protocol):
    """Counts one batch of a column. What it returns adds up with `+`."""

    @property
    def column(self) -> str: ...

    def count(self, column: Column, rows: Rows, so_far: Any) -> Any: ...


@dataclass(frozen=True, eq=False)
class Scan:
    """What to count. An `evaluating` scan keeps the rows with no label, as one more class."""

    tallies: dict[int, Tally]
    target: Target | None
    weight: str | None = None
    by: str | None = None
    evaluating: bool = False
    counts_rows: bool = True

    @property
    def columns(self) -> list[str]:
        shared = [self.target and self.target.column, self.weight, self.by]
        names = [*shared, *(tally.column for tally in self.tallies.values())]
        return list(dict.fromkeys(name for name in names if isinstance(name, str)))

    def split(self, parts: int) -> list["Scan"]:
        """Scans of fewer columns each, whose results together are this one's."""
        shares: list[dict[int, Tally]] = [{} for _ in range(parts)]
        for place, (key, tally) in enumerate(self.tallies.items()):
            # Dealt from a new start each round, so that no part gets all the columns of one sort.
            shares[(place + place // parts) % parts][key] = tally
        return [replace(self, tallies=share, counts_rows=share is shares[0]) for share in shares]

    def run(self, batches: Iterable[Batch], mapper: Callable[..., Iterable[Any]] = map) -> Results:
        results: Results = {}
        for batch in batches:
            add_results(results, self._count(batch, results, mapper))
        return results

    def _count(
        self, batch: Batch, so_far: Results, mapper: Callable[..., Iterable[Any]]
    ) -> Results:
        size = len(batch[self.columns[0]])
        if not size:
            return {}
        if self.target:
            classes, labels = self.target.classify(batch[self.target.column])
            rows = Rows(classes, self.target.n_classes)
        else:
            rows, labels = Rows(np.full(size, LEFT_OUT), 0), {}
        if self.weight:
            weights = _weights(batch[self.weight], self.weight, rows.classes != LEFT_OUT)
            rows = replace(rows, weights=weights)
        used = np.flatnonzero(rows.classes != LEFT_OUT)
        used_rows = rows if len(used) == size else rows.take(used)
        filtered = len(used) < size and not self.evaluating
        counted = self._by_segment(rows, batch) if self.evaluating else used_rows

        def count(key: int) -> Any:
            column = batch[self.tallies[key].column]
            column = column.take(used) if filtered else column
            return self.tallies[key].count(column, counted, so_far.get(key))

        results = dict(zip(self.tallies, mapper(count, self.tallies)))
        if self.counts_rows:
            results[ROWS] = RowCounts(size, labels, used_rows.tally()[:, 0])
        return results

    def _by_segment(self, rows: Rows, batch: Batch) -> Rows:
        codes, segments = read_segments(batch[self.by]) if self.by else (0, [None])
        width = rows.n_classes + 1
        return Rows(
            codes * width + rows.classes % width, len(segments) * width, rows.weights, segments
        )


class Source(Protocol):
    """Rows that can be scanned."""

    name: str
    names: list[str]

    def kind(self, column: str) -> Kind: ...

    def scan(self, scan: Scan) -> Results: ...


def add_results(total: Results, more: Results) -> None:
    for key, counts in more.items():
        total[key] = total[key] + counts if key in total else counts


def columns_of(table: pa.Table | pa.RecordBatch) -> Batch:
    return dict(zip(table.schema.names, table.columns))


def _weights(column: Column, name: str, labelled: Any) -> Floats:
    """Rows with no label may lack a weight. They count as 1 when a segment has no others."""
    weights = doubles(column, name)
    valid = (weights >= 0) & (weights < np.inf)
    if len(wrong := weights[labelled & ~valid]):
        found = "a missing value" if np.isnan(wrong[0]) else wrong[0]
        raise InputError(f"weight {name!r} holds {found}; weights must be finite and not negative")
    return np.where(valid, weights, 1.0)
