"""A path on some file system, with the few operations that outputs need."""

import os
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow as pa
from pyarrow import fs

from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.files import remote_path

Content = bytes | Iterable[bytes]


def is_remote(path: str) -> bool:
    return bool(re.match(r"(?!file:)[a-z][a-z0-9+.-]+:/", path))


def pieces_of(content: Content) -> Iterable[bytes]:
    return [content] if isinstance(content, bytes) else content


class Location(ABC):
    """`uri` is absolute, has a scheme and is not percent-encoded, as Spark takes paths."""

    uri: str

    def __str__(self) -> str:
        return self.uri.removeprefix("file:")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Location) and other.uri == self.uri

    def __hash__(self) -> int:
        return hash(self.uri)

    def __truediv__(self, name: str) -> "Location":
        return self._at(f"{self.uri.rstrip('/')}/{name}")

    @property
    def name(self) -> str:
        return self.uri.rpartition("/")[2]

    @property
    def parent(self) -> "Location":
        above = self.uri.rpartition("/")[0]
        return self._at(above if urlsplit(above).path else above + "/")

    @property
    def renames_folders(self) -> bool:
        """Whether a folder is known to move in one step."""
        return self.uri.startswith(("file:", "hdfs:"))

    def resolved(self) -> str:
        """The URI with links and mounts followed, to compare with another."""
        return self.uri

    @abstractmethod
    def _at(self, uri: str) -> "Location": ...

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def names(self) -> list[str] | None:
        """What a folder holds; None if this is no folder."""

    @abstractmethod
    def read(self) -> bytes: ...

    @abstractmethod
    def write(self, content: Content) -> None: ...

    @abstractmethod
    def modified(self) -> float | None:
        """In seconds, by the file system's clock; None if there is no such file."""

    @abstractmethod
    def take_access_from(self, other: "Location") -> None:
        """Take the group and permissions of another file or folder on this file system."""

    @abstractmethod
    def make_folder(self) -> None: ...

    @abstractmethod
    def rename(self, to: "Location") -> None: ...

    @abstractmethod
    def delete(self) -> None:
        """Delete a file, or a folder and all that it holds, if it is there."""


class ArrowLocation(Location):
    """Local files; and other URIs, with pyarrow's credentials, when there is no JVM to ask."""

    def __init__(self, uri: str, system: fs.FileSystem, path: str) -> None:
        self.uri, self._system, self._path = uri, system, path

    @classmethod
    def local(cls, path: str) -> "ArrowLocation":
        if not path:
            raise InputError("a path cannot be empty")
        path = "/" + path.removeprefix("file:").lstrip("/") if path.startswith("file:") else path
        absolute = Path(path).expanduser().resolve()
        return cls(f"file:{absolute}", fs.LocalFileSystem(), str(absolute))

    @classmethod
    def remote(cls, uri: str) -> "ArrowLocation":
        try:
            system, path = remote_path(uri)
        except (pa.ArrowException, OSError) as error:
            raise InputError(
                f"cannot reach {uri} without a classic Spark session ({error}); "
                "use a local or mounted path"
            ) from None
        # A query holds settings, and perhaps a key, which are in `system` now.
        return cls(uri.partition("?")[0].rstrip("/"), system, path.rstrip("/"))

    def _at(self, uri: str) -> "ArrowLocation":
        """`uri` is this one with a name added or taken away, and pyarrow's path follows it."""
        mine, path = self.uri.rstrip("/"), self._path.rstrip("/")
        if len(uri) > len(mine) + 1:
            return ArrowLocation(uri, self._system, path + uri[len(mine) :])
        return ArrowLocation(uri, self._system, path.rpartition("/")[0] or "/")

    def exists(self) -> bool:
        return self._system.get_file_info(self._path).type != fs.FileType.NotFound

    def names(self) -> list[str] | None:
        if self._system.get_file_info(self._path).type != fs.FileType.Directory:
            return None
        return [info.base_name for info in self._system.get_file_info(fs.FileSelector(self._path))]

    def read(self) -> bytes:
        with self._system.open_input_file(self._path) as file:
            return file.read()

    def write(self, content: Content) -> None:
        with self._system.open_output_stream(self._path, compression=None) as file:
            for piece in pieces_of(content):
                file.write(piece)

    def modified(self) -> float | None:
        moment = self._system.get_file_info(self._path).mtime
        return moment and moment.timestamp()

    def take_access_from(self, other: Location) -> None:
        if self._system.type_name != "local":
            return
        shutil.copystat(str(other), self._path)
        os.utime(self._path)
        theirs, mine = Path(str(other)).stat(), Path(self._path)
        if theirs.st_gid != mine.stat().st_gid:
            try:
                os.chown(mine, -1, theirs.st_gid)
            except PermissionError:
                mine.chmod(theirs.st_mode & ~0o070)  # or another group would gain the access

    def make_folder(self) -> None:
        self._system.create_dir(self._path)

    def rename(self, to: Location) -> None:
        assert isinstance(to, ArrowLocation)
        self._system.move(self._path, to._path)

    def delete(self) -> None:
        found = self._system.get_file_info(self._path).type
        if found == fs.FileType.Directory:
            self._system.delete_dir(self._path)
        elif found == fs.FileType.File:
            self._system.delete_file(self._path)
