"""The report: one HTML file that needs no network, and script only to sort and search."""

import math
from collections.abc import Iterator, Mapping
from html import escape
from importlib.resources import files
from typing import Any

import pandas as pd

from woe_spark.kernel.limits import DEFAULT_MAX_PSI, PSI_WATCH
from woe_spark.methods.stats import ratio
from woe_spark.reporting import markup
from woe_spark.reporting.content import ReportData, TestRows, overview
from woe_spark.reporting.findings import findings
from woe_spark.reporting.markup import number, percent, records, row, text_cell
from woe_spark.reporting.sections import variable_sections

_NAMES_IN_A_WARNING = 12
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:"
_WHOSE_FIGURES = '<p class="muted">IV, KS, Gini, Trend and Missing are of the training rows.</p>'
_DEFINITIONS = (
    "Intervals hold the end with the square bracket. IV is the sum over bins of "
    "(good share \u2212 bad share) \u00d7 ln(good share / bad share); a bin with one class only gains "
    "one row, split as the whole sample is. KS and Gini rank rows by the training WOE. PSI compares "
    "shares of rows over all bins, floored at 0.0001. Intervals on bad rates are Wilson's, on row "
    "counts. The p-values take no account of the cuts having been chosen on the same rows."
)


def render_page(content: ReportData) -> Iterator[bytes]:
    """In pieces, so that a page of many variables and segments is never held whole."""
    anchors = {name: f"v{index}" for index, name in enumerate(content.methods)}
    title = f"{'Evaluation' if content.test else 'Binning'} report: {escape(content.target.column)}"
    assets = files("woe_spark.reporting")
    facts = "".join(f"<dt>{label}<dd>{escape(text)}" for label, text in overview(content))
    heat_map = _heat_map(content.test, anchors) if content.test and content.test.by else ""
    signatures = "".join(f"<p>{role}</p>" for role in ("Prepared by", "Validated by", "Date"))
    yield f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{title}</title><link rel="icon" href="data:,">
<style>{(assets / "report.css").read_text(encoding="utf-8")}</style></head><body>
<nav><a href="#overview">Overview</a><a href="#variables">Variables</a>
{'<a href="#stability">Stability</a>' * bool(heat_map)}<a href="#details">Details</a>
<input id="search" type="search" placeholder="Search variables" aria-label="Search variables"></nav>
<main><h1>{title}</h1>
<section id="overview">{_tiles(content)}
<div class="pair"><div><h2>Overview</h2><dl>{facts}</dl></div>
<div><h2>Warnings</h2>{_warnings(content, anchors)}</div></div></section>
<section id="variables"><h2>Variables <small id="shown" aria-live="polite"></small></h2>
{_WHOSE_FIGURES if content.test else ""}{_summary_table(content, anchors)}</section>{heat_map}
<h2 id="details">Details</h2>
""".encode()
    yield from map(str.encode, variable_sections(content, anchors))
    yield f"""
