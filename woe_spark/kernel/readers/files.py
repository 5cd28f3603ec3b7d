"""Open the files that an engine listed."""

import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from urllib.parse import unquote, urlsplit

import pyarrow as pa
from pyarrow import fs

from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.hadoop_codecs import unpacked

CHUNK_BYTES = 16 << 20


def path_of(uri: str) -> str:
    """The plain path in a percent-encoded URI."""
    return unquote(urlsplit(uri).path)


def shown(uri: str) -> str:
    return path_of(uri) if uri.startswith("file:") else unquote(uri)


def partition_values(uri: str) -> dict[str, str]:
    """The `name=value` folders above a file."""
    pairs = (folder.partition("=") for folder in path_of(uri).split("/")[:-1])
    return {
        unquote(name): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, equals, value in pairs
        if equals
    }


def arrow_path(uri: str) -> tuple[fs.FileSystem, str]:
    if uri.startswith("file:"):
        return fs.LocalFileSystem(), path_of(uri)
    return remote_path(uri)


def remote_path(uri: str) -> tuple[fs.FileSystem, str]:
    """The path is not always the URI's own: on Azure, the container comes before it."""
    return fs.FileSystem.from_uri(uri.replace("s3a://", "s3://", 1))


def open_file(uri: str) -> pa.NativeFile:
    system, path = arrow_path(uri)
    return system.open_input_file(path)


def read_chunks(uri: str) -> Iterator[bytes]:
    """A file's bytes, unpacked if its name says that it is compressed."""
    system, path = arrow_path(uri)
    try:
        with system.open_input_file(path) as file, system.open_input_stream(path) as stream:
            pieces = unpacked(path, file)
            yield from (
                iter(partial(stream.read, CHUNK_BYTES), b"")
                if pieces is None
                else in_chunks(pieces)
            )
    except (OSError, zlib.error) as error:
        if not uri.startswith("file:"):
            raise  # It may be the network, and worth another try.
        raise InputError(f"cannot read {shown(uri)}: {error}") from None


def in_chunks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Small pieces, joined. The last chunk is empty only if all are."""
    held = bytearray()
    for piece in pieces:
        if len(held) >= CHUNK_BYTES and piece:
            yield bytes(held)
            held.clear()
        held += piece
    yield bytes(held)
