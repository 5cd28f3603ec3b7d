"""One variable as a matplotlib figure."""

import io
import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import font_manager, rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from woe_spark.reporting.lettering import NUMBER, shortened, width_of, wrapped
from woe_spark.reporting.rendering import gain_text

_GOOD, _BAD, _RATE, _WOE = "#c5d8ee", "#eeb4a8", "#b42318", "#1f5fa8"
# Sizes of text are in points, and other lengths in inches.
_FONT, _TITLE_FONT, _TREE_FONT = 9, 11, 7.5
_LEAST_WIDTH, _MOST_WIDTH, _MARGINS, _GAP = 7.5, 24, 1.8, 0.14
_BIN_WIDTH, _UPRIGHT_BIN_WIDTH, _TREE_LEVEL = 1.0, 0.22, 0.72
_MOST_SPLITS = 20
# Matplotlib's own font has no Chinese, Japanese or Korean.
_FALLBACK_FONTS = (
    "Noto Sans CJK JP",
    "Hiragino Sans",
    "PingFang SC",
    "Yu Gothic",
    "Microsoft YaHei",
    "Malgun Gothic",
)


class _Figure(Figure):
    """Made without pyplot, so it needs no display and is not kept alive; notebooks still show it."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()


def plot_variable(table: pd.DataFrame, steps: pd.DataFrame | None) -> Figure:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = ["DejaVu Sans", *(name for name in _FALLBACK_FONTS if name in installed)]
    # A dollar sign in a name or a category is not mathematics.
    with rc_context({"text.parse_math": False, "font.size": _FONT, "font.family": fonts}):
        return _plot(table, steps)


def _plot(table: pd.DataFrame, steps: pd.DataFrame | None) -> Figure:
    splits = [] if steps is None else list(steps[steps["action"] == "split"].itertuples())
    bins = table[(table["count"] > 0) | (table["kind"] == "interval")]
    labels = bins["label"].tolist()
    # Each bin gets the room for its longest number. Where that is too much, the labels stand upright.
    numbers = [number for label in labels for number in NUMBER.findall(label)]
    bin_width = max([_BIN_WIDTH, *(_inches(number) + _GAP for number in numbers)])
    is_upright = _MARGINS + bin_width * len(bins) > _MOST_WIDTH
    leaves = min(len(splits), _MOST_SPLITS) + 1
    needed = (_UPRIGHT_BIN_WIDTH if is_upright else bin_width) * len(bins)
    width = max(_LEAST_WIDTH, _MARGINS + min(needed, _MOST_WIDTH), _MARGINS + bin_width * leaves)
    room = (width - _MARGINS) / len(bins)
    if is_upright:
        every = math.ceil(_UPRIGHT_BIN_WIDTH / room - 1e-9)
        ticks = [
            label if kind == "interval" else shortened(label, 18)
            for label, kind in zip(labels, bins["kind"])
        ]
        labels_height = max(map(_inches, ticks))
    else:
        every, labels_height = 1, 0.6
        ticks = [_fitted(label, room - _GAP, _FONT, 4) for label in labels]

    heights = [3.0, 1.3, *([_TREE_LEVEL * _levels(splits)] if splits else [])]
    figure = _Figure(figsize=(width, sum(heights) + labels_height + 1), layout="constrained")
    volume, woe, *tree = figure.subplots(len(heights), height_ratios=heights)
    places = np.arange(len(bins))
    # Bold letters are wider.
    name = _fitted(table["variable"].iloc[0], (width - _MARGINS) / 1.15 - 1, _TITLE_FONT, 2)
    title = f"{name}   IV {table['iv'].sum():.4f}"
    volume.set_title(title, loc="left", weight="bold", size=_TITLE_FONT)
    _draw_volume(volume, bins, with_values=room >= 0.5)
    figure.legend(loc="outside upper right", ncols=3, frameon=False)

    woe.bar(places, bins["woe"], color=_WOE)
    woe.axhline(0, color="black", linewidth=0.6)
    woe.set(ylabel="WOE", xlim=volume.get_xlim())
    woe.set_xticks(places[::every], ticks[::every], rotation=90 * is_upright)
    woe.spines["top"].set_visible(False)
    if tree:
        _draw_tree(tree[0], splits, (width - _MARGINS) / leaves)
    return figure


def _inches(text: str) -> float:
    return width_of(text) * _FONT / 72


def _fitted(text: str, inches: float, font: float, most_lines: int) -> str:
    return "\n".join(wrapped(text, inches * 72 / font, most_lines))


def _draw_volume(volume: Any, bins: pd.DataFrame, with_values: bool) -> None:
    places = np.arange(len(bins))
    volume.bar(places, bins["bad"], color=_BAD, label="bad")
    volume.bar(places, bins["good"], bottom=bins["bad"], color=_GOOD, label="good")
    volume.set(ylabel="rows", xticks=[], xlim=(-0.5, len(bins) - 0.5))
    volume.yaxis.set_major_formatter(StrMethodFormatter("{x:,.12g}"))
    rate = volume.twinx()
    rate.plot(places, bins["bad_rate"].where(bins["kind"] == "interval"), color=_RATE)
    rate.plot(places, bins["bad_rate"], "o", color=_RATE, label="bad rate")
    # The backing keeps the line from striking a value out.
    backing = {"facecolor": "white", "alpha": 0.75, "edgecolor": "none", "pad": 1}
    for place, value in enumerate(bins["bad_rate"] if with_values else []):
        if value >= 0:
            rate.annotate(
                f"{value:.1%}",
                (place, value),
                (0, 7),
                textcoords="offset points",
                ha="center",
                bbox=backing,
            )
    rate.set(ylabel="bad rate", ylim=(0, bins["bad_rate"].max() * 1.15))
    rate.yaxis.set_major_formatter(PercentFormatter(1))
    for axes in (volume, rate):
        axes.spines["top"].set_visible(False)


def _levels(splits: list[Any]) -> int:
    level = {splits[0].both: 1}
    for split in splits[:_MOST_SPLITS]:
        level[split.left] = level[split.right] = level.get(split.both, 1) + 1
    return max(level.values())


def _draw_tree(axes: Any, splits: list[Any], leaf_width: float) -> None:
    split_of = {split.both: split for split in splits[:_MOST_SPLITS]}
    leaves: list[str] = []

    def draw(label: str, rows: int, bad_rate: float, depth: int) -> float:
        """Draws a node and those below it. Returns its place across."""
        split = split_of.get(label)
        if split is None:
            leaves.append(label)
            across = len(leaves) - 1.0
            text = f"{rows:,} rows\n{bad_rate:.1%} bad"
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
            text = f"split {split.step}\ngain {gain_text(split.score)}"
        box = {
            "boxstyle": "round",
            "facecolor": "white" if split else _GOOD,
            "edgecolor": "#8794a1",
        }
        title = f"\u2264 {split.cut:.12g}" if split and split.cut == split.cut else label
        text = f"{_fitted(title, leaf_width - _GAP, _TREE_FONT, 2)}\n{text}"
        axes.text(across, depth, text, ha="center", va="center", size=_TREE_FONT, bbox=box)
        return across

    draw(splits[0].both, 0, 0, 0)
    if len(splits) > _MOST_SPLITS:
        axes.set_title(f"The first {_MOST_SPLITS} of {len(splits):,} splits", loc="left")
    axes.set(xlim=(-0.5, len(leaves) - 0.5), ylim=(_levels(splits) - 0.5, -0.5))
    axes.set_axis_off()
