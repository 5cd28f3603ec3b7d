"""States as rows of JSON and raw doubles: for the trip to the driver. They are never stored so."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, is_dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from woe_spark.kernel.aggregates.categories import CategoryCounts, Skipped
from woe_spark.kernel.aggregates.cells import Cells
from woe_spark.kernel.aggregates.date_orders import DateOrders
from woe_spark.kernel.aggregates.moments import Likelihoods, Moments
from woe_spark.kernel.aggregates.notation import Notation
from woe_spark.kernel.aggregates.numbers import EdgeCounts, NumberCounts, WindowCounts
from woe_spark.kernel.aggregates.periods import PeriodCounts
from woe_spark.kernel.aggregates.rows import RowCounts
from woe_spark.kernel.aggregates.scores import ScoreCounts, ScorePairs
from woe_spark.kernel.aggregates.slots import SlotCounts
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.csv_types import CsvProfile, Header, Profile
from woe_spark.kernel.readers.parquet import LeaveToSpark

PACKED_DDL = "key int, layout string, numbers binary"


@dataclass(frozen=True)
class Trouble:
    """In place of a task's states: why the input is refused, or why it is left to Spark's reader."""

    refusal: str = ""
    fallback: str = ""

    def __add__(self, other: "Trouble") -> "Trouble":
        # The longest says most, and is the same in whichever order the tasks end.
        refusal = max(self.refusal, other.refusal, key=lambda text: (len(text), text))
        return Trouble(refusal, max(self.fallback, other.fallback))

    @classmethod
    def of(cls, error: InputError | LeaveToSpark) -> "Trouble":
        return cls(str(error)) if isinstance(error, InputError) else cls(fallback=str(error))

    def raise_any(self) -> None:
        if self.fallback:
            raise LeaveToSpark(self.fallback)
        if self.refusal:
            raise InputError(self.refusal)


# Every dataclass that a state is made of.
_TYPES = {
    kind.__name__: kind
    for kind in (
        CategoryCounts,
        Cells,
        CsvProfile,
        DateOrders,
        EdgeCounts,
        Header,
        Likelihoods,
        Moments,
        Notation,
        NumberCounts,
        PeriodCounts,
        Profile,
        RowCounts,
        ScoreCounts,
        ScorePairs,
        Skipped,
        SlotCounts,
        Trouble,
        WindowCounts,
    )
}

Row = tuple[int | None, str, bytes]


def pack(items: Sequence[tuple[int | None, Any]]) -> pa.RecordBatch:
    layouts, numbers = [], []
    for _, item in items:
        arrays: list[bytes] = []
        layouts.append(json.dumps(_describe(item, arrays)))
        numbers.append(b"".join(arrays))
    schema = pa.schema({"key": pa.int32(), "layout": pa.string(), "numbers": pa.binary()})
    return pa.record_batch([[key for key, _ in items], layouts, numbers], schema=schema)


def unpack(rows: Iterable[Row]) -> Iterator[tuple[int | None, Any]]:
    for key, layout, numbers in rows:
        yield key, _rebuild(json.loads(layout), pa.BufferReader(bytes(numbers)))


def rows_of(packed: pa.RecordBatch) -> Iterator[Row]:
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


def _rebuild(layout: Any, numbers: pa.BufferReader) -> Any:
    if isinstance(layout, list):
        return tuple(_rebuild(part, numbers) for part in layout)
    if not isinstance(layout, dict):
        return layout
    ((name, content),) = layout.items()
    if name == "array":
        return np.frombuffer(numbers.read(8 * int(np.prod(content))), "<f8").reshape(content)
    if name == "dict":
        return content
    return _TYPES[name](**{key: _rebuild(part, numbers) for key, part in content.items()})
