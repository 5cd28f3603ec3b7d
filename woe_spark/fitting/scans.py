"""Plan and run the scans that give a source's counts: one, and up to three more where needed."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from woe_spark.config.options import Options, given
from woe_spark.config.parsing import parse_options
from woe_spark.config.resolve import Resolver, implied_type, type_conflicts
from woe_spark.fitting.agreement import CHANGED, absorb
from woe_spark.fitting.counts import Counts
from woe_spark.kernel.aggregates.categories import CountCategories, Skipped
from woe_spark.kernel.aggregates.notation import FindNotation
from woe_spark.kernel.aggregates.numbers import CountAtEdges, CountNumbers, CountWindow
from woe_spark.kernel.aggregates.scan import ROWS, Aggregate, Scan, Source
from woe_spark.kernel.aggregates.target import RowCounts, Target, label_text, label_texts
from woe_spark.kernel.columns.values import Kind, as_category
from woe_spark.kernel.errors import InputError, listing, refuse
from woe_spark.kernel.limits import MAX_CLASSES, MAX_VARIABLES
from woe_spark.methods.buckets import fixed_edges
from woe_spark.methods.pipeline import is_numeric, special_codes
from woe_spark.methods.rules import Population
from woe_spark.methods.screening import unsupported
from woe_spark.methods.variable_counts import MAX_SCANS, VariableCounts


def chosen_variables(names: Iterable[str], options: Options) -> list[str]:
    left_out = {options.target, options.weight, options.frequency, *options.exclude}
    chosen = [name for name in dict.fromkeys(options.columns or names) if name not in left_out]
    if not chosen:
        raise InputError("there are no variables to bin")
    if len(chosen) > MAX_VARIABLES:
        raise InputError(
            f"{len(chosen):,} variables are over the limit of {MAX_VARIABLES:,}; "
            "fit them in parts with columns"
        )
    return chosen


def with_hints(source: Source, options: Options) -> Options:
    """Add the type and order of categorical columns, unless their own options say otherwise."""
    resolver, hinted = Resolver(options), {}
    for name in chosen_variables(source.names, options):
        hints, own = source.hints(name), resolver.own(name)
        if not hints.is_categorical or implied_type(own) == "number":
            continue
        kind = source.kind(name)
        if hints.order and not (own.get("order") or own.get("groups")):
            codes = special_codes(
                kind, resolver(name).model_copy(update={"type": "category"}), "special" in own
            )
            order = dict.fromkeys(as_category(value, kind) for value in hints.order)
            added: dict[str, Any] = {"order": [value for value in order if value not in codes]}
        elif is_numeric(kind, resolver(name)):
            added = {"type": "category"}
        else:
            continue
        if not type_conflicts(name, own | added, numeric=False):
            hinted[name] = own | added
    if not hinted:
        return options
    values = given(options)
    return parse_options(values | {"variables": values.get("variables", {}) | hinted})


def count_source(source: Source, options: Options) -> Counts:
    resolver, names = Resolver(options), chosen_variables(source.names, options)
    aggregates = _first_aggregates(source, names, options, resolver)
    target = _target(source, options)
    for role, name in (("weight", options.weight), ("frequency", options.frequency)):
        if name and source.kind(name) in ("boolean", "date", "other"):
            raise InputError(f"{role} {name!r} should hold numbers")
    decimals = _decimal_marks(source, aggregates, options)
    for name, aggregate in aggregates.items():
        if isinstance(aggregate, CountNumbers):
            aggregates[name] = replace(aggregate, decimal=decimals[name])

    def run(wanted: Collection[Aggregate]) -> tuple[RowCounts, list[tuple[Aggregate, Any]]]:
        scan = Scan(dict(enumerate(wanted)), target, options.weight, options.frequency)
        if not (results := source.scan(scan)):
            raise InputError(f"{source.name} has no rows")
        return results[ROWS], [(aggregate, results[key]) for key, aggregate in enumerate(wanted)]

    # Given cuts are known from the start, so they never cost a scan of their own.
    at_cuts = [
        CountAtEdges(aggregate, edges, checks=np.empty(0))
        for name, aggregate in aggregates.items()
        if isinstance(aggregate, CountNumbers)
        and (edges := fixed_edges(None, resolver(name), None)) is not None
    ]
    rows, results = run([*aggregates.values(), *at_cuts])
    target.check(rows.labels)
    first = {aggregate.column: counts for aggregate, counts in results[: len(aggregates)]}
    at_edges = {aggregate.column: (counts,) for aggregate, counts in results[len(aggregates) :]}
    variables = {
        name: VariableCounts(
            _stored_kind(source.kind(name)),
            first.get(name),
            at_edges=at_edges.get(name, ()),
            decimal=decimals.get(name),
        )
        for name in names
    }

    population = Population(rows.totals, target.bad_classes)
    unsettled = [
        aggregate for aggregate in aggregates.values() if isinstance(aggregate, CountNumbers)
    ]
    for scans_left in range(MAX_SCANS - 1, 0, -1):
        wanted = [
            follow_up
            for aggregate in unsettled
            for follow_up in _follow_ups(
                aggregate, variables[aggregate.column], resolver, population, scans_left
            )
        ]
        if not wanted:
            break
        again, results = run(wanted)
        if (again.read, again.labels) != (rows.read, rows.labels):
            raise InputError(CHANGED)
        progressed = absorb(variables, results, target.n_classes)
        unsettled = [aggregate for aggregate in unsettled if aggregate.column in progressed]
    inherited = {key: value for key, value in given(options).items() if key != "reader"}
    columns = tuple(source.names)
    return Counts(target, options.weight, rows, variables, columns, inherited, source.name)


def _stored_kind(kind: Kind) -> Kind:
    """Whether numbers came as integers depends on the feed, so it must not show in a model."""
    return "number" if kind == "integer" else kind


def _first_aggregates(
    source: Source, names: list[str], options: Options, resolver: Resolver
) -> dict[str, Aggregate]:
    aggregates: dict[str, Aggregate] = {}
    problems = []
    for name in names:
        try:
            kind, settled, own = source.kind(name), resolver(name), resolver.own(name)
        except InputError as error:
            problems.append(str(error))
            continue
        if reason := unsupported(kind):
            if options.columns or own:
                problems.append(f"column {name!r} cannot be binned: {reason}")
            continue
        numeric = is_numeric(kind, settled)
        problems += type_conflicts(name, own, numeric) if kind != "empty" else []
        if numeric and kind == "boolean":
            problems.append(f"variables.{name}: booleans are categories, not numbers")
        try:
            codes = special_codes(kind, settled, "special" in own)
        except InputError as error:
            problems.append(f"variables.{name}: {error}")
            continue
        aggregates[name] = CountNumbers(name, kind, codes) if numeric else CountCategories(name)
    refuse(problems)
    return aggregates


def _decimal_marks(
    source: Source, aggregates: dict[str, Aggregate], options: Options
) -> dict[str, str | None]:
    """How each variable's numbers are written. Those in text take a scan of their own."""
    marks = {name: source.hints(name).decimal for name in aggregates}
    texts = [name for name in aggregates if source.kind(name) == "text"]
    parsed = [name for name in texts if isinstance(aggregates[name], CountNumbers)]
    found: dict[str, str | None] = dict.fromkeys(texts)
    if parsed:
        scan = Scan(dict(enumerate(map(FindNotation, parsed))), None, evaluating=True)
        results = source.scan(scan)
        for key, name in enumerate(parsed if results else []):
            found[name] = results[key].decimal(name, options.decimal, marks[name] == ",")
    return marks | found


