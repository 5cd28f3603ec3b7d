"""Run work on executors and bring back one result for each key."""

from collections.abc import Callable
from typing import Any

from pyspark import cloudpickle

from woe_spark import kernel
from woe_spark.engines.spark.session import cores, input_errors, quiet_pandas_warning
from woe_spark.kernel import tasks
from woe_spark.kernel.aggregates.packing import PACKED_DDL, unpack
from woe_spark.kernel.aggregates.scan import Results, add_results
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.parquet import LeaveToSpark

# It stays registered, because Connect pickles only when the action runs.
cloudpickle.register_pickle_by_value(kernel)

_KEYS_PER_REDUCER = 16
_ADDED_ON_THE_DRIVER = 2  # tables for each variable; a shuffle would cost more than it saves


def map_batches(frame: Any, function: Callable[[tasks.Batches], tasks.Batches], schema: Any) -> Any:
    with quiet_pandas_warning():
        return frame.mapInArrow(function, schema)


def task_numbers(spark: Any, count: int, n_tasks: int | None = None) -> Any:
    return spark.range(0, count, 1, n_tasks or count)


def start(frame: Any, work: Callable[[tasks.Batches], Results]) -> Any:
    """A frame of the packed results of `work` on each partition. Nothing runs yet."""
    return map_batches(frame, tasks.reporting(work), PACKED_DDL)


def run(frame: Any, work: Callable[[tasks.Batches], Results], senders: int, keys: int) -> Results:
    return finish(start(frame, work), senders, keys)


def finish(packed: Any, senders: int, keys: int) -> Results:
    """Each of the `keys` comes from up to `senders` tasks. Many are added up on the cluster."""
    if senders > _ADDED_ON_THE_DRIVER:
        reducers = min(cores(packed.sparkSession), -(-keys // _KEYS_PER_REDUCER))
        packed = start(packed.repartition(reducers, "key"), tasks.add_up)
    with input_errors("read the input"):
        rows = packed.collect()
    results: Results = {}
    for key, counts in unpack(rows, *tasks.RESULT_TYPES):
        add_results(results, {key: counts})
    if tasks.LEFT_TO_SPARK in results:
        raise LeaveToSpark(min(results[tasks.LEFT_TO_SPARK]))
    if tasks.REFUSED in results:
        raise InputError(max(results[tasks.REFUSED], key=lambda message: (len(message), message)))
    return results