<footer><p class="muted">{_DEFINITIONS}</p><div class="signatures">{signatures}</div></footer></main>
<script>{(assets / "report.js").read_text(encoding="utf-8")}</script></body></html>
""".encode()


def _tiles(content: ReportData) -> str:
    test, name = content.test, next(iter(content.methods))

    def bad_rate(table: pd.DataFrame) -> str:
        good, bad = table.loc[table["variable"] == name, ["good", "bad"]].sum()
        return percent(float(ratio(bad, good + bad)), 2)

    tiles = {
        "training rows": f"{content.rows['used']:,}",
        "training bad rate": bad_rate(content.table),
        "variables binned": f"{len(content.methods):,}",
        "with IV of 0.02 or more": f"{(content.summary['iv'] >= 0.02).sum():,}",
    }
    if test:
        tiles["test rows"] = f"{test.rows['read']:,}"
        if test.has_labels:
            tiles["test bad rate"] = bad_rate(test.table)
        tiles["highest PSI" + (" of any segment" if test.by else "")] = number(
            test.worst["psi"].max()
        )
    return (
        '<div class="tiles">'
        + "".join(f"<p><b>{v}</b>{k}</p>" for k, v in tiles.items())
        + "</div>"
    )


def _link(name: str, anchors: Mapping[str, str]) -> str:
    return f'<a href="#{anchors[name]}">{escape(name)}</a>' if name in anchors else escape(name)


def _warnings(content: ReportData, anchors: Mapping[str, str]) -> str:
    items = []
    for weight, text, names in findings(content):
        links = ", ".join(_link(name, anchors) for name in names[:_NAMES_IN_A_WARNING])
        more = f" and {len(names) - _NAMES_IN_A_WARNING:,} more" * (
            len(names) > _NAMES_IN_A_WARNING
        )
        items.append(
            f'<li><b class="{weight}">{weight}</b><span>{escape(text)} {links}{more}</span>'
        )
    return f'<ol class="warnings">{"".join(items)}</ol>' if items else '<p class="muted">None.</p>'


def _psi_cell(psi: float, real_psi: float, digits: int) -> str:
    """`real_psi` is 0 where chance explains the PSI."""
    if real_psi > PSI_WATCH:
        level = "shift" if real_psi > DEFAULT_MAX_PSI else "watch"
    else:
        level = "calm" if psi <= PSI_WATCH else "muted"
    return f'<td class="{level}">{number(psi, digits)}'


def _summary_table(content: ReportData, anchors: Mapping[str, str]) -> str:
    test = content.test
    tested, best = records(test and test.summary), content.summary["iv"].max() or 1
    on_test = {"iv": "Test IV", "gini": "Test Gini"} if test and test.has_labels else {}
    headers = ["<Variable", "<Type", "Bins", "IV", "KS", "Gini", *on_test.values()]
    if test:
        headers += ["PSI", *(["Highest PSI"] if test.by else []), "Unseen"]
    headers += ["<Trend", "Missing", *(["Test missing"] if test else []), "<Note"]
    worst = records(test and test.worst)

    def cells(name: str, summary: Any) -> list[str]:
        size = 0 if math.isnan(summary.iv) else summary.iv / best
        found = [text_cell(_link(name, anchors)), text_cell(summary.type), str(summary.bins)]
        found += [f'<td class="iv" style="--size:{size:.0%}">{number(summary.iv, 4)}']
        found += [number(summary.ks), number(summary.gini)]
        missing = [percent(summary.missing_share)]
        if test and name in tested:
            (new,), (highest,) = tested[name], worst[name]
            found += [number(getattr(new, field), 4 if field == "iv" else 3) for field in on_test]
            found.append(_psi_cell(new.psi, new.real_psi, 3))
            if test.by:
                found.append(_psi_cell(highest.psi, highest.real_psi, 3))
            found.append(percent(new.unseen_share))
            missing.append(percent(new.all_missing_share))
        elif test:
            found += [markup.BLANK] * (headers.index("<Trend") - len(found))
            missing.append(markup.BLANK)
        return [*found, text_cell(summary.trend), *missing, text_cell(escape(summary.note))]

    rows = (row(cells(name, summary)) for name, (summary,) in records(content.summary).items())
    return markup.table(headers, rows, 'id="summary" class="sortable"')


def _heat_map(test: TestRows, anchors: Mapping[str, str]) -> str:
    assert test.segment_summary is not None
    measured = records(test.segment_summary[["variable", "psi", "real_psi", "rows"]])
    by_variable = sorted(measured.items(), key=lambda item: -max(s.psi for s in item[1]))
    rows = (
        row([text_cell(_link(name, anchors)), *(_psi_cell(s.psi, s.real_psi, 2) for s in segments)])
        for name, segments in by_variable
    )
    headers = ["<Variable", *map(markup.segment_name, test.segments)]
    total = row([text_cell("Rows"), *(f"{segment.rows:,}" for segment in by_variable[0][1])])
    return (
        f'<section id="stability"><h2>PSI by {escape(str(test.by))}</h2><p class="muted">Against training. '
        f'<span class="calm">up to {PSI_WATCH}</span> <span class="watch">up to {DEFAULT_MAX_PSI}</span> '
        f'<span class="shift">above {DEFAULT_MAX_PSI}</span> Grey: too few rows to tell from chance.</p>'
        f"""{markup.table(headers, rows, 'id="heat" class="sortable small"', total)}</section>"""
    )
