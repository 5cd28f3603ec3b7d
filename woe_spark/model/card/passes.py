"""Pass over the same labelled rows again and again."""

import logging
import math
import operator
from collections.abc import Sequence
from functools import reduce

import numpy as np

from woe_spark.engines.interface import Source, StoredSource
from woe_spark.engines.local.threads import column_mapper
from woe_spark.kernel.aggregates.base import State
from woe_spark.kernel.aggregates.joint import Held, HoldSlots, OfSlots, bytes_for_a_row
from woe_spark.kernel.aggregates.moments import SumLikelihoods
from woe_spark.kernel.aggregates.roles import Roles
from woe_spark.kernel.aggregates.rows import ROWS, WEIGHT, RowCounts
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.columns.values import Floats
from woe_spark.kernel.errors import InputError, sample_of
from woe_spark.methods.regression import Surface

log = logging.getLogger("woe_spark")

_MOST_HELD_BYTES = 256 << 20


class Passes:
    """Nothing is cached on a cluster. In this process, binned rows are held while they are small."""

    def __init__(
        self, source: Source, variables: Sequence[Variable], roles: Roles, likely_rows: int
    ) -> None:
        assert roles.target
        self.source, self._roles, self._target = source, roles, roles.target
        self.variables = {variable.name: variable for variable in variables}
        self.count = 0
        self._rows: RowCounts | None = None
        self._witness: dict[str, float] = {}
        self._held: Held | None = None
        # A frame is in memory already, at eight times this size.
        most = _MOST_HELD_BYTES if isinstance(source, StoredSource) else math.inf
        if source.runs_here and likely_rows * bytes_for_a_row(len(variables)) <= most:
            held = self._scan(HoldSlots(variables, most))
            self._held = held if held.size <= most else None

    @property
    def totals(self) -> Floats:
        """The good and the bad weight, at a mean weight of 1."""
        assert self._rows
        weights, is_bad = self._rows.totals[WEIGHT], np.array(self._target.bad_classes)
        return np.array([weights[~is_bad].sum(), weights[is_bad].sum()]) * self._scale

    def add_up(self, aggregate: OfSlots[State], purpose: str) -> State:
        self.count += 1
        log.log(logging.DEBUG if self._held else logging.INFO, "pass %d: %s", self.count, purpose)
        if not self._held:
            return self._scan(aggregate)
        place = {name: index for index, name in enumerate(self.variables)}
        wanted, pieces = [place[v.name] for v in aggregate.variables], self._held.pieces
        with column_mapper(sum(len(rows.classes) for _, rows in pieces)) as mapper:
            states = mapper(
                lambda piece: aggregate.of_slots([piece[0][i] for i in wanted], piece[1]), pieces
            )
            return reduce(operator.add, states)

    def null(self) -> Surface:
        """The surface of all the variables, at the best fit with none of them."""
        names = list(self.variables)
        (even,) = self.measure(names, np.zeros((1, len(names) + 1)))
        # With one PD for every row, the sums at another PD follow from those at a half.
        good, bad = self.totals
        rate, products = bad / (good + bad), 4 * even.hessian
        at = np.append(math.log(bad / good), np.zeros(len(names)))
        value = bad * math.log(rate) + good * math.log1p(-rate)
        return Surface(
            names,
            at,
            value,
            even.gradient + (0.5 - rate) * products[0],
            rate * (1 - rate) * products,
        )

    def measure(self, names: Sequence[str], guesses: Floats) -> list[Surface]:
        aggregate = SumLikelihoods(
            [self.variables[name] for name in names], guesses, self._target.bad_classes
        )
        found = self.add_up(aggregate, f"the regression, on {len(names):,} variables")
        for name, witness in zip(names, found.witness[1:] / found.witness[0]):
            if abs(self._witness.setdefault(name, witness) - witness) > 1e-9:
                raise self._changed(f"the values of {name!r}")
        sums = zip(
            guesses,
            found.values * self._scale,
            found.gradients * self._scale,
            found.hessians * self._scale,
        )
        return [Surface(names, *each) for each in sums]

    @property
    def _scale(self) -> float:
        assert self._rows
        return self._rows.totals[ROWS].sum() / (self._rows.totals[WEIGHT].sum() or 1)

    def _scan(self, aggregate: OfSlots[State]) -> State:
        results = self.source.count([aggregate], self._roles)
        first, rows = self._rows or results.rows, results.rows
        if first.labels != rows.labels or not np.allclose(first.totals, rows.totals, 1e-9, 0):
            raise self._changed("the labels or weights")
        self._rows = first
        self._target.check(rows.labels)
        if not self.totals.all():
            raise InputError(
                f"a scorecard needs both good and bad rows, but {self.source.name} has only "
                f"{sample_of(rows.labels) or 'rows with no label'} with any weight"
            )
        return results[aggregate]

    def _changed(self, what: str) -> InputError:
        return InputError(
            f"{what} in {self.source.name} changed between passes; build the card on rows that "
            "stay as they are, such as a saved copy"
        )
