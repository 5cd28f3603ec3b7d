"""The history, the draft and the views, with no browser."""

import json

import numpy as np
import pandas as pd
import pytest

import woe_spark as ws
from tests.formats.test_versions import VERSION_1
from tests.helpers import awkward_model, fit_one
from woe_spark.editor import pages, workspace
from woe_spark.editor.edits import Request


def do(space, action, variable="age", **more):
    space.change(lambda history: history.do(Request(do=action, variable=variable, **more)))


def test_every_handle_and_member_of_awkward_bins_works(workspace_for):
    model = awkward_model()[0]
    space = workspace_for(model=model)
    for name in model.variables:
        view = json.loads(json.dumps(pages.whole_page(space, name), allow_nan=False))["variable"]
        requests = [edge["request"] for edge in view["edges"][:3] + view["edges"][-2:]]
        requests += [
            {"do": "move", "members": [m["key"]], "bins": [1]} for m in view["members"][-3:]
        ]
        requests.append({"do": "rebin", "rules": {"method": view["rules"][0]["value"]}})
        for request in requests:
            history = space.history.copy()
            history.do(Request(variable=name, **request))
            assert len(history.now.model.adjustments) == len(model.adjustments) + 1


def test_members_have_their_own_counts(workspace_for, loans):
    members = pages.whole_page(workspace_for(), "housing")["variable"]["members"]
    expected = loans.groupby(loans["housing"].fillna("missing"))["default"].agg(["size", "mean"])
    found = pd.DataFrame(members).set_index("label").loc[expected.index, ["count", "bad_rate"]]
    np.testing.assert_allclose(found, expected)


def test_a_model_of_the_first_format_can_be_edited(workspace_for):
    for folder in VERSION_1.glob("*/counts.parquet"):
        if (folder.parent / "model.json").exists():
            space = workspace_for(model=(model := ws.load(folder.parent)))
            for name in [*model.variables, *model.dropped]:
                assert pages.whole_page(space, name)["variable"]["fine"]


def test_a_cut_inside_a_cell_is_refused_with_the_nearest_that_are_not(workspace_for):
    space = workspace_for(model=fit_one(np.random.default_rng(0).uniform(1000, 2000, 20_000)))
    with pytest.raises(ws.InputError, match="nearest exact cut is 1500 or 1501"):
        do(space, "split", "x", text="1500.5")
    do(space, "split", "x", text="1501")


def test_an_edit_that_the_draft_cannot_hold_is_not_made(workspace_for, monkeypatch):
    space = workspace_for()

    def full(file, content):
        raise OSError("no space left")

    monkeypatch.setattr(workspace, "replace_file", full)
    with pytest.raises(OSError, match="no space"):
        do(space, "split", text="71")
    assert (space.version, space.history.changed) == (0, [])


def test_its_own_save_may_be_replaced_but_no_other(workspace_for, model, tmp_path):
    space = workspace_for()
    do(space, "split", text="71")
    space.save({"age": "first"})
    do(space, "drop", "income")
    workspace_for().save({"income": "second"})
    saved = ws.load(tmp_path / "edited")
    assert (saved.adjustments[0]["reason"], saved.dropped) == ("first", {"income": "second"})
    model.save(tmp_path / "edited", overwrite=True)
    with pytest.raises(ws.InputError, match="use --overwrite"):
        space.save({"income": "third"})
    assert workspace_for(overwrite=True).reasons == {"age": "first", "income": "third"}


def test_a_draft_that_does_not_fit_is_kept_and_named(workspace_for, model, tmp_path):
    do(workspace_for(), "split", text="71")
    with pytest.raises(ws.InputError, match="unsaved edits of another model"):
        workspace_for(model=model.adjust("age", max_bins=2))
    (draft,) = tmp_path.iterdir()
    draft.write_bytes(draft.read_bytes()[:-5])
    with pytest.raises(ws.InputError, match=f"{draft.name} is damaged"):
        workspace_for()


def test_the_last_variable_stays(workspace_for):
    with pytest.raises(ws.InputError, match="at least one variable"):
        do(workspace_for(model=fit_one([1, 2, 3, 4])), "drop", "x")
