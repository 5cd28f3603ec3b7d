"""Which variables `select` drops and why, and how `restore` brings them back."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from woe_spark.config.options import Limits, ReadOptions
from woe_spark.config.parsing import as_names
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.errors import InputError, refuse, unknown
from woe_spark.model.evaluation import Evaluation
from woe_spark.model.evidence import Evidence
from woe_spark.model.revising import Reviser
from woe_spark.model.state import ModelState
from woe_spark.model.tables import ivs_of

_OPTIONS = ("min_iv", "names", "max_psi", "data", "by", *ReadOptions.model_fields)


def check_arguments(limits: Limits, data: Any, by: Any, reading: Mapping[str, Any]) -> None:
    refuse([unknown("option", key, _OPTIONS) for key in reading if key not in _OPTIONS])
    unused = [*reading] if by is None else [*reading, "by"]
    if data is None and unused:
        raise InputError(f"{', '.join(unused)} is for measuring PSI, so it needs max_psi and data")
    if (limits.max_psi is None) != (data is None):
        raise InputError("max_psi and data go together: PSI compares data with the training rows")


def not_named(state: ModelState, names: Any) -> dict[str, str]:
    if names is None:
        return {}
    chosen = set(as_names(names, state.by_name))
    refuse([state.absence(name) for name in sorted(chosen) if name not in state.by_name])
    return {name: "not among the names chosen" for name in state.by_name if name not in chosen}


def too_weak(state: ModelState, min_iv: float | None) -> dict[str, str]:
    if min_iv is None:
        return {}
    ivs = sorted(zip(ivs_of(state.variables), state.by_name), reverse=True)
    return {name: f"IV {iv:.4f} is under {min_iv:g}" for iv, name in ivs if iv < min_iv}


def drifted(evaluation: Evaluation, max_psi: float | None) -> dict[str, str]:
    reasons = {}
    breaches = evaluation.breaches(max_psi, max_unseen=None)
    for breach in sorted(breaches, key=lambda breach: breach["value"]):  # so the worst stays
        place = f" in {breach['segment']}" if "segment" in breach else ""
        reasons[breach["variable"]] = f"PSI {breach['value']:.4f}{place} is over {max_psi:g}"
    return reasons


def drop(state: ModelState, *tests: Mapping[str, str]) -> ModelState:
    """Each variable is dropped for the first test that it fails."""
    reasons: dict[str, str] = {}
    for failed in tests:
        reasons |= {name: reason for name, reason in failed.items() if name not in reasons}
    if reasons.keys() >= state.by_name.keys():
        first = next(iter(reasons.values()))
        raise InputError(f"select would drop every variable; for the first, {first}")
    return _with_dropped(state, state.every_variable, state.dropped | reasons)


def restore(state: ModelState, evidence: Evidence, names: Any) -> tuple[ModelState, Evidence]:
    chosen, every = as_names(names, state.dropped), state.every_variable
    for name in chosen:
        if name in state.by_name:
            raise InputError(f"{name!r} was not dropped, so there is nothing to restore")
        if name not in state.dropped:
            raise InputError(
                state.absence(name)
                if name in state.skipped or not state.dropped
                else unknown("variable", name, state.dropped)
            )
        if all(variable.name != name for variable in every):
            # Format version 1 did not keep the bins of a dropped variable.
            variable, evidence = Reviser(state, evidence).rebinned(name)
            every.append(variable)
    return _with_dropped(
        state, every, {n: why for n, why in state.dropped.items() if n not in chosen}
    ), evidence


def _with_dropped(state: ModelState, every: list[Variable], dropped: dict[str, str]) -> ModelState:
    kept = tuple(variable for variable in every if variable.name not in dropped)
    aside = tuple(
        (place, variable) for place, variable in enumerate(every) if variable.name in dropped
    )
    return replace(state, variables=kept, dropped=dropped, set_aside=aside)
