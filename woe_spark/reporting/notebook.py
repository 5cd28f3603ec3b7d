"""How a model shows itself in a notebook."""

from html import escape

import pandas as pd

_SHOWN = 30


def summary_html(title: str, summary: pd.DataFrame) -> str:
    shown = summary.drop(columns=["chi2", "p_value"]).head(_SHOWN)
    table = shown.to_html(index=False, na_rep="", float_format="{:.4f}".format)
    more = f"<p>and {len(summary) - _SHOWN:,} more in summary()</p>" * (len(summary) > _SHOWN)
    return f"<p><b>{escape(title)}</b></p>{table}{more}"
