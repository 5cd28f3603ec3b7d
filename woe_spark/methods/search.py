"""Run a variable's method over its buckets, and find the bin that missing values join."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from woe_spark.config.options import VariableOptions
from woe_spark.kernel.columns.values import Floats
from woe_spark.methods.chimerge import Chain, chimerge
from woe_spark.methods.neighbours import breaks_shape
from woe_spark.methods.optimal import optimal
from woe_spark.methods.rules import (
    TIE,
    TINY,
    Measures,
    Partition,
    Population,
    Rules,
    Shape,
    critical_chi2,
)
from woe_spark.methods.tree import tree

SEARCHING = ("chimerge", "tree", "optimal")
_TRENDS: list[Shape] = [(1,), (-1,)]
_TURNS: list[Shape] = [(1, -1), (-1, 1)]
_SHAPES: dict[str | None, list[Shape]] = {
    None: [()],
    "increasing": _TRENDS[:1],
    "decreasing": _TRENDS[1:],
    "auto": _TRENDS,
    "unimodal": _TRENDS,
    "peak": _TURNS[:1],
    "valley": _TURNS[1:],
}
# A turn must add this much to twice the log-likelihood, and this share of what the trend has.
TURN_EVIDENCE, _TURN_SHARE = 10.0, 0.03
_FEW_OF_A_CLASS = 500
_BIN_EVIDENCE = 2.0  # what one more bin gains by chance alone, as in AIC


class Found(NamedTuple):
    """Bins, the rules with the shape that they follow, and their good and bad mass."""

    partition: Partition
    rules: Rules
    good: Floats
    bad: Floats


def rules_for(
    method: str,
    options: VariableOptions,
    population: Population,
    mass: Floats,
    filled_irregular: int,
) -> Rules:
    """`filled_irregular` is how many stand-alone special and missing bins hold rows."""
    max_bins, size = options.max_bins or mass.shape[1], population.size
    if options.classic and method == "chimerge":
        size = float(mass.sum())
        if options.max_bins:
            max_bins = max(1, max_bins - filled_irregular)
    rules = Rules(
        max_bins=max_bins,
        min_size=options.min_share * size / (1 + TIE),
        allow_pure=options.allow_pure or method == "tree",
        criterion=str(options.criterion),
    )
    if method not in SEARCHING:
        return rules
    return replace(
        rules,
        min_bads=options.min_bads,
        least_chi2=critical_chi2(options.max_p_value) if options.max_p_value else 0.0,
        stable=options.stable,
        bin_penalty=_cost_of_a_bin(options, population) if method == "optimal" else None,
    )


def _cost_of_a_bin(options: VariableOptions, population: Population) -> float | None:
    """It doubles from 500 to 2,000 rows of the rarer class: with so many, a strict test costs little."""
    if options.bin_penalty is None:
        return None
    rarer = min(population.good_and_bad(population.rows))
    return options.bin_penalty * float(np.clip(np.sqrt(rarer / _FEW_OF_A_CLASS), 1, 2))


class Search:
    """One variable's buckets, and a method to run over them."""

    def __init__(
        self,
        method: str,
        measures: Measures,
        population: Population,
        rules: Rules,
        options: VariableOptions,
    ) -> None:
        self._method, self._measures, self._population = method, measures, population
        self._rules, self._options = rules, options

    def run(self, monotonic: str | None) -> tuple[Partition, Rules]:
        """The method's bins, and the rules with the shape that they follow."""
        if self._method not in SEARCHING or len(self._measures) < 2:
            return Partition(list(range(len(self._measures))), []), self._rules
        if monotonic is None:
            return self._partition(self._rules), self._rules
        found = self.unimodal() if monotonic == "unimodal" else self.best_of(_SHAPES[monotonic])
        return found.partition, found.rules

    def best_of(self, shapes: list[Shape]) -> Found:
        return max(map(self.in_shape, shapes), key=self._worth)

    def in_shape(self, shape: Shape) -> Found:
        rules = replace(self._rules, shape=shape)
        partition = self._partition(rules)
        binned = np.add.reduceat(self._measures.mass, partition.starts, axis=1)
        return Found(partition, rules, *self._population.good_and_bad(binned))

    def evidence(self, found: Found) -> float:
        """Twice the log-likelihood, less the cost of the bins."""
        cost = _BIN_EVIDENCE if self._rules.bin_penalty is None else self._rules.bin_penalty
        return float((self._population.evidence(found.good, found.bad) - cost).sum())

    def iv(self, found: Found) -> float:
        return float(self._population.woe_and_iv(found.good, found.bad)[1].sum())

    def _partition(self, rules: Rules) -> Partition:
        if self._method == "chimerge":
            options = self._options
            stop = options.chi2_threshold, options.min_bins
            return chimerge(self._measures, self._population, rules, options.classic, *stop)
        return (tree if self._method == "tree" else optimal)(
            self._measures, self._population, rules
        )

    def _worth(self, found: Found) -> float:
        return round(
            self.iv(found) if self._rules.bin_penalty is None else self.evidence(found), 12
        )

    def unimodal(self) -> Found:
        """The better trend, unless the evidence for a turn is strong."""
        # With a cost for each bin, the best free bins bound what any shape can reach.
        free = (
            self.in_shape(())
            if self._rules.bin_penalty is not None and not self._rules.binds_pairs
            else None
        )
        for shape in _TRENDS if free else ():
            assert free
            if not breaks_shape((free.bad / (free.good + free.bad + TINY)).tolist(), shape):
                return free._replace(rules=replace(free.rules, shape=shape))
        trend = self.best_of(_TRENDS)
        enough = self.evidence(trend) + max(TURN_EVIDENCE, _TURN_SHARE * self.evidence(trend))
        if free and self.evidence(free) <= enough:
            return trend
        turn = self.best_of(_TURNS)
        return turn if self.evidence(turn) > enough else trend


def host_of_missing(
    binned: Floats, missing: Floats, policy: str, population: Population
) -> int | None:
    """The bin that missing values join; None if they stay apart."""
    if (
        policy not in ("nearest", "worst")
        or not binned.any()
        or (policy == "nearest" and not missing.any())
    ):
        return None
    filled = np.flatnonzero(binned.any(0))
    rates = population.good_and_bad(binned)[1][filled] / binned.sum(0)[filled]
    goal = 1.0 if policy == "worst" else population.good_and_bad(missing)[1] / missing.sum()
    return int(filled[np.round(np.abs(rates - goal), 12).argmin()])


def rejoin(
    found: Partition,
    binned: Measures,
    n_buckets: int,
    host: int,
    population: Population,
    rules: Rules,
) -> tuple[Partition, int]:
    """The bins and the host once missing values are in `binned`: they can break a rule."""
    chain = Chain(binned, population, rules)
    chain.merge_against_shape()
    chain.merge_pairs()
    kept, merges = chain.partition()
    bounds = [*found.starts, n_buckets]
    steps = [
        s._replace(start=bounds[s.start], middle=bounds[s.middle], stop=bounds[s.stop])
        for s in merges
    ]
    host = int(np.searchsorted(kept, host, side="right")) - 1
    return Partition([bounds[index] for index in kept], found.steps + steps), host
