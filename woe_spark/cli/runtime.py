"""A job's Spark session: started only when needed, and kept quiet."""

import logging
import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property
from typing import Any

from woe_spark.cli.signals import postponed
from woe_spark.engines.choosing import locate
from woe_spark.storage.location import Location

_CLEAR_LINE = "\r\033[K"
_CANCEL_SECONDS = 10


class Runtime:
    def __init__(self, verbose: bool, reads_table: bool) -> None:
        self._verbose, self._reads_table = verbose, reads_table
        self._submitted = "PYSPARK_GATEWAY_PORT" in os.environ
        self._started: Any = None

    def __enter__(self) -> "Runtime":
        return self

    def __exit__(self, *error: object) -> None:
        if self._started:
            self._started.stop()

    @cached_property
    def spark(self) -> Any:
        from woe_spark.engines.spark.session import active_session, get_session, hive_settings

        if running := active_session():
            return running
        settings = (
            {} if self._submitted else {"spark.app.name": "woe-spark", "spark.ui.enabled": "false"}
        )
        if not self._verbose:
            settings |= {"spark.log.level": "FATAL", "spark.ui.showConsoleProgress": "false"}
            for name in ("DataFrameQueryContextLogger", "SQLQueryContextLogger"):
                logging.getLogger(name).disabled = True
        if "SPARK_REMOTE" in os.environ:
            self._started = get_session()
        else:
            # A JVM that is left while it starts never exits.
            is_loud = self._verbose or self._submitted
            with postponed(), nullcontext() if is_loud else _children_log_to_a_file():
                settings |= hive_settings(settings) if self._reads_table else {}
                self._started = get_session(settings=settings)
        return self._started

    def locate(self, path: str, needs_spark: bool = True) -> Location:
        """A path as Spark reads it. A job that has no other use for Spark does not start it."""
        uses_spark = (
            needs_spark or self._submitted or ("://" in path and not path.startswith("file:"))
        )
        return locate(path, self.spark if uses_spark else None)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """On a signal, end Spark's tasks first. They would bring back the folder that is deleted."""
        from woe_spark.engines.spark.session import cancel_jobs

        spark, ended = self.spark, threading.Event()

        def cancel() -> None:
            # Again and again, because a write that is still being planned has no job yet.
            with suppress(Exception):
                while cancel_jobs(spark) or not ended.is_set():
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
    def progress(self, doing: str) -> Iterator[None]:
        """In a terminal, show the time taken and the tasks done."""
        if not sys.stderr.isatty() or self._verbose:
            yield
            return
        from woe_spark.engines.spark.session import task_progress

        spark, start, finished = self.spark, time.monotonic(), threading.Event()

        def draw() -> None:
            while not finished.wait(0.2):
                done, total = task_progress(spark)
                bar = f"[{'#' * (20 * done // total):-<20}] {done}/{total} tasks, " if total else ""
                print(
                    f"{_CLEAR_LINE}{doing} {bar}{time.monotonic() - start:.0f} s",
                    end="",
                    file=sys.stderr,
                    flush=True,
                )

        def clear(record: object = None) -> bool:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
            return True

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


@contextmanager
def _children_log_to_a_file() -> Iterator[None]:
    """A JVM started in this block, and its workers, keep a scratch file as their stderr."""
    with tempfile.TemporaryFile() as scratch:
        terminal = os.dup(2)
        os.dup2(scratch.fileno(), 2)
        try:
            yield
        except Exception as error:
            scratch.seek(0)
            said = " ".join(scratch.read().decode(errors="replace").split())[-300:]
            raise RuntimeError(
                f"Spark did not start; it needs Java 17 or later. {said or error}"
            ) from error
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)
