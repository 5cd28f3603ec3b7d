"""Draw the chart of docs/performance.md from the last headline run."""

import json

from matplotlib.figure import Figure

from benchmarks.data import FOLDER, SHAPES

_PANELS = {
    "Fit on Spark": [
        "fit from a path",
        "fit from a DataFrame",
        "SQL baseline",
        "QuantileDiscretizer",
    ],
    "Fit in memory": [
        "fit from pandas",
        "optimal from pandas",
        "fastbinning",
        "optbinning",
        "toad",
        "scorecardpy",
    ],
    "Transform on Spark": ["transform", "bare scan", "Bucketizer"],
}


def run() -> None:
    rows = json.loads((FOLDER / "headline.json").read_text())
    seconds = {(row["job"], row["table"]): row.get("seconds") for row in rows}
    figure = Figure(figsize=(10, 5.4), layout="constrained")
    grid = figure.subplots(
        3, 2, sharey="row", height_ratios=[len(jobs) for jobs in _PANELS.values()]
    )
    for line, (title, jobs) in zip(grid, _PANELS.items()):
        for axes, shape in zip(line, SHAPES):
            values = [seconds[job, f"loans, {shape}"] for job in jobs]
            colours = [
                "#1f5fa8" if " from " in job or job == "transform" else "#b5bfca" for job in jobs
            ]
            axes.bar_label(axes.barh(jobs, values, color=colours), fmt="%.1f s", padding=3)
            axes.set_title(f"{title}, {shape}", loc="left", size=10, weight="bold")
            axes.set(xticks=[], xlim=(0, max(values) * 1.18))
            axes.spines[["top", "right", "bottom"]].set_visible(False)
        line[0].invert_yaxis()
    figure.savefig(FOLDER / "performance.png", dpi=100)
