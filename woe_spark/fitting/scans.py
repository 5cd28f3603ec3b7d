"""Plan and run the scans that give a source's counts: one, and up to three more where needed."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from woe_spark.binning.line import fixed_edges
from woe_spark.binning.rules import Sample
from woe_spark.binning.screening import unsupported
from woe_spark.binning.variable import is_numeric, special_codes
from woe_spark.bins.values import text_of
from woe_spark.config.options import Options, given
from woe_spark.config.resolve import Resolver, type_conflicts
from woe_spark.counting.categories import CategoryTally, TooMany
from woe_spark.counting.numbers import EdgeCounts, EdgeTally, NumberTally, WindowTally
from woe_spark.counting.scan import ROWS, Scan, Source, Tally
from woe_spark.counting.target import RowCounts, Target, label_texts
from woe_spark.counting.variable import MAX_SCANS, VariableCounts
from woe_spark.counts import Counts
from woe_spark.errors import InputError, listing, refuse
from woe_spark.limits import MAX_CLASSES, MAX_VARIABLES

LABEL_OPTIONS = ("target", "bad", "good", "multiclass", "weight")


def chosen_variables(names: Iterable[str], options: Options) -> list[str]:
    left_out = {options.target, options.weight, *options.exclude}
    chosen = [name for name in dict.fromkeys(options.columns or names) if name not in left_out]
    if not chosen:
        raise InputError("there are no variables to bin")
    if len(chosen) > MAX_VARIABLES:
        raise InputError(
            f"{len(chosen):,} variables are over the limit of {MAX_VARIABLES:,}; "
            "fit them in parts with columns"
        )
    return chosen


def count_source(source: Source, options: Options) -> Counts:
    resolver, names = Resolver(options), chosen_variables(source.names, options)
    tallies = _first_tallies(source, names, options, resolver)
    target = _target(source, options)
    if options.weight and source.kind(options.weight) in ("boolean", "date", "other"):
        raise InputError(f"weight {options.weight!r} should hold numbers")

    def run(wanted: Collection[Tally]) -> tuple[RowCounts, list[tuple[Tally, Any]]]:
        results = source.scan(Scan(dict(enumerate(wanted)), target, options.weight))
        if not results:
            raise InputError(f"{source.name} has no rows")
        return results[ROWS], [(tally, results[key]) for key, tally in enumerate(wanted)]

    # Given cuts are known from the start, so they never cost a scan of their own.
    at_cuts = [
        EdgeTally(tally, edges)
        for name, tally in tallies.items()
        if isinstance(tally, NumberTally)
        and (edges := fixed_edges(None, resolver(name), None)) is not None
    ]
    rows, results = run([*tallies.values(), *at_cuts])
    target.check(rows.labels)
    first = {tally.column: counts for tally, counts in results[: len(tallies)]}
    variables = {name: VariableCounts(source.kind(name), first.get(name)) for name in names}
    _absorb(variables, results[len(tallies) :])

    sample = Sample(rows.totals, target.bad_classes)
    unsettled = [tally for tally in tallies.values() if isinstance(tally, NumberTally)]
    for scans_left in range(MAX_SCANS - 1, 0, -1):
        wanted = [
            follow_up
            for tally in unsettled
            for follow_up in _follow_ups(
                tally, variables[tally.column], resolver, sample, scans_left
            )
        ]
        if not wanted:
            break
        again, results = run(wanted)
        if (again.read, again.labels) != (rows.read, rows.labels):
            raise InputError(_CHANGED)
        progressed = _absorb(variables, results)
        unsettled = [tally for tally in unsettled if tally.column in progressed]
    return Counts(
        target,
        options.weight,
        rows,
        variables,
        tuple(source.names),
        _inherited(options),
        source.name,
    )


_CHANGED = "the rows changed between two scans; save or cache the data first"


def _first_tallies(
    source: Source, names: list[str], options: Options, resolver: Resolver
) -> dict[str, Tally]:
    tallies: dict[str, Tally] = {}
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
        tallies[name] = NumberTally(name, kind, codes) if numeric else CategoryTally(name)
    refuse(problems)
    return tallies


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
    if target.good:
        labels = [*target.bad, *target.good]
    else:
        # The tables need a row for each class, so the labels take a scan of their one column.
        found = source.scan(Scan({0: CategoryTally(name)}, None, evaluating=True)).get(0)
        if isinstance(found, TooMany):
            raise InputError(f"multiclass takes up to {MAX_CLASSES} labels; {name!r} has thousands")
        labels = list(map(text_of, found.categories)) if found else []
    if len(labels) > MAX_CLASSES:
        raise InputError(
            f"multiclass takes up to {MAX_CLASSES} labels; {name!r} has {len(labels):,}"
        )
    return replace(target, classes=tuple(sorted(labels)))


def _follow_ups(
    tally: NumberTally, counts: VariableCounts, resolver: Resolver, sample: Sample, scans_left: int
) -> list[Tally]:
    options = resolver(tally.column)
    windows: list[Tally] = [
        WindowTally(tally, *window) for window in counts.crowded(sample.n_classes)
    ]
    edges = fixed_edges(counts, options, sample)
    if edges is not None and options.cap and options.cuts is None:
        # Capped edges come from the cells, so those must be final before the edges are counted.
        if windows and scans_left > 1:
            return windows
        windows = []
    if edges is not None and counts.cells_for(edges) is None:
        return [*windows, EdgeTally(tally, edges)]
    return windows


def _absorb(variables: dict[str, VariableCounts], results: list[tuple[Tally, Any]]) -> set[str]:
    """Add what a later scan found. Returns the variables that may need yet another."""
    finer: dict[str, list[Any]] = {}
    for tally, result in results:
        counts = variables[tally.column]
        if isinstance(result, EdgeCounts):
            if _rows(result.cells) != _rows(counts.cells):
                raise InputError(_CHANGED)
            variables[tally.column] = replace(counts, at_edges=(*counts.at_edges, result))
        elif isinstance(tally, WindowTally):
            if _rows(result) != _rows(counts.cells[counts.cells.high == tally.high]):
                raise InputError(_CHANGED)
            finer.setdefault(tally.column, []).append(result)
    for name, parts in finer.items():
        variables[name] = variables[name].with_finer(parts)
    return set(finer)


def _rows(cells: Any) -> tuple[float, ...]:
    """What two scans of the same rows agree on exactly: the extremes, and the first class's rows."""
    return (cells.low[0], cells.high[-1], cells.counts[0].sum()) if len(cells) else ()


def _inherited(options: Options) -> dict[str, Any]:
    """The options that say what the columns are, as opposed to how to bin them."""
    values = given(options)
    kept = {key: values[key] for key in (*LABEL_OPTIONS, "special", "where") if key in values}
    resolver, variables = Resolver(options), {}
    for name, own in values.get("variables", {}).items():
        described = {"special": own.get("special"), "type": resolver(name).type}
        variables[name] = {key: value for key, value in described.items() if value is not None}
    return {**kept, "variables": {name: own for name, own in variables.items() if own}}
