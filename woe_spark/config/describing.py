"""The options in words, from their one declaration: for `help`, the flags and the reference page."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel

from woe_spark.config.options import BinOptions, CustomOptions, DataOptions, ReadOptions

Documented = TypeVar("Documented", bound=Callable[..., Any])

SECTIONS: dict[str, type[BaseModel]] = {
    "Label and variables": DataOptions,
    "Binning, for all variables or for one": BinOptions,
    "For one variable only": CustomOptions,
    "Reading (`transform` and `evaluate` take these too)": ReadOptions,
}


def choices_of(annotation: Any) -> tuple[str, ...]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(choice for part in get_args(annotation) for choice in choices_of(part))


def lists_options(function: Documented) -> Documented:
    """Add every option to a docstring."""
    lines = [inspect.cleandoc(function.__doc__ or "")]
    lines += ["", 'variables={"NAME": {...}} gives options to one variable.']
    for title, options in SECTIONS.items():
        lines += ["", title, "-" * len(title)]
        for name, field in options.model_fields.items():
            choices = " | ".join(map(repr, choices_of(field.annotation)))
            lines.append(f"{name} = {field.default!r}" + (f"    ({choices})" if choices else ""))
            lines.append(textwrap.indent(textwrap.fill(field.description or "", 84), "    "))
    function.__doc__ = "\n".join(lines)
    return function
