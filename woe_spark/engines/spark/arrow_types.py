"""The Spark types that pyarrow reads and writes without any change."""

import pyarrow as pa
from pyspark.sql import types

from woe_spark.kernel.readers.parquet import LeaveToSpark

_ARROW_TYPES = {
    "boolean": pa.bool_(),
    "byte": pa.int8(),
    "short": pa.int16(),
    "integer": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "string": pa.string(),
    "binary": pa.binary(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
    "timestamp_ntz": pa.timestamp("us"),
}


def arrow_type(field: types.StructField) -> pa.DataType:
    found = field.dataType
    if isinstance(found, types.DecimalType):
        return pa.decimal128(found.precision, found.scale)
    if found.typeName() not in _ARROW_TYPES:
        raise LeaveToSpark(f"column {field.name!r} is of the type {found.typeName()}")
    return _ARROW_TYPES[found.typeName()]
