"""The one schema of many Parquet files, with the types that Spark would give their columns."""

from collections import Counter
from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from woe_spark.kernel.columns.values import family, kind_of_type
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.files import shown
from woe_spark.kernel.readers.parquet import refusing_damage

_WIDENED = {
    pa.null(): pa.int32(),
    pa.float16(): pa.float32(),
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
    pa.large_string(): pa.string(),
    pa.string_view(): pa.string(),
    pa.date64(): pa.date32(),
}


def stored_schema(uri: str, file: pa.NativeFile) -> tuple[pa.Schema, int]:
    """A file's columns, and its number of rows."""
    with refusing_damage(uri):
        metadata = pq.read_metadata(file)
        return plain_schema(uri, metadata), metadata.num_rows


def plain_schema(uri: str, metadata: pq.FileMetaData) -> pa.Schema:
    schema = metadata.schema.to_arrow_schema()
    if twins := [name for name, n in Counter(map(str.lower, schema.names)).items() if n > 1]:
        raise InputError(f"{shown(uri)} has more than one column called {twins[0]!r}")
    types = dict(zip(schema.names, map(_plain_type, schema.types)))
    if any(map(pa.types.is_timestamp, types.values())):
        for column in map(metadata.schema.column, range(metadata.num_columns)):
            # Spark's own timestamps are instants, though the file does not say so.
            if column.physical_type == "INT96" and column.path in types:
                types[column.path] = pa.timestamp("us", "UTC")
    return pa.schema(types)


def merge_schemas(
    schemas: Sequence[pa.Schema], has_values: Callable[[pa.Field], bool] = lambda column: True
) -> tuple[pa.Schema, list[str]]:
    """The merged schema, and its times of day, which are passed on as text: Spark has no such type.

    Names ignore case. Numbers of different types become doubles, and a type gives way if it
    `has_values` in no file.
    """
    found: dict[str, list[pa.Field]] = {}
    for schema in schemas:
        for column in schema:
            found.setdefault(column.name.lower(), []).append(column)
    types = {columns[0].name: _common_type(columns, has_values) for columns in found.values()}
    times = [name for name, arrow_type in types.items() if pa.types.is_time(arrow_type)]
    return pa.schema(types | dict.fromkeys(times, pa.string())), times


def _plain_type(arrow_type: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(arrow_type):
        return _plain_type(arrow_type.value_type)
    if isinstance(arrow_type, pa.BaseExtensionType):
        return _plain_type(arrow_type.storage_type)
    if pa.types.is_timestamp(arrow_type):
        return pa.timestamp("us", arrow_type.tz and "UTC")
    if pa.types.is_duration(arrow_type):
        return pa.int64()
    return _WIDENED.get(arrow_type, arrow_type)


def _common_type(columns: list[pa.Field], has_values: Callable[[pa.Field], bool]) -> pa.DataType:
    types = {column.type for column in columns}
    if len(types) > 1 and len({family(kind_of_type(found)) for found in types}) > 1:
        types = {column.type for column in set(columns) if has_values(column)} or {pa.string()}
    if len(types) == 1:
        return types.pop()
    if all(map(pa.types.is_integer, types)):
        return pa.int64()
    if all(map(pa.types.is_decimal128, types)) and len({found.scale for found in types}) == 1:
        return max(types, key=lambda found: found.precision)
    if {family(kind_of_type(found)) for found in types} == {"number"}:
        return pa.float64()
    if all(pa.types.is_timestamp(found) or pa.types.is_date(found) for found in types):
        return pa.timestamp("us", "UTC" if pa.timestamp("us", "UTC") in types else None)
    names = sorted(map(str, types))
    raise InputError(
        f"column {columns[0].name!r} is {names[0]} in some files and {names[-1]} in others"
    )
