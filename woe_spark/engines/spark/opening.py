"""Open a DataFrame, a catalog table or a path as a source."""

from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import urlsplit

from woe_spark.bins.values import Kind
from woe_spark.config.options import ReadOptions
from woe_spark.engines.spark.csv import CsvSource
from woe_spark.engines.spark.frame import FrameSource, filtered
from woe_spark.engines.spark.listing import is_parquet, list_files, table_log
from woe_spark.engines.spark.parquet import ParquetSource
from woe_spark.engines.spark.session import checked, input_errors
from woe_spark.errors import InputError, cause_of


def open_table(spark: Any, name: str, where: str | None) -> FrameSource:
    with input_errors(f"read the table {name}"):
        return FrameSource(filtered(spark.table(name), where), f"table {name}")


def open_path(
    spark: Any,
    path: str,
    options: ReadOptions,
    required: Collection[str],
    wanted: Mapping[str, Kind],
) -> FrameSource | CsvSource:
    with input_errors(f"read {path}"):
        listing = list_files(spark, path)
        if not is_parquet(spark, listing):
            return CsvSource(spark, listing, options, required, wanted)
        if table := table_log(spark, listing):
            return FrameSource(filtered(_read_delta(spark, path, *table), options.where), path)
        return ParquetSource(spark, listing, options.where, options.reader)


def _read_delta(spark: Any, path: str, table_format: str, root: str) -> Any:
    """As loose Parquet, such a table would show rows that were deleted."""
    advice = "read it with --table, or pass its DataFrame"
    if table_format == "Delta":
        try:
            return checked(spark.read.format("delta").load(path))
        except Exception as error:
            advice = f"give its root folder to a Spark that has Delta Lake ({cause_of(error)})"
    raise InputError(
        f"{path} belongs to the {table_format} table at {urlsplit(root).path}; {advice}"
    )
