"""The functions that users call."""

from typing import Any

from woe_spark.config.describing import lists_options
from woe_spark.engines.choosing import PathLike, locate
from woe_spark.fitting.counts import Counts
from woe_spark.fitting.opening import open_training_rows, options_for_counts
from woe_spark.fitting.scans import count_source
from woe_spark.kernel.errors import InputError, refuse
from woe_spark.model import Model
from woe_spark.model.building import build_model
from woe_spark.model.card.saving import read_card_or_model
from woe_spark.model.card.scorecard import Scorecard
from woe_spark.model.card.state import CardState
from woe_spark.model.card.swapping import swap_set
from woe_spark.model.comparison import Comparison, Side
from woe_spark.model.evidence import Evidence
from woe_spark.model.settings import take_bins
from woe_spark.storage.location import Location


@lists_options
def count(data: Any, target: str | None = None, *, spark: Any = None, **options: Any) -> Counts:
    """Scan `data` and return its counts. The options become the defaults of a fit from them."""
    values, _ = take_bins({"target": target, **options}, locate)
    return count_source(*open_training_rows(data, spark, values))


@lists_options
def fit(data: Any, target: str | None = None, *, spark: Any = None, **options: Any) -> Model:
    """Bin every variable of `data` against `target`.

    `data` is a Parquet or CSV path; a Spark, pandas, Polars or Arrow table; or `Counts`.
    Bad settings or input raise `InputError`.
    """
    values, log = take_bins({"target": target, **options}, locate)
    if isinstance(data, Counts):
        counts, settled = data, options_for_counts(data, values)
    else:
        source, settled = open_training_rows(data, spark, values)
        counts = count_source(source, settled)
    return Model(*build_model(counts, settled, options, log))


def compare(
    old: Model | Scorecard | PathLike,
    new: Model | Scorecard | PathLike,
    data: Any = None,
    *,
    spark: Any = None,
    **reading: Any,
) -> Comparison:
    """The variables, bins, WOE and points that differ.

    With `data`, also both Ginis on those same rows; and for two scorecards, the swap set.
    """
    old, new = (m if isinstance(m, Model | Scorecard) else load(m) for m in (old, new))
    if data is None:
        refuse([f"{key} is for reading rows, so it needs data" for key in reading])
    sides = [_side(each, data, spark, reading) for each in (old, new)]
    if data is not None and isinstance(old, Scorecard) and isinstance(new, Scorecard):
        return Comparison(sides[0], sides[1], swap_set(old.state, new.state, data, spark, reading))
    return Comparison(sides[0], sides[1])


def _side(model: Model | Scorecard, data: Any, spark: Any, reading: dict[str, Any]) -> Side:
    side = (
        Side(model.fitted, model.hash, {})
        if isinstance(model, Model)
        else Side(
            model.state.used, model.hash, {term.variable: term.points for term in model.state.terms}
        )
    )
    if data is None:
        return side
    summary = Model(side.state, Evidence("")).evaluate(data, spark=spark, **reading).summary()
    if "gini" not in summary:
        raise InputError("data needs the labels, to give a Gini")
    return side._replace(ginis=dict(zip(summary["variable"], summary["gini"])))


def load(folder: PathLike) -> Any:
    """Open a saved `Model` or `Scorecard`: its folder, or `model.json` or `scorecard.json` alone."""
    return load_from(locate(folder))


def load_from(path: Location) -> Model | Scorecard:
    state, evidence = read_card_or_model(path)
    if isinstance(state, CardState):
        return Scorecard(state, Model(state.model, evidence))
    return Model(state, evidence)


def load_counts(folder: PathLike) -> Counts:
    """Open the counts in a folder written by `Counts.save`, `Model.save` or the fit job."""
    return Counts.read(locate(folder))
