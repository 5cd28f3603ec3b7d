"""From rows to counts: plan and run the one scan that serves every variable."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from woe_spark.config.options import Options, recorded
from woe_spark.config.resolve import Resolver
from woe_spark.engines.interface import Source
from woe_spark.fitting.counts import Counts
from woe_spark.fitting.periods import count_periods
from woe_spark.fitting.refining import refine
from woe_spark.fitting.variable_plan import VariablePlan, chosen_variables, plan_variable
from woe_spark.kernel.aggregates.categories import CountCategories, Skipped
from woe_spark.kernel.aggregates.notation import FindNotation
from woe_spark.kernel.aggregates.numbers import CountAtEdges, CountNumbers
from woe_spark.kernel.aggregates.roles import Roles
from woe_spark.kernel.aggregates.target import Target, label_text, label_texts
from woe_spark.kernel.columns.values import Kind
from woe_spark.kernel.errors import InputError, listing, refuse
from woe_spark.kernel.limits import MAX_CLASSES
from woe_spark.methods.buckets import given_cuts, tops_of
from woe_spark.methods.screening import unsupported
from woe_spark.methods.variable_counts import VariableCounts


def count_source(source: Source, options: Options) -> Counts:
    names = chosen_variables(source.names, options)
    plans, target = _plan_variables(source, names, options), _target(source, options)
    for role, name in (("weight", options.weight), ("frequency", options.frequency)):
        if name and source.kind(name) in ("boolean", "date", "other"):
            raise InputError(f"{role} {name!r} should hold numbers")
    decimals = _decimal_marks(source, plans, options)
    categories = [CountCategories(name) for name, plan in plans.items() if not plan.is_numeric]
    numbers = {
        CountNumbers(name, source.kind(name), plan.codes, decimals[name]): plan.options
        for name, plan in plans.items()
        if plan.is_numeric
    }
    # Given cuts are known from the start, so they never cost a scan of their own.
    at_cuts = [
        CountAtEdges(whole.column, whole, tops_of(cuts, settled.closed), checks=np.empty(0))
        for whole, settled in numbers.items()
        if (cuts := given_cuts(settled)) is not None
    ]
    roles = Roles(target, options.weight, options.frequency)
    results = source.count([*numbers, *categories, *at_cuts], roles)
    target.check(results.rows.labels)

    first = {a.column: results[a] for a in categories} | {a.column: results[a] for a in numbers}
    at_edges = {aggregate.column: (results[aggregate],) for aggregate in at_cuts}
    variables = {
        name: VariableCounts(
            _stored_kind(source.kind(name)),
            first.get(name),
            at_edges=at_edges.get(name, ()),
            decimal=decimals.get(name),
        )
        for name in names
    }
    refine(source, roles, results.rows, numbers, variables)
    if options.period:
        has_type = {name: plan.options.type is not None for name, plan in plans.items()}
        count_periods(
            source, replace(roles, by=options.period), results.rows, numbers, variables, has_type
        )
    columns = tuple(source.names)
    return Counts(
        target, options.weight, results.rows, variables, columns, recorded(options), source.name
    )


def _stored_kind(kind: Kind) -> Kind:
    """Whether numbers came as integers depends on the source, so it must not show in a model."""
    return "number" if kind == "integer" else kind


def _plan_variables(source: Source, names: list[str], options: Options) -> dict[str, VariablePlan]:
    """The variables whose type can be binned."""
    resolver, plans, problems = Resolver(options), {}, []
    for name in names:
        try:
            if not (reason := unsupported(source.kind(name))):
                plans[name] = plan_variable(name, source.kind(name), resolver)
            elif options.columns or resolver.own(name):
                problems.append(f"column {name!r} cannot be binned: {reason}")
        except InputError as error:
            problems.append(str(error))
    refuse(problems)
    return plans


def _decimal_marks(
    source: Source, plans: Mapping[str, VariablePlan], options: Options
) -> dict[str, str | None]:
    """How each variable's numbers are written. Those in text take a scan of their own."""
    hinted = {name: source.hints(name).decimal for name in plans}
    texts = [name for name in plans if source.kind(name) == "text"]
    marks = hinted | dict.fromkeys(texts)
    if searches := [FindNotation(name) for name in texts if plans[name].is_numeric]:
        results = source.count(searches, Roles(all_rows=True))
        for search in searches:
            name = search.column
            marks[name] = results[search].decimal(name, options.decimal, hinted[name] == ",")
    return marks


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
        aggregate = CountCategories(name)
        found = source.count([aggregate], Roles(frequency=options.frequency, all_rows=True))[
            aggregate
        ]
        if isinstance(found, Skipped):
            raise InputError(f"multiclass cannot take {name!r} for labels: {found.reason}")
        labels = set(map(label_text, found.categories))
    if len(labels) > MAX_CLASSES:
        raise InputError(
            f"multiclass takes up to {MAX_CLASSES} labels; {name!r} has {len(labels):,}"
        )
    return replace(target, classes=tuple(sorted(labels)))
