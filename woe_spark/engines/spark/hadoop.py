"""Files on any Hadoop file system, with Spark's own connectors and credentials."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pyspark.errors import PySparkException

from woe_spark.engines.spark.internals import hadoop_path_class, hadoop_settings
from woe_spark.kernel.errors import InputError, cause_of
from woe_spark.storage.location import ArrowLocation, Content, Location, pieces_of


def hadoop_location(spark: Any, path: str) -> Location:
    """A path as Spark reads it: without a scheme, it is on the default file system."""
    make_path = hadoop_path_class(spark)
    try:
        with _as_os_error():
            system = make_path(path).getFileSystem(hadoop_settings(spark))
            uri = system.makeQualified(make_path(path)).toString()
    except OSError as error:
        raise InputError(f"cannot reach {path}: {error}") from None
    # Hadoop would leave checksum files beside local ones, which break once those are edited.
    return (
        ArrowLocation.local(path)
        if uri.startswith("file:")
        else HadoopLocation(uri, system, make_path)
    )


@contextmanager
def _as_os_error() -> Iterator[None]:
    from py4j.protocol import Py4JJavaError  # which a Connect-only install lacks

    try:
        yield
    except (Py4JJavaError, PySparkException) as error:
        is_absent = "java.io.FileNotFoundException" in str(error)
        raise (FileNotFoundError if is_absent else OSError)(cause_of(error)) from None


class HadoopLocation(Location):
    def __init__(self, uri: str, system: Any, make_path: Any) -> None:
        self.uri, self._system, self._make_path = uri, system, make_path
        self._path = make_path(uri)

    def _at(self, uri: str) -> "HadoopLocation":
        return HadoopLocation(uri, self._system, self._make_path)

    @_as_os_error()
    def resolved(self) -> str:
        if self._path.isRoot():
            return self.uri
        if not self.exists():
            return f"{self.parent.resolved().rstrip('/')}/{self.name}"
        uri = self._system.resolvePath(self._path).toString()
        return ArrowLocation.local(uri).uri if uri.startswith("file:") else uri

    @_as_os_error()
    def exists(self) -> bool:
        return self._system.exists(self._path)

    @_as_os_error()
    def names(self) -> list[str] | None:
        if not self._system.isDirectory(self._path):
            return None
        return [status.getPath().getName() for status in self._system.listStatus(self._path)]

    # Through a local file, because py4j sends bytes slowly, as text.
    @_as_os_error()
    def read(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "copy")
            self._system.copyToLocalFile(False, self._path, self._make_path(f"file:{copy}"), True)
            return copy.read_bytes()

    @_as_os_error()
    def write(self, content: Content) -> None:
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "copy")
            with copy.open("wb") as file:
                file.writelines(pieces_of(content))
            self._system.copyFromLocalFile(False, True, self._make_path(f"file:{copy}"), self._path)

    def modified(self) -> float | None:
        try:
            with _as_os_error():
                return self._system.getFileStatus(self._path).getModificationTime() / 1000
        except FileNotFoundError:
            return None

    @_as_os_error()
    def take_access_from(self, other: Location) -> None:
        theirs = self._system.getFileStatus(self._make_path(other.uri))
        self._system.setPermission(self._path, theirs.getPermission())
        if theirs.getGroup() != self._system.getFileStatus(self._path).getGroup():
            self._system.setOwner(self._path, None, theirs.getGroup())

    @_as_os_error()
    def make_folder(self) -> None:
        if not self._system.mkdirs(self._path):
            raise OSError(f"cannot create {self}")

    @_as_os_error()
    def rename(self, to: Location) -> None:
        # Hadoop does not replace a file, and would move this inside an existing folder.
        if self.names() is None and to.exists() and to.names() is None:
            to.delete()
        if to.exists() or not self._system.rename(self._path, self._make_path(to.uri)):
            raise OSError(f"cannot rename {self} to {to}")

    @_as_os_error()
    def delete(self) -> None:
        if self.exists() and not self._system.delete(self._path, True):
            raise OSError(f"cannot delete {self}")
