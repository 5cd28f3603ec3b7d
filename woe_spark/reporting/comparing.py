"""The report of a comparison."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from woe_spark.reporting.rendering import records, render
from woe_spark.reporting.writing import as_csv, is_workbook
from woe_spark.storage.location import Location
from woe_spark.storage.output import replace_file


class ComparisonData(NamedTuple):
    """`members` has the `members_table` of the old model, then of the new."""

    old_hash: str
    new_hash: str
    summary: pd.DataFrame
    table: pd.DataFrame
    swaps: pd.DataFrame | None
    members: Sequence[pd.DataFrame]


def write_comparison(data: ComparisonData, file: Location) -> None:
    if is_workbook(file):
        from woe_spark.reporting.workbook import workbook_of
        from woe_spark.reporting.workbook_charts import comparison_chart

        models = pd.DataFrame({"item": ["Old model", "New model"], "value": data[:2]})
        sheets = {"Overview": models, "Summary": data.summary, "Bins": data.table}
        for side, members in zip(("Old", "New"), data.members):
            if len(members):
                sheets[f"{side} members"] = members
        if data.swaps is not None:
            sheets["Swap set"] = data.swaps
        replace_file(file, workbook_of(sheets, comparison_chart(data.table)))
    else:
        replace_file(file, _page(data))


def comparison_files(data: ComparisonData) -> dict[str, Iterable[bytes]]:
    return {
        "bins.csv": [as_csv(data.table)],
        "summary.csv": [as_csv(data.summary)],
        **({} if data.swaps is None else {"swap_set.csv": [as_csv(data.swaps)]}),
        "report.html": _page(data),
    }


def _page(data: ComparisonData) -> Iterator[bytes]:
    counted = dict.fromkeys(
        ["old_bin", "new_bin", "old_bins", "new_bins", "old_points", "new_points"], float
    )
    summary, table = (
        frame.astype({name: kind for name, kind in counted.items() if name in frame})
        for frame in (data.summary, data.table)
    )
    return render(
        "comparison.html",
        title="Comparison of two models",
        data=data,
        changes=summary["change"].value_counts().to_dict(),
        summaries=[row for (row,) in records(summary).values()],
        bins=records(table),
        members=dict(zip(("old bin", "new bin"), map(records, data.members))),
        has_points="old_points" in table,
        has_ginis="old_gini" in summary,
    )
