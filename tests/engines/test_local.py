"""The local engine. test_csv, test_parquet and test_feeds also run each of their cases through it."""

import ast
import datetime
import json
import os
import subprocess
import sys
import time

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import woe_spark as ws
from tests.helpers import LOANS, ROOT, as_csv, awkward_model, fit_one, write_parquet

NO_SPARK = """
import sys
from woe_spark.cli import main
import woe_spark as ws
for rows in ("rows", "rows.csv"):
    ws.fit(rows, "default").evaluate(rows)
    for line in (
        f"fit --input {rows} --target default --output model",
        f"evaluate --input {rows} --model model --output checked",
        f"transform --input {rows} --model model --output scored",
    ):
        assert main([*line.split(), "--overwrite"]) == 0
print("LOADED", sorted({"pyspark", "py4j"} & set(sys.modules)))
"""


def plain_environment():
    return {k: v for k, v in os.environ.items() if "SPARK" not in k and "HADOOP" not in k}


def test_local_files_need_no_spark(tmp_path, loans):
    write_parquet(loans, tmp_path / "rows")
    loans.to_csv(tmp_path / "rows.csv", index=False)
    command = [sys.executable, "-c", NO_SPARK]
    done = subprocess.run(
        command, cwd=tmp_path, env=plain_environment(), capture_output=True, text=True
    )
    assert done.stdout.endswith("LOADED []\n"), done.stderr
    assert "with the local engine" in done.stderr


def test_the_kernel_imports_only_numpy_and_pyarrow():
    imported = set()
    for file in (ROOT / "woe_spark/kernel").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = (
                    [node.module]
                    if isinstance(node, ast.ImportFrom)
                    else [a.name for a in node.names]
                )
                imported |= {
                    name.split(".")[0] for name in names if not name.startswith("woe_spark.kernel")
                }
    assert imported - sys.stdlib_module_names == {"numpy", "pyarrow"}


@pytest.mark.parametrize(
    ("variable", "reading", "path", "expected"),
    [
        (None, {}, "rows", True),
        (None, {}, "file:/rows", True),
        ("HADOOP_CONF_DIR", {}, "rows", False),
        ("SPARK_HOME", {}, "rows", False),
        ("SPARK_HOME", {"engine": "local"}, "rows", True),
        (None, {"engine": "spark"}, "rows", False),
        (None, {"where": "x > 1"}, "rows", False),
        (None, {"reader": "spark"}, "rows", False),
        (None, {}, "hdfs:///rows", False),
    ],
)
def test_auto_is_local_unless_something_points_to_spark(
    monkeypatch, variable, reading, path, expected
):
    from woe_spark.config.options import ReadOptions
    from woe_spark.engines import choosing

    monkeypatch.setattr(os, "environ", plain_environment() | ({variable: "/x"} if variable else {}))
    monkeypatch.setattr(choosing, "_active_session", lambda: None)
    assert choosing.runs_locally(ReadOptions(**reading), [path]) == expected


def test_what_needs_spark_is_refused(tmp_path):
    for path, options in ((tmp_path, {"where": "x > 1"}), ("hdfs:///rows", {})):
        with pytest.raises(ws.InputError, match="needs Spark"):
            ws.fit(path, "y", engine="local", **options)
    for path, message in (
        (tmp_path / "absent", "does not exist"),
        (tmp_path, "holds no data files"),
    ):
        with pytest.raises(ws.InputError, match=message):
            ws.fit(path, "y", engine="local")


def assert_engines_agree(cli, spark, tmp_path, source):
    found = []
    for engine in ("spark", "local"):
        cli(
            f"transform --input {source} --model @/model --output @/{engine} --engine {engine} --max-unseen none"
        )
        rows, record = spark.read.parquet(str(tmp_path / engine)), (tmp_path / engine / "_run.json")
        counted = {key: json.loads(record.read_text())[key] for key in ("rows", "unseen_share")}
        found.append((rows.dtypes, sorted(map(repr, rows.collect())), counted))
    assert found[0] == found[1]


def test_the_transform_job_writes_what_spark_writes(spark, cli, tmp_path):
    model, rows = awkward_model()
    model.save(tmp_path / "model")
    frame = spark.read.parquet(write_parquet(rows, tmp_path / "plain")).selectExpr(
        "*",
        "timestamp_seconds(id * 1e6) AS instant",
        "TIMESTAMP'9999-12-31 00:00:00' AS never",
        "array(id) AS list",
        "named_struct('a', text) AS nested",
        "CAST(id / 7 AS DECIMAL(20, 4)) AS amount",
        "date_add(DATE'2024-01-01', INT(id % 2)) AS day",
        "INT(id % 3) AS third",
    )
    frame.write.partitionBy("day", "third").parquet(str(tmp_path / "rows"))
    assert_engines_agree(cli, spark, tmp_path, "@/rows")


def test_from_csv_too(spark, cli, tmp_path, loans):
    ws.fit(loans, **LOANS).save(tmp_path / "model")
    loans[:900].assign(code="1.10", empty=None, purpose="new").to_csv(
        tmp_path / "rows.csv", index=False
    )
    assert_engines_agree(cli, spark, tmp_path, "@/rows.csv")


