"""The rows that Spark picked from each file, and the values that it worked out for them."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

PIECES_DDL = "file string, size long, first long, last long, mask binary, sent binary"
_PIECES = pa.schema(
    {"file": pa.string(), "size": pa.int64(), "first": pa.int64(), "last": pa.int64()}
    | {"mask": pa.binary(), "sent": pa.binary()}
)
_PIECE_BITS = 17  # a piece spans at most 2 ** 17 rows of its file


class Piece(NamedTuple):
    """`mask` has a bit for each row from `first` to `last`. `sent` has a row for each bit that is set."""

    first: int
    last: int
    mask: bytes
    sent: bytes

    @classmethod
    def of(cls, first: int, last: int, bits: bytes, sent: bytes = b"") -> "Piece":
        return cls(first, last, pa.compress(bits, "zstd", asbytes=True), sent)

    def picked(self) -> NDArray[np.bool_]:
        span = self.last - self.first + 1
        bits = np.frombuffer(pa.decompress(self.mask, -(-span // 8), "zstd"), np.uint8)
        return np.unpackbits(bits, count=span, bitorder="little").view(np.bool_)

    def values(self) -> pa.Table:
        return pa.ipc.open_stream(self.sent).read_all()


@dataclass(frozen=True)
class Picks:
    """What is wanted of a file of `size` bytes: the rows in the ascending `pieces`.

    If it `is_whole`, every row is wanted, and has the values that were sent for the first.
    """

    size: int
    pieces: Sequence[Piece] = ()
    is_whole: bool = True

    def touches(self, start: int, stop: int) -> bool:
        return self.is_whole or bool(self._within(start, stop))

    def mask(self, start: int, stop: int) -> NDArray[np.bool_]:
        mask = np.full(stop - start, self.is_whole)
        for piece in () if self.is_whole else self._within(start, stop):
            picked = piece.picked()[max(start - piece.first, 0) : stop - piece.first]
            mask[max(piece.first - start, 0) :][: len(picked)] = picked
        return mask

    def sent(self, start: int, stop: int, names: Sequence[str]) -> list[pa.Array]:
        """These columns, for the picked rows in the range. There must be some."""
        if self.is_whole:
            first = self.pieces[0].values()
            return [pa.repeat(first[name][0], stop - start) for name in names]
        parts = []
        for piece in self._within(start, stop):
            picked = piece.picked()[: stop - piece.first]
            before = np.count_nonzero(picked[: max(start - piece.first, 0)])
            parts.append(piece.values()[before : np.count_nonzero(picked)])
        joined = pa.concat_tables(parts)
        return [joined[name].combine_chunks() for name in names]

    def _within(self, start: int, stop: int) -> Sequence[Piece]:
        first = bisect_left(self.pieces, start, key=lambda piece: piece.last)
        return self.pieces[first : bisect_left(self.pieces, stop, key=lambda piece: piece.first)]


def pack_pieces(
    names: Sequence[str], most_bytes: int, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """From rows of a file, its size, a row index and the columns `names`, to rows of PIECES_DDL."""
    return within(most_bytes, _pieces(names, batches))


def _pieces(names: Sequence[str], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for (file, size, _), runs in groupby(_runs(batches), key=lambda run: run[0]):
        rows = pa.Table.from_batches([run for _, run in runs])
        indices = rows.column(0).to_numpy()
        # A file that is listed twice starts again. The driver sees that from its pieces.
        edges = [0, *(np.flatnonzero(np.diff(indices) <= 0) + 1).tolist(), len(indices)]
        for start, stop in pairwise(edges):
            sent = pa.table(rows[start:stop].columns[1:], names)
            piece = _piece(indices[start:stop], sent)
            yield pa.record_batch([[value] for value in (file, size, *piece)], schema=_PIECES)


def within(most_bytes: int, pieces: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The pieces; or, once they are too many, a row of nulls that says so."""
    for batch in pieces:
        most_bytes -= batch.nbytes
        if most_bytes < 0:
            yield pa.RecordBatch.from_pylist([{}], _PIECES)
            return
        yield batch


def _runs(
    batches: Iterable[pa.RecordBatch],
) -> Iterator[tuple[tuple[str, int, int], pa.RecordBatch]]:
    """Runs of rows that belong in one piece, less the columns that name their file."""
    for batch in filter(len, batches):
        files, sizes, indices = batch.columns[:3]
        blocks = indices.to_numpy() >> _PIECE_BITS
        other_file = pc.not_equal(files[1:], files[:-1]).to_numpy(zero_copy_only=False)
        edges = [0, *(np.flatnonzero(other_file | (np.diff(blocks) != 0)) + 1).tolist(), len(batch)]
        rest = batch.select(range(2, batch.num_columns))
        for start, stop in pairwise(edges):
            yield (files[start].as_py(), sizes[start].as_py(), blocks[start]), rest[start:stop]


def _piece(indices: NDArray[np.int64], sent: pa.Table) -> Piece:
    first, last = int(indices[0]), int(indices[-1])
    picked = np.zeros(last - first + 1, np.bool_)
    picked[indices - first] = True
    sink = pa.BufferOutputStream()
    if sent.num_columns:
        options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
        with pa.ipc.new_stream(sink, sent.schema, options=options) as stream:
            stream.write_table(sent.combine_chunks())
    bits = np.packbits(picked, bitorder="little")
    return Piece.of(first, last, bits.tobytes(), sink.getvalue().to_pybytes())
