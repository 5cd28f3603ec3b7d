"""The tables, breaches and report of an evaluation."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from woe_spark.config.options import Limits
from woe_spark.config.parsing import parse
from woe_spark.engines.choosing import PathLike, locate
from woe_spark.kernel.errors import InputError, unknown
from woe_spark.kernel.limits import DEFAULT_MAX_PSI, DEFAULT_MAX_UNSEEN, PSI_WATCH
from woe_spark.methods import stats
from woe_spark.model import monitoring
from woe_spark.model.evidence import Evidence
from woe_spark.model.segment_counts import Folded, SegmentCounts
from woe_spark.model.state import ModelState
from woe_spark.model.training import report_data
from woe_spark.reporting.content import ReportData, TestRows
from woe_spark.reporting.writing import write_report

# What the monitoring rule and the report go by. They are not part of the users' tables.
_JUDGED = ["real_psi", "unexpected_share", "all_missing_share"]
_OF_ALL_ROWS = ["all_count", "all_share"]


class Evaluation:
    """What `Model.evaluate` returns."""

    def __init__(self, counted: SegmentCounts, state: ModelState, evidence: Evidence) -> None:
        self._counted, self._state, self._evidence = counted, state, evidence
        self._sign, self._train_rows = state.sign, state.rows["used"]
        self._variables = {variable.name: variable for variable in counted.variables}
        self.by, self.segments, self.rows = counted.by, counted.segments, counted.rows

    def __repr__(self) -> str:
        return f"<Evaluation: {len(self._variables):,} variables, {self.rows['read']:,} rows>"

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def table(self, variable: str | None = None, overall: bool = False) -> pd.DataFrame:
        """A row for each bin and segment; with `overall`, for all the segments together."""
        names = list(self._variables) if variable is None else [str(variable)]
        if names[0] not in self._variables:
            raise InputError(unknown("variable", names[0], self._variables))
        return pd.concat(self._users_tables(names, overall), ignore_index=True)

    def summary(self, overall: bool = False) -> pd.DataFrame:
        """A row for each variable and segment: best IV first, or without labels, highest PSI."""
        summary = self._by_segment if self.by and not overall else self._overall
        return summary.drop(columns=_JUDGED)

    def breaches(
        self, max_psi: float | None = DEFAULT_MAX_PSI, max_unseen: float | None = DEFAULT_MAX_UNSEEN
    ) -> list[monitoring.Breach]:
        """Each variable that is past a limit by more than chance, in the batch or in a segment.

        An empty list means that all is well. None switches a limit off.
        """
        limits = parse(Limits, {"max_psi": max_psi, "max_unseen": max_unseen})
        found = monitoring.breaches(self._overall, limits)
        return found + (monitoring.breaches(self._by_segment, limits) if self.by else [])

    def report(self, path: PathLike) -> None:
        """Write training beside these rows, as `.html` or `.xlsx`."""
        write_report(self.report_data(self.breaches()), locate(path))

    def report_data(self, breaches: Sequence[monitoring.Breach]) -> ReportData:
        test = TestRows(
            source=self._counted.source,
            rows=self.rows,
            weight=self._counted.weight,
            by=self.by,
            segments=self.segments,
            table=pd.concat(self._tables(list(self._variables), True), ignore_index=True),
            summary=self._overall,
            segment_summary=self._by_segment if self.by else None,
            breaches=breaches,
            users_tables=self._users_tables,
            users_summary=self.summary,
        )
        return report_data(self._state, self._evidence, test)

    def _users_tables(self, names: Sequence[str], overall: bool) -> Iterator[pd.DataFrame]:
        return (table.drop(columns=_OF_ALL_ROWS) for table in self._tables(names, overall))

    def _tables(self, names: Sequence[str], overall: bool) -> Iterator[pd.DataFrame]:
        variables = [self._variables[name] for name in names]
        for folded in self._counted.fold(variables, self._sign, overall):
            tables = folded.tables
            frame = pd.DataFrame(
                tables.table() | dict(zip(_OF_ALL_ROWS, (folded.count, folded.share)))
            )
            place = frame.columns.get_loc("iv" if "iv" in frame else "min")
            frame.insert(place, "train_woe", tables.frozen("woe"))
            if self.by and not overall:
                frame.insert(1, "segment", self._segment_column(folded).take(tables.runs.ids))
            yield frame

    @cached_property
    def _overall(self) -> pd.DataFrame:
        return self._summarise(overall=True)

    @cached_property
    def _by_segment(self) -> pd.DataFrame:
        return self._summarise(overall=False)

    def _summarise(self, overall: bool) -> pd.DataFrame:
        parts = []
        for folded in self._counted.fold(self._counted.variables, self._sign, overall):
            part = pd.DataFrame(folded.tables.summary(folded.missing_share) | self._drift(folded))
            if not overall:
                part.insert(1, "segment", self._segment_column(folded))
            parts.append(part)
        frame = pd.concat(parts, ignore_index=True)
        by_chance = (frame["psi"] > PSI_WATCH) & (frame["real_psi"] == 0)
        frame["note"] = np.where(by_chance, "too few rows to tell this PSI from chance", "")
        if "iv" in frame:
            one_class = frame["iv"].isna()
            frame.loc[one_class, ["ks", "gini", "chi2", "p_value"]] = np.nan
            frame.loc[one_class, "note"] = "no good or no bad rows"
        rank = frame.groupby("variable")["iv" if "iv" in frame else "psi"].transform("mean")
        return frame.iloc[np.argsort(-rank.to_numpy(), kind="stable")].reset_index(drop=True)

    def _drift(self, folded: Folded) -> dict[str, Any]:
        """How far all the rows, labelled or not, are from training."""
        tables, rows = folded.tables, folded.effective_rows
        runs, trained = tables.runs, tables.frozen("good") + tables.frozen("bad")
        train_share = trained / runs.total(trained)
        tests = len(self._variables) * (1 + len(self.segments) if self.by else 1)
        psi = stats.psi(runs, folded.share, train_share)
        is_real = monitoring.is_beyond_chance(
            runs, folded.share, rows, train_share, self._train_rows, tests
        )
        trained_other, expected_other = monitoring.other_shares(folded.variables)
        unseen = monitoring.unseen_columns(
            folded.untrained_share,
            folded.other_share,
            trained_other[tables.owners],
            expected_other[tables.owners],
            rows,
            self._train_rows,
            tests,
        )
        counted = runs.sum(folded.count).astype(np.int64)
        judged = {
            "real_psi": np.where(is_real, psi, 0),
            "all_missing_share": folded.all_missing_share,
        }
        return {"psi": psi, **judged, **unseen, "rows": counted}

    def _segment_column(self, folded: Folded) -> Any:
        """Of one type in every part. Long codes stay whole beside a missing segment."""
        segments = np.tile(np.array(self.segments, object), len(folded.variables))
        return pd.Series(segments).array
