"""What every chart in a page is made of: axes, paths and labels. `templates/parts.html` draws it."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from woe_spark.reporting.lettering import width_of, wrapped

# In the units of the SVG. FONT is the size that report.css gives its text.
WIDTH, FONT, LINE_HEIGHT, GAP = 480, 11, 14, 5
_LEAST_LEFT, _RIGHT = 42, WIDTH - 16
_ENOUGH_OF_A_NAME = 4.5
_ROUND_STEPS = (1, 1.5, 2, 2.5, 3, 4, 5, 10, 20)


class Path(NamedTuple):
    style: str
    steps: str


class Text(NamedTuple):
    style: str
    x: int
    y: int
    text: str


class Axis:
    """Shares from 0 at `base` to a round one, no less than `highest`, at `top`."""

    def __init__(self, highest: float, top: int, base: int, most_steps: int = 4) -> None:
        highest = highest if highest > 0 else 0.01
        scale = 10 ** math.floor(math.log10(highest / most_steps))
        step = next(m * scale for m in _ROUND_STEPS if most_steps * m * scale >= highest)
        shares = [step * i for i in range(math.ceil(highest / step - 1e-9) + 1)]
        self.top, self.base, self._scale = top, base, (base - top) / shares[-1]
        self.ticks = {self.y(share): f"{share * 100:g}%" for share in shares}

    def y(self, share: float) -> int:
        return round(self.base - share * self._scale)


class Chart:
    """Evenly spaced places across, and one axis or more above each other. Styles are CSS classes."""

    def __init__(self, title: str, places: int, *axes: Axis) -> None:
        self.title, self.width = title, WIDTH
        self.paths: list[Path] = []
        self.texts: list[Text] = []
        self.legend: dict[str, str] = {}
        self.y, self._base = axes[0].y, axes[-1].base
        self.height = self._base + 8
        ticks = {y: text for axis in axes for y, text in axis.ticks.items()}
        self.left = max(_LEAST_LEFT, math.ceil(max(map(width_of, ticks.values())) * FONT) + 7)
        self.step = (_RIGHT - self.left) / places
        self.draw("grid", [self.across(y) for y in ticks])
        self.texts += [Text("end", self.left - 6, y + 4, text) for y, text in ticks.items()]

    def x(self, place: float) -> int:
        return round(self.left + (place + 0.5) * self.step)

    def across(self, y: int) -> str:
        return f"M{self.left} {y}H{_RIGHT}"

    def draw(self, style: str, steps: Sequence[str]) -> None:
        if steps:
            self.paths.append(Path(style, "".join(steps)))

    def draw_line(self, style: str, points: Sequence[str]) -> None:
        if points:
            self.paths.append(Path(f"line {style}", "M" + "L".join(points)))

    def label(
        self, place: float, lines: Sequence[str], first_line: int = 0, style: str = ""
    ) -> None:
        """Under the chart, which grows to hold it."""
        for line, text in enumerate(lines, first_line):
            y = self._base + 19 + line * LINE_HEIGHT
            self.texts.append(Text(style, self.x(place), y, text))
            self.height = max(self.height, y + 6)

    def label_places(self, names: Sequence[str]) -> None:
        """As many as there is room for, evenly spaced."""
        for place, lines in _spaced_labels(tuple(names), self.left, self.step):
            self.label(place, lines)


# Every variable of a report has the same segments.
@lru_cache(maxsize=8)
def _spaced_labels(names: tuple[str, ...], left: int, step: float) -> list[tuple[int, list[str]]]:
    needed = min(max(map(width_of, names)), _ENOUGH_OF_A_NAME) * FONT
    every, labels = math.ceil((needed + GAP) / step), []
    for place in range(0, len(names), every):
        x = left + (place + 0.5) * step
        room = min(every * step - GAP, 2 * x - 2, 2 * (WIDTH - x) - 2)
        if room >= needed:
            labels.append((place, wrapped(names[place], room / FONT, 3)))
    return labels
