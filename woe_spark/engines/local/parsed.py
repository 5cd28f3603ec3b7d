"""Keep what the first pass over a large CSV file has parsed, so that the scans need not parse it again."""

import shutil
import tempfile
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterator, Mapping

import pyarrow as pa

from woe_spark.kernel.readers.csv_types import convert, converts

_LEAST_CSV_BYTES = 32 << 20
_SHARE_OF_FREE_SPACE = 0.25


class Parsed:
    """Columns of text or plain numbers, in a temporary file that has no name and ends with the process."""

    def __init__(self, most_bytes: float) -> None:
        self._file, self._lock = tempfile.TemporaryFile(buffering=0), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._most_bytes, self._is_whole = most_bytes, True
        self._spans: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self._types: dict[str, set[pa.DataType]] = defaultdict(set)

    @classmethod
    def if_worthwhile(cls, csv_bytes: float) -> "Parsed | None":
        if csv_bytes < _LEAST_CSV_BYTES:
            return None
        try:
            room = shutil.disk_usage(tempfile.gettempdir()).free * _SHARE_OF_FREE_SPACE
            return cls(room) if csv_bytes < room else None
        except OSError:
            return None

    def keep(self, task: int, columns: Mapping[str, pa.Array]) -> None:
        if not self._is_whole:
            return
        batch, sink = pa.record_batch(dict(columns)), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as stream:
            stream.write_batch(batch)
        content = sink.getvalue()
        with self._lock:
            start = self._file.tell()
            try:
                fits = start + content.size < self._most_bytes
                self._is_whole &= fits and self._file.write(content) == content.size
            except OSError:
                self._is_whole = False
            if not self._is_whole:
                self._file.truncate(0)
            self._spans[task].append((start, content.size))
            for name, column in columns.items():
                self._types[name].add(column.type)

    def serves(self, readings: Mapping[str, str]) -> bool:
        """A column that looked like numbers at first may have turned out to be text."""
        return self._is_whole and all(
            converts(kept, reading)
            for name, reading in readings.items()
            for kept in self._types[name]
        )

    def batches(self, task: int, readings: Mapping[str, str]) -> Iterator[pa.RecordBatch]:
        for start, size in self._spans[task]:
            with self._lock:
                self._file.seek(start)
                content = self._file.read(size)
            batch = pa.ipc.open_stream(content).read_next_batch()
            yield pa.record_batch(
                {name: convert(batch[name], way) for name, way in readings.items()}
            )
