"""The files under a path, whichever engine listed them: their partition folders and their format."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from urllib.parse import unquote

import pyarrow as pa

from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.expected import Expected
from woe_spark.kernel.readers.files import partition_values, path_of, shown

_PARQUET = re.compile(r"\.(parquet|parq|pq)$", re.IGNORECASE)
_CSV = re.compile(r"\.(csv|tsv|txt|psv)(\.(gz|bz2|zst|snappy|deflate|lz4))?$", re.IGNORECASE)
_OTHER = re.compile(r"\.(xlsx?|json|orc|avro|zip|sas7bdat|feather)$", re.IGNORECASE)
_ASSUMED_FILE_BYTES = 128 << 20
_HIVE_BUCKET = re.compile(r"/\d{6}_\d+[^/.]*$")  # Hive leaves an empty one with no bytes at all
# As in CSV, 01 is a code. Spark by itself would take that, 1d and 1e3 for numbers.
_WHOLE = r"-?(0|[1-9]\d{0,17})"
_PARTITION_TYPES = {
    pa.int32(): _WHOLE,
    pa.int64(): _WHOLE,
    pa.float64(): rf"{_WHOLE}(\.\d+)?",
    pa.date32(): r"\d{4}-\d\d-\d\d",
    pa.timestamp("us"): r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d+)?)?",
}


@dataclass(frozen=True)
class Listing:
    """`files` are percent-encoded URIs. `partitions` are the columns that folders give."""

    path: str
    files: list[str]
    partitions: dict[str, pa.DataType]

    @classmethod
    def of(
        cls, path: str, files: Iterable[str], partitions: Collection[str], expected: Expected
    ) -> "Listing":
        if not (files := sorted(files)):
            raise InputError(f"{path} holds no data files")
        in_folder = {uri.rpartition("/")[0]: uri for uri in files}.values()
        folders = {uri: partition_values(uri) for uri in in_folder}
        kinds, types = expected.among(partitions).kinds, {}
        for name in partitions:
            if strays := [uri for uri, values in folders.items() if name not in values]:
                raise InputError(
                    f"{shown(strays[0])} lies beside the {name}= folders, where Spark does not "
                    "read it; move it into one of them, or away"
                )
            values = {values[name] for values in folders.values()} - {""}
            types[name] = pa.string() if kinds.get(name) == "text" else _partition_type(values)
        return cls(path, files, types)

    @property
    def base(self) -> str | None:
        """The folder above the partition folders."""
        if not self.partitions:
            return None
        return unquote(self.files[0]).rsplit("/", len(self.partitions) + 1)[0]

    def size(self) -> float:
        """About how many bytes the files hold. It guides only how work is shared out."""
        sample = self.files[:: max(1, len(self.files) // 100)]
        with suppress(OSError):
            if sample[0].startswith("file:"):
                return fmean(Path(path_of(uri)).stat().st_size for uri in sample) * len(self.files)
        return _ASSUMED_FILE_BYTES * len(self.files)

    def is_named_parquet(self) -> bool | None:
        """By the names of the files; None where those do not tell."""
        if any(map(_PARQUET.search, self.files)):
            return True
        if other := _OTHER.search(self.files[0]):
            raise InputError(f"{self.path} is {other[1]}; the input must be Parquet or CSV")
        return False if _CSV.search(self.files[0]) else None

    def local_sizes(self) -> dict[str, int]:
        """By URI, the files that have any bytes."""
        sizes = {uri: Path(path_of(uri)).stat().st_size for uri in self.files}
        return {uri: size for uri, size in sizes.items() if size}

    def refuse_empty_files(self, filled: Iterable[str]) -> None:
        """Spark passes over a file of no bytes in silence. As Parquet, it has lost its rows."""
        filled_paths = set(map(path_of, filled))
        for uri in self.files:
            if path_of(uri) not in filled_paths and not _HIVE_BUCKET.search(uri):
                raise InputError(f"{shown(uri)} is damaged: it has no bytes, so its rows are lost")


def literal_path(uri: str) -> str:
    """A listed file as a path that Spark reads."""
    return without_patterns(unquote(uri))


def without_patterns(path: str) -> str:
    return re.sub(r"[][{}*?\\]", r"\\\g<0>", path)


def _partition_type(values: set[str]) -> pa.DataType:
    for arrow_type, pattern in _PARTITION_TYPES.items():
        if values and all(re.fullmatch(pattern, value, re.ASCII) for value in values):
            with suppress(pa.ArrowInvalid):
                return pa.array(list(values)).cast(arrow_type).type
    return pa.string()
