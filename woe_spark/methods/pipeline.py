"""Bin one variable: counts and options in, frozen bins out."""

from dataclasses import dataclass, field, replace

import numpy as np

from woe_spark.config.options import VariableOptions
from woe_spark.config.resolve import method_of
from woe_spark.kernel.aggregates.categories import CategoryCounts
from woe_spark.kernel.bins.frozen import Note, Variable
from woe_spark.kernel.columns.values import Floats, Kind, Value
from woe_spark.kernel.errors import InputError, sample_of
from woe_spark.methods import given, notes
from woe_spark.methods.buckets import number_buckets
from woe_spark.methods.grouping import (
    describe_other,
    group_categories,
    missing_word,
    words_read_as_missing,
)
from woe_spark.methods.merging import Merged, Merging
from woe_spark.methods.outline import Outline, measured_bins, with_missing
from woe_spark.methods.periods import bins_by_period
from woe_spark.methods.rules import Population
from woe_spark.methods.search import SEARCHING
from woe_spark.methods.special import is_numeric
from woe_spark.methods.trace import Trace
from woe_spark.methods.variable_counts import NeedsRows, VariableCounts


@dataclass
class _Outcome:
    """A variable's bins before they are frozen. `unlisted` are the categories that are `other`."""

    method: str
    kind: Kind
    outlines: list[Outline]
    trace: Trace | None = None
    notes: list[Note] = field(default_factory=list)
    unlisted: Floats | None = None
    unseen_bin: int | None = None


def bin_variable(
    name: str,
    counts: VariableCounts,
    options: VariableOptions,
    codes: tuple[Value, ...],
    population: Population,
    sign: int,
) -> tuple[Variable, Trace | None]:
    """Bins that were given whole have no trace."""
    if is_numeric(counts.kind, options):
        variable, outcome = _bin_number(name, counts, options, codes, population, sign)
    else:
        variable, outcome = _bin_category(name, counts, options, codes, population, sign)
    if counts.periods is not None:
        over_time = bins_by_period(variable, counts, options.period_unit)
        found = notes.on_periods(variable, over_time, population)
        variable = replace(variable, notes=(*variable.notes, *found))
    return variable, outcome.trace


def _bin_number(
    name: str,
    counts: VariableCounts,
    options: VariableOptions,
    codes: tuple[Value, ...],
    population: Population,
    sign: int,
) -> tuple[Variable, _Outcome]:
    if not counts.is_numbers:
        raise NeedsRows("it was counted as categories, not as a number")
    blanks, fingerprint = counts.numbers.blanks, counts.fingerprint()
    if blanks and not len(counts.cells):
        raise InputError(f"it holds no numbers, only {sample_of(blanks)}")
    counts, method = counts.with_codes(codes), method_of(options)
    kind: Kind = "number" if counts.kind == "empty" else counts.kind
    if options.bins:
        outcome = _Outcome(method, kind, given.outline_numbers(name, counts, options))
    else:
        merged = _merge_numbers(Merging(method, counts, options, codes, population))
        outcome = _Outcome(method, kind, merged.outlines, merged.trace, merged.notes)
    bins = measured_bins(outcome.outlines, population, sign)
    variable = Variable(
        name=name,
        type="number",
        source=kind,
        method=method,
        bins=bins,
        closed=options.closed,
        ordered=True,
        unseen="neutral",
        missing_share=_share(counts.numbers.irregular[..., -1], population),
        blanks=blanks,
        notes=(*outcome.notes, *notes.on_number(method, options, counts, population)),
        decimal=counts.decimal,
        fingerprint=fingerprint,
    )
    return variable, outcome


