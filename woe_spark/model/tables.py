"""The columns of the bin table and the summary, for training rows and for new ones."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from woe_spark.kernel.bins.frozen import Bin, Variable
from woe_spark.kernel.columns.values import Floats, plain
from woe_spark.methods import stats

Columns = dict[str, Any]


class Tables:
    """Counts on the bins of `variables`, end to end; each variable `repeats` times over.

    `measures` has the arrays count, good, bad, size (the weight of all rows), min and max, and a
    `count_<label>` for each of many classes. Without labels, it has no good or bad. For training
    rows it has the `woe` that is applied, so that table and transform cannot differ.
    """

    def __init__(
        self, variables: Sequence[Variable], measures: dict[str, Any], sign: int, repeats: int = 1
    ) -> None:
        self._variables, self._measures, self._sign = variables, measures, sign
        sizes = np.array([len(variable.bins) for variable in variables], np.intp)
        self.runs = stats.Runs(np.repeat(sizes, repeats))
        self.owners = np.repeat(np.arange(len(variables)), repeats)
        self._places = np.arange(len(self.runs.ids)) - self.runs.starts[self.runs.ids]
        self._rows = (np.cumsum(sizes) - sizes)[self.owners][self.runs.ids] + self._places
        self._bins = [bin_ for variable in variables for bin_ in variable.bins]

    @classmethod
    def of_training(
        cls, variables: Sequence[Variable], classes: Sequence[str], sign: int
    ) -> "Tables":
        bins = [bin_ for variable in variables for bin_ in variable.bins]
        measures = {
            key: np.array([getattr(b, key) for b in bins]) for key in ("count", "good", "bad")
        }
        measures |= {
            key: np.array([getattr(b, key) for b in bins], float) for key in ("min", "max")
        }
        measures["size"] = measures["good"] + measures["bad"]
        for index, label in enumerate(classes):
            measures[f"count_{label}"] = np.array([bin_.classes[index] for bin_ in bins])
        measures["woe"] = np.array([bin_.woe for bin_ in bins])
        return cls(variables, measures, sign)

    def frozen(self, field: str, dtype: type = float) -> Any:
        """A field of the model's own bins, for each row."""
        index = Bin._fields.index(field)
        return np.array([bin_[index] for bin_ in self._bins], dtype)[self._rows]

    @cached_property
    def share(self) -> Floats:
        return stats.ratio(self._measures["size"], self.runs.total(self._measures["size"]))

    @cached_property
    def _risk(self) -> Columns:
        if "good" not in self._measures:
            return {}
        good, bad = self._measures["good"], self._measures["bad"]
        all_good, all_bad = self.runs.total(good), self.runs.total(bad)
        woe, iv = stats.woe_and_iv(good, bad, all_good, all_bad)
        observed = self._sign * woe + 0.0
        if "woe" in self._measures:
            # Where they are one, they are so to the last bit.
            observed = np.where(self.frozen("override", bool), observed, self._measures["woe"])
        return {
            "good_share": stats.ratio(good, all_good),
            "bad_share": stats.ratio(bad, all_bad),
            "bad_rate": stats.ratio(bad, good + bad),
            "woe": self._measures.get("woe", observed),
            "observed_woe": observed,
            "iv": iv,
        }

    def table(self) -> Columns:
        measures = self._measures
        labels = [label for variable in self._variables for label in variable.labels]
        return {
            "variable": self._of_variables("name")[self.runs.ids],
            "bin": self._places + 1,
            "label": np.array(labels, object)[self._rows],
            "kind": self.frozen("kind", object),
            "lower": self.frozen("lower"),
            "upper": self.frozen("upper"),
            "values": np.array([_as_json(bin_) for bin_ in self._bins], object)[self._rows],
            **{key: measures[key] for key in ("count", "good", "bad") if key in measures},
            "share": self.share,
            **self._risk,
            **{key: measures[key] for key in ("min", "max")},
            **{key: values for key, values in measures.items() if key.startswith("count_")},
        }

    def summary(self, missing_share: Floats) -> Columns:
        runs, kinds = self.runs, self.frozen("kind", object)
        columns = {
            "variable": self._of_variables("name"),
            "type": self._of_variables("type"),
            "bins": runs.sum(self._measures["count"] > 0).astype(np.int64),
        }
        if self._risk:
            good, bad = self._measures["good"], self._measures["bad"]
            columns["iv"] = runs.sum(self._risk["iv"])
            # Ranked by the model's WOE, so that a reversal in new rows counts against it.
            columns["ks"], columns["gini"] = stats.ks_and_gini(
                runs, good, bad, self._sign * self.frozen("woe")
            )
            columns["chi2"], columns["p_value"] = stats.chi_square(runs, good, bad)
            regular = ((kinds == "interval") | (kinds == "category")) & (good + bad > 0)
            shapes = stats.trends(runs, self._risk["bad_rate"], regular)
            columns["trend"] = np.where(
                self._of_variables("ordered").astype(bool), shapes, "unordered"
            )
        return {**columns, "missing_share": missing_share}

    def _of_variables(self, field: str) -> Any:
        return np.array([getattr(variable, field) for variable in self._variables], object)[
            self.owners
        ]


def ivs_of(variables: Sequence[Variable]) -> list[float]:
    """On the training rows."""
    runs = stats.Runs(np.array([len(variable.bins) for variable in variables]))
    good, bad = np.array(
        [(b.good, b.bad) for variable in variables for b in variable.bins], float
    ).T
    return runs.sum(stats.woe_and_iv(good, bad, runs.total(good), runs.total(bad))[1]).tolist()


def _as_json(bin_: Bin) -> str:
    return json.dumps(list(map(plain, bin_.values)), ensure_ascii=False) if bin_.values else "[]"


def best_iv_first(variables: Sequence[Variable]) -> list[int]:
    """Their places. The earlier one wins a tie."""
    return np.argsort(np.negative(ivs_of(variables)), kind="stable").tolist()
