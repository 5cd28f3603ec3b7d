"""Bins that are given whole, as edits, `settings()` and `bins=` give them. Only their counts are new.

Values go into them by the code that `transform` uses, so the table is the truth by construction.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from woe_spark.config.options import GivenBin, VariableOptions
from woe_spark.kernel.aggregates.rows import ROWS, side_by_side
from woe_spark.kernel.bins.assign import category_slots, number_slots
from woe_spark.kernel.bins.frozen import Bin, Other, Variable
from woe_spark.kernel.columns.values import (
    Floats,
    Kind,
    Value,
    as_category,
    as_kind,
    family,
    held_as,
    plain,
)
from woe_spark.kernel.errors import InputError, listing
from woe_spark.methods.buckets import cells_split_at, tops_of
from woe_spark.methods.outline import Outline
from woe_spark.methods.rules import TINY, Population
from woe_spark.methods.special import typed_values
from woe_spark.methods.variable_counts import VariableCounts, gathered


def layout_of(variable: Variable) -> list[dict[str, Any]]:
    """A variable's bins as the option `bins` has them."""
    layout, taken = [], set()
    for index, bin_ in enumerate(variable.bins):
        values = [plain(value) for value in bin_.values if value is not None]
        if variable.source == "text" and variable.type == "category":
            # Format version 1 could list one category under several paddings.
            values = [
                text
                for text in dict.fromkeys(as_kind(v, "text") for v in values)
                if text not in taken
            ]
            taken.update(values)
        entry = {
            "upper": plain(bin_.upper),
            "categories": values if bin_.kind == "category" else None,
            "codes": values if bin_.kind != "category" and values else None,
            "other": bool(variable.other and variable.other.bin == index) or None,
            "missing": None in bin_.values or None,
            "unseen": bin_.kind == "unseen" or None,
            "name": bin_.name,
            "woe": {"given": bin_.woe, "worst": "worst", None: None}[bin_.override],
        }
        layout.append({key: value for key, value in entry.items() if value is not None})
    return layout


def options_giving(
    variable: Variable, layout: list[dict[str, Any]] | None = None
) -> dict[str, Any]:
    """The variable's own options that give its bins again, or else those of `layout`."""
    layout = layout_of(variable) if layout is None else layout
    options: dict[str, Any] = {"type": variable.type, "bins": layout}
    if variable.type == "number":
        return options | {"closed": variable.closed}
    if variable.ordered:
        options["order"] = [value for entry in layout for value in entry.get("categories", [])]
    return options if variable.unseen == "neutral" else options | {"unseen": variable.unseen}


def bins_of_numbers(variable: Variable, values: Floats, kind: Kind) -> list[int]:
    """The bin of each value, counted from 0."""
    return np.take(variable.slots.bins, number_slots(variable, values, kind)).tolist()


def bins_of_categories(variable: Variable, categories: Sequence[Value]) -> list[int]:
    """The bin of each category, and then of missing values."""
    return np.take(variable.slots.bins, _slots_of_categories(variable, categories)).tolist()


def outline_numbers(name: str, counts: VariableCounts, options: VariableOptions) -> list[Outline]:
    """`counts` have the codes of the given bins apart."""
    outlines = _outlines(options, "number")
    frame = _skeleton(name, outlines, options, counts.kind)
    cuts = np.array(frame.slots.cuts)
    cells = cells_split_at(counts, tops_of(cuts, options.closed), cuts)
    codes = [*(held_as(code, counts.kind) for code in counts.numbers.codes), math.nan]
    low, high = (np.append(bound, codes) for bound in (cells.low, cells.high))
    table = side_by_side(cells.counts, counts.numbers.irregular)
    owners = np.array(bins_of_numbers(frame, high, counts.kind))
    is_seen, totals = table[ROWS].any(0) & ~np.isnan(high), gathered(table, owners, len(outlines))
    for index, outline in enumerate(outlines):
        outlines[index] = outline._replace(counts=totals[..., index])
        if (inside := is_seen & (owners == index)).any():
            outlines[index] = outlines[index]._replace(
                min=low[inside].min().item(), max=high[inside].max().item()
            )
    return outlines


