import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import woe_spark as ws
from tests.helpers import (
    LOANS,
    as_csv,
    as_pandas,
    assert_table_is_truth,
    awkward_model,
    cuts,
    regular,
)

MEMBERS = ["lower", "upper", "values", "count", "woe"]


@pytest.fixture(scope="module")
def model(loans):
    return ws.fit(loans, **LOANS, variables={"age": {"cuts": [25, 35, 45, 55]}})


def bins_of(model, name):
    return model.table(name)[MEMBERS].astype(str).to_numpy().tolist()


def test_merge_and_split_touch_only_their_bins(model):
    pinned = model.adjust("age", woe={5: -0.5}, reason="policy")
    merged = pinned.adjust("age", merge=[2, 3])
    assert cuts(merged, "age") == [25, 45, 55]
    assert merged.table("age")["woe"][3] == -0.5
    assert bins_of(merged.adjust("age", split=35), "age") == bins_of(pinned, "age")


def test_missing_values_codes_and_categories_join_a_bin_and_leave_it(model, loans):
    moved = model.adjust("bureau_score", move={-1: 2, None: 3}).adjust("housing", move={None: 1})
    rows = moved.transform(loans.assign(bureau_score=[-1, None] * 6000, housing=None), "bin")
    assert rows["bureau_score_bin"][:2].tolist() == [2, 3]
    assert set(rows["housing_bin"]) == {1}
    back = moved.adjust("bureau_score", move={-1: None, None: None})
    assert bins_of(back, "bureau_score") == bins_of(model, "bureau_score")


def test_an_override_is_applied_and_iv_stays_on_what_was_observed(model, loans):
    changed = model.adjust("age", woe={1: 0.25}, reason="policy", author="risk")
    before, after = model.table("age"), changed.table("age")
    assert after["observed_woe"].tolist() == before["woe"].tolist()
    assert after["iv"].tolist() == before["iv"].tolist()
    assert set(changed.transform(loans)["age_woe"][loans["age"] <= 25]) == {0.25}
    assert changed.evaluate(loans).table("age")["count"].tolist() == before["count"].tolist()
    (entry,) = changed.adjustments
    assert (entry["author"], entry["reason"]) == ("risk", "policy")
    assert abs(pd.Timestamp(entry["time"]) - pd.Timestamp.now("UTC")) < pd.Timedelta("1h")
    assert as_csv(changed.adjust("age", woe={1: None}, reason="lifted")) == as_csv(model)


def test_the_same_edit_has_the_same_hash_whoever_makes_it(model):
    assert len({model.adjust("age", merge=[1, 2], author=name).hash for name in "ab"}) == 1


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("age", {"merge": [1, 3]}, r"not neighbours.*merge=\[1, 2, 3\]"),
        ("age", {"merge": [2]}, "two or more"),
        ("age", {"merge": [0, 1]}, "no bin 0; its bins are 1 to 7"),
        ("age", {"merge": [1.5, 2]}, "no bin 1.5"),
        ("age", {"split": 35}, "already a cut"),
        ("age", {"split": 500}, "no training row"),
        ("age", {"split": "old"}, "finite number"),
        ("age", {"split": float("nan")}, "finite number"),
        ("age", {"move": {-77: 1}}, "declare it with special"),
        ("age", {"move": [None, 1]}, "such as move="),
        ("age", {"woe": {1: 0.5}}, "reason"),
        ("age", {"woe": {1: float("inf")}, "reason": "r"}, "finite"),
        ("age", {"merge": [1, 2], "split": 30}, "one"),
        ("age", {"merge": [1, 2], "max_bins": 3}, "max_bins may renumber"),
        ("purpose", {"move": {"cra": 1}}, "'car'"),
        ("housing", {"split": ["rent", "own"]}, "use move"),
        ("online", {"split": [True]}, "whole bin"),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(model, name, edit, message):
    before = as_csv(model)
    with pytest.raises(ws.InputError, match=message):
        model.adjust(name, **edit)
    assert (as_csv(model), model.adjustments) == (before, [])


def test_a_split_inside_a_cell_asks_for_rows(loans):
    frame = loans.assign(income=loans["income"] + np.random.default_rng(0).random(len(loans)))
    model, cut = ws.fit(frame, **LOANS), np.nanmedian(frame["income"])
    counted = model.counts.variables["income"].cells
    inside = float(
        ((counted.low + counted.high) / 2)[(counted.low < counted.high) & (counted.low > cut)][0]
    )
    with pytest.raises(ws.InputError, match="data="):
        model.adjust("income", split=inside)
    table = regular(model.adjust("income", split=inside, data=frame), "income")
    assert table["count"][table["upper"] <= inside].sum() == (frame["income"] <= inside).sum()


