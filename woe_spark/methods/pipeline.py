"""Bin one variable: counts and options in, frozen bins out."""

from dataclasses import replace

import numpy as np

from woe_spark.config.options import VariableOptions
from woe_spark.config.resolve import method_of
from woe_spark.kernel.aggregates.numbers import NumberCounts
from woe_spark.kernel.aggregates.rows import ROWS
from woe_spark.kernel.bins.frozen import Note, Variable
from woe_spark.kernel.columns.values import Floats, Kind, Value, as_category, as_kind, held_as
from woe_spark.kernel.errors import InputError, sample_of
from woe_spark.methods import notes
from woe_spark.methods.buckets import Buckets, number_buckets
from woe_spark.methods.grouping import (
    group_categories,
    missing_word,
    typed_values,
    words_read_as_missing,
)
from woe_spark.methods.outline import Outline, measured_bins, outlines_of, with_missing
from woe_spark.methods.rules import Population
from woe_spark.methods.search import SEARCHING, join_missing, rules_for, search
from woe_spark.methods.trace import Trace
from woe_spark.methods.variable_counts import NeedsRows, VariableCounts


def is_numeric(kind: Kind, options: VariableOptions) -> bool:
    return options.type == "number" if options.type else kind not in ("text", "boolean")


def special_codes(kind: Kind, options: VariableOptions, own: bool) -> tuple[Value, ...]:
    """The codes that apply to a column. Of general ones, text takes text and numbers the rest."""
    convert = as_kind if is_numeric(kind, options) else as_category
    kind = "number" if is_numeric(kind, options) else kind
    if own:
        return tuple(sorted(set(typed_values(options.special, kind, "special", convert))))
    if kind == "boolean":
        return ()
    suited = (code for code in options.special if kind != "text" or isinstance(code, str))
    return tuple(sorted({convert(code, kind) for code in suited} - {None}))


def bin_variable(
    name: str,
    counts: VariableCounts,
    options: VariableOptions,
    codes: tuple[Value, ...],
    population: Population,
    sign: int,
) -> tuple[Variable, Trace]:
    bin_kind = _bin_number if is_numeric(counts.kind, options) else _bin_category
    return bin_kind(name, counts, options, codes, population, sign)


def _bin_number(
    name: str,
    counts: VariableCounts,
    options: VariableOptions,
    codes: tuple[Value, ...],
    population: Population,
    sign: int,
) -> tuple[Variable, Trace]:
    if not isinstance(counts.first, NumberCounts):
        raise NeedsRows("it was counted as categories, not as a number")
    blanks, method = counts.first.blanks, method_of(options)
    if blanks and not len(counts.cells):
        raise InputError(f"it holds no numbers, only {sample_of(blanks)}")
    counts = counts.with_codes(codes)
    buckets, irregular = number_buckets(counts, options, population), counts.numbers.irregular
    outlines, trace, found = _find_bins(
        buckets, irregular, codes, method, options, population, counts.kind
    )
    bins, iv = measured_bins(outlines, population, sign)
    variable = Variable(
        name=name,
        type="number",
        source="number" if counts.kind == "empty" else counts.kind,
        method=method,
        bins=bins,
        closed=options.closed if method == "cuts" else "right",
        ordered=True,
        unseen="neutral",
        missing_share=float(population.mass(irregular[..., -1]).sum() / population.size),
        blanks=blanks,
        notes=(*notes.on_content(bins, iv), *found, *notes.on_number(method, options, blanks)),
        decimal=counts.decimal,
    )
    return variable, trace


def _bin_category(
    name: str,
    counts: VariableCounts,
    options: VariableOptions,
    codes: tuple[Value, ...],
    population: Population,
    sign: int,
) -> tuple[Variable, Trace]:
    method = method_of(options)
    method = "chimerge" if method in ("width", "quantile") else method
    grouping, every = group_categories(counts, options, codes, population), counts.as_categories()
    buckets, irregular, other = grouping.buckets, grouping.irregular, grouping.other
    outlines, trace, found = _find_bins(
        buckets, irregular, codes, method, options, population, None
    )
    word = missing_word(every) if outlines[-1].kind == "missing" else None
    if word is not None:
        outlines.pop()
        host = next((i for i, outline in enumerate(outlines) if word in outline.values), None)
        host = _bin_of_other(outlines) if host is None else host
        outlines[host] = with_missing(outlines[host], irregular[..., -1])
    if other:
        other = other._replace(bin=_bin_of_other(outlines))
    elif not (options.unseen == "worst" and len(trace.buckets)):
        outlines.append(Outline("unseen", np.zeros(irregular.shape[:-1])))
    bins, iv = measured_bins(outlines, population, sign)
    variable = Variable(
        name=name,
        type="category",
        source="text" if counts.kind == "empty" else counts.kind,
        method=method,
        bins=bins,
        closed="right",
        ordered=bool(options.order),
        unseen=options.unseen or "neutral",
        missing_share=float(population.mass(irregular[..., -1]).sum() / population.size),
        blanks=words_read_as_missing(every) if counts.kind == "text" else (),
        notes=(
            *notes.on_content(bins, iv, has_other=bool(other)),
            *found,
            *notes.on_categories(grouping, every, options, population),
        ),
        decimal=counts.decimal if counts.kind != "text" else None,
        other=other,
        missing_word=word if any(word in bin_.values for bin_ in bins) else None,
    )
    return variable, replace(trace, pools=grouping.pools)


def _find_bins(
    buckets: Buckets,
    irregular: Floats,
    codes: tuple[Value, ...],
    method: str,
    options: VariableOptions,
    population: Population,
    number_kind: Kind | None,
) -> tuple[list[Outline], Trace, list[Note]]:
    """The regular bins, then those of codes and missing. `number_kind` is None for categories."""
    searching = method in SEARCHING
    merging = irregular[ROWS, :, :-1].any(0) & (options.merge_special and searching)
    if merging.any():
        merged = np.flatnonzero(merging)
        buckets = buckets.with_codes([codes[index] for index in merged], irregular[..., merged])
    alone, missing = np.flatnonzero(~merging).tolist(), irregular[..., -1]
    filled_irregular = irregular[ROWS][:, alone].any(0).sum() + (
        options.missing == "separate" and missing.any()
    )
    mass = population.mass(buckets.counts)
    rules = rules_for(method, options, population, mass, int(filled_irregular))
    ordered = bool(number_kind or options.order)
    found, rules = search(method, mass, population, rules, options, ordered)
    found, host = join_missing(
        found, mass, population.mass(missing), options.missing, population, rules
    )

    keep_order = bool(options.groups or options.order)
    outlines = outlines_of(buckets, found.starts, bool(number_kind), keep_order)
    for index in alone:
        counts, code = irregular[..., index], codes[index]
        seen = held_as(code, number_kind) if number_kind and counts.any() else None
        outlines.append(Outline("special", counts, (code,), min=seen, max=seen))
    if host is None:
        outlines.append(Outline("missing", missing, (None,)))
    else:
        outlines[host] = with_missing(outlines[host], missing)
    reasons = []
    if searching and len(found.starts) == 1:
        reasons = notes.on_one_bin(
            rules, found, mass, population.mass(outlines[0].counts), population
        )
    return outlines, Trace(buckets, found.steps, population), reasons


def _bin_of_other(outlines: list[Outline]) -> int:
    return next(index for index, outline in enumerate(outlines) if outline.holds_other)
