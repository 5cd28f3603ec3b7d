"""How much room a text takes, and how to fit it in less. Widths are in ems.

The reader's font is not known, so the widths are those of DejaVu Sans, a wide one, rounded up.
"""

import re
import unicodedata
from functools import cache

ELLIPSIS = "\u2026"
# A number, a date or one end of an interval, standing as a word of its own.
NUMBER = re.compile(r"(?<!\S)([(\[]?-?(?:inf|\d[\d.,e+-]{0,25})[%)\],.;:]{0,3})(?!\S)")


def width_of(text: str) -> float:
    return sum(map(_letter_width, text))


def shortened(text: str, room: float) -> str:
    if _letters_in(text, room) == len(text):
        return text
    return text[: _letters_in(text, room - width_of(ELLIPSIS))].rstrip() + ELLIPSIS


def wrapped(text: str, room: float, most_lines: int) -> list[str]:
    """No word or number runs on to the next line. What does not fit ends in an ellipsis."""
    lines: list[str] = []
    rest = " ".join(text.split())
    while len(lines) < most_lines - 1 and (fitting := _letters_in(rest, room)) < len(rest):
        end = next((end for end in range(fitting, 0, -1) if _may_break(rest, end)), None)
        if end is None:
            break
        lines.append(rest[:end].rstrip())
        rest = rest[end:].lstrip()
    return [*lines, shortened(rest, room)]


def _may_break(text: str, place: int) -> bool:
    before = text[place - 1]
    return text[place] == " " or before == "_" or unicodedata.east_asian_width(before) in "WF"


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
        return 0.95 if letter.islower() else 1.3 if unicodedata.category(letter) == "So" else 1.15
    for letters, width in (("ijlI.,:;'| ", 0.34), ("frt!()[]-/", 0.42), ("mwMW%@", 1.0)):
        if letter in letters:
            return width
    return 0.64 if letter.islower() or letter.isdigit() else 0.84
