"""Local Parquet and CSV files as sources. They run the tasks that Spark's executors run."""

import logging
import os
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from woe_spark.config.options import ReadOptions
from woe_spark.engines.csv_source import CsvSource
from woe_spark.engines.interface import StoredSource, Transform
from woe_spark.engines.listing import Listing
from woe_spark.engines.local.parsed import Parsed
from woe_spark.engines.local.threads import Tasks, as_input, thread_count
from woe_spark.kernel.aggregates.scan import Scan, States, columns_of
from woe_spark.kernel.columns.values import Kind, kind_of_type
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.batches import batch_rows, gather
from woe_spark.kernel.readers.csv_types import type_of_reading
from woe_spark.kernel.readers.expected import Expected
from woe_spark.kernel.readers.files import open_file, path_of
from woe_spark.kernel.readers.parquet import Conforming, LeaveToSpark
from woe_spark.kernel.readers.parquet_schema import merge_schemas, stored_schema
from woe_spark.kernel.tasks.parquet_work import ParquetRows, ParquetWork, plan_tasks, plan_writes
from woe_spark.kernel.tasks.running import Batches, Work, task_numbers
from woe_spark.kernel.tasks.transform_work import TransformWork, Written
from woe_spark.storage.location import Location

log = logging.getLogger("woe_spark")

Reader = Callable[[int], Iterator[pa.Table]]


class LocalFiles(StoredSource):
    """What the two formats share: a transform, in shares of the rows that follow each other."""

    runs_here = True
    _tasks: Tasks
    _rows = 0  # where the files tell

    @abstractmethod
    def _type_to_keep(self, column: str) -> pa.DataType: ...

    @abstractmethod
    def _shares(self, columns: Sequence[str]) -> tuple[int, Reader]:
        """How many shares there are, and how to read one."""

    def transform(self, transform: Transform) -> Any:
        work, (count, read) = self._start(transform)
        shares = self._tasks.map(lambda i: list(map(work.apply, read(i))), count, self._rows)
        tables = [table for share in shares for table in share]
        return pa.concat_tables(tables or [work.schema.empty_table()])

    def write(self, transform: Transform, folder: Location) -> Written:
        work, (count, read) = self._start(transform)

        def write_share(number: int) -> Written:
            part = folder / f"part-{number:05}.parquet"
            return work.write(read(number), str(part), even_if_empty=not number)

        try:
            return sum(self._tasks.map(write_share, count, self._rows), Written())
        except LeaveToSpark as reason:
            raise InputError(f"cannot read {self.name}: {reason}") from None

    def _start(self, transform: Transform) -> tuple[TransformWork, tuple[int, Reader]]:
        log.info("transforming %s with the local engine", self.name)
        kept = pa.schema({name: self._type_to_keep(name) for name in transform.kept})
        return transform.work(kept), self._shares(transform.columns)


