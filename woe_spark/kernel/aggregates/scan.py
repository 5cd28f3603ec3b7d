"""One pass over batches of rows, whichever source they come from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, cast

import pyarrow as pa

from woe_spark.kernel.aggregates.base import Aggregate, Batch, State
from woe_spark.kernel.aggregates.roles import Roles
from woe_spark.kernel.aggregates.rows import RowCounts, Rows
from woe_spark.kernel.readers.batches import reuse_memory

# A state for each aggregate, by its number in the scan. Only `Results` knows their types.
States = dict[int, Any]
Mapper = Callable[..., Iterable[Any]]


class CountRows(Aggregate[RowCounts]):
    @property
    def columns(self) -> tuple[str, ...]:
        return ()

    def count(self, batch: Batch, rows: Rows, so_far: RowCounts | None) -> RowCounts:
        assert rows.as_read
        return rows.as_read


@dataclass(frozen=True, eq=False)
class Scan:
    aggregates: Mapping[int, Aggregate[Any]]
    roles: Roles

    @property
    def columns(self) -> list[str]:
        counted = (name for aggregate in self.aggregates.values() for name in aggregate.columns)
        return list(dict.fromkeys([*self.roles.columns, *counted]))

    @property
    def categorical(self) -> set[str | None]:
        """The columns whose whole numbers must keep every digit."""
        exact = (aggregate.categorical for aggregate in self.aggregates.values())
        return {self.roles.label, self.roles.by}.union(*exact)

    def split(self, parts: int) -> list["Scan"]:
        """Scans of fewer columns each, whose results together are this one's."""
        shares: list[dict[int, Aggregate[Any]]] = [{} for _ in range(parts)]
        for place, (key, aggregate) in enumerate(self.aggregates.items()):
            # Dealt from a new start each round, so that no part gets all the columns of one sort.
            shares[(place + place // parts) % parts][key] = aggregate
        return [Scan(share, self.roles) for share in shares]

    def run(self, batches: Iterable[Batch], mapper: Mapper = map) -> States:
        reuse_memory()
        states: States = {}
        for batch in map(self.roles.without_empty_rows, batches):
            if size := len(batch[self.columns[0]]):
                add_states(states, self._count(batch, size, states, mapper))
        return states

    def _count(self, batch: Batch, size: int, so_far: States, mapper: Mapper) -> States:
        rows, used = self.roles.read(batch, size)

        def count(key: int) -> Any:
            aggregate = self.aggregates[key]
            own = batch if used is None else {n: batch[n].take(used) for n in aggregate.columns}
            return aggregate.count(own, rows, so_far.get(key))

        return dict(zip(self.aggregates, mapper(count, self.aggregates)))


class Results:
    """What a scan found. `results[aggregate]` has the type of that aggregate's state."""

    def __init__(self, scan: Scan, states: States, rows: CountRows) -> None:
        self._states = {aggregate: states[key] for key, aggregate in scan.aggregates.items()}
        self.rows = self[rows]

    def __getitem__(self, aggregate: Aggregate[State]) -> State:
        return cast(State, self._states[aggregate])


def add_states(total: States, more: States) -> None:
    for key, state in more.items():
        total[key] = total[key] + state if key in total else state


def columns_of(table: pa.Table | pa.RecordBatch) -> Batch:
    return dict(zip(table.schema.names, table.columns))
