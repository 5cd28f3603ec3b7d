"""Write an output folder so that a failed, killed or competing run leaves a whole one.

The new folder is built beside the output under a hidden name, and then swapped in.
"""

import json
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

from woe_spark.kernel.errors import InputError, listing
from woe_spark.storage import swap
from woe_spark.storage.location import Content, Location
from woe_spark.storage.lock import locked
from woe_spark.storage.record import (
    DATASET_RECORD,
    RECORD,
    RECORD_NAMES,
    TOOL,
    is_litter,
    read_record,
)
from woe_spark.storage.swap import PENDING

OutputKind = Literal[
    "a model",
    "a scorecard",
    "scores",
    "counts",
    "an evaluation",
    "a comparison",
    "transformed rows",
    "demo data",
]
_KIND_OF_JOB: dict[str, OutputKind] = {
    "fit": "a model",
    "save": "a model",
    "scorecard": "a scorecard",
    "score": "scores",
    "count": "counts",
    "evaluate": "an evaluation",
    "compare": "a comparison",
    "transform": "transformed rows",
    "demo": "demo data",
}


class Output:
    """`job` names what is written. It replaces only an earlier output of the same kind."""

    def __init__(
        self, folder: Location, job: str, overwrite: bool, inputs: Iterable[Location] = ()
    ) -> None:
        self.folder, self._job, self._overwrite = folder, job, overwrite
        # Spark passes over a name that starts with an underscore.
        self._record_name = DATASET_RECORD if job in ("transform", "score") else RECORD
        self.keep_apart_from(inputs)
        if folder.parent.exists():
            with locked(folder):
                self._check_replaceable()

    def keep_apart_from(self, inputs: Iterable[Location]) -> None:
        require_apart(self.folder, inputs)

    @contextmanager
    def staged(self, record: dict[str, Any]) -> Iterator[Location]:
        """A folder to write to. `record` may be filled in until the block ends."""
        staging = self.folder.parent / f"{swap.staging_prefix(self.folder)}{uuid.uuid4().hex}"
        try:
            self._start(staging)
            try:
                yield staging
            except Exception:
                self._require_still_ours(staging)
                raise
        except BaseException:
            with suppress(OSError):
                swap.discard_staging(staging)
            raise
        self._publish(staging, record)

    def _start(self, staging: Location) -> None:
        try:
            self.folder.parent.make_folder()
        except OSError as error:
            raise InputError(f"cannot write to {self.folder.parent}: {error}") from None
        with locked(self.folder):
            self._check_replaceable()
            staging.make_folder()
            if self.folder.exists():
                staging.take_access_from(self.folder)
            (staging / PENDING).write(b"")

    def _publish(self, staging: Location, record: dict[str, Any]) -> None:
        is_spare = True
        try:
            with locked(self.folder):
                self._require_still_ours(staging)
                self._check_replaceable()
                sealed = self._seal(staging, record)
                try:
                    is_spare = False
                    swap.swap(staging, self.folder, self._record_name)
                except BaseException as error:
                    swap.recover(self.folder)
                    is_spare = True
                    if not isinstance(error, OSError) or read_record(self.folder) != sealed:
                        raise
                # What is left is the next run's to clear, if this fails.
                with suppress(OSError):
                    swap.recover(self.folder)
                    for other in swap.staging_folders(self.folder):
                        swap.discard_staging(other)
        finally:
            with suppress(OSError):
                if is_spare:
                    swap.discard_staging(staging)

    def _seal(self, staging: Location, record: dict[str, Any]) -> dict[str, Any]:
        """Write the record under its pending name, and give the files the access of the old ones."""
        files = sorted(n for n in staging.names() or [] if n != PENDING and not is_litter(n))
        sealed = {"tool": TOOL, "job": self._job, **record, "files": files}
        text = json.dumps(sealed, indent=2, ensure_ascii=False)
        (staging / PENDING).write(f"{text}\n".encode())
        if self._record_name in (old := set(self.folder.names() or [])):
            for name in [*files, PENDING]:
                like = name if name in old else self._record_name
                (staging / name).take_access_from(self.folder / like)
        return json.loads(text)

    def _require_still_ours(self, staging: Location) -> None:
        if not (staging / PENDING).exists():
            raise InputError(
                f"another run wrote {self.folder} while this one was writing it; "
                "this one changed nothing"
            ) from None

    def _check_replaceable(self) -> None:
        swap.recover(self.folder)
        names = self.folder.names()
        if names == [] or not self.folder.exists():
            return
        record = read_record(self.folder) if names else None
        if record is None:
            raise InputError(
                f"the output {self.folder} exists and was not written by woe_spark, "
                "so not even overwrite replaces it"
            )
        held, mine = (
            _KIND_OF_JOB.get(record.get("job", ""), "another kind"),
            _KIND_OF_JOB[self._job],
        )
        if held != mine:
            raise InputError(
                f"the output {self.folder} holds {held}, which not even overwrite replaces "
                f"with {mine}; choose another folder"
            )
        if not self._overwrite:
            raise InputError(
                f"the output {self.folder} exists; use --overwrite (overwrite=True) to replace it"
            )
        ours = {*RECORD_NAMES, *record.get("files", [])}
        if others := [name for name in names or [] if name not in ours and not is_litter(name)]:
            raise InputError(
                f"the output {self.folder} also holds {listing(sorted(others))}, which its job did not "
                "write; move that away first"
            )


def require_apart(output: Location, inputs: Iterable[Location]) -> None:
    """Refuse an output that holds an input, or that lies inside one."""
    mine = output.resolved().rstrip("/") + "/"
    for source in inputs:
        theirs = source.resolved().rstrip("/") + "/"
        if theirs.startswith(mine) or mine.startswith(theirs):
            raise InputError(f"the output {output} overlaps the input {source}")


def replace_file(file: Location, content: Content) -> None:
    """Write one file under a hidden name first, so that it is never seen half written."""
    if file.names() is not None:
        raise InputError(f"{file} is a folder")
    staging = file.parent / f"{swap.staging_prefix(file)}{uuid.uuid4().hex}"
    file.parent.make_folder()
    try:
        staging.write(content)
        if file.exists():
            staging.take_access_from(file)
    except BaseException:
        with suppress(OSError):
            staging.delete()
        raise
    staging.rename(file)
