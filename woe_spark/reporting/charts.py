"""The charts of a variable: its bins, and their bad rates over time."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from woe_spark.reporting.canvas import FONT, GAP, Axis, Chart, Text
from woe_spark.reporting.lettering import ELLIPSIS, shortened, width_of, wrapped
from woe_spark.reporting.rendering import segment_name

_Z = 1.959964
_LINES = 8
_LEAST_ROWS = 30
_RATE_TOP = 26
# In ems.
_LEAST_LABEL_ROOM, _LEGEND_ROOM = 3.5, 30


def wilson(rate: float, rows: float) -> tuple[float, float]:
    """The 95% score interval of a bad rate."""
    pull = _Z * _Z / rows
    spread = _Z * math.sqrt(rate * (1 - rate) / rows + pull / (4 * rows))
    low, high = ((rate + pull / 2 + side * spread) / (1 + pull) for side in (-1, 1))
    return max(0.0, low), min(1.0, high)


def bins_chart(train: Sequence[Any], test: Sequence[Any]) -> Chart:
    """Points with intervals for each bin's bad rate, over bars for its share of rows."""
    shown = [i for i, bin_ in enumerate(train) if bin_.n or (test and test[i].all_count)]
    samples = {"train": [train[i] for i in shown]}
    shares = {"train": [train[i].share for i in shown]}
    if test:
        samples["test"], shares["test"] = (
            [test[i] for i in shown],
            [test[i].all_share for i in shown],
        )
    average = sum(b.bad for b in train) / sum(b.good + b.bad for b in train)
    # A tiny bin's wide interval may run off the top rather than flatten the others.
    tops = [
        wilson(bin_.bad_rate, bin_.n)[1] if bin_.n >= _LEAST_ROWS else bin_.bad_rate
        for bins in samples.values()
        for bin_ in filter(_has_rate, bins)
    ]
    rate_axis = Axis(max([average, *tops]), top=_RATE_TOP, base=150)
    share_axis = Axis(max(map(max, shares.values())), top=186, base=232, most_steps=2)
    chart = Chart("Bad rate and share of rows by bin", len(shown), rate_axis, share_axis)
    for title, axis in (("Bad rate", rate_axis), ("Share of rows", share_axis)):
        chart.texts.append(Text("start strong", 1, axis.top - 12, title))
    width = min(chart.step * 0.72, 64) / len(samples)
    shifts = {style: (side - (len(samples) - 1) / 2) * width for side, style in enumerate(samples)}
    for style, shift in shifts.items():
        lefts = (chart.x(place) + shift - width / 2 for place in range(len(shown)))
        bars = [
            f"M{x:.1f} {share_axis.base}V{share_axis.y(share)}h{width:.1f}V{share_axis.base}z"
            for x, share in zip(lefts, shares[style])
            if share > 0
        ]
        chart.draw(f"bar {style}", bars)
    chart.draw("average", [chart.across(chart.y(average))])
    for style, shift in shifts.items():
        _draw_rates(chart, style, samples[style], shift / 2)
    _label_bins(chart, samples["train"])
    chart.legend = {"train": "training", "test": "test"} if test else {}
    return chart


def _has_rate(bin_: Any) -> bool:
    return getattr(bin_, "bad_rate", math.nan) >= 0


def _draw_rates(chart: Chart, style: str, bins: Sequence[Any], shift: float) -> None:
    whiskers, dots, line = [], [], []
    for place, bin_ in enumerate(bins):
        if _has_rate(bin_):
            x, (low, high) = round(chart.x(place) + shift), wilson(bin_.bad_rate, bin_.n)
            whiskers.append(f"M{x} {chart.y(low)}V{max(chart.y(high), _RATE_TOP - 6)}")
            dots.append(f"M{x} {chart.y(bin_.bad_rate)}h0")
            if bin_.kind == "interval":
                line.append(f"{x} {chart.y(bin_.bad_rate)}")
    chart.draw_line(style, line)
    chart.draw(f"line {style}", whiskers)
    chart.draw(f"line dots {style}", dots)


def _label_bins(chart: Chart, bins: Sequence[Any]) -> None:
    """Each bin's number, and its values where they fit. The table has them in full."""
    every = math.ceil((width_of(str(bins[-1].bin)) * FONT + GAP) / chart.step)
    for place in range(0, len(bins), every):
        chart.label(place, [str(bins[place].bin)], style="strong")
    room = (chart.step - GAP) / FONT
    if room < _LEAST_LABEL_ROOM:
        return
    labels = [wrapped(bin_.label, room, 3) for bin_ in bins]
    # Part of a cut would read as another number.
    if any(b.kind == "interval" and ELLIPSIS in lines[-1] for b, lines in zip(bins, labels)):
        return
    for place, lines in enumerate(labels):
        chart.label(place, lines, first_line=1)


def segments_chart(train: Sequence[Any], rows: Sequence[Any]) -> Chart | None:
    """A line for each of the largest bins' bad rate across the segments."""
    rated = (index for index, bin_ in enumerate(train) if _has_rate(bin_))
    largest = sorted(rated, key=lambda index: -train[index].n)[:_LINES]
    segments = [rows[start : start + len(train)] for start in range(0, len(rows), len(train))]
    rates = {
        (place, i): bins[i].bad_rate
        for place, bins in enumerate(segments)
        for i in largest
        if bins[i].n >= _LEAST_ROWS and _has_rate(bins[i])
    }
    if not rates:
        return None
    places = range(len(segments))
    axis = Axis(max(rates.values()), top=12, base=180)
    chart = Chart("Bad rate of each bin by segment", len(segments), axis)
    across = list(map(chart.x, places))
    for colour, i in enumerate(sorted(largest)):
        if points := [f"{across[p]} {chart.y(rates[p, i])}" for p in places if (p, i) in rates]:
            chart.draw_line(f"c{colour}", points)
            chart.draw(f"line dots small c{colour}", [f"M{point}h0" for point in points])
            chart.legend[f"c{colour}"] = (
                f"bin {train[i].bin}: {shortened(train[i].label, _LEGEND_ROOM)}"
            )
    by_risk = sorted(largest, key=lambda i: train[i].bad_rate)
    reversals = [
        f"M{across[place] - 5} {chart.y(rates[place, riskier])}a5 5 0 1 0 10 0a5 5 0 1 0 -10 0"
        for place in places
        for safer, riskier in pairwise(i for i in by_risk if (place, i) in rates)
        if rates[place, riskier] < rates[place, safer]
        and train[riskier].bad_rate > train[safer].bad_rate
    ]
    chart.draw("reversal", reversals)
    chart.legend["ring"] = f"reversal: below a bin that was safer in training ({len(reversals)})"
    chart.label_places([segment_name(bins[0].segment) for bins in segments])
    return chart
