"""A scikit-learn transformer. Its parameters are the options of `fit`, under the same names."""

import inspect
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from woe_spark import api
from woe_spark.config.options import BinOptions, DataOptions
from woe_spark.kernel.errors import InputError, refuse, unknown

_PARAMETERS = (*DataOptions.model_fields, *BinOptions.model_fields, "variables", "encode")


class WoeBinner(TransformerMixin, BaseEstimator):
    """Gives a `<variable>_woe` column for each variable that can be binned.

    `WoeBinner(max_bins=4, special=[-1])` takes the options of `woe_spark.fit`, and `encode`. One
    that is None has its usual default. After `fit`, `model_` is the woe_spark model.
    """

    def __init__(self, **options: Any) -> None:
        refuse(
            [unknown("option", name, _PARAMETERS) for name in options if name not in _PARAMETERS]
        )
        for name in _PARAMETERS:
            setattr(self, name, options.get(name))

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "WoeBinner":
        """Without `y`, the labels are the column of `X` that `target` names."""
        rows = _as_frame(X)
        self.n_features_in_, self._columns = rows.shape[1], rows.columns
        self.__dict__.pop("feature_names_in_", None)
        if hasattr(X, "columns") and all(isinstance(name, str) for name in rows.columns):
            self.feature_names_in_ = np.array(rows.columns, object)
        options = {name: value for name, value in self.get_params().items() if value is not None}
        options.pop("encode", None)
        rows = rows.copy(deep=False)
        for option, values in (("target", y), ("weight", sample_weight)):
            if values is not None:
                name = options.setdefault(option, _unused_name(option, rows.columns))
                rows[name] = _by_position(values, len(rows), option)
        if "target" not in options:
            raise InputError("WoeBinner requires y to be passed, or target to name a column of X")
        self.model_ = api.fit(rows, **options)
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self, "model_")
        rows = _as_frame(X)
        if not hasattr(X, "columns"):
            if rows.shape[1] != self.n_features_in_:
                raise InputError(
                    f"X has {rows.shape[1]} features, but WoeBinner is expecting "
                    f"{self.n_features_in_} features as input"
                )
            rows.columns = self._columns
        return self.model_.transform(rows, self._encoding, keep=[]).to_numpy()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self, "model_")
        own = list(map(str, self._columns))
        given = own if input_features is None else list(input_features)
        if len(given) != len(own) or (hasattr(self, "feature_names_in_") and given != own):
            raise InputError("input_features is not equal to the features seen in fit")
        names = dict(zip(own, given))
        return np.array([f"{names[v]}_{self._encoding}" for v in self.model_.variables], object)

    @property
    def _encoding(self) -> str:
        return self.get_params()["encode"] or "woe"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.target_tags.required = True
        return tags


# scikit-learn finds an estimator's parameters in the signature of its constructor.
WoeBinner.__init__.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
    [
        inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD),
        *(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
            for name in _PARAMETERS
        ),
    ]
)


def _as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "columns"):
        return (X if hasattr(X, "to_pandas") else pa.table(X)).to_pandas()
    values = X if isinstance(X, np.ndarray) else np.array(X, object)
    if values.ndim != 2:
        raise InputError("X should be a DataFrame, or a dense array of rows and columns")
    return pd.DataFrame(values).infer_objects().add_prefix("x")


def _by_position(values: Any, rows: int, role: str) -> Any:
    """scikit-learn pairs rows by their place, where pandas would go by the index."""
    column = values.array if isinstance(values, pd.Series) else np.asarray(values).ravel()
    if len(column) != rows:
        raise InputError(f"X has {rows:,} rows, but the {role} has {len(column):,} values")
    return column


def _unused_name(name: str, columns: pd.Index) -> str:
    return _unused_name(f"{name}_", columns) if name in columns else name
