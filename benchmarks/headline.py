"""woe_spark beside its peers, on a tall table and a wide one."""

import json
import os
import subprocess
from collections.abc import Callable
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

import woe_spark as ws
from benchmarks import data, spark_peers
from benchmarks.spark_peers import drain
from benchmarks.timing import Results, times

# Job, what it is measured against, and the least speed-up wanted on the tall and the wide table.
TARGETS = [
    ("fit from pandas", "fastbinning", 3, 3),
    ("optimal from pandas", "optbinning", 20, 10),
    ("transform", "bare scan", 1 / 1.5, 1 / 1.5),
    ("transform", "Bucketizer", 3, None),
    ("transform, input kept", "Bucketizer, input kept", 3, None),
]


def total_iv(model: ws.Model, names: list[str] | None = None) -> float:
    summary = model.summary()
    return float(summary["iv"][summary["variable"].isin(names or model.variables)].sum())


class Case:
    def __init__(self, results: Results, generator: str, shape: str) -> None:
        self.results, self.label = results, f"{generator}, {shape}"
        self.path = data.parquet(generator, *data.SHAPES[shape])
        self.names = data.variables(data.SHAPES[shape][1])
        self.seconds: dict[str, float] = {}

    def measure(
        self,
        job: str,
        work: Callable[[], Any],
        iv: Callable[[Any], float] | None = None,
        runs: int = 5,
    ) -> Any:
        taken, result = times(work, runs)
        self.seconds[job] = min(taken)
        self.results.add(
            job,
            table=self.label,
            seconds=min(taken),
            first=taken[0],
            **({"iv": iv(result)} if iv else {}),
        )
        return result

    def in_memory(self) -> None:
        self.measure(
            "pyarrow reads the files",
            lambda: len(pq.read_table(self.path, columns=[*self.names, "y"])),
        )
        frame = pd.read_parquet(self.path, columns=[*self.names, "y"])
        model = self.measure("fit from pandas", lambda: ws.fit(frame, "y"), total_iv)
        best = self.measure(
            "optimal from pandas", lambda: ws.fit(frame, "y", method="optimal"), total_iv, 3
        )
        tall = len(self.names) <= 50
        subsets = {"fastbinning": len(self.names), "optbinning": 10 if tall else 100}
        for peer, count in (
            subsets | {"toad": 10 if tall else 20, "scorecardpy": 3 if tall else 20}
        ).items():
            command = [
                os.environ["PEERS_PYTHON"],
                "-m",
                "benchmarks.pandas_peers",
                peer,
                self.path,
                str(count),
            ]
            found = json.loads(
                subprocess.run(command, check=True, capture_output=True).stdout.splitlines()[-1]
            )
            self.seconds[peer] = found["seconds"] * len(self.names) / count
            ours = total_iv(best if peer == "optbinning" else model, self.names[:count])
            self.results.add(
                peer,
                table=self.label,
                seconds=self.seconds[peer],
                columns_timed=count,
                iv=found["iv"],
                our_iv=ours,
            )

    def on_spark(self) -> None:
        frame = spark_peers.session().read.parquet(self.path).select(*self.names, "y")
        numbers = spark_peers.numeric_columns(frame, self.names)
        self.measure("bare scan", lambda: drain(frame))
        model = self.measure(
            "fit from a path", lambda: ws.fit(self.path, "y", columns=self.names), total_iv
        )
        self.measure("transform", lambda: drain(model.transform(frame, keep=[])))
        self.measure(
            "SQL baseline",
            lambda: spark_peers.sql_baseline(frame, self.names),
            spark_peers.baseline_iv,
            runs=1,
        )
        self.measure(
            "QuantileDiscretizer",
            lambda: spark_peers.quantile_discretizer(frame, numbers),
            lambda stage: spark_peers.iv_of_splits(self.path, numbers, stage),
            runs=1,
        )
        self.results.add(
            "our IV on its numeric columns", table=self.label, iv=total_iv(model, numbers)
        )
        self.measure("Bucketizer", lambda: drain(spark_peers.bucketizer(frame, model)), runs=3)

        if len(self.names) <= 50:
            self.measure("transform, input kept", lambda: drain(model.transform(frame)), runs=3)
            kept = lambda: drain(spark_peers.bucketizer(frame, model, keep=True))  # noqa: E731
            self.measure("Bucketizer, input kept", kept, runs=2)

    def compare(self) -> None:
        for job, peer, *wanted in (row for row in TARGETS if row[0] in self.seconds):
            ratio, least = self.seconds[peer] / self.seconds[job], wanted[len(self.names) > 50]
            verdict = (
                "" if least is None else f"{least:.2f} {'met' if ratio >= least else 'MISSED'}"
            )
            self.results.add(
                f"{job} against {peer}", table=self.label, speed_up=ratio, target=verdict
            )


def run() -> None:
    results = Results("headline")
    cases = [
        Case(results, generator, shape)
        for generator in ("loans", "sensors")
        for shape in data.SHAPES
    ]
    for step in (Case.in_memory, Case.on_spark, Case.compare):
        for case in cases:
            step(case)
