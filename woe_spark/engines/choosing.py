"""Tell what `data` and paths are, and open them with the right engine. Spark loads only if needed."""

import os
import re
import sys
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pydantic import BaseModel

from woe_spark.config.options import ReadOptions
from woe_spark.engines.pandas import PandasSource
from woe_spark.kernel.errors import InputError, refuse, unknown
from woe_spark.kernel.readers.expected import Expected
from woe_spark.storage.location import ArrowLocation, Location

PathLike = str | os.PathLike[str]
_CSV_OPTIONS: tuple[str, ...] = ("sep", "header", "escape")


@dataclass(frozen=True)
class Table:
    """A table in Spark's catalog."""

    name: str


def open_source(
    data: Any,
    spark: Any,
    options: ReadOptions,
    expected: Expected,
) -> Any:
    if isinstance(data, pd.DataFrame):
        if options.where:
            raise InputError("where is Spark SQL; filter a pandas DataFrame before passing it")
        return PandasSource(data, options.encoding)
    if not isinstance(data, str | os.PathLike | Table) and not hasattr(data, "mapInArrow"):
        raise InputError(
            f"data should be a Spark DataFrame, a pandas DataFrame or a path, not {type(data).__name__}"
        )
    from woe_spark.engines.spark import frame, opening, session

    if isinstance(data, Table):
        return opening.open_table(session.get_session(spark), data.name, options.where)
    if not isinstance(data, str | os.PathLike):
        return frame.FrameSource(frame.filtered(data, options.where))
    path = os.path.expanduser(data)  # noqa: PTH111 - a Path would fold the slashes of a URI
    return opening.open_path(session.get_session(spark), path, options, expected)


def csv_only(options: BaseModel, source: Any) -> list[str]:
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
    refuse(problems + [f"{len(absent) - 20:,} more columns are absent"] * (len(absent) > 20))


def locate(path: PathLike, spark: Any = None) -> Location:
    """A path as the Spark session in use would read it. A plain path starts no session."""
    text = os.fspath(path)
    if not text:
        raise InputError("a path cannot be empty")
    is_remote = bool(re.match(r"(?!file:)[a-z][a-z0-9+.-]+:/", text))
    if text.startswith("file:") or not (is_remote or "pyspark" in sys.modules):
        return ArrowLocation.local(text)
    from woe_spark.engines.spark import hadoop, session

    spark = session.get_session(spark) if is_remote else spark or session.active_session()
    if spark and session.is_classic(spark):
        return hadoop.hadoop_location(spark, text)
    return ArrowLocation.remote(text) if is_remote else ArrowLocation.local(text)
