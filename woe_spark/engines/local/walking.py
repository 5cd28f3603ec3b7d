"""Find the data files under a local path: the same ones that Spark would."""

import glob
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from woe_spark.engines.listing import Listing
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.expected import Expected
from woe_spark.kernel.readers.files import partition_values, path_of


def list_path(path: str, expected: Expected) -> Listing:
    """`path` is a file, a folder, or a pattern with *, ?, [] or {a,b}."""
    plain = "/" + path.removeprefix("file:").lstrip("/") if path.startswith("file:") else path
    # Not resolved: the names of the folders above a link may be partitions.
    absolute = os.path.abspath(plain)  # noqa: PTH100
    matches = [absolute] if Path(absolute).exists() else _matches(absolute)
    if not path or not matches:
        raise InputError(f"cannot read {path}: it does not exist")
    files: list[str] = []
    partitions: dict[str, str] = {}
    for root in map(Path, matches):
        found = list(_data_files(root))
        folders = {file.parent.relative_to(root) for file in found} if root.is_dir() else set()
        named = [
            partition_values((Path("/", folder) / "file").as_uri()) for folder in sorted(folders)
        ]
        if root.is_dir() and not any(named):
            # Spark looks inside other folders only for partitions.
            found = [file for file in found if file.parent == root]
        for values in named:
            partitions |= values
        files += [file.as_uri() for file in found]
    return Listing.of(path, set(files), list(partitions), expected)


def _matches(pattern: str) -> list[str]:
    if choice := re.search(r"\{([^{}]*)\}", pattern):
        before, after = pattern[: choice.start()], pattern[choice.end() :]
        return [found for part in choice[1].split(",") for found in _matches(before + part + after)]
    found = glob.glob(pattern.replace("[^", "[!"))  # noqa: PTH207 - the pattern is absolute
    return [match for match in sorted(found) if not _is_hidden(Path(match).name)]


def _is_hidden(name: str) -> bool:
    is_private = name.startswith("_") and "=" not in name
    return is_private or name.startswith(".") or name.endswith("._COPYING_")


def _data_files(root: Path) -> Iterator[Path]:
    if not root.is_dir():
        yield root
    elif (root / "_spark_metadata").is_dir():
        committed = _committed_names(root / "_spark_metadata")
        yield from (file for file in _walk(root) if file.name in committed)
    else:
        yield from _walk(root)


def _walk(folder: Path) -> Iterator[Path]:
    try:
        entries = [entry for entry in os.scandir(folder) if not _is_hidden(entry.name)]
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from None
    for entry in entries:
        yield from _walk(Path(entry.path)) if entry.is_dir() else [Path(entry.path)]


def _committed_names(log: Path) -> set[str]:
    """A stream's folder also holds the files of batches that failed. Its log lists the others.

    Each file of the log is a version, then a line of JSON for each data file.
    """
    batches = (file for file in log.iterdir() if re.fullmatch(r"\d+(\.compact)?", file.name))
    lines = (line for file in batches for line in file.read_text().splitlines()[1:])
    return {Path(path_of(json.loads(line)["path"])).name for line in lines}
