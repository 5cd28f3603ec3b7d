"""All that the page shows, as JSON.

A value that the page may send back goes as a key, its JSON text: JavaScript would round a long code.
"""

import json
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from woe_spark.config.describing import choices_of
from woe_spark.config.options import VariableOptions
from woe_spark.config.resolve import Resolver, honoured
from woe_spark.kernel.aggregates.rows import ROWS
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.columns.values import plain, text_of
from woe_spark.kernel.errors import InputError
from woe_spark.methods.checks import Finding
from woe_spark.methods.rules import Population
from woe_spark.model import Model
from woe_spark.model.checking import findings_of
from woe_spark.model.revising import Reviser
from woe_spark.model.state import ModelState
from woe_spark.model.tables import Tables, ivs_of
from woe_spark.reporting.checks import CHECKS

Json = dict[str, Any]

RULES = {
    "method": "Method",
    "max_bins": "Most bins",
    "min_share": "Least share",
    "min_bads": "Least bads",
    "max_p_value": "Largest p-value",
    "monotonic": "Bad rate's shape",
    "round_to": "Round cuts to",
    "missing": "Missing values",
    "special": "Special codes",
    "stable": "Stable over time",
}
_MEASURES = ["bin", "label", "count", "share", "bad_rate", "woe"]


def variable_rows(state: ModelState, names: Collection[str] | None = None) -> list[Json]:
    """Rows of the list: for all, or for these `names` and any that could be their duplicates."""
    every = state.every_variable if names is None else _with_twins(state, names)
    findings = _findings_among(state, every)
    ivs: dict[str, float | None] = dict(
        zip((v.name for v in every), ivs_of(every) if every else ())
    )
    # Format version 1 kept no bins for what was dropped.
    ivs |= {n: None for n in state.dropped if n not in ivs and (names is None or n in names)}
    return [
        {
            "name": name,
            "iv": iv,
            "checks": [CHECKS[finding.check].severity for finding in findings.get(name, [])],
            "dropped": name in state.dropped,
        }
        for name, iv in ivs.items()
    ]


def findings_of_one(state: ModelState, name: str) -> list[Finding]:
    return _findings_among(state, _with_twins(state, [state.variable(name).name]))[name]


def variable_view(model: Model, variable: Variable, before: Variable, opened: Variable) -> Json:
    """`variable` is one of the model's. The others are what it was."""
    state, name = model.fitted, variable.name
    fine = _fine_bins(model, variable)
    has_periods = bool(state.options.get("period"))
    return {
        "name": name,
        "type": variable.type,
        "now": _bins(state, variable),
        "before": _bins(state, before),
        "opened": _bins(state, opened),
        "fine": _records(fine[_MEASURES].assign(tick=_ticks(variable, fine))),
        "edges": list(_edges(variable, fine)),
        "members": _members(model, variable, fine),
        "has_periods": has_periods,
        "periods": _periods(model.table(name, by_period=True)) if has_periods else None,
        "checks": [
            {
                "check": finding.check,
                "severity": CHECKS[finding.check].severity,
                "message": finding.message,
                "fix": (fix := finding.fix()) and in_words(fix),
            }
            for finding in findings_of_one(state, name)
        ],
        "rules": _rules(model, variable),
    }


def in_words(options: Any) -> str:
    """An edit, as the keywords of `adjust`."""
    if isinstance(options, str):
        return options
    text = ", ".join(f"{key}={value!r}" for key, value in options.items())
    return text if len(text) <= 200 else f"{text[:200]}\u2026"


def _findings_among(state: ModelState, variables: list[Variable]) -> dict[str, list[Finding]]:
    active = tuple(variable for variable in variables if variable.name not in state.dropped)
    return findings_of(replace(state, variables=active)) if active else {}


def _with_twins(state: ModelState, names: Collection[str]) -> list[Variable]:
    every = state.every_variable
    marks = {variable.fingerprint for variable in every if variable.name in names} - {None}
    return [v for v in every if v.name in names or v.fingerprint in marks]


def _records(frame: pd.DataFrame) -> list[Json]:
    return json.loads(frame.to_json(orient="records"))


def _bins(state: ModelState, variable: Variable) -> Json:
    tables = Tables.of_training([variable], state.target.classes, state.sign)
    table, summary = tables.table(), tables.summary(np.zeros(1))
    rows = _records(pd.DataFrame({key: table[key] for key in [*_MEASURES, "observed_woe", "iv"]}))
    cuts = dict(zip(variable.slots.intervals, map(text_of, variable.slots.cuts)))
    for index, (row, bin_) in enumerate(zip(rows, variable.bins)):
        row |= {"cut": cuts.get(index), "override": bool(bin_.override)}
    measures = pd.DataFrame({key: summary[key] for key in ("iv", "gini", "ks", "trend")})
    return {"table": rows, **_records(measures)[0]}


def _fine_bins(model: Model, variable: Variable) -> pd.DataFrame:
    """Categories with no order go by risk within their bin, so that a split there makes sense."""
    try:
        fine = model.table(variable.name, fine=True)
    except InputError:  # Counts of format version 1 have lost the last digits of long codes.
        fine = model.table(variable.name)
    if not variable.ordered:
        is_apart = fine["kind"] != "category"
        fine = fine.loc[np.lexsort((fine["bad_rate"], fine["bin"], is_apart))]
    return fine


