"""Take in what a later scan found, once it is known to agree with the earlier ones."""

from dataclasses import replace
from typing import Any

import numpy as np

from woe_spark.kernel.aggregates.cells import Cells, at_edges
from woe_spark.kernel.aggregates.numbers import CountAtEdges, CountWindow, EdgeCounts, WindowCounts
from woe_spark.kernel.aggregates.scan import Aggregate
from woe_spark.kernel.errors import InputError
from woe_spark.methods.variable_counts import VariableCounts

CHANGED = "the rows changed between two scans; save or cache the data first"


def absorb(
    variables: dict[str, VariableCounts], results: list[tuple[Aggregate, Any]], n_classes: int
) -> set[str]:
    """Returns the variables whose cells are now finer, and so may need yet another scan."""
    finer: dict[str, list[Cells]] = {}
    for aggregate, result in results:
        counts = variables[aggregate.column]
        if isinstance(aggregate, CountAtEdges):
            _require_same(result.cells.regroup(at_edges(aggregate.checks)), counts.cells, n_classes)
            counted = EdgeCounts(aggregate.edges, result.cells.regroup(at_edges(aggregate.edges)))
            variables[aggregate.column] = replace(counts, at_edges=(*counts.at_edges, counted))
        elif isinstance(aggregate, CountWindow):
            _require_same_window(result, counts.cells, aggregate.high, n_classes)
            finer.setdefault(aggregate.column, []).append(result.cells)
    for name, parts in finer.items():
        variables[name] = variables[name].with_finer(parts)
    return set(finer)


def _require_same_window(found: WindowCounts, cells: Cells, high: float, n_classes: int) -> None:
    as_one = found.cells.regroup(at_edges(np.empty(0)))
    _require_same(as_one, cells[cells.high == high], n_classes)
    if found.below != cells.counts[:n_classes, cells.high < high].sum():
        raise InputError(CHANGED)


def _require_same(later: Cells, earlier: Cells, n_classes: int) -> None:
    same_spans = np.array_equal(later.low, earlier.low) and np.array_equal(later.high, earlier.high)
    same_rows = np.array_equal(later.counts[:n_classes], earlier.counts[:n_classes])
    # Sums of weights depend a little on the order of adding.
    if not (same_spans and same_rows and np.allclose(later.counts, earlier.counts, 1e-7, 0)):
        raise InputError(CHANGED)
