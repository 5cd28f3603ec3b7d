"""Supervised binning, weight of evidence and information value on Spark."""

from importlib import import_module
from typing import TYPE_CHECKING

from woe_spark.kernel.errors import InputError
from woe_spark.version import __version__

if TYPE_CHECKING:
    from woe_spark.api import compare, count, fit, load, load_counts
    from woe_spark.fitting.counts import Counts
    from woe_spark.model import Model
    from woe_spark.model.card.evaluation import CardEvaluation
    from woe_spark.model.card.scorecard import Scorecard
    from woe_spark.model.comparison import Comparison
    from woe_spark.model.evaluation import Evaluation

__all__ = [
    "CardEvaluation",
    "Comparison",
    "Counts",
    "Evaluation",
    "InputError",
    "Model",
    "Scorecard",
    "__version__",
    "compare",
    "count",
    "fit",
    "load",
    "load_counts",
]

_HOMES = {
    "Comparison": "model.comparison",
    "Counts": "fitting.counts",
    "Evaluation": "model.evaluation",
    "Model": "model",
    "Scorecard": "model.card.scorecard",
    "CardEvaluation": "model.card.evaluation",
}


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `--help` does not wait for pandas.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
