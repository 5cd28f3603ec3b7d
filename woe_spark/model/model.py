"""The model that `fit` returns. It only delegates."""

import logging
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from woe_spark.bins import sql
from woe_spark.bins.tables import Tables
from woe_spark.bins.values import Kind, family
from woe_spark.bins.variable import Variable
from woe_spark.config.options import ReadOptions
from woe_spark.config.parsing import parse
from woe_spark.counts import Counts
from woe_spark.errors import InputError, refuse, unknown
from woe_spark.evaluation import Evaluation
from woe_spark.evaluation.counted import Counted
from woe_spark.limits import LEAST_MONITORED_ROWS
from woe_spark.model import revising
from woe_spark.model.evidence import Evidence, digest
from woe_spark.model.fitted import Fitted
from woe_spark.reporting.content import Content, Test
from woe_spark.reporting.writing import report_files, write_report
from woe_spark.sources import PathLike, locate, open_source, require_columns
from woe_spark.storage.location import Location
from woe_spark.storage.output import Output
from woe_spark.storage.record import new_record

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger("woe_spark")

MODEL_FILE = "model.json"


class Model:
    """Frozen bins for each variable. `adjust` and `select` return new models."""

    def __init__(self, fitted: Fitted, evidence: Evidence, source: str) -> None:
        self.fitted, self._evidence, self.source = fitted, evidence, source
        self._by_name = {variable.name: variable for variable in fitted.variables}

    def __repr__(self) -> str:
        size = f"{len(self._by_name):,} variables, {self.fitted.rows['used']:,} rows"
        return f"<Model {self.hash[:12]}: {size}, target {self.fitted.target.column!r}>"

    def _repr_html_(self) -> str:
        from woe_spark.reporting.notebook import summary_html

        return summary_html(repr(self).strip("<>"), self.summary())

    @property
    def variables(self) -> list[str]:
        """The variables that `transform` encodes."""
        return list(self._by_name)

    @property
    def skipped(self) -> dict[str, str]:
        """The columns that could not be binned, and why."""
        return dict(self.fitted.skipped)

    @property
    def dropped(self) -> dict[str, str]:
        """The variables that `select` dropped, and why."""
        return dict(self.fitted.dropped)

    @property
    def adjustments(self) -> list[dict[str, Any]]:
        """Each `adjust`: its variable, reason and options, and the IV and bins before and after."""
        return [dict(entry) for entry in self.fitted.adjustments]

    @property
    def hash(self) -> str:
        """SHA-256 of the content of `model.json`."""
        return self.fitted.hash

    @property
    def counts(self) -> Counts:
        """The counts that the model was fitted on, to pass to `ws.fit`."""
        if not self._evidence.counts:
            raise InputError("this model was loaded without its counts")
        return self._evidence.counts

    def table(self, variable: str | None = None) -> pd.DataFrame:
        """A row for each bin, of one variable or of all."""
        tables = self._tables if variable is None else self._tables_of([self._variable(variable)])
        return pd.DataFrame(tables.table())

    def summary(self) -> pd.DataFrame:
        """A row for each variable, best IV first; then those dropped and skipped."""
        fitted = self.fitted
        frame = pd.DataFrame(
            self._tables.summary(np.array([v.missing_share for v in fitted.variables]))
        )
        frame["note"] = ["; ".join(variable.notes) for variable in fitted.variables]
        frame = frame.sort_values("iv", ascending=False, kind="stable", ignore_index=True)
        left_out = [
            {"variable": name, "type": why, "bins": 0, "trend": "", "note": f"{why}: {reason}"}
            for why, reasons in (("dropped", fitted.dropped), ("skipped", fitted.skipped))
            for name, reason in reasons.items()
        ]
        return pd.concat([frame, pd.DataFrame(left_out)], ignore_index=True) if left_out else frame

    def transform(
        self,
        data: Any,
        encode: str = "woe",
        keep: str | Iterable[str] | None = None,
        *,
        spark: Any = None,
        **reading: Any,
    ) -> Any:
        """The columns in `keep` (default: all), then each variable's `woe`, `bin` or `label`."""
        kept = _as_names(keep)
        source = self.open(data, kept or [], spark, **reading)
        return source.transform(self.fitted.variables, encode, kept)

    def evaluate(
        self,
        data: Any,
        by: str | None = None,
        *,
        labels: bool = True,
        spark: Any = None,
        **reading: Any,
    ) -> Evaluation:
        """Count new rows on these bins, in one scan. `labels=False` ignores their target."""
        fitted = self.fitted
        source = self.open(data, [by] if by else [], spark, **reading)
        has_labels = labels and fitted.target.column in source.names
        target = replace(fitted.target, met=tuple(fitted.labels)) if has_labels else None
        weight = fitted.weight if fitted.weight in source.names else None
        if labels and not target:
            log.warning(
                "%s has no column %r: evaluating without labels", source.name, fitted.target.column
            )
        if fitted.weight and not weight:
            log.warning("%s has no column %r: every row has weight 1", source.name, fitted.weight)
        for name in filter(None, [by, weight, target and target.column]):
            if source.kind(name) == "other":
                raise InputError(f"column {name!r} is of a nested type")
        counted = Counted(source, fitted.variables, target, weight, by)
        return Evaluation(counted, fitted.sign, self._content)

    def open(self, data: Any, also: Collection[str], spark: Any = None, **reading: Any) -> Any:
        """`data` as a source that has the model's variables, and the columns in `also`."""
        wanted: dict[str, Kind] = {v.name: family(v.source) for v in self.fitted.variables}
        required = [*wanted, *also]
        source = open_source(data, spark, parse(ReadOptions, reading), required, wanted)
        require_columns(source.names, required)
        for name in wanted:
            source.kind(name)
        return source

    def explain(self, variable: str) -> pd.DataFrame:
        """Each merge or split that made a variable's bins, with its rule and score."""
        steps = self._evidence.steps([self._variable(variable).name])
        if steps is None:
            raise InputError(
                "this model was loaded without its steps; load the whole folder of its fit"
            )
        return steps.drop(columns="variable")

    def adjust(
        self,
        variable: str,
        *,
        reason: str = "",
        data: Any = None,
        spark: Any = None,
        **options: Any,
    ) -> "Model":
        """Re-bin one variable. `data` is needed only for what the counts cannot answer exactly."""
        before = self._variable(variable)
        changed = revising.adjust(self.fitted, self._evidence, before, reason, data, spark, options)
        return Model(*changed, self.source)

    def select(
        self,
        *,
        min_iv: float | None = None,
        names: str | Iterable[str] | None = None,
        max_psi: float | None = None,
        data: Any = None,
        by: str | None = None,
        spark: Any = None,
        **reading: Any,
    ) -> "Model":
        """Keep the variables that pass every test given. `max_psi` is measured on `data`."""
        if (max_psi is None) != (data is None):
            raise InputError(
                "max_psi and data go together: PSI compares data with the training rows"
            )
        reasons: dict[str, str] = {}
        if (chosen := _as_names(names)) is not None:
            refuse([self._absence(name) for name in chosen if name not in self._by_name])
            reasons = {
                name: "not among the names chosen" for name in self._by_name if name not in chosen
            }
        for row in self.summary().itertuples() if min_iv is not None else ():
            if row.iv < min_iv:
                reasons.setdefault(row.variable, f"IV {row.iv:.4f} is under {min_iv:g}")
        if max_psi is not None:
            summary = self.evaluate(data, by, labels=False, spark=spark, **reading).summary()
            monitored = summary[summary["rows"] >= min(LEAST_MONITORED_ROWS, summary["rows"].max())]
            for name, psi in monitored.groupby("variable")["psi"].max().items():
                if psi > max_psi:
                    reasons.setdefault(name, f"PSI {psi:.4f} is over {max_psi:g}")
        return Model(revising.drop(self.fitted, reasons), self._evidence, self.source)

    def plot(self, variable: str) -> "Figure":
        """Volume bars with bad rate and WOE; for `tree`, the tree as well."""
        from woe_spark.reporting.plot import plot_variable

        is_tree = self._variable(variable).method == "tree"
        return plot_variable(
            self.table(variable), self._evidence.steps([variable]) if is_tree else None
        )

    def report(self, path: PathLike) -> None:
        """Write one offline `.html` file, or an `.xlsx` workbook."""
        write_report(self._content(), locate(path))

    def to_sql(
        self, dialect: str, table: str, encode: str = "woe", keep: str | Iterable[str] | None = None
    ) -> str:
        """A SELECT for `spark`, `duckdb`, `postgres` or `sqlite` that does what `transform` does."""
        query = sql.query(self.fitted.variables, dialect, table, encode, _as_names(keep))
        return f"-- woe_spark model {self.hash}\n{query}"

    def save(self, folder: PathLike, overwrite: bool = False) -> None:
        """Write the same folder as the fit job does."""
        record = new_record("save")
        with Output(locate(folder), overwrite).staged(record) as staging:
            record |= self.write_files(staging)

    def write_files(self, folder: Location) -> dict[str, Any]:
        """Fill a staged folder. Returns what its run record should say."""
        content = self._content()
        evidence = self._evidence.files(content.steps)
        for name, data in {
            MODEL_FILE: self.fitted.to_json().encode(),
            **evidence,
            **report_files(content),
        }.items():
            (folder / name).write(data)
        digests = {name: digest(data) for name, data in evidence.items()}
        return {
            "source": self.source,
            "rows": self.fitted.rows,
            "model_hash": self.hash,
            "sha256": digests,
        }

    @cached_property
    def _tables(self) -> Tables:
        return self._tables_of(self.fitted.variables)

    def _tables_of(self, variables: Collection[Variable]) -> Tables:
        return Tables.of_training(list(variables), self.fitted.target.classes, self.fitted.sign)

    def _content(self, test: Test | None = None) -> Content:
        fitted, steps = self.fitted, self._evidence.steps(self.variables)
        facts = (
            fitted.target,
            fitted.weight,
            fitted.woe_sign,
            fitted.rows,
            fitted.labels,
            fitted.options,
        )
        methods = {variable.name: variable.method for variable in fitted.variables}
        tables = self.table(), self.summary(), steps
        return Content(self.source, self.hash, *facts, methods, fitted.adjustments, *tables, test)

    def _variable(self, name: str) -> Variable:
        if name not in self._by_name:
            raise InputError(self._absence(name))
        return self._by_name[name]

    def _absence(self, name: str) -> str:
        reason = self.fitted.skipped.get(name) or self.fitted.dropped.get(name)
        return (
            f"{name!r} has no bins: {reason}"
            if reason
            else unknown("variable", name, self._by_name)
        )


def _as_names(names: str | Iterable[str] | None) -> list[str] | None:
    if names is None:
        return None
    return [names] if isinstance(names, str) else list(dict.fromkeys(map(str, names)))
