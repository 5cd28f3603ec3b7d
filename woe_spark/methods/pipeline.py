"""Bin one variable: counts and options in, frozen bins out."""

from dataclasses import replace

import numpy as np

from woe_spark.config.options import VariableOptions
from woe_spark.config.resolve import method_of
from woe_spark.kernel.aggregates.numbers import NumberCounts
from woe_spark.kernel.bins.frozen import Note, Variable
from woe_spark.kernel.columns.values import Floats, Kind, Value, as_category, as_kind, held_as
from woe_spark.kernel.errors import InputError, sample_of
from woe_spark.methods import notes
from woe_spark.methods.buckets import Line, number_line
from woe_spark.methods.grouping import (
    category_buckets,
    missing_word,
    typed_values,
    words_read_as_missing,
)
from woe_spark.methods.outline import Outline, measured_bins, outlines_of, with_missing
from woe_spark.methods.rules import Sample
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
    sample: Sample,
    sign: int,
) -> tuple[Variable, Trace]:
    bin_kind = _bin_number if is_numeric(counts.kind, options) else _bin_category
    return bin_kind(name, counts, options, codes, sample, sign)


def _bin_number(
    name: str,
    counts: VariableCounts,
    options: VariableOptions,
    codes: tuple[Value, ...],
    sample: Sample,
    sign: int,
) -> tuple[Variable, Trace]:
    if not isinstance(counts.first, NumberCounts):
        raise NeedsRows("it was counted as categories, not as a number")
    blanks, method = counts.first.blanks, method_of(options)
    if blanks and not len(counts.cells):
        raise InputError(f"it holds no numbers, only {sample_of(blanks)}")
    counts = counts.with_codes(codes)
    line, apart = number_line(counts, options, sample), counts.numbers.apart
    outlines, trace, found = _find_bins(line, apart, codes, method, options, sample, counts.kind)
    bins, iv = measured_bins(outlines, sample, sign)
    variable = Variable(
        name=name,
        type="number",
        source="number" if counts.kind == "empty" else counts.kind,
        method=method,
        bins=bins,
        closed=options.closed if method == "cuts" else "right",
        ordered=True,
        unseen="neutral",
        missing_share=float(sample.mass(apart[:, -1]).sum() / sample.size),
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
    sample: Sample,
    sign: int,
) -> tuple[Variable, Trace]:
    method = method_of(options)
    method = "chimerge" if method in ("width", "quantile") else method
    buckets, every = category_buckets(counts, options, codes, sample), counts.as_categories()
    line, apart, other = buckets.line, buckets.apart, buckets.other
    outlines, trace, found = _find_bins(line, apart, codes, method, options, sample, None)
    word = missing_word(every) if outlines[-1].kind == "missing" else None
    if word is not None:
        outlines.pop()
        host = next((i for i, outline in enumerate(outlines) if word in outline.values), None)
        host = _bin_of_other(outlines) if host is None else host
        outlines[host] = with_missing(outlines[host], apart[:, -1])
    if other:
        other = other._replace(bin=_bin_of_other(outlines))
    elif not (options.unseen == "worst" and len(trace.line)):
        outlines.append(Outline("unseen", np.zeros(len(apart))))
    bins, iv = measured_bins(outlines, sample, sign)
    variable = Variable(
        name=name,
        type="category",
        source="text" if counts.kind == "empty" else counts.kind,
        method=method,
        bins=bins,
        closed="right",
        ordered=bool(options.order),
        unseen=options.unseen or "neutral",
        missing_share=float(sample.mass(apart[:, -1]).sum() / sample.size),
        blanks=words_read_as_missing(every) if counts.kind == "text" else (),
        notes=(
            *notes.on_content(bins, iv, has_other=bool(other)),
            *found,
            *notes.on_categories(buckets, every, options, sample),
        ),
        decimal=counts.decimal if counts.kind != "text" else None,
        other=other,
        missing_word=word if any(word in bin_.values for bin_ in bins) else None,
    )
    return variable, replace(trace, pools=buckets.pools)


def _find_bins(
    line: Line,
    apart: Floats,
    codes: tuple[Value, ...],
    method: str,
    options: VariableOptions,
    sample: Sample,
    number_kind: Kind | None,
) -> tuple[list[Outline], Trace, list[Note]]:
    """The regular bins, then those of codes and missing. `number_kind` is None for categories."""
    searching = method in SEARCHING
    merging = apart[:, :-1].any(0) & (options.merge_special and searching)
    if merging.any():
        merged = np.flatnonzero(merging)
        line = line.with_codes([codes[index] for index in merged], apart[:, merged])
    alone, missing = np.flatnonzero(~merging).tolist(), apart[:, -1]
    filled_apart = apart[:, alone].any(0).sum() + (options.missing == "separate" and missing.any())
    mass = sample.mass(line.counts)
    rules = rules_for(method, options, sample, mass, int(filled_apart))
    ordered = bool(number_kind or options.order)
    found, rules = search(method, mass, sample, rules, options, ordered)
    found, host = join_missing(found, mass, sample.mass(missing), options.missing, sample, rules)

    keep_order = bool(options.groups or options.order)
    outlines = outlines_of(line, found.starts, bool(number_kind), keep_order)
    for index in alone:
        counts, code = apart[:, index], codes[index]
        seen = held_as(code, number_kind) if number_kind and counts.any() else None
        outlines.append(Outline("special", counts, (code,), min=seen, max=seen))
    if host is None:
        outlines.append(Outline("missing", missing, (None,)))
    else:
        outlines[host] = with_missing(outlines[host], missing)
    reasons = []
    if searching and len(found.starts) == 1:
        reasons = notes.on_one_bin(rules, found, mass, sample.mass(outlines[0].counts), sample)
    return outlines, Trace(line, found.steps, sample), reasons


def _bin_of_other(outlines: list[Outline]) -> int:
    return next(index for index, outline in enumerate(outlines) if outline.holds_other)
