"""What a modeller should know that only the counts can tell. `checks` judges the bins themselves."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from woe_spark.config.options import VariableOptions
from woe_spark.kernel.aggregates.categories import CategoryCounts
from woe_spark.kernel.aggregates.periods import PeriodCounts
from woe_spark.kernel.aggregates.rows import ROWS
from woe_spark.kernel.bins.frozen import Bin, Note, Variable
from woe_spark.kernel.columns.values import Floats, plain
from woe_spark.kernel.errors import listing, sample_of
from woe_spark.methods.checks import merge_fix, runs_joined_by
from woe_spark.methods.chimerge import Chain
from woe_spark.methods.grouping import Grouping
from woe_spark.methods.neighbours import REVERSAL_LEVEL, reversals
from woe_spark.methods.pooling import LEAST_ROWS, Pool
from woe_spark.methods.rules import TINY, Measures, Partition, Population, Rules, critical_chi2
from woe_spark.methods.search import SEARCHING, Search
from woe_spark.methods.suspicions import alike_spellings, is_key, suspected_codes
from woe_spark.methods.trace import period_name
from woe_spark.methods.variable_counts import VariableCounts

_CHANCE_EVIDENCE = 25  # ten parts of noise gain this much once in 300 times
_POOLING_REASONS = {
    "few_rows": f"under {LEAST_ROWS} rows each",
    "noise": "bad rates that differ little more than by chance",
    "rare_share": "under rare_share",
    "unlisted": "being in none of the given bins",
}


def on_one_bin(
    rules: Rules, found: Partition, mass: Floats, only: Floats, population: Population
) -> list[Note]:
    """Why a search over buckets of this `mass` ended with `only` one bin."""
    notes = []
    goods, bads = map(np.cumsum, population.good_and_bad(mass))
    sizes = goods + bads
    splits = (np.minimum(sizes, sizes[-1] - sizes) >= rules.min_size)[:-1]
    is_pure = ((goods * bads == 0) | (goods == goods[-1]) | (bads == bads[-1]))[:-1]
    if min(population.good_and_bad(only[ROWS])) < rules.min_bads:
        notes.append(
            Note("rule_failed", "min_bads cannot hold: too few bad or good rows are regular")
        )
    if ruled_out := [step for step in found.steps if step.rule == "stable"]:
        notes.append(
            Note(
                "unstable",
                f"no cut holds over time, so stable left one bin ({len(ruled_out)} ruled out)",
            )
        )
    only = population.mass(only)
    if only.sum() < rules.min_size:
        text = "min_share cannot hold: too few rows are neither missing nor special"
        notes.append(Note("rule_failed", text))
    elif len(splits) and (not splits.any() or (found.steps and found.steps[-1].rule == "size")):
        notes.append(Note("collapsed", "min_share collapsed it to a single bin"))
    if rules.allow_pure:
        return notes
    if not all(population.good_and_bad(only)):
        text = "purity cannot hold: the one regular bin lacks good or bad rows"
        notes.append(Note("rule_failed", text))
    elif splits.any() and is_pure[splits].all():
        # A perfect predictor would otherwise pass for a useless one, with IV 0.
        text = "every cut leaves a bin of one class, so purity left one bin: check for leakage"
        notes.append(Note("leakage", text))
    return notes


def on_trend(
    search: Search, found: Partition, measures: Measures, population: Population
) -> list[Note]:
    """Whether the shape took over half the IV, and by more than chance."""

    def evidence(starts: Any) -> float:
        binned = np.add.reduceat(measures.mass, starts, axis=1)
        return float(population.evidence(*population.good_and_bad(binned)).sum())

    # Ten equal parts tell cheaply whether another search could find that much.
    sizes = np.cumsum(measures.mass.sum(0))
    tenths = np.unique(
        sizes.searchsorted(sizes[-1] * np.arange(10) / 10, "right").clip(0, len(sizes) - 1)
    )
    kept = evidence(found.starts)
    if evidence(tenths) - kept < max(_CHANCE_EVIDENCE, kept / 2):
        return []
    binned = np.add.reduceat(measures.mass, found.starts, axis=1)
    iv = float(population.woe_and_iv(*population.good_and_bad(binned))[1].sum())
    free = search.iv(search.in_shape(()))
    if iv >= free / 2:
        return []
    turned = search.iv(search.unimodal())
    text = f"the trend took over half the IV, which is {free:.3f} without it"
    return [Note("trend_cost", text, {"monotonic": "unimodal" if turned >= free / 2 else "none"})]


def on_number(
    method: str, options: VariableOptions, counts: VariableCounts, population: Population
) -> list[Note]:
    notes, numbers = [], counts.numbers
    if options.monotonic and method not in (*SEARCHING, "bins"):
        notes.append(Note("trend_ignored", f"monotonic is not applied: {method} never merges"))
    if numbers.blanks:
        notes.append(Note("words_as_missing", f"read as missing: {sample_of(numbers.blanks)}"))
    if suspects := list(map(plain, suspected_codes(counts.cells))):
        named = options.special if isinstance(options.special, dict) and not options.bins else None
        codes = [*map(plain, numbers.codes), *suspects]
        special = named | {"": [*named.get("", []), *suspects]} if named else sorted(codes)
        text = f"{listing(suspects)} may be {'codes' if suspects[1:] else 'a code'}: heavy, and apart from the rest"
        notes.append(Note("suspected_code", text, {"special": special}))
    if is_key(counts.cells, population.weighted):
        notes.append(Note("key", "whole numbers that never repeat: it may be a key"))
    return notes


def on_grouping(grouping: Grouping, options: VariableOptions, population: Population) -> list[Note]:
    notes = []
    if grouping.pools:
        parts = " and ".join(_pooled(pool, population) for pool in grouping.pools)
        notes.append(
            Note("pooled", f"pooled{'' if grouping.unlisted is None else ' as other'}: {parts}")
        )
    if options.groups and len(grouping.buckets) > len(options.groups):
        notes.append(Note("ungrouped", f"categories in no group share bin {len(grouping.buckets)}"))
    if grouping.absent:
        names = listing(map(plain, grouping.absent))
        notes.append(Note("absent_category", f"groups names {names}, which training never had"))
    return notes


def on_unlisted(every: CategoryCounts, unlisted: Any, population: Population) -> list[Note]:
    if not unlisted.any():
        return []
    pool = Pool("unlisted", unlisted, every.counts[..., :-1][..., unlisted].sum(-1))
    return [Note("pooled", f"pooled: {_pooled(pool, population)}")]


def on_spelling(
    bins: Sequence[Bin], every: CategoryCounts, method: str, options: VariableOptions
) -> list[Note]:
    notes = []
    if not options.type and _are_zero_led_numbers(every.categories):
        text = 'categories, for their leading zeros; type = "number" would make it a number'
        notes.append(Note("zero_led", text))
    bin_of = {value: number for number, bin_ in enumerate(bins, 1) for value in bin_.values}
    rows = dict(zip(every.categories, every.counts[ROWS].sum(0)))
    # Only another spelling of a listed category is named, since the model already shows that.
    alike = [
        sorted(texts, key=lambda text: (text not in bin_of, -rows[text]))
        for texts in alike_spellings(rows)
    ]
    alike = [texts for texts in alike if texts[0] in bin_of]
    if method in ("groups", "bins"):
        alike = [texts for texts in alike if len({bin_of.get(text) for text in texts}) > 1]
    if alike:
        moves = {text: bin_of[texts[0]] for texts in alike for text in texts[1:]}
        more = f", and {len(alike) - 1} more such" if len(alike) > 1 else ""
        text = f"{sample_of(alike[0])} differ only in spelling{more}"
        notes.append(Note("near_duplicate_categories", text, {"move": moves}))
    return notes


def on_periods(
    variable: Variable, by_bin: PeriodCounts | None, population: Population
) -> list[Note]:
    """The sharpest reversal of two neighbours, if it is more than chance gives in so many periods."""
    if by_bin is None:
        return [
            Note("no_periods", "its bins are not known over time; adjust it with data= for that")
        ]
    bins = variable.bins
    regular = [
        i for i, bin_ in enumerate(bins) if bin_.kind in ("interval", "category") and bin_.count
    ]
    if not variable.ordered:
        regular.sort(key=lambda i: bins[i].bad / (bins[i].good + bins[i].bad + TINY))
    if len(regular) < 2:
        return []
    table = np.array(population.good_and_bad(population.mass(by_bin.table)))[..., regular]
    scores = reversals(table[..., :-1], table[..., 1:])
    if scores.max() <= critical_chi2(REVERSAL_LEVEL / len(by_bin.periods)):
        return []
    period, left = np.unravel_index(scores.argmax(), scores.shape)
    pair = sorted([regular[left] + 1, regular[left + 1] + 1])
    text = (
        f"bins {pair[0]} and {pair[1]} reverse their order in {period_name(by_bin.periods[period])}"
    )
    if variable.method in SEARCHING:
        return [Note("unstable", text, {"stable": True})]
    rules = Rules(max_bins=0, min_size=0, allow_pure=True, criterion="chi2", stable=True)
    runs = runs_joined_by(
        Chain.merge_pairs,
        Measures(table.sum(1), periods=table),
        rules,
        [i + 1 for i in regular],
        variable.ordered,
    )
    return [Note("unstable", text, merge_fix(runs))]


def _pooled(pool: Pool, population: Population) -> str:
    count, share = pool.members.sum(), pool.counts[ROWS].sum() / population.size
    noun = "category" if count == 1 else "categories"
    return f"{count:,} {noun} ({share:.1%} of rows) for {_POOLING_REASONS[pool.rule]}"


def _are_zero_led_numbers(categories: Sequence[object]) -> bool:
    return all(
        isinstance(text, str) and re.fullmatch(r"\d+([.,]\d+)?", text) for text in categories
    ) and any(re.match(r"0\d", str(text)) for text in categories)
