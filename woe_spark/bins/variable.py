"""One variable's frozen bins."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from woe_spark.bins.labels import bin_label
from woe_spark.bins.values import Kind, Value

Encoding = Literal["woe", "bin", "label"]
ENCODINGS = ("woe", "bin", "label")


class Bin(NamedTuple):
    """A row of the table. `values` holds codes or categories, then None for missing."""

    kind: str
    lower: float | None
    upper: float | None
    values: tuple[Value, ...]
    count: int  # type: ignore[assignment]  # hides tuple.count, to match the table
    good: float
    bad: float
    classes: tuple[int, ...]
    woe: float
    min: float | None
    max: float | None


class Slots(NamedTuple):
    """Where values go. Each bin is a slot.

    Missing values and new categories that join another bin have slots of their own after those,
    so that they can still be counted apart.
    """

    bins: list[int]  # the bin of each slot
    of_value: dict[Value, int]  # the slot of each code or category
    missing: int
    unseen: int | None
    intervals: list[int]
    cuts: list[float]


@dataclass(frozen=True)
class Variable:
    """Bins, and what is needed to put a value in one. `source` is the column's type in training."""

    name: str
    type: Literal["number", "category"]
    source: Kind
    method: str
    bins: tuple[Bin, ...]
    closed: str
    ordered: bool
    unseen: str
    missing_share: float
    blanks: tuple[str, ...]
    notes: tuple[str, ...]
    slots: Slots = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "slots", _slots(self.bins, self.type == "category"))

    @property
    def labels(self) -> list[str]:
        return [bin_label(b.kind, b.lower, b.upper, b.values, self.closed) for b in self.bins]

    @property
    def untrained(self) -> list[bool]:
        """For each slot, whether no training row fell in it."""
        joined = range(len(self.bins), len(self.slots.bins))
        return [bin_.count == 0 for bin_ in self.bins] + [
            slot == self.slots.unseen or self.missing_share == 0 for slot in joined
        ]

    def outputs(self, encode: str) -> list[Value]:
        """What `transform` gives for each slot."""
        if encode == "bin":
            return [index + 1 for index in self.slots.bins]
        of_bin: list[Value] = self.labels if encode == "label" else [b.woe for b in self.bins]
        return [of_bin[index] for index in self.slots.bins]


def _slots(bins: tuple[Bin, ...], categorical: bool) -> Slots:
    owners = list(range(len(bins)))
    of_value = {value: index for index, bin_ in enumerate(bins) for value in bin_.values}
    missing, unseen = of_value.pop(None), len(bins) - 1 if categorical else None
    if bins[missing].kind != "missing":
        owners.append(missing)
        missing = len(owners) - 1
    if categorical and bins[-1].kind != "unseen":
        regular = (index for index, bin_ in enumerate(bins) if bin_.kind == "category")
        owners.append(max(regular, key=lambda index: _bad_rate(bins[index])))
        unseen = len(owners) - 1
    intervals = [index for index, bin_ in enumerate(bins) if bin_.kind == "interval"]
    cuts = [upper for index in intervals[:-1] if (upper := bins[index].upper) is not None]
    return Slots(owners, of_value, missing, unseen, intervals, cuts)


def _bad_rate(bin_: Bin) -> float:
    return bin_.bad / (bin_.good + bin_.bad) if bin_.good + bin_.bad else -1.0
