"""What a validator should look at first."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from woe_spark.kernel.limits import PSI_WATCH
from woe_spark.reporting.checks import CHECKS, SEVERITIES
from woe_spark.reporting.content import ReportData, TestRows

_UNSEEN_WATCH = 0.01
_MEASURES = {"max_psi": "PSI", "max_unseen": "The unseen share"}


class Alert(NamedTuple):
    weight: str
    text: str
    variables: list[str]


def alerts(content: ReportData) -> list[Alert]:
    """The warnings, heaviest first."""
    summary = content.summary

    named: dict[str, list[str]] = {check: [] for check in CHECKS}
    for name in summary["variable"]:
        for check in _unique(finding.check for finding in content.findings.get(name, ())):
            named[check].append(name)
    adjusted = _unique(entry["variable"] for entry in content.adjustments)
    found = [
        *(_on_test(content.test, summary) if content.test else []),
        *(Alert(*CHECKS[check], names) for check, names in named.items()),
        Alert(
            "medium",
            "Skipped, and not in the model.",
            _names(summary, summary["type"] == "skipped"),
        ),
        Alert("low", "Adjusted after the fit.", adjusted),
    ]
    found = [alert for alert in found if alert.variables]
    if left_out := content.rows["left_out"]:
        share = left_out / content.rows["read"]
        text = (
            f"{left_out:,} training rows ({share:.1%}) were left out: {content.rows['no_label']:,} with "
            f"no label and {content.rows['other_label']:,} that are neither good nor bad."
        )
        found.append(Alert("medium" if share > 0.05 else "low", text, []))
    return sorted(found, key=lambda alert: SEVERITIES.index(alert.weight))


def _on_test(test: TestRows, training: pd.DataFrame) -> list[Alert]:
    place = " in the test rows or one of their segments" if test.by else " in the test rows"
    worst_first = sorted(test.breaches, key=lambda breach: -breach["value"])
    found, breached = [], dict[str, list[str]]()
    for limit, most in _unique((breach["limit"], breach["max"]) for breach in test.breaches):
        breached[limit] = _unique(b["variable"] for b in worst_first if b["limit"] == limit)
        text = f"{_MEASURES[limit]} is above {most:g}{place}: the limit {limit} is breached."
        found.append(Alert("high", text, breached[limit]))
    for limit, measure, most in (
        ("max_psi", "real_psi", PSI_WATCH),
        ("max_unseen", "unexpected_share", _UNSEEN_WATCH),
    ):
        worst = test.worst.sort_values(measure, ascending=False, kind="stable")
        watched = (worst[measure] > most) & ~worst["variable"].isin(breached.get(limit, []))
        text = f"{_MEASURES[limit]} is above {most:g}{place}."
        found.append(Alert("medium", text, _names(worst, watched)))
    if test.has_labels:
        both = test.summary.merge(training, on="variable", suffixes=("", "_train"))
        faded = (both["iv_train"] >= 0.02) & (both["gini"] < both["gini_train"] / 2)
        found.append(
            Alert(
                "medium",
                "Gini on the test rows is under half of that in training.",
                _names(both, faded),
            )
        )
    return found


def _names(frame: pd.DataFrame, chosen: pd.Series) -> list[str]:
    return frame.loc[chosen, "variable"].tolist()


def _unique(items: Iterable) -> list:
    return list(dict.fromkeys(items))
