"""How a model shows itself in a notebook."""

import pandas as pd

from woe_spark.reporting.rendering import render

_SHOWN = 30


def summary_html(title: str, summary: pd.DataFrame) -> str:
    shown = summary.drop(columns=["chi2", "p_value"]).head(_SHOWN)
    page = render("notebook.html", title=title, frame=shown, more=len(summary) - len(shown))
    return b"".join(page).decode()
