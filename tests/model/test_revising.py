import numpy as np
import pytest

import woe_spark as ws
from tests.helpers import LOANS, cuts, fit_one, note, regular


@pytest.fixture(scope="module")
def model(loans):
    return ws.fit(loans, **LOANS)


def test_adjust_changes_one_variable_and_logs_it(model):
    adjusted = model.adjust("age", cuts=[25, 35], reason="policy")
    assert cuts(adjusted, "age") == [25, 35] != cuts(model, "age")
    others = [
        m.table().query("variable != 'age'").reset_index(drop=True) for m in (model, adjusted)
    ]
    assert others[0].equals(others[1])
    (entry,) = adjusted.adjustments
    assert (entry["variable"], entry["reason"], entry["options"]) == (
        "age",
        "policy",
        {"cuts": [25, 35]},
    )
    assert [entry["iv_before"], entry["iv_after"]] == pytest.approx(
        [m.table("age")["iv"].sum() for m in (model, adjusted)]
    )
    assert (model.adjustments, adjusted.hash == model.hash) == ([], False)


def test_adjustments_build_on_each_other(model):
    by_hand = model.adjust("bureau_score", max_bins=3).adjust("bureau_score", cuts=[600])
    assert by_hand.table("bureau_score")["label"].tolist() == [
        "(-inf, 600]",
        "(600, inf]",
        "special -1",
        "missing",
    ]
    assert cuts(by_hand.adjust("bureau_score", missing="worst"), "bureau_score") == [600]
    assert (
        len(regular(by_hand.adjust("bureau_score", method="tree", max_bins=4), "bureau_score")) == 4
    )
    with pytest.raises(ws.InputError, match="width cannot honour monotonic"):
        model.adjust("age", method="width", monotonic="auto")


def test_a_cut_inside_a_cell_needs_the_training_rows(loans):
    frame = loans[["default"]].assign(x=np.random.default_rng(0).uniform(100, 999, len(loans)))
    model = ws.fit(frame, "default")
    with pytest.raises(ws.InputError, match="data="):
        model.adjust("x", cuts=[500.5])
    adjusted = model.adjust("x", cuts=[500.5], data=frame)
    assert regular(adjusted)["count"].iloc[0] == (frame["x"] <= 500.5).sum()
    with pytest.raises(ws.InputError, match="should be the training rows"):
        model.adjust("x", cuts=[500.5], data=frame[:5000])


def test_explain_lists_each_merge_with_its_rule_and_score():
    x, y = (
        np.repeat([1, 2, 3, 4], [1, 20, 20, 20]),
        [0] + [1] * 2 + [0] * 18 + [1] * 3 + [0] * 17 + [1] * 15 + [0] * 5,
    )
    steps = fit_one(x, y, max_bins=2).explain("x")
    assert steps[["action", "rule", "left", "right"]].values.tolist() == [
        ["merge", "size", "(-inf, 1]", "(1, 2]"],
        ["merge", "count", "(-inf, 2]", "(2, 3]"],
    ]
    assert steps["score"][1] == pytest.approx(41 * (19 * 3 - 2 * 17) ** 2 / (21 * 20 * 36 * 5))


@pytest.mark.parametrize("method", ["tree", "optimal"])
def test_explain_lists_each_split(loans, method):
    model = ws.fit(loans, **LOANS, method=method)
    assert sorted(model.explain("age")["cut"]) == cuts(model, "age")
    assert len(model.explain("purpose")) == len(regular(model, "purpose")) - 1


def test_select_records_why(model, loans):
    shifted = loans.assign(age=loans["age"] + 15)
    names = [name for name in model.variables if name != "income"]
    chosen = model.select(min_iv=0.04, names=names, max_psi=0.25, data=shifted)
    assert chosen.dropped["income"] == "not among the names chosen"
    assert chosen.dropped["amount"].endswith("is under 0.04")
    assert note(chosen, "age").startswith("dropped: PSI")
    assert list(chosen.transform(loans, keep=[])) == [
        f"{n}_woe" for n in model.variables if n not in chosen.dropped
    ]
    for options, message in (
        ({"names": ["agee"]}, "did you mean"),
        ({"max_psi": 1}, "data"),
        ({"min_iv": 9}, "every"),
    ):
        with pytest.raises(ws.InputError, match=message):
            model.select(**options)


def test_transform_keeps_the_index_and_refuses_a_clash(model, loans):
    rows = loans[:3].set_axis([7, 7, 2])
    assert model.transform(rows, keep=["age"]).index.tolist() == [7, 7, 2]
    assert len(model.transform(loans[:0], "label")) == 0
    with pytest.raises(ws.InputError, match="'age_woe' already exists"):
        model.transform(model.transform(rows))
    with pytest.raises(ws.InputError, match="unknown column 'age'; did you mean 'ages'"):
        model.transform(rows.rename(columns={"age": "ages"}))
