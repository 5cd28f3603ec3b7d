"""New rows counted on frozen bins."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from woe_spark.bins import stats
from woe_spark.bins.tables import Tables
from woe_spark.bins.values import Floats, Value, plain
from woe_spark.bins.variable import Variable
from woe_spark.counting.scan import ROWS, Scan, Source
from woe_spark.counting.slots import SlotTally
from woe_spark.counting.target import Target
from woe_spark.counts import summarise_rows
from woe_spark.errors import InputError, unknown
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

    def __init__(
        self,
        source: Source,
        variables: Sequence[Variable],
        target: Target | None,
        weight: str | None,
        by: str | None,
        sign: int,
        training: Any,
    ) -> None:
        tallies = {key: SlotTally(variable) for key, variable in enumerate(variables)}
        results = source.scan(Scan(dict(tallies), target, weight, by, evaluating=True))
        if not results:
            raise InputError(f"{source.name} has no rows")
        self.source, self.by = source.name, by
        self.segments: list[Value] = [plain(segment) for segment in results[0].segments]
        self._variables, self._target, self._sign = variables, target, sign
        self._weighted, self._training = weight is not None, training
        if target:
            target.check(results[ROWS].labels)
        # Axes: measure, segment, class, slot. The last class is the rows with no usable label.
        counts = np.concatenate([results[key].table for key in tallies], axis=-1)
        first = counts[2, :, :, : len(variables[0].slots.bins)].sum(-1)
        has_labels = first[:, :-1].any(1)
        counts[:2, has_labels, -1], counts[2:, has_labels, -1] = np.nan, 0
        first[has_labels, -1] = 0
        self._segment_rows = first.sum(1).astype(int)
        total_weight = counts[3].sum() / len(variables)
        counts[3] *= first.sum() / total_weight if self._weighted and total_weight else 1
        self._counts, self.has_labels = counts, bool(has_labels.any())
        self.rows = summarise_rows(results[ROWS], target.n_classes if target else 0)
        self.rows |= {"used": int(first.sum()), "left_out": self.rows["read"] - int(first.sum())}
        if self.rows["left_out"]:
            log.warning("left out %s rows with no good or bad label", f"{self.rows['left_out']:,}")

    def __repr__(self) -> str:
        return f"<Evaluation: {len(self._variables):,} variables, {self.rows['used']:,} rows>"

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def table(self, variable: str | None = None, overall: bool = False) -> pd.DataFrame:
        """A row for each bin and segment; with `overall`, for all the segments together."""
        tables, _, _ = self._tables(overall)
        frame = pd.DataFrame(tables.table())
        frame.insert(
            frame.columns.get_loc("woe") + 1 if self.has_labels else frame.columns.get_loc("min"),
            "train_woe",
            tables.frozen("woe"),
        )
        if self.by and not overall:
            frame.insert(1, "segment", self._segment_column()[tables.runs.ids])
        return rows_of_variable(frame, variable, [v.name for v in self._variables])

    def summary(self, overall: bool = False) -> pd.DataFrame:
        """A row for each variable and segment: best IV first, or without labels, highest PSI."""
        tables, missing, unseen = self._tables(overall)
        runs, trained = tables.runs, tables.frozen("good") + tables.frozen("bad")
        frame = pd.DataFrame(tables.summary(missing))
        frame["psi"] = stats.psi(runs, tables.share, trained / runs.total(trained))
        frame["unseen_share"] = unseen
        rows = (
            self._segment_rows.sum()
            if overall
            else np.tile(self._segment_rows, len(self._variables))
        )
        frame["rows"] = rows
        frame["note"] = np.where(
            frame["rows"] < LEAST_MONITORED_ROWS, f"under {LEAST_MONITORED_ROWS} rows", ""
        )
        if self.has_labels:
            one_class = frame["iv"].isna()
            frame.loc[one_class, ["ks", "gini", "chi2", "p_value"]] = np.nan
            frame.loc[one_class, "note"] = "no good or no bad rows"
        if self.by and not overall:
            frame.insert(1, "segment", self._segment_column())
        rank = frame.groupby("variable")["iv" if self.has_labels else "psi"].transform("mean")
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
            source=self.source,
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
        return np.tile(np.array(self.segments, object), len(self._variables))

    def _tables(self, overall: bool) -> tuple[Tables, Floats, Floats]:
        """The tables, and each run's share of missing values and of untrained slots."""
        counts, variables = self._counts, self._variables
        low, high = np.fmin.reduce(counts[0], axis=1), np.fmax.reduce(counts[1], axis=1)
        measures = {"count": counts[2].sum(1), "size": counts[3].sum(1), "min": low, "max": high}
        if self._target and self.has_labels:
            is_bad, mass = np.array(self._target.bad_classes), counts[3, :, :-1]
            measures |= {"good": mass[:, ~is_bad].sum(1), "bad": mass[:, is_bad].sum(1)}
            measures |= {f"count_{c}": counts[2, :, i] for i, c in enumerate(self._target.classes)}
        flags = [[slot == v.slots.missing for slot in range(len(v.slots.bins))] for v in variables]
        measures["missing"] = measures["size"] * np.concatenate(flags)
        measures["unseen"] = measures["size"] * np.concatenate([v.untrained for v in variables])

        # Each slot of each segment goes to its row: by variable, then segment, then bin.
        repeats = 1 if overall else len(self.segments)
        sizes = np.array([len(v.bins) for v in variables])
        owner = np.repeat(np.arange(len(variables)), [len(v.slots.bins) for v in variables])
        places = (np.cumsum(sizes) - sizes)[owner] * repeats + np.concatenate(
            [v.slots.bins for v in variables]
        )
        places = (
            places + sizes[owner] * (np.arange(len(self.segments)) % repeats)[:, None]
        ).ravel()
        for name, values in measures.items():
            combine = {"min": np.fmin, "max": np.fmax}.get(name, np.add)
            folded = np.full(sizes.sum() * repeats, 0.0 if combine is np.add else np.nan)
            combine.at(folded, places, values.ravel())
            whole = name.startswith("count") or (name in ("good", "bad") and not self._weighted)
            measures[name] = folded.astype(np.int64) if whole else folded
        tables = Tables(variables, measures, self._sign, repeats)
        missing, unseen = (
            stats.ratio(tables.runs.sum(measures[name]), tables.runs.sum(measures["size"]))
            for name in ("missing", "unseen")
        )
        return tables, missing, unseen


def rows_of_variable(
    frame: pd.DataFrame, variable: str | None, names: Sequence[str]
) -> pd.DataFrame:
    if variable is None:
        return frame
    if variable not in names:
        raise InputError(unknown("variable", variable, names))
    return frame[frame["variable"] == variable].reset_index(drop=True)
