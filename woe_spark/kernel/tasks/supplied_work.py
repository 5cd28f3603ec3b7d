"""Tasks that decode Parquet files whose bytes Spark supplies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from woe_spark.kernel.aggregates.scan import Scan, States, add_states, columns_of
from woe_spark.kernel.readers.as_spark import AsSpark
from woe_spark.kernel.readers.batches import batch_rows, gather
from woe_spark.kernel.readers.files import shown
from woe_spark.kernel.readers.parquet import LeaveToSpark, Share, leaving_bad_text
from woe_spark.kernel.readers.text_rows import joined_files
from woe_spark.kernel.tasks.parquet_work import column_groups
from woe_spark.kernel.tasks.running import Batches

_HELD_BYTES = 160 << 20  # small files are held together, so that their rows make large batches
_LEAST_SHARE_NEEDED = 0.1
_SMALL_FILE_BYTES = 8 << 20

Held = list[tuple[str, pa.Buffer]]


@dataclass(frozen=True)
class SuppliedFiles:
    reader: AsSpark

    def tables(self, names: Sequence[str], batches: Batches) -> Iterator[pa.Table]:
        for files in self._held(names, batches):
            yield from self._decode(files, names)

    def count(self, scan: Scan, batches: Batches) -> States:
        total: States = {}
        for files in self._held(scan.columns, batches):
            for part in scan.split(column_groups(scan)):
                with leaving_bad_text():
                    add_states(total, part.run(map(columns_of, self._decode(files, part.columns))))
        return total

    def _decode(self, files: Held, names: Sequence[str]) -> Iterator[pa.Table]:
        share = Share(0, 1, batch_rows(len(names)))
        pieces = (
            piece
            for uri, content in files
            for piece in self.reader(uri, pa.BufferReader(content), names, share)
        )
        return gather(pieces, share.batch_rows)

    def _held(self, names: Sequence[str], batches: Batches) -> Iterator[Held]:
        held: Held = []
        for index, (uri, content) in enumerate(joined_files(batches)):
            if uri not in self.reader.files:
                raise LeaveToSpark(f"Spark has two names for {shown(uri)}")
            if index == 0 and content.size > _SMALL_FILE_BYTES:
                self._require_gain(uri, content, names)
            held.append((uri, content))
            if sum(content.size for _, content in held) > _HELD_BYTES:
                del content
                yield held
                held.clear()
        yield held

    def _require_gain(self, uri: str, content: pa.Buffer, names: Sequence[str]) -> None:
        share = self.reader.share_needed(uri, pa.BufferReader(content), names)
        if share < _LEAST_SHARE_NEEDED:
            raise LeaveToSpark(f"it needs only {share:.0%} of the bytes of {shown(uri)}")
