"""Decode a Parquet file in Spark's place, wherever that must give what Spark's reader gives."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate, groupby

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.files import shown
from woe_spark.kernel.readers.parquet import LeaveToSpark, Share, damaged, decode_conformed
from woe_spark.kernel.readers.parquet_schema import plain_schema
from woe_spark.kernel.readers.picks import Picks

# Spark may move anything earlier to another calendar, by its settings and by who wrote the file.
_SAME_CALENDAR = datetime(1900, 1, 2)


@dataclass(frozen=True)
class AsSpark:
    """`stored` gives columns their names in the files, and their types. Spark has sent any others."""

    stored: Mapping[str, pa.Field]
    files: Mapping[str, Picks]

    def __call__(
        self, uri: str, file: pa.NativeFile, names: Sequence[str], share: Share
    ) -> Iterator[pa.RecordBatch]:
        with _leaving_trouble(uri):
            yield from self._read(uri, file, names, share)

    def share_needed(self, uri: str, file: pa.NativeFile, names: Sequence[str]) -> float:
        """The share of a file's bytes that Spark's reader would fetch, by its first wanted row group."""
        with _leaving_trouble(uri):
            metadata = pq.read_metadata(file)
        wanted = {self.stored[name].name.lower() for name in names if name in self.stored}
        groups = [group for group, _ in self._groups(uri, metadata, Share(0, 1, 0))]
        if not groups:
            return 1
        chunks = list(map(metadata.row_group(groups[0]).column, range(metadata.num_columns)))
        needed = sum(c.total_compressed_size for c in chunks if c.path_in_schema.lower() in wanted)
        total = sum(chunk.total_compressed_size for chunk in chunks)
        return needed / max(total, 1) * len(groups) / metadata.num_row_groups

    def _read(
        self, uri: str, file: pa.NativeFile, names: Sequence[str], share: Share
    ) -> Iterator[pa.RecordBatch]:
        picks = self.files[uri]
        if file.size() != picks.size:
            raise LeaveToSpark("it has changed since Spark listed it")
        metadata = pq.read_metadata(file)
        decoded = [name for name in names if name in self.stored]
        sent = [name for name in names if name not in self.stored]
        fields = [self.stored[name] for name in decoded]
        _require_types(plain_schema(uri, metadata), fields)
        groups = self._groups(uri, metadata, share)
        # Neighbouring row groups are decoded together, since they may be small.
        for _, run in groupby(enumerate(groups), key=lambda item: item[1][0] - item[0]):
            numbers, starts = zip(*(group for _, group in run))
            stop = starts[0]
            for size, columns in decode_conformed(
                file, metadata, fields, numbers, share.batch_rows
            ):
                start, stop = stop, stop + size
                mask = picks.mask(start, stop)
                if not mask.any():
                    continue
                if columns and not mask.all():
                    columns = pa.record_batch(columns, decoded).filter(mask).columns
                _require_recent(decoded, columns)
                columns += picks.sent(start, stop, sent) if sent else []
                yield pa.record_batch(columns, [*decoded, *sent])

    def _groups(self, uri: str, metadata: pq.FileMetaData, share: Share) -> list[tuple[int, int]]:
        """The share's row groups that hold picked rows, each with the index of its first row."""
        sizes = (metadata.row_group(group).num_rows for group in range(metadata.num_row_groups))
        edges = [0, *accumulate(sizes)]
        return [
            (group, edges[group])
            for group in share.groups(metadata)
            if self.files[uri].touches(edges[group], edges[group + 1])
        ]


@contextmanager
def _leaving_trouble(uri: str) -> Iterator[None]:
    """Spark may well read what pyarrow cannot, such as an encrypted file. But it skips checksums."""
    try:
        yield
    except (OSError, pa.ArrowException, InputError, LeaveToSpark) as error:
        if "page integrity" in str(error):
            raise damaged(uri, error) from None
        raise LeaveToSpark(f"{shown(uri)}: {error}") from None


def _require_types(found: pa.Schema, fields: Sequence[pa.Field]) -> None:
    """A column that a file lacks is null, for Spark too."""
    types = dict(zip(map(str.lower, found.names), found.types))
    for field in fields:
        if (stored := types.get(field.name.lower(), field.type)) != field.type:
            raise LeaveToSpark(f"column {field.name!r} is stored as {stored}, not {field.type}")


def _require_recent(names: Sequence[str], columns: Sequence[pa.Array]) -> None:
    for name, column in zip(names, columns):
        if pa.types.is_temporal(column.type):
            earliest = pa.scalar(_SAME_CALENDAR).cast(column.type)
            if pc.less(pc.min(column), earliest).as_py():
                raise LeaveToSpark(f"column {name!r} holds a date before 1900")
