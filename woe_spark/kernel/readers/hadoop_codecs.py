"""Unpack text files in Hadoop's own layouts, which pyarrow does not know."""

import zlib
from collections.abc import Iterator

import pyarrow as pa

_LZ4_FRAME = b"\x04\x22\x4d\x18"
_MOST_LZ4_BYTES = 261_100  # what Hadoop's default buffer packs at once
_PIECE_BYTES = 1 << 20


def unpacked(path: str, file: pa.NativeFile) -> Iterator[bytes] | None:
    """A file's bytes in pieces; None if it is in no such layout."""
    if path.endswith(".deflate"):
        return _inflated(file)
    if path.endswith(".snappy"):
        return _blocks(file, "snappy")
    if path.endswith(".lz4") and file.read(len(_LZ4_FRAME)) != _LZ4_FRAME:
        file.seek(0)
        return _blocks(file, "lz4_raw")
    return None


def _inflated(file: pa.NativeFile) -> Iterator[bytes]:
    inflater, pending = zlib.decompressobj(), b""
    while not inflater.eof:
        pending = pending or file.read(_PIECE_BYTES)
        piece = inflater.decompress(pending, _PIECE_BYTES)
        if not (pending or piece or inflater.eof):
            raise OSError("the compressed data ends early")
        pending = inflater.unconsumed_tail
        yield piece


def _blocks(file: pa.NativeFile, codec: str) -> Iterator[bytes]:
    """A block is its unpacked length, then packed chunks, each after its own length."""
    while head := file.read(4):
        left = int.from_bytes(head)
        while left > 0:
            chunk = file.read(int.from_bytes(file.read(4)))
            size = _snappy_size(chunk) if codec == "snappy" else min(left, _MOST_LZ4_BYTES)
            if not 0 < size <= left:
                raise OSError(f"it is not in Hadoop's {codec} layout, or it ends early")
            yield pa.decompress(chunk, size, codec, asbytes=True)
            left -= size


def _snappy_size(chunk: bytes) -> int:
    """A chunk starts with its unpacked length, seven bits to a byte."""
    size = 0
    for place, byte in enumerate(chunk[:5]):
        size |= (byte & 0x7F) << (7 * place)
        if byte < 0x80:
            break
    return size
