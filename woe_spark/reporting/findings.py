"""What a validator should look at first."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from woe_spark.kernel.limits import PSI_WATCH
from woe_spark.reporting.content import ReportData, TestRows

_UNSEEN_WATCH = 0.01
_MEASURES = {"max_psi": "PSI", "max_unseen": "The unseen share"}


class Finding(NamedTuple):
    weight: str
    text: str
    variables: list[str]


def findings(content: ReportData) -> list[Finding]:
    """The warnings, heaviest first."""
    summary = content.summary

    def noted(weight: str, code: str, text: str) -> Finding:
        names = [
            name
            for name in summary["variable"]
            if any(note.code == code for note in content.notes.get(name, ()))
        ]
        return Finding(weight, text, names)

    found = [
        *(_on_test(content.test, summary) if content.test else []),
        noted("high", "leakage", "Suspiciously strong. Check that it is known before the outcome."),
        noted("high", "rule_failed", "A binning rule could not hold."),
        noted(
            "medium", "trend_ignored", "A trend was asked for, but the method cannot enforce one."
        ),
        Finding(
            "medium",
            "Skipped, and not in the model.",
            _names(summary, summary["type"] == "skipped"),
        ),
        noted(
            "medium", "absent_category", "A given group names a category that training never had."
        ),
        noted("medium", "zero_led", "Digits with leading zeros were taken as categories."),
        noted("medium", "words_as_missing", "Words among the numbers were read as missing."),
        noted("medium", "small_bin", "A bin has under 30 rows, so its WOE is uncertain."),
        Finding(
            "low",
            "Adjusted after the fit.",
            _unique(entry["variable"] for entry in content.adjustments),
        ),
        noted("low", "pooled", "Some categories had too few rows to stand alone, and were pooled."),
        noted("low", "collapsed", "The minimum share left a single bin."),
        noted("low", "constant", "Constant, so it carries no information."),
    ]
    found = [finding for finding in found if finding.variables]
    if left_out := content.rows["left_out"]:
        share = left_out / content.rows["read"]
        text = (
            f"{left_out:,} training rows ({share:.1%}) were left out: {content.rows['no_label']:,} with "
            f"no label and {content.rows['other_label']:,} that are neither good nor bad."
        )
        found.append(Finding("medium" if share > 0.05 else "low", text, []))
    return sorted(found, key=lambda finding: ["high", "medium", "low"].index(finding.weight))


def _on_test(test: TestRows, training: pd.DataFrame) -> list[Finding]:
    place = " in the test rows or one of their segments" if test.by else " in the test rows"
    worst_first = sorted(test.breaches, key=lambda breach: -breach["value"])
    found, breached = [], dict[str, list[str]]()
    for limit, most in _unique((breach["limit"], breach["max"]) for breach in test.breaches):
        breached[limit] = _unique(b["variable"] for b in worst_first if b["limit"] == limit)
        text = f"{_MEASURES[limit]} is above {most:g}{place}: the limit {limit} is breached."
        found.append(Finding("high", text, breached[limit]))
    for limit, measure, most in (
        ("max_psi", "real_psi", PSI_WATCH),
        ("max_unseen", "unexpected_share", _UNSEEN_WATCH),
    ):
        worst = test.worst.sort_values(measure, ascending=False, kind="stable")
        watched = (worst[measure] > most) & ~worst["variable"].isin(breached.get(limit, []))
        text = f"{_MEASURES[limit]} is above {most:g}{place}."
        found.append(Finding("medium", text, _names(worst, watched)))
    if test.has_labels:
        both = test.summary.merge(training, on="variable", suffixes=("", "_train"))
        faded = (both["iv_train"] >= 0.02) & (both["gini"] < both["gini_train"] / 2)
        found.append(
            Finding(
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
