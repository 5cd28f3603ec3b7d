"""Airflow 3 DAGs: a monthly fit, and a daily transform or scoring behind a monitoring gate.

Copy this file to the DAGs folder and edit the defaults below. docs/airflow.md explains the params.
"""

import json
import os
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import fsspec
from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.providers.common.compat.sdk import AirflowFailException
from airflow.sdk import DAG, Context, Param
from airflow.timetables.interval import CronDataIntervalTimetable

JOBS = os.environ.get("WOE_SPARK_JOBS", str(Path(__file__).resolve().parents[1]))
PY_FILES = os.environ.get("WOE_SPARK_PY_FILES")
CONNECTION = os.environ.get("WOE_SPARK_CONNECTION", "spark_default")
RETRY_DELAY = timedelta(seconds=int(os.environ.get("WOE_SPARK_RETRY_SECONDS", "300")))


class WoeSparkOperator(SparkSubmitOperator):
    """Runs a job, and takes its verdict from the run record: cluster mode loses exit codes.

    `flags` names the params to pass as flags of the same name. `{date}` in one is the run's date.
    """

    def __init__(self, *, job: str, folder: str, flags: list[str], **settings: Any) -> None:
        super().__init__(
            application=f"{JOBS}/{job}.py",
            name=f"woe-spark-{job}",
            conn_id=CONNECTION,
            py_files=PY_FILES,
            # Retries are Airflow's job. YARN's own would repeat a refusal or a breach.
            conf={"spark.yarn.maxAppAttempts": "1"},
            durable=False,
            **settings,
        )
        self.job, self.folder, self.flags = job, folder, flags

    def execute(self, context: Context) -> str:
        params, run = context["params"], context["dag_run"]
        # A manual run has no logical date.
        date = params["date"] or (run.logical_date or run.run_after).strftime("%Y-%m-%d")
        roots = params["output"], params["output_as_seen_here"] or params["output"]
        output, seen_here = (
            f"{root.replace('{date}', date).rstrip('/')}/{self.folder}/{date}" for root in roots
        )
        attempt = uuid.uuid4().hex
        self.application_args = [
            *_flags({name: params[name] for name in self.flags}, date),
            *_flags(params[f"{self.job}_options"], date),
            *_flags({"output": output, "overwrite": True, "run_id": attempt}, date),
        ]
        failure = None
        try:
            super().execute(context)
        except Exception as error:
            failure = error

        name = "_run.json" if self.job in ("transform", "score") else "run.json"
        path = f"{seen_here}/{name}"
        record = _read_record(path)
        if record.get("run_id") != attempt:
            raise failure or RuntimeError(f"the job left no run record at {path}")
        if breaches := record["limits_passed"]:
            names = sorted({f"{limit['variable']} ({limit['limit']})" for limit in breaches})
            # The same rows would breach the same limit again, so this is not retried.
            raise AirflowFailException(
                f"monitoring limits breached: {', '.join(names)}; see {output}"
            )
        return output


def _flags(values: Mapping[str, Any], date: str) -> list[str]:
    """One word for each flag. No shell sees them."""
    words = []
    for name, value in values.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif value is None and name in ("max_psi", "max_unseen"):
            words.append(f"--{flag}=none")
        elif value is not None:
            text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
            words.append(f"--{flag}={text.replace('{date}', date)}")
    return words


def _read_record(path: str) -> dict[str, Any]:
    system, inner = fsspec.url_to_fs(path, skip_instance_cache=True)
    return json.loads(system.cat_file(inner)) if system.exists(inner) else {}


def _optional(kind: str, description: str, default: Any = None, **rules: Any) -> Param:
    return Param(default, type=["null", kind], description=description, **rules)


def _options(job: str, default: dict[str, Any]) -> Param:
    return Param(
        default, type="object", description=f"More flags of the {job} job, by option name."
    )


def _dag(dag_id: str, schedule: Any, source: str, params: dict[str, Param]) -> DAG:
    shared = {
        "input": _optional("string", "A Parquet or CSV path. Set this or table.", source),
        "table": _optional("string", "A table in Spark's catalog."),
        "where": _optional("string", "A Spark SQL condition on the rows."),
        "output": Param("/data/woe", type="string", description="Dated folders go under this."),
        "output_as_seen_here": _optional("string", "The same place for Airflow, if it differs."),
        "date": _optional("string", "Names the folder. Default: the run's date.", format="date"),
    }
    return DAG(
        dag_id,
        schedule=schedule,
        start_date=datetime(2025, 1, 1, tzinfo=UTC),
        catchup=False,
        max_active_runs=1,
        default_args={"retries": 2, "retry_delay": RETRY_DELAY},
        params=shared | params,
        tags=["woe_spark"],
    )


SOURCE = ["input", "table", "where"]

with _dag(
    "woe_spark_fit",
    "@monthly",
    "/data/loans/history",
    {
        "target": _optional(
            "string", "The label column, unless the settings file has it.", "default"
        ),
        "config": _optional("string", "A TOML settings file that the driver can read."),
        "fit_options": _options("fit", {}),
    },
) as fit_dag:
    WoeSparkOperator(task_id="fit", job="fit", folder="models", flags=[*SOURCE, "target", "config"])


def _daily(job: str, options: dict[str, Any]) -> DAG:
    params = {
        "model": Param(
            "/data/woe/approved",
            type="string",
            description="The approved model's or scorecard's folder.",
        ),
        "max_psi": _optional("number", "The gate fails past this PSI.", 0.25, minimum=0),
        "max_unseen": _optional(
            "number", "And past this share in untrained bins.", 0.05, minimum=0
        ),
        "evaluate_options": _options("evaluate", {"no_labels": True}),
        f"{job}_options": _options(job, options),
    }
    # A run starts when its day has ended, and has that day's date. A plain "@daily" would have
    # the date of the day that is just beginning, whose rows are not there yet.
    schedule = CronDataIntervalTimetable("@daily", timezone="UTC")
    with _dag(f"woe_spark_{job}", schedule, "/data/loans/daily/{date}", params) as dag:
        flags = [*SOURCE, "model", "max_unseen"]
        gate = WoeSparkOperator(
            task_id="gate", job="evaluate", folder="checks", flags=[*flags, "max_psi"]
        )
        gate >> WoeSparkOperator(task_id=job, job=job, folder="scored", flags=flags)
    return dag


transform_dag = _daily("transform", {"encode": "woe"})
score_dag = _daily("score", {"reasons": 4})
