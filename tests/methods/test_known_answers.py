import json
import tomllib

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import woe_spark as ws
from tests.helpers import ROOT, cuts, fit_one, regular
from woe_spark.methods.scores import chi2


def value_by_value(threshold):
    settings = tomllib.loads((ROOT / "conf/significance.toml").read_text())
    return settings | {"chi2_threshold": threshold, "min_bins": 2}


def test_chi_square():
    assert chi2([95, 5], [15, 85]) == pytest.approx(129.2929, abs=5e-5)


def test_classic_matches_the_textbook_cut_for_cut(public, reference):
    checked = 0
    for case in json.loads((reference / "expected/classic.json").read_text()):
        frame, labels = public(case["file"])
        model = ws.fit(
            frame, **labels, classic=True, columns=list(case["variables"]), **case["options"]
        )
        kinds = ["interval", *["special"] * case["options"].get("merge_special", False)]
        for name, expected in case["variables"].items():
            table = model.table(name)
            table = table[table["kind"].isin(kinds)]
            uppers = table["upper"].fillna(table["max"]).tolist()[:-1]
            assert {
                "upper": uppers,
                "good": table["good"].tolist(),
                "bad": table["bad"].tolist(),
            } == expected
            checked += 1
    assert checked == 47


def test_iv_with_a_bin_per_category(public):
    frame, labels = public("german.csv")
    expected = {"status": 0.6660115, "credit_history": 0.2932335, "savings": 0.1960096}
    expected |= {"employment": 0.0864336, "property": 0.1126383, "housing": 0.0832934}
    model = ws.fit(frame, **labels, columns=list(expected), max_bins=0, min_share=0, rare_share=0)
    assert model.summary().set_index("variable")["iv"].to_dict() == pytest.approx(
        expected, abs=5e-8
    )


def test_iv_of_left_closed_cuts(public):
    frame, labels = public("german.csv")
    own = {"cuts": [1400, 1800, 4000, 9200], "closed": "left"}
    model = ws.fit(frame, **labels, variables={"amount": own})
    assert model.table("amount")["iv"].sum() == pytest.approx(0.1812204, abs=5e-8)


def test_value_by_value_chimerge():
    x, y = [1, 3, 7, 8, 9, 11, 23, 37, 39, 45, 46, 59], [1, 2, 1, 1, 1, 2, 2, 1, 2, 1, 1, 1]
    assert regular(fit_one(x, y, {"bad": 2}, **value_by_value(2.71)))["count"].tolist() == [5, 4, 3]


def test_value_by_value_chimerge_with_three_classes(public):
    frame, labels = public("iris.csv")
    model = ws.fit(frame, **labels, **value_by_value(4.61))
    assert {name: regular(model, name)["min"].tolist() for name in model.variables} == {
        "sepal_length": [4.3, 4.9, 5.0, 5.5, 5.8, 6.3, 7.1],
        "sepal_width": [2.0, 2.5, 2.9, 3.0, 3.4],
        "petal_length": [1.0, 3.0, 4.8, 5.2],
        "petal_width": [0.1, 1.0, 1.4, 1.8],
    }


def test_a_small_tree():
    x, y = [0, 10, 180, 30, 55, 35, 25, 75, 80, 10], [1, 1, 0, 1, 0, 0, 0, 1, 0, 0]
    assert cuts(fit_one(x, y, method="tree", max_bins=6)) == [5, 27.5, 32.5, 65, 77.5]


@pytest.mark.parametrize(
    ("file", "name", "expected"),
    [
        ("taiwan.csv", "LIMIT_BAL", [45000, 75000, 145000, 245000, 365000]),
        ("taiwan.csv", "AGE", [23.5, 25.5, 28.5, 35.5, 45.5]),
        ("german.csv", "amount", [1373, 1806, 3504, 3913.5, 7839.5]),
    ],
)
def test_trees_on_public_data(public, file, name, expected):
    frame, labels = public(file)
    assert cuts(ws.fit(frame, **labels, columns=name, method="tree", max_bins=6), name) == expected


@pytest.mark.parametrize("criterion", ["entropy", "gini"])
@pytest.mark.parametrize("file", ["taiwan.csv", "german.csv"])
def test_tree_gives_the_cuts_of_scikit_learn(public, file, criterion):
    frame, labels = public(file)
    model = ws.fit(frame, **labels, method="tree", criterion=criterion, max_bins=6)
    names = [
        n
        for n in frame.select_dtypes("number")
        if n in model.variables and frame[n].nunique() <= 4096
    ]
    assert len(names) >= 7
    for name in names:
        theirs = DecisionTreeClassifier(
            criterion=criterion, max_leaf_nodes=6, min_samples_leaf=0.05
        )
        nodes = theirs.fit(frame[[name]], frame[labels["target"]]).tree_
        assert cuts(model, name) == np.sort(nodes.threshold[nodes.feature >= 0]).tolist(), name


@pytest.mark.parametrize("trend", ["free", "monotonic"])
@pytest.mark.parametrize("file", ["german.csv", "taiwan.csv", "polish.csv"])
def test_optimal_reaches_the_iv_of_optbinning(public, reference, file, trend):
    frame, labels = public(file)
    theirs = json.loads((reference / "expected/optbinning_iv.json").read_text())[file]
    monotonic = "auto" if trend == "monotonic" else None
    model = ws.fit(frame, **labels, columns=list(theirs), method="optimal", monotonic=monotonic)
    assert model.summary()["iv"].sum() >= 0.999 * sum(iv[trend] for iv in theirs.values())
