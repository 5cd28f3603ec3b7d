"""The tables, limits and report of an evaluation."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from woe_spark.bins import stats
from woe_spark.bins.values import Value
from woe_spark.errors import InputError, unknown
from woe_spark.evaluation.counted import Counted
from woe_spark.limits import DEFAULT_MAX_UNSEEN, LEAST_MONITORED_ROWS
from woe_spark.reporting.content import Content, Test
from woe_spark.reporting.writing import write_report
from woe_spark.sources import PathLike, locate

log = logging.getLogger("woe_spark")


def passed_limit(
    limit: str, most: float | None, variable: str, value: float, rows: int, segment: Value = None
) -> list[dict[str, Any]]:
    """The limit as the run record lists it, if the value is past it on enough rows."""
    if most is None or rows < LEAST_MONITORED_ROWS or not value > most:
        return []
    found = {"limit": limit, "max": most, "variable": variable, "value": round(float(value), 6)}
    return [found if segment is None else found | {"segment": segment}]


class Evaluation:
    """What `Model.evaluate` returns."""

    def __init__(self, counted: Counted, sign: int, training: Callable[[Test], Content]) -> None:
        self._counted, self._sign, self._training = counted, sign, training
        self.by, self.segments, self.rows = counted.by, counted.segments, counted.rows
        if self.rows["left_out"]:
            log.warning("left out %s rows with no good or bad label", f"{self.rows['left_out']:,}")

    def __repr__(self) -> str:
        return (
            f"<Evaluation: {len(self._counted.variables):,} variables, {self.rows['used']:,} rows>"
        )

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def table(self, variable: str | None = None, overall: bool = False) -> pd.DataFrame:
        """A row for each bin and segment; with `overall`, for all the segments together."""
        tables = self._counted.fold(self._sign, overall).tables
        frame = pd.DataFrame(tables.table())
        frame.insert(
            frame.columns.get_loc("iv" if "iv" in frame else "min"),
            "train_woe",
            tables.frozen("woe"),
        )
        if self.by and not overall:
            frame.insert(1, "segment", self._segment_column()[tables.runs.ids])
        if variable is None:
            return frame
        if not (chosen := frame["variable"] == variable).any():
            raise InputError(unknown("variable", variable, frame["variable"].unique()))
        return frame[chosen].reset_index(drop=True)

    def summary(self, overall: bool = False) -> pd.DataFrame:
        """A row for each variable and segment: best IV first, or without labels, highest PSI."""
        tables, rows, missing, unseen = self._counted.fold(self._sign, overall)
        runs, trained = tables.runs, tables.frozen("good") + tables.frozen("bad")
        frame = pd.DataFrame(tables.summary(missing)).assign(
            psi=stats.psi(runs, tables.share, trained / runs.total(trained)),
            unseen_share=unseen,
            rows=rows,
            note=np.where(rows < LEAST_MONITORED_ROWS, f"under {LEAST_MONITORED_ROWS} rows", ""),
        )
        if "iv" in frame:
            one_class = frame["iv"].isna()
            frame.loc[one_class, ["ks", "gini", "chi2", "p_value"]] = np.nan
            frame.loc[one_class, "note"] = "no good or no bad rows"
        if self.by and not overall:
            frame.insert(1, "segment", self._segment_column())
        rank = frame.groupby("variable")["iv" if "iv" in frame else "psi"].transform("mean")
        return frame.iloc[np.argsort(-rank.to_numpy(), kind="stable")].reset_index(drop=True)

    def limits_passed(
        self, max_psi: float | None = None, max_unseen: float | None = DEFAULT_MAX_UNSEEN
    ) -> list[dict[str, Any]]:
        """Each variable past a limit, in the whole batch or in a segment, of 500 rows or more."""
        passed = []
        for overall in (True, False) if self.by else (True,):
            for row in self.summary(overall).itertuples():
                segment = None if overall else "missing" if pd.isna(row.segment) else row.segment
                passed += passed_limit("max_psi", max_psi, row.variable, row.psi, row.rows, segment)
                passed += passed_limit(
                    "max_unseen", max_unseen, row.variable, row.unseen_share, row.rows, segment
                )
        return passed

    def report(self, path: PathLike) -> None:
        """Write training beside these rows, as `.html` or `.xlsx`."""
        write_report(self.content(), locate(path))

    def content(self, limits: Sequence[Mapping[str, Any]] = ()) -> Content:
        test = Test(
            source=self._counted.source,
            rows=self.rows,
            by=self.by,
            segments=self.segments,
            table=self.table(overall=True),
            summary=self.summary(overall=True),
            segment_table=self.table() if self.by else None,
            segment_summary=self.summary() if self.by else None,
            limits_passed=limits,
        )
        return self._training(test)

    def _segment_column(self) -> Any:
        return np.tile(np.array(self.segments, object), len(self._counted.variables))
