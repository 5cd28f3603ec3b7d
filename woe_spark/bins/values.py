"""Read a column's values as doubles or as categories, the same way for every feed."""

from collections.abc import Collection
from typing import Any, Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from woe_spark.errors import InputError, listing

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[Any]
Column: TypeAlias = Any  # a NumPy array, or an Arrow array that may be chunked
Value: TypeAlias = Any  # one category or code: text, a double or a boolean
Kind: TypeAlias = Literal["number", "float32", "text", "boolean", "empty", "date", "other"]

NUMBER_KINDS = ("number", "float32")
MISSING_WORDS = ("", "na", "n/a", "#n/a", "null", "nan", "none", "?", ".")
# Lower case, and the same in Python, Java and RE2.
NUMBER_PATTERN = r"^[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?|inf|infinity)$"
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
    if types.is_float32(arrow_type):
        return "float32"
    if (
        types.is_integer(arrow_type)
        or types.is_floating(arrow_type)
        or types.is_decimal(arrow_type)
    ):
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


def sortable(column: Column, name: str, blanks: Collection[str] = ()) -> NDArray[Any]:
    """Numbers with NaN for null, left in any NumPy type that widens to double exactly.

    Text is parsed; `blanks` are texts to read as missing, besides the usual words.
    """
    kind = kind_of(column)
    if kind == "text":
        codes, texts = encode(column)
        parsed, strangers = parse_numbers(texts)
        if wrong := [text for text in strangers if text.strip(" ").lower() not in blanks]:
            raise InputError(f"column {name!r} holds values that are not numbers: {listing(wrong)}")
        return np.append(parsed, np.nan)[codes]
    if kind not in NUMBER_KINDS:
        if encode(column)[1] if kind == "boolean" else column.null_count < len(column):
            raise InputError(misfit(name, kind, "number"))
        return np.full(len(column), np.nan)
    values = column if isinstance(column, np.ndarray) else _to_numpy(column)
    if values.dtype.kind in "iu" and values.itemsize == 8 and len(values):
        narrow = values.min() >= -(2**31) and values.max() < 2**31
        return values.astype(np.int32 if narrow else np.float64)
    # NumPy's vectorised sorts start at 32 bits.
    return values if values.itemsize >= 4 else values.astype(np.result_type(values, np.int32))


def doubles(column: Column, name: str, blanks: Collection[str] = ()) -> Floats:
    return sortable(column, name, blanks).astype(np.float64, copy=False)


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
        column = pa.array(doubles(column, "") + 0.0, from_pandas=True)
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


def encode(column: Column) -> tuple[Ints, list[Value]]:
    codes, values = dictionary(column)
    return codes, values.to_pylist()


def parse_numbers(texts: list[str]) -> tuple[Floats, list[str]]:
    """Texts as doubles, with NaN where there is none, and those that are not even missing."""
    clean = pc.utf8_lower(pc.utf8_trim(pa.array(texts, pa.string()), " "))
    is_number = pc.match_substring_regex(clean, NUMBER_PATTERN)
    known = pc.or_(is_number, pc.is_in(clean, pa.array(MISSING_WORDS)))
    values = pc.if_else(is_number, clean, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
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
        return text_of(value)
    truth = {"true": 1.0, "false": 0.0}.get(text_of(value).lower())
    try:
        number = float(value) + 0.0 if truth is None else truth
    except (ValueError, OverflowError):
        return None
    if kind == "boolean":
        return bool(number) if number in (0, 1) else None
    return None if number != number else number
