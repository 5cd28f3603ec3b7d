"""A workbook's last sheet: a native chart for each variable, beside the figures that it draws.

The figures are written again there, so that sorting or filtering another sheet spoils no chart.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from woe_spark.reporting.content import ReportData
from woe_spark.reporting.lettering import shortened
from woe_spark.reporting.workbook_cells import HEADING, write_text

_SHEET = "Charts"
_TRAIN, _TEST, _PALE_TRAIN, _PALE_TEST, _OLD = "#1F5FA8", "#D9730D", "#B9D0EA", "#F3CFA6", "#B4BCC5"
_LINES_OF_A_CHART, _LINE_PIXELS = 17, 20
_LABEL_ROOM, _CHARTS_ON_A_PAGE = 18, 4


class Series(NamedTuple):
    heading: str
    values: Sequence[float]
    colour: str


class Scale(NamedTuple):
    """The series that share an axis."""

    title: str
    number_format: str
    series: Sequence[Series]


class VariableChart(NamedTuple):
    """`variables`, `labels` and each series have an entry for every bin. `marks` have an axis of their own."""

    variables: Sequence[str]
    labels: Sequence[str]
    bars: Scale
    marks: Scale | None = None


def bins_chart(content: ReportData) -> VariableChart:
    """Share of rows and bad rate, in the order of the summary."""
    train, test = content.table, content.test
    shares = {"Training share": (train["share"], _PALE_TRAIN)}
    rates = {"Training bad rate": (train["bad_rate"], _TRAIN)}
    is_filled = train["count"] > 0
    if test:
        tested = train[["variable", "bin"]].merge(test.table, how="left")
        shares["Test share"] = (tested["all_share"], _PALE_TEST)
        is_filled |= tested["all_count"] > 0
        if test.has_labels:
            rates["Test bad rate"] = (tested["bad_rate"], _TEST)
    ranks = {name: rank for rank, name in enumerate(content.summary["variable"])}
    order = train["variable"][is_filled].map(ranks).sort_values(kind="stable").index

    def scale(title: str, columns: dict[str, tuple[pd.Series, str]]) -> Scale:
        series = [
            Series(heading, values[order].tolist(), colour)
            for heading, (values, colour) in columns.items()
        ]
        return Scale(title, "0.0%", series)

    shown = train.loc[order]
    return VariableChart(
        shown["variable"].tolist(),
        _labels(shown["bin"], shown["label"]),
        bars=scale("Share of rows (bars)", shares),
        marks=scale("Bad rate (dots)", rates),
    )


def card_chart(table: pd.DataFrame) -> VariableChart:
    points = Scale("Points", "0", [Series("Points", table["points"].tolist(), _TRAIN)])
    return VariableChart(table["variable"].tolist(), _labels(table["bin"], table["label"]), points)


def comparison_chart(table: pd.DataFrame) -> VariableChart:
    series = [
        Series("Old WOE", table["old_woe"].tolist(), _OLD),
        Series("New WOE", table["new_woe"].tolist(), _TRAIN),
    ]
    numbers = [
        f"old {old}" if pd.isna(new) else new
        for old, new in zip(table["old_bin"], table["new_bin"])
    ]
    return VariableChart(
        table["variable"].tolist(), _labels(numbers, table["label"]), Scale("WOE", "0.00", series)
    )


def _labels(numbers: Any, labels: Any) -> list[str]:
    """Intervals stay whole, since part of a cut would read as another number."""
    return [
        f"{number}: {label if label.startswith(('(', '[')) else shortened(label, _LABEL_ROOM)}"
        for number, label in zip(numbers, labels)
    ]


def write_charts(book: Any, chart: VariableChart) -> None:
    sheet, heading = book.add_worksheet(_SHEET), book.add_format(HEADING)
    columns = [
        (series, book.add_format({"num_format": scale.number_format}))
        for scale in (chart.bars, chart.marks)
        if scale
        for series in scale.series
    ]
    right_heading = book.add_format(HEADING | {"align": "right"})
    sheet.set_column(0, 0, 38)
    sheet.set_column(1, len(columns), 17)
    sheet.hide_gridlines(2)
    sheet.fit_to_pages(1, 0)
    bins_of: dict[str, list[int]] = {}
    for index, name in enumerate(chart.variables):
        bins_of.setdefault(name, []).append(index)
    top, tops = 0, []
    for name, bins in bins_of.items():
        tops.append(top)
        write_text(sheet, top, 0, name, heading)
        for line, index in enumerate(bins, top + 1):
            write_text(sheet, line, 0, chart.labels[index])
        for place, (series, style) in enumerate(columns, 1):
            sheet.write_string(top, place, series.heading, right_heading)
            for line, index in enumerate(bins, top + 1):
                if math.isfinite(series.values[index]):
                    sheet.write_number(line, place, series.values[index], style)
        drawn = _draw(book, chart, top, len(bins))
        sheet.insert_chart(top, len(columns) + 1, drawn, {"x_offset": 16})
        top += max(len(bins) + 1, _LINES_OF_A_CHART) + 1
    sheet.set_h_pagebreaks(tops[_CHARTS_ON_A_PAGE::_CHARTS_ON_A_PAGE])


def _draw(book: Any, chart: VariableChart, top: int, bins: int) -> Any:
    """Users' text is read from cells, so that none can be taken for a formula."""

    def cells(place: int, series: Series) -> dict[str, Any]:
        return {
            "name": series.heading,
            "categories": [_SHEET, top + 1, 0, top + bins, 0],
            "values": [_SHEET, top + 1, place, top + bins, place],
        }

    def axis(scale: Scale) -> dict[str, Any]:
        return {"name": scale.title, "num_format": scale.number_format, "line": {"none": True}}

    bars = book.add_chart({"type": "column"})
    for place, series in enumerate(chart.bars.series, 1):
        bars.add_series(cells(place, series) | {"fill": {"color": series.colour}, "gap": 60})
    if chart.marks:
        marks = book.add_chart({"type": "line"})
        for place, series in enumerate(chart.marks.series, 1 + len(chart.bars.series)):
            colour = {"color": series.colour}
            marker = {"type": "circle", "size": 7, "fill": colour, "border": colour}
            # No line: it would join categories, codes and missing values as if they had an order.
            style = {"y2_axis": True, "marker": marker, "line": {"none": True}}
            marks.add_series(cells(place, series) | style)
        marks.set_y2_axis(axis(chart.marks) | {"min": 0})
        bars.combine(marks)
    grid = {"major_gridlines": {"visible": True, "line": {"color": "#E9EDF1"}}}
    bars.set_y_axis(axis(chart.bars) | grid | ({"min": 0} if chart.marks else {}))
    bars.set_x_axis({"label_position": "low"})
    bars.set_title({"name": [_SHEET, top, 0], "name_font": {"size": 12}})
    bars.set_legend({"position": "bottom"})
    width = min(max(640, 84 * bins), 1400)
    bars.set_size({"width": width, "height": _LINES_OF_A_CHART * _LINE_PIXELS})
    return bars
