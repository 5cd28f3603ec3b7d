"""Write reports and CSV files."""

import csv
import re
from collections.abc import Iterable
from functools import partial

import pandas as pd

from woe_spark.kernel.errors import InputError
from woe_spark.reporting.content import ReportData
from woe_spark.reporting.page import render_page
from woe_spark.storage.location import Location
from woe_spark.storage.output import replace_file

_FORMULA_START = re.compile(r"[\t\r]|\s*[=+@-]")


def is_workbook(file: Location) -> bool:
    extension = file.name.rpartition(".")[2].lower()
    if extension not in ("html", "htm", "xlsx"):
        raise InputError(f"a report's name should end in .html or .xlsx, not {file.name!r}")
    return extension == "xlsx"


def write_report(content: ReportData, file: Location) -> None:
    if is_workbook(file):
        from woe_spark.reporting.workbook import render_workbook

        replace_file(file, render_workbook(content))
    else:
        replace_file(file, render_page(content))


def report_files(content: ReportData, page: str = "report.html") -> dict[str, Iterable[bytes]]:
    """The files of a fit job, or of an evaluate job if there are test rows, each in pieces."""
    tables: Iterable[pd.DataFrame] = [content.table]
    summary = content.summary
    if test := content.test:
        tables = test.users_tables(list(content.methods), False)
        summary = test.users_summary(False)
    periods = content.periods if not test else None
    return {
        **({} if periods is None else {"periods.csv": [as_csv(periods)]}),
        "bins.csv": (as_csv(table, header=not index) for index, table in enumerate(tables)),
        "summary.csv": [as_csv(summary)],
        page: render_page(content),
    }


def as_csv(frame: pd.DataFrame, header: bool = True) -> bytes:
    """Only names, segments and reasons can start like a formula. An apostrophe keeps those as text."""

    def guarded(value: object) -> object:
        is_formula = isinstance(value, str) and _FORMULA_START.match(value)
        return f"'{value}" if is_formula else value

    texts = {
        name: pd.Series(map(guarded, frame[name].tolist()), frame.index, object)
        for name in ("variable", "segment", "period", "reason")
        if name in frame
    }
    write = partial(frame.assign(**texts).to_csv, index=False, header=header, lineterminator="\n")
    text = write()
    # Python leaves a bare carriage return unquoted, and a spreadsheet starts a row there.
    return (write(quoting=csv.QUOTE_NONNUMERIC) if "\r" in text else text).encode()
