"""What every aggregate is: some columns, a way to count a batch of them, and a state that adds up."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from woe_spark.kernel.aggregates.rows import Rows
from woe_spark.kernel.columns.values import Column

Batch = Mapping[str, Column]
State = TypeVar("State")


class Aggregate(ABC, Generic[State]):
    """A state is a frozen dataclass with `+`, whose result does not depend on the order of adding."""

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]: ...

    @property
    def is_categorical(self) -> bool:
        """Whether whole numbers must arrive with every digit, and not as doubles."""
        return False

    @property
    def categorical(self) -> tuple[str, ...]:
        """The columns of which that is so."""
        return self.columns if self.is_categorical else ()

    @abstractmethod
    def count(self, batch: Batch, rows: Rows, so_far: State | None) -> State:
        """The state of this batch alone. That of the earlier ones may help to spare work."""


@dataclass(frozen=True, eq=False)
class OfColumn(Aggregate[State]):
    """An aggregate of one column."""

    column: str

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)
