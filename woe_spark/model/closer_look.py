"""What the counts show beyond the table: the fine bins under it, and each bin over time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from woe_spark.config.options import VariableOptions
from woe_spark.fitting.counts import Counts
from woe_spark.kernel.aggregates.grid import cuts_between
from woe_spark.kernel.aggregates.rows import ROWS
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.methods.edges import FINE_BINS, fine_starts
from woe_spark.methods.given import layout_of, options_giving
from woe_spark.methods.periods import bins_by_period
from woe_spark.methods.pipeline import bin_variable
from woe_spark.methods.rules import Population
from woe_spark.methods.special import special_codes
from woe_spark.methods.trace import period_name
from woe_spark.model.state import ModelState
from woe_spark.model.tables import Tables

Entry = dict[str, Any]


def fine_table(state: ModelState, counts: Counts, variables: Sequence[Variable]) -> pd.DataFrame:
    """As the table, where `fine` numbers the rows and `bin` is the bin that each is in."""
    population, fine, owners = Population(counts.rows.totals, state.target.bad_classes), [], []
    for variable in variables:
        parts = _fine_layout(variable, counts, population)
        # With its own `other` or unseen bin, no fine bin takes in values that are not its own.
        own = options_giving(variable, [entry for _, entry in parts]) | {"unseen": None}
        options, counted = (
            VariableOptions.model_validate(own),
            replace(counts.variables[variable.name], periods=None),
        )
        codes = special_codes(counted.kind, options, own=True)
        fine.append(bin_variable(variable.name, counted, options, codes, population, state.sign)[0])
        owners += [number for number, _ in parts]
    frame = pd.DataFrame(Tables.of_training(fine, state.target.classes, state.sign).table())
    frame.insert(1, "fine", frame["bin"])
    frame = frame.assign(bin=owners).drop(columns="observed_woe")
    return frame[(frame["count"] > 0) | frame["kind"].isin(["interval", "category"])].reset_index(
        drop=True
    )


def exact_cuts_around(variable: Variable, counts: Counts, cut: float) -> list[float]:
    """The cuts on either side of the cell that holds `cut`, if one does."""
    cells = counts.variables[variable.name].with_codes(tuple(sorted(variable.slots.of_value))).cells
    inside = np.flatnonzero((cells.low <= cut) & (cut <= cells.high))
    gaps = np.intersect1d([*inside, *(inside + 1)], np.arange(1, len(cells))).astype(np.intp)
    return cuts_between(cells.high[gaps - 1], cells.low[gaps], variable.closed).tolist()


def _fine_layout(
    variable: Variable, counts: Counts, population: Population
) -> list[tuple[int, Entry]]:
    """Each fine bin, after the number of the bin that it is in."""
    layout = list(enumerate(layout_of(variable), 1))
    regular = _fine_intervals if variable.type == "number" else _fine_categories
    parts = regular(variable, layout, counts, population)
    parts += [(n, {"codes": [code]}) for n, entry in layout for code in entry.get("codes", [])]
    parts += [(n, {"missing": True}) for n, entry in layout if entry.get("missing")]
    if variable.type == "category" and not variable.other:
        parts.append((variable.slots.bins[variable.slots.unseen or 0] + 1, {"unseen": True}))
    return parts


def _fine_intervals(
    variable: Variable, layout: list[tuple[int, Entry]], counts: Counts, population: Population
) -> list[tuple[int, Entry]]:
    counted = counts.variables[variable.name]
    cells = counted.with_codes(tuple(sorted(variable.slots.of_value))).cells
    starts = fine_starts(cells, population.mass(cells.counts).sum(0), variable.closed)[1:]
    below, above, cuts = cells.high[starts - 1], cells.low[starts], np.array(variable.slots.cuts)
    # A gap that one of the variable's own cuts is in needs no other.
    is_cut = cuts.searchsorted(
        above, "right" if variable.closed == "left" else "left"
    ) > cuts.searchsorted(below, "right" if variable.closed == "left" else "left")
    uppers = np.union1d(cuts_between(below, above, variable.closed)[~is_cut], cuts)
    numbers = [number for number, entry in layout if "upper" in entry]
    return [
        (numbers[cuts.searchsorted(upper)], {"upper": upper})
        for upper in [*uppers.tolist(), np.inf]
    ]


def _fine_categories(
    variable: Variable, layout: list[tuple[int, Entry]], counts: Counts, population: Population
) -> list[tuple[int, Entry]]:
    """The largest categories stand alone, and the rest of each bin stay together."""
    every = counts.variables[variable.name].as_categories()
    rows = dict(zip(every.categories, every.counts[ROWS].sum(0)))
    listed = [value for _, entry in layout for value in entry.get("categories", [])]
    largest = set(sorted(listed, key=lambda value: -rows.get(value, 0))[:FINE_BINS])
    parts: list[tuple[int, Entry]] = []
    for number, entry in layout:
        values = entry.get("categories", [])
        parts += [(number, {"categories": [value]}) for value in values if value in largest]
        if rest := [value for value in values if value not in largest]:
            parts.append((number, {"categories": rest}))
        if entry.get("other"):
            parts.append((number, {"other": True}))
    return parts


def period_table(state: ModelState, counts: Counts, variables: Sequence[Variable]) -> pd.DataFrame:
    """A row for each variable, period and bin. A variable that is not known over time has none."""
    population, own = (
        Population(counts.rows.totals, state.target.bad_classes),
        state.options.get("variables", {}),
    )
    unit = state.options.get("period_unit", "month")
    by_periods: dict[tuple[Any, ...], list[tuple[Variable, Any]]] = {}
    for variable in variables:
        its_unit = own.get(variable.name, {}).get("period_unit", unit)
        if found := bins_by_period(variable, counts.variables[variable.name], its_unit):
            by_periods.setdefault(found.periods, []).append(
                (variable, found.table.reshape(*found.table.shape[:2], -1))
            )
    frames = []
    for periods, found_for in by_periods.items():
        table = np.concatenate([part for _, part in found_for], axis=-1)
        good, bad = population.good_and_bad(population.mass(table))
        if not population.weighted:
            good, bad = good.astype(np.int64), bad.astype(np.int64)
        unknown = np.full(len(good), np.nan)
        measures = {
            "count": table[ROWS].sum(0).astype(np.int64),
            "good": good,
            "bad": bad,
            "size": good + bad,
        }
        measures |= {"min": unknown, "max": unknown}
        tables = Tables([variable for variable, _ in found_for], measures, state.sign, len(periods))
        names = np.tile(np.array(list(map(period_name, periods)), object), len(found_for))
        frames.append(
            pd.DataFrame(tables.table()).assign(period=names[tables.runs.ids])[_PERIOD_COLUMNS]
        )
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=_PERIOD_COLUMNS)


_PERIOD_COLUMNS = [
    "variable",
    "period",
    "bin",
    "label",
    "count",
    "good",
    "bad",
    "share",
    "bad_rate",
    "woe",
    "iv",
]
