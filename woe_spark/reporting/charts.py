"""The report's charts, as inline SVG."""

import math
from collections.abc import Sequence
from html import escape
from itertools import pairwise
from typing import Any

from woe_spark.reporting.markup import segment_name

_WIDTH, _HEIGHT = 520, 236
_LEFT, _RIGHT, _TOP, _BASE = 42, 514, 12, 192
_Z = 1.959964
_LINES = 8
_LEAST_ROWS = 30


def wilson(rate: float, rows: float) -> tuple[float, float]:
    """The 95% score interval of a bad rate."""
    pull = _Z * _Z / rows
    spread = _Z * math.sqrt(rate * (1 - rate) / rows + pull / (4 * rows))
    return max(0.0, (rate + pull / 2 - spread) / (1 + pull)), min(
        1.0, (rate + pull / 2 + spread) / (1 + pull)
    )


class _Frame:
    """Evenly spaced places across, and bad rate up."""

    def __init__(self, places: int, highest: float) -> None:
        self.step = (_RIGHT - _LEFT) / places
        scale = 10 ** math.floor(math.log10(max(highest, 1e-6) / 4))
        self._tick = next(m * scale for m in (1, 2, 2.5, 5, 10) if 4 * m * scale >= highest)
        self._ticks = max(1, math.ceil(highest / self._tick - 1e-9))

    def x(self, place: float) -> int:
        return round(_LEFT + (place + 0.5) * self.step)

    def y(self, rate: float) -> int:
        return round(_BASE - rate / (self._tick * self._ticks) * (_BASE - _TOP))

    def svg(self, title: str, marks: Sequence[str]) -> str:
        ticks = [(self._tick * i, self.y(self._tick * i)) for i in range(self._ticks + 1)]
        grid = "".join(f"M{_LEFT} {y}H{_RIGHT}" for _, y in ticks)
        axis = "".join(
            f'<text class="end" x="{_LEFT - 6}" y="{y + 4}">{rate * 100:g}%</text>'
            for rate, y in ticks
        )
        return (
            f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{title}">'
            f'<path class="grid" d="{grid}"/>{axis}{"".join(marks)}</svg>'
        )


def bins_chart(train: Sequence[Any], test: Sequence[Any], average: float) -> str:
    """Bars for each bin's share of rows, and points with intervals for its bad rate."""
    shown = [i for i, bin_ in enumerate(train) if bin_.n or (test and test[i].all_count)]
    samples = [("train", train), *([("test", test)] if test else [])]
    spans = {
        (name, i): wilson(bins[i].bad_rate, bins[i].n)
        for name, bins in samples
        for i in shown
        if getattr(bins[i], "bad_rate", math.nan) >= 0
    }
    # A tiny bin's wide interval may run off the top rather than flatten the others.
    tops = [
        high if dict(samples)[name][i].n >= _LEAST_ROWS else dict(samples)[name][i].bad_rate
        for (name, i), (_, high) in spans.items()
    ]
    frame = _Frame(len(shown), max(average, *tops))
    shares = {"train": [bin_.share for bin_ in train], "test": [bin_.all_share for bin_ in test]}
    tallest = max(shares[name][i] for name, _ in samples for i in shown)
    width = min(frame.step * 0.72, 84) / len(samples)
    bars, marks = [], [f'<path class="average" d="M{_LEFT} {frame.y(average)}H{_RIGHT}"/>']
    for side, (name, bins) in enumerate(samples):
        shift = (side - (len(samples) - 1) / 2) * width
        outline, whiskers, dots, line = [], [], [], []
        for place, i in enumerate(shown):
            x, height = (
                round(frame.x(place) + shift),
                shares[name][i] / tallest * (_BASE - _TOP) * 0.55,
            )
            outline.append(f"M{x - width / 2:.0f} {_BASE}v{-height:.1f}h{width:.1f}V{_BASE}z")
            if (name, i) in spans:
                y, (low, high) = frame.y(bins[i].bad_rate), spans[name, i]
                whiskers.append(f"M{x} {frame.y(low)}V{max(frame.y(high), _TOP - 8)}")
                dots.append(f"M{x} {y}h0")
                line += [f"{x},{y}"] if bins[i].kind == "interval" else []
        bars.append(f'<path class="bar {name}" d="{"".join(outline)}"/>')
        marks.append(
            f'<g class="{name}"><polyline points="{" ".join(line)}"/><path d="{"".join(whiskers)}"/>'
            f'<path class="dots" d="{"".join(dots)}"/></g>'
        )
    letters, every = int(frame.step / 5.6), math.ceil(len(shown) / 24)
    for place, i in list(enumerate(shown))[::every]:
        x, label = frame.x(place), train[i].label
        marks.append(f'<text class="strong" x="{x}" y="{_BASE + 16}">{train[i].bin}</text>')
        if letters >= 6:
            label = label if len(label) <= letters else label[: letters - 1] + "\u2026"
            marks.append(f'<text x="{x}" y="{_BASE + 31}">{escape(label)}</text>')
    return frame.svg("Share of rows and bad rate by bin", bars + marks)


def segments_chart(train: Sequence[Any], rows: Sequence[Any]) -> tuple[str, str]:
    """A line for each of the largest bins' bad rate across the segments, and its legend."""
    largest = sorted(
        (i for i, b in enumerate(train) if b.bad_rate >= 0), key=lambda i: -train[i].n
    )[:_LINES]
    segments = [rows[start : start + len(train)] for start in range(0, len(rows), len(train))]
    rates = {
        (place, i): bins[i].bad_rate
        for place, bins in enumerate(segments)
        for i in largest
        if bins[i].n >= _LEAST_ROWS and bins[i].bad_rate >= 0
    }
    if not rates:
        return "", ""
    frame, marks, legend = _Frame(len(segments), max(rates.values())), [], []
    for colour, i in enumerate(sorted(largest)):
        points = [
            f"{frame.x(p)} {frame.y(rates[p, i])}" for p in range(len(segments)) if (p, i) in rates
        ]
        if points:
            dots = "".join(f"M{point}h0" for point in points)
            marks.append(
                f'<g class="c{colour}"><path d="M{"L".join(points)}"/><path class="dots small" d="{dots}"/></g>'
            )
            legend.append(f'<span class="key c{colour}">bin {train[i].bin}</span>')
    by_risk = sorted(largest, key=lambda i: train[i].bad_rate)
    reversals = [
        f"M{frame.x(place) - 5} {frame.y(rates[place, riskier])}a5 5 0 1 0 10 0a5 5 0 1 0 -10 0"
        for place in range(len(segments))
        for safer, riskier in pairwise(i for i in by_risk if (place, i) in rates)
        if rates[place, riskier] < rates[place, safer]
        and train[riskier].bad_rate > train[safer].bad_rate
    ]
    marks.append(f'<path class="reversal" d="{"".join(reversals)}"/>')
    legend.append(
        f'<span class="key ring">reversal: below a bin that was safer in training ({len(reversals)})</span>'
    )
    for place in range(0, len(segments), math.ceil(len(segments) / 8)):
        marks.append(
            f'<text x="{frame.x(place)}" y="{_BASE + 18}">{segment_name(segments[place][0].segment)}</text>'
        )
    return frame.svg("Bad rate of each bin by segment", marks), "".join(legend)
