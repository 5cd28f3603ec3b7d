"""Settle each variable's options, and find those that its method cannot honour."""

from collections.abc import Mapping
from typing import Any

from woe_spark.config.options import BinOptions, Options, VariableOptions, given
from woe_spark.config.presets import PRESETS

_ALWAYS = {"special", "missing", "unseen", "type", "closed", "period_unit", "reason"}
_RULES = {
    "preset",
    "method",
    "max_bins",
    "min_share",
    "min_bads",
    "max_p_value",
    "monotonic",
    "stable",
}
_RULES |= {"merge_special", "rare_share", "order", "round_to"}
_HONOURED = {
    "chimerge": _RULES
    | {"buckets", "n_buckets", "classic", "cap", "criterion", "allow_pure"}
    | {"chi2_threshold", "min_bins"},
    "tree": _RULES | {"criterion"},
    "optimal": _RULES | {"allow_pure", "bin_penalty"},
    "width": {"preset", "method", "max_bins", "cap", "round_to"},
    "quantile": {"preset", "method", "max_bins", "round_to"},
    "cuts": {"cuts"},
    "groups": {"groups"},
    "bins": {"bins", "order"},
}
_GIVEN = ("cuts", "groups", "bins")
_FOR_NUMBERS = {"cuts", "closed", "buckets", "n_buckets", "cap", "round_to"}
_FOR_CATEGORIES = {"groups", "order", "rare_share", "unseen"}


class Resolver:
    """Looks up the options in force for a variable: its own over the general ones."""

    def __init__(self, options: Options) -> None:
        self._own = {name: given(own) for name, own in options.variables.items()}
        self._general = {k: v for k, v in given(options).items() if k in BinOptions.model_fields}
        self._default = self._settle({})

    def own(self, name: str) -> dict[str, Any]:
        return self._own.get(name, {})

    def __call__(self, name: str) -> VariableOptions:
        return self._settle(self._own[name]) if name in self._own else self._default

    def _settle(self, own: Mapping[str, Any]) -> VariableOptions:
        values = {**_with_preset(self._general), **_with_preset(own)}
        if values.get("classic"):
            values.setdefault("buckets", "width")
        if values.get("criterion") is None:
            values["criterion"] = "entropy" if values.get("method") == "tree" else "chi2"
        if values.get("monotonic") == "none":
            values["monotonic"] = None
        values["type"] = implied_type(values)
        return VariableOptions.model_validate(values)


def _with_preset(values: Mapping[str, Any]) -> dict[str, Any]:
    if not values.get("preset"):
        return dict(values)
    return {"method": "chimerge", **PRESETS[values["preset"]], **values}


def general_method(values: Mapping[str, Any]) -> str:
    return _with_preset(values).get("method", "chimerge")


def implied_type(own: Mapping[str, Any]) -> str | None:
    if own.get("type") is not None:
        return own["type"]
    if own.get("bins"):
        return (
            "number" if any(entry.get("upper") is not None for entry in own["bins"]) else "category"
        )
    if own.get("cuts") is not None:
        return "number"
    return "category" if own.get("groups") or own.get("order") else None


def method_of(options: VariableOptions) -> str:
    """The method in force, where `cuts`, `groups` and `bins` count as methods."""
    if options.bins:
        return "bins"
    if options.cuts is not None:
        return "cuts"
    return "groups" if options.groups else options.method


