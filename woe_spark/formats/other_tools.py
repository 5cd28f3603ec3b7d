"""Bins that scorecardpy, toad or optbinning made, as options that put every row where that tool does.

All three close their intervals on the left. None of them is imported.
"""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from woe_spark.kernel.errors import InputError

Own = dict[str, Any]
Entry = dict[str, Any]

_INTERVAL = re.compile(r"\[\s*(\S+?)\s*,\s*(\S+?)\s*\)")
_TOAD_FILLS_MISSING_WITH = -1


def read_bins(source: Any) -> dict[str, Own]:
    """Each variable's own options."""
    if hasattr(source, "get_binned_variable"):
        if not getattr(source, "_is_fitted", True):
            raise InputError("bins: this BinningProcess has not been fitted")
        names = source.get_support(names=True)
        return {str(name): _from_optbinning(source.get_binned_variable(name)) for name in names}
    if hasattr(type(source), "export"):
        source = source.export()
    if isinstance(source, pd.DataFrame) and {"variable", "bin"} <= set(source.columns):
        source = dict(iter(source.groupby("variable", sort=False)))
    if not isinstance(source, Mapping) or not source:
        raise InputError(
            "bins should be a model or its folder, the result of scorecardpy's woebin, toad's "
            f"Combiner or its export, or optbinning's BinningProcess, not {type(source).__name__}"
        )
    return {str(name): _from_mapping(str(name), rule) for name, rule in source.items()}


def _from_mapping(name: str, rule: Any) -> Own:
    try:
        return (
            _from_scorecardpy(rule["bin"])
            if isinstance(rule, pd.DataFrame)
            else _from_toad(_plain(rule))
        )
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"bins: cannot read those of {name!r}: {error}") from None


def _from_scorecardpy(labels: Iterable[Any]) -> Own:
    """A label joins its members with %,%. It also reads blank text as missing."""
    bins = [str(label).split("%,%") for label in labels]
    members = [member for members in bins for member in members]
    is_number = any(map(_INTERVAL.fullmatch, members)) and all(
        member == "missing" or _INTERVAL.fullmatch(member) or _is_float(member)
        for member in members
    )
    layout = []
    for members in bins:
        entry: Entry = {"missing": True} if "missing" in members else {}
        named = [member for member in members if member != "missing"]
        if not is_number:
            entry |= (
                {"categories": named + [""] * bool(entry)} if named else {"codes": ["", "missing"]}
            )
        else:
            if uppers := [float(found[2]) for found in map(_INTERVAL.fullmatch, named) if found]:
                entry["upper"] = max(uppers)
            if codes := [float(member) for member in named if _is_float(member)]:
                entry["codes"] = codes
        layout.append(entry)
    return _own(
        sorted(
            layout,
            key=lambda entry: (
                "upper" not in entry and "categories" not in entry,
                "missing" in entry and len(entry) == 1,
            ),
        )
    )


def _from_toad(rule: list[Any]) -> Own:
    """A last cut of NaN is a bin for missing values. In text, they have become "nan" or "None"."""
    if all(isinstance(cut, int | float) for cut in rule):
        cuts = [cut for cut in rule if not math.isnan(cut)]
        layout = _intervals(cuts)
        if len(cuts) < len(rule):
            return _own([*layout, {"missing": True}])
        next(entry for entry in layout if entry["upper"] > _TOAD_FILLS_MISSING_WITH)["missing"] = (
            True
        )
        return _own(layout)
    if any(isinstance(group, str) and group != "else" for group in rule):
        raise ValueError("they are labels; export them without format=True")
    layout = [
        {"other": True} if group == "else" else {"categories": [v for v in group if not pd.isna(v)]}
        for group in rule
    ]
    for word in ("nan", "None", "else"):
        holders = (
            e
            for e in layout
            if word in e.get("categories", []) or (word == "else" and e.get("other"))
        )
        if (holder := next(holders, None)) is not None:
            holder["missing"] = True
            break
    return _own([entry for entry in layout if entry != {"categories": []}])


def _from_optbinning(binning: Any) -> Own:
    """A list of special codes shares one bin; a dict has a bin for each name."""
    if binning.dtype == "numerical":
        layout = _intervals(_plain(binning.splits))
    else:
        layout = [{"categories": _plain(group)} for group in binning.splits if len(group)]
    special = binning.special_codes
    if isinstance(special, Mapping):
        layout += [
            {"codes": _plain(np.ravel(np.array(codes, object))), "name": str(name)}
            for name, codes in special.items()
        ]
    elif special is not None and len(special):
        layout.append({"codes": _plain(special)})
    if binning.dtype == "numerical":
        # A BinningProcess gives all its codes to every variable.
        for entry in layout:
            entry.update(
                {"codes": [c for c in entry["codes"] if not isinstance(c, str)]}
                if "codes" in entry
                else {}
            )
    return _own([*(entry for entry in layout if entry.get("codes") != []), {"missing": True}])


def _intervals(cuts: Iterable[float]) -> list[Entry]:
    return [{"upper": cut} for cut in [*sorted(set(filter(math.isfinite, cuts))), math.inf]]


def _own(layout: list[Entry]) -> Own:
    if any("upper" in entry for entry in layout):
        return {"type": "number", "closed": "left", "bins": layout}
    return {"type": "category", "bins": layout}


def _plain(values: Any) -> Any:
    """NumPy's arrays and scalars as Python's."""
    values = values.tolist() if hasattr(values, "tolist") else values
    return list(map(_plain, values)) if isinstance(values, list | tuple) else values


def _is_float(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", text))