class LocalParquetSource(LocalFiles):
    def __init__(self, listing: Listing, tasks: Tasks) -> None:
        self.name, self._listing, self._tasks = listing.path, listing, tasks
        self._by_schema: dict[pa.Schema, list[str]] = {}
        for uri in listing.files:
            with open_file(uri) as file:
                if file.size():
                    schema, rows = stored_schema(uri, file)
                    self._by_schema.setdefault(schema, []).append(uri)
                    self._rows += rows
        if not self._by_schema:
            raise InputError(f"{self.name} has no rows: its files are empty")
        merged, self._times_of_day = merge_schemas(list(self._by_schema), self._has_values)
        types = {column.name: _in_this_zone(column.type) for column in merged}
        self._schema = pa.schema(types | listing.partitions)
        self.names = self._schema.names

    def kind(self, column: str) -> Kind:
        return "date" if column in self._times_of_day else kind_of_type(self._type_to_keep(column))

    def files(self) -> list[str]:
        return self._listing.files

    def scan(self, scan: Scan) -> States:
        log.info("scanning %s with the local engine", self.name)
        files, size = self._listing.files, self._listing.size()
        groups, *shares = plan_tasks(scan, len(files), size, len(self.names), thread_count())
        work = ParquetWork(
            scan.split(groups), self._rows_in(shares[0], shares[1], thread_count() // 2)
        )
        try:
            return self._tasks.add_up(work, work.n_tasks, self._rows, passes=groups)
        except LeaveToSpark as reason:
            raise InputError(f"cannot read {self.name}: {reason}") from None

    def _type_to_keep(self, column: str) -> pa.DataType:
        return self._schema.field(column).type

    def _shares(self, columns: Sequence[str]) -> tuple[int, Reader]:
        shares = plan_writes(len(self._listing.files), self._listing.size(), thread_count())
        rows = self._rows_in(*shares, _writing_thrift())
        return rows.count, lambda number: rows.read(number, columns)

    def _rows_in(self, file_shares: int, parts: int, thrift: int) -> ParquetRows:
        reader = Conforming(self._schema, list(self._listing.partitions))
        files, watch = self._listing.files, self._tasks.watch
        return ParquetRows(files, reader, file_shares, parts, watch, max(thrift, 1))

    def _has_values(self, column: pa.Field) -> bool:
        uris = (
            uri
            for schema, uris in self._by_schema.items()
            if column in list(schema)
            for uri in uris
        )
        return any(
            batch.column(0).null_count < len(batch)
            for uri in uris
            for batch in pq.ParquetFile(path_of(uri)).iter_batches(columns=[column.name])
        )


class LocalCsvSource(LocalFiles, CsvSource):
    def __init__(
        self, listing: Listing, options: ReadOptions, expected: Expected, tasks: Tasks
    ) -> None:
        self._tasks = tasks
        self._parsed = None if expected.passes_on else Parsed.if_worthwhile(listing.size())
        super().__init__(listing, options, expected, thread_count(), tasks.watch)

    def scan(self, scan: Scan) -> States:
        log.info("scanning %s with the local engine", self.name)
        return super().scan(scan)

    def _profiling(self, expected: Expected) -> Work:
        if not (parsed := self._parsed):
            return super()._profiling(expected)

        def profile(batches: Batches) -> States:
            (task,) = task_numbers(batches)
            return self._work.profile(expected, as_input(task), partial(parsed.keep, task))

        return profile

    def _counting(self, scan: Scan, readings: Mapping[str, str]) -> Work:
        if not ((parsed := self._parsed) and parsed.serves(readings)):
            return super()._counting(scan, readings)

        def tables(batches: Batches) -> Iterator[pa.Table]:
            (task,) = task_numbers(batches)
            # Sized by all the columns, since a batch's few keep the rest of its block in memory.
            for table in gather(parsed.batches(task, readings), batch_rows(len(self.names))):
                self._tasks.watch(len(table))
                yield table

        return lambda batches: scan.run(map(columns_of, tables(batches)))

    def _run(self, work: Work, keys: int) -> States:
        states = self._tasks.add_up(work, self._work.n_tasks, self._rows)
        self._rows = self._tasks.progress().done
        return states

    def _type_to_keep(self, column: str) -> pa.DataType:
        return type_of_reading(self._reading_to_keep(column))

    def _shares(self, columns: Sequence[str]) -> tuple[int, Reader]:
        """One for each file, which keeps its rows in order."""
        tables = self._tables_to_keep(_writing_thrift())
        return len(self._listing.files), lambda number: tables(columns, as_input(number))


def _writing_thrift() -> int:
    """A transform holds each batch three times over: as read, transformed and encoded."""
    return 2 * thread_count()


def _in_this_zone(arrow_type: pa.DataType) -> pa.DataType:
    """An instant's month is the one on this machine, as it is in a new Spark session."""
    if not (pa.types.is_timestamp(arrow_type) and arrow_type.tz):
        return arrow_type
    named = os.environ.get("TZ") or str(Path("/etc/localtime").resolve())
    zone = named.lstrip(":").rpartition("zoneinfo/")[2]
    if not Path("/usr/share/zoneinfo", zone.lstrip("/")).is_file():
        zone = datetime.now().astimezone().isoformat()[-6:]
    return pa.timestamp("us", zone)
