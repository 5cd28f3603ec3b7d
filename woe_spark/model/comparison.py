"""What changed between two models."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from woe_spark.engines.choosing import PathLike, locate
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.errors import InputError
from woe_spark.model.state import ModelState
from woe_spark.model.tables import ivs_of
from woe_spark.reporting.comparing import ComparisonData, write_comparison
from woe_spark.reporting.members import members_table

_CHANGES = ["added", "removed", "bins", "woe", "points", "same"]
_SAME_WOE = 1e-9


class Side(NamedTuple):
    """A model; or a card's variables, with the points of each one's bins. `ginis` are on the given rows."""

    state: ModelState
    hash: str
    points: Mapping[str, Sequence[int]]
    ginis: Mapping[str, float] | None = None


class Comparison:
    """What `compare` returns."""

    def __init__(self, old: Side, new: Side, swaps: pd.DataFrame | None = None) -> None:
        self._sides, self._swaps = {"old": old, "new": new}, swaps
        self._old, self._new = old.state, new.state

    def __repr__(self) -> str:
        changed = (self.summary()["change"] != "same").sum()
        return f"<Comparison: {changed:,} of {len(self.summary()):,} variables changed>"

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def table(self, variable: str | None = None) -> pd.DataFrame:
        """A row for each bin of either model. Bins with the same bounds and members share one."""
        if variable is None:
            return self._table.copy()
        name = (
            (self._new if str(variable) in self._new.by_name else self._old).variable(variable).name
        )
        return self._table[self._table["variable"] == name].reset_index(drop=True)

    def summary(self) -> pd.DataFrame:
        """A row for each variable of either model, the greatest changes first."""
        return self._summary.copy()

    def swap_set(self) -> pd.DataFrame:
        """For two scorecards, at equal approval rates: who changes sides, and both Ginis."""
        if self._swaps is None:
            raise InputError("a swap set needs two scorecards, and data")
        return self._swaps.copy()

    def report(self, path: PathLike) -> None:
        """Write one offline `.html` file, or an `.xlsx` workbook."""
        write_comparison(self.report_data(), locate(path))

    def report_data(self) -> ComparisonData:
        return ComparisonData(
            self._sides["old"].hash,
            self._sides["new"].hash,
            self._summary,
            self._table,
            self._swaps,
            [members_table(state.variables) for state in (self._old, self._new)],
        )

    @cached_property
    def _table(self) -> pd.DataFrame:
        # The old WOE is shown with the new model's sign, so that a flipped sign is no change.
        flip, rows = self._old.sign * self._new.sign, []
        for name in dict.fromkeys([*self._new.by_name, *self._old.by_name]):
            old, new = (
                _bins(self._old.by_name.get(name), flip),
                _bins(self._new.by_name.get(name), 1),
            )
            for key in sorted(
                {**new, **old}, key=lambda key: (key[0], (new.get(key) or old[key])["bin"])
            ):
                before, after = old.get(key, {}), new.get(key, {})
                shift = after.get("woe", math.nan) - before.get("woe", math.nan)
                change = "woe" if abs(shift) > _SAME_WOE else "same"
                change = "added" if not before else "removed" if not after else change
                row = {"variable": name, "label": (after or before)["label"], "change": change}
                for measure in ("bin", "share", "woe"):
                    row |= {
                        f"old_{measure}": before.get(measure),
                        f"new_{measure}": after.get(measure),
                    }
                rows.append(row | {"woe_shift": shift} | self._points(name, before, after))
                if change == "same" and rows[-1].get("old_points") != rows[-1].get("new_points"):
                    rows[-1]["change"] = "points"
        measures = dict.fromkeys(["old_share", "new_share", "old_woe", "new_woe"], "float64")
        frame = pd.DataFrame(rows)
        whole = frame.columns.intersection(["old_bin", "new_bin", "old_points", "new_points"])
        return frame.astype(dict.fromkeys(whole, "Int64") | measures)

    def _points(self, name: str, *bins: Mapping[str, Any]) -> dict[str, int | None]:
        if not all(side.points for side in self._sides.values()):
            return {}
        sides = zip(self._sides.items(), bins)
        return {
            f"{key}_points": side.points[name][b["bin"] - 1] if b else None
            for (key, side), b in sides
        }

    @cached_property
    def _summary(self) -> pd.DataFrame:
        states = {"old": self._old, "new": self._new}
        ivs = {side: dict(zip(s.by_name, ivs_of(s.variables))) for side, s in states.items()}
        shifts = self._table["woe_shift"].abs().groupby(self._table["variable"], sort=False).max()
        changes = self._table.groupby("variable", sort=False)["change"].agg(set)
        rows = []
        for name, shift in shifts.items():
            sides = {side: state.by_name.get(name) for side, state in states.items()}
            row = {"variable": name, "change": _change(sides["old"], sides["new"], changes[name])}
            row |= {
                f"{side}_bins": variable and _filled(variable) for side, variable in sides.items()
            }
            row |= {f"{side}_iv": ivs[side].get(name, math.nan) for side in states}
            row["woe_shift"] = shift
            row |= {
                f"{key}_gini": side.ginis.get(name, math.nan)
                for key, side in self._sides.items()
                if side.ginis
            }
            rows.append(row)
        rows.sort(
            key=lambda row: (
                _CHANGES.index(row["change"]),
                -(row["woe_shift"] if row["woe_shift"] > 0 else 0),
            )
        )
        return pd.DataFrame(rows).astype({"old_bins": "Int64", "new_bins": "Int64"})


def _filled(variable: Variable) -> int:
    return sum(bin_.count > 0 for bin_ in variable.bins)


def _change(old: Variable | None, new: Variable | None, of_bins: set[str]) -> str:
    if old is None or new is None:
        return "added" if old is None else "removed"
    if of_bins & {"added", "removed"}:
        return "bins"
    return min(of_bins, key=_CHANGES.index)


def _bins(variable: Variable | None, flip: int) -> dict[tuple[Any, ...], dict[str, Any]]:
    """Each bin under what makes it the same bin in another model. Keys start with its place."""
    if variable is None:
        return {}
    size, found = sum(bin_.good + bin_.bad for bin_ in variable.bins), {}
    for index, (label, bin_) in enumerate(zip(variable.labels, variable.bins)):
        is_interval = bin_.lower is not None
        place = (
            (0, bin_.lower, bin_.upper) if is_interval else (1 + (bin_.kind != "category"), 0, 0)
        )
        holds_other = bool(variable.other and variable.other.bin == index)
        closed = variable.closed if is_interval and variable.slots.cuts else None
        found[place, closed, frozenset(bin_.values), holds_other] = {
            "bin": index + 1,
            "label": label,
            "share": (bin_.good + bin_.bad) / size,
            "woe": flip * bin_.woe + 0.0,
        }
    return found
