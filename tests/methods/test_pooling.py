import json

import numpy as np
import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import assert_table_is_truth, fit_one, note, regular


def levels(rates, rows_each, seed=0):
    random = np.random.default_rng(seed)
    level = np.repeat(np.arange(len(rates)), rows_each)
    y = (random.random(len(level)) < np.asarray(rates)[level]).astype(int)
    return pd.DataFrame({"x": pd.Series(level).map("d{}".format), "y": y})


def towns(rows, seed):
    random = np.random.default_rng(seed)
    town = np.where(
        random.random(rows) < 0.6, random.integers(0, 6, rows), random.integers(6, rows // 2, rows)
    )
    y = (random.random(rows) < np.where(town < 6, 0.05 + 0.04 * town, 0.12)).astype(int)
    return pd.DataFrame({"x": pd.Series(town).map("town {}".format), "y": y})


def iv(frame, **options):
    return ws.fit(frame, "y", **options).summary()["iv"][0]


@pytest.mark.parametrize(
    "options", [{}, {"method": "optimal"}, {"method": "tree"}, {"unseen": "worst"}]
)
def test_many_small_dealers_keep_their_signal(options):
    assert iv(levels([0.02, 0.2] * 75, 3300), **options) > 1.1


@pytest.mark.parametrize("count", [20, 50, 90, 400])
def test_noise_gets_no_iv(count):
    found = [iv(levels([0.05] * count, 5000 // count, seed)) for seed in range(40)]
    assert sum(value >= 0.02 for value in found) <= 1


def test_weak_signal_in_many_levels_is_kept():
    found = [iv(levels([0.07, 0.11] * 150, 200, seed)) for seed in range(5)]
    assert min(found) > 0.04


def test_one_bad_dealer_stands_out_of_the_noise():
    model = ws.fit(levels([0.5] + [0.05] * 500, 40), "y", min_share=0)
    assert regular(model)["label"].tolist() == ["other", "d0"]


def test_one_large_category_lends_the_small_ones_no_evidence():
    frame = pd.concat([levels([0.05] * 90, 55), levels([0.3], 5000).assign(x="large")])
    assert regular(ws.fit(frame, "y"))["label"].tolist() == ["other", "large"]


def test_rare_towns_and_new_ones_are_other():
    frame = towns(20_000, 0)
    train, test = frame[:10_000], frame[10_000:]
    model = ws.fit(train, "y")
    (row,) = model.evaluate(test).summary().itertuples()
    assert row.psi < 0.01
    assert row.unseen_share < 0.02
    assert "unseen" not in model.table()["kind"].tolist()
    assert sum(len(json.loads(values)) for values in regular(model)["values"]) == 6
    assert_table_is_truth(model, model.transform(train, "bin"), model.transform(train), train["y"])
    renamed = test.assign(x=test["x"].mask(test.index % 2 == 0, "new"))
    excess = (renamed["x"].str.len() != 6).mean() - train["x"].map(
        train["x"].value_counts() < 10
    ).mean()
    assert model.evaluate(renamed).summary()["unseen_share"][0] == pytest.approx(excess, abs=0.002)


def test_towns_near_the_least_size_raise_no_false_alarm():
    random = np.random.default_rng(0)
    town = random.integers(0, 2000, 32_000)
    y = (random.random(len(town)) < np.where(town % 2, 0.1, 0.7)).astype(int)
    frame = pd.DataFrame({"x": town.astype(str), "y": y})
    model = ws.fit(frame[:16_000], "y", variables={"x": {"type": "category"}})
    evaluation = model.evaluate(frame[16_000:])
    assert evaluation.summary()["unseen_share"][0] > 0.05
    assert evaluation.breaches() == []


def test_what_was_pooled_is_told_everywhere(tmp_path):
    frame = pd.concat(
        [levels([0.05] * 50, 100), levels([0.5] * 3, 2).replace("d", "e", regex=True)]
    )
    model = ws.fit(frame, "y")
    assert "3 categories (0.1% of rows) for under 10 rows each" in note(model)
    assert "50 categories (99.9% of rows) for bad rates that differ" in note(model)
    assert "constant" not in note(model)
    steps = model.explain("x")[["action", "rule", "left_count"]].values.tolist()
    assert steps == [["pool", "few_rows", 6], ["pool", "noise", 5000]]
    model.save(tmp_path / "model")
    assert ws.load(tmp_path / "model").explain("x").equals(model.explain("x"))
    assert "First pooled as other: 3 categories" in (tmp_path / "model/report.html").read_text()


@pytest.mark.parametrize("option", [{"rare_share": 0.01}, {"unseen": "neutral"}])
def test_these_options_list_every_category(option):
    frame = towns(2000, 1)
    model = ws.fit(frame, "y", **option)
    listed = {name for values in regular(model)["values"] for name in json.loads(values)}
    assert listed == set(frame["x"])
    assert model.table()["kind"].iloc[-1] == "unseen"


def test_a_real_category_called_other_keeps_its_own_label():
    x, y = ["other"] * 500 + ["rare"], [0, 0, 0, 1] * 125 + [1]
    assert regular(fit_one(x, y, min_share=0, allow_pure=True))["label"].tolist() == [
        '"other"',
        "other",
    ]
    assert regular(fit_one(x[:-1], y[:-1]))["label"].tolist() == ["other"]


def test_a_grade_that_training_lacks_joins_its_riskier_neighbour():
    frame = levels([0.05, 0.1, 0.3, 0.5], 400).replace({"d0": "B", "d1": "C", "d2": "E", "d3": "F"})
    model = fit_one(frame["x"], frame["y"], order=list("ABCDEFG"))
    assert regular(model)["label"].tolist() == ["A, B", "C", "D, E", "F, G"]
    woes = model.transform(pd.DataFrame({"x": ["F", "G"]}))["x_woe"]
    assert woes[1] == woes[0] < 0
