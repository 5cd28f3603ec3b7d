"""How well each tool's bins rank rows that they have not seen."""

import json
import os
import subprocess
from typing import Any

import woe_spark as ws
from benchmarks.held_out import Tool, judge, tasks
from benchmarks.timing import Results


def ours(**options: Any) -> Tool:
    def fit(rows: Any, bad: Any, special: list[int]) -> Any:
        model = ws.fit(rows.assign(bad_=bad), "bad_", special=special, **options)
        return lambda new: model.transform(new, keep=[]).set_axis(model.variables, axis=1)

    return fit


def run() -> None:
    results = Results("quality")
    for task in tasks():
        results.add("default", data=task.name, **judge(ours(), task))
        results.add("scorecard preset", data=task.name, **judge(ours(preset="scorecard"), task))
    for peer in ("optbinning", "toad", "scorecardpy"):
        command = [os.environ["PEERS_PYTHON"], "-m", "benchmarks.held_out", peer]
        printed = subprocess.run(command, check=True, capture_output=True).stdout
        for name, figures in json.loads(printed.splitlines()[-1]).items():
            results.add(peer, data=name, **figures)
