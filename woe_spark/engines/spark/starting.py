"""Start a job's Spark session, and keep it quiet."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from woe_spark.engines.choosing import is_submitted
from woe_spark.engines.spark.internals import hive_settings
from woe_spark.engines.spark.session import active_session, get_session


@contextmanager
def job_session(verbose: bool, reads_table: bool) -> Iterator[Any]:
    """The active session; or else a new one, which ends with the block."""
    if running := active_session():
        yield running
        return
    settings = (
        {} if is_submitted() else {"spark.app.name": "woe-spark", "spark.ui.enabled": "false"}
    )
    if not verbose:
        settings |= {"spark.log.level": "FATAL", "spark.ui.showConsoleProgress": "false"}
        for name in ("DataFrameQueryContextLogger", "SQLQueryContextLogger"):
            logging.getLogger(name).disabled = True
    if "SPARK_REMOTE" in os.environ:
        spark = get_session()
    else:
        with nullcontext() if verbose or is_submitted() else _children_log_to_a_file():
            settings |= hive_settings(settings) if reads_table else {}
            spark = get_session(settings=settings)
    try:
        yield spark
    finally:
        spark.stop()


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
