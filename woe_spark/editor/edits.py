"""Turn what the page asks for into the options of `adjust`."""

import json
import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from woe_spark.editor import views
from woe_spark.kernel.columns.numerals import MINUS
from woe_spark.kernel.columns.values import family, plain, text_of
from woe_spark.kernel.errors import InputError, refuse, unknown
from woe_spark.model import Model, selection
from woe_spark.model.closer_look import exact_cuts_around

Text = Annotated[str, StringConstraints(max_length=10_000)]
_UNEXPLAINED = "not yet saved"


class Request(BaseModel):
    """One click or entry. `text` is as it was typed, and `members` are keys from `views`.

    `bins` are those that it concerns. For a move, that is where to: none is a bin of their own.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    do: Literal[
        "merge", "split", "shift", "move", "woe", "rebin", "fix", "drop", "restore", "reset"
    ]
    variable: str | None = None
    bins: list[int] = []
    members: list[str] = []
    text: Text = ""
    rules: dict[str, Text | bool] = Field(default_factory=dict)


class Edit(NamedTuple):
    """A call of `adjust` with these options; or else a drop or a restore."""

    variable: str
    options: Mapping[str, Any] | Literal["drop", "restore"]

    def applied_to(self, model: Model, reason: str = _UNEXPLAINED) -> Model:
        if not isinstance(self.options, str):
            return model.adjust(self.variable, reason=reason, **self.options)
        if self.options == "restore":
            return model.restore([self.variable])
        if model.variables == [model.fitted.variable(self.variable).name]:
            raise InputError("a model needs at least one variable")
        return Model(selection.drop(model.fitted, {self.variable: reason}), model.evidence)


def make_edit(model: Model, request: Request) -> tuple[Edit, Model]:
    """The edit that a request stands for, and the model after it."""
    name = str(request.variable)
    if request.do == "drop" or request.do == "restore":
        edit = Edit(name, request.do)
    else:
        edit = Edit(name, _options(model, name, request))
    try:
        return edit, edit.applied_to(model)
    except InputError as error:
        if "pass the rows" not in str(error):
            raise
        raise _needs_rows(model, name, request, error) from None


def _options(model: Model, name: str, request: Request) -> dict[str, Any]:
    number = request.bins[0] if request.bins else None
    match request.do:
        case "merge":
            return {"merge": request.bins}
        case "split":
            return {"split": _members(request) or _number(request.text)}
        case "shift":
            return {"shift": {number: _number(request.text)}}
        case "move":
            return _moving(_members(request), number)
        case "woe":
            return {"woe": {number: _number(request.text) if request.text.strip() else None}}
        case "rebin":
            variable = model.fitted.variable(name)
            # Groups or cuts may be all that gave it its type, and those are about to go.
            is_retyped = (variable.type == "number") != (family(variable.source) == "number")
            return _rules(request.rules) | ({"type": variable.type} if is_retyped else {})
    found = views.findings_of_one(model.fitted, name)
    if fix := next((finding.fix() for finding in found if finding.check == request.text), None):
        return fix
    raise InputError(f"{name!r} has no check {request.text!r} that can be fixed")


def _moving(members: list[Any], number: int | None) -> dict[str, Any]:
    if not members:
        raise InputError("tick the values to move first")
    return {"move": dict.fromkeys(members, number)}


def _members(request: Request) -> list[Any]:
    try:
        members = list(map(json.loads, request.members))
    except (ValueError, RecursionError):
        raise InputError("those are not values of this variable") from None
    if any(isinstance(member, list | dict) for member in members):
        raise InputError("those are not values of this variable")
    return members


def _number(text: str) -> float:
    try:
        number = float(text.replace(MINUS, "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(
            f"{text[:40]!r} is not a number; write it with a point and no separators, such as 25000 or 0.35"
        )
    return plain(number)


def _rules(rules: Mapping[str, str | bool]) -> dict[str, Any]:
    refuse([unknown("rule", key, views.RULES) for key in rules if key not in views.RULES])
    options: dict[str, Any] = {key: None if value == "" else value for key, value in rules.items()}
    if "special" in rules:
        options["special"] = [
            code.strip() for code in str(rules["special"]).split(",") if code.strip()
        ]
    return options


def _needs_rows(model: Model, name: str, request: Request, error: InputError) -> InputError:
    """The editor has no rows, so say what it can do without them."""
    if request.do in ("split", "shift"):
        cut = _number(request.text)
        if near := exact_cuts_around(model.fitted.variable(name), model.counts, cut):
            return InputError(
                f"{text_of(cut)} falls among values that were counted together; "
                f"the nearest exact cut is {' or '.join(map(text_of, near))}"
            )
    cause = str(error).partition("; pass the rows")[0]
    return InputError(f"{cause}; that needs the training rows, so use adjust(data=...) in Python")
