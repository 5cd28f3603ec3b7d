"""The options of a count are the defaults of a fit from it, and of any sum that it is part of."""

from collections.abc import Mapping
from typing import Any

from woe_spark.config.options import BinOptions
from woe_spark.config.resolve import general_method, implied_type, revised

LABEL_OPTIONS = ("target", "bad", "good", "multiclass", "weight", "frequency", "period")
# Counts that add up agree on what these mean, however each spelt them.
_SETTLED = (*LABEL_OPTIONS, "special", "type")

Values = Mapping[str, Any]


def overridden(inherited: Values, new: Values) -> dict[str, Any]:
    """`new` over `inherited`, less a variable's earlier options that no longer apply."""
    values = {**inherited, **new}
    earlier, later = inherited.get("variables", {}), new.get("variables", {})
    variables = {}
    for name in (*earlier, *later):
        own = revised(general_method(values), earlier.get(name, {}), later.get(name, {}))
        if not implied_type(own) and (counted_as := implied_type(earlier.get(name, {}))):
            own["type"] = counted_as
        variables[name] = own
    return values | {"variables": variables}


def shared(left: Values, right: Values) -> tuple[dict[str, Any], list[str]]:
    """The options that two counts agree on, and the names of binning options that they do not."""
    values, differing = _agreed(left, right)
    disputed = [key for key in differing if key in BinOptions.model_fields or key == "woe_sign"]
    mine, theirs = left.get("variables", {}), right.get("variables", {})
    values["variables"] = {}
    for name in dict.fromkeys([*mine, *theirs]):
        own, differing = _agreed(mine.get(name, {}), theirs.get(name, {}))
        if not implied_type(own) and (counted_as := implied_type(mine.get(name, {}))):
            own["type"] = counted_as
        values["variables"][name] = own
        disputed += [f"variables.{name}.{key}" for key in differing]
    return values, disputed


def _agreed(left: Values, right: Values) -> tuple[dict[str, Any], list[str]]:
    differing = [
        key
        for key in dict.fromkeys([*left, *right])
        if key not in _SETTLED and left.get(key) != right.get(key)
    ]
    return {key: value for key, value in left.items() if key not in differing}, differing
