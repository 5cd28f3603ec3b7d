"""Run work on executors and bring back one result for each key."""

from collections.abc import Callable
from typing import Any

from pyspark import cloudpickle

from woe_spark import kernel
from woe_spark.engines.spark.session import cores, input_errors, quiet_pandas_warning
from woe_spark.kernel.aggregates.scan import States
from woe_spark.kernel.tasks.packing import PACKED_DDL
from woe_spark.kernel.tasks.running import Batches, Work, add_up, add_up_batches, packed

# It stays registered, because Connect pickles only when the action runs.
cloudpickle.register_pickle_by_value(kernel)

_KEYS_PER_REDUCER = 16
_ADDED_ON_THE_DRIVER = 2  # tables for each variable; a shuffle would cost more than it saves


def map_batches(frame: Any, function: Callable[[Batches], Batches], schema: Any) -> Any:
    with quiet_pandas_warning():
        return frame.mapInArrow(function, schema)


def task_numbers(spark: Any, count: int, n_tasks: int | None = None) -> Any:
    return spark.range(0, count, 1, n_tasks or count)


def start(frame: Any, work: Work) -> Any:
    """A frame of the packed results of `work` on each partition. Nothing runs yet."""
    return map_batches(frame, packed(work), PACKED_DDL)


def run(frame: Any, work: Work, senders: int, keys: int) -> States:
    return finish(start(frame, work), senders, keys)


def finish(results: Any, senders: int, keys: int) -> States:
    """Each of the `keys` comes from up to `senders` tasks. Many are added up on the cluster."""
    if senders > _ADDED_ON_THE_DRIVER:
        reducers = min(cores(results.sparkSession), -(-keys // _KEYS_PER_REDUCER))
        results = start(results.repartition(reducers, "key"), add_up_batches)
    with input_errors("read the input"):
        return add_up(results.collect())
