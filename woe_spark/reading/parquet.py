"""Decode Parquet row groups directly, wherever that must give what Spark's reader gives."""

from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from woe_spark.bins.values import Kind, kind_of_type
from woe_spark.reading.files import arrow_path, shown


class LeaveToSpark(Exception):
    """The files are ones that only Spark should read."""


def read_parquet(
    uris: Sequence[str], kinds: Mapping[str, Kind], part: int, parts: int, rows: int
) -> Iterator[pa.Table | pa.RecordBatch]:
    """The columns in `kinds`, from one of every `parts` row groups of each file."""
    texts = [name for name, kind in kinds.items() if kind == "text"]
    for uri in uris:
        try:
            system, path = arrow_path(uri)
            with system.open_input_file(path) as file:
                if file.size():
                    reader = pq.ParquetFile(file, read_dictionary=texts, pre_buffer=False)
                    yield from _read(reader, kinds, range(part, reader.num_row_groups, parts), rows)
        except (OSError, KeyError, pa.ArrowException, LeaveToSpark) as error:
            raise LeaveToSpark(f"{shown(uri)}: {error}") from None


def _read(
    reader: pq.ParquetFile, kinds: Mapping[str, Kind], groups: range, rows: int
) -> Iterator[pa.RecordBatch]:
    names, checked = list(kinds), None
    if not groups:
        return
    for batch in reader.iter_batches(rows, list(groups), names, use_threads=False):
        if checked is None:
            checked = dict(zip(batch.schema.names, map(kind_of_type, batch.schema.types)))
            if differing := [name for name in names if checked.get(name) != kinds[name]]:
                raise LeaveToSpark(f"column {differing[0]!r} is absent or has another type")
        yield batch
