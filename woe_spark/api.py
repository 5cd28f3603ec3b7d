"""The functions that users call."""

from typing import Any

from woe_spark.config.describing import lists_options
from woe_spark.engines.choosing import PathLike, locate
from woe_spark.fitting.counts import Counts
from woe_spark.fitting.opening import open_training_rows, options_for_counts
from woe_spark.fitting.scans import count_source
from woe_spark.kernel.errors import InputError, refuse
from woe_spark.model import Model, saving
from woe_spark.model.building import build_model
from woe_spark.model.comparison import Comparison
from woe_spark.model.settings import take_bins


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
    old: Model | PathLike,
    new: Model | PathLike,
    data: Any = None,
    *,
    spark: Any = None,
    **reading: Any,
) -> Comparison:
    """The variables, bins and WOE that differ. With `data`, also both Ginis on those same rows."""
    models = [model if isinstance(model, Model) else load(model) for model in (old, new)]
    if data is None:
        refuse([f"{key} is for reading rows, so it needs data" for key in reading])
        return Comparison(models[0].fitted, models[1].fitted)
    summaries = [model.evaluate(data, spark=spark, **reading).summary() for model in models]
    if not all("gini" in summary for summary in summaries):
        raise InputError("data needs the labels, to give a Gini")
    ginis = tuple(dict(zip(summary["variable"], summary["gini"])) for summary in summaries)
    return Comparison(models[0].fitted, models[1].fitted, ginis)


def load(folder: PathLike) -> Model:
    """Open a saved model: its folder, or `model.json` alone."""
    return Model(*saving.read_model(locate(folder)))


def load_counts(folder: PathLike) -> Counts:
    """Open the counts in a folder written by `Counts.save`, `Model.save` or the fit job."""
    return Counts.read(locate(folder))