def outline_categories(
    name: str, counts: VariableCounts, options: VariableOptions, population: Population
) -> tuple[list[Outline], Kind, Any, int | None]:
    """The bins; the kind of their values; which categories no bin lists; and the bin that holds those."""
    assert options.bins
    every = counts.as_categories()
    kind = _kind_of([value for given in options.bins for value in given.values], counts.kind)
    outlines = _outlines(options, kind)
    frame = _skeleton(name, outlines, options, kind)
    slots = _slots_of_categories(frame, every.categories, allow_unseen=options.unseen != "error")
    unlisted, owners = slots == frame.slots.unseen, np.take(frame.slots.bins, slots)
    host = None
    if unlisted.any() and options.unseen == "worst" and not frame.other:
        listed = gathered(every.counts[..., ~unlisted], owners[~unlisted], len(outlines))
        good, bad = population.good_and_bad(population.mass(listed))
        is_regular = [outline.kind == "category" for outline in outlines]
        owners[unlisted] = host = int(np.where(is_regular, bad / (good + bad + TINY), -1).argmax())
    totals = gathered(every.counts, owners, len(outlines))
    filled = [outline._replace(counts=totals[..., i]) for i, outline in enumerate(outlines)]
    return filled, kind, unlisted[:-1], host


def _slots_of_categories(
    variable: Variable, categories: Sequence[Value], allow_unseen: bool = True
) -> Any:
    values = [*categories, None]
    if any(type(value) is int for value in values):
        column = pa.array(
            [value if value is None else int(value) for value in values], pa.decimal128(38)
        )
    else:
        column = pa.array(values)
    return category_slots(variable, column, allow_unseen)


def _kind_of(values: list[Value], counted: Kind) -> Kind:
    """The column's own kind, unless the given values are of another, as 1, 2 and X are for integers."""
    kinds: set[Kind] = {
        "text" if isinstance(value, str) else "boolean" if isinstance(value, bool) else "number"
        for value in values
    }
    own = kinds.pop() if len(kinds) == 1 else "text"
    if counted == "empty" or (values and own != family(counted) and counted != "text"):
        return own
    return counted


def _outlines(options: VariableOptions, kind: Kind) -> list[Outline]:
    assert options.bins
    layout = list(options.bins)
    if not any(given.missing for given in layout):
        layout.insert(len(layout) - layout[-1].unseen, GivenBin.model_validate({"missing": True}))
    has_home = any(given.other or given.unseen for given in layout) or options.unseen == "worst"
    if options.type == "category" and not has_home:
        layout.append(GivenBin.model_validate({"unseen": True}))
    convert = as_kind if options.type == "number" else as_category
    outlines, lower = [], -math.inf
    for given in layout:
        values = typed_values(given.values, kind, "bins", convert)
        values = [held_as(value, kind) for value in values]
        outline = Outline(
            given.kind,
            np.empty(0),
            (*values, *([None] if given.missing else [])),
            holds_other=given.other,
            name=given.name,
            woe=given.woe,
        )
        if given.upper is not None:
            outline, lower = outline._replace(lower=lower, upper=given.upper), given.upper
        outlines.append(outline)
    named = Counter(value for outline in outlines for value in outline.values)
    if repeated := [plain(value) for value, times in named.items() if times > 1]:
        raise InputError(f"bins names {listing(repeated)} more than once")
    return outlines


def _skeleton(name: str, outlines: list[Outline], options: VariableOptions, kind: Kind) -> Variable:
    """A variable that can place values, but has no counts yet."""
    bins = tuple(
        Bin(o.kind, o.lower, o.upper, o.values, 0, 0, 0, (), 0.0, None, None) for o in outlines
    )
    return Variable(
        name=name,
        type=options.type or "number",
        source=kind,
        method="bins",
        bins=bins,
        closed=options.closed,
        ordered=True,
        unseen=options.unseen or "neutral",
        missing_share=0.0,
        blanks=(),
        notes=(),
        other=next((Other(i, 0, 0, 0) for i, o in enumerate(outlines) if o.holds_other), None),
    )
