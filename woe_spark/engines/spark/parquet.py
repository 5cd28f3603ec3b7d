"""A Parquet path as a source: one frame of all its files, whatever their schemas."""

import logging
import re
from collections.abc import Mapping
from functools import reduce
from typing import Any

import pyarrow as pa
from pyspark.sql.types import StringType, StructField, StructType

from woe_spark.config.options import ReadOptions
from woe_spark.engines.listing import Listing, literal_path
from woe_spark.engines.spark.direct import DirectFeed
from woe_spark.engines.spark.foreign import REFUSED_TYPES, read_foreign
from woe_spark.engines.spark.frame import (
    FrameSource,
    filtered,
    kind_of_spark_type,
)
from woe_spark.engines.spark.plans import (
    VERIFY_CHECKSUMS,
    PlainParquet,
    is_read_by_name,
    require_plain_reading,
)
from woe_spark.engines.spark.session import checked, is_classic
from woe_spark.formats.dialects import SPARK
from woe_spark.kernel.columns.values import Kind, family
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.limits import MAX_SCHEMAS
from woe_spark.kernel.readers.parquet import LeaveToSpark

log = logging.getLogger("woe_spark")


class SparkParquetSource(FrameSource):
    def __init__(
        self,
        spark: Any,
        listing: Listing,
        sizes: Mapping[str, int],
        options: ReadOptions,
        direct: bool,
    ) -> None:
        """With `direct`, pyarrow may open the files itself."""
        self._obstacle = ""
        self._times_of_day: list[str] = []
        try:
            parts = _read_parts(spark, listing)
        except Exception as error:
            if not re.search(REFUSED_TYPES, str(error)):
                raise
            log.info("%s has a type that Spark cannot read, so pyarrow decodes it", listing.path)
            frame, self._times_of_day = read_foreign(spark, listing, direct)
            parts, self._obstacle = [frame], "Spark cannot open its files"
        if len(parts) > 1:
            self._obstacle = "the types of its columns differ between files"
        super().__init__(filtered(_union(parts), options.where), options.reader, listing.path)
        self._listing, self._sizes, self._is_filtered = listing, sizes, bool(options.where)

    def kind(self, column: str) -> Kind:
        return "date" if column in self._times_of_day else super().kind(column)

    def files(self) -> list[str]:
        return self._listing.files

    def _open_direct_feed(self) -> DirectFeed:
        """This frame was made here, so its plan need not be looked at, and Connect gains too."""
        if self._obstacle:
            raise LeaveToSpark(self._obstacle)
        if self._is_filtered and is_classic(self.frame.sparkSession):
            return super()._open_direct_feed()  # which can tell a filter on partitions alone
        require_plain_reading(self.frame, self.names)
        partitions = self._listing.partitions
        stored = {
            field.name: field.name
            for field in self.frame.schema.fields
            if field.name not in partitions and is_read_by_name(field.metadata)
        }
        plain = PlainParquet(self.frame, stored, partitions, not self._is_filtered, len(self.names))
        sizes = None if self._is_filtered else self._sizes
        return DirectFeed(plain, self.name, self._reader == "arrow", sizes)


def _read_parts(spark: Any, listing: Listing) -> list[Any]:
    """One frame with every file's columns; or, where types differ, one for each run of like files."""
    if whole := _merged(spark, [listing.path], None, listing.partitions):
        return [whole]
    parts, pending = [], [listing.files]
    while pending:
        files = pending.pop()
        if frame := _merged(
            spark, list(map(literal_path, files)), listing.base, listing.partitions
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


def verifying_reader(spark: Any) -> Any:
    """Spark writes a checksum on each Parquet page, but does not look at it unless it is asked."""
    return spark.read.option(VERIFY_CHECKSUMS, True)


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
