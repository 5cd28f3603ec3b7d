"""Run tasks on threads. NumPy and pyarrow let go of the interpreter while they work."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import pyarrow as pa

from woe_spark.engines.interface import Progress
from woe_spark.kernel.aggregates.scan import Mapper, States, add_states
from woe_spark.kernel.tasks.running import Work

Result = TypeVar("Result")

_MOST_THREADS = 8
_THREADED_ROWS = 30_000  # below this, threads only fight over the interpreter


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


@contextmanager
def column_mapper(rows: int) -> Iterator[Mapper]:
    """A `map` over the columns of a table that is in memory."""
    if rows < _THREADED_ROWS:
        yield map
        return
    with ThreadPoolExecutor(thread_count()) as pool:
        yield pool.map


class Tasks:
    """Runs numbered tasks. Each reports its rows to `watch`, which is also where it is stopped."""

    def __init__(self) -> None:
        self._lock, self._is_stopped = threading.Lock(), False
        self._done = self._total = 0
        self._passes = 1

    def progress(self) -> Progress:
        return Progress(self._done // self._passes, self._total, "rows")

    def stop(self) -> None:
        self._is_stopped = True

    def watch(self, rows: int) -> None:
        if self._is_stopped:
            raise InterruptedError("the job was stopped")
        with self._lock:
            self._done += rows

    def map(
        self, task: Callable[[int], Result], n_tasks: int, rows: int = 0, passes: int = 1
    ) -> Iterator[Result]:
        """The results in order. Together the tasks go over all the `rows` so many times."""
        self._done, self._total, self._passes = 0, rows, passes
        threads, waiting = thread_count(), deque[Future[Result]]()
        with ThreadPoolExecutor(threads) as pool:
            try:
                for number in range(n_tasks):
                    waiting.append(pool.submit(task, number))
                    if len(waiting) > threads:
                        yield waiting.popleft().result()
                while waiting:
                    yield waiting.popleft().result()
            except BaseException:
                self.stop()
                raise

    def add_up(self, work: Work, n_tasks: int, rows: int = 0, passes: int = 1) -> States:
        """Each task gets its number as Spark would send it."""
        total: States = {}
        for states in self.map(lambda number: work(as_input(number)), n_tasks, rows, passes):
            add_states(total, states)
        return total


def as_input(number: int) -> Iterator[pa.RecordBatch]:
    return iter([pa.record_batch({"id": [number]})])
