"""A category variable's buckets: given groups, a given order, or pooled and sorted by bad rate."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Any

import numpy as np

from woe_spark.config.options import VariableOptions
from woe_spark.kernel.aggregates.categories import CategoryCounts
from woe_spark.kernel.aggregates.rows import ROWS, side_by_side
from woe_spark.kernel.bins.frozen import Other
from woe_spark.kernel.columns.numerals import MISSING_WORDS
from woe_spark.kernel.columns.values import Floats, Kind, Value, as_category, held_as
from woe_spark.kernel.errors import InputError, listing, sample_of
from woe_spark.methods.buckets import Buckets
from woe_spark.methods.pooling import Pool, borderline, pool_by_evidence, pool_by_share
from woe_spark.methods.rules import TINY, Population
from woe_spark.methods.special import typed_values
from woe_spark.methods.variable_counts import VariableCounts

Members = list[tuple[Value, ...]]


@dataclass(frozen=True, eq=False)
class Grouping:
    """`irregular` has a column for each code, then one for missing.

    `absent` are the members of given groups that no row has. `unlisted` marks the counted categories
    that are `other`, and `missing_group` is the given group that holds None.
    """

    buckets: Buckets
    irregular: Floats
    pools: list[Pool]
    absent: list[Value]
    unlisted: Any = None
    missing_group: int | None = None


def group_categories(
    counts: VariableCounts,
    options: VariableOptions,
    codes: tuple[Value, ...],
    population: Population,
) -> Grouping:
    kind: Kind = "text" if counts.kind == "empty" else counts.kind
    given = options.groups or []
    groups = [
        _held([value for value in group if value is not None], kind, "groups") for group in given
    ]
    with_missing = [index for index, group in enumerate(given) for value in group if value is None]
    if len(with_missing) > 1:
        raise InputError("groups names None more than once")
    order = _held(options.order or [], kind, "order")
    held_codes = _held(codes, kind, "special")
    for option, named in (("groups", list(chain(*groups))), ("order", order)):
        if repeated := [value for value, n in Counter([*named, *held_codes]).items() if n > 1]:
            raise InputError(
                f"{option} and special together name {listing(repeated)} more than once"
            )
    every = counts.as_categories()
    place = {category: index for index, category in enumerate(every.categories)}
    padded = side_by_side(np.zeros(every.counts.shape[:-1]), every.counts)
    irregular = padded[..., [*(place.pop(code, -1) + 1 for code in held_codes), -1]]
    names, table = list(place), every.counts[..., list(place.values())]
    if groups:
        rest = tuple(sorted(set(names).difference(*groups)))
        buckets = _buckets_of([*map(tuple, groups), *([rest] if rest else [])], names, table)
        absent = [value for value in chain(*groups) if value not in place]
        return Grouping(
            buckets, irregular, [], absent, missing_group=next(iter(with_missing), None)
        )
    if order:
        members = _in_order(order, dict(zip(names, _bad_rates(table, population))))
        return Grouping(_buckets_of(members, names, table), irregular, [], [])
    grouping = _pooled(names, table, irregular, options, population)
    if grouping.unlisted is None:
        return grouping
    unlisted = np.zeros(len(every.categories), bool)
    unlisted[list(place.values())] = grouping.unlisted
    return replace(grouping, unlisted=unlisted)


def describe_other(
    bin_: int, every: CategoryCounts, unlisted: Any, population: Population
) -> Other:
    table = every.counts[..., :-1]
    shares = population.mass(table).sum(0) / population.size
    return Other(
        bin=bin_,
        rows=int(table[ROWS][:, unlisted].sum()),
        share=float(shares[unlisted].sum()),
        expected_share=float(shares[unlisted | borderline(table, population)].sum()),
    )


def missing_word(counts: CategoryCounts) -> Value | None:
    """Where no row is missing, the commonest category that other readers take for missing."""
    if counts.counts[..., -1].any():
        return None
    rows = dict(zip(counts.categories, counts.counts[ROWS].sum(0)))
    words = [text for text in rows if isinstance(text, str) and text.lower() in MISSING_WORDS]
    # pandas leaves these two as text, so they are the last that a NaN can have been.
    return max(words, key=lambda word: (word not in ("?", "."), rows[word]), default=None)


def words_read_as_missing(counts: CategoryCounts) -> tuple[str, ...]:
    """Where rows are missing, the words that they may have been before another reader took them."""
    if not counts.counts[..., -1].any():
        return ()
    met = {text.lower() for text in counts.categories}
    return tuple(word for word in MISSING_WORDS if word not in met)


def _held(values: Iterable[Any], kind: Kind, option: str) -> list[Value]:
    return [held_as(value, kind) for value in typed_values(values, kind, option, as_category)]


def _in_order(order: list[Value], rates: dict[Value, float]) -> Members:
    """A bucket for each category with rows. One with none joins the riskier of its neighbours."""
    if unplaced := sorted(set(rates).difference(order)):
        raise InputError(f"order leaves out {sample_of(unplaced)}")
    members: Members = []
    waiting: tuple[Value, ...] = ()
    previous_rate = -1.0
    for category in order:
        if category not in rates:
            waiting += (category,)
            continue
        if previous_rate >= rates[category]:
            members[-1], waiting = members[-1] + waiting, ()
        members.append((*waiting, category))
        waiting, previous_rate = (), rates[category]
    if members:
        members[-1] += waiting
    return members


def _pooled(
    names: list[Value],
    table: Floats,
    irregular: Floats,
    options: VariableOptions,
    population: Population,
) -> Grouping:
    if options.rare_share is None:
        pools = pool_by_evidence(table, population)
    else:
        pools = pool_by_share(table, options.rare_share, population)
    pooled = np.zeros(len(names), bool)
    for pool in pools:
        pooled |= pool.members
    members: Members = [(name,) for name in compress(names, ~pooled)]
    if not pools or options.rare_share is not None or options.unseen is not None:
        members += [tuple(compress(names, pooled))] if pools else []
        buckets = _by_bad_rate(_buckets_of(sorted(members), names, table), population)
        return Grouping(buckets, irregular, pools, [])
    together = table[..., pooled].sum(-1)
    buckets = Buckets(
        side_by_side(table[..., ~pooled], together), [*members, ()], other=len(members)
    )
    return Grouping(_by_bad_rate(buckets, population), irregular, pools, [], pooled)


def _buckets_of(members: Members, names: list[Value], table: Floats) -> Buckets:
    owner = {category: index for index, group in enumerate(members) for category in group}
    owners = np.array([owner[name] for name in names], np.intp)
    sums = [[np.bincount(owners, row, len(members)) for row in measure] for measure in table]
    return Buckets(np.array(sums, float), members)


def _by_bad_rate(buckets: Buckets, population: Population) -> Buckets:
    places = np.argsort(_bad_rates(buckets.counts, population), kind="stable").tolist()
    return replace(
        buckets,
        counts=buckets.counts[..., places],
        members=[buckets.members[place] for place in places],
        other=None if buckets.other is None else places.index(buckets.other),
    )


def _bad_rates(table: Floats, population: Population) -> Floats:
    good, bad = population.good_and_bad(population.mass(table))
    return np.round(bad / (good + bad + TINY), 12)
