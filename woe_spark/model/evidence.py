"""What stands behind a model's bins: the counts, and the steps of each variable's binning."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from woe_spark.binning.trace import STEP_COLUMNS, Trace
from woe_spark.counts import COUNTS_FILE, Counts
from woe_spark.errors import InputError
from woe_spark.storage.location import Location

STEPS_FILE = "steps.parquet"


class Evidence:
    """Held since the fit, or read from the model's folder when first needed.

    `digests` tell whether the files there are still the ones that were saved with the model.
    """

    def __init__(
        self,
        counts: Counts | None = None,
        traces: Mapping[str, Trace] | None = None,
        folder: Location | None = None,
        digests: Mapping[str, str] | None = None,
    ) -> None:
        self._counts, self._traces = counts, dict(traces or {})
        self._folder, self._digests = folder, digests or {}

    @property
    def counts(self) -> Counts | None:
        if self._counts is None and (content := self._read(COUNTS_FILE)):
            self._counts = Counts.from_bytes(content, f"{self._folder}/{COUNTS_FILE}")
        return self._counts

    def steps(self, names: list[str]) -> pd.DataFrame | None:
        """The steps of these variables; None if they were not kept."""
        saved, fresh = self._saved_steps, [name for name in names if name in self._traces]
        if saved is None and len(fresh) < len(names):
            return None
        tables = [self._traces[name].columns() for name in fresh]
        columns: dict[str, Any] = {
            "variable": [name for name, table in zip(fresh, tables) for _ in table["step"]]
        }
        for column, dtype in STEP_COLUMNS.items():
            kind: Any = object if dtype == "string" else dtype
            columns[column] = np.concatenate(
                [np.asarray(t[column], kind) for t in tables] or [np.empty(0, kind)]
            )
        frame = pd.DataFrame(columns)
        if saved is None or len(fresh) == len(names):
            return frame
        kept = saved[saved["variable"].isin(set(names) - set(fresh))]
        return pd.concat([kept, frame] if len(frame) else [kept], ignore_index=True)

    def with_variable(self, name: str, counts: Counts, trace: Trace) -> "Evidence":
        """The same, but for one variable that was binned again."""
        whole = self.counts
        if whole:
            whole = replace(whole, variables={**whole.variables, name: counts.variables[name]})
        changed = Evidence(whole, self._traces | {name: trace})
        changed._saved_steps = self._saved_steps
        return changed

    def files(self, steps: pd.DataFrame | None) -> dict[str, bytes]:
        files = {COUNTS_FILE: self.counts.to_bytes()} if self.counts else {}
        if steps is not None:
            sink = pa.BufferOutputStream()
            schema = pa.schema({"variable": "string", **STEP_COLUMNS})
            table = pa.table(
                {
                    name: pa.array(steps[name], schema.field(name).type) if len(steps) else []
                    for name in schema.names
                },
                schema=schema,
            )
            pq.write_table(table, sink, compression="zstd")
            files[STEPS_FILE] = sink.getvalue().to_pybytes()
        return files

    @cached_property
    def _saved_steps(self) -> pd.DataFrame | None:
        content = self._read(STEPS_FILE)
        return pq.ParquetFile(pa.BufferReader(content)).read().to_pandas() if content else None

    def _read(self, name: str) -> bytes | None:
        if self._folder is None or name not in self._digests or not (self._folder / name).exists():
            return None
        content = (self._folder / name).read()
        if digest(content) != self._digests[name]:
            raise InputError(
                f"{self._folder / name} is damaged, or was replaced after the model was loaded"
            )
        return content


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
