"""Parquet with a type that Spark refuses, such as pandas 2's nanosecond timestamp.

Spark cannot even open such a file, so pyarrow decodes it on the executors.
"""

from base64 import b64decode
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import types
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_type

from woe_spark.engines.listing import Listing
from woe_spark.engines.spark import runner
from woe_spark.engines.spark.session import task_count
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.parquet_schema import merge_schemas
from woe_spark.kernel.tasks.parquet_work import ForeignWork

# The last is where Spark 3.5 trips over a float16.
REFUSED_TYPES = (
    "PARQUET_TYPE_ILLEGAL|PARQUET_TYPE_NOT_SUPPORTED|UNSUPPORTED_TIME_TYPE|Illegal Parquet type"
    "|getLogicalTypeAnnotation"
)


def read_foreign(spark: Any, listing: Listing, direct: bool) -> tuple[Any, list[str]]:
    """The rows, and the columns that are times of day. Spark gets those as text."""
    work, n_files = ForeignWork(listing.files, list(listing.partitions)), len(listing.files)
    if direct:
        files = runner.task_numbers(spark, n_files, min(n_files, task_count(spark)))
    else:
        contents = spark.read.format("binaryFile").load(listing.path)
        files = contents.selectExpr("_metadata.file_path", "content")
    found = sorted(set(runner.run(files, work.schemas, senders=1, keys=1)[0]))
    schemas = [pa.ipc.read_schema(pa.py_buffer(b64decode(text))) for text in found]
    merged, times_of_day = merge_schemas(schemas)
    columns = dict(zip(merged.names, merged.types)) | listing.partitions
    schema = types.StructType([types.StructField(n, _spark_type(n, t)) for n, t in columns.items()])
    wanted = pa.schema({field.name: to_arrow_type(field.dataType) for field in schema})
    return runner.map_batches(files, partial(work.rows, wanted), schema), times_of_day


def _spark_type(name: str, arrow_type: pa.DataType) -> types.DataType:
    try:
        return from_arrow_type(arrow_type, prefer_timestamp_ntz=True)
    except PySparkException:
        raise InputError(f"Spark cannot hold column {name!r}, which is {arrow_type}") from None
