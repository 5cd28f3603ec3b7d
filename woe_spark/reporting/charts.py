"""The geometry of the report's charts. `templates/charts.html` draws them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from woe_spark.reporting.rendering import segment_name

_LEFT, _RIGHT, _TOP, _BASE = 42, 514, 12, 192
_Z = 1.959964
_LINES = 8
_LEAST_ROWS = 30


class Path(NamedTuple):
    style: str
    steps: str


class Text(NamedTuple):
    style: str
    x: int
    y: int
    text: str


@dataclass
class Chart:
    """Evenly spaced places across, and bad rate up to `highest`. Styles are CSS classes."""

    title: str
    places: int
    highest: float
    paths: list[Path] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)
    legend: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.step = (_RIGHT - _LEFT) / self.places
        scale = 10 ** math.floor(math.log10(max(self.highest, 1e-6) / 4))
        tick = next(m * scale for m in (1, 2, 2.5, 5, 10) if 4 * m * scale >= self.highest)
        rates = [tick * i for i in range(max(1, math.ceil(self.highest / tick - 1e-9)) + 1)]
        self.highest = rates[-1]
        self.draw("grid", [f"M{_LEFT} {self.y(rate)}H{_RIGHT}" for rate in rates])
        self.texts += [
            Text("end", _LEFT - 6, self.y(rate) + 4, f"{rate * 100:g}%") for rate in rates
        ]

    def x(self, place: float) -> int:
        return round(_LEFT + (place + 0.5) * self.step)

    def y(self, rate: float) -> int:
        return round(_BASE - rate / self.highest * (_BASE - _TOP))

    def draw(self, style: str, steps: Sequence[str]) -> None:
        if steps:
            self.paths.append(Path(style, "".join(steps)))

    def draw_line(self, style: str, points: Sequence[str]) -> None:
        self.draw(
            f"line {style}", [f"{'L' if i else 'M'}{point}" for i, point in enumerate(points)]
        )


def wilson(rate: float, rows: float) -> tuple[float, float]:
    """The 95% score interval of a bad rate."""
    pull = _Z * _Z / rows
    spread = _Z * math.sqrt(rate * (1 - rate) / rows + pull / (4 * rows))
    low, high = ((rate + pull / 2 + side * spread) / (1 + pull) for side in (-1, 1))
    return max(0.0, low), min(1.0, high)


def bins_chart(train: Sequence[Any], test: Sequence[Any]) -> Chart:
    """Bars for each bin's share of rows, and points with intervals for its bad rate."""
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
    chart = Chart("Share of rows and bad rate by bin", len(shown), max(average, *tops))
    width = min(chart.step * 0.72, 84) / len(samples)
    shifts = {style: (side - (len(samples) - 1) / 2) * width for side, style in enumerate(samples)}
    scale = (_BASE - _TOP) * 0.55 / max(map(max, shares.values()))
    for style, shift in shifts.items():
        lefts = (chart.x(place) + shift - width / 2 for place in range(len(shown)))
        bars = zip(lefts, shares[style])
        chart.draw(
            f"bar {style}",
            [f"M{x:.0f} {_BASE}v{-s * scale:.1f}h{width:.1f}V{_BASE}z" for x, s in bars],
        )
    chart.draw("average", [f"M{_LEFT} {chart.y(average)}H{_RIGHT}"])
    for style, shift in shifts.items():
        _draw_rates(chart, style, samples[style], shift)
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
            whiskers.append(f"M{x} {chart.y(low)}V{max(chart.y(high), _TOP - 8)}")
            dots.append(f"M{x} {chart.y(bin_.bad_rate)}h0")
            if bin_.kind == "interval":
                line.append(f"{x} {chart.y(bin_.bad_rate)}")
    chart.draw_line(style, line)
    chart.draw(f"line {style}", whiskers)
    chart.draw(f"line dots {style}", dots)


def _label_bins(chart: Chart, bins: Sequence[Any]) -> None:
    letters, every = int(chart.step / 5.6), math.ceil(len(bins) / 24)
    for place, bin_ in list(enumerate(bins))[::every]:
        chart.texts.append(Text("strong", chart.x(place), _BASE + 16, str(bin_.bin)))
        if letters >= 6:
            label = (
                bin_.label if len(bin_.label) <= letters else bin_.label[: letters - 1] + "\u2026"
            )
            chart.texts.append(Text("", chart.x(place), _BASE + 31, label))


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
    chart = Chart("Bad rate of each bin by segment", len(segments), max(rates.values()))
    for colour, i in enumerate(sorted(largest)):
        if points := [f"{chart.x(p)} {chart.y(rates[p, i])}" for p in places if (p, i) in rates]:
            chart.draw_line(f"c{colour}", points)
            chart.draw(f"line dots small c{colour}", [f"M{point}h0" for point in points])
            chart.legend[f"c{colour}"] = f"bin {train[i].bin}"
    by_risk = sorted(largest, key=lambda i: train[i].bad_rate)
    reversals = [
        f"M{chart.x(place) - 5} {chart.y(rates[place, riskier])}a5 5 0 1 0 10 0a5 5 0 1 0 -10 0"
        for place in places
        for safer, riskier in pairwise(i for i in by_risk if (place, i) in rates)
        if rates[place, riskier] < rates[place, safer]
        and train[riskier].bad_rate > train[safer].bad_rate
    ]
    chart.draw("reversal", reversals)
    chart.legend["ring"] = f"reversal: below a bin that was safer in training ({len(reversals)})"
    for place in places[:: math.ceil(len(segments) / 8)]:
        chart.texts.append(
            Text("", chart.x(place), _BASE + 18, segment_name(segments[place][0].segment))
        )
    return chart