def _target(source: Source, options: Options) -> Target:
    name = str(options.target)
    kind = source.kind(name)
    if kind in ("date", "other"):
        raise InputError(f"target {name!r} should hold numbers, text or booleans")
    target = Target(name, label_texts(options.bad, kind), label_texts(options.good, kind))
    if both := sorted(set(target.bad) & set(target.good)):
        raise InputError(f"{listing(both)} cannot be both bad and good")
    if not options.multiclass:
        return target
    labels = {*target.bad, *target.good}
    if not target.good:
        # The tables need a row for each class, so the labels take a scan of their one column.
        scan = Scan({0: CountCategories(name)}, None, frequency=options.frequency, evaluating=True)
        found = source.scan(scan).get(0)
        if isinstance(found, Skipped):
            raise InputError(f"multiclass cannot take {name!r} for labels: {found.reason}")
        labels = set(map(label_text, found.categories if found else []))
    if len(labels) > MAX_CLASSES:
        raise InputError(
            f"multiclass takes up to {MAX_CLASSES} labels; {name!r} has {len(labels):,}"
        )
    return replace(target, classes=tuple(sorted(labels)))


def _follow_ups(
    aggregate: CountNumbers,
    counts: VariableCounts,
    resolver: Resolver,
    population: Population,
    scans_left: int,
) -> list[Aggregate]:
    options = resolver(aggregate.column)
    windows: list[Aggregate] = [
        CountWindow(aggregate, *window) for window in counts.crowded(population.n_classes)
    ]
    edges = fixed_edges(counts, options, population)
    if edges is not None and options.cap and options.cuts is None:
        # Capped edges come from the cells, so those must be final before the edges are counted.
        if windows and scans_left > 1:
            return windows
        windows = []
    if edges is not None and counts.cells_for(edges) is None:
        return [*windows, CountAtEdges(aggregate, edges, checks=counts.cells.high)]
    return windows
