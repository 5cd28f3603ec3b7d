"""Work out how each CSV column reads, from all of its cells, and read it that way."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from woe_spark.kernel.columns.dates import DAY_PATTERN, TIME_PATTERN
from woe_spark.kernel.columns.numerals import (
    MINUS,
    MISSING_NUMBERS,
    SPACES,
    ambiguous_mark,
    digits_pattern,
    raw_bytes,
    to_plain,
)
from woe_spark.kernel.columns.values import Kind
from woe_spark.kernel.errors import InputError, listing, sample_of


def _number(digits: str) -> str:
    """Accounts write a negative number as (5) or 5-."""
    return rf"[-+{MINUS}]?{digits}(e[+-]?\d+)?|\({digits}\)|{digits}-|[+-]?inf(inity)?"


def _percentage(digits: str) -> str:
    return f"[-+{MINUS}]?{digits}[{SPACES}]?%"


_DAY, _TIME = r"\d{4}-\d\d-\d\d", r"[ T]\d\d:\d\d(:\d\d([.]\d{1,6})?)?"
_PATTERNS = {
    "integer": r"[+-]?\d{1,18}",
    "digits": r"\d+",
    ".": _number(digits_pattern(".")),
    ",": _number(digits_pattern(",")),
    ".%": _percentage(digits_pattern(".")),
    ",%": _percentage(digits_pattern(",")),
    "boolean": "true|false|0|1",
    "date": _DAY,
    "timestamp": f"{_DAY}({_TIME})?",
    "other date": f"({DAY_PATTERN})({TIME_PATTERN})?",
}
_TYPES = {
    "integer": pa.int64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
}
_NUMBERS = (".", ",", ".%", ",%")


@dataclass(frozen=True)
class Profile:
    """`misfits` holds, for each reading that is ruled out, a cell that rules it out."""

    misfits: dict[str, str]
    filled: bool = False
    zero_led: bool = False
    marked: str = ""  # a number with a point or a comma in it
    not_plain: bool = False  # a number that has separators, a percent sign or the like
    respelt: bool = False  # a number that would be written back differently

    def __add__(self, other: "Profile") -> "Profile":
        return Profile(
            other.misfits | self.misfits,
            self.filled or other.filled,
            self.zero_led or other.zero_led,
            self.marked or other.marked,
            self.not_plain or other.not_plain,
            self.respelt or other.respelt,
        )

    @property
    def numbers(self) -> list[str]:
        return [reading for reading in _NUMBERS if reading not in self.misfits]

    def plain_numbers(self, texts: pa.Array) -> pa.Array | None:
        """The cells as numbers, if this column can still be numbers and every one of them is plain."""
        if not self.numbers or texts.null_count == len(texts):
            return None
        if _are_whole(texts, raw_bytes(texts)) and (whole := _cast(texts, pa.int64())) is not None:
            return whole
        numbers = _cast(texts, pa.float64())
        return None if numbers is None or pc.any(pc.is_nan(numbers)).as_py() else numbers

    def with_cells(self, texts: pa.Array, are_plain: bool, check_spelling: bool) -> "Profile":
        """The profile once these cells are seen too. They `are_plain` if they gave `plain_numbers`."""
        if len(self.misfits) == len(_PATTERNS) or texts.null_count == len(texts):
            return self
        cells = texts.drop_null() if are_plain else _without_words(texts.drop_null())
        castable = are_plain or (bool(self.numbers) and _cast(cells, pa.float64()) is not None)
        if not len(cells):
            return self
        data, misfits = raw_bytes(cells), {}
        known = {"."} if castable else set()
        if castable and _are_whole(cells, data):
            known |= {"integer", ","} if b"-" in data else {"integer", ",", "digits"}
        for reading in _PATTERNS.keys() - known - self.misfits.keys():
            if (misfit := _misfit(cells, reading)) is not None:
                misfits[reading] = misfit
        marked = ""
        if not self.marked and (b"." in data or b"," in data):
            marked = cells[pc.index(pc.match_substring_regex(cells, "[.,]"), True).as_py()].as_py()
        respelt = self.respelt or not castable or (check_spelling and not _writes_back(cells))
        return self + Profile(misfits, True, _zero_led(cells, data), marked, not castable, respelt)


@dataclass(frozen=True)
class Header:
    file: str
    names: tuple[str, ...]
    unnamed: tuple[str, ...]
    semicolons: bool

    def __add__(self, other: "Header") -> "Header":
        first, second = sorted([self, other], key=lambda header: header.file)
        if differing := sorted(set(self.names) ^ set(other.names)):
            raise InputError(
                f"only one of {first.file} and {second.file} has {listing(differing, 3)}"
            )
        return Header(first.file, first.names, first.unnamed, self.semicolons or other.semicolons)


@dataclass(frozen=True)
class CsvProfile:
    header: Header
    columns: tuple[Profile, ...]  # in the order of the sorted names

    def __add__(self, other: "CsvProfile") -> "CsvProfile":
        header = self.header + other.header
        return CsvProfile(header, tuple(one + two for one, two in zip(self.columns, other.columns)))


@dataclass(frozen=True)
class Marks:
    """What is known of a file's decimal mark: the option, and what its columns have proven."""

    given: str | None
    proven: frozenset[str]
    semicolons: bool

    def choose(self, name: str, example: str, remembered: str | None) -> str:
        """For a column that reads both ways. `remembered` is its mark in a model's training."""
        if self.given:
            return self.given
        if remembered and self.proven <= {remembered}:
            return remembered
        may_use_commas = "," in self.proven or (self.semicolons and not self.proven)
        if remembered == "," or may_use_commas or "," in example:
            raise ambiguous_mark(name, example)
        return "."

    def worth_remembering(self, profile: Profile, reading: str) -> str | None:
        """A column's mark, unless it is a plain point that no later file could cast doubt on."""
        of_file = self.given or (min(self.proven) if len(self.proven) == 1 else None)
        if reading in _NUMBERS and profile.marked:
            is_plain = not (profile.not_plain or self.semicolons or "," in self.proven)
            return None if is_plain else reading[0]
        if of_file == ",":
            return ","
        return "." if reading.endswith("%") else None


