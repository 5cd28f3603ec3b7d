"""A variable's buckets in the order that merging and splitting see them."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain
from typing import Any

import numpy as np

from woe_spark.config.options import VariableOptions
from woe_spark.config.resolve import method_of
from woe_spark.kernel.aggregates.cells import Cells, at_edges
from woe_spark.kernel.aggregates.grid import cuts_between
from woe_spark.kernel.aggregates.rows import side_by_side
from woe_spark.kernel.columns.values import Floats, Ints, Value, plain
from woe_spark.kernel.errors import listing
from woe_spark.methods import edges as placing
from woe_spark.methods.rules import Population
from woe_spark.methods.variable_counts import NeedsRows, VariableCounts

# What a digit costs in twice the log-likelihood: this, and this share of what the variable has.
_DIGIT_COST, _DIGIT_SHARE = 0.25, 0.001


def _nothing() -> Floats:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class Buckets:
    """First the buckets that have `members` (categories or merging codes), then the intervals.

    `low` and `high` are the values seen in each interval. Cuts are the given `edges`, or else
    are placed in the gaps: on one of the `multiples`, midway, or on a round number. `kept_apart` are
    the codes that are in no bucket.
    """

    counts: Floats
    members: list[tuple[Value, ...]] = field(default_factory=list)
    low: Floats = field(default_factory=_nothing)
    high: Floats = field(default_factory=_nothing)
    edges: Floats | None = None
    midway: bool = False
    closed: str = "right"
    multiples: Floats | None = None
    kept_apart: tuple[Value, ...] = ()
    other: int | None = None  # the bucket of the categories that were pooled and are not listed

    def __len__(self) -> int:
        return self.counts.shape[-1]

    def with_codes(self, codes: list[tuple[Value, ...]], counts: Floats) -> "Buckets":
        members = codes + self.members
        other = None if self.other is None else self.other + len(codes)
        return replace(self, counts=side_by_side(counts, self.counts), members=members, other=other)

    def with_only(self, bounds: Any) -> "Buckets":
        """Merge the intervals across each inner bound that is not marked."""
        if bounds.all():
            return self
        starts, kept = np.append(0, np.flatnonzero(bounds) + 1), np.append(bounds, True)
        counts = np.add.reduceat(self.counts, starts, axis=-1)
        edges = None if self.edges is None else self.edges[bounds]
        return replace(self, counts=counts, low=self.low[starts], high=self.high[kept], edges=edges)

    def cut_costs(self, population: Population) -> Floats:
        """A little for each digit of the cut at the start of each bucket. A last 5 is half a digit."""
        digits = (
            f"{cut:.15e}".partition("e")[0].strip("-").rstrip("0")
            for cut in self.cuts(np.arange(len(self)))
        )
        gained = population.evidence(*population.good_and_bad(population.mass(self.counts))).sum()
        return (_DIGIT_COST + _DIGIT_SHARE * gained) * np.array(
            [
                max(len(text) - 2 - text.endswith("5") / 2, 0) if "." in text else 0
                for text in digits
            ]
        )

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
        elif self.multiples is not None:
            roundest = cuts_between(below, above, self.closed)
            first = self.multiples[tops_of(self.multiples, self.closed).searchsorted(below)]
            cuts[inner] = np.where(np.isin(roundest, self.multiples), roundest, first)
        elif self.midway:
            middles = below / 2 + above / 2
            at_edge = above if self.closed == "left" else below
            cuts[inner] = np.where((below < middles) & (middles < above), middles, at_edge)
        else:
            cuts[inner] = cuts_between(below, above, self.closed)
        return (cuts + 0.0).tolist()

    def values(self, start: int, stop: int) -> tuple[Value, ...]:
        """The members of a run of buckets."""
        flat, offsets = self._flat_members
        last = len(self.members)
        return flat[offsets[min(start, last)] : offsets[min(stop, last)]]

    @cached_property
    def _flat_members(self) -> tuple[tuple[Value, ...], list[int]]:
        return tuple(chain(*self.members)), [0, *accumulate(map(len, self.members))]


def tops_of(cuts: Any, closed: str) -> Floats:
    """The greatest number that is under each cut."""
    with np.errstate(over="ignore", under="ignore"):
        return np.nextafter(cuts, -np.inf) if closed == "left" else np.asarray(cuts, float)


def given_cuts(options: VariableOptions) -> Floats | None:
    if options.bins:
        return np.array(
            [given.upper for given in options.bins if given.upper is not None][:-1], float
        )
    return None if options.cuts is None else np.array(options.cuts, float)


def width_cuts(cells: Cells, options: VariableOptions, population: Population) -> Floats | None:
    """The cuts at equal widths, if the options ask for them."""
    method = method_of(options)
    if method != "width" and (method, options.buckets) != ("chimerge", "width"):
        return None
    count = options.max_bins if method == "width" else options.n_buckets
    cuts = placing.width_edges(cells, population.mass(cells.counts).sum(0), count, options.cap)
    step = options.round_to
    return np.unique(placing.as_multiples(np.rint(cuts / step), step)) if step else cuts


def cells_split_at(counts: VariableCounts, tops: Floats, cuts: Floats) -> Cells:
    """Cells that each lie between two of the cuts."""
    cells = counts.cells_for(tops)
    if cells is None:
        inside = cuts[counts.finest_cells().splits(tops)].tolist()
        raise NeedsRows(
            f"values on both sides of {listing(map(plain, inside), 3)} were counted together"
        )
    return cells


def number_buckets(
    counts: VariableCounts, options: VariableOptions, population: Population
) -> Buckets:
    closed, cells, multiples = options.closed, counts.cells, None
    if (cuts := given_cuts(options)) is not None:
        return _at_cuts(counts, cuts, closed, keep_empty=True)
    if (cuts := width_cuts(cells, options, population)) is not None:
        return _at_cuts(counts, cuts, closed, keep_empty=False)
    if options.round_to:
        cells, multiples = counts.finest_cells(), placing.multiples_near(cells, options.round_to)
        multiples = multiples[~cells.splits(tops_of(multiples, closed))]
        cells = cells.regroup(at_edges(tops_of(multiples, closed)))
    starts = _first_cells(cells, population.mass(cells.counts).sum(0), options)
    return replace(
        _gather(cells, starts), midway=options.method == "tree", closed=closed, multiples=multiples
    )


def _first_cells(cells: Cells, sizes: Floats, options: VariableOptions) -> Ints:
    """The first cell of each bucket."""
    method = options.method
    if method == "quantile":
        return placing.quantile_starts(cells, sizes, options.max_bins)
    if method == "optimal" and options.bin_penalty is not None:
        return placing.round_starts(cells, sizes, options.closed)
    if method != "chimerge" or options.buckets == "distinct":
        return placing.distinct_starts(cells)
    if options.buckets == "quantile":
        return placing.quantile_starts(cells, sizes, options.n_buckets)
    return placing.adaptive_starts(cells, sizes, options.n_buckets, options.cap, options.closed)


def _at_cuts(counts: VariableCounts, cuts: Floats, closed: str, keep_empty: bool) -> Buckets:
    tops = tops_of(cuts, closed)
    cells = cells_split_at(counts, tops, cuts)
    filled, starts = np.unique(np.searchsorted(tops, cells.high), return_index=True)
    buckets = replace(_gather(cells, starts), closed=closed)
    if not keep_empty:
        return replace(buckets, edges=cuts[filled[:-1]])
    table = np.zeros((*cells.counts.shape[:-1], len(cuts) + 1))
    low, high = np.full((2, len(cuts) + 1), np.nan)
    table[..., filled], low[filled], high[filled] = buckets.counts, buckets.low, buckets.high
    return Buckets(table, [], low, high, cuts, closed=closed)


def _gather(cells: Cells, starts: Ints) -> Buckets:
    if len(starts) == len(cells):
        return Buckets(cells.counts, [], cells.low, cells.high)
    high = cells.high[np.append(starts[1:], len(cells)) - 1]
    return Buckets(np.add.reduceat(cells.counts, starts, axis=-1), [], cells.low[starts], high)
