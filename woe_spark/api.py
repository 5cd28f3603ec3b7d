"""The functions that users call."""

from typing import Any

from woe_spark.config.describing import lists_options
from woe_spark.engines.choosing import PathLike, locate
from woe_spark.fitting.counts import Counts
from woe_spark.fitting.opening import open_training_rows, options_for_counts
from woe_spark.fitting.scans import count_source
from woe_spark.model import Model, saving
from woe_spark.model.building import build_model


@lists_options
def count(data: Any, target: str | None = None, *, spark: Any = None, **options: Any) -> Counts:
    """Scan `data` and return its counts. The options become the defaults of a fit from them."""
    return count_source(*open_training_rows(data, spark, {"target": target, **options}))


@lists_options
def fit(data: Any, target: str | None = None, *, spark: Any = None, **options: Any) -> Model:
    """Bin every variable of `data` against `target`.

    `data` is a Parquet or CSV path; a Spark, pandas, Polars or Arrow table; or `Counts`.
    Bad settings or input raise `InputError`.
    """
    values = {"target": target, **options}
    if isinstance(data, Counts):
        counts, settled = data, options_for_counts(data, values)
    else:
        source, settled = open_training_rows(data, spark, values)
        counts = count_source(source, settled)
    return Model(*build_model(counts, settled, asked=options))


def load(folder: PathLike) -> Model:
    """Open a saved model: its folder, or `model.json` alone."""
    return Model(*saving.read_model(locate(folder)))


def load_counts(folder: PathLike) -> Counts:
    """Open the counts in a folder written by `Counts.save`, `Model.save` or the fit job."""
    return Counts.read(locate(folder))
