"""Find or start a session, and keep the differences between classic and Connect in one place."""

import os
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from woe_spark.kernel.errors import RAISED, InputError, cause_of

_ASSUMED_CORES = 64
_TASKS_PER_CORE = 4
_DAMAGED = "could not verify (dictionary )?page integrity|ChecksumException|can not read class"


def active_session() -> Any:
    try:
        return SparkSession.active()
    except Exception:  # Each Spark version has its own error for "none".
        return None


def get_session(spark: Any = None, settings: Mapping[str, str] | None = None) -> Any:
    """The given session, else the active one, else a new one with these settings."""
    if spark := spark or active_session():
        return spark
    builder = SparkSession.builder
    for key, value in (settings or {}).items():
        builder = builder.config(key, value)
    with quiet_pandas_warning():
        spark = builder.getOrCreate()
    if is_local(spark) and "PYSPARK_PYTHON" not in os.environ:
        # Otherwise workers run whichever python3 is on the PATH, which may lack NumPy.
        spark.sparkContext.pythonExec = sys.executable
    return spark


def is_classic(spark: Any) -> bool:
    return not type(spark).__module__.startswith("pyspark.sql.connect")


def checked(frame: Any) -> Any:
    """The frame, once its plan is known to be valid. Connect checks only when it is asked."""
    frame.isStreaming  # noqa: B018
    return frame


def is_local(spark: Any) -> bool:
    return is_classic(spark) and spark.sparkContext.master.startswith("local")


def cores(spark: Any) -> int:
    """The task slots to plan for. A cluster may grow, and Connect does not tell."""
    known = spark.sparkContext.defaultParallelism if is_classic(spark) else 1
    return known if is_local(spark) else max(known, _ASSUMED_CORES)


def task_count(spark: Any) -> int:
    """How many tasks a scan should have. Each sends its tables, so this bounds the shuffle."""
    return cores(spark) * (1 if is_local(spark) else _TASKS_PER_CORE)


@contextmanager
def quiet_pandas_warning() -> Iterator[None]:
    """Spark warns about pandas 3 on every Arrow call, though these never touch pandas."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        yield


@contextmanager
def input_errors(doing: str) -> Iterator[None]:
    """Turn Spark's complaints about the input into InputError."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if raised := re.search(f"{RAISED}(.*?)(?: SQLSTATE.*)?$", str(error), re.MULTILINE):
            raise InputError(raised[1]) from None
        if damaged := re.search(f".*({_DAMAGED}).*", str(error)):
            file = re.search(
                r"(?:reading file|in file|Checksum error:) (\S+?)\.?(?:\s|$)", str(error)
            )
            cause = damaged[0].strip().rpartition("Exception: ")[2][:200]
            raise InputError(f"{file[1] if file else 'a file'} is damaged: {cause}") from None
        bad_input = "CAST_INVALID_INPUT|DIVIDE_BY_ZERO|not a Parquet file|CANNOT_READ_FILE_FOOTER|No FileSystem for"
        if isinstance(error, AnalysisException) or re.search(bad_input, str(error)):
            raise InputError(f"cannot {doing}: {cause_of(error)}") from None
        raise
