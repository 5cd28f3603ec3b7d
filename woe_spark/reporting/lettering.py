"""How much room a text takes, and how to fit it in less. Widths are in ems.

The reader's font is not known, so the widths are those of DejaVu Sans, a wide one, rounded up.
"""

import re
import unicodedata
from functools import cache

ELLIPSIS = "\u2026"
# A number, a date or one end of an interval, standing as a word of its own.
NUMBER = re.compile(r"(?<!\S)([(\[]?-?(?:inf|\d[\d.,e+-]{0,25})[%)\],.;:]{0,3})(?!\S)")
_LATIN_WIDTHS = {"ijlI.,:;'| ": 0.34, "frt!()[]-/": 0.42, "csz": 0.56, "mwMW%@": 1.0}


def width_of(text: str) -> float:
    return sum(map(_letter_width, text))


def shortened(text: str, room: float) -> str:
    if _letters_in(text, room) == len(text):
        return text
    return text[: _letters_in(text, room - width_of(ELLIPSIS))].rstrip() + ELLIPSIS


def wrapped(text: str, room: float, most_lines: int) -> list[str]:
    """No number runs on to the next line. What does not fit ends in an ellipsis."""
    lines: list[str] = []
    rest = " ".join(text.split())
    while len(lines) < most_lines - 1 and (end := _end_of_line(rest, room)):
        lines.append(rest[:end].rstrip())
        rest = rest[end:].lstrip()
    return [*lines, shortened(rest, room)]


def _end_of_line(text: str, room: float) -> int | None:
    fitting = _letters_in(text, room)
    if fitting == len(text):
        return None
    for end in range(fitting, 0, -1):
        before, after = text[end - 1], text[end]
        if after == " " or before == "_" or (_is_full_width(before) and after.isalnum()):
            return end
    # A word is split only if much of it would be lost otherwise.
    return fitting if re.match(r"[^\d\s]{4}", text[fitting:]) else None


def _is_full_width(letter: str) -> bool:
    return unicodedata.east_asian_width(letter) in ("W", "F")


def _letters_in(text: str, room: float) -> int:
    for place, letter in enumerate(text):
        room -= _letter_width(letter)
        if room < -1e-9:
            return place
    return len(text)


@cache
def _letter_width(letter: str) -> float:
    if unicodedata.combining(letter):
        return 0
    letter = unicodedata.normalize("NFD", letter)[0]
    if not letter.isascii():
        if unicodedata.category(letter) == "So":
            return 1.3
        is_small = letter.islower() or unicodedata.bidirectional(letter) in ("R", "AL")
        return 0.8 if is_small and not _is_full_width(letter) else 1.15
    for letters, width in _LATIN_WIDTHS.items():
        if letter in letters:
            return width
    return 0.64 if letter.islower() or letter.isdigit() else 0.84
