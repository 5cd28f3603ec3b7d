"""A job's engine: chosen once, with Spark started only when needed; its progress, and stopping it."""

import logging
import sys
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress

from woe_spark.cli.signals import postponed
from woe_spark.config.options import ReadOptions
from woe_spark.engines.choosing import is_submitted, runs_locally, spark_engine
from woe_spark.engines.interface import Engine, Progress
from woe_spark.engines.local.engine import LocalEngine
from woe_spark.storage.location import is_remote

_CLEAR_LINE = "\r\033[K"
_CANCEL_SECONDS = 10
_QUIET_POLLS = 15


class Runtime(ExitStack):
    """On exit, it stops a Spark session that it started."""

    def __init__(self, verbose: bool) -> None:
        super().__init__()
        self._verbose = verbose

    def engine_for_rows(
        self, options: ReadOptions, paths: Collection[str], is_table: bool
    ) -> Engine:
        return LocalEngine() if runs_locally(options, paths, is_table) else self.spark(is_table)

    def engine_for_files(self, paths: Collection[str]) -> Engine:
        """A job that reads no rows needs Spark only to reach its file systems."""
        return self.spark() if is_submitted() or any(map(is_remote, paths)) else LocalEngine()

    def spark(self, reads_table: bool = False) -> Engine:
        from woe_spark.engines.spark.starting import job_session

        # A JVM that is left while it starts never exits.
        with postponed():
            return spark_engine(self.enter_context(job_session(self._verbose, reads_table)))

    @contextmanager
    def writing(self, engine: Engine) -> Iterator[None]:
        """On a signal, end the engine's tasks first. They would bring back the folder that is deleted."""
        ended = threading.Event()

        def cancel() -> None:
            # Again and again, because a write that is still being planned has no job yet.
            # Spark reports a task some time after it starts, so one quiet answer is not enough.
            quiet = 0
            with suppress(Exception):
                while quiet < _QUIET_POLLS:
                    quiet = 0 if engine.cancel() or not ended.is_set() else quiet + 1
                    time.sleep(0.1)

        canceller = threading.Thread(target=cancel, daemon=True)
        with postponed(canceller.start):
            try:
                yield
            finally:
                ended.set()
                if canceller.is_alive():
                    canceller.join(_CANCEL_SECONDS)

    @contextmanager
    def progress(self, engine: Engine, doing: str) -> Iterator[None]:
        """In a terminal, show the time taken and how much is done."""
        if not sys.stderr.isatty() or self._verbose:
            yield
            return
        start, finished = time.monotonic(), threading.Event()

        def show(text: str) -> bool:
            print(_CLEAR_LINE + text, end="", file=sys.stderr, flush=True)
            return True

        def draw() -> None:
            while not finished.wait(0.2):
                show(f"{doing} {_bar(engine.progress())}{time.monotonic() - start:.0f} s")

        def clear(record: object = None) -> bool:
            return show("")

        log, drawer = logging.getLogger("woe_spark"), threading.Thread(target=draw, daemon=True)
        log.addFilter(clear)
        drawer.start()
        try:
            yield
        finally:
            finished.set()
            drawer.join()
            log.removeFilter(clear)
            clear()


def _bar(progress: Progress) -> str:
    done, total, unit = progress
    if total:
        return f"[{'#' * (20 * done // total):-<20}] {done:,}/{total:,} {unit}, "
    return f"{done:,} {unit}, " if done else ""
