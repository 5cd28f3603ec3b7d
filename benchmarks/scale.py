"""How time and the driver's memory grow, with a 1 GB driver; and the costs behind an estimate."""

import contextlib
import io
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import woe_spark as ws
from benchmarks import data, spark_peers
from benchmarks.timing import Results, best
from woe_spark.cli import main
from woe_spark.engines.spark import runner
from woe_spark.kernel.tasks.packing import pack


def run() -> None:
    results = Results("scale")
    for shape, path in {
        "2M x 50": data.parquet("loans", 2_000_000, 50),
        "20M x 50": data.parquet("loans", 2_000_000, 50, copies=10),
        "20k x 500": data.parquet("loans", 20_000, 500),
        "20k x 5,000": data.parquet("loans", 20_000, 5000),
    }.items():
        done = subprocess.run(
            [sys.executable, "-m", "benchmarks.scale", path], capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(done.stderr[-2000:])
        results.add(shape, **json.loads(done.stdout.splitlines()[-1]))
    _costs(results)


def _jobs(path: str) -> dict[str, float]:
    """The jobs as the command line runs them, files written, in a JVM that a small fit has warmed."""
    spark, figures = spark_peers.session("1g"), {}
    ws.fit(data.parquet("loans", 1000, 50), "y", exclude=["month", "w"])
    with tempfile.TemporaryDirectory() as out, contextlib.redirect_stdout(io.StringIO()):
        fit = ["fit", "--input", path, "--target", "y", "--exclude", "month,w", "--overwrite"]
        for name, command in {
            "fit": [*fit, "--output", f"{out}/model"],
            "fit_remote": [
                *fit,
                "--input",
                spark_peers.as_remote(path),
                "--output",
                f"{out}/model",
            ],
            "fit_by_spark_reader": [*fit, "--reader", "spark", "--output", f"{out}/model"],
            "transform": [
                "transform",
                "--input",
                path,
                "--model",
                f"{out}/model",
                "--keep",
                "y",
                "--output",
                f"{out}/scored",
            ],
        }.items():
            figures[name] = best(lambda: _must_pass(command), 1)  # noqa: B023
    spark.stop()
    (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return figures | {"driver_python_mb": int(peak) // 1024}


def _must_pass(command: list[str]) -> None:
    if code := main(command):
        sys.exit(code)


def _costs(results: Results) -> None:
    """In core-seconds: an empty task, and a variable's table packed, shuffled and added."""
    spark, tasks = spark_peers.session(), 40
    counts = ws.count(data.parquet("loans", 2_000_000, 50), "y", exclude=["month", "w"])
    tables = dict(enumerate([variable.first for variable in counts.variables.values()] * 4))
    empty = best(lambda: runner.run(runner.task_numbers(spark, tasks), lambda batches: {}, 1, 0))
    full = best(
        lambda: runner.run(
            runner.task_numbers(spark, tasks), lambda batches: tables, tasks, len(tables)
        )
    )
    results.add(
        "costs",
        task_ms=2000 * empty / tasks,
        table_ms=2000 * (full - empty) / tasks / len(tables),
        table_kb=pack(list(tables.items())).nbytes / len(tables) / 1000,
    )


if __name__ == "__main__":
    print(json.dumps(_jobs(sys.argv[1])))
