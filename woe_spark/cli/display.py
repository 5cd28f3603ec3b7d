"""What the jobs print when they are done."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from woe_spark.model import Model
from woe_spark.model.card.evaluation import CardEvaluation
from woe_spark.model.card.scorecard import Scorecard
from woe_spark.model.card.tables import card_report
from woe_spark.model.comparison import Comparison
from woe_spark.model.evaluation import Evaluation
from woe_spark.reporting.card import warnings_of
from woe_spark.storage.location import Location

_TOP = 10


def fitted(model: Model, folder: Location) -> None:
    summary = model.summary().head(len(model.variables))
    skipped = f" ({len(model.skipped)} skipped)" * bool(model.skipped)
    print(f"Binned {len(summary):,} variables{skipped} on {model.fitted.rows['used']:,} rows.\n")
    print(_table(summary, ["variable", "type", "bins", "iv", "ks", "gini", "trend", "note"]))
    print(f"\nWrote {folder}: report.html, bins.csv, summary.csv, model.json and the counts")


def built(card: Scorecard, folder: Location) -> None:
    (sample,), table = card.development.summary().itertuples(), card.table()
    print(
        f"Built a card of {len(card.variables)} of {len(card.model.variables):,} variables on {sample.rows:,} rows."
    )
    print(f"On those development rows, Gini is {sample.gini:.3f} and KS {sample.ks:.3f}.\n")
    print(_table(table, ["variable", "label", "woe", "points"]))
    for severity, text in warnings_of(card_report(card.state)):
        if severity == "high":
            print(f"warning: {_printable(text, 200)}", file=sys.stderr)
    print(f"\nWrote {folder}: report.html, card.csv, scorecard.json, and the bins")


def evaluated(evaluation: Evaluation | CardEvaluation, folder: Location) -> None:
    segments = f" in {len(evaluation.segments)} segments" * bool(evaluation.by)
    print(f"Evaluated {evaluation.rows['read']:,} rows{segments}.\n")
    if isinstance(evaluation, CardEvaluation):
        of_score = evaluation.summary(overall=True)
        print(_table(of_score, list(of_score.columns)), end="\n\n")
        evaluation = evaluation.variables
    print(
        _table(
            evaluation.summary(overall=True),
            ["variable", "iv", "ks", "gini", "psi", "unseen_share"],
        )
    )
    print(f"\nWrote {folder}: report.html, bins.csv and summary.csv")


def compared(comparison: Comparison) -> None:
    summary = comparison.summary()
    print(f"{(summary['change'] != 'same').sum():,} of {len(summary):,} variables changed.\n")
    print(_table(summary, list(summary.columns)))
    if (swaps := comparison.report_data().swaps) is not None:
        print(f"\n{_table(swaps, list(swaps.columns))}")


def breaches(found: Sequence[Mapping[str, Any]]) -> str:
    """The worst case of each variable and limit."""
    worst = {(b["limit"], b["variable"]): b for b in sorted(found, key=lambda b: b["value"])}
    lines = [
        f"  {_printable(b['variable'])}: {b['limit'].removeprefix('max_')} {b['value']:.4f} is over {b['max']:g}"
        + (f" in {_printable(str(b['segment']))}" if "segment" in b else "")
        for b in sorted(worst.values(), key=lambda b: (b["limit"], -b["value"]))
    ]
    return "\n".join(["A monitoring limit was breached:", *lines])


def _table(summary: pd.DataFrame, names: list[str]) -> str:
    columns = []
    for name in filter(summary.columns.__contains__, names):
        values = summary[name].head(_TOP).tolist()
        cells = [
            name,
            *map(_cell, values),
        ]
        align = str.ljust if isinstance(values[0], str) else str.rjust
        columns.append([align(cell, max(map(len, cells))) for cell in cells])
    lines = ["  ".join(cells).rstrip() for cells in zip(*columns)]
    return "\n".join(lines + [f"and {len(summary) - _TOP:,} more"] * (len(summary) > _TOP))


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "-"
    return f"{value:z.4f}" if isinstance(value, float) else _printable(str(value))


def _printable(text: str, most: int = 44) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= most else text[: most - 3] + "..."
