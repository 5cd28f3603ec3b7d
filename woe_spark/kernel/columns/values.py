"""Read a column's values as doubles or as categories, the same way for every feed."""

import re
from collections.abc import Collection
from typing import Any, Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from woe_spark.kernel.columns.numerals import MISSING_NUMBERS, number_pattern, to_plain
from woe_spark.kernel.errors import InputError, sample_of
from woe_spark.kernel.limits import MAX_CATEGORY_BYTES

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[Any]
Column: TypeAlias = Any  # a NumPy array, or an Arrow array that may be chunked
# One category or code: text, a double, a boolean, or an int that is too long for a double.
Value: TypeAlias = Any
Kind: TypeAlias = Literal[
    "number", "integer", "float32", "text", "boolean", "empty", "date", "other"
]

NUMBER_KINDS = ("number", "integer", "float32")
PADDING = " \t\u00a0"
LEAST_LONG = 2**53  # from here on, neighbouring whole numbers can share a double
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


def kind_of(column: Column) -> Kind:
    arrow_type = (
        pa.from_numpy_dtype(column.dtype) if isinstance(column, np.ndarray) else column.type
    )
    return kind_of_type(arrow_type)


def kind_of_type(arrow_type: pa.DataType) -> Kind:
    types = pa.types
    if types.is_dictionary(arrow_type):
        return kind_of_type(arrow_type.value_type)
    if types.is_float32(arrow_type) or types.is_float16(arrow_type):
        return "float32"
    if types.is_integer(arrow_type) or (types.is_decimal(arrow_type) and not arrow_type.scale):
        return "integer"
    if types.is_floating(arrow_type) or types.is_decimal(arrow_type):
        return "number"
    if arrow_type in (pa.string(), pa.large_string(), pa.string_view()):
        return "text"
    if types.is_boolean(arrow_type):
        return "boolean"
    if types.is_null(arrow_type):
        return "empty"
    return "date" if types.is_temporal(arrow_type) else "other"


def family(kind: Kind) -> Kind:
    return "number" if kind in NUMBER_KINDS else kind


def misfit(name: str, found: Kind, wanted: Kind) -> str:
    words = {"number": "numbers", "boolean": "booleans", "date": "dates", "other": "nested values"}
    held, expected = (words.get(family(kind), kind) for kind in (found, wanted))
    return f"column {name!r} holds {held}, but the model expects {expected}"


def sortable(
    column: Column, name: str, blanks: Collection[str] = (), decimal: str | None = None
) -> NDArray[Any]:
    """Numbers with NaN for null, left in any NumPy type that widens to double exactly.

    Text is parsed; `blanks` are texts to read as missing, besides the usual words.
    """
    kind = kind_of(column)
    if kind == "text":
        codes, texts = encode(column)
        parsed, unread = parse_numbers(texts, decimal)
        if wrong := [text for text in unread if text.strip(PADDING).lower() not in blanks]:
            raise InputError(
                f"column {name!r} holds values that are not numbers: {sample_of(wrong)}"
            )
        return np.append(parsed, np.nan)[codes]
    if kind == "boolean":
        codes, truths = encode(column)
        return np.array([*truths, np.nan], np.float64)[codes]
    if kind not in NUMBER_KINDS:
        if not is_blank(column):
            raise InputError(misfit(name, kind, "number"))
        return np.full(len(column), np.nan)
    values = column if isinstance(column, np.ndarray) else _to_numpy(column)
    if values.dtype.kind in "iu" and values.itemsize == 8 and len(values):
        narrow = values.min() >= -(2**31) and values.max() < 2**31
        return values.astype(np.int32 if narrow else np.float64)
    # NumPy's vectorised sorts start at 32 bits.
    return values if values.itemsize >= 4 else values.astype(np.result_type(values, np.int32))


def doubles(
    column: Column, name: str, blanks: Collection[str] = (), decimal: str | None = None
) -> Floats:
    return sortable(column, name, blanks, decimal).astype(np.float64, copy=False)


def is_blank(column: Column) -> bool:
    """Whether every value is missing. Such a column fits any type."""
    if kind_of(column) in NUMBER_KINDS:
        return bool(np.isnan(doubles(column, "")).all())
    return column.null_count == len(column)


def is_too_long(column: Column) -> bool:
    """Whether any text, less its padding, is too long to be a category."""
    if kind_of(column) != "text":
        return False
    for texts in column.chunks if isinstance(column, pa.ChunkedArray) else [column]:
        if pa.types.is_dictionary(texts.type):
            if _longest(texts.dictionary) <= MAX_CATEGORY_BYTES:
                continue
            texts = texts.dictionary.take(texts.indices.unique())
        if _longest(texts) > MAX_CATEGORY_BYTES:
            texts = texts.cast(pa.large_string()) if texts.type == pa.string_view() else texts
            if _longest(pc.utf8_trim(texts, PADDING)) > MAX_CATEGORY_BYTES:
                return True
    return False


def _longest(texts: pa.Array) -> int:
    if texts.type == pa.string_view():
        texts = texts.cast(pa.large_string())
    return pc.max(pc.binary_length(texts)).as_py() or 0


