"""What a validator should look at first."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from woe_spark.kernel.limits import PSI_WATCH
from woe_spark.reporting.checks import CHECKS, SEVERITIES
from woe_spark.reporting.content import ReportData, TestRows
from woe_spark.reporting.rendering import segment_name

Case = Mapping[str, Any]


class Measure(NamedTuple):
    """`shown` and `judged` are columns of the summary. Above `watch`, it is worth a warning."""

    name: str
    shown: str
    judged: str
    watch: float
    format: str


MEASURES = {
    "max_psi": Measure("PSI", "psi", "real_psi", PSI_WATCH, ".3f"),
    "max_unseen": Measure("The unseen share", "unseen_share", "unexpected_share", 0.01, ".1%"),
}


class Alert(NamedTuple):
    """Each of the `variables` has what is said beside its name, if anything."""

    weight: str
    text: str
    variables: dict[str, str]

    def as_text(self) -> str:
        named = (f"{name} ({said})" if said else name for name, said in self.variables.items())
        return f"{self.text} {', '.join(named)}".rstrip()


def alerts(content: ReportData) -> list[Alert]:
    """The warnings, heaviest first."""
    summary = content.summary

    named: dict[str, dict[str, str]] = {check: {} for check in CHECKS}
    for name in summary["variable"]:
        for finding in content.findings.get(name, ()):
            named[finding.check][name] = ""
    adjusted = {entry["variable"]: "" for entry in content.adjustments}
    skipped = dict.fromkeys(summary.loc[summary["type"] == "skipped", "variable"], "")
    found = [
        *(_on_test(content.test, summary) if content.test else []),
        *(Alert(*CHECKS[check], names) for check, names in named.items()),
        Alert("medium", "Skipped, and not in the model.", skipped),
        Alert("low", "Adjusted after the fit.", adjusted),
    ]
    found = [alert for alert in found if alert.variables]
    if left_out := content.rows["left_out"]:
        share = left_out / content.rows["read"]
        text = (
            f"{left_out:,} training rows ({share:.1%}) were left out: {content.rows['no_label']:,} with "
            f"no label and {content.rows['other_label']:,} that are neither good nor bad."
        )
        found.append(Alert("medium" if share > 0.05 else "low", text, {}))
    return sorted(found, key=lambda alert: SEVERITIES.index(alert.weight))


def worst_cases(cases: Iterable[Case], limit: str) -> dict[str, str]:
    """Each variable's highest value and where it is, the highest first. Cases are like breaches."""
    worst: dict[str, str] = {}
    for case in sorted(cases, key=lambda case: -case["value"]):
        if case["variable"] not in worst:
            place = f" in {segment_name(case['segment'])}" if "segment" in case else ""
            worst[case["variable"]] = format(case["value"], MEASURES[limit].format) + place
    return worst


def _on_test(test: TestRows, training: pd.DataFrame) -> list[Alert]:
    place = "in the test rows or one of their segments" if test.by else "in the test rows"
    found = []
    for limit, measure in MEASURES.items():
        breaches = [breach for breach in test.breaches if breach["limit"] == limit]
        breached = worst_cases(breaches, limit)
        if breaches:
            most = breaches[0]["max"]
            text = f"{measure.name} is above {most:g} {place}: the limit {limit} is breached."
            found.append(Alert("high", text, breached))
        watched = (case for case in _watched(test, measure) if case["variable"] not in breached)
        text = f"{measure.name} is above {measure.watch:g} {place}."
        found.append(Alert("medium", text, worst_cases(watched, limit)))
    if test.has_labels:
        text = "Gini on the test rows is under half of that in training."
        found.append(Alert("medium", text, _faded(test, training)))
    return found


def _watched(test: TestRows, measure: Measure) -> list[Case]:
    cases: list[Case] = []
    for frame in (test.summary, test.segment_summary):
        if frame is not None:
            over = frame[frame[measure.judged] > measure.watch]
            over = over.filter(["variable", "segment"]).assign(value=over[measure.shown])
            cases += over.to_dict("records")
    return cases


def _faded(test: TestRows, training: pd.DataFrame) -> dict[str, str]:
    """The greatest loss first."""
    both = test.summary.merge(training, on="variable", suffixes=("", "_train"))
    faded = both[(both["iv_train"] >= 0.02) & (both["gini"] < both["gini_train"] / 2)]
    rows = sorted(faded.itertuples(), key=lambda row: row.gini - row.gini_train)
    return {row.variable: f"{row.gini:z.3f}, from {row.gini_train:.3f}" for row in rows}
