"""What all tasks share: their input, and how results and trouble travel back."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import pyarrow as pa

from woe_spark.kernel.aggregates.scan import Scan, States, add_states
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.batches import Stacked, unstack
from woe_spark.kernel.readers.parquet import LeaveToSpark
from woe_spark.kernel.tasks.packing import Trouble, pack, rows_of, unpack

_PACKED_AT_ONCE = 64

Batches = Iterator[pa.RecordBatch]
Work = Callable[[Batches], States]
# From the names of columns and a task's input, to its rows.
Tables = Callable[[Sequence[str], Batches], Iterator[pa.Table]]
# Is told of each batch of rows that a task reads. It may raise, to stop the task.
Watch = Callable[[int], None]


def unwatched(rows: int) -> None:
    """On a cluster, Spark follows and stops the tasks."""


def task_numbers(batches: Iterable[pa.RecordBatch]) -> Iterator[int]:
    return (number for batch in batches for number in batch.column(0).to_pylist())


def packed(work: Work) -> Callable[[Batches], Batches]:
    """Trouble travels as a result. Raised, it would be retried, and reach the user in a stack trace."""

    def task(batches: Batches) -> Batches:
        try:
            items = list(work(batches).items())
        except (InputError, LeaveToSpark) as error:
            yield pack([(None, Trouble.of(error))])
        else:
            for start in range(0, len(items), _PACKED_AT_ONCE):
                yield pack(items[start : start + _PACKED_AT_ONCE])

    return task


def add_up(rows: Iterable[tuple[int | None, str, bytes]]) -> States:
    """The sum of packed results. Any trouble among them is raised."""
    total: States = {}
    trouble = Trouble()
    for key, state in unpack(rows):
        if key is None:
            trouble += state
        else:
            add_states(total, {key: state})
    trouble.raise_any()
    return total


def add_up_batches(batches: Batches) -> States:
    return add_up(row for batch in batches for row in rows_of(batch))


def count_frame(scan: Scan, layout: Stacked, batches: Batches) -> States:
    return scan.run(unstack(batches, layout))
