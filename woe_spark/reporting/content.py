"""What a report is made from, and the overview that every format shares."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from woe_spark.config.options import BinOptions
from woe_spark.config.presets import PRESETS
from woe_spark.kernel.aggregates.target import Target
from woe_spark.kernel.columns.values import Value
from woe_spark.kernel.errors import sample_of
from woe_spark.methods.checks import Finding
from woe_spark.version import __version__


@dataclass(frozen=True)
class TestRows:
    """An evaluation: all rows together, and by segment if there are segments.

    These frames have a few more columns than users get. `users_tables(names, overall)` gives the
    table in parts, because by segment it can be too large to hold.
    """

    source: str
    rows: Mapping[str, int]
    weight: str | None
    by: str | None
    segments: Sequence[Value]
    table: pd.DataFrame
    summary: pd.DataFrame
    segment_summary: pd.DataFrame | None
    breaches: Sequence[Mapping[str, Any]]
    users_tables: Callable[[Sequence[str], bool], Iterator[pd.DataFrame]]
    users_summary: Callable[[bool], pd.DataFrame]

    @property
    def has_labels(self) -> bool:
        return "iv" in self.summary

    @cached_property
    def worst(self) -> pd.DataFrame:
        """For each variable, the highest PSI of the batch or any segment."""
        every = pd.concat([self.summary, self.segment_summary], ignore_index=True)
        return every.groupby("variable", sort=False)[["psi", "real_psi"]].max().reset_index()


@dataclass(frozen=True)
class ReportData:
    source: str
    hash: str
    target: Target
    weight: str | None
    woe_sign: str
    rows: Mapping[str, int]
    labels: Mapping[str, int]
    options: Mapping[str, Any]
    methods: Mapping[str, str]
    findings: Mapping[str, Sequence[Finding]]
    adjustments: Sequence[Mapping[str, Any]]
    table: pd.DataFrame
    members: pd.DataFrame
    summary: pd.DataFrame
    periods: pd.DataFrame | None
    steps: pd.DataFrame | None
    test: TestRows | None


def overview(content: ReportData) -> list[tuple[str, str]]:
    target = content.target
    bad = [label for label in content.labels if target.is_bad(label)]
    good = [label for label in content.labels if target.class_of(label) >= 0 and label not in bad]
    left_out = target.left_out(content.labels)
    others = f"; left out is {sample_of(left_out)}" if left_out else ""
    top, bottom = content.woe_sign.split("_over_")
    direction = "safer" if top == "good" else "riskier"
    facts = [
        ("Source", content.source),
        ("Label", f"{target.column}: bad is {', '.join(bad)}; good is {', '.join(good)}{others}"),
        ("Rows", _rows(content.rows)),
        ("Weight", _weights(content)),
        ("WOE", f"ln({top} share / {bottom} share), so higher is {direction}"),
        ("Settings", _settings(content.options)),
    ]
    if test := content.test:
        by = f", by {test.by} ({len(test.segments)} segments)" if test.by else ""
        facts += [("Test source", test.source + by), ("Test rows", _test_rows(test.rows))]
    return [*facts, ("Model hash", content.hash), ("Made with", f"woe_spark {__version__}")]


def settings_text(options: Mapping[str, Any]) -> str:
    return "; ".join(
        f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in options.items()
    )


def _settings(options: Mapping[str, Any]) -> str:
    """The main settings, and any other that was given."""
    main = {
        key: BinOptions.model_fields[key].default for key in ("method", "max_bins", "min_share")
    }
    if options.get("preset"):
        main = PRESETS[options["preset"]]
    shown_elsewhere = ("target", "bad", "good", "weight", "woe_sign", "variables", "columns")
    return settings_text(main | {k: v for k, v in options.items() if k not in shown_elsewhere})


def _weights(content: ReportData) -> str:
    if not content.weight:
        return "none"
    if content.test and not content.test.weight:
        return f"{content.weight} in training only. The test rows are not weighted: they lack the column"
    return f"{content.weight}, scaled to mean 1"


def _test_rows(rows: Mapping[str, int]) -> str:
    if not rows["left_out"]:
        return f"{rows['read']:,} read"
    return (
        f"{rows['read']:,} read. The {rows['left_out']:,} with no good or bad label count towards "
        "shares and PSI, but not towards bad rates"
    )


def _rows(rows: Mapping[str, int]) -> str:
    return f"{rows['read']:,} read, {rows['left_out']:,} left out, {rows['used']:,} used"
