"""The run record: what a job read, made and took."""

import json
import platform
import re
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from woe_spark.storage.location import Location
from woe_spark.version import __version__

TOOL = "woe_spark"
RECORD_NAMES = RECORD, DATASET_RECORD = "run.json", "_run.json"
_LITTER = re.compile(r"\..*\.crc|\.DS_Store|Thumbs\.db")


def is_litter(name: str) -> bool:
    return bool(_LITTER.fullmatch(name))


def read_record(folder: Location, names: Collection[str] = RECORD_NAMES) -> dict[str, Any] | None:
    """The run record in a folder, if it is one of ours."""
    for file in (folder / name for name in names):
        if file.exists():
            content = file.read()
            with suppress(ValueError):
                record = json.loads(content)
                if isinstance(record, dict) and record.get("tool") == TOOL:
                    return record
    return None


def new_record(job: str) -> dict[str, Any]:
    loaded = {name: sys.modules.get(name) for name in ("numpy", "pandas", "pyarrow", "pyspark")}
    versions = {name: module.__version__ for name, module in loaded.items() if module}
    return {
        "job": job,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"woe_spark": __version__, "python": platform.python_version(), **versions},
        "timings": {},
        # The breaches. Under another name, a scheduler would find none and let every batch pass.
        "limits_passed": [],
    }


@contextmanager
def timed(record: dict[str, Any], step: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    record["timings"][step] = round(time.perf_counter() - start, 3)