def _to_numpy(column: Column) -> NDArray[Any]:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if not pa.types.is_decimal(column.type):
        return column.to_numpy(zero_copy_only=False)
    # Arrow's own cast to double is not the nearest double, which Spark's is.
    scale = column.type.scale
    array = _whole(column)
    if array.type.bit_width == 128 and 0 <= scale <= 22 and len(array):
        words = np.frombuffer(array.buffers()[1], np.int64)[2 * array.offset :][: 2 * len(array)]
        low, high = words[::2], words[1::2]
        if low.min() > -(2**53) and low.max() < 2**53 and np.array_equal(low >> 63, high):
            values = low / 10.0**scale
            if array.null_count:
                values[array.is_null().to_numpy(zero_copy_only=False)] = np.nan
            return values
    return array.cast(pa.string()).cast(pa.float64()).to_numpy(zero_copy_only=False)


def _whole(column: Column) -> pa.Array:
    if isinstance(column, np.ndarray):
        return pa.array(column)
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.type == pa.string() and column.nbytes >= 2**31:
        column = column.cast(pa.large_string())
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def dictionary(column: Column) -> tuple[Ints, pa.Array]:
    """Each row's index into the column's values; a missing row's is one past the last."""
    if kind_of(column) in NUMBER_KINDS:
        values = doubles(column, "")
        if kind_of(column) != "integer" or not (np.abs(values) >= LEAST_LONG).any():
            column = pa.array(values + 0.0, from_pandas=True)
    array = _whole(column)
    if pa.types.is_dictionary(array.type) and array.dictionary.null_count:
        array = array.cast(array.type.value_type)
    if array.null_count == len(array):
        return np.zeros(len(array), np.int32), pa.array([], pa.string())
    if array.type == pa.string_view():
        array = array.cast(pa.large_string())
    if not pa.types.is_dictionary(array.type):
        array = array.dictionary_encode()
    codes = array.indices.cast(pa.int32())
    if codes.null_count:
        codes = codes.fill_null(len(array.dictionary))
    return codes.to_numpy(), array.dictionary


def categories_of(column: Column) -> tuple[Ints, pa.Array]:
    """As `dictionary`, but texts that differ only in their padding are one."""
    codes, values = dictionary(column)
    if kind_of(values) != "text" or (trimmed := pc.utf8_trim(values, PADDING)).equals(values):
        return codes, values
    merged = trimmed.dictionary_encode()
    return np.append(merged.indices, len(merged.dictionary)).take(codes), merged.dictionary


def values_of(array: pa.Array) -> list[Value]:
    values = array.to_pylist()
    if kind_of(array) != "integer":
        return values
    return [None if value is None else _exact(int(value)) for value in values]


def _exact(whole: int) -> Value:
    return float(whole) if abs(whole) < LEAST_LONG else whole


def encode(column: Column) -> tuple[Ints, list[Value]]:
    codes, values = dictionary(column)
    return codes, values_of(values)


def parse_numbers(texts: list[str], decimal: str | None = None) -> tuple[Floats, list[str]]:
    """Texts as doubles, with NaN where there is none, and those that are not even missing."""
    clean = pc.utf8_lower(pc.utf8_trim(pa.array(texts, pa.string()), PADDING))
    is_number = pc.match_substring_regex(clean, number_pattern(decimal))
    known = pc.or_(is_number, pc.is_in(clean, pa.array(MISSING_NUMBERS)))
    numbers = pc.if_else(is_number, clean, None)
    numbers = to_plain(numbers, decimal) if decimal else numbers
    values = numbers.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return values, [texts[i] for i in np.flatnonzero(~known.to_numpy(zero_copy_only=False))]


def held_as(value: Value, kind: Kind) -> Value:
    """The value nearest to a code that a column of this kind can hold, as a double."""
    if kind != "float32" or not isinstance(value, float) or abs(value) > _LARGEST_FLOAT32:
        return value
    return float(np.float32(value))


def plain(value: Value) -> Value:
    """A whole double as an int, so that it prints as people write it."""
    return (
        int(value)
        if isinstance(value, float) and value.is_integer() and abs(value) < 1e16
        else value
    )


def text_of(value: Value) -> str:
    """A value as text. Numbers keep every digit needed to read them back."""
    return str(value).lower() if isinstance(value, bool) else str(plain(value))


def as_kind(value: Value, kind: Kind) -> Value | None:
    """A value from the settings as a column of this kind would hold it, or None if it cannot."""
    if kind == "text":
        return text_of(value).strip(PADDING)
    truth = {"true": 1.0, "false": 0.0}.get(text_of(value).strip(PADDING).lower())
    try:
        number = float(value) + 0.0 if truth is None else truth
    except (ValueError, OverflowError):
        return None
    if kind == "boolean":
        return bool(number) if number in (0, 1) else None
    return None if number != number else number


def as_category(value: Value, kind: Kind) -> Value | None:
    """As `as_kind`, but a long code keeps every digit."""
    text = text_of(value).strip(PADDING)
    is_whole = not isinstance(value, float) and re.fullmatch(r"[+-]?[0-9]{1,38}", text)
    if is_whole and kind in ("number", "integer"):
        return _exact(int(text))
    return as_kind(value, kind)
