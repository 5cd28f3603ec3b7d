"""The report's section on each variable."""

import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

from woe_spark.kernel.columns.values import text_of
from woe_spark.reporting import charts, markup
from woe_spark.reporting.content import ReportData, TestRows, settings_text
from woe_spark.reporting.markup import number, percent, records, row, text_cell
from woe_spark.reporting.reasons import Boundary, boundaries, stories


def variable_sections(content: ReportData, anchors: Mapping[str, str]) -> Iterator[str]:
    test = content.test
    train_bins, test_bins = records(content.table), records(test and test.table)
    test_summary, story, tests = (
        records(test and test.summary),
        stories(content),
        boundaries(content),
    )
    summaries = {n: row for n, (row,) in records(content.summary).items() if n in content.methods}
    for (name, summary), segments in zip(summaries.items(), _segment_bins(test, list(summaries))):
        train, tested = train_bins[name], test_bins.get(name, [])
        own = content.options.get("variables", {}).get(name)
        average = sum(b.bad for b in train) / sum(b.good + b.bad for b in train)
        keys = '<span class="key train">training</span><span class="key test">test</span>' * bool(
            tested
        )
        caption = f"{keys}Points: bad rate with its 95% interval. Bars: share of rows. Dashes: overall bad rate."
        figure = _figure(charts.bins_chart(train, tested, average), caption)
        why = (
            f"<h4>Why these bins</h4><p>{escape(story[name])}</p>"
            + (f'<p class="muted">Own settings: {escape(settings_text(own))}</p>' if own else "")
            + _cuts_table(train, tests[name])
        )
        yield (
            f'<section class="variable" id="{anchors[name]}"><header><h3>{escape(name)}</h3>'
            f"{_measures(summary, content.methods[name], test_summary.get(name))}</header>"
            + (f'<p class="note">{escape(summary.note)}</p>' if summary.note else "")
            + "".join(
                _adjustment(entry) for entry in content.adjustments if entry["variable"] == name
            )
            + f'<div class="pair">{figure}<div>{why}</div></div>{_bin_table(train)}'
            + (_on_test(train, tested, segments, test and test.by) if tested else "")
            + "</section>"
        )


def _segment_bins(test: TestRows | None, names: list[str]) -> Iterator[Sequence[Any] | None]:
    if not (test and test.by and test.has_labels):
        yield from [None] * len(names)
        return
    for part in test.users_tables(names, False):
        yield from records(part[["variable", "segment", "count", "bad_rate"]]).values()


def _figure(svg: str, caption: str) -> str:
    return f"<figure>{svg}<figcaption>{caption}</figcaption></figure>" if svg else ""


def _measures(summary: Any, method: str, tested: Sequence[Any] | None) -> str:
    measures = {"IV": number(summary.iv), "KS": number(summary.ks), "Gini": number(summary.gini)}
    if tested:
        if hasattr(tested[0], "iv"):
            measures |= {"test IV": number(tested[0].iv), "test Gini": number(tested[0].gini)}
        measures["PSI"] = number(tested[0].psi)
    listed = "".join(f"<span>{label} <b>{value}</b></span>" for label, value in measures.items())
    return f'<p class="measures"><span>{summary.type}, {method}, {summary.trend}</span>{listed}</p>'


def _adjustment(entry: Mapping[str, Any]) -> str:
    return (
        f'<p class="adjusted"><b>Adjusted:</b> {escape(entry["reason"] or "no reason was given")}. '
        f"Set {escape(settings_text(entry['options']))}. "
        f"IV went from {entry['iv_before']:.4f} to {entry['iv_after']:.4f}. "
        f"The bins before: {escape('; '.join(entry['bins_before']))}.</p>"
    )


def _cuts_table(train: Sequence[Any], tests: Sequence[Boundary]) -> str:
    rows = []
    for after, chi2, p_value in tests:
        left, right = train[after - 1], train[after]
        cut = "" if math.isnan(left.upper) else f" at {text_of(left.upper)}"
        change = f"{percent(left.bad_rate)} \u2192 {percent(right.bad_rate)}"
        rows.append(
            row(
                [
                    text_cell(f"{after} | {after + 1}{cut}"),
                    change,
                    number(chi2, 1),
                    markup.chance(p_value),
                ]
            )
        )
    return (
        markup.table(["<Between bins", "Bad rate", "Chi-square", "p"], rows, 'class="small"')
        if rows
        else ""
    )


def _bin_table(bins: Sequence[Any]) -> str:
    widest = max(abs(bin_.woe) for bin_ in bins) or 1
    rows = [
        row(
            [
                str(b.bin),
                text_cell(escape(b.label)),
                f"{b.n:,}",
                percent(b.share),
                number(b.good, 0),
                number(b.bad, 0),
                percent(b.bad_rate, 2),
                number(b.woe, 4),
                f'<td class="woe {"below" if b.woe < 0 else "above"}" style="--size:{abs(b.woe) / widest:.0%}">',
                number(b.iv, 4),
            ]
        )
        for b in bins
    ]
    count, good, bad, iv = (
        sum(getattr(b, field) for b in bins) for field in ("n", "good", "bad", "iv")
    )
    sums = [f"{count:,}", "100%", number(good, 0), number(bad, 0), percent(bad / (good + bad), 2)]
    total = row(["", text_cell("Total"), *sums, "", "", number(iv, 4)])
    headers = ["Bin", "<Values", "Rows", "Share", "Good", "Bad", "Bad rate", "WOE", "", "IV"]
    return markup.table(headers, rows, 'class="bins"', total)


def _on_test(
    train: Sequence[Any], tested: Sequence[Any], segments: Sequence[Any] | None, by: Any
) -> str:
    has_labels = hasattr(tested[0], "bad_rate")
    headers = [
        "Bin",
        "Test rows",
        "Share",
        "train",
        *(["Bad rate", "train", "WOE", "train"] * has_labels),
    ]
    rows = []
    for old, new in zip(train, tested):
        cells = [str(old.bin), f"{new.all_count:,}", percent(new.all_share)]
        cells.append(f'<td class="muted">{percent(old.share)}')
        for show, field in [(percent, "bad_rate"), (number, "woe")] if has_labels else []:
            cells += [show(getattr(new, field)), f'<td class="muted">{show(getattr(old, field))}']
        rows.append(row(cells))
    total = row(["Total", f"{sum(b.all_count for b in tested):,}", *[""] * (len(headers) - 2)])
    beside = f"<div><h4>Test beside training</h4>{markup.table(headers, rows, 'class=small', total)}</div>"
    over_time = _figure(*charts.segments_chart(train, segments)) if segments and has_labels else ""
    heading = f"<h4>Bad rate by {escape(by)}</h4>" if over_time else ""
    return (
        f'<div class="pair"><div>{heading}{over_time}</div>{beside}</div>' if over_time else beside
    )
