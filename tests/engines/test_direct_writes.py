"""Transform and score jobs that encode on the executors write what Spark's own writer does."""

import os
import signal
import time
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from chispa import assert_df_equality

import woe_spark as ws
from tests.helpers import LOANS, awkward_model, write_parquet
from woe_spark.engines.spark import runner
from woe_spark.storage.record import DATASET_RECORD

KEPT = {
    "id": "id",
    "tiny": "tinyint(id % 100)",
    "small": "smallint(id)",
    "whole": "int(id)",
    "single": "float(id / 3)",
    "money": "CAST(id / 7 AS decimal(9, 2))",
    "long_money": "CAST(id / 7 AS decimal(30, 9))",
    "flag": "id % 2 = 0",
    "raw": "unhex(hex(id * 977))",
    "day": "date_add('1950-01-01', int(id))",
    "instant": "timestamp_micros((id - 99) * 86399999999)",
    "wall": "to_timestamp_ntz('2024-03-31 02:30:00')",
    "words": "nullif(concat('é', id), 'é5')",
    "y": "id % 2",
    "x": "id % 17",
    "part": "id % 3",
}


@pytest.fixture
def both(spark, cli, tmp_path):
    """Runs a job by each feed, checks that they agree, and gives what the default one said."""

    def run(line, *more, folder=tmp_path):
        said = cli(f"{line} --output {folder}/direct --overwrite", *more)
        cli(f"{line} --output {folder}/general --overwrite --reader spark", *more)
        found, expected = (spark.read.parquet(f"{folder}/{name}") for name in ("direct", "general"))
        assert found.schema == expected.schema
        assert_df_equality(found.orderBy("id"), expected.orderBy("id"), allow_nan_equality=True)
        return said

    return run


def record_of(folder):
    return pd.read_json(folder / DATASET_RECORD, typ="series")


