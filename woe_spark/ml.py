"""Spark ML stages. The binner's params are the options of `fit`, under the same names."""

from typing import Any

from pyspark.ml import Estimator, Model
from pyspark.ml.param import Param, Params
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame

from woe_spark import api, model
from woe_spark.config.options import BinOptions, DataOptions, Options, given
from woe_spark.config.parsing import parse
from woe_spark.kernel.errors import InputError
from woe_spark.model.card.scorecard import Scorecard
from woe_spark.model.card.state import CardState
from woe_spark.model.evidence import Evidence
from woe_spark.model.state import ModelState

_OPTIONS = (*DataOptions.model_fields, *BinOptions.model_fields, "variables")


def _param(name: str, description: str | None) -> Param:
    return Param(Params._dummy(), name, description or "")


class _Stage(Params):
    encode = _param("encode", "What transform adds for each variable: woe, bin or label.")

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(encode="woe")


class WoeBinnerModel(Model, _Stage, DefaultParamsReadable, DefaultParamsWritable):
    """Appends `<variable>_woe` columns. Wrap any woe_spark model to use it in a pipeline."""

    # Spark saves only params, so the bins travel in one.
    model_json = _param("model_json", "The content of model.json.")

    def __init__(self, fitted: model.Model | None = None, encode: str = "woe") -> None:
        super().__init__()
        self._model = fitted
        self._set(encode=encode, **({"model_json": fitted.fitted.to_json()} if fitted else {}))

    @property
    def model(self) -> model.Model:
        """The woe_spark model, for its tables and reports."""
        if self._model is None:
            fitted = ModelState.from_json(self.getOrDefault("model_json"), "the saved stage")
            self._model = model.Model(fitted, Evidence("a saved pipeline"))
        return self._model

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self.model.transform(dataset, self.getOrDefault("encode"))


class WoeBinner(Estimator[WoeBinnerModel], _Stage, DefaultParamsReadable, DefaultParamsWritable):
    """`WoeBinner(target="y", max_bins=5)`. In a param grid, use `binner.max_bins`."""

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self.setParams(**options)

    def setParams(self, **options: Any) -> "WoeBinner":
        encode = {"encode": options.pop("encode")} if "encode" in options else {}
        values = given(parse(Options, options))
        if unsuited := sorted(set(values) - set(_OPTIONS)):
            raise InputError(f"{unsuited[0]} is for reading a source; a stage is given its rows")
        return self._set(**values, **encode)

    def _fit(self, dataset: DataFrame) -> WoeBinnerModel:
        options = {name: self.getOrDefault(name) for name in _OPTIONS if self.isSet(name)}
        return WoeBinnerModel(api.fit(dataset, **options), self.getOrDefault("encode"))


class ScorecardModel(Model, DefaultParamsReadable, DefaultParamsWritable):
    """Appends `score`, `pd` and any reasons. Wrap a scorecard to use it in a pipeline."""

    card_json = _param("card_json", "The content of scorecard.json.")
    reasons = _param("reasons", "How many reasons to add.")

    def __init__(self, card: Scorecard | None = None, reasons: int = 0) -> None:
        super().__init__()
        self._card = card
        self._set(reasons=reasons, **({"card_json": card.state.to_json()} if card else {}))

    @property
    def card(self) -> Scorecard:
        if self._card is None:
            state = CardState.from_json(self.getOrDefault("card_json"), "the saved stage")
            self._card = Scorecard(state, model.Model(state.model, Evidence("a saved pipeline")))
        return self._card

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self.card.score(dataset, reasons=self.getOrDefault("reasons"))


for _name in _OPTIONS:
    setattr(WoeBinner, _name, _param(_name, Options.model_fields[_name].description))
