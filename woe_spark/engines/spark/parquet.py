"""A Parquet path as a source, decoded on the executors wherever that is safe."""

import logging
import re
from functools import reduce
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyspark.sql.types import StringType, StructField, StructType

from woe_spark.engines.listing import Listing
from woe_spark.engines.spark import runner
from woe_spark.engines.spark.foreign import REFUSED_TYPES, read_foreign
from woe_spark.engines.spark.frame import (
    FrameSource,
    filtered,
    kind_of_spark_type,
)
from woe_spark.engines.spark.session import checked, task_count
from woe_spark.formats.dialects import SPARK
from woe_spark.kernel.aggregates.scan import Scan, States
from woe_spark.kernel.columns.values import Kind, family
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.limits import MAX_SCHEMAS
from woe_spark.kernel.readers.parquet import LeaveToSpark
from woe_spark.kernel.tasks.parquet_work import ParquetRows, ParquetWork, plan_tasks

log = logging.getLogger("woe_spark")

_PLAIN_TYPES = {"byte", "short", "integer", "long", "float", "double", "decimal"} | {
    "string",
    "boolean",
    "date",
}


class SparkParquetSource(FrameSource):
    def __init__(self, spark: Any, listing: Listing, where: str | None, direct: bool) -> None:
        self._times_of_day: list[str] = []
        try:
            parts = _read_parts(spark, listing)
        except Exception as error:
            if not re.search(REFUSED_TYPES, str(error)):
                raise
            log.info("%s has a type that Spark cannot read, so pyarrow decodes it", listing.path)
            frame, self._times_of_day = read_foreign(spark, listing, direct)
            parts = [frame]
        super().__init__(filtered(_union(parts), where), listing.path)
        self._listing = listing
        self._direct = direct and not where and len(parts) == 1

    def kind(self, column: str) -> Kind:
        return "date" if column in self._times_of_day else super().kind(column)

    def files(self) -> list[str]:
        return self._listing.files

    def scan(self, scan: Scan) -> States:
        if self._direct and all(map(self._is_plain, scan.columns)):
            log.info("scanning %s with pyarrow on the executors", self.name)
            work = self._plan(scan)
            numbers = runner.task_numbers(self.frame.sparkSession, work.n_tasks)
            try:
                return runner.run(numbers, work, work.rows.count, len(scan.aggregates))
            except LeaveToSpark as reason:
                log.info("leaving the files to Spark's reader: %s", reason)
                self._direct = False
        return super().scan(scan)

    def _is_plain(self, name: str) -> bool:
        return name not in self._listing.partitions and self.types[name].typeName() in _PLAIN_TYPES

    def _plan(self, scan: Scan) -> ParquetWork:
        files, most = self._listing.files, task_count(self.frame.sparkSession)
        groups, *shares = plan_tasks(scan, len(files), self._listing.size(), len(self.names), most)
        kinds = {name: self.kind(name) for name in scan.columns}
        return ParquetWork(scan.split(groups), ParquetRows(files, kinds, (), shares[0], shares[1]))


def _read_parts(spark: Any, listing: Listing) -> list[Any]:
    """One frame with every file's columns; or, where types differ, one for each run of like files."""
    if whole := _merged(spark, [listing.path], None, listing.partitions):
        return [whole]
    parts, pending = [], [listing.files]
    while pending:
        files = pending.pop()
        if frame := _merged(
            spark, list(map(_literal_path, files)), listing.base, listing.partitions
        ):
            parts.append(frame)
        elif len(parts) + len(pending) > MAX_SCHEMAS:
            raise InputError(
                f"the files of {listing.path} change type in over {MAX_SCHEMAS} places; "
                "rewrite them with one schema"
            )
        elif len(files) > 1:
            pending += [files[: len(files) // 2], files[len(files) // 2 :]]
    if not parts:
        raise InputError(f"{listing.path} has no rows: its files are empty")
    return parts


def _literal_path(uri: str) -> str:
    """A listed file as a path that Spark does not take for a pattern."""
    return re.sub(r"[][{}*?\\]", r"\\\g<0>", unquote(uri))


def verifying_reader(spark: Any) -> Any:
    """Spark writes a checksum on each Parquet page, but does not look at it unless it is asked."""
    return spark.read.option("parquet.page.verify-checksum.enabled", True)


def _merged(spark: Any, paths: list[str], base: str | None, partitions: dict[str, Any]) -> Any:
    reader = verifying_reader(spark).option("mergeSchema", True)
    reader = reader.option("basePath", base) if base else reader
    try:
        frame = checked(reader.parquet(*paths))
        if not partitions:
            return frame
        fields = [
            StructField(f.name, StringType()) if partitions.get(f.name) == pa.string() else f
            for f in frame.schema
        ]
        if all(field.dataType == found.dataType for field, found in zip(fields, frame.schema)):
            return frame
        return reader.schema(StructType(fields)).parquet(*paths)
    except Exception as error:
        # Spark 3.5 cannot merge in a file of no bytes, though it would skip it when reading.
        if not re.search("CANNOT_MERGE|length is too low: 0", str(error)):
            raise
        return None


def _union(parts: list[Any]) -> Any:
    """Numbers of different types become doubles. A type that only nulls have gives way."""
    if len(parts) == 1:
        return parts[0]
    types: dict[str, set[Any]] = {}
    for part in parts:
        for field in part.schema.fields:
            types.setdefault(field.name.lower(), set()).add(field.dataType)
    mixed = {
        name: _common_type(name, found, parts) for name, found in types.items() if len(found) > 1
    }

    def widened(part: Any) -> Any:
        quoted = {name: SPARK.name(name) for name in part.columns}
        return part.selectExpr(
            *(
                f"CAST({sql} AS {mixed[name.lower()]}) AS {sql}" if name.lower() in mixed else sql
                for name, sql in quoted.items()
            )
        )

    return reduce(lambda left, right: left.unionByName(right, True), map(widened, parts))


def _common_type(name: str, types: set[Any], parts: list[Any]) -> str:
    if len({family(kind_of_spark_type(found)) for found in types}) > 1:
        types = {
            field.dataType
            for part in parts
            for field in part.schema.fields
            if field.name.lower() == name and part.where(f"{SPARK.name(name)} IS NOT NULL").take(1)
        }
    names = sorted(found.simpleString() for found in types)
    if len(names) <= 1:
        return names[0] if names else "string"
    if set(names) <= {"tinyint", "smallint", "int", "bigint"}:
        return "bigint"
    if {family(kind_of_spark_type(found)) for found in types} == {"number"}:
        return "double"
    if set(names) <= {"date", "timestamp", "timestamp_ntz"}:
        return "timestamp"
    raise InputError(f"column {name!r} is {names[0]} in some files and {names[-1]} in others")