def decimal_marks(profiles: list[Profile], semicolons: bool, decimal: str | None) -> Marks:
    proven = {p.numbers[0][0] for p in profiles if p.marked and len(p.numbers) == 1}
    return Marks(decimal, frozenset(proven), semicolons)


def choose_reading(
    name: str, profile: Profile, wanted: Kind | None, marks: Marks, remembered: str | None = None
) -> str:
    misfits, numbers = profile.misfits, profile.numbers
    if wanted == "text":
        return "text"
    if not profile.filled:
        return "empty"
    if "boolean" not in misfits and "integer" in misfits:
        return "boolean"
    if wanted in ("boolean", "number") and not numbers:
        cell = sample_of(
            [misfits["boolean" if wanted == "boolean" else remembered or marks.given or "."]]
        )
        raise InputError(f"column {name!r} holds {cell}, but the model expects a {wanted}")
    is_code = profile.zero_led or ("digits" not in misfits and "integer" in misfits)
    if not numbers or (is_code and wanted != "number"):
        return next(
            (way for way in ("date", "timestamp", "other date") if way not in misfits), "text"
        )
    if "integer" not in misfits:
        return "integer"
    if len(numbers) == 1 or not profile.marked:
        return numbers[0]
    mark = marks.choose(name, profile.marked, remembered)
    return next(reading for reading in numbers if reading[0] == mark)


def is_respelt(profile: Profile, reading: str) -> bool:
    """Whether a column that is only passed on must stay text, to keep its letters."""
    return profile.respelt and reading in ("integer", *_NUMBERS)


def kind_of_reading(reading: str) -> Kind:
    kinds: dict[str, Kind] = {
        "text": "text",
        "empty": "empty",
        "boolean": "boolean",
        "integer": "integer",
    }
    return kinds.get(reading, "number" if reading in _NUMBERS else "date")


def type_of_reading(reading: str) -> pa.DataType:
    return pa.float64() if reading in _NUMBERS else _TYPES.get(reading, pa.string())


def converts(held: pa.DataType, reading: str) -> bool:
    """Whether `convert` can take cells that are held as this type."""
    return held == pa.string() or reading == "." or (held, reading) == (pa.int64(), "integer")


def convert(texts: pa.Array, reading: str) -> pa.Array:
    arrow_type = type_of_reading(reading)
    if texts.type != pa.string():
        return texts.cast(arrow_type, safe=False)
    if reading == "empty":
        return pa.nulls(len(texts), arrow_type)
    if arrow_type == pa.string():
        return texts
    if reading in (".", "integer") and (plain := _cast(texts, arrow_type)) is not None:
        return plain
    texts = pc.if_else(_is_word(texts), None, texts)
    if reading in ("integer", *_NUMBERS):
        texts = to_plain(texts, "," if reading[0] == "," else ".")
    return texts.cast(arrow_type)


def _writes_back(cells: pa.Array) -> bool:
    """Whether plain numbers come out as they went in. Whole ones may all end in .0, or none."""
    integers = _cast(cells, pa.int64())
    if integers is not None:
        return integers.cast(pa.string()).equals(cells)
    written = cells.cast(pa.float64()).cast(pa.string())
    with_zeros = pc.replace_substring_regex(written, r"^(-?\d+)$", r"\1.0")
    return written.equals(cells) or with_zeros.equals(cells)


def _cast(texts: pa.Array, arrow_type: pa.DataType) -> pa.Array | None:
    try:
        texts[:256].cast(arrow_type)  # a failing cast is slow, so fail on a few cells if possible
        return texts.cast(arrow_type)
    except pa.ArrowInvalid:
        return None


def _are_whole(cells: pa.Array, data: bytes) -> bool:
    return b"." not in data and not data.translate(None, b"0123456789-") and _longest(cells) <= 18


def _is_word(texts: pa.Array) -> pa.Array:
    return pc.is_in(pc.ascii_lower(texts), pa.array(MISSING_NUMBERS))


def _without_words(cells: pa.Array) -> pa.Array:
    return cells.filter(pc.invert(_is_word(cells)))


def _misfit(cells: pa.Array, reading: str) -> str | None:
    for sample in (cells[:16], cells):
        fits = pc.match_substring_regex(sample, f"^({_PATTERNS[reading]})$", ignore_case=True)
        if (place := pc.index(fits, False).as_py()) >= 0:
            return sample[place].as_py()[:80]
    impossible = reading in ("date", "timestamp") and _cast(cells, _TYPES[reading]) is None
    return cells[0].as_py() if impossible else None


def _offsets(cells: pa.Array) -> np.ndarray:
    return np.frombuffer(cells.buffers()[1], np.int32)[: len(cells) + 1]


def _longest(cells: pa.Array) -> int:
    return int(np.diff(_offsets(cells)).max())


def _zero_led(cells: pa.Array, data: bytes) -> bool:
    offsets, letters = _offsets(cells), np.frombuffer(data, np.uint8)
    starts = offsets[:-1].astype(np.intp)
    is_zero = letters.take(starts, mode="clip") == ord("0")
    if not is_zero.any():
        return False
    is_digit = letters.take(starts + 1, mode="clip") - np.uint8(ord("0")) < 10
    return bool((is_zero & is_digit & (np.diff(offsets) > 1)).any())
