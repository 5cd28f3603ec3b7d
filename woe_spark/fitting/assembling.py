"""Bin every variable of some counts."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from woe_spark.config.inheriting import LABEL_OPTIONS, overridden
from woe_spark.config.options import Options, given
from woe_spark.config.parsing import parse, parse_options, with_text_names
from woe_spark.config.resolve import Resolver, honoured, type_conflicts
from woe_spark.fitting.counts import Counts
from woe_spark.fitting.scans import chosen_variables
from woe_spark.kernel.aggregates.target import label_texts
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.columns.values import Kind
from woe_spark.kernel.errors import InputError, listing, refuse, sample_of
from woe_spark.methods.pipeline import bin_variable, is_numeric, special_codes
from woe_spark.methods.rules import Population
from woe_spark.methods.screening import skip_reason
from woe_spark.methods.trace import Trace
from woe_spark.methods.variable_counts import NeedsRows


@dataclass
class Binned:
    variables: list[Variable] = field(default_factory=list)
    traces: dict[str, Trace] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    honoured: set[str] = field(default_factory=set)  # the general options that took effect

    def warn(self, stacklevel: int) -> None:
        messages = [f"skipped {name!r}: {reason}" for name, reason in self.skipped.items()]
        for variable in self.variables:
            absent = (note for note in variable.notes if note.code == "absent_category")
            messages += [f"variables.{variable.name}: {note.text}" for note in absent]
        for message in messages:
            warnings.warn(message, stacklevel=stacklevel + 1)


def options_for_counts(counts: Counts, values: Mapping[str, Any]) -> Options:
    """The options of a fit from counts: the new ones, over those that shaped the counting."""
    inherited = counts.options
    new = given(parse(Options, with_text_names(values, counts.columns)))
    new = {
        key: value for key, value in new.items() if value is not None or key not in LABEL_OPTIONS
    }
    options = parse_options(overridden(inherited, new), counts.columns)
    target, seen = counts.target, counts.rows.labels

    def same_labels(labels: Any, is_in: Any) -> bool:
        kinds: tuple[Kind, ...] = ("text", "number", "boolean")
        named = {text for kind in kinds for text in label_texts(labels, kind)}
        return not labels or all((label in named) == is_in(label) for label in seen)

    same = {
        "target": options.target == target.column,
        "weight": options.weight == counts.weight,
        "frequency": options.frequency == inherited.get("frequency"),
        "multiclass": options.multiclass == bool(target.classes),
        "where": options.where == inherited.get("where"),
        "bad": same_labels(options.bad, target.is_bad),
        "good": same_labels(
            options.good, lambda label: target.class_of(label) >= 0 and not target.is_bad(label)
        ),
    }
    problems = [
        f"the counts were made with {key} = {inherited.get(key)!r}; to change it, count again"
        for key, agrees in same.items()
        if not agrees
    ]
    uncounted = [name for name in options.columns or [] if name not in counts.variables]
    refuse(problems + [f"column {name!r} was not counted" for name in uncounted])
    return options


def bin_all(counts: Counts, options: Options) -> Binned:
    population, resolver = _population(counts), Resolver(options)
    sign = 1 if options.woe_sign == "good_over_bad" else -1
    binned, problems = Binned(), []
    for name in chosen_variables(counts.variables, options):
        counted, settled, own = counts.variables[name], resolver(name), resolver.own(name)
        if reason := skip_reason(counted, settled.type is not None, population.n_classes):
            binned.skipped[name] = reason
            if options.columns or settled.type:
                problems.append(f"column {name!r} cannot be binned: {reason}")
            continue
        if own and counted.kind != "empty":
            problems += type_conflicts(name, own, is_numeric(counted.kind, settled))
        try:
            codes = special_codes(counted.kind, settled, "special" in own)
            variable, binned.traces[name] = bin_variable(
                name, counted, settled, codes, population, sign
            )
            binned.variables.append(variable)
            numeric = variable.type == "number"
            binned.honoured |= honoured(settled, variable.method, numeric, bool(codes))
        except NeedsRows as error:
            problems.append(
                f"the counts cannot answer {name!r} exactly: {error}; pass the rows as data= (--input)"
            )
        except InputError as error:
            problems.append(f"variables.{name}: {error}")
    refuse(problems)
    if not binned.variables:
        refuse(
            [f"no variable can be binned; {name!r}: {why}" for name, why in binned.skipped.items()]
        )
    return binned


def _population(counts: Counts) -> Population:
    target, labels = counts.target, counts.rows.labels
    if not labels:
        raise InputError(f"no rows have a label in target {target.column!r}")
    absent = [label for label in (*target.bad, *target.good) if label not in labels]
    if absent and (left_out := target.left_out(labels)):
        raise InputError(
            f"target {target.column!r} never has the label {listing(absent)}, yet rows labelled "
            f"{sample_of(left_out)} would be left out; correct the name, or take it off the list"
        )
    population = Population(counts.rows.totals, target.bad_classes)
    if population.good and population.bad:
        return population
    lacking = "good" if population.bad else "bad"
    rows = counts.rows.totals[: target.n_classes][population.is_bad == (lacking == "bad")]
    if rows.any():
        raise InputError(f"the {lacking} rows all have weight 0")
    raise InputError(
        f"target {target.column!r} has a single class, with no {lacking} rows: its labels are "
        f"{sample_of(labels)}, and bad is {listing(target.bad) or '1 or true'}"
    )
