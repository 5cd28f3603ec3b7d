"""A card's points, and the score, PD and reasons that follow from each row's slots."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.columns.values import Floats, Ints, Value


@dataclass(frozen=True)
class Scoring:
    """For each variable: the `points` of its slots, the base that it loses against, and its wording.

    A score is `offset + factor * ln(odds of good)`. `reasons` is how many are wanted.
    """

    points: tuple[tuple[int, ...], ...]
    bases: tuple[int, ...]
    wording: tuple[str, ...]
    offset: float
    factor: float
    reasons: int = 0

    @property
    def schema(self) -> pa.Schema:
        reasons = {f"reason_{rank}": pa.string() for rank in range(1, self.reasons + 1)}
        return pa.schema({"score": pa.int32(), "pd": pa.float64(), **reasons})

    @property
    def possible(self) -> Ints:
        """Every score from the lowest to the highest."""
        return np.arange(sum(map(min, self.points)), sum(map(max, self.points)) + 1)

    @property
    def modulus(self) -> int:
        return len(self.points) + 1

    @property
    def by_remainder(self) -> list[str | None]:
        """The reason that a key stands for, by its remainder."""
        return [None, *reversed(self.wording)]

    def keys(self, index: int) -> list[int]:
        """For each slot, a number that ranks it as a reason: by points lost, then by the card's order.

        It is 0 where none are lost, and its remainder tells the variable.
        """
        lost = (self.bases[index] - points for points in self.points[index])
        return [max(points * self.modulus - index - 1, 0) for points in lost]

    def scores(self, slots: Sequence[Ints]) -> Ints:
        total = np.zeros(len(slots[0]), np.int32)
        for points, found in zip(self.points, slots):
            total += np.array(points, np.int32).take(found)
        return total

    def pd(self, scores: Any) -> Floats:
        return 1 / (1 + np.exp((scores - self.offset) / self.factor))

    def columns(self, slots: Sequence[Ints]) -> list[pa.Array]:
        """Those of `schema`."""
        scores, possible = self.scores(slots), self.possible
        highest = np.zeros((self.reasons, len(scores)), np.int32)
        for index, found in enumerate(slots if self.reasons else ()):
            keys = np.array(self.keys(index), np.int32).take(found)
            for kept in highest[: index + 1]:
                lower = np.minimum(kept, keys)
                np.maximum(kept, keys, out=kept)
                keys = lower
        wording = pa.array(self.by_remainder, pa.string())
        return [
            pa.array(scores),
            pa.array(self.pd(possible).take(scores - possible[0])),
            *(wording.take(keys % self.modulus) for keys in highest),
        ]


def slot_outputs(variables: Sequence[Variable], encode: str | Scoring) -> Sequence[Sequence[Value]]:
    """For each variable, what each slot gives: an encoding, or its points."""
    return encode.points if isinstance(encode, Scoring) else [v.outputs(encode) for v in variables]
