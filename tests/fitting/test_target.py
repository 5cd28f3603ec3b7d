import numpy as np
import pandas as pd
import pytest

import woe_spark as ws


def fit(labels, **options):
    return ws.fit(pd.DataFrame({"x": np.arange(len(labels)), "y": labels}), "y", **options)


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ([0, 0, 1], {}),
        ([0.0, 0.0, 1.0], {"bad": "1"}),
        ([False, False, True], {}),
        ([False, False, True], {"bad": "True"}),
        ([True, True, False], {"bad": 0}),
        (["0", "0", "1"], {}),
        ([1, 1, 2], {"bad": np.int64(2)}),
        (["1", "1", "01"], {"bad": "01"}),
        (pd.Categorical(["no", "no", "yes"], ["maybe", "no", "yes"]), {"bad": "yes"}),
        ([0, 30, 90], {"bad": [90, 120], "good": [0, 30]}),
    ],
)
def test_labels_of_any_type(labels, options):
    table = fit(labels, **options).table()
    assert (table["good"].sum(), table["bad"].sum()) == (2, 1)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([1, 2], {}, "labels '1', '2'; say which is bad"),
        (["yes", "no"], {}, "labels 'no', 'yes'; say which is bad"),
        (["yes", "no"], {"bad": "Yes"}, "'no', 'yes', and bad is 'Yes'"),
        ([0, 1, 2], {"bad": 1}, "labels '0', '1', '2'"),
        ([0, 0], {}, "single class, with no bad rows"),
        ([1, 1], {}, "single class, with no good rows"),
        ([None, None], {}, "no rows have a label"),
        ([], {}, "has no rows"),
        ([0, 1], {"bad": 1, "good": [0, 1]}, "both bad and good"),
        (list(range(21)), {"bad": 1, "multiclass": True}, "up to 20 labels"),
        (list(range(20_000)), {}, "over 10,000 different labels"),
        (pd.to_datetime(["2024-01-01", "2024-01-02"]), {}, "numbers, text or booleans"),
    ],
)
def test_bad_labels_are_named(labels, options, message):
    with pytest.raises(ws.InputError, match=message):
        fit(labels, **options)


def test_rows_left_out_are_reported(caplog):
    model = fit([0, 1, None, 2, 2, 0], bad=1, good=0)
    assert model.fitted.rows == {
        "read": 6,
        "left_out": 3,
        "no_label": 1,
        "other_label": 2,
        "used": 3,
    }
    assert model.table()["max"].max() == 5
    assert "left out 2 rows that are neither good nor bad" in caplog.text


def test_many_classes_get_their_own_counts():
    table = fit(list("aabbbc"), bad="c", multiclass=True).table()
    assert table[["count_a", "count_b", "count_c", "good", "bad"]].sum().tolist() == [2, 3, 1, 5, 1]


@pytest.mark.parametrize("weight", [-1.0, np.nan, np.inf])
def test_bad_weights_are_refused(weight):
    with pytest.raises(ws.InputError, match="weight 'w' holds"):
        ws.fit(pd.DataFrame({"x": [1, 2], "y": [0, 1], "w": [1, weight]}), "y", weight="w")
