"""A scorecard's report, as a page, a workbook and CSV files. Every figure is given, and only shown here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from woe_spark.reporting import card_charts
from woe_spark.reporting.alerts import MEASURES, worst_cases
from woe_spark.reporting.checks import CHECKS, SEVERITIES
from woe_spark.reporting.content import settings_text
from woe_spark.reporting.rendering import records, render
from woe_spark.reporting.writing import as_csv, is_workbook
from woe_spark.storage.location import Location
from woe_spark.storage.output import replace_file
from woe_spark.version import __version__

_SHOWN_APPROVAL_RATES = np.arange(1, 10) / 10


class Figures(NamedTuple):
    """Of all the rows of one sample together."""

    source: str
    summary: pd.DataFrame
    bands: pd.DataFrame
    cutoffs: pd.DataFrame


class Validation(NamedTuple):
    """`summary` and `bands` are by segment, if there is a `by`."""

    figures: Figures
    by: str | None
    summary: pd.DataFrame
    bands: pd.DataFrame
    characteristics: pd.DataFrame
    breaches: Sequence[Mapping[str, Any]]


class CardReport(NamedTuple):
    """`findings` are the checks on the card's bins: variable, check and message."""

    target: str
    hash: str
    model_hash: str
    scale: tuple[float, float, float]
    options: Mapping[str, Any]
    rounding_error: float
    table: pd.DataFrame
    members: pd.DataFrame
    coefficients: pd.DataFrame
    steps: pd.DataFrame
    findings: Sequence[tuple[str, str, str]]
    development: Figures
    validation: Validation | None

    @property
    def samples(self) -> dict[str, Figures]:
        new = {"New rows": self.validation.figures} if self.validation else {}
        return {"Development": self.development, **new}


def write_card_report(report: CardReport, file: Location) -> None:
    if is_workbook(file):
        from woe_spark.reporting.workbook import workbook_of
        from woe_spark.reporting.workbook_charts import card_chart

        replace_file(file, workbook_of(_sheets(report), card_chart(report.table)))
    else:
        replace_file(file, _page(report))


def card_files(report: CardReport) -> dict[str, Iterable[bytes]]:
    """Those of the scorecard job; or, with new rows, of the evaluate job."""
    tables = {"card": report.table, "coefficients": report.coefficients, "selection": report.steps}
    if new := report.validation:
        tables = {
            "score_summary": new.summary,
            "bands": new.bands,
            "cutoffs": new.figures.cutoffs,
            "characteristics": new.characteristics,
        }
    return {f"{name}.csv": [as_csv(frame)] for name, frame in tables.items()} | {
        "report.html": _page(report)
    }


def warnings_of(report: CardReport) -> list[tuple[str, str]]:
    """Each with its severity, the most severe first."""
    found = []
    for limit in MEASURES:
        every = report.validation.breaches if report.validation else ()
        breaches = [breach for breach in every if breach["limit"] == limit]
        found += [
            ("high", f"{name}: {case} is over {limit}, {breaches[0]['max']:g}")
            for name, case in worst_cases(breaches, limit).items()
        ]
    found += [
        ("high", f"{row.variable}: {row.note}")
        for row in report.coefficients.itertuples()
        if row.note
    ]
    found += [
        (CHECKS[check].severity, f"{name}: {message}") for name, check, message in report.findings
    ]
    return sorted(found, key=lambda warning: SEVERITIES.index(warning[0]))


def _overview(report: CardReport) -> list[tuple[str, str]]:
    points, odds, pdo = report.scale
    return [
        (
            "Scale",
            f"{points:g} points at odds of {odds:g} good to 1 bad; {pdo:g} more double the odds",
        ),
        (
            "Rounding",
            f"no score is over {report.rounding_error:.1f} points from the regression's own",
        ),
        *((name, figures.source) for name, figures in report.samples.items()),
        ("Settings", settings_text(report.options) or "the defaults"),
        ("Card hash", report.hash),
        ("Bins hash", report.model_hash),
        ("Made with", f"woe_spark {__version__}"),
    ]


def _sheets(report: CardReport) -> dict[str, pd.DataFrame]:
    warnings = [(f"Warning ({severity})", text) for severity, text in warnings_of(report)]
    sheets = {
        "Overview": pd.DataFrame(_overview(report) + warnings, columns=["item", "value"]),
        "Card": report.table,
        **({"Members": report.members} if len(report.members) else {}),
        "Regression": report.coefficients,
        "Selection": report.steps,
    }
    for name, figures in report.samples.items():
        sheets |= {
            f"{name} summary": figures.summary,
            f"{name} bands": figures.bands,
            f"{name} cut-offs": figures.cutoffs,
        }
    if new := report.validation:
        sheets["Characteristics"] = new.characteristics
        sheets |= {"Segment summary": new.summary, "Segment bands": new.bands} if new.by else {}
    return sheets


def _page(report: CardReport) -> Iterator[bytes]:
    samples, new = report.samples, report.validation
    name, last = list(samples.items())[-1]
    # The highest cut-off that approves at least each tenth of the rows.
    places = np.searchsorted(-last.cutoffs["approval_rate"], -_SHOWN_APPROVAL_RATES, "right") - 1
    return render(
        "card.html",
        title=f"Scorecard: {report.target}",
        report=report,
        overview=_overview(report),
        warnings=warnings_of(report),
        bins=records(report.table),
        members=records(report.members),
        sample=name,
        summaries={name: next(figures.summary.itertuples()) for name, figures in samples.items()},
        bands=last.bands,
        cutoffs=last.cutoffs.iloc[np.unique(places.clip(0))],
        charts=card_charts.of_samples(
            [f.cutoffs for f in samples.values()], [f.bands for f in samples.values()]
        ),
        over_time=card_charts.by_segment(new.summary) if new and new.by else [],
    )
