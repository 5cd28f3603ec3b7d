"""Bin one variable: counts and options in, frozen bins out."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import chain, pairwise
from typing import Any

import numpy as np

from woe_spark.binning.line import Line, category_line, number_line
from woe_spark.binning.notes import content_notes, rule_notes
from woe_spark.binning.partition import SEARCHING, join_missing, rules_for, search
from woe_spark.binning.rules import Sample
from woe_spark.binning.trace import Trace
from woe_spark.bins.values import Floats, Kind, Value, as_kind, held_as
from woe_spark.bins.variable import Bin, Variable
from woe_spark.config.options import VariableOptions
from woe_spark.config.resolve import method_of
from woe_spark.counting.categories import CategoryCounts
from woe_spark.counting.numbers import NumberCounts
from woe_spark.counting.variable import NeedsRows, VariableCounts
from woe_spark.errors import InputError, listing

# A bin before its counts: kind, lower, upper, values, min, max.
_Shape = tuple[str, float | None, float | None, tuple[Value, ...], float | None, float | None]


def is_numeric(kind: Kind, options: VariableOptions) -> bool:
    return options.type == "number" if options.type else kind not in ("text", "boolean")


def special_codes(kind: Kind, options: VariableOptions, own: bool) -> tuple[Value, ...]:
    """The codes that apply to a column. Of general ones, text takes text and numbers the rest."""
    kind = "number" if is_numeric(kind, options) else kind
    if own:
        return tuple(sorted(set(_typed(options.special, kind, "special"))))
    if kind == "boolean":
        return ()
    suited = (code for code in options.special if kind != "text" or isinstance(code, str))
    return tuple(sorted({as_kind(code, kind) for code in suited} - {None}))


def bin_variable(
    name: str,
    counts: VariableCounts,
    options: VariableOptions,
    codes: tuple[Value, ...],
    sample: Sample,
    sign: int,
) -> tuple[Variable, Trace]:
    numeric, method = is_numeric(counts.kind, options), method_of(options)
    if numeric:
        if not isinstance(counts.first, NumberCounts):
            raise NeedsRows("it was counted as categories, not as a number")
        if counts.first.blanks and not len(counts.cells):
            raise InputError(f"it holds no numbers, only {listing(counts.first.blanks, 5)}")
        counts = counts.with_codes(codes)
        line, apart = number_line(counts, options, sample), counts.numbers.apart
    else:
        method = "chimerge" if method in ("width", "quantile") else method
        line, apart = _category_line(counts, options, codes, sample)
    ordered, searching = numeric or bool(options.order), method in SEARCHING

    merging = apart[:, :-1].any(0) & (options.merge_special and searching)
    if merging.any():
        line = line.with_codes(
            [codes[i] for i in np.flatnonzero(merging)], apart[:, :-1][:, merging]
        )
    alone = np.flatnonzero(~merging).tolist()
    filled_apart = apart[:, alone].any(0).sum() + (
        options.missing == "separate" and apart[:, -1].any()
    )
    mass = sample.mass(line.counts)
    rules = rules_for(method, options, sample, mass, int(filled_apart))
    found, rules = search(method, mass, sample, rules, options, ordered)
    found, host = join_missing(
        found, mass, sample.mass(apart[:, -1]), options.missing, sample, rules
    )

    shapes = _regular_shapes(
        line, found.starts, numeric, sort=not (options.groups or options.order)
    )
    tables = [np.add.reduceat(line.counts, found.starts, axis=1)] if found.starts else []
    nothing = np.zeros((len(apart), 1))
    if numeric and not len(line.low):
        shapes.append(("interval", -math.inf, math.inf, (), None, None))
        tables.append(nothing)
    for index in alone:
        seen = held_as(codes[index], counts.kind) if numeric and apart[:, index].any() else None
        shapes.append(("special", None, None, (codes[index],), seen, seen))
    tables.append(apart[:, alone])
    if host is None:
        shapes.append(("missing", None, None, (None,), None, None))
        tables.append(apart[:, -1:])
    else:
        kind, lower, upper, values, least, greatest = shapes[host]
        shapes[host] = (kind, lower, upper, (*values, None), least, greatest)
        tables[0][:, host] += apart[:, -1]
    if not numeric and not (options.unseen == "worst" and found.starts):
        shapes.append(("unseen", None, None, (), None, None))
        tables.append(nothing)

    bins, iv = _bins(shapes, np.hstack(tables), sample, sign)
    notes = content_notes(bins, iv)
    if searching and len(found.starts) == 1:
        notes += rule_notes(rules, found, *sample.good_and_bad(mass), bins[0])
    if options.monotonic and numeric and not searching:
        notes.append(f"monotonic is not applied: {method} never merges")
    if options.groups and len(line) > len(options.groups):
        notes.append(f"categories in no group share bin {len(line)}")
    blanks = counts.numbers.blanks if numeric else ()
    if blanks:
        notes.append(f"read as missing: {listing(blanks, 5)}")
    source = "number" if counts.kind == "empty" and numeric else counts.kind
    variable = Variable(
        name=name,
        type="number" if numeric else "category",
        source="text" if source == "empty" else source,
        method=method,
        bins=bins,
        closed=options.closed if method == "cuts" else "right",
        ordered=ordered,
        unseen="neutral" if numeric else options.unseen,
        missing_share=float(sample.mass(apart[:, -1]).sum() / sample.size),
        blanks=blanks,
        notes=tuple(notes),
    )
    return variable, Trace(line, found.steps, sample)


def _category_line(
    counts: VariableCounts, options: VariableOptions, codes: tuple[Value, ...], sample: Sample
) -> tuple[Line, Floats]:
    """The buckets of the categories that are no codes, and the counts of the codes and missing."""
    kind: Kind = "text" if counts.kind == "empty" else counts.kind
    groups = [_held(group, kind, "groups") for group in options.groups or []]
    order = _held(options.order or [], kind, "order")
    held_codes = _held(codes, kind, "special")
    for option, named in (("groups", list(chain(*groups))), ("order", order)):
        if repeated := [value for value, n in Counter([*named, *held_codes]).items() if n > 1]:
            raise InputError(
                f"{option} and special together name {listing(repeated)} more than once"
            )
    every = counts.as_categories()
    place = {category: index for index, category in enumerate(every.categories)}
    padded = np.hstack([np.zeros((len(every.counts), 1)), every.counts])
    apart = padded[:, [*(place.pop(code, -1) + 1 for code in held_codes), -1]]
    regular = CategoryCounts(tuple(place), every.counts[:, [*place.values(), -1]])
    return category_line(regular, groups, order, options.rare_share, sample), apart


def _typed(values: Iterable[Any], kind: Kind, option: str) -> list[Value]:
    typed = [(value, as_kind(value, kind)) for value in values]
    if wrong := [value for value, converted in typed if converted is None]:
        raise InputError(f"{option} names {listing(wrong)}, which the column cannot hold")
    return [converted for _, converted in typed]


def _held(values: Iterable[Any], kind: Kind, option: str) -> list[Value]:
    return [held_as(value, kind) for value in _typed(values, kind, option)]


def _regular_shapes(line: Line, starts: list[int], numeric: bool, sort: bool) -> list[_Shape]:
    bounds = [*starts, len(line)]
    cuts = line.cuts(np.array(bounds)) if numeric else []
    first, shapes = len(line.members), list[_Shape]()
    for index, (start, stop) in enumerate(pairwise(bounds)):
        values = line.values(start, stop)
        if not numeric:
            shapes.append(
                ("category", None, None, tuple(sorted(values)) if sort else values, None, None)
            )
        elif stop <= first:
            shapes.append(("special", None, None, values, values[0], values[-1]))
        else:
            seen = [line.low.item(max(start - first, 0)), line.high.item(stop - first - 1), *values]
            least, greatest = (None, None) if math.isnan(seen[0]) else (min(seen), max(seen))
            shapes.append(("interval", cuts[index], cuts[index + 1], values, least, greatest))
    return shapes


def _bins(
    shapes: list[_Shape], table: Floats, sample: Sample, sign: int
) -> tuple[tuple[Bin, ...], float]:
    good, bad = sample.good_and_bad(sample.mass(table))
    woe, iv = sample.woe_and_iv(good, bad)
    if not sample.weighted:
        good, bad = good.astype(np.int64), bad.astype(np.int64)
    rows = table[: sample.n_classes].astype(np.int64).T.tolist()
    measures = zip(rows, good.tolist(), bad.tolist(), (sign * woe + 0.0).tolist())
    bins = tuple(
        Bin(*shape[:4], sum(classes), goods, bads, tuple(classes), weight, *shape[4:])
        for shape, (classes, goods, bads, weight) in zip(shapes, measures)
    )
    return bins, float(iv.sum())
