"""A model as a settings file, and bins from elsewhere as options."""

import json
import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from woe_spark.config.options import BinOptions, VariableOptions, given
from woe_spark.config.parsing import as_names, parse
from woe_spark.config.resolve import revised
from woe_spark.formats.other_tools import read_bins
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.errors import InputError
from woe_spark.methods.given import options_giving
from woe_spark.model.saving import read_model
from woe_spark.model.state import ModelState
from woe_spark.storage.loading import read_saved
from woe_spark.storage.location import Location


def settings_of(state: ModelState) -> str:
    """Every bin is given in full, so the options that found them are left out."""
    import tomli_w

    replaced = {*BinOptions.model_fields, "columns", "exclude", "variables"} - {"period_unit"}
    general = {k: v for k, v in state.options.items() if k not in replaced and v is not None}
    variables = {variable.name: _own_options(state, variable) for variable in state.variables}
    values = general | {"columns": list(variables), "variables": variables}
    return f"# The bins of woe_spark model {state.hash}\n{tomli_w.dumps(values)}"


def _own_options(state: ModelState, variable: Variable) -> dict[str, Any]:
    wording = state.options.get("variables", {}).get(variable.name, {}).get("reason")
    return options_giving(variable) | ({"reason": wording} if wording else {})


class Taken(NamedTuple):
    """The options of a fit once `bins` is spelt out in them, and the log that comes with those."""

    values: dict[str, Any]
    adjustments: tuple[dict[str, Any], ...] = ()


def take_bins(values: Mapping[str, Any], locate: Callable[[Any], Location]) -> Taken:
    """The variables are those of `bins`, unless `columns` says otherwise."""
    values = dict(values)
    source = values.pop("bins", None)
    if source is None:
        return Taken(values)
    if isinstance(source, str | os.PathLike):
        source = _read(locate(source))
    old = getattr(getattr(source, "model", source), "fitted", source)
    log: tuple[dict[str, Any], ...] = ()
    if isinstance(old, ModelState):
        values = _label_options(old, values.get("target")) | {
            k: v for k, v in values.items() if v is not None
        }
        flip = 1 if values.get("woe_sign") == old.woe_sign else -1
        taken, log = (
            {v.name: _signed(_own_options(old, v), flip) for v in old.variables},
            old.adjustments,
        )
    else:
        taken = read_bins(source)
    excluded = as_names(values.get("exclude") or [], taken)
    names = [n for n in as_names(values.get("columns") or list(taken), taken) if n not in excluded]
    variables = {str(name): own for name, own in (values.get("variables") or {}).items()}
    for name in filter(taken.__contains__, names):
        changes = given(parse(VariableOptions, variables.get(name, {})))
        if changes.keys() & {"special", "missing"} and changes.keys() <= {
            "special",
            "missing",
            "closed",
        }:
            raise InputError(
                f"variables.{name}: bins already places its codes and missing values; adjust them after the fit"
            )
        variables[name] = revised("chimerge", taken[name], changes) if changes else taken[name]
    # A variable that is left out need not be in the rows any more.
    values |= {
        "columns": names,
        "exclude": [n for n in excluded if n not in taken],
        "variables": variables,
    }
    return Taken(values, tuple(entry for entry in log if entry["variable"] in names))


def _read(path: Location) -> Any:
    """A model's folder or file; or else toad's export, as JSON."""
    if path.name.endswith(".json") and path.exists():
        saved = read_saved(path, path.name)
        try:
            content = json.loads(saved.content)
        except ValueError as error:
            raise InputError(f"{path} is damaged: {error}") from None
        if not isinstance(content, dict) or content.get("format") != "model":
            return content
    return read_model(path)[0]


def _label_options(old: ModelState, target: Any) -> dict[str, Any]:
    is_same = target is None or str(target) == old.target.column
    kept = ("target", "bad", "good", "multiclass") if is_same else ()
    return {"woe_sign": old.woe_sign} | {
        key: old.options[key] for key in kept if key in old.options
    }


def _signed(own: dict[str, Any], flip: int) -> dict[str, Any]:
    for entry in own["bins"]:
        if isinstance(entry.get("woe"), float):
            entry["woe"] = flip * entry["woe"] + 0.0
    return own
