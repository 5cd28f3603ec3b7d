"""The editor on 1,000 variables: from the command to the first chart, and from a click to the next."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

import woe_spark as ws
from benchmarks import data
from benchmarks.timing import Results

# Milliseconds from a click until the frame after its answer is drawn.
_CLICK = """async (selector) => {
  const start = performance.now();
  const answered = new Promise((done) => new MutationObserver((_, observer) => {
    if (document.body.ariaBusy === "false") { observer.disconnect(); done(); }
  }).observe(document.body, { attributes: true }));
  document.querySelector(selector).click();
  await answered;
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  if (!document.getElementById("refusal").hidden) throw new Error("refused");
  return performance.now() - start;
}"""
_CLICKS = {
    "next variable": "#variables .shown + li .name",
    "merge": ".handle.cut",
    "split": ".handle:not(.cut)",
    "undo": "#undo",
    "bin again": "[data-key=rebin]",
}


def run() -> None:
    results, path = Results("editor"), data.parquet("loans", 100_000, 1000)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for label, period in (("no periods", None), ("24 periods", "month")):
            folder = Path(scratch, label)
            model = ws.fit(path, "y", columns=data.variables(1000), period=period, engine="local")
            model.save(folder)
            _session(results, label, folder, page)


def _session(results: Results, label: str, folder: Path, page: Any) -> None:
    line = ["edit", str(folder), "--output", f"{folder}-edited", "--no-browser"]
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "woe_spark", *line], stdout=subprocess.PIPE
    ) as editor:
        assert editor.stdout
        page.goto(next(text for text in editor.stdout if b"http" in text).decode().strip())
        page.wait_for_selector(".handle")
        results.add(f"open, {label}", seconds=time.perf_counter() - start)
        rounds = [[page.evaluate(_CLICK, click) for click in _CLICKS.values()] for _ in range(20)]
        for name, taken in zip(_CLICKS, zip(*rounds)):
            results.add(f"{name}, {label}", median_ms=statistics.median(taken), most_ms=max(taken))
        editor.terminate()
        editor.communicate()
