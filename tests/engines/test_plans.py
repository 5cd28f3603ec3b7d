"""What Spark is asked to do."""

import os

import numpy as np
import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import LOANS, as_csv, write_parquet
from woe_spark.engines.spark import frame as frame_source
from woe_spark.engines.spark import runner
from woe_spark.engines.spark.plans import reads_columns_apart


def table(columns, rows=2000):
    values = np.random.default_rng(0).normal(size=(rows, columns))
    return pd.DataFrame(values).add_prefix("x").assign(y=np.arange(rows) % 2)


@pytest.mark.parametrize("reader", ["spark", "arrow"])
def test_more_columns_start_no_more_jobs(spark, tmp_path, reader):
    jobs = []
    for columns in (20, 300):
        group, path = f"{reader}{columns}", write_parquet(table(columns), tmp_path / str(columns))
        spark.sparkContext.setJobGroup(group, group)
        ws.fit(path, "y", reader=reader)
        jobs.append(len(spark.sparkContext.statusTracker().getJobIdsForGroup(group)))
    assert jobs[1] <= jobs[0] <= 3


def test_the_driver_gets_one_table_for_each_variable(spark, tmp_path, monkeypatch):
    sizes, add_up = [], runner.add_up
    monkeypatch.setattr(frame_source, "task_count", lambda spark: 9)
    monkeypatch.setattr(runner, "add_up", lambda rows: sizes.append(len(rows)) or add_up(rows))
    ws.fit(spark.read.parquet(write_parquet(table(7), tmp_path / "t")).repartition(9), "y")
    assert sizes == [7 + 1]


def test_transform_is_native_and_not_fused_into_one_method(spark, tmp_path):
    frame = table(30)
    scored = ws.fit(frame, "y").transform(spark.read.parquet(write_parquet(frame, tmp_path / "t")))
    plan = scored._jdf.queryExecution().executedPlan().toString()
    assert plan.startswith("Project")
    assert not any(word in plan for word in ("Python", "Arrow", "Exchange"))


def test_a_task_killed_in_mid_scan_counts_nothing_twice(spark, tmp_path, loans):
    frame, marker = (
        spark.read.parquet(write_parquet(loans, tmp_path / "t", files=2)),
        tmp_path / "died",
    )

    def die_once(batches):
        for batch in batches:
            yield batch.slice(0, 3000)
            if not marker.exists():
                marker.touch()
                os._exit(9)
            yield batch.slice(3000)

    model = ws.fit(frame.mapInArrow(die_once, frame.schema), **LOANS)
    assert marker.exists()
    assert model.hash == ws.fit(loans, **LOANS).hash
    assert as_csv(model) == as_csv(ws.fit(loans, **LOANS))


def test_a_wide_scan_is_split_by_columns_only_where_that_is_safe(spark, tmp_path):
    frame = table(300)
    rows = spark.read.parquet(write_parquet(frame, tmp_path / "t", files=2))
    assert reads_columns_apart(rows.where("x0 > 0").drop("x1"))
    assert not reads_columns_apart(rows.where("rand() > 0.5"))
    assert not reads_columns_apart(rows.repartition(2))
    labels = spark.range(2).selectExpr("id AS y", "1 - id AS label")
    assert not reads_columns_apart(rows.join(labels.limit(1), "y"))
    assert reads_columns_apart(joined := rows.join(labels, "y").drop("y"))
    assert as_csv(ws.fit(joined, "label")) == as_csv(ws.fit(frame.assign(y=1 - frame["y"]), "y"))
    for reader in ("auto", "spark"):
        found = ws.fit(rows, "y", where="x0 > 0", reader=reader)
        assert as_csv(found) == as_csv(ws.fit(frame.query("x0 > 0"), "y"))


def test_a_sum_of_filtered_counts_records_each_filter(spark):
    rows = spark.range(100).selectExpr("id AS x", "id % 2 AS y")
    model = ws.fit(ws.count(rows, "y", where="x < 9") + ws.count(rows, "y", where="x > 90"))
    assert model.source == "Spark DataFrame where x < 9 + Spark DataFrame where x > 90"
    assert "where" not in model.fitted.options
