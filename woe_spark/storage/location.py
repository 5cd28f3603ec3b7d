"""A path on some file system, with the few operations that outputs need."""

from abc import ABC, abstractmethod
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow as pa
from pyarrow import fs

from woe_spark.errors import InputError


class Location(ABC):
    """`uri` is absolute, has a scheme and is not percent-encoded, as Spark takes paths."""

    uri: str

    def __str__(self) -> str:
        return self.uri.removeprefix("file:")

    def __truediv__(self, name: str) -> "Location":
        return self._at(f"{self.uri.rstrip('/')}/{name}")

    @property
    def name(self) -> str:
        return self.uri.rpartition("/")[2]

    @property
    def parent(self) -> "Location":
        above = self.uri.rpartition("/")[0]
        return self._at(above if urlsplit(above).path else above + "/")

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
    def write(self, content: bytes) -> None: ...

    @abstractmethod
    def make_folder(self) -> None: ...

    @abstractmethod
    def rename(self, to: "Location") -> None: ...

    @abstractmethod
    def delete(self) -> None:
        """Delete a folder and all that it holds."""


class ArrowLocation(Location):
    """Local files; and other URIs, with pyarrow's credentials, when there is no JVM to ask."""

    def __init__(self, uri: str, system: fs.FileSystem) -> None:
        self.uri, self._system = uri, system

    @classmethod
    def local(cls, path: str) -> "ArrowLocation":
        path = "/" + path.removeprefix("file:").lstrip("/") if path.startswith("file:") else path
        return cls(f"file:{Path(path).expanduser().resolve()}", fs.LocalFileSystem())

    @classmethod
    def remote(cls, uri: str) -> "ArrowLocation":
        try:
            system, _ = fs.FileSystem.from_uri(uri.replace("s3a://", "s3://", 1))
        except (pa.ArrowException, OSError) as error:
            raise InputError(
                f"cannot reach {uri} without a classic Spark session ({error}); "
                "use a local or mounted path"
            ) from None
        return cls(uri.rstrip("/"), system)

    @property
    def _path(self) -> str:
        rest = self.uri.partition(":")[2]
        if self._system.type_name == "hdfs":
            return urlsplit(self.uri).path
        return rest if self._system.type_name == "local" else rest.lstrip("/")

    def _at(self, uri: str) -> "ArrowLocation":
        return ArrowLocation(uri, self._system)

    def exists(self) -> bool:
        return self._system.get_file_info(self._path).type != fs.FileType.NotFound

    def names(self) -> list[str] | None:
        if self._system.get_file_info(self._path).type != fs.FileType.Directory:
            return None
        return [info.base_name for info in self._system.get_file_info(fs.FileSelector(self._path))]

    def read(self) -> bytes:
        with self._system.open_input_file(self._path) as file:
            return file.read()

    def write(self, content: bytes) -> None:
        with self._system.open_output_stream(self._path, compression=None) as file:
            file.write(content)

    def make_folder(self) -> None:
        self._system.create_dir(self._path)

    def rename(self, to: Location) -> None:
        names = self.names()
        if names is None or self._system.type_name in ("local", "hdfs"):
            self._system.move(self._path, self._at(to.uri)._path)
            return
        # An object store moves only files.
        for name in names:
            (self / name).rename(to / name)
        self.delete()

    def delete(self) -> None:
        self._system.delete_dir(self._path)
