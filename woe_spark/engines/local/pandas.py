"""Count and transform a pandas DataFrame in this process."""

from collections import Counter
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from woe_spark.engines.interface import Hints, Source, Transform
from woe_spark.engines.local.threads import column_mapper
from woe_spark.kernel.aggregates.scan import Scan, States
from woe_spark.kernel.bins.assign import assign
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.bins.points import Scoring
from woe_spark.kernel.columns.values import Column, Kind, kind_of, plain, text_of
from woe_spark.kernel.columns.values import encode as encode_values
from woe_spark.kernel.errors import InputError

_BATCH_ROWS = 1 << 18


class PandasSource(Source):
    runs_here = True
    name = "pandas DataFrame"

    def __init__(self, frame: pd.DataFrame, encoding: str) -> None:
        self._frame, self._encoding = frame, encoding
        self._dtypes = dict(zip(map(str, frame.columns), frame.dtypes))
        self.names = [str(label) for label in frame.columns.tolist()]
        self._labels = dict(zip(self.names, frame.columns.tolist()))
        self._times = Counter(self.names)
        self._columns: dict[str, Column] = {}

    def kind(self, column: str) -> Kind:
        return kind_of(self._column(column))

    def hints(self, column: str) -> Hints:
        dtype = self._dtypes[column]
        if not isinstance(dtype, pd.CategoricalDtype) or self.kind(column) in ("date", "other"):
            return Hints()
        order = None
        if dtype.ordered:
            codes, values = encode_values(
                _as_column(pd.Series(dtype.categories, dtype=dtype), self._encoding)
            )
            order = [plain(values[code]) for code in codes]
        return Hints(is_categorical=True, order=order)

    def scan(self, scan: Scan) -> States:
        columns = {name: self._column(name) for name in scan.columns}
        batches = (
            {name: column[start : start + _BATCH_ROWS] for name, column in columns.items()}
            for start in range(0, len(self._frame), _BATCH_ROWS)
        )
        with column_mapper(len(self._frame)) as mapper:
            return scan.run(batches, mapper)

    def transform(self, transform: Transform) -> pd.DataFrame:
        frame, variables, encode = self._frame, transform.variables, transform.encode
        kept = (
            frame if transform.keeps_all else frame[[self._labels[name] for name in transform.kept]]
        )
        if isinstance(encode, Scoring):
            return pd.concat([kept, self._scored(variables, encode, transform.names)], axis=1)
        return pd.concat([kept, self._encoded(variables, encode, transform.names)], axis=1)

    def _scored(
        self, variables: Sequence[Variable], scoring: Scoring, names: list[str]
    ) -> pd.DataFrame:
        columns = [self._column(variable.column) for variable in variables]
        with column_mapper(len(self._frame)) as mapper:
            slots = list(mapper(assign, variables, columns))
        return pa.table(scoring.columns(slots), names).to_pandas().set_axis(self._frame.index)

    def _encoded(
        self, variables: Sequence[Variable], encode: str, names: list[str]
    ) -> pd.DataFrame:
        frame = self._frame
        columns = [self._column(variable.column) for variable in variables]
        # Numbers go straight into the one block that the frame will hold.
        size = 0 if encode == "label" else len(frame)
        block = np.empty((len(names), size), np.int32 if encode == "bin" else float)

        def fill(index: int) -> Any:
            outputs = variables[index].outputs(encode)
            slots = assign(variables[index], columns[index])
            if encode == "label":
                return pa.array(outputs).take(slots).to_pandas().array
            return np.array(outputs, block.dtype).take(slots, out=block[index], mode="clip")

        with column_mapper(len(self._frame)) as mapper:
            filled = list(mapper(fill, range(len(names))))
        if encode == "label":
            return pd.DataFrame(dict(zip(names, filled)), index=frame.index, copy=False)
        return pd.DataFrame(block.T, index=frame.index, columns=names, copy=False)

    def _column(self, name: str) -> Column:
        if name not in self._columns:
            if self._times[name] > 1:
                raise InputError(f"more than one column is called {name!r}")
            self._columns[name] = _as_column(self._frame[self._labels[name]], self._encoding)
        return self._columns[name]


def _as_column(series: pd.Series, encoding: str) -> Column:
    if (
        isinstance(series.dtype, np.dtype)
        and series.dtype.kind in "iuf"
        and series.dtype.itemsize <= 8
    ):
        return series.to_numpy()
    if isinstance(series.dtype, pd.SparseDtype):
        return _as_column(series.sparse.to_dense(), encoding)
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    try:
        column = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return _mixed(series)
    is_dictionary = pa.types.is_dictionary(column.type)
    if (column.type.value_type if is_dictionary else column.type) in (
        pa.binary(),
        pa.large_binary(),
    ):
        return _decoded(series, column, encoding)
    return _mixed(series) if is_dictionary and kind_of(column) == "other" else column


def _decoded(series: pd.Series, column: Column, encoding: str) -> Column:
    """Bytes as text, as `read_sas` leaves it. Bytes that are no text stay binary."""
    codes, values = pd.factorize(series)
    try:
        texts = [value.decode(encoding) if isinstance(value, bytes) else value for value in values]
    except UnicodeError:
        return column
    return pa.array(texts, pa.large_string()).take(pa.array(codes, mask=codes < 0))


def _mixed(series: pd.Series) -> Column:
    """Mixed objects, and categories such as intervals, are taken as their text.

    Booleans among 0 and 1, as `fillna(0)` leaves them, stay booleans.
    """
    objects = series.astype(object)
    if all(isinstance(value, Real | np.bool_) and value in (0, 1) for value in objects.dropna()):
        return pa.array(objects.map(bool, na_action="ignore"), pa.bool_(), from_pandas=True)
    return pa.array(objects.map(text_of, na_action="ignore"), pa.string(), from_pandas=True)
