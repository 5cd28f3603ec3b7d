"""Two cards on the same rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from woe_spark.kernel.aggregates.scores import CountScorePairs
from woe_spark.kernel.errors import InputError
from woe_spark.methods import score_stats, stats
from woe_spark.model import new_rows
from woe_spark.model.card.state import CardState

_APPROVAL_RATES = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def swap_set(
    old: CardState, new: CardState, data: Any, spark: Any, reading: Mapping[str, Any]
) -> pd.DataFrame:
    """At equal approval rates, who changes sides. The label and weights are the new card's."""
    both = replace(new.used, variables=old.used.variables + new.used.variables)
    source, variables, roles = new_rows.open_labelled(both, data, spark, reading)
    aggregate = CountScorePairs(variables, old.scoring, new.scoring)
    counted = source.count([aggregate], roles)[aggregate]
    (before, after), sizes = counted.pairs, counted.mass.sum(0)
    bad = counted.mass[np.array(new.model.target.bad_classes)].sum(0)
    if not sizes.any():
        raise InputError("data needs the labels, to give a swap set")
    ginis = {}
    for side, scores in (("old", before), ("new", after)):
        places = np.unique(scores, return_inverse=True)[1]
        goods, bads = (np.bincount(places, side).astype(float) for side in (sizes - bad, bad))
        ginis[f"{side}_gini"] = score_stats.ranking(goods, bads, 0, 0).gini
    rows = []
    for rate in _APPROVAL_RATES:
        was, now = (
            score_stats.approved(before, after, sizes, rate),
            score_stats.approved(after, before, sizes, rate),
        )
        parts = {
            "old": was,
            "new": now,
            "swap_in": (now - was).clip(0),
            "swap_out": (was - now).clip(0),
        }
        rows.append(
            {
                "approval_rate": rate,
                "old_cutoff": int(before[was > 0].min()),
                "new_cutoff": int(after[now > 0].min()),
                "swap_share": parts["swap_in"] @ sizes / sizes.sum(),
                **{
                    f"{name}_bad_rate": float(stats.ratio(part @ bad, part @ sizes))
                    for name, part in parts.items()
                },
                **ginis,
            }
        )
    return pd.DataFrame(rows)
