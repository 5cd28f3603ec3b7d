"""The geometry of a scorecard's charts. The first sample is the development one, and the last is judged."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from woe_spark.reporting.canvas import Axis, Chart
from woe_spark.reporting.rendering import segment_name

_STYLES = {"train": "development", "test": "new rows"}
_TOP, _BASE = 12, 192
_PERCENTS = {share: f"{share:.0%}" for share in (0, 0.25, 0.5, 0.75, 1)}

Captioned = tuple[Chart, str]
# The name and the values of each line, by its style. A colour has one meaning in the whole page.
Lines = dict[str, tuple[str, Any]]


def of_samples(cutoffs: Sequence[pd.DataFrame], bands: Sequence[pd.DataFrame]) -> list[Captioned]:
    """Without labels, there is only the distribution."""
    if cutoffs[-1]["bad_share"].isna().all() or cutoffs[-1]["good_share"].isna().all():
        return [_distribution(cutoffs)]
    return [
        _curve(
            "ROC",
            [(1 - c["good_share"], 1 - c["bad_share"]) for c in cutoffs],
            "Bad rows declined, against good rows declined.",
        ),
        _ks(cutoffs[-1]),
        _distribution(cutoffs),
        _curve(
            "Gains",
            [
                (np.append(0, b["cumulative_share"]), np.append(0, b["cumulative_bad_share"]))
                for b in bands
            ],
            "Bad rows caught, against rows declined.",
        ),
        _by_place(
            "Calibration",
            bands[-1]["band"],
            _rates(
                list(_STYLES)[len(bands) - 1], bands[-1]["bad_rate"], bands[-1]["expected_rate"]
            ),
            "Bad rate in each band.",
        ),
        _strategy(cutoffs),
    ]


def by_segment(summary: pd.DataFrame) -> list[Captioned]:
    names = summary["segment"].map(segment_name)
    rates = _rates("test", summary["bad_rate"], summary["mean_pd"])
    ranking = {"c1": ("Gini", summary["gini"].clip(lower=0)), "c2": ("KS", summary["ks"])}
    found = [_by_place("Bad rate", names, rates, "")]
    return found + (
        [_by_place("Ranking", names, ranking, "")] if summary["gini"].notna().any() else []
    )


def _rates(sample: str, actual: Any, expected: Any) -> Lines:
    return {sample: (_STYLES[sample], actual), "expected": ("expected", expected)}


def _across(title: str, highest: float, labels: dict[Any, str]) -> Chart:
    """Its places run from 0 to 100."""
    chart = Chart(title, 101, Axis(highest, _TOP, _BASE))
    for share, text in labels.items():
        chart.label(100 * share, [text])
    return chart


def _draw(chart: Chart, style: str, name: str, places: Any, values: Any) -> list[str]:
    points = [f"{chart.x(x)} {chart.y(y)}" for x, y in zip(places, values) if not math.isnan(y)]
    chart.draw_line(style, list(dict.fromkeys(points)))
    chart.legend[style] = name
    return points


def _curve(title: str, curves: Sequence[tuple[Any, Any]], caption: str) -> Captioned:
    chart = _across(title, 1, _PERCENTS)
    chart.draw("average", [f"M{chart.x(0)} {chart.y(0)}L{chart.x(100)} {chart.y(1)}"])
    for (style, name), (across, up) in zip(_STYLES.items(), curves):
        _draw(chart, style, name, 100 * np.append(across, 1), np.append(up, 1))
    return chart, caption


def _score_axis(lowest: int, highest: int) -> dict[Any, str]:
    span = max(highest - lowest, 1)
    step = next(s for s in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000) if span / s <= 8)
    return {
        (score - lowest) / span: str(score)
        for score in range(-(-lowest // step) * step, highest + 1, step)
    }


def _ks(cutoffs: pd.DataFrame) -> Captioned:
    scores = cutoffs["score"].to_numpy()
    chart = _across("KS", 1, _score_axis(scores[0], scores[-1]))
    places = 100 * (scores - scores[0]) / max(np.ptp(scores), 1)
    good, bad = (1 - cutoffs[side].to_numpy() for side in ("good_share", "bad_share"))
    _draw(chart, "bad", "bad", places, bad)
    _draw(chart, "good", "good", places, good)
    widest = np.abs(bad - good).argmax()
    chart.draw(
        "average", [f"M{chart.x(places[widest])} {chart.y(bad[widest])}V{chart.y(good[widest])}"]
    )
    return chart, f"The share under each score. The gap is widest at {scores[widest]}."


def _distribution(cutoffs: Sequence[pd.DataFrame]) -> Captioned:
    lowest, highest = min(c["score"].min() for c in cutoffs), max(c["score"].max() for c in cutoffs)
    width = (highest - lowest) // 25 + 1
    count = (highest - lowest) // width + 1
    shares = [
        np.bincount(
            (c["score"] - lowest) // width, -np.diff(c["approval_rate"].fillna(0), append=0), count
        )
        for c in cutoffs
    ]
    chart = _across(
        "Score distribution", float(np.max(shares)), _score_axis(lowest, lowest + count * width)
    )
    for (style, name), found in zip(_STYLES.items(), shares):
        _draw(
            chart,
            style,
            name,
            np.repeat(np.linspace(0, 100, count + 1), 2)[1:-1],
            np.repeat(found, 2),
        )
    return chart, f"The share of rows in each {width} points."


def _strategy(cutoffs: Sequence[pd.DataFrame]) -> Captioned:
    # The first few approvals have a bad rate that is all noise.
    shown = [c[c["approval_rate"] >= 0.02] for c in cutoffs]
    chart = _across("Cut-offs", max(c["bad_rate"].max() for c in shown), _PERCENTS)
    for (style, name), table in zip(_STYLES.items(), shown):
        _draw(chart, style, name, 100 * table["approval_rate"], table["bad_rate"])
    return chart, "Bad rate of the approved, against the approval rate."


def _by_place(title: str, names: Any, lines: Lines, caption: str) -> Captioned:
    highest = float(np.nan_to_num([values for _, values in lines.values()]).max())
    chart = Chart(title, len(names), Axis(highest, _TOP, _BASE))
    chart.label_places(list(map(str, names)))
    for style, (name, values) in lines.items():
        points = _draw(chart, style, name, range(len(names)), values)
        chart.draw(f"line dots small {style}", [f"M{point}h0" for point in points])
    return chart, caption