def edits(model, name):
    numbers = st.integers(1, len(model.table(name)))
    values = st.sampled_from(
        [*"abcdefg", "rare 1"] if name != "x" else [-9, -8, -1, 0, 7, 12.5, 30]
    )
    return st.one_of(
        st.fixed_dictionaries({"merge": st.lists(numbers, min_size=2, max_size=3)}),
        st.fixed_dictionaries({"split": values}),
        st.fixed_dictionaries(
            {
                "move": st.dictionaries(
                    values | st.none(), numbers | st.none(), min_size=1, max_size=2
                )
            }
        ),
        st.fixed_dictionaries(
            {"woe": st.dictionaries(numbers, st.floats(-3, 3), min_size=1, max_size=1)}
        ),
    )


@settings(max_examples=max(150, settings().max_examples))
@given(
    st.data(),
    st.fixed_dictionaries(
        {
            "closed": st.sampled_from(["left", "right"]),
            "missing": st.sampled_from(["separate", "nearest", "worst_woe"]),
            "merge_special": st.booleans(),
            "special": st.sampled_from([[-1], {"no hit": [-9, -8]}, [-1, "g"]]),
            "unseen": st.sampled_from([None, "worst", "error"]),
        }
    ),
)
def test_random_edits_keep_the_table_true_and_settings_give_it_again(data, options):
    random, size = np.random.default_rng(0), 800
    x = random.choice([-9, -8, -1, np.nan, *range(40)], size)
    c = random.choice([*"abcdefg", None], size)
    frame = pd.DataFrame(
        {
            "x": x,
            "c": c,
            "p": np.where(np.arange(size) < 12, [f"rare {i % 4}" for i in range(size)], c),
        }
    )
    frame["y"] = (random.random(size) < 0.1 + np.nan_to_num(x).clip(0) / 80 + (c == "a") / 4) * 1
    model = ws.fit(frame, "y", **{key: value for key, value in options.items() if value})
    for _ in range(6):
        name = data.draw(st.sampled_from(model.variables))
        edit, before = data.draw(edits(model, name)), model
        try:
            model = model.adjust(name, **edit, reason="trial")
        except ws.InputError:
            continue
        if "merge" in edit or "woe" in edit:
            named = edit.get("merge") or edit["woe"]
            table = before.table(name)
            follows_worst = table["values"].str.contains("null") & (
                options["missing"] == "worst_woe"
            )
            left = table[~table["bin"].isin(list(named)) & ~follows_worst]
            assert all(
                row in bins_of(model, name) for row in left[MEMBERS].astype(str).to_numpy().tolist()
            ), named
    assert_table_is_truth(model, model.transform(frame, "bin"), model.transform(frame), frame["y"])
    assert as_csv(ws.fit(frame, **tomllib.loads(model.settings()))) == as_csv(model)


def test_settings_give_awkward_bins_again():
    model, rows = awkward_model()
    again = ws.fit(as_pandas(rows[:-1]), **tomllib.loads(model.settings()))
    assert as_csv(again) == as_csv(model)
    pd.testing.assert_frame_equal(
        again.transform(as_pandas(rows)), model.transform(as_pandas(rows))
    )


def test_fine_bins_add_up_to_the_bins_that_they_are_in(model):
    edited = model.adjust("bureau_score", move={-1: 1}).adjust("housing", move={None: 2})
    for each in (edited, awkward_model()[0]):
        fine = each.table(fine=True).groupby(["variable", "bin"])[["count", "bad"]].sum()
        table = each.table().set_index(["variable", "bin"])[["count", "bad"]]
        assert fine.query("count > 0").equals(table.query("count > 0").sort_index())
    fine = model.table("income", fine=True)
    assert 18 <= len(fine) <= 26
    cut = next(upper for upper in fine["upper"] if upper not in cuts(model, "income"))
    assert cut in cuts(model.adjust("income", split=cut), "income")


def test_restore_brings_back_hand_work_after_a_save(model, tmp_path):
    edited = model.adjust("amount", merge=[1, 2]).adjust("amount", woe={1: 0.1}, reason="policy")
    edited.select(min_iv=0.1).save(tmp_path / "m")
    restored = ws.load(tmp_path / "m").restore("amount")
    assert bins_of(restored, "amount") == bins_of(edited, "amount")
    assert "dropped" not in restored.summary().set_index("variable").loc["amount", "note"]
    with pytest.raises(ws.InputError, match="amount"):
        restored.restore("amount")
