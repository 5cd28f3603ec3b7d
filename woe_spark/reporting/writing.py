"""Write reports and CSV files."""

import pandas as pd

from woe_spark.errors import InputError
from woe_spark.reporting.content import Content
from woe_spark.reporting.page import render_page
from woe_spark.storage.location import Location
from woe_spark.storage.output import replace_file

_FORMULA_STARTS = tuple("=+-@\t\r")


def write_report(content: Content, file: Location) -> None:
    extension = file.name.rpartition(".")[2].lower()
    if extension in ("html", "htm"):
        replace_file(file, render_page(content).encode())
    elif extension == "xlsx":
        from woe_spark.reporting.workbook import render_workbook

        replace_file(file, render_workbook(content))
    else:
        raise InputError(f"a report's name should end in .html or .xlsx, not {file.name!r}")


def report_files(content: Content) -> dict[str, bytes]:
    """The files of a fit job, or of an evaluate job if there are test rows."""
    table, summary = content.table, content.summary
    if test := content.test:
        table, summary = (
            (test.segment_table, test.segment_summary) if test.by else (test.table, test.summary)
        )
    return {
        "bins.csv": as_csv(table),
        "summary.csv": as_csv(summary),
        "report.html": render_page(content).encode(),
    }


def as_csv(frame: pd.DataFrame) -> bytes:
    """Only names and segments can start like a formula. An apostrophe keeps those as text."""

    def guarded(value: object) -> object:
        return (
            f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
        )

    texts = {
        name: pd.Series(map(guarded, frame[name].tolist()), frame.index, object)
        for name in ("variable", "segment")
        if name in frame
    }
    return frame.assign(**texts).to_csv(index=False, lineterminator="\n").encode()
