"""Faults that binning tools are known for. test_sql and test_feeds take them to every engine."""

import json
import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import (
    AWKWARD_CATEGORIES,
    AWKWARD_NAMES,
    alternating,
    as_csv,
    as_pandas,
    assert_table_is_truth,
    awkward_model,
    cuts,
    fit_one,
    note,
    regular,
)


def bins_of(model, values):
    return model.transform(pd.DataFrame({"x": values}), "bin")["x_bin"].tolist()


@pytest.mark.parametrize(("closed", "counts"), [("right", [3, 1]), ("left", [1, 3])])
def test_a_value_on_a_cut(closed, counts):
    model = fit_one([1, 2, 2, 3], cuts=[2], closed=closed)
    assert regular(model)["count"].tolist() == counts
    assert bins_of(model, [1, 2, 2, 3]) == [1] * counts[0] + [2] * counts[1]


def test_labels_give_their_cuts_back():
    given = [0.0001234, 0.0001239, 1234567.891]
    labels = regular(fit_one([0, 1], cuts=given))["label"]
    assert [float(label[1:-1].split(", ")[1]) for label in labels] == [*given, math.inf]


def test_float32_is_widened_first():
    x = np.array([0.1, 0.1], np.float32)
    model = fit_one(x, cuts=[0.1])
    assert (regular(model)["count"].tolist(), bins_of(model, x)) == ([0, 2], [2, 2])


def test_a_code_matches_in_float32():
    x = np.array([-999.9, -999.9, 1, 2], np.float32)
    for model in (fit_one(x, special=[-999.9]), fit_one([-999.9, -999.9, 1, 2], special=[-999.9])):
        assert model.table().query("kind == 'special'")["count"].tolist() == [2]
        assert bins_of(model, x) == bins_of(model, [-999.9, -999.9, 1, 2]) == [2, 2, 1, 1]


@pytest.mark.parametrize("offset", [0, 10**17])
def test_decimals_are_the_nearest_doubles(offset):
    amounts = [Decimal(cents - 500).scaleb(-2) + offset for cents in range(1000)] + [None]
    doubles = [np.nan if amount is None else float(amount) for amount in amounts]
    options = {"method": "quantile", "max_bins": 1000}
    assert as_csv(fit_one(amounts, **options)) == as_csv(fit_one(doubles, **options))


def test_infinities_fall_in_the_end_bins():
    model = fit_one([-np.inf, 1, 2, 3, np.inf], method="width", max_bins=2)
    assert (cuts(model), regular(model)["count"].tolist()) == ([2], [3, 2])


@pytest.mark.parametrize("x", [[0] * 90 + list(range(1, 11)), [0] * 90 + list(range(-10, 0))])
def test_heavy_ties(x):
    assert sorted(regular(fit_one(x, method="quantile"))["count"]) == [10, 90]


def test_nothing_to_bin(loans):
    frame = loans[["age", "default"]].assign(same=7, word="a", void=None, nan=np.nan)
    model = ws.fit(frame, "default")
    summary = model.summary().set_index("variable")
    for name in ("same", "word", "void", "nan"):
        assert summary.loc[name, "iv"] == 0
        assert "constant" in note(model, name)
    assert summary.loc["age", "bins"] > 1


def test_each_code_has_its_own_woe():
    x, y = [-1] * 4 + [-2] * 4 + [5] * 4, [1, 1, 1, 0, 1, 0, 0, 0, 1, 1, 0, 0]
    woes = fit_one(x, y, special=[-1, -2]).transform(pd.DataFrame({"x": [-1, -2]}))["x_woe"]
    assert woes.tolist() == pytest.approx([-math.log(3), math.log(3)])


def test_zero_as_a_code_and_an_absent_code():
    model = fit_one([0, 0, 1, 2], special=[0, -9])
    assert model.table()[["label", "count"]].values.tolist()[1:3] == [
        ["special -9", 0],
        ["special 0", 2],
    ]
    assert model.transform(pd.DataFrame({"x": [-9]}))["x_woe"][0] == 0


def test_a_pure_bin():
    x, y = ["a"] * 10 + ["b"] * 40, [0] * 40 + [1] * 10
    woes = regular(fit_one(x, y, groups=[["a"], ["b"]]))["woe"]
    assert woes.tolist() == pytest.approx([math.log(13.5), math.log(0.75)])
    flipped = fit_one(x, y, {"woe_sign": "bad_over_good"}, groups=[["a"], ["b"]])
    assert regular(flipped)["woe"].tolist() == (-woes).tolist()
    assert flipped.summary()["gini"][0] == pytest.approx(0.25)


