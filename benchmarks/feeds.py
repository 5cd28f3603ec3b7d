"""The inputs that cluster users have, each beside the other way to do the same job on it."""

import contextlib
import io
import tempfile
from collections.abc import Callable
from typing import Any

import pandas as pd
import pyarrow.csv
import pyarrow.parquet

import woe_spark as ws
from benchmarks import data, spark_peers
from benchmarks.timing import Results, best
from woe_spark.cli import main

GENERATORS = ("bureau", "loans", "sensors")
WHERE = "month < '2025-07-01'"  # keeps three rows in four


class Case:
    def __init__(self, results: Results, generator: str, shape: str) -> None:
        self.results, self.label = results, f"{generator}, {shape}"
        self.generator, (self.rows, self.columns) = generator, data.SHAPES[shape]
        self.path = data.parquet(generator, self.rows, self.columns)
        self.names, self.is_tall = data.variables(self.columns), self.columns <= 50

    def fit(self, rows: Any, **options: Any) -> Callable[[], ws.Model]:
        return lambda: ws.fit(rows, "y", columns=self.names, **options)

    def compare(self, job: str, ours: float, other: float, *wanted: float | None) -> None:
        """`wanted` is the least speed-up on the tall and on the wide table."""
        least, ratio = wanted[not self.is_tall], other / ours
        verdict = "" if least is None else f"{least:g} {'met' if ratio >= least else 'MISSED'}"
        self.results.add(
            job, table=self.label, seconds=ours, other=other, speed_up=ratio, target=verdict
        )

    def fits_on_spark(self) -> None:
        spark, remote = spark_peers.session(), spark_peers.as_remote(self.path)
        frame = spark.read.parquet(self.path)
        spark.sql("DROP TABLE IF EXISTS applications")
        table = spark.catalog.createTable("applications", self.path, "parquet")
        days = spark.range(731).selectExpr("date_add('2024-01-01', int(id)) month", "id % 7 day")
        joined = frame.join(days, "month")
        baseline = self._baseline(frame)
        self.compare("local path", best(self.fit(self.path), 6), baseline, 5, 15)
        # Spark reads a table as it reads its files.
        self.compare("table", best(self.fit(table), 5), baseline, 3, 9)
        self.compare("general feed", best(self.fit(frame, reader="spark"), 2), baseline, None, None)
        for job, ours, rows, *wanted in (
            ("filtered frame", self.fit(frame.where(WHERE)), frame.where(WHERE), 3, 9),
            ("remote path", self.fit(remote), spark.read.parquet(remote), 3, 9),
            ("joined frame", self.fit(joined), joined, 2, 5),
        ):
            self.compare(job, best(ours, 5 if self.is_tall else 3), self._baseline(rows), *wanted)
        direct, general = (
            best(self.fit(remote, where=WHERE, reader=r), 2) for r in ("auto", "spark")
        )
        self.compare("filtered remote path, against the general feed", direct, general, None, None)

    def transform_job(self) -> None:
        with tempfile.TemporaryDirectory(dir=data.FOLDER) as out:
            self.fit(self.path)().save(f"{out}/model")

            def job(path: str, output: str, *more: str) -> Callable[[], None]:
                line = ["transform", "--input", path, "--model", f"{out}/model", "--overwrite"]
                return lambda: _must_pass([*line, "--output", output, *more])

            local = self.path, f"{out}/rows"
            for name, places, more, *wanted in (
                ("transform job", local, ["--keep", "y"], 4, 6),
                ("transform job, input kept", local, [], None, None),
                (
                    "transform job, remote",
                    map(spark_peers.as_remote, local),
                    ["--keep", "y"],
                    None,
                    None,
                ),
            ):
                arguments = [*places, *more]
                if not (wanted[0] or self.is_tall):
                    continue
                native = best(job(*arguments, "--reader", "spark"), 2 if wanted[0] else 1)
                self.compare(name, best(job(*arguments), 3), native, *wanted)

    def weights(self) -> None:
        frame = self._in_memory()
        for name, rows in (("pandas", frame), ("a path", self.path)):
            weighted, plain = best(self.fit(rows, weight="w"), 4), best(self.fit(rows), 4)
            self.compare(f"weights, from {name}, against none", weighted, plain, 0.5, None)

    def csv(self) -> None:
        file = data.csv(self.generator, self.rows, self.columns)
        frame = self._in_memory()
        floor = best(lambda: len(pyarrow.csv.read_csv(file))) + best(self.fit(frame))
        for engine in ("local", "spark"):
            seconds = best(self.fit(file, engine=engine), 2)
            self.compare(f"CSV, {engine}, against its read and a fit", seconds, floor, 0.5)

    def _in_memory(self) -> pd.DataFrame:
        """With decimals as doubles, since pandas would hold them as slow objects."""
        table = pyarrow.parquet.read_table(self.path)
        decimals = [c.name for c in table.schema if pyarrow.types.is_decimal(c.type)]
        return table.to_pandas().astype(dict.fromkeys(decimals, float))

    def _baseline(self, frame: Any) -> float:
        return best(lambda: spark_peers.sql_baseline(frame, self.names), 3)


def _must_pass(command: list[str]) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        assert main(command) == 0


def run() -> None:
    results, _ = Results("feeds"), spark_peers.session()
    for generator in GENERATORS:
        for shape in data.SHAPES:
            case = Case(results, generator, shape)
            case.fits_on_spark()
            case.transform_job()
            if case.is_tall:
                case.weights()
                case.csv()
