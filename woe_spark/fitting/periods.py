"""One more scan, that counts every variable in each period."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from woe_spark.config.options import VariableOptions
from woe_spark.config.resolve import method_of
from woe_spark.engines.interface import Source
from woe_spark.fitting.refining import CHANGED
from woe_spark.fitting.segments import count_by_segment
from woe_spark.kernel.aggregates.base import OfColumn
from woe_spark.kernel.aggregates.categories import CategoryCounts
from woe_spark.kernel.aggregates.numbers import CountNumbers
from woe_spark.kernel.aggregates.periods import (
    CountCategoriesByPeriod,
    CountNumbersByPeriod,
    PeriodCounts,
)
from woe_spark.kernel.aggregates.roles import Roles
from woe_spark.kernel.aggregates.rows import ROWS, RowCounts, side_by_side
from woe_spark.kernel.columns.values import Floats, plain
from woe_spark.kernel.errors import InputError
from woe_spark.methods.buckets import number_buckets
from woe_spark.methods.edges import adaptive_starts, fine_starts
from woe_spark.methods.pipeline import bin_variable
from woe_spark.methods.rules import Population
from woe_spark.methods.screening import skip_reason
from woe_spark.methods.variable_counts import VariableCounts, gathered

_CANDIDATES, _MOST_BUCKETS = 100, 300


def count_periods(
    source: Source,
    roles: Roles,
    rows: RowCounts,
    numbers: Mapping[CountNumbers, VariableOptions],
    variables: dict[str, VariableCounts],
    has_type: Mapping[str, bool],
) -> None:
    """Add the periods of `roles.by` to `variables`, in place."""
    assert roles.target
    if source.kind(str(roles.by)) in ("boolean", "other"):
        raise InputError(f"period {roles.by!r} should hold dates or vintages")
    population = Population(rows.totals, roles.target.bad_classes)
    aggregates: list[OfColumn[PeriodCounts]] = [
        CountNumbersByPeriod(
            whole.column, whole, _edges(whole, variables[whole.column], options, population)
        )
        for whole, options in numbers.items()
    ]
    aggregates += [
        CountCategoriesByPeriod(name, counts.first.categories)
        for name, counts in variables.items()
        if isinstance(counts.first, CategoryCounts) and not skip_reason(counts, has_type[name])
    ]
    results = count_by_segment(source, list(aggregates), roles, "period")
    for aggregate in aggregates:
        counts, found = variables[aggregate.column], results[aggregate]
        if not np.array_equal(
            found.table[ROWS].sum(1), _over_all_periods(counts, found.edges)[ROWS]
        ):
            raise InputError(CHANGED)
        found = replace(found, periods=tuple(map(plain, found.periods)))
        variables[aggregate.column] = replace(counts, periods=found)


def _edges(
    whole: CountNumbers, counts: VariableCounts, options: VariableOptions, population: Population
) -> Floats:
    """The greatest value under each cut that these options could make, and under about 100 round ones."""
    cells = counts.cells
    sizes = population.mass(cells.counts).sum(0)
    if len(cells) <= _CANDIDATES or not sizes.any():
        return counts.finest_cells().high[:-1]
    found = [cells.high[fine_starts(cells, sizes, options.closed)[1:] - 1]]
    if (method_of(options), options.buckets, options.n_buckets) != (
        "chimerge",
        "adaptive",
        _CANDIDATES,
    ):
        found.append(
            cells.high[adaptive_starts(cells, sizes, _CANDIDATES, None, options.closed)[1:] - 1]
        )
    # What is wrong with the options is told when the variable is binned.
    with suppress(InputError):
        buckets = None if options.bins else number_buckets(counts, options, population)
        if buckets is not None and len(buckets) <= _MOST_BUCKETS:
            found.append(buckets.high)
        elif population.good and population.bad:
            unbound = options.model_copy(update={"stable": False})
            variable = bin_variable(whole.column, counts, unbound, whole.codes, population, 1)[0]
            finest = counts.finest_cells().high
            side = "left" if options.closed == "left" else "right"
            found.append(finest[finest.searchsorted(variable.slots.cuts, side) - 1])  # type: ignore[call-overload]
    edges = np.unique(np.concatenate(found))
    return edges[edges < cells.high[-1]]


def _over_all_periods(counts: VariableCounts, edges: Floats) -> Floats:
    if not counts.is_numbers:
        return counts.as_categories().counts
    cells = counts.finest_cells()
    intervals = gathered(cells.counts, edges.searchsorted(cells.high), len(edges) + 1)
    return side_by_side(intervals, counts.numbers.irregular)
