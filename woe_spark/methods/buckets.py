"""A variable's buckets in the order that merging and splitting see them."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain

import numpy as np

from woe_spark.config.options import VariableOptions
from woe_spark.config.resolve import method_of
from woe_spark.kernel.aggregates.cells import Cells
from woe_spark.kernel.aggregates.grid import round_cuts
from woe_spark.kernel.aggregates.rows import side_by_side
from woe_spark.kernel.columns.values import Floats, Ints, Value, plain
from woe_spark.kernel.errors import listing
from woe_spark.methods import edges as placing
from woe_spark.methods.rules import Population
from woe_spark.methods.variable_counts import NeedsRows, VariableCounts


def _nothing() -> Floats:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class Buckets:
    """First the buckets that have `members` (categories or merging codes), then the intervals.

    `low` and `high` are the values seen in each interval. Cuts are the given `edges`, or else
    are placed in the gaps: midway, or on a round number.
    """

    counts: Floats
    members: list[tuple[Value, ...]] = field(default_factory=list)
    low: Floats = field(default_factory=_nothing)
    high: Floats = field(default_factory=_nothing)
    edges: Floats | None = None
    midway: bool = False
    other: int | None = None  # the bucket of the categories that were pooled and are not listed

    def __len__(self) -> int:
        return self.counts.shape[-1]

    def with_codes(self, codes: list[Value], counts: Floats) -> "Buckets":
        members = [(code,) for code in codes] + self.members
        other = None if self.other is None else self.other + len(codes)
        return replace(self, counts=side_by_side(counts, self.counts), members=members, other=other)

    def has_other(self, start: int, stop: int) -> bool:
        return self.other is not None and start <= self.other < stop

    def cuts(self, bounds: Ints) -> list[float]:
        """The number at each boundary between buckets."""
        places = bounds - len(self.members)
        inner = (places > 0) & (places < len(self.low))
        cuts, after = np.where(places > 0, math.inf, -math.inf), places[inner]
        below, above = self.high[after - 1], self.low[after]
        if self.edges is not None:
            cuts[inner] = self.edges[after - 1]
        elif self.midway:
            middles = below / 2 + above / 2
            cuts[inner] = np.where((below <= middles) & (middles < above), middles, below)
        else:
            cuts[inner] = round_cuts(below, above)
        return (cuts + 0.0).tolist()

    def values(self, start: int, stop: int) -> tuple[Value, ...]:
        """The members of a run of buckets."""
        flat, offsets = self._flat_members
        last = len(self.members)
        return flat[offsets[min(start, last)] : offsets[min(stop, last)]]

    @cached_property
    def _flat_members(self) -> tuple[tuple[Value, ...], list[int]]:
        return tuple(chain(*self.members)), [0, *accumulate(map(len, self.members))]


def fixed_edges(
    counts: VariableCounts | None, options: VariableOptions, population: Population | None
) -> Floats | None:
    """The edges that the options fix whatever the cells are, each the top of its interval."""
    if options.cuts is not None:
        left = options.closed == "left"
        return np.array([math.nextafter(cut, -math.inf) if left else cut for cut in options.cuts])
    method = method_of(options)
    if not (counts and population) or (
        method != "width" and (method, options.buckets) != ("chimerge", "width")
    ):
        return None
    count = options.max_bins if method == "width" else options.n_buckets
    return placing.width_edges(
        counts.cells, population.mass(counts.cells.counts).sum(0), count, options.cap
    )


def number_buckets(
    counts: VariableCounts, options: VariableOptions, population: Population
) -> Buckets:
    edges = fixed_edges(counts, options, population)
    if edges is not None:
        return _buckets_at_edges(counts, edges, options.cuts)
    cells, method = counts.cells, options.method
    sizes = population.mass(cells.counts).sum(0)
    if method == "quantile":
        starts = placing.quantile_starts(cells, sizes, options.max_bins)
    elif method != "chimerge" or options.buckets == "distinct":
        starts = placing.distinct_starts(cells)
    elif options.buckets == "quantile":
        starts = placing.quantile_starts(cells, sizes, options.n_buckets)
    else:
        starts = placing.adaptive_starts(cells, sizes, options.n_buckets, options.cap)
    return replace(_gather(cells, starts), midway=method == "tree")


def _buckets_at_edges(counts: VariableCounts, edges: Floats, cuts: list[float] | None) -> Buckets:
    cells = counts.cells_for(edges)
    if cells is None:
        inside = (edges if cuts is None else np.array(cuts))[counts.cells.splits(edges)].tolist()
        raise NeedsRows(
            f"values on both sides of {listing(map(plain, inside), 3)} were counted together"
        )
    filled, starts = np.unique(np.searchsorted(edges, cells.high), return_index=True)
    buckets = _gather(cells, starts)
    if cuts is None:
        return replace(buckets, edges=edges[filled[:-1]])
    # Given cuts stay, even around an empty bin.
    table = np.zeros((*cells.counts.shape[:-1], len(cuts) + 1))
    low, high = np.full((2, len(cuts) + 1), np.nan)
    table[..., filled], low[filled], high[filled] = buckets.counts, buckets.low, buckets.high
    return Buckets(table, [], low, high, np.array(cuts, float))


def _gather(cells: Cells, starts: Ints) -> Buckets:
    if len(starts) == len(cells):
        return Buckets(cells.counts, [], cells.low, cells.high)
    high = cells.high[np.append(starts[1:], len(cells)) - 1]
    return Buckets(np.add.reduceat(cells.counts, starts, axis=-1), [], cells.low[starts], high)
