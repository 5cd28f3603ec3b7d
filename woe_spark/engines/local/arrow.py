"""A pyarrow table, a Polars DataFrame, or any other stream of Arrow batches that can be read again."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from woe_spark.engines.interface import Hints, Source, Transform
from woe_spark.engines.local.threads import column_mapper
from woe_spark.kernel.aggregates.scan import Scan, States, columns_of
from woe_spark.kernel.columns.values import Kind, kind_of_type, plain, values_of
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.batches import gather

_BATCH_ROWS = 1 << 18


class ArrowSource(Source):
    runs_here = True
    name = "table of Arrow batches"

    def __init__(self, data: Any) -> None:
        if isinstance(data, pa.RecordBatchReader):
            raise InputError("a RecordBatchReader can be read only once; pass its read_all()")
        self._data = data
        # The first stream is kept for its rows, in case the producer has only one to give.
        self._unread: pa.RecordBatchReader | None = _stream(data)
        self._schema = self._unread.schema
        self.names = self._schema.names
        self._times = Counter(self.names)

    def kind(self, column: str) -> Kind:
        if self._times[column] > 1:
            raise InputError(f"more than one column is called {column!r}")
        return kind_of_type(self._schema.field(column).type)

    def hints(self, column: str) -> Hints:
        """As a pandas Categorical, where the rows are at hand to give the order."""
        if self._times[column] > 1 or self.kind(column) in ("date", "other"):
            return Hints()
        arrow_type = self._schema.field(column).type
        if not pa.types.is_dictionary(arrow_type):
            return Hints()
        order = None
        if arrow_type.ordered and isinstance(self._data, pa.Table):
            chunks = self._data[column].chunks
            order = [plain(value) for chunk in chunks for value in values_of(chunk.dictionary)]
        return Hints(is_categorical=True, order=order)

    def scan(self, scan: Scan) -> States:
        with column_mapper(getattr(self._data, "num_rows", _BATCH_ROWS)) as mapper:
            return scan.run(map(columns_of, self._tables(scan.columns)), mapper)

    def transform(self, transform: Transform) -> Any:
        for name in transform.kept:
            self.kind(name)
        kept = pa.schema(map(self._schema.field, transform.kept))
        work = transform.work(kept)
        with column_mapper(getattr(self._data, "num_rows", _BATCH_ROWS)) as mapper:
            parts = [work.apply(table, mapper) for table in self._tables(transform.columns)]
        return pa.concat_tables(parts or [work.schema.empty_table()])

    def _tables(self, names: list[str]) -> Iterator[pa.Table]:
        if isinstance(self._data, pa.Table):
            table = self._data.select(names)
            return (table.slice(start, _BATCH_ROWS) for start in range(0, len(table), _BATCH_ROWS))
        batches, self._unread = self._unread or _stream(self._data), None
        pieces = (
            batch.select(names).slice(start, _BATCH_ROWS)
            for batch in batches
            for start in range(0, len(batch), _BATCH_ROWS)
        )
        return gather(pieces, _BATCH_ROWS)


class PolarsSource(ArrowSource):
    name = "Polars DataFrame"

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        super().__init__(frame.to_arrow())

    def transform(self, transform: Transform) -> Any:
        """The kept columns never leave Polars, so their types stay exactly as they are."""
        names = transform.names
        added = super().transform(Transform(transform.variables, transform.encode, [], False))
        added = type(self._frame)(added.rename_columns(names))
        return self._frame[transform.kept].hstack(added) if transform.kept else added


def _stream(data: Any) -> pa.RecordBatchReader:
    try:
        return (
            data.to_reader()
            if isinstance(data, pa.Table)
            else pa.RecordBatchReader.from_stream(data)
        )
    except pa.ArrowInvalid as error:
        raise InputError(f"data should be a table of named columns: {error}") from None
