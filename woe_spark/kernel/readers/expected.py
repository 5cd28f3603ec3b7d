"""What a reader is told in advance of the columns, where files do not say their types."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from woe_spark.kernel.columns.names import find_columns
from woe_spark.kernel.columns.values import Kind


@dataclass(frozen=True)
class Expected:
    """`required` columns must be there. A model also knows its variables' kinds and decimal marks.

    With `passes_on`, the other columns are written out again, so how they are spelt matters.
    """

    required: tuple[str, ...] = ()
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    decimals: Mapping[str, str] = field(default_factory=dict)
    passes_on: bool = False

    def among(self, names: Collection[str]) -> "Expected":
        """The same, under the names that the rows use."""
        column = find_columns(self.required, names)
        return replace(
            self,
            required=tuple(column.values()),
            kinds={column[name]: kind for name, kind in self.kinds.items()},
            decimals={column[name]: mark for name, mark in self.decimals.items()},
        )
