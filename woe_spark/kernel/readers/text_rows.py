"""Any bytes as the rows of Spark's text format, which reads and writes on every Hadoop file system.

It parts rows at a separator of our choice, and leaves their bytes alone. So a Parquet file streams
through the JVM in small rows, where `binaryFile` would need about ten times its size in heap.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc

# Every Parquet page has these bytes in its header, so no row is much longer than a page.
READ_SEPARATOR = "\x15\x00"
# Spark puts one after the last row too, and every Parquet file ends in PAR1.
WRITE_SEPARATOR = "1"
_ROW_BYTES = 1 << 20


def joined_files(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[str, pa.Buffer]]:
    """Whole files, from rows of a file's URI, its size, and its next bytes."""
    for (uri, size), runs in groupby(_runs(batches), key=lambda run: run[0]):
        content = pa.allocate_buffer(size + len(READ_SEPARATOR))
        writer = pa.FixedSizeBufferWriter(content)
        for _, piece in runs:
            writer.write(piece)
            writer.write(READ_SEPARATOR.encode())
        yield uri, content[: writer.tell() - len(READ_SEPARATOR)]


def _runs(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[tuple[str, int], pa.Buffer]]:
    separator = pa.scalar(READ_SEPARATOR.encode())
    for batch in batches:
        uris, sizes, rows = batch.columns
        runs, start = pc.run_end_encode(uris), 0
        for uri, stop in zip(runs.values.to_pylist(), runs.run_ends.to_pylist()):
            lines = rows[start:stop].cast(pa.binary())
            joined = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), separator)
            yield (uri, sizes[start].as_py()), joined[0].as_buffer()
            start = stop


def as_rows(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The rows from which Spark's writer makes these bytes again. They must end in its separator."""
    separator, rest = WRITE_SEPARATOR.encode(), b""
    for piece in pieces:
        for start in range(0, len(piece), _ROW_BYTES):
            row, found, rest = (rest + piece[start : start + _ROW_BYTES]).rpartition(separator)
            if found:
                yield row
