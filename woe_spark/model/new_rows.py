"""Open new rows as a model needs them, and count them on its bins."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from woe_spark.config.options import ReadOptions
from woe_spark.config.parsing import as_names, parse
from woe_spark.engines.choosing import (
    frame_columns,
    open_source,
    require_columns,
    unused_options,
    warn_of_unused,
)
from woe_spark.engines.interface import Source, Transform
from woe_spark.kernel.aggregates.base import Aggregate
from woe_spark.kernel.aggregates.roles import Roles
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.bins.points import Scoring
from woe_spark.kernel.columns.names import find_columns
from woe_spark.kernel.columns.values import family
from woe_spark.kernel.errors import InputError, sample_of
from woe_spark.kernel.readers.expected import Expected
from woe_spark.model.segment_counts import SegmentCounts
from woe_spark.model.state import ModelState

log = logging.getLogger("woe_spark")


@dataclass(frozen=True)
class Opened:
    """`variables` know their columns in `source`. So does `also`, the other columns asked for."""

    source: Source
    variables: list[Variable]
    also: list[str]


def open_rows(
    fitted: ModelState,
    data: Any,
    also: list[str],
    spark: Any,
    reading: Mapping[str, Any],
    passes_on: bool = False,
) -> Opened:
    options, names = parse(ReadOptions, reading), [v.name for v in fitted.variables]
    expected = Expected(
        required=(*names, *also),
        kinds={v.name: family(v.source) for v in fitted.variables},
        decimals={v.name: v.decimal for v in fitted.variables if v.decimal},
        passes_on=passes_on,
    )
    source = open_source(data, spark, options, expected)
    warn_of_unused(unused_options(options, source), source.name)
    columns = find_columns(names, source.names)
    others = find_columns(also, source.names)
    require_columns(source.names, [*columns.values(), *others.values()])
    for column in columns.values():
        source.kind(column)
    variables = [
        v if columns[v.name] == v.name else replace(v, alias=columns[v.name])
        for v in fitted.variables
    ]
    return Opened(source, variables, list(dict.fromkeys(others.values())))


def open_to_evaluate(
    fitted: ModelState, data: Any, by: object, spark: Any, reading: Mapping[str, Any]
) -> Opened:
    return open_rows(fitted, data, [] if by is None or by == "" else [str(by)], spark, reading)


def open_labelled(
    fitted: ModelState, data: Any, spark: Any, reading: Mapping[str, Any]
) -> tuple[Source, list[Variable], Roles]:
    """Rows that must have the model's label, weight and frequency. Only the labelled ones count."""
    needed = list(filter(None, [fitted.target.column, fitted.weight, fitted.frequency]))
    rows = replace(open_rows(fitted, data, needed, spark, reading), also=[])
    return rows.source, rows.variables, replace(roles_in(fitted, rows, True), all_rows=False)


def transform(
    fitted: ModelState,
    data: Any,
    encode: str | Scoring,
    keep: Any,
    spark: Any,
    reading: Mapping[str, Any],
) -> Any:
    kept = None if keep is None else as_names(keep, frame_columns(data) or ())
    if isinstance(data, str | os.PathLike) and reading.get("engine", "auto") == "auto":
        reading = {**reading, "engine": "spark"}  # The rows of a path may not fit in memory.
    source, asked = open_to_transform(fitted, data, encode, kept, spark, reading)
    return source.transform(asked)


def open_to_transform(
    fitted: ModelState,
    data: Any,
    encode: str | Scoring,
    keep: list[str] | None,
    spark: Any,
    reading: Mapping[str, Any],
) -> tuple[Source, Transform]:
    rows = open_rows(fitted, data, keep or [], spark, reading, passes_on=True)
    names = rows.source.names
    frequency = fitted.frequency if fitted.frequency in names else None
    kept = names if keep is None else rows.also
    return rows.source, Transform(rows.variables, encode, kept, keep is None, frequency)


def roles_in(fitted: ModelState, rows: Opened, labels: bool) -> Roles:
    """The first of `rows.also`, if there is one, is the segment column."""
    source = rows.source
    others = set(source.names) - {variable.column for variable in rows.variables}

    def find(name: str | None, consequence: str) -> str | None:
        if name is None:
            return None
        if (column := find_columns([name], others)[name]) in others:
            return column
        log.warning("%s has no column %r: %s", source.name, name, consequence)
        return None

    label = find(fitted.target.column if labels else None, "evaluating without labels")
    target = replace(fitted.target, column=label, met=tuple(fitted.labels)) if label else None
    weight = find(fitted.weight, "every row has weight 1")
    frequency = find(fitted.frequency, "every row counts once")
    by = rows.also[0] if rows.also else None
    for name in filter(None, [by, weight, frequency, label]):
        if source.kind(name) == "other":
            raise InputError(f"column {name!r} is of a nested type")
    return Roles(target, weight, frequency, by, all_rows=True)


def count_rows(
    fitted: ModelState, rows: Opened, labels: bool, more: Sequence[Aggregate[Any]] = ()
) -> SegmentCounts:
    roles = roles_in(fitted, rows, labels)
    counted, target = SegmentCounts(rows.source, rows.variables, roles, more), roles.target
    if target and counted.rows["left_out"]:
        named = target.left_out(counted.labels)
        log.warning(
            "%s rows with no good or bad label%s count only towards PSI and the unseen share",
            f"{counted.rows['left_out']:,}",
            f" ({sample_of(named)})" if named else "",
        )
    return counted
