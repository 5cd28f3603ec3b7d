"""From a variable's buckets to its bins: the search, and then special codes and missing values."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from woe_spark.config.options import VariableOptions
from woe_spark.kernel.aggregates.rows import ROWS, side_by_side
from woe_spark.kernel.bins.frozen import Note
from woe_spark.kernel.columns.values import Floats, Value, held_as
from woe_spark.methods import notes
from woe_spark.methods.buckets import Buckets
from woe_spark.methods.outline import Outline, outlines_of, with_missing
from woe_spark.methods.periods import buckets_by_period, in_units
from woe_spark.methods.rules import Measures, Population
from woe_spark.methods.search import SEARCHING, Search, host_of_missing, rejoin, rules_for
from woe_spark.methods.special import code_groups, is_numeric
from woe_spark.methods.trace import Trace
from woe_spark.methods.variable_counts import NeedsRows, VariableCounts


class Merged(NamedTuple):
    """The regular bins, then those of codes and missing. `interval_starts` count from the first interval."""

    outlines: list[Outline]
    trace: Trace
    notes: list[Note]
    interval_starts: list[int]


@dataclass(frozen=True)
class Merging:
    method: str
    counts: VariableCounts
    options: VariableOptions
    codes: tuple[Value, ...]
    population: Population

    def run(self, buckets: Buckets, irregular: Floats, missing_group: int | None = None) -> Merged:
        """`irregular` has a column for each code, then one for missing."""
        options, population, missing = self.options, self.population, irregular[..., -1]
        numeric = is_numeric(self.counts.kind, options)
        buckets, special = self._place_codes(buckets, irregular, numeric)
        filled = sum(bool(outline.counts.any()) for outline in special)
        filled += options.missing in ("separate", "worst_woe") and bool(missing.any())
        measures, of_missing, periods = self._measures(buckets, missing)
        rules = rules_for(self.method, options, population, measures.mass, filled)
        search = Search(self.method, measures, population, rules, options)
        monotonic = options.monotonic if numeric or options.order else None
        found, rules = search.run(monotonic)
        reasons = notes.on_trend(search, found, measures, population) if rules.shape else []

        host = missing_group
        if host is None and found.starts and options.missing in ("nearest", "worst"):
            binned = measures.merged(found.starts)
            host = host_of_missing(binned.mass, of_missing.mass, options.missing, population)
            if host is not None:
                binned.mass[..., host] += of_missing.mass
                if binned.periods is not None and of_missing.periods is not None:
                    binned.periods[..., host] += of_missing.periods
                found, host = rejoin(found, binned, len(measures), host, population, rules)
        outlines = outlines_of(
            buckets, found.starts, numeric, bool(options.groups or options.order)
        )
        outlines += special
        if host is None:
            woe = "worst" if options.missing == "worst_woe" else None
            outlines.append(Outline("missing", missing, (None,), woe=woe))
        else:
            outlines[host] = with_missing(outlines[host], missing)
        if self.method in SEARCHING and len(found.starts) == 1:
            reasons += notes.on_one_bin(rules, found, measures.mass, outlines[0].counts, population)
        first = len(buckets.members)
        starts = [0, *(start - first for start in found.starts if start > first)]
        trace = Trace(buckets, found.steps, population, periods=periods)
        return Merged(outlines, trace, reasons, starts)

    def _place_codes(
        self, buckets: Buckets, irregular: Floats, numeric: bool
    ) -> tuple[Buckets, list[Outline]]:
        """The buckets with the codes that take part in merging, and the bins of the others."""
        kind, merging, alone = self.counts.kind, [], []
        for name, places in code_groups(self.codes, kind, self.options):
            values = tuple(self.codes[place] for place in places)
            outline = Outline("special", irregular[..., places].sum(-1), values, name=name)
            seen = [held_as(self.codes[p], kind) for p in places if irregular[..., p].any()]
            if seen and self.options.merge_special and self.method in SEARCHING:
                merging.append(outline)
            else:
                alone.append(
                    outline._replace(min=min(seen), max=max(seen)) if seen and numeric else outline
                )
        if merging:
            counts = side_by_side(*(outline.counts for outline in merging))
            buckets = buckets.with_codes([outline.values for outline in merging], counts)
        return replace(
            buckets, kept_apart=tuple(v for outline in alone for v in outline.values)
        ), alone

    def _measures(
        self, buckets: Buckets, missing: Floats
    ) -> tuple[Measures, Measures, tuple[Value, ...]]:
        """Those of the buckets and of missing values, and the names of the periods."""
        options, population = self.options, self.population
        measures, of_missing = (
            Measures(population.mass(buckets.counts)),
            Measures(population.mass(missing)),
        )
        if self.method not in SEARCHING:
            return measures, of_missing, ()
        if options.min_bads:
            measures = replace(
                measures, rows=np.array(population.good_and_bad(buckets.counts[ROWS]))
            )
        if self.method == "optimal" and options.bin_penalty is not None and len(buckets.high):
            measures = replace(measures, cut_costs=buckets.cut_costs(population))
        if not options.stable:
            return measures, of_missing, ()
        if self.counts.periods is None:
            raise NeedsRows("it was not counted by period with these codes and this type")
        counted = in_units(self.counts.periods, options.period_unit)
        table = buckets_by_period(buckets, self.counts, counted)
        by_period = np.array(population.good_and_bad(population.mass(table)))
        measures = replace(measures, periods=by_period[..., :-1])
        return measures, replace(of_missing, periods=by_period[..., -1]), counted.periods
