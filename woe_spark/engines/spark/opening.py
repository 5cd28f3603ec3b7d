"""Open a DataFrame, a catalog table or a path as a source."""

from typing import Any

from woe_spark.config.options import ReadOptions
from woe_spark.engines.spark.csv import CsvSource
from woe_spark.engines.spark.frame import FrameSource, filtered
from woe_spark.engines.spark.listing import is_parquet, list_files, refuse_empty_files
from woe_spark.engines.spark.parquet import ParquetSource, verifying_reader
from woe_spark.engines.spark.session import input_errors
from woe_spark.engines.spark.table_formats import folders_above, read_table_at
from woe_spark.kernel.readers.expected import Expected


def open_table(spark: Any, name: str, where: str | None) -> FrameSource:
    with input_errors(f"read the table {name}"):
        return FrameSource(filtered(verifying_reader(spark).table(name), where), f"table {name}")


def open_path(
    spark: Any, path: str, options: ReadOptions, expected: Expected
) -> FrameSource | CsvSource:
    with input_errors(f"read {path}"):
        # Before the listing, which may find none of a table's files.
        table = read_table_at(spark, path, [path])
        if table is None:
            listing = list_files(spark, path, expected)
            if not is_parquet(spark, listing):
                return CsvSource(spark, listing, options, expected)
            table = read_table_at(spark, path, folders_above(listing.files[0]))
        if table is not None:
            return FrameSource(filtered(table, options.where), path)
        refuse_empty_files(spark, listing)
        return ParquetSource(spark, listing, options.where, options.reader)
