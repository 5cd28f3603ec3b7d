"""Numbers as people write them, such as 1.234,5, 12% and ($5). CSV, text and SQL share this."""

import pyarrow as pa
import pyarrow.compute as pc

from woe_spark.kernel.errors import InputError, sample_of

MISSING_WORDS = ("", "na", "n/a", "#n/a", "null", "nan", "none", "?", ".")
_SPREADSHEET_ERRORS = [
    "#div/0!",
    "#value!",
    "#ref!",
    "#name?",
    "#num!",
    "#null!",
    "#spill!",
    "#calc!",
    "#error!",
]
MISSING_NUMBERS = (*MISSING_WORDS, *_SPREADSHEET_ERRORS)

CURRENCIES = "$€£¥₹"
MINUS = "\u2212"
SPACES = " \u00a0\u202f"
_GAPS = SPACES + "'\u2019"

# The patterns are for lower case, and mean the same in Python, Java, RE2 and PostgreSQL.
PLAIN_PATTERN = r"^[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?|inf|infinity)$"


def grouping_mark(decimal: str) -> str:
    return "," if decimal == "." else "."


def digits_pattern(decimal: str) -> str:
    """Digits in groups of three, or in lakhs and crores, then a fraction."""
    mark = grouping_mark(decimal)
    thousands = f"[1-9][0-9]{{0,2}}(([{mark}][0-9]{{3}})+|([{_GAPS}][0-9]{{3}})+)"
    lakhs = f"[1-9][0-9]?([{mark}][0-9][0-9])+[{mark}][0-9]{{3}}"
    return f"(([0-9]+|{thousands}|{lakhs})([{decimal}][0-9]*)?|[{decimal}][0-9]+)"


def number_pattern(decimal: str | None) -> str:
    """With no decimal mark, plain numbers only. Accounts write -5 as (5) or 5-."""
    if decimal is None:
        return PLAIN_PATTERN
    digits = digits_pattern(decimal)
    currency, unit = f"([{CURRENCIES}][{SPACES}]?)?", f"[{SPACES}]?[%{CURRENCIES}]"
    signed = f"[-+{MINUS}]?{currency}{digits}(e[+-]?[0-9]+|{unit})?"
    negative = f"[(]{currency}{digits}({unit})?[)]|{digits}-"
    return f"^({currency}({signed}|{negative})|[+-]?inf(inity)?)$"


def replacements(decimal: str) -> dict[str, str]:
    """In order, what turns a number into a plain one, but for a trailing minus."""
    removed = dict.fromkeys(_GAPS + CURRENCIES + "+)" + grouping_mark(decimal), "")
    # As an exponent, a percentage gives the same double as its fraction written out.
    return removed | {MINUS: "-", "(": "-", decimal: ".", "%": "e-2"}


def to_plain(texts: pa.Array, decimal: str) -> pa.Array:
    """Numbers as Arrow parses them."""
    data = raw_bytes(texts)
    for old, new in replacements(decimal).items():
        if old != new and old.encode() in data:
            texts = pc.replace_substring(texts, old, new)
    if pc.any(pc.ends_with(texts, "-")).as_py():
        texts = pc.replace_substring_regex(texts, "^(.*)-$", r"-\1")
    return texts


def raw_bytes(texts: pa.Array) -> bytes:
    """All the text of an array that was not sliced, for quick searches."""
    data = texts.buffers()[2]
    return data.to_pybytes() if data else b""


def ambiguous_mark(name: str, example: str) -> InputError:
    return InputError(
        f"column {name!r} is ambiguous: in {sample_of([example])} the mark could be a decimal or a "
        "thousands separator; set decimal to '.' or ','"
    )
