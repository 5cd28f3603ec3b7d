"""Bin every variable of some counts."""

import warnings
from dataclasses import dataclass, field

from woe_spark.config.options import Options
from woe_spark.config.resolve import Resolver, honoured
from woe_spark.fitting.counts import Counts
from woe_spark.fitting.variable_plan import VariablePlan, chosen_variables, plan_variable
from woe_spark.kernel.aggregates.rows import ROWS
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.errors import InputError, listing, refuse, sample_of
from woe_spark.methods.pipeline import bin_variable
from woe_spark.methods.rules import Population
from woe_spark.methods.screening import skip_reason
from woe_spark.methods.trace import Trace
from woe_spark.methods.variable_counts import NeedsRows, VariableCounts


@dataclass
class Binned:
    variables: list[Variable] = field(default_factory=list)
    traces: dict[str, Trace | None] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    honoured: set[str] = field(default_factory=set)  # the general options that took effect

    def add(
        self,
        name: str,
        counts: VariableCounts,
        plan: VariablePlan,
        population: Population,
        sign: int,
    ) -> None:
        try:
            variable, trace = bin_variable(name, counts, plan.options, plan.codes, population, sign)
        except NeedsRows as error:
            advice = "pass the rows as data= (--input)"
            raise InputError(
                f"the counts cannot answer {name!r} exactly: {error}; {advice}"
            ) from None
        except InputError as error:
            raise InputError(f"variables.{name}: {error}") from None
        self.variables.append(variable)
        self.traces[name] = trace
        self.honoured |= honoured(plan.options, variable.method, plan.is_numeric, bool(plan.codes))

    def warn(self, stacklevel: int) -> None:
        messages = [f"skipped {name!r}: {reason}" for name, reason in self.skipped.items()]
        for variable in self.variables:
            absent = (note for note in variable.notes if note.code == "absent_category")
            messages += [f"variables.{variable.name}: {note.text}" for note in absent]
        for message in messages:
            warnings.warn(message, stacklevel=stacklevel + 1)


def bin_all(counts: Counts, options: Options) -> Binned:
    population, resolver = _population(counts), Resolver(options)
    sign = 1 if options.woe_sign == "good_over_bad" else -1
    binned, problems = Binned(), []
    for name in chosen_variables(counts.variables, options):
        counted, has_type = counts.variables[name], resolver(name).type is not None
        if reason := skip_reason(counted, has_type):
            binned.skipped[name] = reason
            if options.columns or has_type:
                problems.append(f"column {name!r} cannot be binned: {reason}")
            continue
        try:
            binned.add(name, counted, plan_variable(name, counted.kind, resolver), population, sign)
        except InputError as error:
            problems.append(str(error))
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
    rows = counts.rows.totals[ROWS][population.is_bad == (lacking == "bad")]
    if rows.any():
        raise InputError(f"the {lacking} rows all have weight 0")
    raise InputError(
        f"target {target.column!r} has a single class, with no {lacking} rows: its labels are "
        f"{sample_of(labels)}, and bad is {listing(target.bad) or '1 or true'}"
    )
