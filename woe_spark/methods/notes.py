"""What a modeller should know about a variable's bins. Programs go by a note's code."""

import re
from collections.abc import Sequence

import numpy as np

from woe_spark.config.options import VariableOptions
from woe_spark.kernel.aggregates.categories import CategoryCounts
from woe_spark.kernel.aggregates.rows import ROWS
from woe_spark.kernel.bins.frozen import Bin, Note
from woe_spark.kernel.columns.values import Floats, plain
from woe_spark.kernel.errors import listing, sample_of
from woe_spark.methods.grouping import Grouping
from woe_spark.methods.pooling import LEAST_ROWS, Pool
from woe_spark.methods.rules import Partition, Population, Rules
from woe_spark.methods.search import SEARCHING

_POOLING_REASONS = {
    "few_rows": f"under {LEAST_ROWS} rows each",
    "noise": "bad rates that differ little more than by chance",
    "rare_share": "under rare_share",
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


def on_content(bins: Sequence[Bin], iv: float, has_other: bool = False) -> list[Note]:
    filled = [bin_ for bin_ in bins if bin_.count]
    notes = []
    if len(filled) == 1 and not has_other:
        only = filled[0]
        named = [value for value in only.values if value is not None]
        if only.kind == "missing":
            notes.append(Note("constant", "constant: every value is missing"))
        elif len(named) == 1 if only.kind != "interval" else only.min == only.max:
            notes.append(Note("constant", "constant"))
    if any(bin_.count < 30 for bin_ in filled):
        notes.append(Note("small_bin", "a bin has under 30 rows"))
    if iv > 0.5:
        notes.append(Note("leakage", "IV above 0.5: check for leakage"))
    return notes


def on_number(method: str, options: VariableOptions, blanks: Sequence[str]) -> list[Note]:
    notes = []
    if options.monotonic and method not in SEARCHING:
        notes.append(Note("trend_ignored", f"monotonic is not applied: {method} never merges"))
    if blanks:
        notes.append(Note("words_as_missing", f"read as missing: {sample_of(blanks)}"))
    return notes


def on_categories(
    grouping: Grouping, every: CategoryCounts, options: VariableOptions, population: Population
) -> list[Note]:
    notes = []
    if grouping.pools:
        parts = " and ".join(_pooled(pool, population) for pool in grouping.pools)
        notes.append(Note("pooled", f"pooled{' as other' if grouping.other else ''}: {parts}"))
    if options.groups and len(grouping.buckets) > len(options.groups):
        notes.append(Note("ungrouped", f"categories in no group share bin {len(grouping.buckets)}"))
    if grouping.absent:
        names = listing(map(plain, grouping.absent))
        notes.append(Note("absent_category", f"groups names {names}, which training never had"))
    if not options.type and _are_zero_led_numbers(every.categories):
        text = 'categories, for their leading zeros; type = "number" would make it a number'
        notes.append(Note("zero_led", text))
    return notes


def _pooled(pool: Pool, population: Population) -> str:
    count, share = pool.members.sum(), pool.counts[ROWS].sum() / population.size
    noun = "category" if count == 1 else "categories"
    return f"{count:,} {noun} ({share:.1%} of rows) for {_POOLING_REASONS[pool.rule]}"


def _are_zero_led_numbers(categories: Sequence[object]) -> bool:
    return all(
        isinstance(text, str) and re.fullmatch(r"\d+([.,]\d+)?", text) for text in categories
    ) and any(re.match(r"0\d", str(text)) for text in categories)
