"""Up to three more scans, for crowded cells and for edges that fall inside cells."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from woe_spark.config.options import VariableOptions
from woe_spark.engines.interface import Source
from woe_spark.kernel.aggregates.cells import Cells, at_edges
from woe_spark.kernel.aggregates.numbers import (
    CountAtEdges,
    CountNumbers,
    CountWindow,
    EdgeCounts,
    WindowCounts,
)
from woe_spark.kernel.aggregates.roles import Roles
from woe_spark.kernel.aggregates.rows import ROWS, RowCounts
from woe_spark.kernel.errors import InputError
from woe_spark.methods.buckets import tops_of, width_cuts
from woe_spark.methods.edges import multiples_near
from woe_spark.methods.rules import Population
from woe_spark.methods.variable_counts import MAX_SCANS, VariableCounts

CHANGED = "the rows changed between two scans; save or cache the data first"
_MOST_MULTIPLES = 3000


def refine(
    source: Source,
    roles: Roles,
    rows: RowCounts,
    numbers: Mapping[CountNumbers, VariableOptions],
    variables: dict[str, VariableCounts],
) -> None:
    """Improve `variables` in place. Each scan must agree with what the earlier ones counted."""
    assert roles.target
    population, unsettled = Population(rows.totals, roles.target.bad_classes), list(numbers)
    for scans_left in range(MAX_SCANS - 1, 0, -1):
        windows: list[CountWindow] = []
        edges: list[CountAtEdges] = []
        for whole in unsettled:
            wanted = _next_counts(
                whole, variables[whole.column], numbers[whole], population, scans_left
            )
            windows += wanted[0]
            edges += wanted[1]
        if not (windows or edges):
            return
        results = source.count([*windows, *edges], roles)
        if (results.rows.read, results.rows.labels) != (rows.read, rows.labels):
            raise InputError(CHANGED)
        for asked in edges:
            variables[asked.column] = _with_edges(variables[asked.column], asked, results[asked])
        finer: dict[str, list[Cells]] = {}
        for window in windows:
            _require_same_window(results[window], variables[window.column].cells, window.high)
            finer.setdefault(window.column, []).append(results[window].cells)
        for name, parts in finer.items():
            variables[name] = variables[name].with_finer(parts)
        unsettled = [whole for whole in unsettled if whole.column in finer]


def _next_counts(
    whole: CountNumbers,
    counts: VariableCounts,
    options: VariableOptions,
    population: Population,
    scans_left: int,
) -> tuple[list[CountWindow], list[CountAtEdges]]:
    windows = [CountWindow(whole.column, whole, *window) for window in counts.crowded()]
    cuts = width_cuts(counts.cells, options, population)
    if cuts is not None and options.cap:
        # Capped edges come from the cells, so those must be final before the edges are counted.
        if windows and scans_left > 1:
            return windows, []
        windows = []
    if cuts is None and options.round_to:
        cuts = multiples_near(counts.cells, options.round_to)
        # Among very many multiples, those that fall between cells are enough.
        cuts = cuts if len(cuts) <= _MOST_MULTIPLES else None
    if cuts is None or counts.cells_for(edges := tops_of(cuts, options.closed)) is not None:
        return windows, []
    return windows, [CountAtEdges(whole.column, whole, edges, checks=counts.cells.high)]


def _with_edges(counts: VariableCounts, asked: CountAtEdges, found: EdgeCounts) -> VariableCounts:
    _require_same(found.cells.regroup(at_edges(asked.checks)), counts.cells)
    counted = EdgeCounts(asked.edges, found.cells.regroup(at_edges(asked.edges)))
    return replace(counts, at_edges=(*counts.at_edges, counted))


def _require_same_window(found: WindowCounts, cells: Cells, high: float) -> None:
    _require_same(found.cells.regroup(at_edges(np.empty(0))), cells[cells.high == high])
    if found.below != cells[cells.high < high].counts[ROWS].sum():
        raise InputError(CHANGED)


def _require_same(later: Cells, earlier: Cells) -> None:
    same_spans = np.array_equal(later.low, earlier.low) and np.array_equal(later.high, earlier.high)
    same_rows = np.array_equal(later.counts[ROWS], earlier.counts[ROWS])
    # Sums of weights depend a little on the order of adding.
    if not (same_spans and same_rows and np.allclose(later.counts, earlier.counts, 1e-7, 0)):
        raise InputError(CHANGED)
