"""The result of the scan: small, addable, and enough to bin again without the rows."""

import hashlib
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from woe_spark.config.inheriting import shared
from woe_spark.config.resolve import implied_type
from woe_spark.engines.choosing import PathLike, locate
from woe_spark.formats import counts_parquet as saved
from woe_spark.formats.model_json import read_target, write_target
from woe_spark.formats.versions import reading
from woe_spark.kernel.aggregates.categories import CategoryCounts, Skipped
from woe_spark.kernel.aggregates.numbers import NumberCounts
from woe_spark.kernel.aggregates.rows import ROWS, RowCounts
from woe_spark.kernel.aggregates.target import Target
from woe_spark.kernel.columns.values import Floats
from woe_spark.kernel.errors import InputError, listing, refuse
from woe_spark.kernel.limits import MAX_CLASSES
from woe_spark.methods.screening import skip_reason
from woe_spark.methods.variable_counts import VariableCounts, add_variables
from woe_spark.storage.loading import read_saved
from woe_spark.storage.location import Location
from woe_spark.storage.output import Output
from woe_spark.storage.record import new_record

COUNTS_FILE = "counts.parquet"


@dataclass(frozen=True, eq=False, repr=False)
class Counts:
    """Class counts of every variable. Add them with `+`, and bin them with `ws.fit`.

    `options` are those of the count, and the defaults of a fit from it. `parts` has a fingerprint
    of each count that was added up to give this one.
    """

    target: Target
    weight: str | None
    rows: RowCounts
    variables: Mapping[str, VariableCounts]
    columns: tuple[str, ...]
    options: dict[str, Any]
    source: str
    parts: tuple[str, ...] = ()

    def __repr__(self) -> str:
        size = f"{len(self.variables):,} variables, {self.row_summary()['used']:,} rows"
        return f"<Counts: {size}, target {self.target.column!r}>"

    def __add__(self, other: "Counts") -> "Counts":
        if not isinstance(other, Counts):
            return NotImplemented
        left, right = self._with_classes_of(other), other._with_classes_of(self)
        problems, variables = left._differences(right), {}
        for name in left.variables if not problems else ():
            try:
                pair = left.variables[name], right.variables[name]
                variables[name] = add_variables(*pair)
            except InputError as difference:
                problems.append(f"variable {name!r} has {difference}")
        refuse([f"these counts do not add up: {problem}" for problem in problems])
        if set(self._fingerprints) & set(other._fingerprints):
            raise InputError(
                f"the counts of {self.source} and of {other.source} hold the same rows, "
                "which would be counted twice"
            )
        rows = left.rows + right.rows
        left.target.check(rows.labels)
        source = f"{self.source} + {other.source}"
        if left.options.get("where") != right.options.get("where"):
            source = " + ".join(part._filtered_source() for part in (self, other))
        options, disputed = shared(left.options, right.options)
        if disputed:
            warnings.warn(
                f"these counts differ in {listing(disputed)}, so a fit of their sum inherits neither",
                stacklevel=2,
            )
        parts = self._fingerprints + other._fingerprints
        return replace(
            left, rows=rows, variables=variables, options=options, source=source, parts=parts
        )

    def __radd__(self, other: int) -> "Counts":
        return self if other == 0 else NotImplemented

    def row_summary(self) -> dict[str, int]:
        return self.rows.summary()

    def save(self, folder: PathLike, overwrite: bool = False) -> None:
        """Write a folder that `ws.load_counts` and `--counts` read."""
        record = new_record("count") | {"source": self.source, "rows": self.row_summary()}
        with Output(locate(folder), "count", overwrite).staged(record) as staging:
            (staging / COUNTS_FILE).write(self.to_bytes())

    def to_bytes(self, binned: Collection[str] = ()) -> bytes:
        """No value of a skipped column is kept, unless it was `binned` all the same."""
        variables, own = dict(self.variables), self.options.get("variables", {})
        for name, counts in variables.items():
            is_typed = name in binned or bool(implied_type(own.get(name, {})))
            if counts.first and (reason := skip_reason(counts, is_typed)):
                variables[name] = VariableCounts(counts.kind, Skipped(reason))
        header = {
            "target": write_target(self.target),
            "weight": self.weight,
            "read": self.rows.read,
            "labels": self.rows.labels,
            "totals": self.rows.totals.tolist(),
            "columns": self.columns,
            "options": self.options,
            "source": self.source,
            "parts": self._fingerprints,
        }
        return saved.dumps(header, variables)

    @classmethod
    def read(cls, path: Location) -> "Counts":
        found = read_saved(path, COUNTS_FILE)
        return cls.from_bytes(found.content, found.file)

    @classmethod
    def from_bytes(cls, content: bytes, name: str) -> "Counts":
        with reading(name):
            header, variables = saved.loads(content, name)
            return cls(
                target=read_target(header["target"]),
                weight=header["weight"],
                rows=RowCounts(header["read"], header["labels"], np.array(header["totals"])),
                variables=variables,
                columns=tuple(header["columns"]),
                options=header["options"],
                source=header["source"],
                parts=tuple(header["parts"]),
            )

    @cached_property
    def _fingerprints(self) -> tuple[str, ...]:
        """The same rows give the same one, from any path. Sums of weights might not, so are left out."""
        if self.parts:
            return self.parts
        found = hashlib.sha256(repr(self.rows.labels).encode())
        for _, counts in sorted(self.variables.items()):
            if isinstance(first := counts.first, NumberCounts):
                found.update(first.cells.high.tobytes() + first.cells.counts[ROWS].tobytes())
                found.update(first.irregular[ROWS].tobytes())
            elif isinstance(first, CategoryCounts):
                found.update(repr(first.categories).encode() + first.counts[ROWS].tobytes())
        return (found.hexdigest()[:32],)

    def _filtered_source(self) -> str:
        where = self.options.get("where")
        return f"{self.source} where {where}" if where else self.source

    def _differences(self, other: "Counts") -> list[str]:
        mine, theirs = self.target, other.target
        settings: dict[str, tuple[Any, Any]] = {
            "target": (mine.column, theirs.column),
            "weight": (self.weight, other.weight),
            "frequency": (self.options.get("frequency"), other.options.get("frequency")),
            "period": (self.options.get("period"), other.options.get("period")),
            "multiclass": (bool(mine.classes), bool(theirs.classes)),
        }
        labels = [*self.rows.labels, *other.rows.labels]
        if any(mine.is_bad(label) != theirs.is_bad(label) for label in labels):
            settings["bad"] = list(mine.bad), list(theirs.bad)
        elif any(mine.class_of(label) != theirs.class_of(label) for label in labels):
            settings["good"] = list(mine.good), list(theirs.good)
        problems = [
            f"{name} is {one!r} in one and {two!r} in the other"
            for name, (one, two) in settings.items()
            if one != two
        ]
        if lone := sorted(self.variables.keys() ^ other.variables.keys()):
            problems.append(f"only one has the variables {listing(lone)}")
        return problems

    def _with_classes_of(self, other: "Counts") -> "Counts":
        """Make room for the classes that only the other part met."""
        own = self.target.classes
        classes = tuple(sorted({*own, *other.target.classes}))
        if not own or classes == own:
            return self
        if len(classes) > MAX_CLASSES:
            raise InputError(f"together these counts have over {MAX_CLASSES} labels")

        def widen(counts: Floats) -> Floats:
            wider = np.zeros((len(counts), len(classes), *counts.shape[2:]))
            wider[:, [classes.index(label) for label in own]] = counts
            return wider

        return replace(
            self,
            target=replace(self.target, classes=classes),
            rows=replace(self.rows, totals=widen(self.rows.totals)),
            variables={name: counts.map_counts(widen) for name, counts in self.variables.items()},
        )