def _merge_numbers(merging: Merging) -> Merged:
    """With periods, a search ends on cuts that were counted by period, so that every bin has its past."""
    counts = merging.counts
    buckets = number_buckets(counts, merging.options, merging.population)
    if counts.periods is None or merging.method not in SEARCHING:
        return merging.run(buckets, counts.numbers.irregular)
    counted = counts.counted_by_period(buckets.high[:-1])
    if not merging.options.stable:
        merged = merging.run(buckets, counts.numbers.irregular)
        inner = np.array(merged.interval_starts[1:], np.intp)
        if counted[inner - 1].all():
            return merged
    if not counted.all():
        every_gap = merging.options.model_copy(update={"buckets": "distinct", "bin_penalty": None})
        buckets = number_buckets(counts, every_gap, merging.population)
        buckets = buckets.with_only(counts.counted_by_period(buckets.high[:-1]))
    return merging.run(buckets, counts.numbers.irregular)


def _bin_category(
    name: str,
    counts: VariableCounts,
    options: VariableOptions,
    codes: tuple[Value, ...],
    population: Population,
    sign: int,
) -> tuple[Variable, _Outcome]:
    every = counts.as_categories()
    if options.bins:
        outlines, kind, unlisted, host = given.outline_categories(name, counts, options, population)
        found = notes.on_unlisted(every, unlisted, population)
        outcome = _Outcome("bins", kind, outlines, None, found, unlisted, host)
    else:
        outcome = _merge_categories(counts, every, options, codes, population)
    outlines, word = outcome.outlines, missing_word(every)
    other = next((index for index, outline in enumerate(outlines) if outline.holds_other), None)
    bins = measured_bins(outlines, population, sign)
    # Given bins may hold rows of words that are not listed. Those must not turn into missing.
    blanks = words_read_as_missing(every) if outcome.kind == counts.kind == "text" else ()
    variable = Variable(
        name=name,
        type="category",
        source=outcome.kind,
        method=outcome.method,
        bins=bins,
        closed="right",
        ordered=bool(options.order),
        unseen=options.unseen or "neutral",
        missing_share=_share(every.counts[..., -1], population),
        blanks=blanks,
        notes=(*outcome.notes, *notes.on_spelling(bins, every, outcome.method, options)),
        decimal=counts.decimal if counts.kind != "text" else None,
        other=None if other is None else describe_other(other, every, outcome.unlisted, population),
        missing_word=word
        if word is not None and any({word, None} <= set(b.values) for b in bins)
        else None,
        unseen_bin=outcome.unseen_bin,
        fingerprint=counts.fingerprint(),
    )
    return variable, outcome


def _merge_categories(
    counts: VariableCounts,
    every: CategoryCounts,
    options: VariableOptions,
    codes: tuple[Value, ...],
    population: Population,
) -> _Outcome:
    method = method_of(options)
    method = "chimerge" if method in ("width", "quantile") else method
    grouping = group_categories(counts, options, codes, population)
    merging = Merging(method, counts, options, codes, population)
    merged = merging.run(grouping.buckets, grouping.irregular, grouping.missing_group)
    outlines, word = merged.outlines, missing_word(every)
    if word is not None and outlines[-1].kind == "missing" and options.missing != "worst_woe":
        missing = outlines.pop()
        listed = (index for index, outline in enumerate(outlines) if word in outline.values)
        pooled = (index for index, outline in enumerate(outlines) if outline.holds_other)
        host = next(listed, None)
        host = next(pooled) if host is None else host
        outlines[host] = with_missing(outlines[host], missing.counts)
    has_other = grouping.buckets.other is not None
    if not has_other and not (options.unseen == "worst" and len(merged.trace.buckets)):
        outlines.append(Outline("unseen", np.zeros(every.counts.shape[:-1])))
    return _Outcome(
        method,
        "text" if counts.kind == "empty" else counts.kind,
        outlines,
        replace(merged.trace, pools=grouping.pools),
        merged.notes + notes.on_grouping(grouping, options, population),
        grouping.unlisted,
    )


def _share(counts: Floats, population: Population) -> float:
    return float(population.mass(counts).sum() / population.size)
