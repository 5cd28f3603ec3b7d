import numpy as np
import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import LOANS, as_pandas, awkward_model, fit_one


@pytest.fixture(scope="module")
def model(loans):
    return ws.fit(loans[:8000], **LOANS)


def assert_same_tables(model, frame):
    evaluation = model.evaluate(frame)
    found = evaluation.table()
    assert found["woe"].equals(found["observed_woe"])
    pd.testing.assert_frame_equal(found.assign(woe=found.pop("train_woe")), model.table())
    summaries = [
        s.set_index("variable").sort_index() for s in (evaluation.summary(), model.summary())
    ]
    shared = summaries[1].columns.drop("note")
    pd.testing.assert_frame_equal(summaries[0][shared], summaries[1][shared])
    if not evaluation.rows["left_out"]:
        assert summaries[0][["psi", "unseen_share"]].abs().max().max() < 1e-12


def test_the_training_rows_give_the_training_tables(loans):
    model, rows = awkward_model()
    assert_same_tables(model, as_pandas(rows[:-1]))
    frame = loans.assign(
        default=(loans["default"] + 2 * (loans["age"] > 60)).mask(loans.index < 99)
    )
    assert_same_tables(ws.fit(frame, **LOANS, bad=1, good=0, weight="amount"), frame)
    assert_same_tables(ws.fit(frame, **LOANS, bad=[1, 3], multiclass=True), frame)


def test_each_segment_equals_its_own_evaluation(model, loans):
    test = loans[8000:]
    evaluation = model.evaluate(test, by="applied")
    assert evaluation.segments[:2] == ["2024-01", "2024-02"]
    march = evaluation.table().query("segment == '2025-03'").drop(columns="segment")
    alone = model.evaluate(test[test["applied"].dt.strftime("%Y-%m") == "2025-03"]).table()
    pd.testing.assert_frame_equal(march.reset_index(drop=True), alone)
    pd.testing.assert_frame_equal(evaluation.table(overall=True), model.evaluate(test).table())
    assert model.evaluate(test, by="housing").segments == [
        "family",
        "mortgage",
        "own",
        "rent",
        None,
    ]


def test_psi_and_unseen_share_by_hand():
    model = fit_one(list("aabb"))
    (row,) = model.evaluate(pd.DataFrame({"x": ["a", "a", "a", "c"]})).summary().itertuples()
    psi = (
        0.25 * np.log(1.5) + (1e-4 - 0.5) * np.log(1e-4 / 0.5) + (0.25 - 1e-4) * np.log(0.25 / 1e-4)
    )
    assert (row.psi, row.unseen_share) == pytest.approx((psi, 0.25))
    joined = fit_one(list("aabb"), unseen="worst").evaluate(pd.DataFrame({"x": ["a", "c"]}))
    assert joined.summary()["unseen_share"][0] == 0.5


def test_months_with_no_labels_yet_still_get_a_psi(model, loans):
    recent = loans["applied"] >= "2025-12-01"
    summary = model.evaluate(
        loans.assign(default=loans["default"].mask(recent)), by="applied"
    ).summary()
    last = summary.query("segment == '2025-12'")
    assert (last["rows"] == recent.sum()).all()
    assert last["iv"].isna().all()
    assert last["psi"].notna().all()
    assert "iv" not in model.evaluate(loans, labels=False).summary()


def test_a_reversal_gives_a_negative_gini(model, loans):
    summary = model.evaluate(loans.assign(default=1 - loans["default"])).summary()
    assert summary["gini"].iloc[0] < -0.2


def test_bad_input_is_refused(model, loans):
    with pytest.raises(ws.InputError, match="over 500 segments"):
        model.evaluate(loans, by="income")
    with pytest.raises(ws.InputError, match="has the labels '0', '1', '2'"):
        model.evaluate(loans.assign(default=loans["default"] + 1))
    with pytest.raises(ws.InputError, match="has no rows"):
        model.evaluate(loans[:0])
    words = fit_one([1, 2], ["no", "yes"], {"bad": "yes"})
    with pytest.raises(ws.InputError, match="'maybe'"):
        words.evaluate(pd.DataFrame({"x": [1, 2], "y": ["maybe", "yes"]}))
