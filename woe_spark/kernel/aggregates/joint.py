"""Aggregates that need the slots of many variables together."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from woe_spark.kernel.aggregates.base import Aggregate, Batch, State
from woe_spark.kernel.aggregates.rows import Rows
from woe_spark.kernel.bins.assign import assign
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.columns.values import Floats, Ints

# A block should stay in the processor's cache, yet be long enough to be worth a call for each variable.
_BLOCK_CELLS, _LEAST_BLOCK_ROWS = 1 << 17, 1 << 12
_PIECE_ROWS = 1 << 15


@dataclass(frozen=True, eq=False)
class OfSlots(Aggregate[State]):
    variables: Sequence[Variable]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(variable.column for variable in self.variables)

    @property
    def categorical(self) -> tuple[str, ...]:
        return tuple(v.column for v in self.variables if v.type == "category")

    def count(self, batch: Batch, rows: Rows, so_far: object) -> State:
        slots = (assign(v, batch[v.column], allow_unseen=True) for v in self.variables)
        narrow = (np.min_scalar_type(len(v.slots.bins)) for v in self.variables)
        return self.of_slots([s.astype(t, copy=False) for s, t in zip(slots, narrow)], rows)

    @abstractmethod
    def of_slots(self, slots: Sequence[Ints], rows: Rows) -> State: ...

    def woe_blocks(self, slots: Sequence[Ints], size: int) -> Iterator[tuple[slice, Floats]]:
        """Runs of rows, each with a line of ones and a line for each variable's WOE."""
        woes = [np.array(variable.outputs("woe"), float) for variable in self.variables]
        step = max(_LEAST_BLOCK_ROWS, _BLOCK_CELLS // (len(woes) + 1))
        for start in range(0, size, step):
            part = slice(start, min(start + step, size))
            block = np.empty((len(woes) + 1, part.stop - start))
            block[0] = 1
            for line, woe, found in zip(block[1:], woes, slots):
                # Every slot is in range. The default mode would copy `out`.
                woe.take(found[part], out=line, mode="clip")
            yield part, block


@dataclass(frozen=True, eq=False)
class Held:
    """Binned rows, in pieces. None are kept once their `size` in bytes is past `most`."""

    pieces: tuple[tuple[list[Ints], Rows], ...]
    size: float
    most: float

    def __add__(self, other: "Held") -> "Held":
        size = self.size + other.size
        return Held(self.pieces + other.pieces if size <= self.most else (), size, self.most)


@dataclass(frozen=True, eq=False)
class HoldSlots(OfSlots[Held]):
    """Only for a source that is scanned in this process: its state is never packed."""

    most: float

    def of_slots(self, slots: Sequence[Ints], rows: Rows) -> Held:
        size = len(rows.classes)
        parts = (slice(start, start + _PIECE_ROWS) for start in range(0, size, _PIECE_ROWS))
        pieces = (([s[part] for s in slots], rows.take(np.arange(size)[part])) for part in parts)
        return Held(tuple(pieces), size * bytes_for_a_row(len(slots)), self.most)


def bytes_for_a_row(n_variables: int) -> int:
    """A byte for each slot; and the class, weight and frequency."""
    return n_variables + 24
