"""Count new rows in each slot and segment, and fold those counts into bins."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from woe_spark.bins import stats
from woe_spark.bins.tables import Tables
from woe_spark.bins.values import Floats, Ints, Value, plain
from woe_spark.bins.variable import Variable
from woe_spark.counting.scan import ROWS, Scan, Source
from woe_spark.counting.slots import SlotTally
from woe_spark.counting.target import Target
from woe_spark.counts import summarise_rows
from woe_spark.errors import InputError

_LEAST, _GREATEST, _ROWS, _WEIGHT = range(4)


class Folded(NamedTuple):
    """The tables, and three figures for each variable and segment."""

    tables: Tables
    rows: Ints
    missing_share: Floats
    unseen_share: Floats


class Counted:
    """One scan of a source. A segment's unlabelled rows count only if it has no others."""

    def __init__(
        self,
        source: Source,
        variables: Sequence[Variable],
        target: Target | None,
        weight: str | None,
        by: str | None,
    ) -> None:
        tallies = {key: SlotTally(variable) for key, variable in enumerate(variables)}
        results = source.scan(Scan(dict(tallies), target, weight, by, evaluating=True))
        if not results:
            raise InputError(f"{source.name} has no rows")
        if target:
            target.check(results[ROWS].labels)
        self.source, self.by, self.variables = source.name, by, variables
        self.segments: list[Value] = [plain(segment) for segment in results[0].segments]
        self._target, self._weighted = target, weight is not None

        # Axes: measure, segment, class, slot. The last class is the rows with no usable label.
        self._counts = counts = np.concatenate([results[key].table for key in tallies], axis=-1)
        labelled = counts[_ROWS, :, :-1].any((1, 2))
        counts[:_ROWS, labelled, -1], counts[_ROWS:, labelled, -1] = np.nan, 0
        self.has_labels = bool(labelled.any())
        if self._weighted and counts[_WEIGHT].any():
            counts[_WEIGHT] *= counts[_ROWS].sum() / counts[_WEIGHT].sum()
        used = int(counts[_ROWS].sum()) // len(variables)
        self.rows = summarise_rows(results[ROWS], target.n_classes if target else 0)
        self.rows |= {"used": used, "left_out": self.rows["read"] - used}

    def fold(self, sign: int, overall: bool) -> Folded:
        """With `overall`, the segments are added together."""
        repeats, measures = 1 if overall else len(self.segments), {}
        places = self._places(repeats)
        for name, values in self._measures().items():
            combine = {"min": np.fmin, "max": np.fmax}.get(name, np.add)
            folded = np.full(places.max() + 1, 0.0 if combine is np.add else np.nan)
            combine.at(folded, places, values.ravel())
            whole = name.startswith("count") or (name in ("good", "bad") and not self._weighted)
            measures[name] = folded.astype(np.int64) if whole else folded
        tables = Tables(self.variables, measures, sign, repeats)
        rows, size, missing, unseen = (
            tables.runs.sum(measures[name]) for name in ("count", "size", "missing", "unseen")
        )
        return Folded(
            tables, rows.astype(np.int64), stats.ratio(missing, size), stats.ratio(unseen, size)
        )

    def _measures(self) -> dict[str, Any]:
        """Each is segment x slot."""
        counts, variables = self._counts, self.variables
        size = counts[_WEIGHT].sum(1)
        is_missing = [np.arange(len(v.slots.bins)) == v.slots.missing for v in variables]
        measures = {
            "count": counts[_ROWS].sum(1),
            "size": size,
            "min": np.fmin.reduce(counts[_LEAST], axis=1),
            "max": np.fmax.reduce(counts[_GREATEST], axis=1),
            "missing": size * np.concatenate(is_missing),
            "unseen": size * np.concatenate([v.untrained for v in variables]),
        }
        if self._target and self.has_labels:
            is_bad, mass = np.array(self._target.bad_classes), counts[_WEIGHT, :, :-1]
            measures |= {"good": mass[:, ~is_bad].sum(1), "bad": mass[:, is_bad].sum(1)}
            for index, label in enumerate(self._target.classes):
                measures[f"count_{label}"] = counts[_ROWS, :, index]
        return measures

    def _places(self, repeats: int) -> Ints:
        """The table's row for each segment's slots. Rows go by variable, segment, then bin."""
        slots = [variable.slots.bins for variable in self.variables]
        sizes = np.array([len(variable.bins) for variable in self.variables])
        owner = np.repeat(np.arange(len(slots)), list(map(len, slots)))
        first_segment = (np.cumsum(sizes) - sizes)[owner] * repeats + np.concatenate(slots)
        segment = np.arange(len(self.segments))[:, None] % repeats
        return (first_segment + sizes[owner] * segment).ravel()
