"""Write an output folder so that a failed or killed run leaves the earlier one whole.

The new folder is built beside the output under a hidden name. The old one steps aside, the new
one takes its place, and its run record gets its real name. Only then is the old one deleted.
"""

import json
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from woe_spark.errors import InputError, listing
from woe_spark.storage.location import Location

TOOL = "woe_spark"
RECORD, DATASET_RECORD = "run.json", "_run.json"
_PENDING = "_woe_spark_pending.json"
_LITTER = re.compile(r"\..*\.crc|\.DS_Store|Thumbs\.db")


def read_record(folder: Location) -> dict[str, Any] | None:
    """The run record in a folder, if it is one of ours."""
    for name in (RECORD, DATASET_RECORD):
        with suppress(ValueError):
            if (folder / name).exists():
                record = json.loads((folder / name).read())
                if isinstance(record, dict) and record.get("tool") == TOOL:
                    return record
    return None


def last_whole(folder: Location) -> Location:
    """The folder; or the earlier output, if a run died while it was swapping the two."""
    aside = _aside(folder)
    if aside.exists() and (not folder.exists() or (folder / _PENDING).exists()):
        return aside
    return folder


class Output:
    def __init__(
        self,
        folder: Location,
        overwrite: bool,
        record_name: str = RECORD,
        inputs: Iterable[Location] = (),
    ) -> None:
        self.folder, self._overwrite, self._record_name = folder, overwrite, record_name
        self.keep_apart_from(inputs)
        self._recover()
        self._check_replaceable()

    def keep_apart_from(self, inputs: Iterable[Location]) -> None:
        """Refuse an output that holds an input, or that lies inside one."""
        mine = self.folder.resolved().rstrip("/") + "/"
        for source in inputs:
            theirs = source.resolved().rstrip("/") + "/"
            if theirs.startswith(mine) or mine.startswith(theirs):
                raise InputError(f"the output {self.folder} overlaps the input {source}")

    @contextmanager
    def staged(self, record: dict[str, Any]) -> Iterator[Location]:
        """A folder to write to. `record` may be filled in until the block ends."""
        staging = self.folder.parent / f"{self._staging_prefix}{uuid.uuid4().hex}"
        try:
            staging.make_folder()
            (staging / _PENDING).write(b"")
        except OSError as error:
            raise InputError(f"cannot write to {self.folder.parent}: {error}") from None
        try:
            yield staging
            names = staging.names() or []
            if _PENDING not in names:
                raise OSError(f"another run wrote {self.folder} while this one was writing it")
            files = sorted(
                name for name in names if name != _PENDING and not _LITTER.fullmatch(name)
            )
            text = json.dumps(
                {"tool": TOOL, **record, "files": files}, indent=2, ensure_ascii=False
            )
            (staging / _PENDING).write(f"{text}\n".encode())
            self._swap(staging)
        finally:
            with suppress(OSError):
                self._recover()
                staging.delete()
        self._sweep()

    @property
    def _staging_prefix(self) -> str:
        return f".{self.folder.name}.staging-"

    def _swap(self, staging: Location) -> None:
        self._check_replaceable()
        if self.folder.exists():
            self.folder.rename(_aside(self.folder))
        staging.rename(self.folder)
        (self.folder / _PENDING).rename(self.folder / self._record_name)

    def _recover(self) -> None:
        """Undo a swap that stopped half way, or tidy up after one that finished."""
        folder, aside = self.folder, _aside(self.folder)
        if folder.names() and (folder / _PENDING).exists():
            folder.delete()
        if not aside.exists():
            return
        if not folder.exists():
            aside.rename(folder)
        elif read_record(folder):
            aside.delete()
        else:
            raise InputError(
                f"a run died while replacing {folder}; the earlier output is in {aside}"
            )

    def _sweep(self) -> None:
        """Delete what killed runs left behind."""
        with suppress(OSError):
            for name in self.folder.parent.names() or []:
                if re.fullmatch(re.escape(self._staging_prefix) + "[0-9a-f]{32}", name):
                    (self.folder.parent / name).delete()

    def _check_replaceable(self) -> None:
        names = self.folder.names()
        if names == [] or not self.folder.exists():
            return
        record = read_record(self.folder) if names else None
        if record is None:
            raise InputError(
                f"the output {self.folder} exists and was not written by woe_spark, "
                "so not even overwrite replaces it"
            )
        if not self._overwrite:
            raise InputError(
                f"the output {self.folder} exists; use --overwrite (overwrite=True) to replace it"
            )
        ours = {RECORD, DATASET_RECORD, *record.get("files", [])}
        if others := [
            name for name in names or [] if name not in ours and not _LITTER.fullmatch(name)
        ]:
            raise InputError(
                f"the output {self.folder} also holds {listing(sorted(others))}, which its job did not "
                "write; move that away first"
            )


def _aside(folder: Location) -> Location:
    return folder.parent / f".{folder.name}.previous"


def replace_file(file: Location, content: bytes) -> None:
    """Write one file under a hidden name first, so that it is never seen half written."""
    if file.names() is not None:
        raise InputError(f"{file} is a folder")
    staging = file.parent / f".{file.name}.staging-{uuid.uuid4().hex}"
    file.parent.make_folder()
    staging.write(content)
    staging.rename(file)
