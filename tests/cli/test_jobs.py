import json
import os
import pty
import re
import subprocess
import sys

import duckdb
import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import LOANS, as_csv, fit_one, write_parquet

FIT = "--target default --exclude applied --special -1"


@pytest.fixture
def model(tmp_path, loans):
    write_parquet(loans, tmp_path / "loans")
    fitted = ws.fit(loans, **LOANS)
    fitted.save(tmp_path / "model")
    return fitted


def record(path):
    return json.loads(path.read_text())


def test_fit_transform_and_evaluate(each_engine, cli, model, tmp_path, loans):
    assert "bureau_score" in cli(f"fit --input @/loans {FIT} --output @/fitted")
    names = {
        "model.json",
        "bins.csv",
        "summary.csv",
        "counts.parquet",
        "steps.parquet",
        "report.html",
        "run.json",
    }
    assert {file.name for file in (tmp_path / "fitted").iterdir()} == names
    assert (tmp_path / "fitted/bins.csv").read_bytes() == (tmp_path / "model/bins.csv").read_bytes()
    run = record(tmp_path / "fitted/run.json")
    assert (run["rows"]["used"], run["model_hash"]) == (len(loans), model.hash)
    assert set(run["timings"]) == {"scan", "bin", "write"}

    cli("transform --input @/loans --model @/fitted --output @/scored --encode bin --keep age")
    pd.testing.assert_frame_equal(
        pd.read_parquet(tmp_path / "scored"), model.transform(loans, "bin", "age")
    )
    assert record(tmp_path / "scored/_run.json")["rows"]["read"] == len(loans)

    cli("evaluate --input @/loans --model @/fitted --output @/checked --by applied --max-psi 1")
    assert len(pd.read_csv(tmp_path / "checked/bins.csv")) == 24 * len(model.table())


def test_a_breach_exits_3_and_still_writes(each_engine, cli, model, tmp_path, loans):
    write_parquet(
        loans.assign(purpose=loans["purpose"].replace("holiday", "trip"), age=None).astype(
            {"age": float}
        ),
        tmp_path / "new",
    )
    said = cli("transform --input @/new --model @/model --output @/scored", code=3)
    assert "age: unseen 1.0000 is over 0.05" in said
    share = record(tmp_path / "scored/_run.json")["unseen_share"]["purpose"]
    assert share == (loans["purpose"] == "holiday").mean()
    assert len(pd.read_parquet(tmp_path / "scored")) == len(loans)
    cli("transform --input @/new --model @/model --output @/scored --overwrite --max-unseen 1")
    cli(
        "evaluate --input @/new --model @/model --output @/checked --max-psi 0.25 --max-unseen 1",
        code=3,
    )
    assert {p["variable"] for p in record(tmp_path / "checked/run.json")["limits_passed"]} == {
        "age",
        "purpose",
    }


@pytest.mark.parametrize(
    ("reader", "jobs"),
    [("spark", ["schema", "write"]), ("auto", ["schema", "write", "file sizes"])],
)
def test_the_guard_costs_no_second_scan(spark, cli, model, reader, jobs):
    spark.sparkContext.setJobGroup(group := f"guard {reader}", "guard")
    cli(f"transform --input @/loans --model @/model --output @/scored --reader {reader}")
    assert len(spark.sparkContext.statusTracker().getJobIdsForGroup(group)) == len(jobs)


def test_a_value_that_does_not_fit_keeps_the_earlier_output(
    each_engine, cli, model, tmp_path, loans
):
    cli("transform --input @/loans --model @/model --output @/scored")
    write_parquet(loans.assign(age="old"), tmp_path / "new")
    said = cli("transform --input @/new --model @/model --output @/scored --overwrite", code=2)
    assert re.search(r"\nerror: column 'age' holds .*number.*old'?\n$", "\n" + said)
    assert len(pd.read_parquet(tmp_path / "scored")) == len(loans)
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("where", ["age<0", "1=0"])
def test_an_empty_batch_gives_an_empty_data_set(spark, cli, model, tmp_path, where):
    cli(f"transform --input @/loans --model @/model --output @/scored --where {where}")
    assert pd.read_parquet(tmp_path / "scored")["age_woe"].tolist() == []


@pytest.mark.portable
def test_a_catalog_table_with_where(spark, cli, model, tmp_path, loans):
    cli("transform --input @/loans --model @/model --output @/scored --keep default")
    spark.sql(f"CREATE TABLE scored USING parquet LOCATION '{tmp_path}/scored'")
    try:
        cli("fit --table scored --target default --output @/fitted --where", "age_woe > 0")
        assert (
            record(tmp_path / "fitted/run.json")["rows"]["read"]
            == (model.transform(loans)["age_woe"] > 0).sum()
        )
        assert "overlaps" in cli(
            "transform --table scored --model @/fitted --output @/scored --overwrite", code=2
        )
    finally:
        spark.sql("DROP TABLE scored")
    assert "absent" in cli("fit --table absent --target y --output @/none", code=2)


