"""Merge, split, shift, move and override. Each turns a variable's bins into a new value of the option `bins`.

Bin numbers are those of the table before the edit.
"""

import math
from collections.abc import Iterable, Mapping
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

from woe_spark.config.options import VariableOptions
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.columns.values import (
    Kind,
    Value,
    as_category,
    as_kind,
    held_as,
    plain,
    text_of,
)
from woe_spark.kernel.errors import InputError, unknown
from woe_spark.methods.given import layout_of
from woe_spark.methods.special import code_groups, special_codes
from woe_spark.methods.variable_counts import VariableCounts

EDITS = ("merge", "split", "shift", "move", "woe")

Entry = dict[str, Any]
_MISSING, _OTHER = {"missing": True}, {"other": True}


class Editor:
    def __init__(self, variable: Variable, counts: VariableCounts | None) -> None:
        """`counts` tell which values training had, beyond those that the bins list."""
        self._variable, self._counts = variable, counts
        self._is_number = variable.type == "number"
        self._bins = layout_of(variable)
        self._numbered = dict(enumerate(self._bins, 1))

    @property
    def layout(self) -> list[Entry]:
        bins = [entry for entry in self._bins if not _is_empty(entry)]
        if not any(map(_is_regular, bins)):
            raise InputError("that would leave no regular bin; keep at least one category")
        return bins

    def merge(self, numbers: Any) -> None:
        """`numbers` is a list of bins, or several such lists."""
        runs = _as_list(numbers)
        runs = (
            [_as_list(run) for run in runs]
            if all(isinstance(r, list | tuple) for r in runs)
            else [runs]
        )
        named = [number for run in runs for number in run]
        if not runs or any(len(run) < 2 for run in runs) or len(set(map(repr, named))) < len(named):
            raise InputError("merge needs two or more different bin numbers, such as merge=[2, 3]")
        for run in runs:
            self._merge_run(sorted(map(self._checked, run)))

    def split(self, at: Any) -> None:
        if not (values := _as_list(at)):
            raise InputError("split needs a cut, or a list of categories")
        if not self._is_number:
            self._split_categories(values)
            return
        for cut in values:
            self._split_interval(cut)

    def shift(self, cuts: Any) -> None:
        """Each bin ends at its new cut, and the next one starts there. Both keep their codes."""
        if not isinstance(cuts, Mapping) or not cuts:
            raise InputError("shift needs bin numbers and their new cuts, such as shift={2: 35}")
        intervals = [entry for entry in self._bins if "upper" in entry]
        for number, cut in cuts.items():
            entry = self._numbered[self._checked(number)]
            if entry.get("upper", math.inf) == math.inf:
                raise InputError(f"bin {number} does not end at a cut")
            if not _is_finite(cut):
                raise InputError(f"the cut of bin {number} should be a finite number, not {cut!r}")
            if cut != entry["upper"]:
                for changed in intervals[_place(intervals, entry) :][:2]:
                    changed.pop("woe", None)
            entry["upper"] = plain(float(cut))
        for lower, upper in pairwise(entry["upper"] for entry in intervals):
            if lower >= upper:
                raise InputError(
                    f"a cut cannot reach its neighbour, but {text_of(lower)} would come before "
                    f"{text_of(upper)}; merge the bins between them first"
                )

    def move(self, moves: Any) -> None:
        """To bin None is to a bin of its own."""
        if not isinstance(moves, Mapping) or not moves:
            raise InputError("move needs values and their bins, such as move={None: 3, -7: 5}")
        for key, number in moves.items():
            member = self._member(key)
            target = None if number is None else self._numbered[self._checked(number)]
            if target and target.get("unseen"):
                raise InputError(f"bin {number} is only for new categories; name another bin")
            if member is _OTHER and target is not None and "categories" not in target:
                raise InputError(
                    f"other can only join a bin of categories, and bin {number} is not one"
                )
            holder = self._holder(member)
            if holder is None or holder is not target:
                self._take(holder, member)
                _put(self._own_bin(member, holder) if target is None else target, member)

    def woe(self, overrides: Any) -> None:
        """None takes an override away."""
        if not isinstance(overrides, Mapping) or not overrides:
            raise InputError("woe needs bin numbers and their values, such as woe={6: -0.5}")
        for number, value in overrides.items():
            entry = self._numbered[self._checked(number)]
            if value is None:
                entry.pop("woe", None)
            elif _is_finite(value):
                entry["woe"] = float(value)
            else:
                raise InputError(
                    f"the WOE of bin {number} should be a finite number, not {value!r}"
                )

    def apply(self, options: VariableOptions, changed: Iterable[str]) -> None:
        """The options that concern single bins, which leave hand work on the others alone."""
        if "special" in changed:
            self._set_codes(options)
        if "missing" in changed:
            self._set_missing(options.missing)
        if "unseen" in changed and not self._is_number:
            for entry in self._bins:
                entry.pop("other", None)
            self._bins = [
                e for e in self._bins if not (e.get("unseen") and options.unseen == "worst")
            ]

    def _checked(self, number: Any) -> int:
        number = int(number) if isinstance(number, str) and number.isdecimal() else number
        if (
            isinstance(number, bool)
            or not isinstance(number, Integral)
            or number not in self._numbered
        ):
            raise InputError(
                f"there is no bin {number!r}; its bins are 1 to {len(self._numbered)}, as in table()"
            )
        return int(number)

    def _merge_run(self, numbers: list[int]) -> None:
        regular = [number for number in numbers if _is_regular(self._numbered[number])]
        if self._variable.ordered and regular and regular[-1] - regular[0] >= len(regular):
            span = list(range(regular[0], regular[-1] + 1))
            raise InputError(
                f"bins {regular} are not neighbours; to join all between them, use merge={span}"
            )
        host = self._numbered[(regular or numbers)[0]]
        host.pop("woe", None)
        for number in numbers:
            entry = self._numbered[number]
            if entry is host:
                continue
            if entry.get("unseen") and "categories" not in host:
                raise InputError(
                    f"bin {number} is for new categories; merge it with a bin of categories"
                )
            if "upper" in entry:
                host["upper"] = entry["upper"]
            for member in _members(entry):
                _put(host, member)
            entry.clear()

    def _split_interval(self, cut: Any) -> None:
        if not _is_finite(cut):
            raise InputError(f"split should be a finite number, not {cut!r}")
        place, entry = next(
            (i, e) for i, e in enumerate(self._bins) if e.get("upper", -math.inf) >= cut
        )
        if entry["upper"] == cut:
            raise InputError(
                f"{text_of(float(cut))} is already a cut; choose a number inside a bin"
            )
        # Codes and missing values that had joined the bin stay with its lower part.
        self._bins.insert(place + 1, {"upper": entry["upper"]})
        entry["upper"] = plain(float(cut))
        entry.pop("woe", None)

    def _split_categories(self, keys: list[Any]) -> None:
        members = list(map(self._member, keys))
        holder, *others = (self._holder(member) or self._holder(_OTHER) for member in members)
        if holder is None or any(other is not holder for other in others):
            raise InputError(
                "split takes categories of one bin; to gather them from several, use move"
            )
        if all(member in members for member in _members(holder)):
            raise InputError("that is the whole bin; name only the categories that should leave it")
        new = self._own_bin(next((m for m in members if m is not _MISSING), _MISSING), holder)
        holder.pop("woe", None)
        for member in members:
            self._take(holder, member)
            _put(new, member)
        order = [
            self._value(v) for bin_ in self._variable.bins for v in bin_.values if v is not None
        ]
        if self._variable.ordered and holder.get("categories") and new.get("categories"):
            place = _place(self._bins, holder)
            pair = self._bins[place : place + 2]
            self._bins[place : place + 2] = sorted(
                pair, key=lambda e: order.index(e["categories"][0])
            )

    def _own_bin(self, member: Any, holder: Entry | None) -> Entry:
        """A new, empty bin, where the table has those of its kind."""
        is_category = not self._is_number and member is not _MISSING
        if is_category and (holder is None or "categories" in holder):
            entry: Entry = {"categories": []}
            last = max(i for i, e in enumerate(self._bins) if "categories" in e)
            place = (last if holder is None else _place(self._bins, holder)) + 1
        else:
            entry = {}
            tail = [
                i
                for i, e in enumerate(self._bins)
                if e.get("unseen") or (e.keys() - {"woe"} == {"missing"})
            ]
            place = min(tail, default=len(self._bins))
        self._bins.insert(place, entry)
        return entry

    def _value(self, key: Any) -> Value | None:
        kind: Kind = self._variable.source
        value = as_kind(key, "number") if self._is_number else held_as(as_category(key, kind), kind)
        return plain(value)

    def _member(self, key: Any) -> Any:
        """A value that the bins list or that training had; or the mark of missing, or of other."""
        key = key.item() if hasattr(key, "item") else key
        if key is None or key != key:
            return _MISSING
        value = self._value(key) if isinstance(key, str | Real) else None
        if value is not None and (self._holder(value) is not None or self._was_met(value)):
            return value
        if key == "missing" or (key == "other" and self._variable.other):
            return _MISSING if key == "missing" else _OTHER
        listed = [
            text_of(m) for entry in self._bins for m in _members(entry) if not isinstance(m, dict)
        ]
        if self._is_number:
            raise InputError(
                f"{key!r} is neither a special code nor a value in training; declare it with special"
            )
        raise InputError(unknown("category", text_of(key), listed))

    def _was_met(self, value: Value) -> bool:
        if self._counts is None:
            return True
        if not self._is_number:
            return value in self._counts.as_categories().categories
        cells, held = self._counts.cells, held_as(float(value), self._counts.kind)
        return bool(((cells.low <= held) & (held <= cells.high)).any())

    def _holder(self, member: Any) -> Entry | None:
        return next((entry for entry in self._bins if member in _members(entry)), None)

    def _take(self, holder: Entry | None, member: Any) -> None:
        if holder is None:
            return
        if isinstance(member, dict):
            holder.pop(next(iter(member)), None)
            return
        for key in ("categories", "codes"):
            if member in holder.get(key, []):
                holder[key] = [value for value in holder[key] if value != member]
        if not holder.get("codes"):
            holder.pop("codes", None)
            holder.pop("name", None)

    def _set_codes(self, options: VariableOptions) -> None:
        kind = self._variable.source
        codes = special_codes(kind, options.model_copy(update={"bins": None}), own=True)
        wanted = list(map(plain, codes))
        for entry in self._bins:
            for code in [code for code in entry.get("codes", []) if code not in wanted]:
                self._take(entry, code)
                if not self._is_number:
                    _put(self._own_bin(code, None), code)
        for name, places in code_groups(codes, kind, options):
            group = [wanted[place] for place in places]
            if not name and group[0] in (self._holder(group[0]) or {}).get("codes", []):
                continue
            for code in group:
                self._take(self._holder(code), code)
            self._own_bin(_MISSING, None).update(
                {"codes": group} | ({"name": name} if name else {})
            )

    def _set_missing(self, policy: str) -> None:
        holder = self._holder(_MISSING)
        if policy in ("separate", "worst_woe"):
            self._take(holder, _MISSING)
            self._own_bin(_MISSING, None).update(
                _MISSING | ({"woe": "worst"} if policy == "worst_woe" else {})
            )
            return
        bins = dict(enumerate(self._variable.bins, 1))
        rates = {n: b.bad / (b.good + b.bad) for n, b in bins.items() if b.good + b.bad}
        regular = [n for n in rates if bins[n].kind in ("interval", "category")]
        own = next(number for number, bin_ in bins.items() if None in bin_.values)
        if regular and (policy == "worst" or own in rates):
            goal = 1.0 if policy == "worst" else rates[own]
            self.move({None: min(regular, key=lambda number: abs(rates[number] - goal))})


def _is_regular(entry: Entry) -> bool:
    return "upper" in entry or "categories" in entry


def _is_empty(entry: Entry) -> bool:
    return "upper" not in entry and not _members(entry)


def _members(entry: Entry) -> list[Any]:
    """Its values, and the marks of missing and of other. New categories count as other."""
    marks = [_MISSING] if entry.get("missing") else []
    marks += [_OTHER] if entry.get("other") or entry.get("unseen") else []
    return [*entry.get("categories", []), *entry.get("codes", []), *marks]


def _put(entry: Entry, member: Any) -> None:
    if isinstance(member, dict):
        entry.update(member)
    else:
        key = "categories" if "categories" in entry else "codes"
        entry[key] = [*entry.get(key, []), member]


def _place(bins: list[Entry], entry: Entry) -> int:
    return next(index for index, other in enumerate(bins) if other is entry)


def _as_list(value: Any) -> list[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(value) if isinstance(value, list | tuple | set | range) else [value]


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
