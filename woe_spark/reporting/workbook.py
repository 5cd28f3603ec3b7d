"""The report's tables and charts as an Excel workbook. Text is only ever written as text."""

import io
import math
from typing import Any

import pandas as pd
import xlsxwriter

from woe_spark.kernel.errors import InputError
from woe_spark.reporting.alerts import alerts
from woe_spark.reporting.content import ReportData, overview, settings_text
from woe_spark.reporting.workbook_cells import HEADING, write_text
from woe_spark.reporting.workbook_charts import VariableChart, bins_chart, write_charts

_MOST_ROWS = 1_048_575
_MEASURES: tuple[str, ...] = (
    "woe",
    "train_woe",
    "iv",
    "iv_before",
    "iv_after",
    "ks",
    "gini",
    "psi",
    "p_value",
)
_MEASURES += (
    "coefficient",
    "std_error",
    "z",
    "vif",
    "gini_low",
    "gini_high",
    "mean_pd",
    "lift",
    "shift",
)
_TO_A_TENTH = ("chi2", "expected_bad", "mean_score", "train_points")


def render_workbook(content: ReportData) -> bytes:
    warnings = [(f"Warning ({alert.weight})", alert.as_text()) for alert in alerts(content)]
    sheets = {
        "Overview": pd.DataFrame(overview(content) + warnings, columns=["item", "value"]),
        "Summary": content.summary,
        "Bins": content.table,
    }
    if content.periods is not None:
        sheets["Periods"] = content.periods
    if content.adjustments:
        entries = [
            {**entry, "options": settings_text(entry["options"])}
            | {key: "; ".join(entry[key]) for key in ("bins_before", "bins_after")}
            for entry in content.adjustments
        ]
        sheets["Adjustments"] = pd.DataFrame(entries)
    if test := content.test:
        names = list(content.methods)
        if len(content.table) * len(test.segments) > _MOST_ROWS:
            raise _too_many_rows()
        for title, overall in [("Test", True), *([("Segment", False)] if test.by else [])]:
            sheets[f"{title} summary"] = test.users_summary(overall)
            sheets[f"{title} bins"] = pd.concat(
                test.users_tables(names, overall), ignore_index=True
            )
    return workbook_of(sheets, bins_chart(content))


def workbook_of(sheets: dict[str, pd.DataFrame], chart: VariableChart) -> bytes:
    if any(len(frame) > _MOST_ROWS for frame in sheets.values()):
        raise _too_many_rows()
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        for name, frame in sheets.items():
            _write_sheet(book, name, frame)
        write_charts(book, chart)
    return buffer.getvalue()


def _too_many_rows() -> InputError:
    return InputError(
        f"a table has over {_MOST_ROWS:,} rows, too many for Excel; select fewer variables"
    )


def _write_sheet(book: Any, name: str, frame: pd.DataFrame) -> None:
    sheet = book.add_worksheet(name)
    heading = book.add_format(HEADING)
    for place, column in enumerate(frame.columns):
        values = frame[column].tolist()
        style = book.add_format({"num_format": _number_format(column)})
        longest = max((len(value) for value in values[:500] if isinstance(value, str)), default=9)
        sheet.set_column(
            place, place, min(max(longest, len(column) + 2) + 2, 110 if column == "value" else 50)
        )
        sheet.write_string(0, place, column, heading)
        for line, value in enumerate(values, 1):
            if isinstance(value, str):
                write_text(sheet, line, place, value)
            elif isinstance(value, float) and math.isinf(value):
                sheet.write_string(line, place, str(value))
            elif not pd.isna(value):
                sheet.write_number(line, place, value, style)
    sheet.freeze_panes(1, 1)
    if name != "Overview":
        sheet.autofilter(0, 0, len(frame), len(frame.columns) - 1)


def _number_format(column: str) -> str:
    if column.endswith(("share", "rate")) and not column.startswith("count_"):
        return "0.00%"
    if column in _MEASURES or column.endswith(("_woe", "_iv", "_gini", "_shift")):
        return "0.0000"
    is_count = column in ("good", "bad", "rows") or column.startswith("count")
    return "#,##0" if is_count else "#,##0.0" if column in _TO_A_TENTH else "General"
