"""Which variables `select` drops and why, and how `restore` brings them back."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from woe_spark.config.options import Limits, ReadOptions
from woe_spark.config.parsing import as_names
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.errors import InputError, refuse, unknown
from woe_spark.model.evaluation import Evaluation
from woe_spark.model.evidence import Evidence
from woe_spark.model.revising import Reviser
from woe_spark.model.state import ModelState
from woe_spark.model.tables import best_iv_first, ivs_of

_OPTIONS = ("min_iv", "names", "max_psi", "max_corr", "data", "by", *ReadOptions.model_fields)


def check_arguments(limits: Limits, data: Any, by: Any, reading: Mapping[str, Any]) -> None:
    refuse([unknown("option", key, _OPTIONS) for key in reading if key not in _OPTIONS])
    measured = [key for key in ("max_psi", "max_corr") if getattr(limits, key) is not None]
    if by is not None and limits.max_psi is None:
        raise InputError("by is for measuring PSI, so it needs max_psi and data")
    if data is None and (wanting := measured or list(reading)):
        raise InputError(f"{wanting[0]} needs data, the rows to measure on")
    if data is not None and not measured:
        raise InputError(
            "data is for measuring PSI or correlation, so it needs max_psi or max_corr"
        )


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


def correlated(state: ModelState, matrix: pd.DataFrame, max_corr: float) -> dict[str, str]:
    """From the highest IV down, a variable goes if it is too close to one that stayed."""
    names, values = list(state.by_name), matrix.fillna(0).to_numpy()
    kept, reasons = list[int](), {}
    for index in best_iv_first(state.variables):
        closeness = np.abs(values[index, kept])
        if closeness.max(initial=0) <= max_corr:
            kept.append(index)
            continue
        closest = kept[closeness.argmax()]
        reasons[names[index]] = f"correlation {values[index, closest]:.2f} with {names[closest]}"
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
