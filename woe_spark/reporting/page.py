"""The report: one HTML file that needs no network, and script only to sort and search."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from woe_spark.kernel.limits import DEFAULT_MAX_PSI, PSI_WATCH
from woe_spark.methods.stats import ratio
from woe_spark.reporting import charts
from woe_spark.reporting.alerts import alerts
from woe_spark.reporting.canvas import Chart
from woe_spark.reporting.content import ReportData, TestRows, overview
from woe_spark.reporting.reasons import Boundary, boundaries, stories
from woe_spark.reporting.rendering import number, percent, records, render


class Section(NamedTuple):
    """What the report says of one variable. `train` and `test` are its bins."""

    name: str
    method: str
    summary: Any
    test_summary: Any
    train: Sequence[Any]
    test: Sequence[Any]
    members: Sequence[Any]
    story: str
    boundaries: Sequence[Boundary]
    own_options: Mapping[str, Any]
    adjustments: Sequence[Mapping[str, Any]]
    bins_chart: Chart
    segments_chart: Chart | None
    periods_chart: Chart | None


class HeatCell(NamedTuple):
    level: str
    psi: str
    rows: int


def render_page(report: ReportData) -> Iterator[bytes]:
    test = report.test
    return render(
        "report.html",
        title=f"{'Evaluation' if test else 'Binning'} report: {report.target.column}",
        test=test,
        period=report.options.get("period"),
        anchors={name: f"v{index}" for index, name in enumerate(report.methods)},
        tiles=_tiles(report),
        facts=overview(report),
        alerts=alerts(report),
        summaries=_one_each(report.summary),
        best_iv=report.summary["iv"].max() or 1,
        test_summaries=_one_each(test and test.summary),
        worst=_one_each(test and test.worst),
        heat=_heat(test),
        printed_segments=_printed_segments(test),
        psi_level=_psi_level,
        psi_limits=(PSI_WATCH, DEFAULT_MAX_PSI),
        sections=_sections(report),
    )


def _one_each(frame: pd.DataFrame | None) -> dict[str, Any]:
    return {name: row for name, (row,) in records(frame).items()}


def _tiles(report: ReportData) -> dict[str, str]:
    test, name = report.test, next(iter(report.methods))

    def bad_rate(table: pd.DataFrame) -> str:
        good, bad = table.loc[table["variable"] == name, ["good", "bad"]].sum()
        return percent(float(ratio(bad, good + bad)), 2)

    tiles = {
        "training rows": f"{report.rows['used']:,}",
        "training bad rate": bad_rate(report.table),
        "variables": f"{len(report.methods):,}",
        "with IV \u2265 0.02": f"{(report.summary['iv'] >= 0.02).sum():,}",
    }
    if test:
        tiles["test rows"] = f"{test.rows['read']:,}"
        if test.has_labels:
            tiles["test bad rate"] = bad_rate(test.table)
        tiles["highest PSI"] = number(test.worst["psi"].max())
    return tiles


def _psi_level(row: Any) -> str:
    """`real_psi` is 0 where chance explains the PSI."""
    if row.real_psi > PSI_WATCH:
        return "shift" if row.real_psi > DEFAULT_MAX_PSI else "watch"
    return "calm" if row.psi <= PSI_WATCH else "muted"


def _heat(test: TestRows | None) -> list[tuple[str, list[HeatCell]]]:
    """Each variable's segments. The highest PSI comes first, unless chance explains it."""
    if not test or test.segment_summary is None:
        return []
    measured = records(test.segment_summary[["variable", "psi", "real_psi", "rows"]])
    worst_first = test.worst.sort_values(["real_psi", "psi"], ascending=False)["variable"]
    return [
        (name, [HeatCell(_psi_level(row), number(row.psi, 2), row.rows) for row in measured[name]])
        for name in worst_first
    ]


def _printed_segments(test: TestRows | None) -> int:
    """How many fit across a page. The counts of rows are the widest cells."""
    if not test or test.segment_summary is None:
        return 0
    return 12 if test.segment_summary["rows"].max() < 1_000_000 else 6


def _sections(report: ReportData) -> Iterator[Section]:
    test = report.test
    train_bins, test_bins = records(report.table), records(test and test.table)
    test_summaries, story, tests = (
        _one_each(test and test.summary),
        stories(report),
        boundaries(report),
    )
    own, over_time = report.options.get("variables", {}), report.periods
    if over_time is not None:
        over_time = over_time[["variable", "period", "count", "bad_rate"]].rename(
            columns={"period": "segment"}
        )
    periods, members = records(over_time), records(report.members)
    summaries = {n: row for n, row in _one_each(report.summary).items() if n in report.methods}
    for (name, summary), segments in zip(summaries.items(), _segment_bins(test, list(summaries))):
        train, tested = train_bins[name], test_bins.get(name, [])
        yield Section(
            name=name,
            method=report.methods[name],
            summary=summary,
            test_summary=test_summaries.get(name),
            train=train,
            test=tested,
            members=members.get(name, []),
            story=story[name],
            boundaries=tests[name],
            own_options={k: v for k, v in own.get(name, {}).items() if k != "bins" and v != []},
            adjustments=[entry for entry in report.adjustments if entry["variable"] == name],
            bins_chart=charts.bins_chart(train, tested),
            segments_chart=charts.segments_chart(train, segments) if segments else None,
            periods_chart=charts.segments_chart(train, periods[name]) if name in periods else None,
        )


def _segment_bins(test: TestRows | None, names: list[str]) -> Iterator[Sequence[Any]]:
    if not (test and test.by and test.has_labels):
        yield from ([] for _ in names)
        return
    for part in test.users_tables(names, False):
        yield from records(part[["variable", "segment", "count", "bad_rate"]]).values()
