"""Apply bins to Arrow batches, and write them as Parquet."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from woe_spark.kernel.aggregates.scan import Mapper
from woe_spark.kernel.bins.assign import assign
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.bins.points import Scoring
from woe_spark.kernel.columns.values import Floats, Ints, doubles
from woe_spark.kernel.readers.batches import reuse_memory

OUTPUT_TYPES = {"woe": pa.float64(), "bin": pa.int32(), "label": pa.string()}


@dataclass
class Written:
    """`size` is the rows that those written stand for.

    Of them, by variable: those in slots that training left empty, and those in `other`.
    """

    rows: int = 0
    size: int = 0
    untrained: Counter[str] = field(default_factory=Counter)
    other: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: "Written") -> "Written":
        return Written(
            self.rows + other.rows,
            self.size + other.size,
            self.untrained + other.untrained,
            self.other + other.other,
        )


@dataclass(frozen=True)
class FileStyle:
    footer: Mapping[str, str] = field(default_factory=dict)
    compression: str = "snappy"
    int96_timestamps: bool = False


class TransformWork:
    """The `kept` columns, then those of these `names`: one for each variable, or a card's outputs."""

    def __init__(
        self,
        variables: Sequence[Variable],
        encode: str | Scoring,
        names: Sequence[str],
        kept: pa.Schema,
        frequency: str | None = None,
    ) -> None:
        self._variables, self._kept, self._frequency = variables, kept, frequency
        if isinstance(encode, Scoring):
            self._scoring, self._outputs, added = encode, [], encode.schema
        else:
            self._outputs = [pa.array(v.outputs(encode), OUTPUT_TYPES[encode]) for v in variables]
            added = [(name, OUTPUT_TYPES[encode]) for name in names]
        self.schema = pa.schema([*kept, *added])

    def apply(
        self, rows: pa.Table, mapper: Mapper = map, written: Written | None = None
    ) -> pa.Table:
        """The transformed rows. They are counted into `written`, if that is given."""
        times = None
        if written is not None:
            if self._frequency:
                times = np.nan_to_num(doubles(rows[self._frequency], self._frequency))
            written.rows += len(rows)
            written.size += len(rows) if times is None else int(times.sum())

        def slots_of(variable: Variable) -> Ints:
            slots = assign(variable, rows[variable.column])
            if written is not None:
                written.untrained[variable.name] += _rows_in(slots, variable.untrained, times)
                written.other[variable.name] += _rows_in(slots, variable.pooled, times)
            return slots

        if self._outputs:
            added = mapper(
                lambda v, outputs: outputs.take(slots_of(v)), self._variables, self._outputs
            )
        else:
            added = self._scoring.columns(list(mapper(slots_of, self._variables)))
        kept = (rows[column.name].cast(column.type) for column in self._kept)
        return pa.table([*kept, *added], schema=self.schema)

    def write(self, tables: Iterator[pa.Table], path: str, even_if_empty: bool = False) -> Written:
        written, first = Written(), next(tables, None)
        if first is not None or even_if_empty:
            rows = tables if first is None else chain([first], tables)
            del first
            deque(self.write_in_steps(rows, path, written, FileStyle()), maxlen=0)
        return written

    def write_in_steps(
        self,
        tables: Iterable[pa.Table],
        sink: str | BinaryIO,
        written: Written,
        style: FileStyle,
    ) -> Iterator[None]:
        """Pauses after each row group, and after the end of the file."""
        reuse_memory()
        # Trying a dictionary on a column of amounts costs more than all the rest of writing it.
        repeating = [c.name for c in self._kept if not pa.types.is_floating(c.type)]
        with pq.ParquetWriter(
            sink,
            self.schema.with_metadata(style.footer),
            compression=style.compression,
            use_deprecated_int96_timestamps=style.int96_timestamps,
            use_dictionary=repeating + self.schema.names[len(self._kept) :],
            write_page_checksum=True,
            coerce_timestamps="us",
            allow_truncated_timestamps=True,
        ) as writer:
            for table in tables:
                writer.write_table(self.apply(table, written=written))
                yield
        yield


def _rows_in(slots: Ints, chosen: Sequence[bool], times: Floats | None) -> int:
    matches = (slots == slot for slot in np.flatnonzero(chosen).tolist())
    return int(
        sum(np.count_nonzero(found) if times is None else times @ found for found in matches)
    )
