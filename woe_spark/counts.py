"""The result of the scan: small, addable, and enough to bin again without the rows."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from woe_spark.bins.values import Floats
from woe_spark.counting.packing import pack, rows_of, unpack
from woe_spark.counting.target import RowCounts, Target
from woe_spark.counting.variable import VariableCounts, add_variables
from woe_spark.errors import InputError, listing, refuse
from woe_spark.limits import MAX_CLASSES
from woe_spark.sources import PathLike, locate
from woe_spark.storage.formats import check_version
from woe_spark.storage.output import Output
from woe_spark.storage.record import new_record

COUNTS_FILE = "counts.parquet"
COUNTS_VERSION = 1
_VARIABLES_PER_GROUP = 128


@dataclass(frozen=True, eq=False, repr=False)
class Counts:
    """Class counts of every variable. Add them with `+`, and bin them with `ws.fit`.

    `options` are the ones that shaped the counting, and that a fit from these counts starts from.
    """

    target: Target
    weight: str | None
    rows: RowCounts
    variables: Mapping[str, VariableCounts]
    columns: tuple[str, ...]
    options: dict[str, Any]
    source: str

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
                variables[name] = add_variables(*pair, left.target.n_classes)
            except InputError as difference:
                problems.append(f"variable {name!r} has {difference}")
        refuse([f"these counts do not add up: {problem}" for problem in problems])
        rows = left.rows + right.rows
        left.target.check(rows.labels)
        source, options = f"{self.source} + {other.source}", left.options
        if options.get("where") != right.options.get("where"):
            source = " + ".join(part._filtered_source() for part in (self, other))
            options = {key: value for key, value in options.items() if key != "where"}
        return replace(left, rows=rows, variables=variables, options=options, source=source)

    def __radd__(self, other: int) -> "Counts":
        return self if other == 0 else NotImplemented

    def row_summary(self) -> dict[str, int]:
        return summarise_rows(self.rows, self.target.n_classes)

    def save(self, folder: PathLike, overwrite: bool = False) -> None:
        """Write a folder that `ws.load_counts` and `--counts` read."""
        record = new_record("count") | {"source": self.source, "rows": self.row_summary()}
        with Output(locate(folder), overwrite).staged(record) as staging:
            (staging / COUNTS_FILE).write(self.to_bytes())

    def to_bytes(self) -> bytes:
        """Parquet: a row that describes the counts, then a row for each variable."""
        head = (
            self.target,
            self.weight,
            self.rows,
            tuple(self.variables),
            self.columns,
            self.options,
            self.source,
        )
        items = list(enumerate([head, *self.variables.values()]))
        stamp = {"woe_spark": json.dumps({"format": "counts", "format_version": COUNTS_VERSION})}
        sink, schema = pa.BufferOutputStream(), pack({}).schema.with_metadata(stamp)
        settings = {"use_dictionary": False, "write_statistics": False, "write_page_checksum": True}
        with pq.ParquetWriter(sink, schema, compression="zstd", **settings) as writer:
            for start in range(0, len(items), _VARIABLES_PER_GROUP):
                writer.write_batch(pack(dict(items[start : start + _VARIABLES_PER_GROUP])))
        return sink.getvalue().to_pybytes()

    @classmethod
    def from_bytes(cls, content: bytes, name: str) -> "Counts":
        try:
            file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
            check_version(
                json.loads(file.metadata.metadata[b"woe_spark"]), "counts", COUNTS_VERSION, name
            )
            rows = (
                row for batch in file.iter_batches(_VARIABLES_PER_GROUP) for row in rows_of(batch)
            )
            head, *variables = (item for _, item in unpack(rows, VariableCounts))
            target, weight, row_counts, names, *rest = head
            return cls(target, weight, row_counts, dict(zip(names, variables, strict=True)), *rest)
        except InputError:
            raise
        except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{name} is damaged: {error}") from None

    def _filtered_source(self) -> str:
        where = self.options.get("where")
        return f"{self.source} where {where}" if where else self.source

    def _differences(self, other: "Counts") -> list[str]:
        mine, theirs = self.target, other.target
        settings: dict[str, tuple[Any, Any]] = {
            "target": (mine.column, theirs.column),
            "weight": (self.weight, other.weight),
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
            layers = counts.reshape(len(counts) // len(own), len(own), *counts.shape[1:])
            wider = np.zeros((len(layers), len(classes), *counts.shape[1:]))
            wider[:, [classes.index(label) for label in own]] = layers
            return np.concatenate(wider)

        return replace(
            self,
            target=replace(self.target, classes=classes),
            rows=replace(self.rows, totals=widen(self.rows.totals)),
            variables={name: counts.map_counts(widen) for name, counts in self.variables.items()},
        )


def summarise_rows(rows: RowCounts, n_classes: int) -> dict[str, int]:
    labelled, used = sum(rows.labels.values()), int(rows.totals[:n_classes].sum())
    return {
        "read": rows.read,
        "left_out": rows.read - used,
        "no_label": rows.read - labelled,
        "other_label": labelled - used,
        "used": used,
    }
