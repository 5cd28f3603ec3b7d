"""Next year's fit on this year's bins, and what changed."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import LOANS, as_csv, as_pandas, assert_table_is_truth, awkward_model, fit_one
from woe_spark.cli.demo import make_loans


@pytest.fixture(scope="module")
def old(loans):
    model = ws.fit(loans, **LOANS, preset="scorecard").adjust("income", move={None: 1})
    return model.adjust("age", woe={1: 0.3}, reason="policy").select(min_iv=0.02)


@pytest.fixture(scope="module")
def later():
    rows = make_loans(9000, seed=2)
    return rows.assign(purpose=rows["purpose"].mask(rows.index < 200, "solar"))


def test_a_refit_keeps_bins_overrides_and_log(old, later):
    new = ws.fit(later, "default", bins=old)
    assert (new.variables, new.adjustments) == (old.variables, old.adjustments)
    pd.testing.assert_frame_equal(new.transform(later, "bin"), old.transform(later, "bin"))
    assert_table_is_truth(new, new.transform(later, "bin"), new.transform(later), later["default"])
    assert new.table("age")["woe"][0] == 0.3
    assert new.table("age")["woe"][1] != old.table("age")["woe"][1]


def test_a_refit_on_the_same_rows_is_the_same_model():
    model, rows = awkward_model()
    assert as_csv(ws.fit(as_pandas(rows[:-1]), "y", bins=model)) == as_csv(model)


def test_an_override_follows_the_sign(old, later):
    sign = {"bad_over_good": "good_over_bad", "good_over_bad": "bad_over_good"}[old.fitted.woe_sign]
    assert ws.fit(later, "default", bins=old, woe_sign=sign).table("age")["woe"][0] == -0.3


def test_new_columns_are_binned_afresh(old, later):
    new = ws.fit(later, "default", bins=old, columns=["age", "amount"])
    assert new.table("age")["label"].equals(old.table("age")["label"])
    assert len(new.table("amount")) > 2


@pytest.mark.parametrize(
    ("bins", "message"),
    [(3, "should be a model"), ({"age": "x"}, "'age'"), ({"agee": [30]}, "agee")],
)
def test_bad_bins_name_their_cause(later, bins, message):
    with pytest.raises(ws.InputError, match=message):
        ws.fit(later, "default", bins=bins)


def test_compare_says_what_changed(old, later):
    new = old.adjust("bureau_score", merge=[1, 2]).adjust("age", woe={1: 0.5}, reason="policy")
    new = new.restore("amount")
    changes = ws.compare(old, new).summary().set_index("variable")["change"]
    assert changes[changes != "same"].to_dict() == {
        "amount": "added",
        "bureau_score": "bins",
        "age": "woe",
    }
    comparison = ws.compare(old, new, later)
    assert comparison.table("age")["woe_shift"][0] == pytest.approx(0.2)
    assert comparison.table("bureau_score")["change"].value_counts()[
        ["removed", "added"]
    ].tolist() == [2, 1]
    for side, model in (("old", old), ("new", new)):
        expected = model.evaluate(later).summary().set_index("variable")["gini"]
        found = comparison.summary().set_index("variable")[f"{side}_gini"]
        np.testing.assert_allclose(found[expected.index], expected)


def test_users_text_stays_text_in_the_comparison(tmp_path):
    old = fit_one(["<script>x", "=1+1"] * 50, [0, 0, 1, 1] * 25, groups=[["<script>x"], ["=1+1"]])
    comparison = ws.compare(old, old.adjust("x", merge=[1, 2]))
    comparison.report(tmp_path / "c.html")
    comparison.report(tmp_path / "c.xlsx")
    page = (tmp_path / "c.html").read_text()
    assert "&lt;script&gt;x" in page
    assert "<script>x" not in page
    cells = [cell for line in openpyxl.load_workbook(tmp_path / "c.xlsx")["Bins"] for cell in line]
    assert [cell.data_type for cell in cells if "=1+1" in str(cell.value)] == ["s", "s"]


def test_refit_and_compare_from_the_command_line(old, later, cli, tmp_path):
    old.save(tmp_path / "old")
    later.to_parquet(tmp_path / "rows.parquet")
    cli("fit --input @/rows.parquet --target default --bins @/old --output @/new --engine local")
    assert as_csv(ws.load(tmp_path / "new")) == as_csv(ws.fit(later, "default", bins=old))
    assert "bureau_score" in cli("compare @/old @/new")
    cli("compare @/old @/new --input @/rows.parquet --output @/changes --engine local")
    assert "new_gini" in pd.read_csv(tmp_path / "changes" / "summary.csv")
    assert (tmp_path / "changes" / "report.html").exists()
    (tmp_path / "bins.toml").write_text(old.settings())
    cli("fit --input @/rows.parquet --config @/bins.toml --output @/again --engine local")
    assert as_csv(ws.load(tmp_path / "again")) == as_csv(ws.load(tmp_path / "new"))
    (tmp_path / "toad.json").write_text(json.dumps({"age": [30, 40]}))
    cli(
        "fit --input @/rows.parquet --target default --bins @/toad.json --output @/t --engine local"
    )
    assert ws.load(tmp_path / "t").table()["label"][1] == "[30, 40)"
