"""The model that `fit` returns. It only delegates."""

import warnings
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from woe_spark.config.options import Limits, ReadOptions
from woe_spark.config.parsing import as_names, parse
from woe_spark.engines.choosing import PathLike, locate
from woe_spark.fitting.counts import Counts
from woe_spark.formats import sql
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.errors import InputError, refuse, unknown
from woe_spark.model import new_rows, revising
from woe_spark.model.evaluation import Evaluation
from woe_spark.model.evidence import Evidence, digest
from woe_spark.model.state import ModelState
from woe_spark.model.tables import Tables
from woe_spark.reporting.content import ReportData, TestRows
from woe_spark.reporting.writing import report_files, write_report
from woe_spark.storage.location import Location
from woe_spark.storage.output import Output
from woe_spark.storage.record import new_record

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MODEL_FILE = "model.json"
_SELECT_OPTIONS = ("min_iv", "names", "max_psi", "data", "by", *ReadOptions.model_fields)


class Model:
    """Frozen bins for each variable. `adjust` and `select` return new models."""

    def __init__(self, fitted: ModelState, evidence: Evidence, source: str) -> None:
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
            raise self._evidence.lacks("counts", "load the whole folder of its fit")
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
        frame["note"] = [
            "; ".join(note.text for note in variable.notes) for variable in fitted.variables
        ]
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
        rows = new_rows.open_rows(
            self.fitted, data, _as_names(keep, data) or [], spark, reading, passes_on=True
        )
        return rows.source.transform(rows.variables, encode, None if keep is None else rows.also)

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
        segments = [] if by is None or by == "" else [str(by)]
        return self.evaluate_opened(
            new_rows.open_rows(self.fitted, data, segments, spark, reading), labels
        )

    def evaluate_opened(self, rows: new_rows.Opened, labels: bool) -> Evaluation:
        fitted = self.fitted
        counted = new_rows.count_rows(fitted, rows, labels)
        return Evaluation(counted, fitted.sign, fitted.rows["used"], self._content)

    def explain(self, variable: str) -> pd.DataFrame:
        """Each merge or split that made a variable's bins, with its rule and score."""
        steps = self._evidence.steps([self._variable(variable).name])
        if steps is None:
            raise self._evidence.lacks("steps", "load the whole folder of its fit")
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
        refuse(
            [
                unknown("option", key, _SELECT_OPTIONS)
                for key in reading
                if key not in _SELECT_OPTIONS
            ]
        )
        limits = parse(Limits, {"min_iv": min_iv, "max_psi": max_psi})
        if data is None and (unused := [*reading, *(["by"] if by is not None else [])]):
            raise InputError(
                f"{', '.join(unused)} is for measuring PSI, so it needs max_psi and data"
            )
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
            if row.iv < limits.min_iv:
                reasons.setdefault(row.variable, f"IV {row.iv:.4f} is under {limits.min_iv:g}")
        if max_psi is not None:
            evaluation = self.evaluate(data, by, labels=False, spark=spark, **reading)
            breaches = evaluation.breaches(limits.max_psi, max_unseen=None)
            for worst in sorted(breaches, key=lambda breach: -breach["value"]):
                place = f" in {worst['segment']}" if "segment" in worst else ""
                reason = f"PSI {worst['value']:.4f}{place} is over {limits.max_psi:g}"
                reasons.setdefault(worst["variable"], reason)
        return Model(revising.drop(self.fitted, reasons), self._evidence, self.source)

    def plot(self, variable: str) -> "Figure":
        """Volume bars with bad rate and WOE; for `tree`, the tree as well."""
        from woe_spark.reporting.plot import plot_variable

        variable = self._variable(variable).name
        is_tree = self._by_name[variable].method == "tree"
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
        with Output(locate(folder), "save", overwrite).staged(record) as staging:
            record |= self.write_files(staging)

    def write_files(self, folder: Location) -> dict[str, Any]:
        """Fill a staged folder. Returns what its run record should say."""
        content = self._content()
        evidence = self._evidence.files([*self._by_name, *self.fitted.dropped], content.steps)
        for file in self._evidence.gone:
            warnings.warn(
                f"{file} was gone when the model was loaded, so is not saved", stacklevel=3
            )
        for name, data in {MODEL_FILE: self.fitted.to_json().encode(), **evidence}.items():
            (folder / name).write(data)
        for name, pieces in report_files(content).items():
            (folder / name).write(pieces)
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

    def _content(self, test: TestRows | None = None) -> ReportData:
        fitted, steps = self.fitted, self._evidence.steps(self.variables)
        return ReportData(
            source=self.source,
            hash=self.hash,
            target=fitted.target,
            weight=fitted.weight,
            woe_sign=fitted.woe_sign,
            rows=fitted.rows,
            labels=fitted.labels,
            options=fitted.options,
            methods={variable.name: variable.method for variable in fitted.variables},
            notes={variable.name: variable.notes for variable in fitted.variables},
            adjustments=fitted.adjustments,
            table=self.table(),
            summary=self.summary(),
            steps=steps,
            test=test,
        )

    def _variable(self, name: str) -> Variable:
        if str(name) not in self._by_name:
            raise InputError(self._absence(str(name)))
        return self._by_name[str(name)]

    def _absence(self, name: str) -> str:
        reason = self.fitted.skipped.get(name) or self.fitted.dropped.get(name)
        return (
            f"{name!r} has no bins: {reason}"
            if reason
            else unknown("variable", name, self._by_name)
        )


def _as_names(names: Any, data: Any = None) -> list[str] | None:
    columns = set(map(str, data.columns)) if isinstance(data, pd.DataFrame) else ()
    return None if names is None else as_names(names, columns)
