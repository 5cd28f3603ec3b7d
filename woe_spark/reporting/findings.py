"""What a validator should look at first."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from woe_spark.limits import LEAST_MONITORED_ROWS
from woe_spark.reporting.content import Content, Test

PSI_WATCH, PSI_SHIFT = 0.1, 0.25


class Finding(NamedTuple):
    weight: str
    text: str
    variables: list[str]


def findings(content: Content) -> list[Finding]:
    """The warnings, heaviest first."""
    summary = content.summary

    def noted(weight: str, part: str, text: str) -> Finding:
        binned = summary["variable"].isin(content.methods)
        return Finding(
            weight, text, _names(summary, binned & summary["note"].str.contains(part, regex=False))
        )

    found = [
        *(_on_test(content.test, summary) if content.test else []),
        noted("high", "leakage", "Suspiciously strong. Check that it is known before the outcome."),
        noted("high", "cannot hold", "A binning rule could not hold."),
        noted("medium", "not applied", "A trend was asked for, but the method cannot enforce one."),
        Finding(
            "medium",
            "Skipped, and not in the model.",
            _names(summary, summary["type"] == "skipped"),
        ),
        noted("medium", "read as missing", "Words among the numbers were read as missing."),
        noted("medium", "under 30 rows", "A bin has under 30 rows, so its WOE is uncertain."),
        Finding(
            "low",
            "Adjusted after the fit.",
            _unique(entry["variable"] for entry in content.adjustments),
        ),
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


def _on_test(test: Test, training: pd.DataFrame) -> list[Finding]:
    limits = _unique((passed["limit"], passed["max"]) for passed in test.limits_passed)
    found = [
        Finding(
            "high",
            f"Past the monitoring limit {limit} = {most:g}.",
            _unique(
                passed["variable"] for passed in test.limits_passed if passed["limit"] == limit
            ),
        )
        for limit, most in limits
    ]
    every = pd.concat([test.summary, test.segment_summary], ignore_index=True)
    every = every[every["rows"] >= min(LEAST_MONITORED_ROWS, test.rows["used"])]
    worst = every.groupby("variable", sort=False)[["psi", "unseen_share"]].max().reset_index()
    place = " in the test rows or one of their segments" if test.by else " in the test rows"
    found += [
        Finding(
            "high", f"PSI is above {PSI_SHIFT}{place}.", _names(worst, worst["psi"] > PSI_SHIFT)
        ),
        Finding(
            "medium",
            f"PSI is above {PSI_WATCH}{place}.",
            _names(worst, worst["psi"].between(PSI_WATCH, PSI_SHIFT)),
        ),
        Finding(
            "medium",
            f"Over 1% of rows are in bins that training never saw,{place}.",
            _names(worst, worst["unseen_share"] > 0.01),
        ),
    ]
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
