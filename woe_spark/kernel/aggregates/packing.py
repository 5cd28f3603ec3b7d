"""Counts as rows of JSON and raw doubles: for the trip to the driver. They are never stored so."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from woe_spark.kernel.aggregates.categories import CategoryCounts, Skipped
from woe_spark.kernel.aggregates.cells import Cells
from woe_spark.kernel.aggregates.date_orders import DateOrders
from woe_spark.kernel.aggregates.notation import Notation
from woe_spark.kernel.aggregates.numbers import EdgeCounts, NumberCounts, WindowCounts
from woe_spark.kernel.aggregates.slots import SlotCounts
from woe_spark.kernel.aggregates.target import RowCounts

PACKED_DDL = "key int, layout string, numbers binary"
_KNOWN = (
    CategoryCounts,
    Cells,
    DateOrders,
    EdgeCounts,
    Notation,
    NumberCounts,
    RowCounts,
    Skipped,
    SlotCounts,
    WindowCounts,
)


def pack(items: Mapping[int, Any]) -> pa.RecordBatch:
    layouts, numbers = [], []
    for item in items.values():
        arrays: list[bytes] = []
        layouts.append(json.dumps(_describe(item, arrays)))
        numbers.append(b"".join(arrays))
    schema = pa.schema({"key": pa.int32(), "layout": pa.string(), "numbers": pa.binary()})
    return pa.record_batch([list(items), layouts, numbers], schema=schema)


def unpack(rows: Iterable[tuple[int, str, bytes]], *more_types: type) -> Iterator[tuple[int, Any]]:
    types = {kind.__name__: kind for kind in (*_KNOWN, *more_types)}
    for key, layout, numbers in rows:
        yield key, _rebuild(json.loads(layout), pa.BufferReader(bytes(numbers)), types)


def rows_of(packed: pa.RecordBatch | pa.Table) -> Iterator[tuple[int, str, bytes]]:
    return zip(*(column.to_pylist() for column in packed.columns))


def _describe(item: Any, arrays: list[bytes]) -> Any:
    if isinstance(item, np.ndarray):
        arrays.append(item.astype("<f8", copy=False).tobytes())
        return {"array": item.shape}
    if is_dataclass(item):
        # Not `fields`, which finds none once Spark 3.5 has pickled the class by value.
        values = {
            name: _describe(getattr(item, name), arrays) for name in item.__dataclass_fields__
        }
        return {type(item).__name__: values}
    if isinstance(item, dict):
        return {"dict": item}
    return [_describe(part, arrays) for part in item] if isinstance(item, tuple | list) else item


def _rebuild(layout: Any, numbers: pa.BufferReader, types: Mapping[str, type]) -> Any:
    if isinstance(layout, list):
        return tuple(_rebuild(part, numbers, types) for part in layout)
    if not isinstance(layout, dict):
        return layout
    ((name, content),) = layout.items()
    if name == "array":
        return np.frombuffer(numbers.read(8 * int(np.prod(content))), "<f8").reshape(content)
    if name == "dict":
        return content
    return types[name](**{key: _rebuild(part, numbers, types) for key, part in content.items()})
