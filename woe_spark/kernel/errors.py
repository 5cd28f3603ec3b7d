"""The one error that users can fix, and helpers to word it."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches

SHOWN_LETTERS = 16
RAISED = "woe_spark: "  # starts our own message inside one of Spark's errors


class InputError(ValueError):
    """Bad settings or input. The message names the cause."""


def listed(problems: Iterable[str]) -> InputError:
    """One error for all the problems."""
    lines = list(dict.fromkeys(problems))
    if len(lines) == 1:
        return InputError(lines[0])
    shown = lines[:50] + ([f"and {len(lines) - 50:,} more"] if len(lines) > 50 else [])
    return InputError("\n  - ".join([f"{len(lines):,} problems:", *shown]))


def refuse(problems: Collection[str]) -> None:
    if problems:
        raise listed(problems)


def unknown(what: str, name: str, valid: Iterable[str]) -> str:
    """Say that `name` does not exist, and offer the nearest name that does."""
    folded = {other.casefold(): other for other in valid}
    nearest = get_close_matches(name.casefold(), folded, n=1, cutoff=0.4)
    if nearest:
        return f"unknown {what} {name!r}; did you mean {folded[nearest[0]]!r}?"
    return f"unknown {what} {name!r}; choose from {listing(folded.values()) or 'nothing'}"


def listing(items: Iterable[object], most: int = 10) -> str:
    """The first few items, quoted."""
    every = list(items)
    shown = ", ".join(repr(item) for item in every[:most])
    return shown + (f" and {len(every) - most:,} more" if len(every) > most else "")


def sample_of(values: Iterable[object]) -> str:
    """A glimpse of values from the rows. Logs are read more widely than the rows are."""

    def cut(value: object) -> object:
        is_long = isinstance(value, str) and len(value) > SHOWN_LETTERS
        return f"{str(value)[: SHOWN_LETTERS - 1]}\u2026" if is_long else value

    return listing(map(cut, values), 3)


def cause_of(error: BaseException) -> str:
    """The line of a Spark or Java error that says what went wrong."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()] or [repr(error)]
    causes = [line for line in lines if line.startswith("Caused by: ")]
    python_errors = [line for line in lines if re.match(r"\w+Error: ", line)]
    java_error = [line for line in lines[1:2] if line.startswith(": ")]
    line = (python_errors[:1] or causes[-1:] or java_error or lines)[0]
    return re.sub(r"^(Caused by)?: ([\w.$]+: )?| SQLSTATE.*", "", line)[:600]
