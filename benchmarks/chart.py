"""Draw the chart of docs/performance.md from the last run of the feeds."""

import json

import numpy as np
from matplotlib.figure import Figure

from benchmarks.data import FOLDER, SHAPES

_OURS, _OTHER = "#1f5fa8", "#b5bfca"
# Each job, with its name in the chart and that of the other way to do it.
_JOBS = {
    "local path": ("fit from a path", "SQL baseline"),
    "table": ("fit from a table", "SQL baseline"),
    "filtered frame": ("fit from a filtered frame", "SQL baseline"),
    "remote path": ("fit from a remote path", "SQL baseline"),
    "joined frame": ("fit from a joined frame", "SQL baseline"),
    "transform job": ("transform job", "Spark's writer"),
}


def run() -> None:
    rows = {
        (row["job"], row["table"]): row for row in json.loads((FOLDER / "feeds.json").read_text())
    }
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    for axes, shape in zip(figure.subplots(1, 2, sharey=True), SHAPES):
        found, places = [rows[job, f"loans, {shape}"] for job in _JOBS], np.arange(len(_JOBS))
        ours = axes.barh(places - 0.19, [row["seconds"] for row in found], 0.36, color=_OURS)
        others = axes.barh(places + 0.19, [row["other"] for row in found], 0.36, color=_OTHER)
        axes.bar_label(ours, fmt="%.1f s", padding=3)
        names = [f"{row['other']:.1f} s, {other}" for row, (_, other) in zip(found, _JOBS.values())]
        axes.bar_label(others, names, padding=3, color="#5f6d7a")
        axes.set_title(shape, loc="left", size=10, weight="bold")
        axes.set_yticks(places, [name for name, _ in _JOBS.values()])
        axes.set(
            xticks=[],
            xlim=(0, max(row["other"] for row in found) * 1.7),
            ylim=(len(_JOBS) - 0.5, -0.5),
        )
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(FOLDER / "performance.png", dpi=100)
