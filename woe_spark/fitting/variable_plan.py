"""What is settled for a variable once its column's type is known: before the scan, and at binning."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from woe_spark.config.options import Options, VariableOptions, given
from woe_spark.config.parsing import parse_options
from woe_spark.config.resolve import Resolver, implied_type, type_conflicts
from woe_spark.engines.interface import Source
from woe_spark.kernel.columns.values import Kind, Value, as_category
from woe_spark.kernel.errors import InputError, refuse
from woe_spark.kernel.limits import MAX_VARIABLES
from woe_spark.methods.special import is_numeric, special_codes


class VariablePlan(NamedTuple):
    options: VariableOptions
    is_numeric: bool
    codes: tuple[Value, ...]


def chosen_variables(names: Iterable[str], options: Options) -> list[str]:
    left_out = {options.target, options.weight, options.frequency, options.period, *options.exclude}
    chosen = [name for name in dict.fromkeys(options.columns or names) if name not in left_out]
    if not chosen:
        raise InputError("there are no variables to bin")
    if len(chosen) > MAX_VARIABLES:
        raise InputError(
            f"{len(chosen):,} variables are over the limit of {MAX_VARIABLES:,}; "
            "fit them in parts with columns"
        )
    return chosen


def plan_variable(name: str, kind: Kind, resolver: Resolver) -> VariablePlan:
    """Refuses the variable's own options that a column of this kind cannot honour."""
    options, own = resolver(name), resolver.own(name)
    numeric = is_numeric(kind, options)
    if own and kind != "empty":
        refuse(type_conflicts(name, own, numeric))
    try:
        if numeric and kind == "boolean":
            raise InputError("booleans are categories, not numbers")
        return VariablePlan(options, numeric, special_codes(kind, options, "special" in own))
    except InputError as error:
        raise InputError(f"variables.{name}: {error}") from None


def with_hints(source: Source, options: Options) -> Options:
    """Add the type and order of categorical columns, unless their own options say otherwise."""
    resolver, hinted = Resolver(options), {}
    for name in chosen_variables(source.names, options):
        own, added = resolver.own(name), _hinted_options(source, name, resolver)
        if added and not type_conflicts(name, own | added, numeric=False):
            hinted[name] = own | added
    if not hinted:
        return options
    values = given(options)
    return parse_options(values | {"variables": values.get("variables", {}) | hinted})


def _hinted_options(source: Source, name: str, resolver: Resolver) -> dict[str, Any]:
    hints, own = source.hints(name), resolver.own(name)
    if not hints.is_categorical or implied_type(own) == "number":
        return {}
    kind, options = source.kind(name), resolver(name)
    if not hints.order or own.get("order") or own.get("groups") or own.get("bins"):
        return {"type": "category"} if is_numeric(kind, options) else {}
    codes = special_codes(kind, options.model_copy(update={"type": "category"}), "special" in own)
    order = dict.fromkeys(as_category(value, kind) for value in hints.order)
    return {"order": [value for value in order if value not in codes]}
