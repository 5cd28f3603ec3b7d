"""Write a job's Parquet data set: encoded on the executors, or else by Spark's writer."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import Observation, functions, types
from pyspark.sql.pandas.types import from_arrow_type

from woe_spark.engines.interface import Transform
from woe_spark.engines.listing import without_patterns
from woe_spark.engines.spark import runner
from woe_spark.engines.spark.arrow_types import arrow_type
from woe_spark.engines.spark.internals import driver_heap_bytes, hadoop_settings
from woe_spark.engines.spark.session import cores, input_errors, is_classic, is_local
from woe_spark.engines.spark.supplying import file_sizes
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.parquet import LeaveToSpark
from woe_spark.kernel.readers.text_rows import WRITE_SEPARATOR
from woe_spark.kernel.tasks.running import Tables
from woe_spark.kernel.tasks.transform_work import FileStyle, Written
from woe_spark.kernel.tasks.writing_work import ROWS_DDL, add_up_reports, write_as_rows
from woe_spark.storage.location import Location

_WIDE_COLUMNS = 1000
_HEAP_BYTES_PER_COLUMN = 150_000
_READ_ROWS = "spark.sql.parquet.columnarReaderBatchSize"
_RENAMES_AT_ONCE = 16
_CODECS = {"uncompressed": "none"} | {name: name for name in ("none", "snappy", "gzip", "zstd")}
_ENCRYPTS = "parquet.crypto.factory.class"


def write_on_executors(
    tasks: Any, tables: Tables, transform: Transform, kept: types.StructType, folder: Location
) -> Written:
    """Each task encodes one file. Spark stores its bytes, and commits just one attempt of each task."""
    spark, parts, observation = tasks.sparkSession, folder / "_parts", Observation()
    work = transform.work(pa.schema({field.name: arrow_type(field) for field in kept}))
    added = list(work.schema)[len(kept) :]
    schema = types.StructType(
        [*kept, *(types.StructField(c.name, from_arrow_type(c.type)) for c in added)]
    )
    task = partial(write_as_rows, work, partial(tables, transform.columns), _style(spark, schema))
    rows = runner.map_batches(tasks, task, ROWS_DDL)
    rows = rows.observe(observation, functions.expr("to_json(collect_list(report)) AS reports"))
    writer = rows.selectExpr("STRING(bytes)").write.option("maxRecordsPerFile", 0)
    with input_errors("transform the input"):
        writer.text(parts.uri, compression="none", lineSep=WRITE_SEPARATOR)
    try:
        written, size = add_up_reports(json.loads(observation.get["reports"]))
        names = require_shared(parts, folder)
        if size != sum(file_sizes(spark, without_patterns(parts.uri)).values()):
            raise LeaveToSpark("Spark's text writer did not store the bytes as they were")
        with ThreadPoolExecutor(_RENAMES_AT_ONCE) as pool:
            list(pool.map(partial(_publish, parts), names))
    finally:
        parts.delete()
    return written


def _style(spark: Any, schema: types.StructType) -> FileStyle:
    """As the session's own writer would write it, for the sake of whatever reads it next."""
    setting = spark.conf.get
    if is_classic(spark):
        encrypts = hadoop_settings(spark).get(_ENCRYPTS)
    else:
        encrypts = setting(_ENCRYPTS, None) or setting(f"spark.hadoop.{_ENCRYPTS}", None)
    if encrypts:
        raise LeaveToSpark("the session encrypts Parquet files")
    codec = setting("spark.sql.parquet.compression.codec").lower()
    if codec not in _CODECS:
        raise LeaveToSpark(f"the session compresses Parquet with {codec}")
    kinds = {field.dataType.typeName() for field in schema}
    instants = (
        setting("spark.sql.parquet.outputTimestampType").upper() if "timestamp" in kinds else ""
    )
    # pyarrow has one setting for both kinds of timestamp.
    if instants == "TIMESTAMP_MILLIS" or (instants == "INT96" and "timestamp_ntz" in kinds):
        raise LeaveToSpark(f"the session writes timestamps as {instants}")
    # These give a reader the exact types, and the calendar.
    footer = {
        "org.apache.spark.sql.parquet.row.metadata": schema.json(),
        "org.apache.spark.version": spark.version,
    }
    return FileStyle(footer, _CODECS[codec], instants == "INT96")


def _publish(parts: Location, name: str) -> None:
    if not name.startswith((".", "_temporary")):
        (parts / name).rename(parts.parent / re.sub(r"\.txt$", ".parquet", name))


def require_shared(folder: Location, output: Location) -> list[str]:
    """The names in a folder that Spark has written rows to."""
    names = folder.names() or []
    if not any(name.startswith("part-") for name in names):
        raise InputError(
            f"Spark wrote to another machine's {output.parent}; use a path that both share"
        )
    return names


def write_parquet(frame: Any, uri: str) -> None:
    """Within a small heap, though each task holds buffers for every column that it reads and writes."""
    spark, width = frame.sparkSession, len(frame.columns)
    if width <= _WIDE_COLUMNS or not is_local(spark):
        frame.write.mode("append").parquet(uri)
        return
    # In local mode, all tasks share the driver's heap.
    fitting = max(1, driver_heap_bytes(spark) // (width * _HEAP_BYTES_PER_COLUMN))
    writer = (frame.coalesce(fitting) if fitting < cores(spark) else frame).write
    before = spark.conf.get(_READ_ROWS)
    spark.conf.set(_READ_ROWS, 256)
    try:
        writer.option("parquet.block.size", 16 << 20).mode("append").parquet(uri)
    finally:
        spark.conf.set(_READ_ROWS, before)
