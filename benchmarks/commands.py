"""Whole commands on each engine: seconds, and the peak memory of the command's own process."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import data
from benchmarks.timing import Results, best

PROGRAMS = Path(sys.executable).parent
# A child's own peak starts from its parent's, so the command reports it.
MEASURED = """
import sys
from woe_spark.cli import main
code = main(sys.argv[1:])
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
sys.exit(code)
"""


def _output_of(*words: object) -> str:
    environment = os.environ | {"PATH": f"{PROGRAMS}:{os.environ['PATH']}"}
    line = list(map(str, words))
    return subprocess.run(line, check=True, capture_output=True, text=True, env=environment).stdout


def run() -> None:
    results = Results("commands")

    def measure(job: str, *words: object, runs: int = 3) -> None:
        peaks: list[str] = []
        seconds = best(lambda: peaks.append(_output_of("python", "-c", MEASURED, *words)), runs)
        results.add(job, seconds=seconds, peak_mb=int(peaks[-1].split()[-1]) // 1024)

    sizes = {
        "1k": data.parquet("loans", 1000, 50),
        "2M": data.parquet("loans", 2_000_000, 50),
        "20M": data.parquet("loans", 2_000_000, 50, copies=10),
    }
    with tempfile.TemporaryDirectory() as scratch:
        model, output = f"{scratch}/model", ["--overwrite", "--output"]
        for engine, size in [
            *(("local", size) for size in sizes),
            ("spark", "1k"),
            ("spark", "2M"),
        ]:
            source = ["--input", sizes[size], "--engine", engine]
            # Each run on Spark starts its own JVM, so a second would be no warmer.
            runs = 1 if engine == "spark" else 3
            for job, flags in {
                "fit": ["--target", "y", "--exclude", "month,w", *output, model],
                "evaluate": ["--model", model, "--by", "month", *output, f"{scratch}/checked"],
                "transform": ["--model", model, "--keep", "y", *output, f"{scratch}/scored"],
            }.items():
                measure(f"{job}, {engine}, {size} x 50", job, *source, *flags, runs=runs)
        measure("fit --counts", "fit", "--counts", model, *output, f"{scratch}/again")
        measure("export", "export", "--model", model, "--dialect", "duckdb", "--table", "t")
        fit = ["--input", sizes["1k"], "--target", "y", "--exclude", "month,w", *output, model]
        for job, words in {
            "fit under spark-submit, 1k x 50": ["spark-submit", "jobs/fit.py", *fit],
            "--help": ["woe-spark", "--help"],
        }.items():
            results.add(job, seconds=best(lambda: _output_of(*words), 1))  # noqa: B023
