"""Tell what `data` and paths are, and pick the engine for them. Spark loads only if it is needed.

Only here is an active session looked for. From here on, engines and locations are passed along.
"""

import os
import sys
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pydantic import BaseModel

from woe_spark.config.options import ReadOptions
from woe_spark.engines.interface import Engine, Source
from woe_spark.engines.local.arrow import ArrowSource, PolarsSource
from woe_spark.engines.local.engine import LocalEngine
from woe_spark.engines.local.pandas import PandasSource
from woe_spark.kernel.errors import InputError, refuse, unknown
from woe_spark.kernel.readers.expected import Expected
from woe_spark.storage.location import ArrowLocation, Location, is_remote

PathLike = str | os.PathLike[str]

_CSV_OPTIONS: tuple[str, ...] = ("sep", "header", "escape")
# Where one of these is set, a plain path may mean HDFS.
_CLUSTER_VARIABLES = (
    "SPARK_HOME",
    "SPARK_CONF_DIR",
    "SPARK_REMOTE",
    "PYSPARK_SUBMIT_ARGS",
    "PYSPARK_GATEWAY_PORT",
    "HADOOP_HOME",
    "HADOOP_CONF_DIR",
    "YARN_CONF_DIR",
)


@dataclass(frozen=True)
class Table:
    """A table in Spark's catalog."""

    name: str


def runs_locally(options: ReadOptions, paths: Collection[str], is_table: bool = False) -> bool:
    """Whether the local engine is the one for these paths."""
    remote = next(filter(is_remote, paths), None)
    needs = {
        "a table": is_table,
        "where": bool(options.where),
        "reader = spark": options.reader == "spark",
        f"the path {remote}": remote is not None,
    }
    reason = next((what for what, is_there in needs.items() if is_there), None)
    if options.engine == "local" and reason:
        raise InputError(f"{reason} needs Spark, so engine cannot be local")
    if options.engine == "auto":
        return not (reason or _spark_is_at_hand())
    return options.engine == "local"


def is_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def spark_engine(spark: Any = None) -> Engine:
    """On the given session, else the active one, else a new one."""
    from woe_spark.engines.spark.engine import SparkEngine
    from woe_spark.engines.spark.session import get_session

    return SparkEngine(get_session(spark))


def open_source(data: Any, spark: Any, options: ReadOptions, expected: Expected) -> Source:
    """`spark` is a session, an engine that a job has already chosen, or None."""
    if not isinstance(data, str | os.PathLike | Table):
        return _open_frame(data, options)
    if isinstance(data, Table):
        return spark.open_table(data.name, options)
    path = os.path.expanduser(data)  # noqa: PTH111 - a Path would fold the slashes of a URI
    if isinstance(spark, Engine):
        engine = spark
    elif (spark is None or options.engine == "local") and runs_locally(options, [path]):
        engine = LocalEngine()
    else:
        engine = spark_engine(spark)
    return engine.open_path(path, options, expected)


def is_in_memory(data: Any) -> bool:
    """Whether `data` is a table that Spark has no part in."""
    return isinstance(data, pd.DataFrame) or (
        hasattr(type(data), "__arrow_c_stream__") and not _is_spark_frame(data)
    )


def _is_spark_frame(data: Any) -> bool:
    # Asked of the class, because a frame answers to the name of any of its columns.
    return hasattr(type(data), "mapInArrow") or hasattr(type(data), "to_spark")


def frame_columns(data: Any) -> set[str] | None:
    """The columns of a frame, which are known before it is opened."""
    names = (
        data.column_names if hasattr(type(data), "column_names") else getattr(data, "columns", None)
    )
    return None if names is None else set(map(str, names))


def locate(path: PathLike) -> Location:
    """A path as the Spark session in use would read it. A plain path starts no session."""
    text = os.fspath(path)
    if is_remote(text):
        return spark_engine().locate(text)
    if not text.startswith("file:") and (session := _active_session()):
        return spark_engine(session).locate(text)
    return ArrowLocation.local(text)


def unused_options(options: BaseModel, source: Source) -> list[str]:
    """The options that were given for reading CSV, if the source is not that."""
    given = [key for key in _CSV_OPTIONS if key in options.model_fields_set]
    return [] if source.is_csv else given


def warn_of_unused(options: Collection[str], source: str) -> None:
    if options:
        warnings.warn(f"{', '.join(options)} has no effect on {source}", stacklevel=4)


def require_columns(names: Collection[str], required: Collection[str]) -> None:
    present = set(names)
    absent = [name for name in required if name not in present]
    spare = present.difference(required) or present
    problems = [unknown("column", name, spare) for name in absent[:20]]
    if len(absent) > 20:
        problems.append(f"{len(absent) - 20:,} more columns are absent")
    refuse(problems)


def _open_frame(data: Any, options: ReadOptions) -> Source:
    sort = type(data)
    if _is_spark_frame(data):
        from woe_spark.engines.spark.engine import open_frame

        if options.engine == "local":
            raise InputError("a Spark DataFrame needs Spark, so engine cannot be local")
        return open_frame(data, options)
    if isinstance(data, pd.DataFrame):
        source: Source = PandasSource(data, options.encoding)
    elif not is_in_memory(data):
        raise InputError(
            f"data should be a path, or a Spark, pandas, Polars or Arrow table, not {sort.__name__}"
        )
    else:
        source = PolarsSource(data) if sort.__module__.startswith("polars.") else ArrowSource(data)
    if options.where:
        raise InputError(f"where is Spark SQL; filter a {source.name} before passing it")
    warn_of_unused(["engine"] if options.engine == "spark" else [], f"a {source.name}")
    return source


def _spark_is_at_hand() -> bool:
    return any(map(os.environ.get, _CLUSTER_VARIABLES)) or _active_session() is not None


def _active_session() -> Any:
    if "pyspark" not in sys.modules:
        return None
    from woe_spark.engines.spark.session import active_session

    return active_session()
