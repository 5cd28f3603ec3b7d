"""Why each variable's cuts are where they are, in words and as a test between neighbours."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from woe_spark.methods import stats
from woe_spark.methods.checks import Finding
from woe_spark.reporting.content import ReportData
from woe_spark.reporting.rendering import gain_text

_METHODS = {
    "chimerge": "Chi-merge joined the most alike neighbours until every rule held.",
    "tree": "A decision tree made the split that gained most, again and again, within the rules.",
    "optimal": "These are the best cuts that were found within the rules.",
    "width": "The cuts divide the range into equal widths, without regard to the label.",
    "quantile": "The cuts divide the rows into equal shares, without regard to the label.",
    "cuts": "The cuts were given, and kept exactly.",
    "groups": "The groups were given, and kept exactly.",
    "bins": "The bins were edited by hand, or taken from elsewhere.",
}
# What a searching method says in place of the above, when it took no step.
_WITHOUT_STEPS = {
    "chimerge": "Chi-merge found no neighbours to join.",
    "tree": "The decision tree found no split within the rules.",
    "optimal": "No cut was found within the rules.",
}
_NAMES = {"chimerge": "chi-merge", "tree": "a decision tree", "optimal": "the optimal search"}
_MOST_LISTED = 12
_RULES = {
    "size": "to reach the minimum share",
    "purity": "to have good and bad rows in every bin",
    "min_bads": "to have enough good and bad rows",
    "trend": "to keep the shape",
    "p_value": "for differing too little",
    "stable": "for reversing in some period",
    "count": "to come down to the most bins allowed",
    "threshold": "for being under the chi-square threshold",
}


class Boundary(NamedTuple):
    """Between regular bin `after` and the next."""

    after: int
    chi2: float
    p_value: float


def stories(content: ReportData) -> dict[str, str]:
    steps = content.steps
    if steps is None:
        return {
            name: _pooling(content.findings[name]) + _story_without_record(method)
            for name, method in content.methods.items()
        }
    tallies: dict[str, Counter[str]] = {name: Counter() for name in content.methods}
    splits: dict[str, list[str]] = {name: [] for name in content.methods}
    rejected: dict[str, list[str]] = {}
    if len(steps):
        merges = steps[steps["action"] == "merge"]
        for (name, rule), times in merges.groupby(["variable", "rule"], sort=False).size().items():
            tallies[name][rule] = times
        for step in steps[steps["action"].isin(["split", "reject"])].itertuples():
            place = f"at {step.cut:.12g}" if step.cut == step.cut else f"after {step.left}"
            if step.action == "split":
                splits[step.variable].append(f"{place} ({gain_text(step.score)})")
            else:
                rejected.setdefault(step.variable, []).append(f"{place} (by {step.period})")
    return {
        name: _pooling(content.findings[name])
        + _story(method, tallies[name], splits[name], rejected.get(name, []))
        for name, method in content.methods.items()
    }


def _pooling(findings: Sequence[Finding]) -> str:
    return "".join(f"First {found.message}. " for found in findings if found.check == "pooled")


def _story_without_record(method: str) -> str:
    if method not in _NAMES:
        return _METHODS[method]
    return (
        f"These bins come from {_NAMES[method]}. The model was loaded without its steps: "
        "load the whole folder of its fit to see them."
    )


def _listed(items: list[str]) -> str:
    more = len(items) - _MOST_LISTED
    return ", ".join(items[:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def _story(method: str, merges: Mapping[str, int], splits: list[str], rejected: list[str]) -> str:
    if method == "bins":
        return _METHODS[method]
    took_no_step = method in _WITHOUT_STEPS and not (merges or splits)
    sentences = [_WITHOUT_STEPS[method] if took_no_step else _METHODS[method]]
    if splits:
        lead = (
            "Splits in order, with their gains"
            if method == "tree"
            else "Each cut, with the IV that it adds"
        )
        sentences.append(f"{lead}: {_listed(splits)}.")
    if rejected:
        sentences.append(f"Ruled out for reversing over time: {_listed(rejected)}.")
    if merges:
        sentences.append(
            f"Merges: {', '.join(f'{times:,} {_RULES[rule]}' for rule, times in merges.items())}."
        )
    return " ".join(sentences)


def boundaries(content: ReportData) -> dict[str, list[Boundary]]:
    """How clearly the bad rates on the two sides of each cut differ."""
    table = content.table
    names, numbers = table["variable"].to_numpy(), table["bin"].to_numpy()
    regular = table["kind"].isin(["interval", "category"]).to_numpy()
    lefts = np.flatnonzero(regular[:-1] & regular[1:] & (numbers[1:] > 1))
    pairs = np.column_stack([lefts, lefts + 1]).ravel()
    good, bad = (table[column].to_numpy(float)[pairs] for column in ("good", "bad"))
    found: dict[str, list[Boundary]] = {name: [] for name in content.methods}
    for left, *test in zip(lefts, *stats.chi_square(stats.Runs(np.full(len(lefts), 2)), good, bad)):
        found[names[left]].append(Boundary(int(numbers[left]), *test))
    return found
