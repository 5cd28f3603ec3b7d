"""Run a variable's method over its buckets, and find the bin that missing values join."""

from dataclasses import replace

import numpy as np

from woe_spark.config.options import VariableOptions
from woe_spark.kernel.columns.values import Floats
from woe_spark.methods.chimerge import Chain, chimerge
from woe_spark.methods.optimal import optimal
from woe_spark.methods.rules import TIE, Partition, Population, Rules, Step
from woe_spark.methods.tree import tree

SEARCHING = ("chimerge", "tree", "optimal")
_DIRECTIONS = {None: [0], "increasing": [1], "decreasing": [-1], "auto": [1, -1]}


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
    allow_pure = options.allow_pure or method == "tree"
    return Rules(max_bins, options.min_share * size / (1 + TIE), allow_pure, str(options.criterion))


def search(
    method: str,
    mass: Floats,
    population: Population,
    rules: Rules,
    options: VariableOptions,
    ordered: bool,
) -> tuple[Partition, Rules]:
    """The method's bins, and the rules with the trend that they follow."""
    if method not in SEARCHING or mass.shape[1] < 2:
        return Partition(list(range(mass.shape[1])), []), rules

    def run(direction: int) -> tuple[Partition, Rules]:
        trending = replace(rules, direction=direction)
        if method == "chimerge":
            stop = options.chi2_threshold, options.min_bins
            return chimerge(mass, population, trending, options.classic, *stop), trending
        return (tree if method == "tree" else optimal)(mass, population, trending), trending

    def iv(found: tuple[Partition, Rules]) -> float:
        binned = np.add.reduceat(mass, found[0].starts, axis=1)
        return round(float(population.woe_and_iv(*population.good_and_bad(binned))[1].sum()), 12)

    results = [run(direction) for direction in _DIRECTIONS[options.monotonic if ordered else None]]
    return max(results, key=iv) if len(results) > 1 else results[0]


def join_missing(
    found: Partition,
    mass: Floats,
    missing: Floats,
    policy: str,
    population: Population,
    rules: Rules,
) -> tuple[Partition, int | None]:
    """The bins once missing values have joined one, and which; None if they stay apart."""
    if policy == "separate" or not mass.any() or (policy == "nearest" and not missing.any()):
        return found, None
    binned = np.add.reduceat(mass, found.starts, axis=1)
    filled = np.flatnonzero(binned.any(0))
    rates = population.good_and_bad(binned)[1][filled] / binned.sum(0)[filled]
    goal = 1.0 if policy == "worst" else population.good_and_bad(missing)[1] / missing.sum()
    host = int(filled[np.round(np.abs(rates - goal), 12).argmin()])
    # The host's bad rate moves, which can break the trend.
    binned[:, host] += missing
    chain = Chain(binned, population, rules)
    chain.merge_against_trend()
    kept, merges = chain.partition()
    bounds = [*found.starts, mass.shape[1]]
    steps = [
        Step(s.action, s.rule, bounds[s.start], bounds[s.middle], bounds[s.stop], s.score)
        for s in merges
    ]
    host = int(np.searchsorted(kept, host, side="right")) - 1
    return Partition([bounds[index] for index in kept], found.steps + steps), host
