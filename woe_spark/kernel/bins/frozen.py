"""One variable's frozen bins."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from woe_spark.kernel.bins.labels import bin_label, named_label
from woe_spark.kernel.columns.values import Kind, Value

Encoding = Literal["woe", "bin", "label"]
ENCODINGS = ("woe", "bin", "label")


class Bin(NamedTuple):
    """A row of the table. `values` holds codes or categories, then None for missing.

    `woe` is what is applied. It is not the observed one under an `override`: "given" or "worst".
    """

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
    name: str | None = None
    override: str | None = None


class Note(NamedTuple):
    """`fix` has the options of `adjust` that would clear it."""

    code: str
    text: str
    fix: dict[str, Any] | None = None


class Other(NamedTuple):
    """The categories that were pooled and are not listed. New ones join them.

    `share` is theirs in training. New rows like those are expected to have `expected_share`.
    """

    bin: int  # counted from 0
    rows: int
    share: float
    expected_share: float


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
    """Bins, and what is needed to put a value in one.

    `source` is the column's type in training, and `decimal` the mark of its numbers if they were
    not written plainly. `blanks` are words that read as missing. `missing_word` is a category that
    stands for missing, in a column that had no missing values. `unseen_bin` is where new categories
    go, if that need not be the worst. Variables with the same counts have one `fingerprint`.
    """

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
    notes: tuple[Note, ...]
    decimal: str | None = None
    other: Other | None = None
    missing_word: str | None = None
    unseen_bin: int | None = None
    fingerprint: str | None = None
    alias: str | None = None  # the column's name in the rows at hand, if its case differs
    slots: Slots = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        host = self.other.bin if self.other else self.unseen_bin
        object.__setattr__(self, "slots", _slots(self.bins, self.type == "category", host))

    @property
    def column(self) -> str:
        return self.alias or self.name

    @property
    def labels(self) -> list[str]:
        other = self.other.bin if self.other else None
        labels = [
            bin_label(b.kind, b.lower, b.upper, b.values, self.closed, bool(self.other), i == other)
            for i, b in enumerate(self.bins)
        ]
        for index, bin_ in enumerate(self.bins):
            if bin_.name:
                labels[index] = named_label(bin_.name, None in bin_.values, labels)
        return labels

    @property
    def untrained(self) -> list[bool]:
        """For each slot, whether no training row fell in it."""
        slots = self.slots
        flags = [self.bins[owner].count == 0 for owner in slots.bins]
        if slots.missing >= len(self.bins):
            flags[slots.missing] = self.missing_share == 0 and self.missing_word is None
        if slots.unseen is not None and slots.unseen >= len(self.bins):
            flags[slots.unseen] = self.other is None
        return flags

    @property
    def pooled(self) -> list[bool]:
        """For each slot, whether it is `other`."""
        return [bool(self.other) and s == self.slots.unseen for s in range(len(self.slots.bins))]

    def outputs(self, encode: str) -> list[Value]:
        """What `transform` gives for each slot."""
        if encode == "bin":
            return [index + 1 for index in self.slots.bins]
        of_bin: list[Value] = self.labels if encode == "label" else [b.woe for b in self.bins]
        return [of_bin[index] for index in self.slots.bins]


def _slots(bins: tuple[Bin, ...], categorical: bool, host: int | None) -> Slots:
    owners = list(range(len(bins)))
    of_value = {value: index for index, bin_ in enumerate(bins) for value in bin_.values}
    missing, unseen = of_value.pop(None), len(bins) - 1 if categorical else None
    if bins[missing].kind != "missing":
        owners.append(missing)
        missing = len(owners) - 1
    if categorical and bins[-1].kind != "unseen":
        regular = (index for index, bin_ in enumerate(bins) if bin_.kind == "category")
        owners.append(max(regular, key=lambda i: _bad_rate(bins[i])) if host is None else host)
        unseen = len(owners) - 1
    intervals = [index for index, bin_ in enumerate(bins) if bin_.kind == "interval"]
    cuts = [upper for index in intervals[:-1] if (upper := bins[index].upper) is not None]
    return Slots(owners, of_value, missing, unseen, intervals, cuts)


def _bad_rate(bin_: Bin) -> float:
    return bin_.bad / (bin_.good + bin_.bad) if bin_.good + bin_.bad else -1.0
