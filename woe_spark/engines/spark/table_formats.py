"""Delta, Hudi and Iceberg tables. Read as loose Parquet, they would show rows that were deleted."""

from typing import Any
from urllib.parse import unquote, urlsplit

from pyspark.errors import AnalysisException

from woe_spark.engines.spark.hadoop import hadoop_location
from woe_spark.engines.spark.session import checked, is_classic
from woe_spark.kernel.errors import InputError, cause_of
from woe_spark.kernel.readers.files import path_of
from woe_spark.storage.location import ArrowLocation

# The folder that marks each format, and how a file in it must end.
_LOGS = {
    "Delta": ("_delta_log", ""),
    "Hudi": (".hoodie", ""),
    "Iceberg": ("metadata", ".metadata.json"),
}


def folders_above(uri: str) -> list[str]:
    folders = [unquote(uri)]
    for _ in range(path_of(uri).count("/")):
        folders.append(folders[-1].rpartition("/")[0])
    return folders[1:]


def read_table_at(spark: Any, path: str, roots: list[str]) -> Any:
    """The rows at `path`, if one of `roots` is the root of a table; otherwise None."""
    for root in roots:
        for table_format, (log, ending) in _LOGS.items():
            if _has_log(spark, f"{root.rstrip('/')}/{log}", ending):
                return _read(spark, path, table_format, root)
    return None


def _read(spark: Any, path: str, table_format: str, root: str) -> Any:
    advice = "read it with --table, or pass its DataFrame"
    if table_format == "Delta":
        try:
            return checked(spark.read.format("delta").load(path))
        except Exception as error:
            advice = f"give its root folder to a Spark that has Delta Lake ({cause_of(error)})"
    raise InputError(
        f"{path} belongs to the {table_format} table at {urlsplit(root).path}; {advice}"
    )


def _has_log(spark: Any, uri: str, ending: str) -> bool:
    try:
        if is_classic(spark):
            is_local = uri.startswith("file:")
            names = (ArrowLocation.local(uri) if is_local else hadoop_location(spark, uri)).names()
        else:
            names = spark.read.text(uri).inputFiles()
    except (OSError, AnalysisException):
        return False
    return names is not None and (not ending or any(name.endswith(ending) for name in names))
