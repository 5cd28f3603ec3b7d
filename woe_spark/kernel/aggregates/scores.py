"""Count rows by score. Scores are whole numbers, so every measure of a card follows exactly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from woe_spark.kernel.aggregates.categories import align
from woe_spark.kernel.aggregates.joint import OfSlots
from woe_spark.kernel.aggregates.rows import Rows
from woe_spark.kernel.aggregates.slots import check_segments
from woe_spark.kernel.bins.points import Scoring
from woe_spark.kernel.columns.values import Floats, Ints, Value


@dataclass(frozen=True, eq=False)
class ScoreCounts:
    """The axes of `table` are: rows, weight or squared weight; segment; class; and possible score."""

    segments: tuple[Value, ...]
    table: Floats

    def __add__(self, other: "ScoreCounts") -> "ScoreCounts":
        segments, places = align(self.segments, other.segments)
        check_segments(len(segments))
        table = np.zeros((len(self.table), len(segments), *self.table.shape[2:]))
        for part, place in zip((self, other), places):
            table[:, place] += part.table
        return ScoreCounts(segments, table)


@dataclass(frozen=True, eq=False)
class CountScores(OfSlots[ScoreCounts]):
    scoring: Scoring

    def of_slots(self, slots: Sequence[Ints], rows: Rows) -> ScoreCounts:
        possible, segments = self.scoring.possible, tuple(rows.segments) or (None,)
        keys = rows.classes * len(possible) + (self.scoring.scores(slots) - possible[0])
        squares = rows.mass if rows.weights is None else replace(rows, weights=rows.weights**2).mass
        table = [
            np.bincount(keys, amounts, rows.n_classes * len(possible))
            for amounts in (rows.frequency, rows.mass, squares)
        ]
        return ScoreCounts(
            segments, np.array(table, float).reshape(3, len(segments), -1, len(possible))
        )


@dataclass(frozen=True, eq=False)
class ScorePairs:
    """Each pair of scores that occurs, in order, and the weight of each class there."""

    pairs: Floats
    mass: Floats

    def __add__(self, other: "ScorePairs") -> "ScorePairs":
        pairs, places = _distinct(np.hstack([self.pairs, other.pairs]))
        mass = [
            np.bincount(places, line, pairs.shape[1]) for line in np.hstack([self.mass, other.mass])
        ]
        return ScorePairs(pairs, np.array(mass))


@dataclass(frozen=True, eq=False)
class CountScorePairs(OfSlots[ScorePairs]):
    """`variables` are those of the `old` card, and then those of the `new`."""

    old: Scoring
    new: Scoring

    def of_slots(self, slots: Sequence[Ints], rows: Rows) -> ScorePairs:
        split = len(self.old.points)
        scores = self.old.scores(slots[:split]), self.new.scores(slots[split:])
        pairs, places = _distinct(np.array(scores, float))
        return ScorePairs(pairs, rows.tally(places, pairs.shape[1])[-1])


def _distinct(pairs: Floats) -> tuple[Floats, Ints]:
    keys = pairs[0] * 2**24 + pairs[1]
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    return pairs[:, first], places
