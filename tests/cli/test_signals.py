"""A job that is interrupted leaves no process and no folder behind."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pandas as pd
import pyspark
import pytest

import woe_spark as ws
from tests.helpers import LOANS, write_parquet


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def programs_of(job):
    listed = subprocess.run(
        ["ps", "-o", "stat=,comm=", "-s", str(job.pid)], capture_output=True, text=True
    )
    return [line.split()[1] for line in listed.stdout.splitlines() if not line.startswith("Z")]


@contextmanager
def transforming(tmp_path, loans, engine="spark"):
    ws.fit(loans, **LOANS).save(tmp_path / "model")
    write_parquet(pd.concat([loans] * 300), tmp_path / "rows", files=2)
    arguments = (
        f"-m woe_spark transform --input rows --model model --output out --engine {engine}".split()
    )
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("PYSPARK", "SPARK_REMOTE"))}
    job = subprocess.Popen(
        [sys.executable, *arguments],
        cwd=tmp_path,
        env=clean | {"SPARK_HOME": pyspark.__path__[0]},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    try:
        yield job
        said = [line for line in job.stderr if not line.startswith("transforming ")]
        assert (job.wait(90), said) == (1, ["interrupted\n"])
        wait_until(lambda: not programs_of(job))
        assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "rows"]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(job.pid, signal.SIGKILL)


def test_ctrl_c_while_spark_starts(tmp_path, loans):
    with transforming(tmp_path, loans) as job:
        wait_until(lambda: "java" in programs_of(job))
        os.killpg(job.pid, signal.SIGINT)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("engine", ["spark", "local"])
def test_a_signal_in_a_write(tmp_path, loans, number, engine):
    with transforming(tmp_path, loans, engine) as job:
        wait_until(
            lambda: list(
                tmp_path.glob(
                    ".out.staging-*/_parts/_temporary"
                    if engine == "spark"
                    else ".out.staging-*/part-*"
                )
            )
        )
        job.send_signal(number)
