"""Judge a variable's bins as they are, however they were made. This needs no counts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from woe_spark.kernel.bins.frozen import Bin, Variable
from woe_spark.methods.chimerge import Chain
from woe_spark.methods.neighbours import breaks_shape
from woe_spark.methods.rules import TINY, Measures, Population, Rules, critical_chi2
from woe_spark.methods.scores import chi2
from woe_spark.methods.search import SEARCHING

FEW_BADS = 5
TINY_ROWS, TINY_SHARE = 30, 0.01
ALIKE_LEVEL = 0.05
LEAKING_IV, _LEAKING_RATE = 2.0, 0.95
_ALIKE_CHI2 = critical_chi2(ALIKE_LEVEL)
_NO_RULES = Rules(max_bins=0, min_size=0, allow_pure=True, criterion="chi2")

Fix = dict[str, Any] | None


class Finding(NamedTuple):
    """`fix` works out the options of `adjust` that would clear it, if any would."""

    check: str
    message: str
    fix: Callable[[], Fix] = lambda: None


class Judge:
    def __init__(self, variable: Variable, bad_classes: Sequence[bool], iv: float) -> None:
        self._variable, self._is_bad, self._iv = variable, bad_classes, iv
        numbered = enumerate(variable.bins, 1)
        self._regular = {n: b for n, b in numbered if b.kind in ("interval", "category")}
        if not variable.ordered:
            self._regular = dict(sorted(self._regular.items(), key=lambda item: _rate(item[1])))
        self._filled = {n: b for n, b in self._regular.items() if b.good + b.bad}

    def findings(self) -> list[Finding]:
        tests = self._leakage, self._constant, self._zigzag, self._few_bads, self._tiny, self._alike
        return [finding for test in tests if (finding := test())]

    def _leakage(self) -> Finding | None:
        bins = self._variable.bins
        if self._iv > LEAKING_IV:
            return Finding("leakage", f"IV above {LEAKING_IV:g}: check for leakage")
        is_rare = sum(b.bad for b in bins) < sum(b.good for b in bins)
        for number, bin_ in enumerate(bins, 1):
            if is_rare and bin_.count >= TINY_ROWS and _rate(bin_) >= _LEAKING_RATE:
                return Finding(
                    "leakage", f"bin {number} is {_rate(bin_):.0%} bad: check for leakage"
                )
        return None

    def _constant(self) -> Finding | None:
        filled = [bin_ for bin_ in self._variable.bins if bin_.count]
        if len(filled) != 1 or (self._variable.other and self._variable.other.rows):
            return None
        (only,) = filled
        if only.kind == "missing":
            return Finding("constant", "constant: every value is missing")
        named = [value for value in only.values if value is not None]
        is_one = only.min == only.max if only.kind == "interval" else len(named) == 1
        return Finding("constant", "constant") if is_one else None

    def _zigzag(self) -> Finding | None:
        """Of the WOE that is applied, where some of it was given."""
        bins = self._filled.values()
        is_overridden = any(bin_.override for bin_ in bins)
        risks = [np.exp(bin_.woe) if is_overridden else _rate(bin_) for bin_ in bins]
        turns = (1, -1), (-1, 1)
        if (
            not self._variable.ordered
            or len(risks) < 4
            or not all(breaks_shape(risks, s) for s in turns)
        ):
            return None

        def fix() -> Fix:
            if self._variable.method in SEARCHING:
                return {"monotonic": "unimodal"}
            if is_overridden:
                return None
            merges = (self._merges(Chain.merge_against_shape, shape=shape) for shape in turns)
            return min(merges, key=lambda found: sum(len(run) - 1 for run in _runs(found)))

        return Finding("zigzag", f"the {'WOE' if is_overridden else 'bad rate'} zigzags", fix)

    def _few_bads(self) -> Finding | None:
        numbers = [n for n, b in self._regular.items() if b.count and min(self._rows(b)) < FEW_BADS]
        if not numbers:
            return None
        in_all = np.sum([self._rows(bin_) for bin_ in self._regular.values()], axis=0)
        fix = partial(self._merges, Chain.merge_few_bads, min_bads=FEW_BADS)
        message = f"{_bins(numbers)} under {FEW_BADS} bad or good rows"
        return (
            Finding("few_bads", message, fix)
            if in_all.min() >= FEW_BADS
            else Finding("few_bads", message)
        )

    def _tiny(self) -> Finding | None:
        bins = self._variable.bins
        least = max(TINY_ROWS, TINY_SHARE * sum(bin_.count for bin_ in bins))
        small = [
            n
            for n, b in self._regular.items()
            if b.count < least and (b.count or len(self._regular) > 1)
        ]
        strays = [
            n
            for n, b in enumerate(bins, 1)
            if n not in self._regular and 0 < b.count < TINY_ROWS and not b.override
        ]
        if not (small or strays):
            return None

        def fix() -> Fix:
            if sum(bin_.count for bin_ in self._regular.values()) < least:
                return None
            runs = self._runs_after(Chain.merge_small, by_rows=True, min_size=least)
            for stray in strays:
                host = min(
                    self._filled, key=lambda n: abs(_rate(bins[n - 1]) - _rate(bins[stray - 1]))
                )
                next(run for run in runs if host in run).append(stray)
            return merge_fix(runs)

        numbers = sorted(small + strays)
        is_few = all(bins[number - 1].count < TINY_ROWS for number in numbers)
        limit = f"{TINY_ROWS} rows" if is_few else f"{TINY_SHARE:.0%} of the rows"
        return Finding("tiny_bin", f"{_bins(numbers)} under {limit}", fix)

    def _alike(self) -> Finding | None:
        pairs = [
            f"{one} and {two}"
            for (one, left), (two, right) in pairwise(self._filled.items())
            if chi2((left.good, left.bad), (right.good, right.bad)) < _ALIKE_CHI2
        ]
        if not pairs:
            return None
        named = pairs[0] if len(pairs) == 1 else f"{pairs[0]}, and {len(pairs) - 1} more,"
        fix = partial(self._merges, Chain.merge_pairs, least_chi2=_ALIKE_CHI2)
        return Finding("alike_neighbours", f"bins {named} may differ only by chance", fix)

    def _rows(self, bin_: Bin) -> tuple[int, int]:
        bads = sum(rows for rows, is_bad in zip(bin_.classes, self._is_bad) if is_bad)
        return bin_.count - bads, bads

    def _merges(self, loop: Callable[[Chain], None], **rules: Any) -> Fix:
        return merge_fix(self._runs_after(loop, **rules))

    def _runs_after(
        self, loop: Callable[[Chain], None], by_rows: bool = False, **rules: Any
    ) -> list[list[int]]:
        bins = self._regular if by_rows else self._filled
        rows = np.array([self._rows(bin_) for bin_ in bins.values()], float).T
        mass = rows if by_rows else np.array([(b.good, b.bad) for b in bins.values()], float).T
        measures, ordered = Measures(mass, rows), self._variable.ordered
        return runs_joined_by(loop, measures, replace(_NO_RULES, **rules), list(bins), ordered)


def runs_joined_by(
    loop: Callable[[Chain], None],
    measures: Measures,
    rules: Rules,
    numbers: list[int],
    ordered: bool,
) -> list[list[int]]:
    """The `numbers` of some bins, in the runs that one of chi-merge's loops would join."""
    chain = Chain(measures, Population(np.ones((2, 2)), [False, True]), rules)
    loop(chain)
    runs = [numbers[a:b] for a, b in pairwise([*chain.partition().starts, len(numbers)])]
    # Neighbours in an order take the empty bins between them along.
    return [list(range(run[0], run[-1] + 1)) for run in runs] if ordered else runs


def _rate(bin_: Bin) -> float:
    return bin_.bad / (bin_.good + bin_.bad + TINY)


def _bins(numbers: list[int]) -> str:
    if len(numbers) == 1:
        return f"bin {numbers[0]} has"
    return (
        f"{len(numbers)} bins have"
        if len(numbers) > 4
        else f"bins {', '.join(map(str, sorted(numbers)))} have"
    )


def merge_fix(runs: list[list[int]]) -> Fix:
    merges = [sorted(run) for run in runs if len(run) > 1]
    return {"merge": merges[0] if len(merges) == 1 else merges} if merges else None


def _runs(fix: Fix) -> list[list[int]]:
    merge = fix["merge"] if fix else []
    return [merge] if merge and isinstance(merge[0], int) else merge
