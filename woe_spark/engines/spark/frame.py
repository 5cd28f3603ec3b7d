"""Any Spark DataFrame as a source."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

from pyspark.sql import types

from woe_spark.engines.spark import runner
from woe_spark.engines.spark.session import checked, input_errors, reads_columns_apart, task_count
from woe_spark.engines.spark.transform import transform
from woe_spark.formats.dialects import SPARK
from woe_spark.kernel import tasks
from woe_spark.kernel.aggregates.scan import Hints, Results, Scan
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.columns.values import Kind, family
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.batches import Stacked

log = logging.getLogger("woe_spark")

COLUMNS_PER_TASK = 256  # more, and a row no longer fits the processor's cache


class FrameSource:
    is_csv = False

    def __init__(self, frame: Any, name: str = "Spark DataFrame") -> None:
        self.frame, self.name = frame, name
        self.types = {field.name: field.dataType for field in frame.schema.fields}
        self.names = list(self.types)
        self._times = Counter(field.name.lower() for field in frame.schema.fields)

    def kind(self, column: str) -> Kind:
        if self._times[column.lower()] > 1:
            raise InputError(f"more than one column is called {column!r}, as Spark ignores case")
        return kind_of_spark_type(self.types[column])

    def hints(self, column: str) -> Hints:
        return Hints()

    def frame_to_keep(self) -> Any:
        """The rows as a transform passes them on."""
        return self.frame

    def files(self) -> list[str]:
        """The files behind the rows, as far as Spark knows them."""
        return self.frame.inputFiles()

    def scan(self, scan: Scan) -> Results:
        if self.frame.isStreaming:
            raise InputError("a streaming DataFrame cannot be counted; read it as a batch")
        log.info("scanning %s with Spark's reader", self.name)
        groups = math.ceil(len(scan.aggregates) / COLUMNS_PER_TASK)
        if groups < 2 or not reads_columns_apart(self.frame):
            groups = 1
        # At least two: Spark runs a union of single partitions as one task.
        n_tasks = max(2, math.ceil(task_count(self.frame.sparkSession) / groups))
        parts = (self._start(part, n_tasks) for part in scan.split(groups))
        packed = reduce(lambda left, right: left.union(right), parts)
        return runner.finish(packed, n_tasks, len(scan.aggregates))

    def _start(self, scan: Scan, n_tasks: int) -> Any:
        # Spark hands arrays to Arrow about twice as fast as the same values in columns.
        layout = Stacked([], [], [])
        categorical = scan.categorical
        for name in scan.columns:
            kind = family(self.kind(name))
            if name in categorical and self._may_be_long(name):
                kind = "integer"
            {"number": layout.numbers, "text": layout.texts}.get(kind, layout.others).append(name)
        arrays = [
            f"CAST(array({', '.join(f'{cast}({SPARK.name(name)})' for name in names)}) AS array<{cast}>)"
            for cast, names in (("double", layout.numbers), ("binary", layout.texts))
        ]
        columns = [*arrays, *map(self._for_arrow, layout.others)]
        rows = self.frame.selectExpr(*(f"{sql} AS c{i}" for i, sql in enumerate(columns)))
        return runner.start(rows.coalesce(n_tasks), partial(tasks.count_frame, scan, layout))

    def transform(self, variables: Sequence[Variable], encode: str, keep: list[str] | None) -> Any:
        kinds = {variable.name: self.kind(variable.column) for variable in variables}
        return transform(self.frame, variables, kinds, encode, keep)

    def _may_be_long(self, name: str) -> bool:
        return self.kind(name) == "integer" and self.types[name].typeName() in ("long", "decimal")

    def _for_arrow(self, name: str) -> str:
        column = SPARK.name(name)
        if self.kind(name) == "empty":
            return f"STRING({column})"
        # A timestamp's month is the one in the session's time zone.
        return f"DATE({column})" if self.types[name].typeName().startswith("timestamp") else column


def filtered(frame: Any, where: str | None) -> Any:
    if not where:
        return frame
    with input_errors(f"apply where {where!r}"):
        return checked(frame.where(where))


def kind_of_spark_type(data_type: types.DataType) -> Kind:
    if isinstance(data_type, types.IntegralType) or getattr(data_type, "scale", None) == 0:
        return "integer"
    if isinstance(data_type, types.NumericType):
        return "float32" if isinstance(data_type, types.FloatType) else "number"
    if isinstance(data_type, types.StringType | types.CharType | types.VarcharType):
        return "text"
    if isinstance(data_type, types.BooleanType):
        return "boolean"
    if isinstance(data_type, types.NullType):
        return "empty"
    return (
        "date"
        if data_type.typeName().startswith(("date", "time", "daytime", "yearmonth"))
        else "other"
    )