def conflicts(options: Options) -> list[str]:
    """Problems that show before any column's type is known."""
    resolver = Resolver(options)
    problems = _method_conflicts(resolver(""))
    if options.multiclass and not options.bad:
        problems.append("multiclass needs bad: the label whose WOE is wanted")
    if options.good and not options.bad:
        problems.append("good needs bad as well")
    if not options.period and any(resolver(name).stable for name in ("", *options.variables)):
        problems.append("stable needs period: the column of dates or vintages to hold over")
    roles: dict[str, str] = {}
    for role in ("target", "weight", "frequency", "period"):
        if (column := getattr(options, role)) is not None and roles.setdefault(
            column, role
        ) != role:
            problems.append(f"{role} and {roles[column]} are the same column")
    for name in options.columns or []:
        if name in roles:
            problems.append(f"columns: {name!r} is {_role(roles[name])}, not a variable")
    for name in options.variables:
        settled = resolver(name)
        method = method_of(settled)
        found = [f"{method} cannot honour {key}" for key in _unhonoured(resolver.own(name), method)]
        if settled.bins and settled.type != implied_type({"bins": resolver.own(name)["bins"]}):
            found.append(f"these bins are not those of a {settled.type}")
        if "cap" in resolver.own(name) and settled.buckets in ("quantile", "distinct"):
            found.append(f"{settled.buckets} buckets cannot honour cap")
        if name in roles:
            found.append(f"this is {_role(roles[name])}, not a variable")
        problems += [
            f"variables.{name}: {problem}" for problem in found + _method_conflicts(settled)
        ]
    return problems


def _role(role: str) -> str:
    return f"the {role}" if role in ("frequency", "period") else "the target or the weight"


def honoured(options: VariableOptions, method: str, numeric: bool, has_codes: bool) -> set[str]:
    """The general options that take effect on a variable that was binned by `method`."""
    keys = (_HONOURED[method] | _ALWAYS) - (_FOR_CATEGORIES if numeric else _FOR_NUMBERS)
    if not (numeric or options.order):
        keys -= {"monotonic"}
    if method == "bins":
        keys -= {"special", "missing"}
    if method != options.method:
        keys -= {"method"}
    if not has_codes:
        keys -= {"special", "merge_special"}
    if method == "chimerge" and options.buckets in ("quantile", "distinct"):
        keys -= {"cap"}
    if options.chi2_threshold is None:
        keys -= {"min_bins"}
    if options.order:
        keys -= {"rare_share"}
    return keys


def unhonoured_general(values: Mapping[str, Any], in_effect: set[str]) -> list[str]:
    """The binning options that ask for something other than their default, to no effect."""
    fields = BinOptions.model_fields
    asked = (key for key in _asked(values) if key in fields and values[key] != fields[key].default)
    return sorted(set(asked) - in_effect)


def type_conflicts(name: str, own: Mapping[str, Any], numeric: bool) -> list[str]:
    """A variable's own options that do not suit its type."""
    asked = _asked(own)
    wrong = sorted(asked & (_FOR_CATEGORIES if numeric else _FOR_NUMBERS))
    if not numeric and own.get("method") in ("width", "quantile"):
        wrong.append(f"method {own['method']}")
    if not numeric and "monotonic" in asked and not own.get("order"):
        wrong.append("monotonic without order")
    kind = "a number" if numeric else "a category"
    return [f"variables.{name}: {kind} cannot honour {key}" for key in wrong]


def revised(method: str, earlier: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A variable's own options after `changes`, less the earlier ones that no longer apply.

    `method` is the general one.
    """
    if set(changes) - _ALWAYS:
        earlier = {key: value for key, value in earlier.items() if key not in _GIVEN}
    if changes.get("preset"):
        replaced = {"method"}.union(*PRESETS.values())
        earlier = {key: value for key, value in earlier.items() if key not in replaced}
    merged = {"method": method, **_with_preset({**earlier, **changes})}
    method = method_of(VariableOptions.model_validate(merged))
    stale = _unhonoured(earlier, method)
    return {**{k: v for k, v in earlier.items() if k not in stale}, **changes}


def _asked(own: Mapping[str, Any]) -> set[str]:
    """Switching something off asks nothing of a method."""
    return {k for k, v in own.items() if v is not None and v is not False and v != "none"}


def _unhonoured(own: Mapping[str, Any], method: str) -> list[str]:
    return sorted(_asked(own) - _HONOURED[method] - _ALWAYS)


def _method_conflicts(options: VariableOptions) -> list[str]:
    method = method_of(options)
    if method in ("width", "quantile") and options.max_bins == 0:
        return [f"{method} needs the number of bins in max_bins, not 0"]
    if method == "chimerge" and options.chi2_threshold is not None and options.criterion != "chi2":
        return [f"chi2_threshold needs criterion chi2, not {options.criterion}"]
    return []
