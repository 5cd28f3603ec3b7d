"""A setting takes effect, or its caller is told."""

import math
import warnings

import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import LOANS, as_csv, cuts, fit_one


@pytest.fixture(scope="module")
def model(loans):
    return ws.fit(loans, **LOANS)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, rows: m.select(min_iv=0.02, banana=1), "unknown option 'banana'"),
        (lambda m, rows: m.select(min_iv=math.nan), "min_iv"),
        (lambda m, rows: m.select(min_iv=0.02, by="applied"), "by is for measuring PSI"),
        (lambda m, rows: m.select(min_iv=0.02, where="age > 1"), "where needs data"),
        (lambda m, rows: m.adjust("age", max_bins=2, where="age > 1"), "needs data="),
        (lambda m, rows: m.adjust("age", banana=1), "unknown option 'banana'"),
        (lambda m, rows: m.transform(rows, banana=1), "unknown option 'banana'"),
        (lambda m, rows: m.evaluate(rows, banana=1), "unknown option 'banana'"),
        (lambda m, rows: ws.fit(m.counts, banana=1), "unknown option 'banana'"),
        (lambda m, rows: ws.count(rows, **LOANS, banana=1), "unknown option 'banana'"),
    ],
)
def test_every_call_refuses_what_it_cannot_use(model, loans, call, message):
    with pytest.raises(ws.InputError, match=message):
        call(model, loans)


def test_new_cuts_stay_left_closed(model):
    adjusted = model.adjust("age", cuts=[30], closed="left").adjust("age", cuts=[25, 45])
    assert adjusted.table("age")["label"][1] == "[25, 45)"
    assert adjusted.adjust("age", max_bins=2).table("age")["label"][0].endswith(")")


def test_infinite_ends_are_no_cuts():
    assert cuts(fit_one([0, 2], cuts=[-math.inf, 1, math.inf])) == [1]
    with pytest.raises(ws.InputError, match="should rise"):
        fit_one([0, 2], cuts=[math.nan])


COUNTED = {"woe_sign": "bad_over_good", "max_bins": 3, "variables": {"age": {"cuts": [30.0]}}}


def test_the_options_of_a_count_are_the_defaults_of_its_fit(loans, tmp_path):
    ws.count(loans, **LOANS, **COUNTED).save(tmp_path / "counts")
    counts = ws.load_counts(tmp_path / "counts")
    assert ws.fit(counts).hash == ws.fit(loans, **LOANS, **COUNTED).hash
    changed = {"max_bins": 4, "variables": {"age": {"method": "tree"}}}
    assert as_csv(ws.fit(counts, **changed)) == as_csv(ws.fit(loans, **LOANS, **COUNTED | changed))


def test_a_sum_inherits_what_its_parts_agree_on(loans):
    first = ws.count(loans[:6000], **LOANS, **COUNTED)
    with pytest.warns(UserWarning, match="differ in 'max_bins'"):
        both = first + ws.count(loans[6000:], **LOANS, **COUNTED | {"max_bins": 4})
    assert as_csv(ws.fit(both)) == as_csv(ws.fit(loans, **LOANS, **COUNTED | {"max_bins": 5}))


def test_a_misspelt_label_is_refused(caplog):
    frame = pd.DataFrame({"x": range(6), "y": ["paid", "default", "writeoff"] * 2})
    with pytest.raises(ws.InputError, match=r"never has the label 'write-off'.*'writeoff'"):
        ws.fit(frame, "y", good="paid", bad=["default", "write-off"])
    ws.fit(frame, "y", good="paid", bad="default")
    assert "neither good nor bad: 'writeoff'" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variables": {"purpose": {"groups": [["car", "hom"]]}}}, "groups names 'hom'"),
        ({"columns": ["purpose"], "monotonic": "auto"}, "honour monotonic"),
        ({"columns": ["age"], "rare_share": 0.1}, "honour rare_share"),
        ({"columns": ["age"], "special": ["none"]}, "honour special"),
        ({"method": "tree", "n_buckets": 20}, "honour n_buckets"),
        ({"sep": ";"}, "sep has no effect"),
    ],
)
def test_a_setting_with_no_effect_is_named(loans, options, message):
    with pytest.warns(UserWarning, match=message):
        ws.fit(loans, **LOANS | options)


def test_settings_that_take_effect_are_quiet(loans):
    with warnings.catch_warnings(action="error"):
        counts = ws.count(loans, **LOANS, monotonic="auto", unseen="worst", n_buckets=50)
        assert ws.fit(counts, method="tree").fitted.options["n_buckets"] == 50
