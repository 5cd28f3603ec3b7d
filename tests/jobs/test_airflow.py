"""The DAGs, run by real Airflow against local Spark."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import LOANS, ROOT, as_csv, write_parquet

AIRFLOW = ROOT / ".venv-airflow/bin"
pytestmark = pytest.mark.skipif(
    not (AIRFLOW / "airflow").exists(), reason="scripts/test installs Airflow"
)


@pytest.fixture(scope="module")
def airflow(tmp_path_factory):
    home, programs = tmp_path_factory.mktemp("airflow"), Path(sys.executable).parent
    # As cluster mode can, this spark-submit loses the exit code; and it can die before the job.
    (home / "spark-submit").write_text(
        f'#!/bin/sh\nrm "{home}/die" 2>/dev/null && exit 0\nunset PYTHONPATH\n'
        f'PATH="{programs}:$PATH" spark-submit "$@"\nexit 0\n'
    )
    (home / "spark-submit").chmod(0o755)
    environment = {
        k: v for k, v in os.environ.items() if not k.startswith(("PYSPARK", "SPARK_HOME"))
    } | {
        "PATH": f"{home}:{AIRFLOW}:{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT / "jobs/airflow"),
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "jobs/airflow"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW_CONN_SPARK_DEFAULT": json.dumps({"conn_type": "spark", "host": "local[2]"}),
        "WOE_SPARK_RETRY_SECONDS": "0",
    }

    def airflow(program, *arguments):
        done = subprocess.run(
            [AIRFLOW / program, *arguments],
            env=environment,
            cwd=home,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout + done.stderr

    airflow("airflow", "db", "migrate")
    airflow.home = home
    return airflow


@pytest.fixture
def run_dag(airflow):
    def run(dag_id, die_once=False, **params):
        if die_once:
            (airflow.home / "die").touch()
        log = airflow("python", Path(__file__).with_name("run_dag.py"), dag_id, json.dumps(params))
        return json.loads(re.search("RESULT (.*)", log)[1]), log

    return run


def test_a_daily_run_starts_once_its_day_has_ended(airflow):
    log = airflow("python", Path(__file__).with_name("next_run.py"))
    assert "HOURS 24" in log


def test_fit_then_transform_then_a_shifted_day(run_dag, tmp_path, loans):
    write_parquet(loans, tmp_path / "history")
    write_parquet(loans[:2000], tmp_path / "daily/2026-02-01")
    write_parquet(loans[:2000].assign(age=90), tmp_path / "daily/2026-02-02")
    output = tmp_path / "my output"

    fit = {"input": f"{tmp_path}/history", "fit_options": {"exclude": ["applied"], "special": [-1]}}
    states, log = run_dag("woe_spark_fit", die_once=True, output=str(output), **fit)
    assert states == {"state": "success", "fit": ["success", 2]}, log
    (folder,) = (output / "models").iterdir()
    assert re.fullmatch(r"\d{4}-\d\d-\d\d", folder.name)
    model = ws.load(folder)
    assert as_csv(model) == as_csv(ws.fit(loans, **LOANS))

    daily = {
        "input": f"{tmp_path}/daily/{{date}}",
        "model": str(folder),
        "output": f"{output}/{{date}}",
    }
    states, log = run_dag("woe_spark_transform", date="2026-02-01", **daily)
    assert states == {"state": "success", "gate": ["success", 1], "transform": ["success", 1]}, log
    assert pd.read_parquet(output / "2026-02-01/scored/2026-02-01")["age_woe"].equals(
        model.transform(loans[:2000])["age_woe"]
    )

    states, log = run_dag("woe_spark_transform", date="2026-02-02", **daily)
    assert states == {
        "state": "failed",
        "gate": ["failed", 1],
        "transform": ["upstream_failed", 0],
    }, log
    assert "monitoring limits breached: age (max_psi)" in log
    assert (output / "2026-02-02/checks/2026-02-02/report.html").exists()
    assert not (output / "2026-02-02/scored").exists()


def test_a_card_scores_behind_its_gate(run_dag, tmp_path, loans):
    card = ws.fit(loans, **LOANS).scorecard(loans)
    card.save(tmp_path / "card")
    rows = write_parquet(loans[:2000].drop(columns="default"), tmp_path / "rows")
    params = {"input": rows, "model": f"{tmp_path}/card", "output": f"{tmp_path}/out"}
    states, log = run_dag("woe_spark_score", date="2026-02-01", **params)
    assert states == {"state": "success", "gate": ["success", 1], "score": ["success", 1]}, log
    found, expected = (
        pd.read_parquet(tmp_path / "out/scored/2026-02-01"),
        card.score(loans[:2000], reasons=4),
    )
    assert found[["score", "reason_4"]].equals(expected[["score", "reason_4"]])
