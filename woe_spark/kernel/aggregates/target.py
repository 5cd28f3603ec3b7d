"""The label definition: which rows are good, which are bad and which are left out."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from woe_spark.kernel.columns.values import (
    PADDING,
    Column,
    Floats,
    Ints,
    Kind,
    Value,
    as_category,
    categories_of,
    is_too_long,
    kind_of,
    text_of,
    values_of,
)
from woe_spark.kernel.errors import InputError, listing, sample_of

LEFT_OUT = -1
_MAX_LABELS = 10_000
_ONES, _ZEROS = ("1", "true"), ("0", "false")


@dataclass(frozen=True)
class Target:
    """Labels are held as text. Class 0 is good and 1 bad, unless `classes` names them all.

    With no `bad`, labels are 0/1 or boolean. With no `good`, one other label may occur.
    """

    column: str
    bad: tuple[str, ...] = ()
    good: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    met: tuple[str, ...] = ()  # labels seen before, which new ones must not contradict

    @property
    def n_classes(self) -> int:
        return len(self.classes) or 2

    @property
    def bad_classes(self) -> list[bool]:
        return [label in self.bad for label in self.classes] or [False, True]

    def is_bad(self, label: str) -> bool:
        return label in (self.bad or _ONES)

    def class_of(self, label: str) -> int:
        if self.classes:
            return self.classes.index(label) if label in self.classes else LEFT_OUT
        if self.is_bad(label):
            return 1
        return 0 if not self.good or label in self.good else LEFT_OUT

    def left_out(self, labels: Mapping[str, int]) -> list[str]:
        """The labels that are neither good nor bad, the commonest first."""
        others = (label for label in labels if self.class_of(label) == LEFT_OUT)
        return sorted(others, key=lambda label: -labels[label])

    def classify(self, column: Column, frequency: Floats | None) -> tuple[Ints, dict[str, int]]:
        """Each row's class, and the rows of each label."""
        codes, labels = read_labels(column, self.column)
        sizes = np.bincount(codes, frequency, len(labels) + 1)[:-1].tolist()
        seen: dict[str, int] = {}
        for label, size in sorted(zip(labels, sizes)):
            if size:
                seen[label] = seen.get(label, 0) + int(size)
        self.check(seen)
        return np.array([*map(self.class_of, labels), LEFT_OUT]).take(codes), seen

    def check(self, labels: Collection[str]) -> None:
        """Refuse labels that this definition cannot place."""
        labels = sorted({*labels, *self.met})
        found = f"target {self.column!r} has the labels {sample_of(labels)}"
        if not self.bad:
            if not set(labels) <= {*_ONES, *_ZEROS}:
                raise InputError(f"{found}; say which is bad with the option bad")
        elif self.good:
            return
        elif self.classes:
            if not set(labels) <= set(self.classes):
                raise InputError(f"{found}, but the model has {sample_of(self.classes)}")
        elif sum(label not in self.bad for label in labels) > 1:
            raise InputError(
                f"{found}, and bad is {listing(self.bad)}; list each label in bad or good "
                "(with good given, any others are left out), or set multiclass"
            )


def read_labels(column: Column, name: str) -> tuple[Ints, list[str]]:
    if kind_of(column) in ("date", "other"):
        raise InputError(f"target {name!r} should hold numbers, text or booleans")
    if is_too_long(column):
        raise InputError(f"target {name!r} holds text that is too long to be a label")
    codes, values = categories_of(column)
    if len(values) > _MAX_LABELS:
        raise InputError(f"target {name!r} has over {_MAX_LABELS:,} different labels")
    return codes, list(map(label_text, values_of(values)))


def label_text(label: Value) -> str:
    """True, TRUE and the boolean are one label."""
    text = text_of(label).strip(PADDING)
    return text.lower() if text.lower() in ("true", "false") else text


def label_texts(labels: Iterable[object] | None, kind: Kind) -> tuple[str, ...]:
    """Labels from the settings, spelt as a column of this kind spells them."""
    typed = ((label, as_category(label, kind)) for label in labels or ())
    return tuple(sorted({label_text(label if value is None else value) for label, value in typed}))
