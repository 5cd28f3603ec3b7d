import numpy as np
import pandas as pd
import pytest

import woe_spark as ws
from tests.fitting.test_counts import scans  # noqa: F401
from tests.helpers import as_csv, cuts, note, write_parquet

DATED = {"target": "default", "period": "applied", "special": [-1]}


@pytest.fixture(scope="module")
def turning():
    """In March, the risk above 60 drops under that of the middle, and `flip` turns round."""
    random, size = np.random.default_rng(0), 60_000
    x, flip, month = (random.integers(0, top, size) for top in (90, 2, 6))
    rate = np.select([x <= 30, x <= 60, month == 2], [0.05, 0.25, 0.15], 0.4)
    rate = rate + np.where(month == 2, -0.04, 0.04) * (2 * flip - 1)
    when = pd.to_datetime([f"2024-{m + 1}-15" for m in range(6)])[month]
    return pd.DataFrame({"x": x, "flip": flip, "when": when, "y": random.random(size) < rate})


@pytest.mark.parametrize(
    "options",
    [{}, {"preset": "scorecard"}, {"method": "tree"}, {"classic": True}, {"closed": "left"}],
)
@pytest.mark.parametrize(("unit", "code"), [("month", "M"), ("quarter", "Q"), ("year", "Y")])
def test_every_bin_over_time_is_the_truth(loans, options, unit, code):
    model = ws.fit(loans, **DATED, **options, period_unit=unit)
    bins = model.transform(loans, "bin")
    periods = loans["applied"].dt.to_period(code).astype(str).str.replace("Q", "-Q")
    for name in model.variables:
        expected = loans["default"].groupby([periods, bins[f"{name}_bin"]]).agg(["size", "sum"])
        table = model.table(name, by_period=True).query("count > 0").set_index(["period", "bin"])
        assert table.index.tolist() == expected.index.tolist()
        assert table[["count", "bad"]].to_numpy().tolist() == expected.to_numpy().tolist()


def test_periods_take_one_more_scan_and_leave_the_bins_alone(loans, scans):  # noqa: F811
    plain = ws.fit(loans, "default", exclude="applied", special=[-1])
    before = len(scans)
    assert as_csv(ws.fit(loans, **DATED)) == as_csv(plain)
    assert len(scans) == 2 * before + 1


@pytest.mark.parametrize("method", ["chimerge", "tree", "optimal"])
def test_stable_rules_out_the_cut_that_a_period_reverses(turning, method):
    options = {"target": "y", "period": "when", "method": method, "max_bins": 3}
    free = ws.fit(turning, **options)
    assert np.floor(cuts(free)).tolist() == [30, 60]
    assert "bins 2 and 3 reverse their order in 2024-03" in note(free)
    held = ws.fit(turning, **options, stable=True)
    assert 60 not in np.floor(cuts(held))
    assert 30 in np.floor(cuts(held))
    assert "2024-03" in held.explain("x").query("rule == 'stable'")["period"].tolist()
    assert cuts(held, "flip") == []
    assert "no cut holds over time" in note(held, "flip")
    assert as_csv(free.adjust("x", stable=True).adjust("flip", stable=True)) == as_csv(held)


def test_periods_are_saved_and_follow_edits(loans, tmp_path):
    model = ws.fit(loans, **DATED)
    model.save(tmp_path / "m")
    loaded = ws.load(tmp_path / "m")
    pd.testing.assert_frame_equal(loaded.table(by_period=True), model.table(by_period=True))
    assert len(pd.read_csv(tmp_path / "m" / "periods.csv")) == len(model.table(by_period=True))
    edited = loaded.adjust("income", merge=[1, 2]).adjust("purpose", move={"car": 2})
    for name in ("income", "purpose"):
        totals = edited.table(name, by_period=True).groupby("bin")["count"].sum()
        assert totals.tolist() == edited.table(name)["count"].tolist()


def test_a_cut_that_was_not_counted_by_period_says_so_and_rows_mend_it(loans):
    model = ws.fit(loans, **DATED)
    assert "not known over time" in note(model.adjust("income", cuts=[40_200]), "income")
    mended = model.adjust("income", cuts=[40_200], data=loans).table("income", by_period=True)
    assert mended.query("bin == 1")["count"].sum() == (loans["income"] <= 40_200).sum()


def test_counts_of_two_years_add_up_by_period(turning):
    early = turning["when"].dt.month < 3
    one, two = (ws.count(turning[side], "y", period="when") for side in (early, ~early))
    added, whole = ws.fit(one + two, stable=True), ws.fit(turning, "y", period="when", stable=True)
    pd.testing.assert_frame_equal(added.table(by_period=True), whole.table(by_period=True))


def test_vintages_and_rows_with_no_period(turning):
    frame = turning.assign(when=(202400 + turning["when"].dt.month).mask(turning.index < 100))
    table = ws.fit(frame, "y", period="when", period_unit="quarter").table("x", by_period=True)
    assert table["period"].unique().tolist() == ["2024-Q1", "2024-Q2", "missing"]
    assert table["count"].sum() == len(frame)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stable": True}, "needs period"),
        ({"period": "wen"}, "'when'"),
        ({"period": "y"}, "period"),
        ({"period": "x", "period_unit": "year"}, "needs dates or months"),
    ],
)
def test_bad_periods_name_their_cause(turning, options, message):
    with pytest.raises(ws.InputError, match=message):
        ws.fit(turning, "y", **options)


def test_each_engine_counts_periods_as_pandas_does(each_engine, loans, tmp_path):
    options = DATED | {"preset": "scorecard", "stable": True}
    found = ws.fit(write_parquet(loans, tmp_path / "rows", files=3), **options)
    expected = ws.fit(loans, **options).table(by_period=True)
    pd.testing.assert_frame_equal(found.table(by_period=True), expected)
