"""Turn keywords and TOML into options, or into one error that lists every problem."""

import tomllib
from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import BaseModel, ValidationError

from woe_spark.config.options import CustomOptions, Options, VariableOptions
from woe_spark.config.resolve import conflicts
from woe_spark.kernel.errors import InputError, listed, refuse, unknown

Parsed = TypeVar("Parsed", bound=BaseModel)


def read_toml(path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the settings file {path}: {error}") from None


def parse(kind: type[Parsed], values: Mapping[str, Any], others: Sequence[str] = ()) -> Parsed:
    """`others` are problems found elsewhere, to report together with any found here."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise listed([*(_describe(kind, detail) for detail in error.errors()), *others]) from None


def parse_options(values: Mapping[str, Any], columns: Collection[str] | None = None) -> Options:
    """Check fit options, and the names in them too once `columns` are known."""
    values = with_text_names(values, columns or ())
    unknown_columns = [] if columns is None else _unknown_columns(values, columns)
    options = parse(Options, values, unknown_columns)
    refuse(conflicts(options) + unknown_columns)
    return options


def as_names(names: Any, columns: Collection[str]) -> list[str]:
    """One name or many, as text. pandas also names columns by integers and by tuples."""
    if (
        not isinstance(names, Iterable)
        or isinstance(names, str)
        or (isinstance(names, tuple) and str(names) in columns)
    ):
        return [str(names)]
    return list(dict.fromkeys(map(str, names)))


def with_text_names(values: Mapping[str, Any], columns: Collection[str]) -> dict[str, Any]:
    texts = dict(values)
    for key, value in values.items():
        if key in ("target", "weight", "frequency", "period") and isinstance(
            value, Integral | tuple
        ):
            texts[key] = str(value)
        elif key in ("columns", "exclude") and value is not None:
            texts[key] = as_names(value, columns)
        elif key == "variables" and isinstance(value, Mapping):
            texts[key] = {str(name): own for name, own in value.items()}
    return texts


def _unknown_columns(values: Mapping[str, Any], columns: Collection[str]) -> list[str]:
    problems = []
    for key in ("target", "weight", "frequency", "period", "columns", "exclude", "variables"):
        named = values.get(key)
        is_many = isinstance(named, Collection) and not isinstance(named, str)
        for name in cast(Collection[Any], named) if is_many else [named]:
            if isinstance(name, str) and name not in columns:
                problems.append(f"{key}: {unknown('column', name, columns)}")
    return problems


def _describe(kind: type[BaseModel], detail: Mapping[str, Any]) -> str:
    path = [part for part in detail["loc"] if isinstance(part, str)]
    if detail["type"] != "extra_forbidden":
        message = detail["msg"].removeprefix("Value error, ").replace("Input should", "should")
        return f"{'.'.join(path)}: {message}, not {detail['input']!r:.80}"
    *parents, name = path
    if not parents and kind is Options and name in CustomOptions.model_fields:
        return f"{name} is for one variable only: put it under variables.NAME"
    place = f"{'.'.join(parents)}: " if parents else ""
    return place + unknown("option", name, (VariableOptions if parents else kind).model_fields)
