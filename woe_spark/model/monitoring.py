"""The one monitoring rule: a measure breaches when it is past its limit, and not by chance.

The jobs, `breaches`, `select` and the report all come here.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from woe_spark.config.options import Limits
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.columns.values import Floats
from woe_spark.kernel.tasks.transform_work import Written
from woe_spark.methods import stats

# For each measure, the chance that a batch drawn like the training rows fails any of its tests.
_FALSE_ALARMS = 0.002

Breach = dict[str, Any]


def is_beyond_chance(
    runs: stats.Runs, share: Floats, rows: Floats, train_share: Floats, train_rows: int, tests: int
) -> Any:
    """For each run of bins, whether the two samples differ, by the likelihood-ratio test."""
    new, old = np.nan_to_num(share) * rows[runs.ids], train_share * train_rows
    together = (new + old) / runs.total(new + old)
    statistic = np.zeros(len(runs.sizes))
    for seen in (new, old):
        ratios = np.where(seen > 0, stats.ratio(seen, together * runs.total(seen)), 1)
        statistic += 2 * runs.sum(seen * np.log(ratios))
    freedom = runs.sum(together > 0).astype(int) - 1
    found = statistic > freedom
    tails = map(stats.chi_square_tail, statistic[found].tolist(), freedom[found].tolist())
    found[found] = [tail < _FALSE_ALARMS / tests for tail in tails]
    return found


def unseen_columns(
    untrained: Floats,
    other: Floats,
    trained_other: Floats,
    expected_other: Floats,
    rows: Floats,
    train_rows: int,
    tests: int,
) -> dict[str, Floats]:
    """From the shares of rows in slots that training left empty, and in `other`.

    `unexpected_share` is what the limit is held against: 0 where chance explains it.
    """
    unexpected = untrained + np.maximum(other - expected_other, 0)
    new, old = np.minimum(expected_other + unexpected, 1), np.minimum(expected_other, 1)
    new, old = (np.column_stack([share, 1 - share]).ravel() for share in (new, old))
    is_real = is_beyond_chance(stats.Runs(np.full(len(rows), 2)), new, rows, old, train_rows, tests)
    excess = other - trained_other
    return {
        "unseen_share": untrained + np.where(excess > 1e-12, excess, 0),
        "unexpected_share": np.where(is_real, unexpected, 0),
    }


def unseen_in_rows(
    variables: Sequence[Variable],
    written: Written,
    train_rows: int,
) -> pd.DataFrame:
    """The same from plain counts of rows, which is all that a transform takes."""
    names, rows = [variable.name for variable in variables], written.size
    shares = (
        np.array([found.get(n, 0) for n in names]) / max(rows, 1)
        for found in (written.untrained, written.other)
    )
    trained, expected = other_shares(variables)
    # These rows are not weighted. They may be like the training rows, or like their population.
    by_rows = np.array([v.other.rows / train_rows if v.other else 0 for v in variables])
    allowance = np.maximum(by_rows - trained, 0)
    untrained_share, other_share = shares
    columns = unseen_columns(
        untrained_share,
        other_share,
        trained + allowance,
        expected + allowance,
        np.full(len(names), float(rows)),
        train_rows,
        len(names),
    )
    return pd.DataFrame({"variable": names, **columns})


def other_shares(variables: Sequence[Variable]) -> tuple[Floats, Floats]:
    """The share of `other` in training, and the share expected of new rows."""
    pairs = [(v.other.share, v.other.expected_share) if v.other else (0, 0) for v in variables]
    trained, expected = np.array(pairs, float).T
    return trained, expected


def breaches(measured: pd.DataFrame, limits: Limits) -> list[Breach]:
    """As the run record lists them. `measured` has a row for each variable, and perhaps segment."""
    tests = (
        ("max_psi", limits.max_psi, "psi", "real_psi"),
        ("max_unseen", limits.max_unseen, "unseen_share", "unexpected_share"),
    )
    found = []
    for limit, most, shown, judged in tests:
        if most is None:
            continue
        for row in measured[measured[judged] > most].to_dict("records"):
            breach = {"limit": limit, "max": most, "variable": row["variable"]}
            breach["value"] = round(float(row[shown]), 6)
            if "segment" in row:
                breach["segment"] = "missing" if pd.isna(row["segment"]) else row["segment"]
            found.append(breach)
    return found
