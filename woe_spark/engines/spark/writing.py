"""Write a job's Parquet data set, within a small heap however wide it is."""

from typing import Any

from woe_spark.engines.spark.session import cores, is_local

_WIDE_COLUMNS = 1000
_HEAP_BYTES_PER_COLUMN = 150_000
_READ_ROWS = "spark.sql.parquet.columnarReaderBatchSize"


def write_parquet(frame: Any, uri: str) -> None:
    """Each task holds buffers for every column that it reads and writes."""
    spark, width = frame.sparkSession, len(frame.columns)
    if width <= _WIDE_COLUMNS or not is_local(spark):
        frame.write.mode("append").parquet(uri)
        return
    # In local mode, all tasks share the driver's heap.
    heap = spark._jvm.java.lang.Runtime.getRuntime().maxMemory()
    fitting = max(1, heap // (width * _HEAP_BYTES_PER_COLUMN))
    writer = (frame.coalesce(fitting) if fitting < cores(spark) else frame).write
    before = spark.conf.get(_READ_ROWS)
    spark.conf.set(_READ_ROWS, 256)
    try:
        writer.option("parquet.block.size", 16 << 20).mode("append").parquet(uri)
    finally:
        spark.conf.set(_READ_ROWS, before)