def test_everything_on_another_hadoop_file_system(spark, cli, model, mount, loans):
    loans.to_csv(mount / "loans.csv", index=False)
    root = "viewfs://test/mount"
    for _ in range(2):
        cli(f"fit --input {root}/loans.csv {FIT} --output {root}/model --overwrite")
        cli(
            f"transform --input {root}/loans.csv --model {root}/model --output {root}/scored --overwrite"
        )
        model.report(f"{root}/report.html")
    assert (
        ws.load(f"{root}/model").adjust("age", max_bins=2).hash
        == model.adjust("age", max_bins=2).hash
    )
    assert as_csv(ws.fit(f"{root}/scored", **LOANS, columns=model.variables)) == as_csv(model)
    assert "overlaps" in cli(
        f"fit --input {mount}/scored {FIT} --output {root}/scored --overwrite", code=2
    )
    assert "cannot reach" in cli(f"fit --input @/loans {FIT} --output nofs://bucket/x", code=2)


def test_flags_override_the_file_and_counts_need_no_spark(cli, tmp_path, loans):
    for name, part in (("jan", loans[:5000]), ("feb", loans[5000:])):
        ws.count(part, **LOANS).save(tmp_path / name)
    (tmp_path / "s.toml").write_text(
        '\ufeffmethod = "tree"\nmax_bins = 2\n[variables.age]\nmax_bins = 6\n'
    )
    cli("fit --counts @/jan,@/feb --config @/s.toml --max-bins 3 --special -2,-1 --output @/both")
    options = {
        "method": "tree",
        "max_bins": 3,
        "special": [-2, -1],
        "variables": {"age": {"max_bins": 6}},
    }
    assert as_csv(ws.load(tmp_path / "both")) == as_csv(ws.fit(loans, **LOANS | options))


def test_export_prints_sql(cli, model, loans):
    query = cli("export --model @/model --dialect duckdb --table loans --keep age")
    assert (
        duckdb.connect()
        .register("loans", loans)
        .execute(query)
        .df()
        .equals(model.transform(loans, keep="age"))
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit --input x --target y --output @/out --max-bin 3", "did you mean '--max-bins'"),
        (
            "fit --input x --target y --output @/out --max-bins many",
            "max_bins: should be a valid integer",
        ),
        (
            "fit --input x --target y --output @/out --config @/absent.toml",
            "cannot read the settings file",
        ),
        ("fit --input x --output @/out", "--target is required"),
        ("fit --target y --output @/out", "--input --table --counts is required"),
        ("fit --counts @/absent --output @/out", "does not exist"),
        ("evaluate --input x --model m --output @/out --max-psi nan", "should be a number"),
    ],
)
def test_bad_settings_exit_2_with_no_output(cli, tmp_path, line, message):
    assert message in cli(line, code=2)
    assert not list(tmp_path.iterdir())


def test_bad_input_exits_2_with_no_output(spark, cli, model, tmp_path):
    assert "did you mean 'default'" in cli(
        "fit --input @/loans --target Default --output @/out", code=2
    )
    assert "say which is bad" in cli("fit --input @/loans --target purpose --output @/out", code=2)
    assert "--overwrite" in cli(f"fit --input @/loans {FIT} --output @/model", code=2)
    assert "overlaps" in cli(
        "evaluate --input @/loans --model @/model --output @/model --overwrite", code=2
    )
    assert sorted(file.name for file in tmp_path.iterdir()) == ["loans", "model"]


def test_names_and_segments_are_never_formulas_in_csv(tmp_path):
    ws.fit(pd.DataFrame({"=x": list("=+-@"), "y": [0, 1, 0, 1]}), "y").save(tmp_path / "m")
    fit_one([-1, -2], special=[-1, -2]).save(tmp_path / "n")
    for file in ("m/bins.csv", "m/summary.csv", "n/bins.csv"):
        cells = pd.read_csv(tmp_path / file).select_dtypes(exclude="number").stack().dropna()
        assert not cells.str.startswith(tuple("=+-@")).any()


@pytest.mark.parametrize(("engine", "unit"), [("spark", b" tasks, "), ("local", b" rows, ")])
def test_a_terminal_shows_progress_and_no_noise(tmp_path, loans, engine, unit):
    write_parquet(pd.concat([loans] * 400), tmp_path / "loans", files=2)
    ours, theirs = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "woe_spark",
        "fit",
        "--input",
        "loans",
        *FIT.split(),
        f"--engine={engine}",
        "--output",
        "out",
    ]
    job, screen = subprocess.Popen(command, cwd=tmp_path, stdout=theirs, stderr=theirs), b""
    os.close(theirs)
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        while b"Wrote" not in screen:
            screen += terminal.read(4096)
        assert job.wait() == 0
    assert unit in screen
    assert b"WARN" not in screen


def test_a_new_session_finds_a_table_in_the_hive_metastore(model, tmp_path):
    create = (
        "from pyspark.sql import SparkSession as S, functions as F; S.builder.enableHiveSupport()"
        ".config('hive.exec.dynamic.partition.mode', 'nonstrict').getOrCreate()"
        ".read.parquet('loans').withColumn('applied', F.lit(1)).write.format('hive')"
        ".option('fileFormat', 'parquet').partitionBy('applied').saveAsTable('loans')"
    )
    fit = ["-m", "woe_spark", "fit", "--table", "loans", *FIT.split(), "--output", "out"]
    for arguments in (["-c", create], fit):
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, check=True, capture_output=True
        )
    assert b"with pyarrow on the executors" in done.stderr
    assert as_csv(ws.load(tmp_path / "out")) == as_csv(model)
