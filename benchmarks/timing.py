"""Time things, and print and keep the results."""

import json
import time
from collections.abc import Callable
from typing import Any, TypeVar

from benchmarks.data import FOLDER

Result = TypeVar("Result")


def times(
    work: Callable[[], Result], runs: int = 3, budget: float = 30
) -> tuple[list[float], Result]:
    """Seconds for each run. Past the budget, it stops after the second."""
    taken: list[float] = []
    while len(taken) < runs and (len(taken) < 2 or sum(taken) < budget):
        start = time.perf_counter()
        result = work()
        taken.append(time.perf_counter() - start)
    return taken, result


def best(work: Callable[[], object], runs: int = 3) -> float:
    return min(times(work, runs)[0])


class Results:
    def __init__(self, suite: str) -> None:
        self._file, self.rows = FOLDER / f"{suite}.json", list[dict[str, Any]]()
        FOLDER.mkdir(exist_ok=True)
        print(f"\n== {suite}", flush=True)

    def add(self, job: str, **figures: Any) -> None:
        self.rows.append({"job": job, **figures})
        shown = (f"{k} {v:.3f}" if isinstance(v, float) else f"{k} {v}" for k, v in figures.items())
        print(f"{job:<54} {'   '.join(shown)}", flush=True)
        self._file.write_text(json.dumps(self.rows, indent=1))
