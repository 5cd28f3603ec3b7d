"""One variable as a matplotlib figure."""

import io
import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

_GOOD, _BAD, _RATE, _WOE = "#c5d8ee", "#eeb4a8", "#b42318", "#1f5fa8"


class _Figure(Figure):
    """Made without pyplot, so it needs no display and is not kept alive; notebooks still show it."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()


# A dollar sign in a name or a category is not mathematics.
@rc_context({"text.parse_math": False, "font.size": 9})
def plot_variable(table: pd.DataFrame, steps: pd.DataFrame | None) -> Figure:
    splits = [] if steps is None else list(steps[steps["action"] == "split"].itertuples())
    heights = [3, 1.3, *([2.6] * bool(splits))]
    bins = table[(table["count"] > 0) | (table["kind"] == "interval")]
    figure = _Figure(
        figsize=(min(max(7.5, 1.1 * len(bins)), 20), 1.15 * sum(heights)), layout="constrained"
    )
    volume, woe, *tree = figure.subplots(len(heights), height_ratios=heights)
    places = np.arange(len(bins))

    volume.set_title(
        f"{table['variable'].iloc[0]}   IV {table['iv'].sum():.4f}", loc="left", weight="bold"
    )
    volume.bar(places, bins["bad"], color=_BAD, label="bad")
    volume.bar(places, bins["good"], bottom=bins["bad"], color=_GOOD, label="good")
    volume.set(ylabel="rows", xticks=[])
    rate = volume.twinx()
    rate.plot(places, bins["bad_rate"].where(bins["kind"] == "interval"), color=_RATE)
    rate.plot(places, bins["bad_rate"], "o", color=_RATE, label="bad rate")
    for place, value in enumerate(bins["bad_rate"] if len(bins) <= 20 else []):
        if value >= 0:
            rate.annotate(
                f"{value:.1%}", (place, value), (0, 6), textcoords="offset points", ha="center"
            )
    rate.set(ylabel="bad rate", ylim=(0, bins["bad_rate"].max() * 1.15))
    rate.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper right", ncols=3, frameon=False)

    woe.bar(places, bins["woe"], color=_WOE)
    woe.axhline(0, color="black", linewidth=0.6)
    woe.set_ylabel("WOE")
    woe.set_xticks(
        places, [_wrapped(label) for label in bins["label"]], rotation=90 * (len(bins) > 18)
    )
    for axes in (volume, rate, woe):
        axes.spines["top"].set_visible(False)
    if tree:
        _draw_tree(tree[0], splits)
    return figure


def _wrapped(label: str) -> str:
    return textwrap.fill(label, 16, max_lines=3, placeholder=" \u2026")


def _draw_tree(axes: Any, splits: list[Any]) -> None:
    split_of = {split.both: split for split in splits}
    leaves: list[str] = []

    def draw(label: str, rows: int, bad_rate: float, depth: int) -> float:
        """Draws a node and those below it. Returns its place across."""
        split = split_of.get(label)
        if split is None:
            leaves.append(label)
            across = len(leaves) - 1.0
        else:
            left = draw(split.left, split.left_count, split.left_bad_rate, depth + 1)
            right = draw(split.right, split.right_count, split.right_bad_rate, depth + 1)
            across = (left + right) / 2
            axes.plot(
                [left, left, right, right],
                np.array([1, 0, 0, 1]) + depth,
                color="#8794a1",
                linewidth=1,
            )
        text = (
            f"{rows:,} rows, {bad_rate:.1%}"
            if split is None
            else f"split {split.step}, gain {split.score:.3g}"
        )
        box = {
            "boxstyle": "round",
            "facecolor": "white" if split else _GOOD,
            "edgecolor": "#8794a1",
        }
        title = f"\u2264 {split.cut:.12g}" if split and split.cut == split.cut else _wrapped(label)
        axes.text(across, depth, f"{title}\n{text}", ha="center", va="center", size=7.5, bbox=box)
        return across

    draw(splits[0].both, 0, 0, 0)
    axes.margins(0.12, 0.14)
    axes.invert_yaxis()
    axes.set_axis_off()
