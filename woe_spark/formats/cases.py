"""Rows that test another implementation: on and beside every cut, and in every bin."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.bins.matching import has_long_codes
from woe_spark.kernel.errors import InputError, sample_of

_LEAST_ROWS = 200
_NEW_CATEGORY = "a category that training never had"
_FORMULA = re.compile(r"\s*([=@]|[+-].*[(|!])", re.DOTALL)


def case_rows(variables: Sequence[Variable]) -> pa.Table:
    """Every value of each variable occurs, in a seeded mix with the others."""
    values = [_numbers(v) if v.type == "number" else _categories(v) for v in variables]
    size, random = max(_LEAST_ROWS, *map(len, values)), np.random.default_rng(0)
    return pa.table(
        {v.name: own.take(random.permutation(size) % len(own)) for v, own in zip(variables, values)}
    )


def as_file(rows: pa.Table, name: str) -> bytes:
    """Parquet or CSV, by the name's ending. In CSV, text is quoted and a missing value is not."""
    sink = pa.BufferOutputStream()
    if name.lower().endswith(".parquet"):
        pq.write_table(rows, sink)
        return sink.getvalue().to_pybytes()
    texts = (
        column.unique().to_pylist() for column in rows.columns if pa.types.is_string(column.type)
    )
    # An apostrophe would keep such text from running, but would also make it another category.
    if formulas := [
        t for part in (rows.column_names, *texts) for t in part if t and _FORMULA.match(t)
    ]:
        raise InputError(
            f"a spreadsheet would run {sample_of(formulas)}; write the cases to a .parquet file"
        )
    pyarrow.csv.write_csv(rows, sink)
    return sink.getvalue().to_pybytes()


def _numbers(variable: Variable) -> pa.Array:
    marks = [*filter(math.isfinite, [*variable.slots.cuts, *variable.slots.of_value])] or [0.0]
    if variable.source == "integer" and max(map(abs, marks)) < 2**53:
        return pa.array([*(math.floor(mark) + step for mark in marks for step in (-1, 0, 1)), None])
    dtype: Any = np.float32 if variable.source == "float32" else np.float64
    on = np.array(marks).clip(np.finfo(dtype).min / 2, np.finfo(dtype).max / 2).astype(dtype)
    # Beside zero, the nearest numbers are ones that some databases refuse.
    below, above = (
        np.where(on == 0, dtype(way * 1e-30), np.nextafter(on, dtype(way * np.inf)))
        for way in (-1, 1)
    )
    numbers = [*np.concatenate([below, on, above]).tolist(), None]
    if variable.source != "text":
        return pa.array(numbers, pa.from_numpy_dtype(dtype))
    return pa.array(
        [None if n is None else repr(n).replace(".", variable.decimal or ".") for n in numbers]
    )


def _categories(variable: Variable) -> pa.Array:
    listed, is_open = list(variable.slots.of_value), variable.unseen != "error"
    if variable.source == "text":
        return pa.array([*listed, *[_NEW_CATEGORY] * is_open, None], pa.string())
    if variable.source == "boolean":
        return pa.array([*([True, False] if is_open else listed), None], pa.bool_())
    values = [*listed, *[max(filter(math.isfinite, listed), default=0) + 1] * is_open]
    if has_long_codes(variable.slots.of_value) or variable.source == "integer":
        return pa.array([*map(int, values), None], pa.int64())
    return pa.array([*values, None], pa.float32() if variable.source == "float32" else pa.float64())
