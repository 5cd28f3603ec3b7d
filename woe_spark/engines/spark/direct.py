"""The direct feed: pyarrow decodes plain Parquet on the executors, and Spark only picks the rows.

Whatever could give another result than Spark's reader, or cost more, raises LeaveToSpark.
"""

import logging
from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

import pyarrow as pa
from pyspark.sql import types

from woe_spark.engines.interface import Transform
from woe_spark.engines.spark import runner, supplying
from woe_spark.engines.spark.arrow_types import arrow_type
from woe_spark.engines.spark.picking import pick
from woe_spark.engines.spark.plans import PlainParquet
from woe_spark.engines.spark.session import cores, task_count
from woe_spark.engines.spark.writing import write_on_executors
from woe_spark.formats.dialects import SPARK
from woe_spark.kernel.aggregates.scan import Scan, States
from woe_spark.kernel.readers.as_spark import AsSpark
from woe_spark.kernel.readers.parquet import LeaveToSpark
from woe_spark.kernel.readers.picks import Picks
from woe_spark.kernel.tasks.parquet_work import ParquetRows, ParquetWork, plan_tasks, plan_writes
from woe_spark.kernel.tasks.running import Work
from woe_spark.kernel.tasks.supplied_work import SuppliedFiles
from woe_spark.kernel.tasks.transform_work import Written
from woe_spark.storage.location import Location

log = logging.getLogger("woe_spark")

Result = TypeVar("Result")

_DECODED_FOR_EACH_SENT = 2  # a column costs more to send this way than with all the others


class DirectFeed:
    """`sizes` are those of the files by URI, if all their rows are known to be wanted.

    With `opens_any`, pyarrow opens remote files too, with its own credentials.
    """

    def __init__(
        self,
        plain: PlainParquet,
        name: str,
        opens_any: bool,
        sizes: Mapping[str, int] | None = None,
    ) -> None:
        self._plain, self._name, self._opens_any = plain, name, opens_any
        self._spark = plain.rows.sparkSession
        self._fields = {field.name: field for field in plain.rows.schema.fields}
        # Kept for later scans, with the SQL of the columns that were sent.
        self._files = {uri: Picks(size) for uri, size in sorted(sizes.items())} if sizes else None
        self._sent: Mapping[str, str] = {}
        self._trouble = ""

    def scan(self, scan: Scan, sql_of: Callable[[str], str]) -> States:
        """`sql_of` a column is how the scan needs it."""
        reader = self._reader({name: sql_of(name) for name in scan.columns})
        if not reader.files:
            return {}
        files, sizes, most = list(reader.files), _sizes(reader), task_count(self._spark)
        work: Work
        if self._is_supplied(reader, "scanning"):
            work, senders = partial(SuppliedFiles(reader).count, scan), min(most, len(files))
            tasks = supplying.file_bytes(self._spark, sizes, senders)
        else:
            size = sum(sizes.values())
            groups, file_shares, parts = plan_tasks(scan, len(files), size, self._plain.width, most)
            rows = ParquetRows(files, reader, file_shares, parts)
            work, senders = ParquetWork(scan.split(groups), rows), rows.count
            tasks = runner.task_numbers(self._spark, groups * senders)
        return self._once(lambda: runner.run(tasks, work, senders, len(scan.aggregates)))

    def write(self, transform: Transform, folder: Location) -> Written:
        reader = self._reader({name: SPARK.name(name) for name in transform.columns})
        if not reader.files:
            raise LeaveToSpark("it has no rows")
        files, sizes = list(reader.files), _sizes(reader)
        shares = plan_writes(len(files), sum(sizes.values()), cores(self._spark))
        rows: ParquetRows | SuppliedFiles
        if self._is_supplied(reader, "transforming"):
            rows, tasks = SuppliedFiles(reader), supplying.file_bytes(self._spark, sizes, shares[0])
        else:
            rows = ParquetRows(files, reader, *shares)
            tasks = runner.task_numbers(self._spark, rows.count)
        kept = types.StructType([self._fields[name] for name in transform.kept])
        return self._once(lambda: write_on_executors(tasks, rows.tables, transform, kept, folder))

    def _reader(self, columns: Mapping[str, str]) -> AsSpark:
        """`columns` have their SQL. Those that are as the files hold them will be decoded."""
        if self._trouble:
            raise LeaveToSpark(self._trouble)
        plain, stored, sent = self._plain, {}, {}
        for name, sql in columns.items():
            wanted = arrow_type(self._fields[name])
            if name in plain.stored and sql == SPARK.name(name):
                stored[name] = pa.field(plain.stored[name], wanted)
            else:
                sent[name] = sql
        varying = [name for name in sent if name not in plain.per_file]
        if not stored or len(varying) * _DECODED_FOR_EACH_SENT > len(stored):
            raise LeaveToSpark(f"Spark works out {len(sent):,} of its {len(columns):,} columns")
        if self._files is None or not sent.items() <= self._sent.items():
            whole_files = plain.whole_files and not varying
            self._files, self._sent = self._once(lambda: pick(plain, sent, whole_files)), sent
        return AsSpark(stored, self._files)

    def _is_supplied(self, reader: AsSpark, doing: str) -> bool:
        """Elsewhere than on `file:` paths, pyarrow would use its own credentials, not Hadoop's."""
        supplied = not self._opens_any and not all(uri.startswith("file:") for uri in reader.files)
        if supplied:
            needed = len(reader.stored)
            supplying.require_gain(self._spark, _sizes(reader), needed, self._plain.width)
        source = ", from the bytes that Spark supplies" if supplied else ""
        log.info("%s %s with pyarrow on the executors%s", doing, self._name, source)
        return supplied

    def _once(self, job: Callable[[], Result]) -> Result:
        """What only the rows could show is not looked for again."""
        try:
            return job()
        except LeaveToSpark as reason:
            self._trouble = str(reason)
            raise


def _sizes(reader: AsSpark) -> dict[str, int]:
    return {uri: picks.size for uri, picks in reader.files.items()}
