"""Every feature through every interface, on small and large inputs."""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from playwright.sync_api import sync_playwright

import woe_spark as ws
from benchmarks import data, spark_peers
from benchmarks.timing import Results, best

LABEL: dict[str, Any] = {"target": "y", "exclude": ["month", "w"]}
BY_MONTH: dict[str, Any] = {"target": "y", "exclude": ["w"], "period": "month"}
METHODS: dict[str, dict[str, Any]] = {
    **{
        method: {"method": method}
        for method in ("chimerge", "tree", "optimal", "quantile", "width")
    },
    "optimal, monotonic": {"method": "optimal", "monotonic": "auto"},
    "scorecard preset": {"preset": "scorecard"},
    "classic": {"classic": True},
}
Measure = Callable[[str, Callable[[], object]], None]


def run() -> None:
    results = Results("features")

    def measure(job: str, work: Callable[[], object], runs: int = 2) -> None:
        results.add(job, seconds=best(work, runs))

    with tempfile.TemporaryDirectory() as scratch:
        for part in (_in_process, _wide, _on_spark):
            part(measure, Path(scratch))


def _in_process(measure: Measure, scratch: Path) -> None:
    for size, rows in (("1k", 1000), ("2M", 2_000_000)):
        frame = pd.read_parquet(data.parquet("loans", rows, 50)).astype({"month": "datetime64[ms]"})
        for name, options in METHODS.items():
            measure(f"pandas fit, {name}, {size} x 50", partial(ws.fit, frame, **LABEL, **options))
        measure(f"pandas fit, 24 periods, {size} x 50", partial(ws.fit, frame, **BY_MONTH))
        model = ws.fit(frame, **LABEL)
        measure(
            f"pandas evaluate by month, {size} x 50", partial(model.evaluate, frame, by="month")
        )
    measure("pandas correlation, 2M x 50", partial(model.correlation, frame))
    measure("pandas transform, then corr, 2M x 50", lambda: model.transform(frame, keep=[]).corr())
    measure("pandas transform, 1 x 50", partial(model.transform, frame[:1]))
    measure("pandas transform, 1M x 50", partial(model.transform, frame[:1_000_000]))


def _wide(measure: Measure, scratch: Path) -> None:
    frame = pd.read_parquet(data.parquet("loans", 100_000, 1000))
    counts = ws.count(frame, **LABEL)
    for name, options in METHODS.items():
        if name not in ("width", "classic"):
            measure(f"fit from counts, {name}, 1,000", partial(ws.fit, counts, **options))
    model, more = ws.fit(counts), ws.count(frame[1:], **LABEL)
    evaluation = model.evaluate(frame, by="month")
    measure("add two counts, 1,000", lambda: counts + more)
    measure("adjust, 1,000", lambda: model.adjust("x1", cuts=[25, 40]))
    measure("edit: merge, 1,000", lambda: model.adjust("x1", merge=[2, 3]))
    measure("edit: split, 1,000", lambda: model.adjust("x0", split=25_000))
    measure("edit: move, 1,000", lambda: model.adjust("x0", move={None: 1}))
    measure("checks, 1,000", model.checks)
    measure("settings, 1,000", model.settings)
    measure("fit on given bins, from counts, 1,000", lambda: ws.fit(counts, bins=model))
    other = ws.fit(more, max_bins=4)
    measure("compare, 1,000", lambda: ws.compare(model, other).report(scratch / "c.html"))
    measure("save, 1,000", lambda: model.save(scratch / "wide", overwrite=True))
    measure("load, 1,000", lambda: ws.load(scratch / "wide"))
    measure("to_sql, 1,000", lambda: model.to_sql("postgres", "t"))
    measure("report.html, 1,000", lambda: model.report(scratch / "r.html"))
    measure("report.html with 24 months, 1,000", lambda: evaluation.report(scratch / "r.html"))
    _in_a_browser(measure, scratch / "r.html")
    measure("workbook, 1,000", lambda: model.report(scratch / "r.xlsx"))
    measure("plot, as PNG", lambda: model.plot("x0").savefig(scratch / "p.png"))


def _in_a_browser(measure: Measure, report: Path) -> None:
    if not (chromium := shutil.which("chromium")):
        return
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()

        def painted(action: Callable[[], object]) -> Callable[[], object]:
            return lambda: (
                action(),
                page.evaluate(
                    "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
                ),
            )

        words = iter(["x12", "x7"])
        measure("that report in Chromium: open", painted(lambda: page.goto(report.as_uri())))
        measure(
            "that report in Chromium: sort", painted(lambda: page.click("#summary th >> nth=3"))
        )
        measure(
            "that report in Chromium: search", painted(lambda: page.fill("#search", next(words)))
        )


def _on_spark(measure: Measure, scratch: Path) -> None:
    spark = spark_peers.session()
    for shape, (rows, columns) in {"1k x 50": (1000, 50), **data.SHAPES}.items():
        path = data.parquet("loans", rows, columns)
        model = ws.fit(path, **LABEL)
        measure(f"path fit, {shape}", partial(ws.fit, path, **LABEL))
        measure(f"path correlation, {shape}", partial(model.correlation, path))
        measure(f"path fit, 24 periods, {shape}", partial(ws.fit, path, **BY_MONTH))
        measure(f"path evaluate by month, {shape}", partial(model.evaluate, path, by="month"))
    tall = data.parquet("loans", 2_000_000, 50)
    measure("path fit, classic, 2M x 50", partial(ws.fit, tall, **LABEL, classic=True))
    paths = {
        "text": data.parquet("text", 2_000_000, 50),
        "decimals": data.parquet("decimals", 2_000_000, 50),
        "one file": data.parquet("loans", 2_000_000, 50, files=1),
        "2,000 files": data.parquet("loans", 2_000_000, 50, files=2000),
    }
    for name, path in paths.items():
        frame = spark.read.parquet(path)
        measure(f"bare scan, {name}, 2M x 50", partial(spark_peers.drain, frame))
        measure(f"path fit, {name}, 2M x 50", partial(ws.fit, path, **LABEL))
        measure(
            f"remote fit, {name}, 2M x 50", partial(ws.fit, spark_peers.as_remote(path), **LABEL)
        )
        measure(f"general fit, {name}, 2M x 50", partial(ws.fit, frame, **LABEL, reader="spark"))
