"""The files under a path, as Spark lists them, and what format they are in."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any
from urllib.parse import unquote

from pyspark.sql import types

from woe_spark.engines.spark.session import is_classic
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.expected import Expected
from woe_spark.kernel.readers.files import partition_values, path_of, shown

_PARQUET = re.compile(r"\.(parquet|parq|pq)$", re.IGNORECASE)
_CSV = re.compile(r"\.(csv|tsv|txt|psv)(\.(gz|bz2|zst|snappy|deflate|lz4))?$", re.IGNORECASE)
_OTHER = re.compile(r"\.(xlsx?|json|orc|avro|zip|sas7bdat|feather)$", re.IGNORECASE)
_ASSUMED_FILE_BYTES = 128 << 20
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?|")
_HIVE_BUCKET = re.compile(r"/\d{6}_\d+[^/.]*$")  # Hive leaves an empty one with no bytes at all


@dataclass(frozen=True)
class Listing:
    """`partitions` has the type of each column that comes from the names of folders."""

    path: str
    files: list[str]
    partitions: dict[str, types.DataType]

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

    def opened_directly(self, reader: str) -> bool:
        """Elsewhere than on `file:` paths, pyarrow would use its own credentials, not Hadoop's."""
        local = all(uri.startswith("file:") for uri in self.files)
        return reader == "arrow" or (reader == "auto" and local)


def list_files(spark: Any, path: str, expected: Expected) -> Listing:
    frame = spark.read.text(path)
    files = sorted(frame.inputFiles())
    if not files:
        raise InputError(f"{path} holds no data files")
    in_folder = {uri.rpartition("/")[0]: uri for uri in files}.values()
    folders = {uri: partition_values(uri) for uri in in_folder}
    kinds, partitions = expected.among(frame.columns).kinds, {}
    for field in frame.schema.fields[1:]:
        strays = [uri for uri, values in folders.items() if field.name not in values]
        if len(strays) == len(folders):
            continue
        if strays:
            raise InputError(
                f"{shown(strays[0])} lies beside the {field.name}= folders, where Spark does not "
                "read it; move it into one of them, or away"
            )
        # As in CSV: 01 is a code. Spark would also take 1d and 1e3 for numbers.
        is_code = isinstance(field.dataType, types.NumericType) and not all(
            _PLAIN_NUMBER.fullmatch(values[field.name]) for values in folders.values()
        )
        is_text = is_code or kinds.get(field.name) == "text"
        partitions[field.name] = types.StringType() if is_text else field.dataType
    return Listing(path, files, partitions)


def refuse_empty_files(spark: Any, listing: Listing) -> None:
    """Spark passes over a file of no bytes in silence. As Parquet, it has lost its rows."""
    if is_classic(spark) and listing.files[0].startswith("file:"):
        filled = {path for path in map(path_of, listing.files) if Path(path).stat().st_size}
    else:
        found = spark.read.format("binaryFile").load(listing.path).where("length > 0")
        filled = {path_of(row[0]) for row in found.select("_metadata.file_path").collect()}
    for uri in listing.files:
        if path_of(uri) not in filled and not _HIVE_BUCKET.search(uri):
            raise InputError(f"{shown(uri)} is damaged: it has no bytes, so its rows are lost")


def is_parquet(spark: Any, listing: Listing) -> bool:
    if any(map(_PARQUET.search, listing.files)):
        return True
    if other := _OTHER.search(listing.files[0]):
        raise InputError(f"{listing.path} is {other[1]}; the input must be Parquet or CSV")
    if _CSV.search(listing.files[0]):
        return False
    first = spark.read.text(listing.path).selectExpr("startswith(value, 'PAR1')").take(1)
    return bool(first and first[0][0])


def literal_path(uri: str) -> str:
    """A listed file as a path that Spark does not take for a pattern."""
    return re.sub(r"[][{}*?\\]", r"\\\g<0>", unquote(uri))
