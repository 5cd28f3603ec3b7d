"""Work out how each CSV column reads, from all of its cells, and read it that way."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from woe_spark.bins.values import MISSING_WORDS, Kind
from woe_spark.errors import InputError
from woe_spark.reading.csv_text import raw_bytes

_GAPS = " '\u00a0\u202f\u2019"
_MINUS = "\u2212"


def _digits(mark: str, grouping: str) -> str:
    grouped = (
        rf"[1-9]\d{{0,2}}([{grouping}]\d{{3}})+|[1-9]\d?([{grouping}]\d\d)+[{grouping}]\d{{3}}"
    )
    whole = rf"(\d+|{grouped}|[1-9]\d{{0,2}}([{_GAPS}]\d{{3}})+)"
    return rf"({whole}([{mark}]\d*)?|[{mark}]\d+)"


def _number(digits: str) -> str:
    """Accounts write a negative number as (5) or 5-."""
    return rf"[-+{_MINUS}]?{digits}(e[+-]?\d+)?|\({digits}\)|{digits}-|[+-]?inf(inity)?"


def _percentage(digits: str) -> str:
    return f"[-+{_MINUS}]?{digits}[ \u00a0\u202f]?%"


_DAY, _TIME = r"\d{4}-\d\d-\d\d", r"[ T]\d\d:\d\d(:\d\d([.]\d{1,6})?)?"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_ANY_DAY = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d(\d\d)?|\d\d?\.\d\d?\.\d{{4}}|\d\d\.\d\d\.\d\d"
    rf"|\d\d?[- ]?{_MONTH}[- ,]*\d\d(\d\d)?|{_MONTH} \d\d?,? \d{{4}}"
)
_PATTERNS = {
    "integer": r"[+-]?\d{1,18}",
    "digits": r"\d+",
    ".": _number(_digits(".", ",")),
    ",": _number(_digits(",", ".")),
    ".%": _percentage(_digits(".", ",")),
    ",%": _percentage(_digits(",", ".")),
    "boolean": "true|false",
    "date": _DAY,
    "timestamp": f"{_DAY}({_TIME})?",
    "other date": rf"({_ANY_DAY})([ T:,]+\d\d?:\d\d.*)?",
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

    def __add__(self, other: "Profile") -> "Profile":
        return Profile(
            other.misfits | self.misfits,
            self.filled or other.filled,
            self.zero_led or other.zero_led,
            self.marked or other.marked,
        )

    @property
    def numbers(self) -> list[str]:
        return [reading for reading in _NUMBERS if reading not in self.misfits]

    def with_cells(self, texts: pa.Array) -> "Profile":
        """The profile once these cells are seen too."""
        if len(self.misfits) == len(_PATTERNS) or texts.null_count == len(texts):
            return self
        cells, castable = (
            _castable(texts.drop_null()) if self.numbers else (texts.drop_null(), False)
        )
        cells = cells if castable else _without_words(cells)
        if not len(cells):
            return self
        data, misfits = raw_bytes(cells), {}
        known = {"."} if castable else set()
        if castable and not data.translate(None, b"0123456789-") and _longest(cells) <= 18:
            known |= {"integer", ","} if b"-" in data else {"integer", ",", "digits"}
        for reading in _PATTERNS.keys() - known - self.misfits.keys():
            if (misfit := _misfit(cells, reading)) is not None:
                misfits[reading] = misfit
        marked = ""
        if not self.marked and (b"." in data or b"," in data):
            marked = cells[pc.index(pc.match_substring_regex(cells, "[.,]"), True).as_py()].as_py()
        return self + Profile(misfits, True, _zero_led(cells, data), marked)


def choose_reading(name: str, profile: Profile, wanted: Kind | None, marks: str) -> str:
    """How to read a column. `marks` are the decimal marks that its file may be using."""
    misfits, numbers = profile.misfits, profile.numbers
    if wanted == "text":
        return "text"
    if not profile.filled:
        return "empty"
    if "boolean" not in misfits and wanted != "number":
        return "boolean"
    if wanted == "boolean" or (wanted == "number" and not numbers):
        cell = misfits["boolean" if wanted == "boolean" else marks[0]]
        raise InputError(f"column {name!r} holds {cell!r}, but the model expects a {wanted}")
    is_code = profile.zero_led or ("digits" not in misfits and "integer" in misfits)
    if not numbers or (is_code and wanted != "number"):
        return next(
            (way for way in ("date", "timestamp", "other date") if way not in misfits), "text"
        )
    if "integer" not in misfits:
        return "integer"
    if len(numbers) == 1 or not profile.marked:
        return numbers[0]
    if marks in (".", ","):
        return next(reading for reading in numbers if reading[0] == marks)
    if marks == ".?" and "," not in profile.marked:
        return numbers[0]
    raise InputError(
        f"column {name!r} is ambiguous: in {profile.marked!r} the mark could be a decimal or a "
        "thousands separator; set decimal to '.' or ','"
    )


def decimal_marks(profiles: list[Profile], semicolons: bool, decimal: str | None) -> str:
    """The given mark; else ".?" where 1.234 can be taken as it stands, and ".," where it cannot."""
    proven = {p.numbers[0][0] for p in profiles if p.marked and len(p.numbers) == 1}
    return decimal or (".," if "," in proven or (semicolons and not proven) else ".?")


def kind_of_reading(reading: str) -> Kind:
    kinds: dict[str, Kind] = {"text": "text", "empty": "empty", "boolean": "boolean"}
    return kinds.get(reading, "number" if reading in ("integer", *_NUMBERS) else "date")


def type_of_reading(reading: str) -> pa.DataType:
    return pa.float64() if reading in _NUMBERS else _TYPES.get(reading, pa.string())


def convert(texts: pa.Array, reading: str) -> pa.Array:
    arrow_type = type_of_reading(reading)
    if reading == "empty":
        return pa.nulls(len(texts), arrow_type)
    if arrow_type == pa.string():
        return texts
    if reading in (".", "integer") and (plain := _cast(texts, arrow_type)) is not None:
        return plain
    texts = pc.if_else(_is_word(texts), None, texts)
    return (_plain(texts, reading) if reading in ("integer", *_NUMBERS) else texts).cast(arrow_type)


def _plain(texts: pa.Array, reading: str) -> pa.Array:
    """Numbers as Arrow parses them."""
    data = raw_bytes(texts)
    changes = dict.fromkeys(_GAPS + "+)", "") | {_MINUS: "-", "(": "-"}
    changes |= {".": "", ",": "."} if reading[0] == "," else {",": ""}
    # As an exponent, a percentage gives the same double as its fraction written out.
    for old, new in (changes | {"%": "e-2"}).items():
        if old.encode() in data:
            texts = pc.replace_substring(texts, old, new)
    if pc.any(pc.ends_with(texts, "-")).as_py():
        texts = pc.replace_substring_regex(texts, "^(.*)-$", r"-\1")
    return texts


def _cast(texts: pa.Array, arrow_type: pa.DataType) -> pa.Array | None:
    try:
        texts[:256].cast(arrow_type)  # a failing cast is slow, so fail on a few cells if possible
        return texts.cast(arrow_type)
    except pa.ArrowInvalid:
        return None


def _castable(cells: pa.Array) -> tuple[pa.Array, bool]:
    """The cells, less any words for missing if those were in the way; and whether all are plain."""
    numbers = _cast(cells, pa.float64())
    if numbers is None or pc.any(pc.is_nan(numbers)).as_py():
        cells = _without_words(cells)
        numbers = _cast(cells, pa.float64())
    return cells, numbers is not None


def _is_word(texts: pa.Array) -> pa.Array:
    return pc.is_in(pc.ascii_lower(texts), pa.array(MISSING_WORDS))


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
    starts = offsets[:-1][np.diff(offsets) > 1]
    second = letters[starts[letters[starts] == ord("0")] + 1]
    return bool(((second >= ord("0")) & (second <= ord("9"))).any())
