"""Count new rows in each slot and segment, and fold those counts into bins."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from woe_spark.engines.interface import Source
from woe_spark.fitting.segments import count_by_segment
from woe_spark.kernel.aggregates.base import Aggregate
from woe_spark.kernel.aggregates.roles import Roles
from woe_spark.kernel.aggregates.slots import (
    GREATEST,
    LEAST,
    SLOT_ROWS,
    SLOT_WEIGHT,
    CountSlots,
    SumSquaredWeights,
)
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.columns.values import Floats, Ints, Value, plain
from woe_spark.methods import stats
from woe_spark.model.tables import Tables

_BINS_AT_ONCE = 50_000


class Folded(NamedTuple):
    """`tables` are of the labelled rows. What follows `missing_share` is of all rows.

    `count` and `share` are for each bin; the others for each variable and segment.
    """

    variables: list[Variable]
    tables: Tables
    missing_share: Floats
    count: Ints  # type: ignore[assignment]  # hides tuple.count, to match the table
    share: Floats
    all_missing_share: Floats
    untrained_share: Floats
    other_share: Floats
    effective_rows: Floats


class SegmentCounts:
    """One scan of a source. `results` has the states of any `more` aggregates."""

    def __init__(
        self,
        source: Source,
        variables: Sequence[Variable],
        roles: Roles,
        more: Sequence[Aggregate[Any]] = (),
    ) -> None:
        slots = list(map(CountSlots, variables))
        squared = [SumSquaredWeights(roles.weight)] if roles.weight else []
        results = self.results = count_by_segment(source, [*slots, *squared, *more], roles, "by")
        target = self._target = roles.target
        self.bad_classes = target.bad_classes if target else []
        if target:
            target.check(results.rows.labels)
        self.source, self.by, self.variables = source.name, roles.by, variables
        self.weight, self.labels = roles.weight, results.rows.labels
        first = results[slots[0]]
        self.segments: list[Value] = [plain(segment) for segment in first.segments]

        # Axes: measure, segment, class, slot. The rows with no usable label come after the classes.
        self._counts = {counted.variable.name: results[counted].table for counted in slots}
        self._n_classes = target.n_classes if target else 0
        rows, weights = first.table[SLOT_ROWS:].sum(-1)
        self._is_labelled = rows[:, : self._n_classes].any(1)
        self.has_labels = bool(self._is_labelled.any())
        # A segment's unlabelled rows are in its table only if it has no others.
        self._is_shown = np.ones(rows.shape, bool)
        self._is_shown[self._is_labelled, self._n_classes :] = False
        used = int(rows[self._is_shown].sum())
        self.rows = results.rows.summary()
        self.rows |= {"used": used, "left_out": self.rows["read"] - used}

        self._mean_weight, self._scale, self._squares = 1.0, 1.0, rows.sum(1)
        if self.weight:
            # Unlabelled rows that lack a weight, the last class, weigh what the others do on average.
            self._mean_weight = weights.sum() / rows[:, :-1].sum() if weights.any() else 1.0
            shown = self._mass(first.table).sum(-1)[self._is_shown].sum()
            self._scale = used / shown if shown else 1.0
            squares = results[squared[0]].table[SLOT_WEIGHT].sum((1, 2))
            self._squares = (squares + rows[:, -1] * self._mean_weight**2) * self._scale**2

    def fold(self, variables: Sequence[Variable], sign: int, overall: bool) -> Iterator[Folded]:
        """A few variables at a time, to bound memory. With `overall`, segments are added together."""
        most_bins = max(len(variable.bins) for variable in variables)
        step = max(1, _BINS_AT_ONCE // (most_bins * len(self.segments)))
        for start in range(0, len(variables), step):
            yield self._fold(list(variables[start : start + step]), sign, overall)

    def _fold(self, variables: list[Variable], sign: int, overall: bool) -> Folded:
        repeats, measures = 1 if overall else len(self.segments), {}
        places = self._places(variables, repeats)
        for name, values in self._measures(variables).items():
            combine = {"min": np.fmin, "max": np.fmax}.get(name, np.add)
            folded = np.full(places.max() + 1, 0.0 if combine is np.add else np.nan)
            combine.at(folded, places, values.ravel())
            whole = "count" in name or (name in ("good", "bad") and not self.weight)
            measures[name] = folded.astype(np.int64) if whole else folded
        tables = Tables(variables, measures, sign, repeats)
        runs = tables.runs
        size = runs.sum(measures["all_size"])
        squares = np.tile(self._squares.sum() if overall else self._squares, len(variables))
        return Folded(
            variables=variables,
            tables=tables,
            missing_share=stats.ratio(runs.sum(measures["missing"]), runs.sum(measures["size"])),
            count=measures["all_count"],
            share=stats.ratio(measures["all_size"], size[runs.ids]),
            all_missing_share=stats.ratio(runs.sum(measures["all_missing"]), size),
            untrained_share=stats.ratio(runs.sum(measures["untrained"]), size),
            other_share=stats.ratio(runs.sum(measures["other"]), size),
            effective_rows=np.nan_to_num(stats.ratio(size**2, squares)),
        )

    def _mass(self, counts: Floats) -> Floats:
        mass = counts[SLOT_WEIGHT].copy()
        if self.weight:
            mass[:, -1] = counts[SLOT_ROWS, :, -1] * self._mean_weight
        return mass * self._scale

    def _measures(self, variables: list[Variable]) -> dict[str, Any]:
        """Each is segment x slot."""
        counts = np.concatenate([self._counts[variable.name] for variable in variables], axis=-1)
        mass, shown = self._mass(counts), self._is_shown[:, :, None]
        size, all_size = mass.sum(1, where=shown), mass.sum(1)
        is_missing = [np.arange(len(v.slots.bins)) == v.slots.missing for v in variables]
        measures = {
            "count": counts[SLOT_ROWS].sum(1, where=shown),
            "size": size,
            "min": np.fmin.reduce(np.where(shown, counts[LEAST], np.nan), axis=1),
            "max": np.fmax.reduce(np.where(shown, counts[GREATEST], np.nan), axis=1),
            "missing": size * np.concatenate(is_missing),
            "all_count": counts[SLOT_ROWS].sum(1),
            "all_size": all_size,
            "all_missing": all_size * np.concatenate(is_missing),
            "untrained": all_size * np.concatenate([v.untrained for v in variables]),
            "other": all_size * np.concatenate([v.pooled for v in variables]),
        }
        if self._target and self.has_labels:
            is_bad, labelled = np.array(self._target.bad_classes), mass[:, : self._n_classes]
            measures |= {"good": labelled[:, ~is_bad].sum(1), "bad": labelled[:, is_bad].sum(1)}
            for index, label in enumerate(self._target.classes):
                measures[f"count_{label}"] = counts[SLOT_ROWS, :, index]
        return measures

    def _places(self, variables: list[Variable], repeats: int) -> Ints:
        """The table's row for each segment's slots. Rows go by variable, segment, then bin."""
        slots = [variable.slots.bins for variable in variables]
        sizes = np.array([len(variable.bins) for variable in variables])
        owner = np.repeat(np.arange(len(slots)), list(map(len, slots)))
        first_segment = (np.cumsum(sizes) - sizes)[owner] * repeats + np.concatenate(slots)
        segment = np.arange(len(self.segments))[:, None] % repeats
        return (first_segment + sizes[owner] * segment).ravel()
