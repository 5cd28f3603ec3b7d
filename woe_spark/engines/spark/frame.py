"""Any Spark DataFrame as a source."""

import logging
import math
from collections import Counter
from functools import partial, reduce
from typing import Any

from pyspark.sql import types

from woe_spark.engines.interface import StoredSource, Transform
from woe_spark.engines.spark import runner
from woe_spark.engines.spark.direct import DirectFeed
from woe_spark.engines.spark.plans import plain_parquet, reads_columns_apart
from woe_spark.engines.spark.session import checked, input_errors, task_count
from woe_spark.engines.spark.transform import transform_frame, write_counting_unseen
from woe_spark.formats.dialects import SPARK
from woe_spark.kernel.aggregates.scan import Scan, States
from woe_spark.kernel.columns.values import Kind, family
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.batches import Stacked
from woe_spark.kernel.readers.parquet import LeaveToSpark
from woe_spark.kernel.tasks.parquet_work import column_groups
from woe_spark.kernel.tasks.running import count_frame
from woe_spark.kernel.tasks.transform_work import Written
from woe_spark.storage.location import Location

log = logging.getLogger("woe_spark")


class FrameSource(StoredSource):
    """Its rows take the direct feed where they can. The general feed, Spark's reader, takes any."""

    def __init__(self, frame: Any, reader: str, name: str = "Spark DataFrame") -> None:
        self.frame, self.name, self._reader = frame, name, reader
        self.types = {field.name: field.dataType for field in frame.schema.fields}
        self.names = list(self.types)
        self._times = Counter(field.name.lower() for field in frame.schema.fields)
        self._direct: DirectFeed | None = None

    def kind(self, column: str) -> Kind:
        if self._times[column.lower()] > 1:
            raise InputError(f"more than one column is called {column!r}, as Spark ignores case")
        return kind_of_spark_type(self.types[column])

    def files(self) -> list[str]:
        return self.frame.inputFiles()

    def scan(self, scan: Scan) -> States:
        if self.frame.isStreaming:
            raise InputError("a streaming DataFrame cannot be counted; read it as a batch")
        try:
            return self._direct_feed().scan(scan, self._for_arrow)
        except LeaveToSpark as reason:
            log.info("scanning %s with Spark's reader: %s", self.name, reason)
        groups = column_groups(scan)
        if groups > 1 and not reads_columns_apart(self.frame):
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
        numbers = ", ".join(SPARK.cast(SPARK.name(name)) for name in layout.numbers)
        texts = ", ".join(f"BINARY({SPARK.name(name)})" for name in layout.texts)
        arrays = (
            f"CAST(array({numbers}) AS array<double>)",
            f"CAST(array({texts}) AS array<binary>)",
        )
        columns = [*arrays, *map(self._for_arrow, layout.others)]
        rows = self.frame.selectExpr(*(f"{sql} AS c{i}" for i, sql in enumerate(columns)))
        return runner.start(rows.coalesce(n_tasks), partial(count_frame, scan, layout))

    def transform(self, transform: Transform) -> Any:
        return transform_frame(self.frame, self.kind, transform)

    def write(self, transform: Transform, folder: Location) -> Written:
        try:
            return self._direct_feed().write(transform, folder)
        except LeaveToSpark as reason:
            log.info("transforming %s with Spark's reader and writer: %s", self.name, reason)
        return write_counting_unseen(self.frame, self.kind, transform, folder)

    def _direct_feed(self) -> DirectFeed:
        if self._reader == "spark":
            raise LeaveToSpark("reader is spark")
        self._direct = self._direct or self._open_direct_feed()
        return self._direct

    def _open_direct_feed(self) -> DirectFeed:
        return DirectFeed(plain_parquet(self.frame), self.name, self._reader == "arrow")

    def _may_be_long(self, name: str) -> bool:
        return self.kind(name) == "integer" and self.types[name].typeName() in ("long", "decimal")

    def _for_arrow(self, name: str) -> str:
        column = SPARK.name(name)
        if self.kind(name) == "empty":
            return SPARK.exact_text(column)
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