def test_rows_keep_their_order_over_many_parts(cli, tmp_path, loans, monkeypatch):
    monkeypatch.setattr("woe_spark.kernel.tasks.parquet_work._PART_BYTES", 20_000)
    model = ws.fit(loans, **LOANS)
    model.save(tmp_path / "model")
    write_parquet(loans, tmp_path / "rows", files=2, row_group_size=700)
    cli("transform --input @/rows --model @/model --output @/out --engine local")
    assert len(list((tmp_path / "out").glob("*.parquet"))) > 4
    pd.testing.assert_frame_equal(
        pd.read_parquet(tmp_path / "out"), model.transform(loans), check_dtype=False
    )


def test_no_rows_give_an_empty_data_set(cli, tmp_path, loans):
    ws.fit(loans, **LOANS).save(tmp_path / "model")
    pq.write_table(pa.Table.from_pandas(loans)[:0], tmp_path / "rows.parquet")
    cli("transform --input @/rows.parquet --model @/model --output @/out --engine local")
    assert pd.read_parquet(tmp_path / "out")["age_woe"].tolist() == []


@pytest.mark.parametrize("pattern", ["m=*", "m={1,3}", "m=[12]/*.parquet", "m=1", "plain"])
def test_a_path_lists_the_files_that_spark_lists(spark, tmp_path, loans, pattern):
    for month in (1, 2, 3):
        write_parquet(loans[month * 999 :][:999], tmp_path / f"m={month}")
    write_parquet(loans[:500], tmp_path / "plain")
    write_parquet(loans, tmp_path / "plain/archive")
    found = (
        ws.fit(f"{tmp_path}/{pattern}", **LOANS, engine=engine) for engine in ("spark", "local")
    )
    assert next(found).hash == next(found).hash


def test_a_stream_folder_gives_only_its_committed_files(spark, tmp_path, loans):
    source = write_parquet(loans, tmp_path / "in")
    stream = spark.readStream.schema(spark.read.parquet(source).schema).parquet(source).writeStream
    stream = stream.option("checkpointLocation", str(tmp_path / "state")).trigger(availableNow=True)
    stream.start(str(tmp_path / "out")).awaitTermination()
    loans.to_parquet(tmp_path / "out/part-orphan.parquet")
    assert as_csv(ws.fit(tmp_path / "out", **LOANS, engine="local")) == as_csv(
        ws.fit(loans, **LOANS)
    )


def test_an_instant_falls_in_the_month_of_this_machine(tmp_path, monkeypatch):
    at = pa.array([datetime.datetime(2025, 1, 31, 20, tzinfo=datetime.UTC)])
    path = write_parquet(pa.table({"x": [1], "at": at}), tmp_path)
    for zone, month in (("UTC", "2025-01"), ("Asia/Tokyo", "2025-02")):
        with monkeypatch.context() as patch:
            patch.setenv("TZ", zone)
            time.tzset()
            assert fit_one([1, 2]).evaluate(path, by="at", engine="local").segments == [month]
    time.tzset()


@pytest.mark.parametrize("ending", ["gz", "snappy", "deflate", "lz4"])
def test_a_file_that_cannot_be_unpacked_is_named(tmp_path, ending):
    (tmp_path / f"rows.csv.{ending}").write_bytes(b"x,y\n1,0\n" * 9)
    with pytest.raises(ws.InputError, match=r"cannot read .*rows\.csv"):
        ws.fit(tmp_path, "y", engine="local")


@pytest.mark.parametrize(
    "make", [lambda t: t, pl.from_arrow, lambda t: t.to_batches()[0], duckdb.from_arrow]
)
def test_arrow_polars_and_other_streams(loans, make):
    table = pa.Table.from_pandas(loans).combine_chunks()
    data, expected = make(table), ws.fit(loans, **LOANS)
    model = ws.fit(data, **LOANS)
    assert model.hash == expected.hash
    pd.testing.assert_frame_equal(*(model.evaluate(d, by="applied").table() for d in (data, loans)))
    for encode, keep in (("woe", None), ("label", ["age"]), ("bin", [])):
        found = model.transform(data, encode, keep)
        assert isinstance(found, pl.DataFrame if isinstance(data, pl.DataFrame) else pa.Table)
        wanted = model.transform(loans, encode, keep)
        pd.testing.assert_frame_equal(found.to_pandas(), wanted, check_dtype=False)


def test_a_polars_enum_brings_its_order_and_keeps_its_type():
    frame = pl.DataFrame({"x": ["low", "high"] * 20, "y": [1, 0, 1, 0, 0, 1, 1, 0] * 5})
    frame = frame.cast({"x": pl.Enum(["low", "high", "top"])})
    model = ws.fit(frame, "y")
    assert model.table()["label"].tolist()[:2] == ["low", "high, top"]
    assert model.transform(frame).schema["x"] == frame.schema["x"]


def test_what_is_no_table_or_can_be_read_only_once_is_refused(loans):
    table = pa.Table.from_pandas(loans)
    for data, message in (
        (table.to_reader(), "only once"),
        (table["age"], "named columns"),
        ([1], "not list"),
    ):
        with pytest.raises(ws.InputError, match=message):
            ws.fit(data, **LOANS)
