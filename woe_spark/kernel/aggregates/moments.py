"""The weighted sums and cross-products of many variables' WOE."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from woe_spark.kernel.aggregates.base import Aggregate, Batch
from woe_spark.kernel.aggregates.rows import Rows
from woe_spark.kernel.bins.assign import assign
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.columns.values import Floats

# A block should stay in the processor's cache, yet be long enough to be worth a call for each variable.
_BLOCK_CELLS, _LEAST_BLOCK_ROWS = 1 << 18, 1 << 12


@dataclass(frozen=True, eq=False)
class Moments:
    """X'WX, where X is a column of ones and then each variable's WOE."""

    products: Floats

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.products + other.products)


@dataclass(frozen=True, eq=False)
class SumMoments(Aggregate[Moments]):
    variables: Sequence[Variable]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(variable.column for variable in self.variables)

    @property
    def categorical(self) -> tuple[str, ...]:
        return tuple(v.column for v in self.variables if v.type == "category")

    def count(self, batch: Batch, rows: Rows, so_far: object) -> Moments:
        products, mass = np.zeros((len(self.variables) + 1,) * 2), rows.mass
        for part, block in _woe_blocks(self.variables, batch, len(rows.classes)):
            if mass is not None:
                block *= np.sqrt(mass[part])
            products += block @ block.T
        return Moments(products)


def _woe_blocks(
    variables: Sequence[Variable], batch: Batch, size: int
) -> Iterator[tuple[slice, Floats]]:
    """Runs of rows, each with a line of ones and a line for each variable's WOE."""
    slots = [assign(variable, batch[variable.column], allow_unseen=True) for variable in variables]
    woes = [np.array(variable.outputs("woe"), float) for variable in variables]
    step = max(_LEAST_BLOCK_ROWS, _BLOCK_CELLS // len(variables))
    for start in range(0, size, step):
        part = slice(start, min(start + step, size))
        block = np.empty((len(variables) + 1, part.stop - start))
        block[0] = 1
        for line, woe, found in zip(block[1:], woes, slots):
            # Every slot is in range. The default mode would copy `out`.
            woe.take(found[part], out=line, mode="clip")
        yield part, block
