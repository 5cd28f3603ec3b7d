"""Open the files that Spark listed."""

from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

import pyarrow as pa
from pyarrow import fs

CHUNK_BYTES = 16 << 20
_LZ4_FRAME = b"\x04\x22\x4d\x18"


def path_of(uri: str) -> str:
    """The plain path in one of Spark's percent-encoded URIs."""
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


def read_chunks(uri: str) -> Iterator[bytes]:
    """A file's bytes, unpacked if its name says that it is compressed."""
    system, path = arrow_path(uri)
    stream: pa.NativeFile
    with system.open_input_stream(path) as stream:
        while chunk := stream.read(CHUNK_BYTES):
            yield chunk


def needs_hadoop(uri: str) -> bool:
    """Whether a file is compressed in one of Hadoop's own layouts, which pyarrow cannot unpack."""
    if not uri.endswith(".lz4"):
        return uri.endswith((".snappy", ".deflate"))
    system, path = arrow_path(uri)
    try:
        with system.open_input_file(path) as file:
            return file.read(len(_LZ4_FRAME)) != _LZ4_FRAME
    except OSError:
        return True
