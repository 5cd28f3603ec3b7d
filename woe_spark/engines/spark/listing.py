"""The files under a path, as Spark lists them, and what format they are in."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any
from urllib.parse import unquote

from pyspark.errors import AnalysisException

from woe_spark.engines.spark.hadoop import hadoop_location
from woe_spark.engines.spark.session import is_classic
from woe_spark.errors import InputError
from woe_spark.reading.files import partition_values, path_of

_PARQUET = re.compile(r"\.(parquet|parq|pq)$", re.IGNORECASE)
_CSV = re.compile(r"\.(csv|tsv|txt|psv)(\.(gz|bz2))?$", re.IGNORECASE)
_OTHER = re.compile(r"\.(xlsx?|json|orc|avro|zip|sas7bdat|feather)$", re.IGNORECASE)
_ASSUMED_FILE_BYTES = 128 << 20
_TABLE_LOGS = {"_delta_log": "Delta", ".hoodie": "Hudi"}


@dataclass(frozen=True)
class Listing:
    path: str
    files: list[str]
    partitions: list[str]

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


def list_files(spark: Any, path: str) -> Listing:
    frame = spark.read.text(path)
    files = sorted(frame.inputFiles())
    if not files:
        raise InputError(f"{path} holds no data files")
    above = partition_values(files[0])
    return Listing(path, files, [name for name in frame.columns[1:] if name in above])


def is_parquet(spark: Any, listing: Listing) -> bool:
    if any(map(_PARQUET.search, listing.files)):
        return True
    if other := _OTHER.search(listing.files[0]):
        raise InputError(f"{listing.path} is {other[1]}; the input must be Parquet or CSV")
    if _CSV.search(listing.files[0]):
        return False
    first = spark.read.text(listing.path).selectExpr("startswith(value, 'PAR1')").take(1)
    return bool(first and first[0][0])


def table_log(spark: Any, listing: Listing) -> tuple[str, str] | None:
    """The format and root of the table that the files belong to, if its log is above them."""
    folder = unquote(listing.files[0])
    for _ in range(path_of(listing.files[0]).count("/")):
        folder = folder.rpartition("/")[0]
        for log, table_format in _TABLE_LOGS.items():
            if _exists(spark, f"{folder}/{log}"):
                return table_format, folder
    return None


def literal_path(uri: str) -> str:
    """A listed file as a path that Spark does not take for a pattern."""
    return re.sub(r"[][{}*?\\]", r"\\\g<0>", unquote(uri))


def _exists(spark: Any, uri: str) -> bool:
    try:
        if is_classic(spark):
            return hadoop_location(spark, uri).exists()
        spark.read.text(uri).inputFiles()
    except (OSError, AnalysisException):
        return False
    return True