def _ticks(variable: Variable, fine: pd.DataFrame) -> list[str | None]:
    """What to write under a fine bin. Intervals are named at their edges instead."""
    return [
        None if kind == "interval" else label for kind, label in zip(fine["kind"], fine["label"])
    ]


def _edges(variable: Variable, fine: pd.DataFrame) -> Iterator[Json]:
    """The places between regular fine bins, each with the request that a click there makes."""
    regular = list(fine[fine["kind"].isin(["interval", "category"])].itertuples())
    for place, (left, right) in enumerate(pairwise(regular), 1):
        cut = text_of(float(left.upper)) if variable.type == "number" else None
        request: Json = {"do": "split", "text": cut}
        if left.bin != right.bin:
            request = {"do": "merge", "bins": [int(left.bin), int(right.bin)]}
        elif cut is None:
            rest = (row for row in regular[place:] if row.bin == left.bin)
            values = [value for row in rest for value in json.loads(row.values) or _pool(variable)]
            request = {"do": "split", "members": list(map(json.dumps, values))}
        yield {"place": place, "cut": cut, "request": request}


def _pool(variable: Variable) -> list[str]:
    """The name by which `adjust` knows the pooled categories, unless a real one has it."""
    return ["other"] if variable.other and "other" not in variable.slots.of_value else []


def _members(model: Model, variable: Variable, fine: pd.DataFrame) -> list[Json]:
    """The categories, codes and missing values, which can be moved."""
    alone = (row for row in fine.itertuples() if row.kind != "interval")
    sizes = {row.values: (row.count, row.bad_rate) for row in alone}
    if variable.type == "category":
        sizes |= _category_sizes(model, variable)

    def member(value: Any, label: str, index: int, found_as: list[Any]) -> Json:
        count, rate = sizes.get(json.dumps(found_as, ensure_ascii=False), (0, np.nan))
        return {
            "key": json.dumps(value),
            "label": label,
            "is_value": bool(found_as) and value is not None,
            "bin": index + 1,
            "count": int(count),
            "bad_rate": None if np.isnan(rate) else float(rate),
        }

    members = [
        member(value, "missing" if value is None else text_of(value), index, [value])
        for index, bin_ in enumerate(variable.bins)
        for value in map(plain, bin_.values)
    ]
    if variable.other and _pool(variable):
        members.append(member("other", "other", variable.other.bin, []))
    return members


def _category_sizes(model: Model, variable: Variable) -> dict[str, tuple[float, float]]:
    """The fine table has only the largest categories apart."""
    counts = model.counts
    population = Population(counts.rows.totals, model.fitted.target.bad_classes)
    every = counts.variables[variable.name].as_categories()
    good, bad = population.good_and_bad(population.mass(every.counts))
    rates = np.divide(bad, good + bad, out=np.full(len(bad), np.nan), where=good + bad > 0)
    keys = (json.dumps([plain(value)], ensure_ascii=False) for value in every.categories)
    return dict(zip(keys, zip(every.counts[ROWS].sum(0), rates)))


def _periods(table: pd.DataFrame) -> Json | None:
    """For each measure, a line for each bin that holds rows."""
    if table.empty:
        return None
    names = list(dict.fromkeys(table["period"]))
    counts = table["count"].to_numpy().reshape(len(names), -1).T
    bins = np.flatnonzero(counts.sum(1))

    def lines(measure: str) -> Any:
        values = table[measure].to_numpy(float).reshape(len(names), -1).T
        is_known = np.isfinite(values) & ((counts > 0) | (measure == "share"))
        return np.where(is_known, values.astype(object), None)[bins].tolist()

    measures = {measure: lines(measure) for measure in ("bad_rate", "woe", "share")}
    return {"names": list(map(str, names)), "bins": (bins + 1).tolist(), **measures}


def _rules(model: Model, variable: Variable) -> list[Json]:
    """Each with its value in force, and the methods that honour it."""
    state, name, is_number = model.fitted, variable.name, variable.type == "number"
    own = state.options.get("variables", {}).get(name, {})
    settled = Resolver(Reviser(state, model.evidence).options_for(name, own))(name)
    choices = {key: choices_of(VariableOptions.model_fields[key].annotation) for key in RULES}
    methods = [m for m in choices["method"] if is_number or m not in ("width", "quantile")]
    in_effect = {m: honoured(settled, m, is_number, has_codes=True) | {"method"} for m in methods}
    values = {key: getattr(settled, key) for key in RULES}
    codes = (v for bin_ in variable.bins if bin_.kind != "category" for v in bin_.values)
    values["special"] = ", ".join(text_of(code) for code in codes if code is not None)
    values["monotonic"] = values["monotonic"] or "none"
    values["method"] = values["method"] if values["method"] in methods else methods[0]
    rules = (
        {
            "name": key,
            "label": label,
            "help": VariableOptions.model_fields[key].description,
            "value": "" if values[key] is None else values[key],
            "choices": methods if key == "method" else choices[key],
            "methods": [method for method in methods if key in in_effect[method]],
        }
        for key, label in RULES.items()
        if key != "stable" or state.options.get("period")
    )
    return [rule for rule in rules if rule["methods"]]
