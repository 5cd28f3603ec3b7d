"""Bounds on memory, each measured in a process of its own."""

import subprocess
import sys
import textwrap

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import woe_spark as ws
from tests.helpers import write_parquet

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")

PEAK = "int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1024"
# Fits a path, then asks the same Python worker how much it has ever held.
FIT = f"""
import os, sys, pyarrow as pa, woe_spark as ws
from pyspark.sql import SparkSession
os.environ["PYSPARK_PYTHON"] = sys.executable
spark = SparkSession.builder.master("local[1]").getOrCreate()
for path in sys.argv[1:]:
    for reading in (dict(reader="arrow"), dict(reader="spark"), dict(engine="local")):
        assert list(ws.fit(path, "y", **reading).skipped) == ["notes"]
def probe(batches):
    list(batches)
    yield pa.record_batch({{"peak": [{PEAK}]}})
worker = spark.range(1, numPartitions=1).mapInArrow(probe, "peak double").collect()[0][0]
print(max(worker, {PEAK}))
"""


def peak_megabytes(code, *arguments):
    command = [sys.executable, "-c", textwrap.dedent(code), *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return float(done.stdout.split()[-1])


def with_notes(path, rows, letters):
    notes = pa.array([f"{row:x<{letters}}" for row in range(rows)], pa.large_string())
    table = pa.table({"notes": notes, "x": np.arange(rows) % 7, "y": np.arange(rows) % 2})
    pq.write_table(table, path, compression="zstd")
    return path


def test_long_text_is_skipped_in_little_memory(tmp_path):
    paths = (
        with_notes(tmp_path / "a.parquet", 500_000, 2000),
        with_notes(tmp_path / "b.parquet", 100, 10**6),
    )
    assert peak_megabytes(FIT, *paths) < 1000


def test_a_report_of_500_segments_by_500_variables(tmp_path):
    code = f"""
    import sys, numpy as np, pandas as pd, woe_spark as ws
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.integers(0, 5, (10_000, 500), np.int8)).add_prefix("x")
    rows = rows.assign(y=random.integers(0, 2, len(rows)), by=np.arange(len(rows)) % 500)
    ws.fit(rows, "y", exclude="by").evaluate(rows, by="by").report(sys.argv[1])
    print({PEAK})
    """
    assert peak_megabytes(code, tmp_path / "report.html") < 1000


def test_many_variables_of_many_categories_transform_on_the_default_driver(spark, tmp_path):
    names = pd.Series(range(5000)).map("value {}".format)
    frame = pd.DataFrame({f"x{k}": np.roll(names, k) for k in range(300)}).assign(y=names.index % 2)
    listed = {name: {"type": "category", "rare_share": 0} for name in frame.columns[:-1]}
    model = ws.fit(frame, "y", variables=listed, method="tree")
    found = model.transform(write_parquet(frame[:20], tmp_path / "rows"), keep=[]).collect()
    assert list(map(list, found)) == model.transform(frame[:20], keep=[]).values.tolist()