def test_given_cuts_never_change():
    model = fit_one([5] * 50 + [15] + [50] * 49, cuts=[10, 20, 1000])
    assert (cuts(model), regular(model)["count"].tolist()) == ([10, 20, 1000], [50, 1, 49, 0])


def test_awkward_categories_and_names_stay_as_they_are():
    model, rows = awkward_model()
    table = regular(model, "text")
    assert sorted(json.loads(values)[0] for values in table["values"]) == sorted(
        set(AWKWARD_CATEGORIES) - {" "}
    )
    assert model.table("text")["label"].is_unique
    assert set(AWKWARD_NAMES) < set(model.variables)
    train = as_pandas(rows[:-1])
    assert_table_is_truth(model, model.transform(train, "bin"), model.transform(train), train["y"])


def test_null_and_nan_share_the_missing_bin():
    model, rows = awkward_model()
    nulls, nans = rows["right"][:-1].null_count, sum(x != x for x in rows["right"].to_pylist())
    assert min(nulls, nans) > 0
    assert model.table("right").iloc[-1][["kind", "count"]].tolist() == ["missing", nulls + nans]


def test_a_new_category():
    x, y, new = list("aaaabbbb"), [0, 0, 0, 1, 0, 1, 1, 1], pd.DataFrame({"x": ["c", None]})
    assert fit_one(x, y).transform(new, "label")["x_label"].tolist() == ["unseen", "missing"]
    assert fit_one(x, y).transform(new)["x_woe"].tolist() == [0, 0]
    assert fit_one(x, y, unseen="worst").transform(new, "label")["x_label"].tolist() == [
        "b",
        "missing",
    ]
    with pytest.raises(ws.InputError, match="not met in training: 'c'"):
        fit_one(x, y, unseen="error").transform(new)


@pytest.mark.parametrize("null", [None, np.nan, pd.NA])
@pytest.mark.parametrize("encode", ["woe", "bin", "label"])
def test_a_tiny_batch_with_no_types(null, encode):
    model, rows = awkward_model()
    tiny = model.transform(pd.DataFrame([dict.fromkeys(model.variables, null)]), encode, keep=[])
    usual = model.transform(as_pandas(rows), encode, keep=[])
    assert tiny.dtypes.equals(usual.dtypes)
    assert tiny.iloc[0][f"flag_{encode}"] == usual.iloc[-1][f"flag_{encode}"]
    assert encode != "label" or tiny.iloc[0].str.endswith("missing").all()


def test_columns_that_cannot_be_binned_are_skipped_with_the_reason():
    size = 10_100
    frame = pd.DataFrame(
        {
            "day": pd.Timestamp("2024-01-01"),
            "list": [[1]] * size,
            "key": [f"k{i}" for i in range(size)],
            "dirty": ["refused" if i % 20 == 0 else str(i % 300) for i in range(size)],
            "money": [f"${i % 300},000.50" for i in range(size)],
            "term": [f"{i % 300} months" for i in range(size)],
            "fine": np.arange(size),
            "y": alternating(size),
        }
    )
    with pytest.warns(UserWarning, match="skipped") as caught:
        model = ws.fit(frame, "y")
    assert (model.variables, len(caught)) == (["fine"], 6)
    assert "'refused'" in note(model, "dirty")
    for name in model.skipped:
        with pytest.raises(ws.InputError, match=f"'{name}' cannot be binned"):
            ws.fit(frame, "y", columns=[name])
    for kind in ("number", "category"):
        settled = ws.fit(frame, "y", columns="dirty", variables={"dirty": {"type": kind}})
        assert settled.summary()["type"][0] == kind


def test_a_value_that_does_not_fit_its_type_is_an_error():
    numbers, words = fit_one([1, 2, 3, 4], cuts=[2]), fit_one(list("abab"))
    assert bins_of(numbers, ["1", " 3.5", "NA", None]) == [1, 2, 3, 3]
    for model, values, message in (
        (numbers, ["1", "oops"], "not numbers: 'oops'"),
        (numbers, [True], "holds booleans, but the model expects numbers"),
        (words, [1], "holds numbers, but the model expects text"),
    ):
        with pytest.raises(ws.InputError, match=message):
            bins_of(model, values)
    with pytest.raises(ws.InputError, match="not numbers: '12k'"):
        fit_one(["1", "12k"], type="number")


@pytest.mark.parametrize(
    "dtype",
    [
        "int8",
        "uint8",
        "int16",
        "uint32",
        "uint64",
        "float16",
        "Int64",
        "Float32",
        object,
    ],
)
def test_every_pandas_number_type_gives_the_same_table(dtype):
    x = pd.Series(np.arange(200) // 3)
    assert as_csv(fit_one(x.astype(dtype))) == as_csv(fit_one(x.astype(float)))