@pytest.mark.portable
def test_kept_columns_keep_their_types(spark, both, tmp_path, setting):
    rows = spark.range(300, numPartitions=1).selectExpr(
        *(f"{sql} {name}" for name, sql in KEPT.items())
    )
    rows = rows.withMetadata("whole", {"comment": "as it was"})
    rows.write.partitionBy("part").parquet(str(tmp_path / "rows"))
    ws.fit(tmp_path / "rows", "y", columns=["x", "part"]).save(tmp_path / "model")
    line = "transform --input @/rows --model @/model"
    setting("spark.sql.parquet.compression.codec", "zstd")
    assert "Spark's reader" not in both(line, "--keep", "id,instant")
    stored = pq.read_metadata(min((tmp_path / "direct").glob("part*"))).row_group(0).column(1)
    assert (stored.physical_type, stored.compression) == ("INT96", "ZSTD")
    setting("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
    assert "Spark's reader" not in both(line, "--where", "x > 3")
    names = {file.name.partition("-")[0] + file.suffix for file in (tmp_path / "direct").iterdir()}
    assert names == {"part.parquet", "_SUCCESS", DATASET_RECORD + ".json"}
    assert len(pd.read_parquet(tmp_path / "direct")) == rows.where("x > 3").count()
    assert "it has no rows" in both(line, "--where", "x > 99")


def test_a_session_that_encrypts_is_never_given_plain_files(spark, cli, tmp_path, setting):
    rows = pd.DataFrame({"x": range(20), "y": [0, 1] * 10})
    ws.fit(write_parquet(rows, tmp_path / "rows"), "y").save(tmp_path / "model")
    setting(
        "parquet.crypto.factory.class",
        "org.apache.parquet.crypto.keytools.PropertiesDrivenCryptoFactory",
    )
    assert "the session encrypts" in cli("transform --input @/rows --model @/model --output @/out")


def test_a_nested_column_is_left_to_sparks_writer(spark, both, tmp_path):
    rows = spark.range(50).selectExpr("id", "id % 2 y", "id % 9 x", "map('k', array(id)) nested")
    rows.write.parquet(str(tmp_path / "rows"))
    ws.fit(rows, "y", columns="x").save(tmp_path / "model")
    assert "'nested' is of the type map" in both("transform --input @/rows --model @/model")


def test_awkward_rows_and_their_unseen_shares(both, tmp_path):
    model, rows = awkward_model()
    model.save(tmp_path / "model")
    write_parquet(rows, tmp_path / "rows", files=3)
    line = "transform --input @/rows --model @/model --keep id --encode label"
    assert "Spark's reader" not in both(line)
    found, expected = (record_of(tmp_path / name) for name in ("direct", "general"))
    assert found["unseen_share"] == expected["unseen_share"] != {}
    assert found["rows"] == expected["rows"]


@pytest.mark.portable
def test_scores_from_and_to_another_file_system(both, mode, tmp_path, mount, loans):
    if mode == "connect":
        pytest.skip("Spark Connect cannot reach Hadoop's file systems")
    write_parquet(loans[:300].reset_index(names="id"), mount / "applicants", files=2)
    ws.fit(loans, **LOANS).scorecard(loans).save(tmp_path / "card")
    line = "score --input viewfs://test/mount/applicants --model @/card --reasons 2"
    assert "bytes that Spark supplies" in both(line, folder="viewfs://test/mount/scores")


def test_csv_is_encoded_on_the_executors(both, tmp_path, loans):
    loans[:500].reset_index(names="id").to_csv(tmp_path / "rows.csv", index=False)
    ws.fit(loans, **LOANS).save(tmp_path / "model")
    assert "as CSV on the executors" in both("transform --input @/rows.csv --model @/model")


def test_a_refusal_leaves_nothing(spark, cli, tmp_path, loans):
    ws.fit(loans, **LOANS, unseen="error").save(tmp_path / "model")
    write_parquet(loans.replace({"purpose": {"car": "yacht"}}), tmp_path / "rows", files=2)
    assert "yacht" in cli("transform --input @/rows --model @/model --output @/out", code=2)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["model", "rows"]


def with_trouble(function, marks, trouble):
    """In the first attempt of the first task, once it has sent some of its result."""

    def task(batches):
        from pyspark import TaskContext

        context = TaskContext.get()
        mark = Path(marks, f"{context.stageId()}-{context.partitionId()}")
        is_first = context.partitionId() == 0 and not mark.exists()
        mark.touch()
        for batch in function(batches):
            yield batch
            if is_first and trouble == "killed":
                daemon = Path(f"/proc/{os.getppid()}/stat").read_text()
                os.kill(int(daemon.rpartition(") ")[2].split()[1]), signal.SIGKILL)
                os._exit(9)
            if is_first:
                time.sleep(60)
                mark.with_suffix(".outlived").touch()

    return task


@pytest.mark.portable
@pytest.mark.parametrize("trouble", ["slow", "killed"])
def test_no_row_counts_twice(spark, mode, cli, tmp_path, loans, monkeypatch, trouble):
    if mode != "cluster":
        pytest.skip("it needs executors to lose")
    rows = pd.concat([loans] * 4, ignore_index=True).reset_index(names="id")
    path, expected = (
        write_parquet(rows, tmp_path / "rows", 4),
        ws.fit(rows.drop(columns="id"), **LOANS),
    )
    (marks := tmp_path / "marks").mkdir()
    map_batches = runner.map_batches
    monkeypatch.setattr("woe_spark.kernel.tasks.parquet_work._LEAST_TASK_BYTES", 1 << 10)
    monkeypatch.setattr("woe_spark.kernel.tasks.parquet_work._LEAST_PART_BYTES", 1 << 10)
    monkeypatch.setattr(
        runner,
        "map_batches",
        lambda frame, task, schema: map_batches(
            frame, with_trouble(task, str(marks), trouble), schema
        ),
    )
    model = ws.fit(path, **LOANS | {"exclude": ["applied", "id"]})
    assert model.table().equals(expected.table())
    model.save(tmp_path / "model")
    assert "48,000 rows" in cli("transform --input @/rows --model @/model --keep id --output @/out")
    found = pd.read_parquet(tmp_path / "out").sort_values("id", ignore_index=True)
    pd.testing.assert_frame_equal(found, model.transform(rows, keep="id"))
    assert list(marks.glob("*-0"))
    assert not list(marks.glob("*.outlived"))
