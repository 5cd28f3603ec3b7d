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

from woe_spark.fitting.counts import COUNTS_FILE, Counts
from woe_spark.formats import migrations
from woe_spark.kernel.errors import InputError
from woe_spark.methods.trace import NO_STEPS, STEP_COLUMNS, Trace
from woe_spark.storage.loading import Saved

STEPS_FILE = "steps.parquet"


class Evidence:
    """Held since the fit, or read with the model and decoded when first needed."""

    def __init__(
        self,
        source: str,
        counts: Counts | None = None,
        traces: Mapping[str, Trace | None] | None = None,
        saved: Saved | None = None,
    ) -> None:
        self.source = source
        self._counts, self._traces, self._saved = counts, dict(traces or {}), saved

    @property
    def counts(self) -> Counts | None:
        if self._counts is None and self._saved and (content := self._checked(COUNTS_FILE)):
            self._counts = Counts.from_bytes(content, f"{self._saved.folder}/{COUNTS_FILE}")
        return self._counts

    @property
    def gone(self) -> list[str]:
        """The files that were saved with the model, but were no longer there when it was loaded."""
        if not self._saved:
            return []
        saved = self._saved
        return [
            f"{saved.folder}/{name}" for name in saved.record["sha256"] if name not in saved.others
        ]

    def lacks(self, what: str, advice: str) -> InputError:
        gone = "".join(f"; {file} is gone" for file in self.gone)
        return InputError(f"this model was loaded without its {what}{gone}; {advice}")

    def steps(self, names: list[str]) -> pd.DataFrame | None:
        """The steps of these variables; None if they were not kept."""
        saved, fresh = self._saved_steps, [name for name in names if name in self._traces]
        if saved is None and len(fresh) < len(names):
            return None
        tables = [trace.columns() if (trace := self._traces[name]) else NO_STEPS for name in fresh]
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

    def with_variable(self, name: str, counts: Counts, trace: Trace | None) -> "Evidence":
        """The same, but for one variable that was binned again. An edit keeps the earlier steps."""
        whole = self.counts
        if whole:
            whole = replace(whole, variables={**whole.variables, name: counts.variables[name]})
        changed = Evidence(
            self.source, whole, self._traces | ({name: trace} if trace else {}), self._saved
        )
        changed._saved_steps = self._saved_steps
        return changed

    def files(self, binned: list[str], steps: pd.DataFrame | None) -> dict[str, bytes]:
        files = {COUNTS_FILE: self.counts.to_bytes(binned)} if self.counts else {}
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
        content = self._checked(STEPS_FILE)
        return (
            migrations.steps(pq.ParquetFile(pa.BufferReader(content)).read()).to_pandas()
            if content
            else None
        )

    def _checked(self, name: str) -> bytes | None:
        saved = self._saved
        if not saved or name not in saved.others:
            return None
        if digest(saved.others[name]) != saved.record["sha256"].get(name):
            raise InputError(f"{saved.folder}/{name} is damaged, or is not this model's")
        return saved.others[name]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
