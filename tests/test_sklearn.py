import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import woe_spark as ws
from tests.helpers import as_csv
from woe_spark.sklearn import WoeBinner


@pytest.fixture
def data(loans):
    rows = loans.drop(columns="applied").sample(frac=1, random_state=0)
    return rows.drop(columns="default"), rows["default"]


def test_it_gives_the_model_and_values_of_fit(data):
    X, y = data
    before = X.copy()
    binner = WoeBinner(special=[-1], max_bins=3).fit(
        X, y.reset_index(drop=True), sample_weight=X["amount"]
    )
    model = ws.fit(X.assign(y=y, w=X["amount"]), "y", weight="w", special=[-1], max_bins=3)
    assert as_csv(binner.model_) == as_csv(model)
    expected = model.transform(X, keep=[])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(binner)).transform(X), expected)
    pd.testing.assert_frame_equal(binner.set_output(transform="pandas").transform(X), expected)
    assert list(binner.feature_names_in_) == list(X)
    assert X.equals(before)


def test_a_grid_search_tunes_the_bins(data):
    pipeline = make_pipeline(WoeBinner(special=[-1]), LogisticRegression())
    grid = {"woebinner__max_bins": [1, 4], "woebinner__method": ["chimerge", "tree"]}
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=2, error_score="raise").fit(*data)
    assert search.best_params_["woebinner__max_bins"] == 4
    assert search.best_score_ > 0.68
    assert search.best_estimator_[:-1].get_feature_names_out()[0] == "age_woe"


def test_arrays_polars_and_a_column_transformer(data):
    X, y = data
    expected = WoeBinner().fit_transform(X, y)
    on_array = WoeBinner().fit(X.to_numpy(), y.to_numpy())
    np.testing.assert_array_equal(on_array.transform(X.to_numpy()), expected)
    assert on_array.get_feature_names_out()[0] == "x0_woe"
    assert on_array.get_feature_names_out(list(X))[0] == "age_woe"
    found = (
        WoeBinner()
        .set_output(transform="polars")
        .fit_transform(pl.from_pandas(X), pl.from_pandas(y))
    )
    np.testing.assert_array_equal(found.to_numpy(), expected)
    part = ColumnTransformer([("woe", WoeBinner(encode="label"), ["housing"])]).set_output(
        transform="pandas"
    )
    assert list(part.fit_transform(X, y)) == ["woe__housing_label"]


def test_labels_as_text_or_as_a_column(data):
    X, y = data
    expected = WoeBinner().fit_transform(X, y)
    np.testing.assert_array_equal(
        WoeBinner(bad="lost").fit_transform(X, y.map({0: "paid", 1: "lost"})), expected
    )
    np.testing.assert_array_equal(WoeBinner(target="y").fit_transform(X.assign(y=y)), expected)


def test_misuse_is_named(data):
    X, y = data
    assert repr(clone(WoeBinner(max_bins=3))) == "WoeBinner(max_bins=3)"
    with pytest.raises(NotFittedError):
        WoeBinner().transform(X)
    for call, message in (
        (lambda: WoeBinner(max_bin=3), "did you mean 'max_bins'"),
        (lambda: WoeBinner().fit(X), "requires y"),
        (lambda: WoeBinner().fit(X, y[:5]), "5 values"),
        (lambda: WoeBinner().fit(X, y).transform(X.to_numpy()[:, :2]), "has 2 features"),
    ):
        with pytest.raises(ws.InputError, match=message):
            call()
