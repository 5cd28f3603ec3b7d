"""The run record: what a job read, made and took."""

import platform
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from woe_spark.version import __version__


def new_record(job: str) -> dict[str, Any]:
    loaded = {name: sys.modules.get(name) for name in ("numpy", "pandas", "pyarrow", "pyspark")}
    versions = {name: module.__version__ for name, module in loaded.items() if module}
    return {
        "job": job,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"woe_spark": __version__, "python": platform.python_version(), **versions},
        "timings": {},
        "limits_passed": [],
    }


@contextmanager
def timed(record: dict[str, Any], step: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    record["timings"][step] = round(time.perf_counter() - start, 3)
