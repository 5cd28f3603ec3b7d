"""Which special codes apply to a column, and which of them share a bin."""

from collections.abc import Iterable
from typing import Any

from woe_spark.config.options import VariableOptions
from woe_spark.kernel.columns.values import Kind, Value, as_category, as_kind
from woe_spark.kernel.errors import InputError, listing


def is_numeric(kind: Kind, options: VariableOptions) -> bool:
    return options.type == "number" if options.type else kind not in ("text", "boolean")


def special_codes(kind: Kind, options: VariableOptions, own: bool) -> tuple[Value, ...]:
    """The codes that apply to a column. Of general ones, text takes text and numbers the rest."""
    if options.bins:
        # A category in a special bin is placed as any other is.
        named = (
            [code for given in options.bins for code in given.codes]
            if options.type == "number"
            else []
        )
        return tuple(sorted(set(typed_values(named, "number", "bins", as_kind))))
    named = [code for group in _groups(options).values() for code in group]
    if own:
        return tuple(sorted(set(_typed(named, kind, options))))
    if kind == "boolean":
        return ()
    is_text = kind == "text" and not is_numeric(kind, options)
    suited = (code for code in named if not is_text or isinstance(code, str))
    return tuple(sorted({_converted(code, kind, options) for code in suited} - {None}))


def code_groups(
    codes: tuple[Value, ...], kind: Kind, options: VariableOptions
) -> list[tuple[str | None, list[int]]]:
    """The name of each special bin, if it has one, and the places of its codes among `codes`."""
    name_of = {
        _converted(code, kind, options): name
        for name, group in _groups(options).items()
        for code in group
        if name
    }
    groups: dict[str | int, list[int]] = {}
    for place, code in enumerate(codes):
        groups.setdefault(name_of.get(code, place), []).append(place)
    return [(key if isinstance(key, str) else None, places) for key, places in groups.items()]


def typed_values(values: Iterable[Any], kind: Kind, option: str, convert: Any) -> list[Value]:
    typed = [(value, convert(value, kind)) for value in values]
    if wrong := [value for value, converted in typed if converted is None]:
        raise InputError(f"{option} names {listing(wrong)}, which the column cannot hold")
    return [converted for _, converted in typed]


def _groups(options: VariableOptions) -> dict[str, list[Any]]:
    """Codes under the empty name each have a bin of their own."""
    return options.special if isinstance(options.special, dict) else {"": options.special}


def _typed(codes: list[Any], kind: Kind, options: VariableOptions) -> list[Value]:
    return typed_values(codes, kind, "special", lambda code, _: _converted(code, kind, options))


def _converted(code: Any, kind: Kind, options: VariableOptions) -> Value | None:
    return as_kind(code, "number") if is_numeric(kind, options) else as_category(code, kind)
