"""The steps that led to a variable's bins, in words and numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from woe_spark.kernel.aggregates.rows import ROWS
from woe_spark.kernel.bins.labels import bin_label
from woe_spark.kernel.columns.values import Value, text_of
from woe_spark.methods.buckets import Buckets
from woe_spark.methods.pooling import Pool
from woe_spark.methods.rules import Population, Step, running_totals
from woe_spark.methods.stats import ratio

STEP_COLUMNS = {
    "step": "int64",
    "action": "string",
    "rule": "string",
    "score": "float64",
    "cut": "float64",
    "left": "string",
    "right": "string",
    "both": "string",
    "left_count": "int64",
    "right_count": "int64",
    "left_bad_rate": "float64",
    "right_bad_rate": "float64",
    "period": "string",
}


NO_STEPS: dict[str, Any] = dict.fromkeys(STEP_COLUMNS, ())


def period_name(period: Value) -> str:
    return "missing" if period is None else text_of(period)


@dataclass(frozen=True, eq=False)
class Trace:
    """Kept as found, and only put into words when asked for."""

    buckets: Buckets
    steps: list[Step]
    population: Population
    pools: Sequence[Pool] = ()
    periods: Sequence[Value] = ()

    def columns(self) -> dict[str, Any]:
        """Any pooling, then the merges or splits."""
        pools, steps = list(map(self._pool_step, self.pools)), self._search_steps()
        if not pools:
            return steps
        columns = {name: [*(pool.get(name) for pool in pools), *steps[name]] for name in steps}
        return columns | {"step": np.arange(1, len(columns["step"]) + 1)}

    def _pool_step(self, pool: Pool) -> dict[str, Any]:
        population = self.population
        good, bad = population.good_and_bad(population.mass(pool.counts))
        return {
            "action": "pool",
            "rule": pool.rule,
            "left": f"{pool.members.sum():,} of {len(pool.members):,} categories",
            "right": "",
            "period": "",
            "both": "pooled" if self.buckets.other is None else "other",
            "left_count": int(pool.counts[ROWS].sum()),
            "right_count": 0,
            "left_bad_rate": float(ratio(bad, good + bad)),
        }

    def _search_steps(self) -> dict[str, Any]:
        if not self.steps:
            return NO_STEPS
        buckets, population = self.buckets, self.population
        actions, rules, starts, middles, stops, scores, periods = map(list, zip(*self.steps))
        bounds = np.unique([starts, middles, stops])
        cuts = dict(zip(bounds.tolist(), buckets.cuts(bounds)))
        named_kind = "special" if len(buckets.low) else "category"

        def label(start: int, stop: int) -> str:
            if stop <= len(buckets.members):
                other = buckets.other is not None, buckets.has_other(start, stop)
                return bin_label(
                    named_kind, None, None, buckets.values(start, stop), "right", *other
                )
            return bin_label(
                "interval", cuts[start], cuts[stop], buckets.values(start, stop), buckets.closed
            )

        spans = {*zip(starts, middles), *zip(middles, stops), *zip(starts, stops)}
        labels = {span: label(*span) for span in spans}
        table = {
            "step": np.arange(1, len(starts) + 1),
            "action": actions,
            "rule": rules,
            "score": scores,
            "period": ["" if i is None else period_name(self.periods[i]) for i in periods],
            "cut": [
                cuts[middle] if math.isfinite(cuts[middle]) else math.nan for middle in middles
            ],
            "both": [labels[span] for span in zip(starts, stops)],
        }
        totals = running_totals(buckets.counts)
        for side, first, last in (("left", starts, middles), ("right", middles, stops)):
            counts = totals[..., last] - totals[..., first]
            good, bad = population.good_and_bad(population.mass(counts))
            table[side] = [labels[span] for span in zip(first, last)]
            table[f"{side}_count"] = counts[ROWS].sum(0).astype(np.int64)
            table[f"{side}_bad_rate"] = ratio(bad, good + bad)
        return {name: table[name] for name in STEP_COLUMNS}
