"""Spark supplies the bytes of files that only Hadoop can open."""

import math
import re
from collections.abc import Mapping
from typing import Any

from woe_spark.engines.listing import literal_path
from woe_spark.engines.spark.internals import session_with
from woe_spark.engines.spark.session import cores, is_classic, task_count
from woe_spark.kernel.readers.files import shown
from woe_spark.kernel.readers.parquet import LeaveToSpark
from woe_spark.kernel.readers.text_rows import READ_SEPARATOR

MOST_FILE_BYTES = 512 << 20  # a Python worker holds a file whole
_SPLIT_BYTES = 128 << 20  # what Spark's reader gives a task
_COLUMNS_FOR_EACH_NEEDED = 4
_UNPACKED_BY_HADOOP = re.compile(r"\.(gz|gzip|bz2|deflate|lz4|lzo|snappy|zst|zstd)$", re.IGNORECASE)


def require_gain(spark: Any, sizes: Mapping[str, int], needed: int, width: int) -> None:
    """Raises LeaveToSpark where whole files cost more than Spark's reading of the `needed` columns."""
    if not is_classic(spark):
        raise LeaveToSpark("Spark Connect cannot supply the bytes of remote files")
    if needed * _COLUMNS_FOR_EACH_NEEDED < width:
        raise LeaveToSpark(f"it needs only {needed:,} of the {width:,} columns of remote files")
    largest = max(sizes, key=sizes.__getitem__)
    if sizes[largest] > MOST_FILE_BYTES:
        raise LeaveToSpark(f"{shown(largest)} is remote, and over {MOST_FILE_BYTES >> 20} MB")
    if min(cores(spark), sum(sizes.values()) // _SPLIT_BYTES) > 2 * len(sizes):
        raise LeaveToSpark("its remote files are too few for the cluster's cores")
    if packed := next(filter(_UNPACKED_BY_HADOOP.search, sizes), None):
        raise LeaveToSpark(f"Hadoop would unpack {shown(packed)}, for its name")


def file_bytes(spark: Any, sizes: Mapping[str, int], n_tasks: int) -> Any:
    """Rows for `joined_files`. Each file is whole and in order, in one of up to `n_tasks` tasks."""
    # Spark's packing leaves tasks uneven, so it makes small parts for `coalesce` to share out.
    part_bytes = max(*sizes.values(), math.ceil(sum(sizes.values()) / n_tasks / 8))
    own = session_with(
        spark,
        {
            "spark.sql.files.maxPartitionBytes": part_bytes,
            "spark.sql.files.openCostInBytes": part_bytes // 64,
            "spark.sql.files.minPartitionNum": 1,
            "spark.sql.files.ignoreCorruptFiles": False,
            "spark.sql.execution.arrow.maxRecordsPerBatch": 64,
            "spark.sql.sources.parallelPartitionDiscovery.parallelism": task_count(spark),
        },
    )
    paths = list(map(literal_path, sizes))
    rows = own.read.text(paths, lineSep=READ_SEPARATOR, recursiveFileLookup=True)
    columns = "_metadata.file_path", "_metadata.file_size", "BINARY(value) AS bytes"
    return rows.selectExpr(*columns).coalesce(n_tasks)


def file_sizes(spark: Any, path: str) -> dict[str, int]:
    """By URI, the files under a path that have any bytes. None is opened."""
    found = spark.read.format("binaryFile").load(path).where("length > 0")
    return dict(found.select("_metadata.file_path", "length").collect())
