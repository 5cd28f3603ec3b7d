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

from woe_spark.engines.spark import runner
from woe_spark.engines.spark.listing import Listing
from woe_spark.engines.spark.session import task_count
from woe_spark.formats.dialects import SPARK
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.tasks import ForeignWork

# The last is where Spark 3.5 trips over a float16.
REFUSED_TYPES = (
    "PARQUET_TYPE_ILLEGAL|PARQUET_TYPE_NOT_SUPPORTED|UNSUPPORTED_TIME_TYPE|Illegal Parquet type"
    "|getLogicalTypeAnnotation"
)


def read_foreign(spark: Any, listing: Listing, reader: str) -> tuple[Any, list[str]]:
    """The rows, and the columns that are times of day. Spark gets those as text."""
    work, n_files = ForeignWork(listing.files, list(listing.partitions)), len(listing.files)
    if listing.opened_directly(reader):
        files = runner.task_numbers(spark, n_files, min(n_files, task_count(spark)))
    else:
        contents = spark.read.format("binaryFile").load(listing.path)
        files = contents.selectExpr("_metadata.file_path", "content")
    found = sorted(set(runner.run(files, work.schemas, senders=1, keys=1)[0]))
    schemas = [pa.ipc.read_schema(pa.py_buffer(b64decode(text))) for text in found]
    try:
        merged = pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"the files of {listing.path} differ in type: {error}") from None
    stored = [field for field in merged if field.name not in listing.partitions]
    schema = types.StructType([types.StructField(f.name, _spark_type(f)) for f in stored])
    for name in listing.partitions:
        schema.add(name, types.StringType())
    wanted = pa.schema({field.name: to_arrow_type(field.dataType) for field in schema})
    frame = runner.map_batches(files, partial(work.rows, wanted), schema)
    partitions = (
        f"CAST({SPARK.name(name)} AS {found.simpleString()}) AS {SPARK.name(name)}"
        for name, found in listing.partitions.items()
    )
    frame = frame.selectExpr(*(SPARK.name(field.name) for field in stored), *partitions)
    return frame, [field.name for field in stored if pa.types.is_time(field.type)]


def _spark_type(field: pa.Field) -> types.DataType:
    arrow_type = field.type
    if pa.types.is_time(arrow_type) or pa.types.is_null(arrow_type):
        return types.StringType()
    if pa.types.is_float16(arrow_type):
        return types.FloatType()
    if pa.types.is_unsigned_integer(arrow_type):
        return types.DecimalType(20) if arrow_type == pa.uint64() else types.LongType()
    try:
        return from_arrow_type(arrow_type, prefer_timestamp_ntz=True)
    except PySparkException:
        raise InputError(
            f"Spark cannot hold column {field.name!r}, which is {arrow_type}"
        ) from None
