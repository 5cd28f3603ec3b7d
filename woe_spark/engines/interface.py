"""What an engine and its sources must do. Nothing above this package knows which one runs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa

from woe_spark.config.options import ReadOptions
from woe_spark.formats.sql import output_names
from woe_spark.kernel.aggregates.base import Aggregate
from woe_spark.kernel.aggregates.roles import Roles
from woe_spark.kernel.aggregates.scan import CountRows, Results, Scan, States
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.bins.points import Scoring
from woe_spark.kernel.columns.values import Kind, Value
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.expected import Expected
from woe_spark.kernel.tasks.transform_work import TransformWork, Written
from woe_spark.storage.location import Location


class Hints(NamedTuple):
    """What a source knows of a column besides its type."""

    decimal: str | None = None  # the mark of numbers that were not written plainly
    is_written_date: bool = False  # a date that a scan gets as text
    is_categorical: bool = False
    order: list[Value] | None = None


@dataclass(frozen=True)
class Transform:
    """The `kept` columns, then each variable's `encode` or a card's outputs. Rows count as `frequency`, if given."""

    variables: Sequence[Variable]
    encode: str | Scoring
    kept: list[str]
    keeps_all: bool
    frequency: str | None = None

    @cached_property
    def names(self) -> list[str]:
        return output_names(self.variables, self.encode, self.kept)

    @property
    def columns(self) -> list[str]:
        """What it reads."""
        counted = [self.frequency] if self.frequency else []
        return list(dict.fromkeys([*self.kept, *(v.column for v in self.variables), *counted]))

    def work(self, kept: pa.Schema) -> TransformWork:
        return TransformWork(self.variables, self.encode, self.names, kept, self.frequency)


class Source(ABC):
    """Rows that can be scanned and transformed."""

    name: str
    names: list[str]
    is_csv = False
    runs_here = False  # whether a scan stays in this process

    @abstractmethod
    def kind(self, column: str) -> Kind:
        """Raises InputError for a column that cannot be read."""

    def hints(self, column: str) -> Hints:
        return Hints()

    def files(self) -> list[str]:
        """The URIs of the files behind the rows, as far as they are known."""
        return []

    @abstractmethod
    def scan(self, scan: Scan) -> States:
        """Empty, if there are no rows."""

    @abstractmethod
    def transform(self, transform: Transform) -> Any:
        """A frame of the engine's own sort."""

    def count(self, aggregates: Iterable[Aggregate[Any]], roles: Roles) -> Results:
        """All the aggregates, in one scan."""
        rows = CountRows()
        scan = Scan(dict(enumerate([*aggregates, rows])), roles)
        if not (states := self.scan(scan)):
            raise InputError(f"{self.name} has no rows")
        return Results(scan, states, rows)


class StoredSource(Source):
    """Files or a table, which a job can transform without holding the rows."""

    @abstractmethod
    def write(self, transform: Transform, folder: Location) -> Written:
        """Write the transformed rows as Parquet, and count them in the same pass."""


class Progress(NamedTuple):
    """`total` is 0 where it is not known."""

    done: int
    total: int
    unit: str


class Engine(ABC):
    """Opens paths, and says where a path is."""

    @abstractmethod
    def open_path(self, path: str, options: ReadOptions, expected: Expected) -> StoredSource: ...

    def open_table(self, name: str, options: ReadOptions) -> StoredSource:
        raise InputError(f"the table {name} is in Spark's catalog, so it needs engine = spark")

    @abstractmethod
    def locate(self, path: str) -> Location: ...

    @abstractmethod
    def progress(self) -> Progress:
        """Of what runs now. It is asked from another thread."""

    @abstractmethod
    def cancel(self) -> bool:
        """Stop what runs, from another thread. Returns whether any task has yet to end."""
