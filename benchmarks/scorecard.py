"""The scorecard beside its peers. Each peer's time includes the transform that feeds it."""

import os
import subprocess
import sys
import timeit
from typing import Any

import pandas as pd
import statsmodels.api as sm

import woe_spark as ws
from benchmarks import data, spark_peers
from benchmarks.timing import Results, best

LABEL: dict[str, Any] = {"target": "y", "exclude": ["month", "w"], "preset": "scorecard"}
_TOAD = """
import sys, time, pandas, toad
rows = pandas.read_parquet(sys.argv[1])
start = time.perf_counter()
toad.selection.stepwise(rows, target="y")
print(time.perf_counter() - start)
"""
_WIDE = """
import logging, sys, time, woe_spark
from benchmarks import spark_peers
model, spark, passes = woe_spark.load(sys.argv[1]), spark_peers.session(), []
logging.getLogger("woe_spark").setLevel(logging.INFO)
logging.getLogger("woe_spark").addFilter(lambda record: passes.append(record.msg.startswith("pass")))
start = time.perf_counter()
model.scorecard(sys.argv[2], spark=spark)
print(time.perf_counter() - start, sum(passes), open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def run() -> None:
    results = Results("scorecard")
    path = data.parquet("loans", 2_000_000, 20)
    model = ws.fit(path, **LABEL, engine="local")
    card = _in_process(results, model, pd.read_parquet(path))
    _stepwise(results)
    _on_spark(results, card, path)
    _wide(results)


def _in_process(results: Results, model: Any, frame: pd.DataFrame) -> Any:
    def by_statsmodels() -> object:
        return (
            sm.Logit(frame["y"], sm.add_constant(model.transform(frame, keep=[]))).fit(disp=0).bse
        )

    card, applicant = model.scorecard(frame, stepwise=False), frame.iloc[0].to_dict()
    results.add(
        "regression from pandas, 2M x 20",
        seconds=best(lambda: model.scorecard(frame, stepwise=False)),
    )
    results.add("statsmodels", seconds=best(by_statsmodels, 2))
    results.add("score in pandas", seconds=best(lambda: card.score(frame, keep=[])))
    results.add("score in pandas, 4 reasons", seconds=best(lambda: card.score(frame, [], 4)))
    results.add(
        "evaluate by month in pandas",
        seconds=best(lambda: card.evaluate(frame, "month").summary(), 2),
    )
    results.add(
        "one dict, 4 reasons",
        microseconds=timeit.timeit(lambda: card.score(applicant, reasons=4), number=10_000) * 100,
    )
    return card


def _stepwise(results: Results) -> None:
    frame = pd.read_parquet(data.parquet("loans", 100_000, 50))
    model, file = ws.fit(frame, **LABEL), data.FOLDER / "woe.parquet"
    results.add("stepwise from pandas, 100k x 50", seconds=best(lambda: model.scorecard(frame)))
    results.add(
        "the same, with no limit", seconds=best(lambda: model.scorecard(frame, max_variables=50))
    )
    model.transform(frame, keep="y").to_parquet(file)
    if peers := os.environ.get("PEERS_PYTHON"):
        results.add(
            "toad's stepwise",
            seconds=float(subprocess.check_output([peers, "-W", "ignore", "-c", _TOAD, file])),
        )


def _on_spark(results: Results, card: Any, path: str) -> None:
    from pyspark.ml.classification import LogisticRegression
    from pyspark.ml.feature import VectorAssembler

    frame, model = spark_peers.session().read.parquet(path), card.model
    features = VectorAssembler(
        inputCols=[f"{v}_woe" for v in model.variables], outputCol="features"
    )
    jobs = {
        "regression from a path": lambda: model.scorecard(path, stepwise=False),
        "Spark ML": lambda: LogisticRegression(labelCol="y").fit(
            features.transform(model.transform(frame, keep="y"))
        ),
        "bare scan": lambda: spark_peers.drain(frame.select(*card.variables)),
        "score in Spark": lambda: spark_peers.drain(card.score(frame, keep=[])),
        "score in Spark, 4 reasons": lambda: spark_peers.drain(card.score(frame, [], 4)),
    }
    for job, work in jobs.items():
        results.add(job, seconds=best(work))


def _wide(results: Results) -> None:
    """In a process of its own, for its peak memory."""
    path, folder = data.parquet("loans", 100_000, 500, copies=10), data.FOLDER / "wide-model"
    ws.fit(path, **LABEL).save(folder, overwrite=True)
    seconds, passes, peak = subprocess.check_output(
        [sys.executable, "-c", _WIDE, folder, path]
    ).split()
    results.add(
        "stepwise from a path, 1M x 500",
        seconds=float(seconds),
        passes=int(passes),
        driver_mb=int(peak) // 1024,
    )
