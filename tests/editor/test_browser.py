"""Edit a model in Chromium as a modeller would, and find what the same edits give in Python."""

import tomllib

import pandas as pd
import pytest
from playwright.sync_api import expect

import woe_spark as ws
from tests.editor.conftest import HOSTILE, LONG_CODE, serving
from tests.helpers import cuts


class User:
    """Each action waits for its answer, as a person does."""

    def __init__(self, page):
        self.page = page

    def settle(self):
        self.page.wait_for_selector("body[aria-busy=false]")

    def click(self, label, role="button"):
        self.page.get_by_role(role, name=label, exact=True).click()
        self.settle()

    def tick(self, *labels):
        for label in labels:
            self.page.get_by_role("checkbox", name=label, exact=True).check()

    def type(self, label, text):
        self.page.get_by_label(label, exact=True).fill(text)
        self.press("Enter")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def tab_to(self, selector):
        for _ in range(80):
            if self.page.evaluate("(wanted) => document.activeElement.matches(wanted)", selector):
                return
            self.press("Tab")
        raise AssertionError(f"Tab never reaches {selector}")

    def save(self):
        self.click("Save…")
        for reason in self.page.get_by_placeholder("Why?").all():
            reason.fill(reason.get_attribute("aria-label"))
        self.click("Save")
        expect(self.page.locator("dialog h2")).to_have_text("Saved")

    @property
    def labels(self):
        return self.page.locator("#bins .label label > span:last-child").all_inner_texts()


@pytest.fixture
def user(browser, editor):
    page, complaints, requests = browser.new_page(viewport={"width": 1440, "height": 1000}), [], []
    page.set_default_timeout(10_000)
    page.on("console", lambda said: "status of 4" in said.text or complaints.append(said.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(editor.link)
    user = User(page)
    user.settle()
    yield user
    page.close()
    assert not complaints
    assert all(url.startswith("http://127.0.0.1:") for url in requests)


def labels(model, name):
    return model.table(name)["label"].tolist()


def fine_cuts(model, name):
    return model.table(name, fine=True).query("kind == 'interval'")["upper"].tolist()[:-1]


def assert_saved(tmp_path, expected):
    pd.testing.assert_frame_equal(ws.load(tmp_path / "edited").table(), expected.table())


def test_every_edit_by_mouse(user, model, folder, tmp_path, loans):
    page, before = user.page, {file: file.read_bytes() for file in folder.iterdir()}
    user.click("age")
    user.click(f"Merge bins 1 and 2 at {cuts(model, 'age')[0]:g}")
    expected = model.adjust("age", merge=[1, 2])
    assert user.labels == labels(expected, "age")
    ivs = [each.table("age")["iv"].sum() for each in (expected, model)]
    expect(page.locator("#iv")).to_have_text("IV{:.4f}was {:.4f}".format(*ivs))
    assert page.locator("#earlier .differs .label").all_inner_texts() == labels(model, "age")[:2]

    first, _, third = fine_cuts(expected, "age")[:3]
    user.click(f"Split at {first:g}")
    handle, goal = (page.locator(f"[data-key='edge {cut:g}']") for cut in (first, third))
    handle.drag_to(goal, force=True)
    user.settle()
    expected = expected.adjust("age", split=first).adjust("age", shift={1: third})
    assert user.labels == labels(expected, "age")
    user.type("Upper cut of bin 1", "22.5")
    user.type("New cut", "71")
    user.type("WOE of bin 2", "-0.125")
    expected = expected.adjust("age", shift={1: 22.5}).adjust("age", split=71)
    expected = expected.adjust("age", woe={2: -0.125}, reason="policy")

    user.click("bureau_score")
    user.tick("-1", "missing")
    page.get_by_label("Bin to move to").select_option("2")
    user.click("Move")
    user.tick("Tick bin 3", "Tick bin 4")
    user.click("Merge ticked bins")
    expected = expected.adjust("bureau_score", move={-1: 2, None: 2})
    expected = expected.adjust("bureau_score", merge=[3, 4])

    user.click("branch")
    user.tick(str(LONG_CODE + 3))
    page.get_by_label("Bin to move to").select_option("1")
    user.click("Move")
    expected = expected.adjust("branch", move={LONG_CODE + 3: 1})

    user.click("income")
    page.locator("[name=method]").select_option("quantile")
    expect(page.locator("[name=min_share]")).to_be_disabled()
    page.locator("[name=max_bins]").fill("14")
    user.click("Bin again")
    expected = expected.adjust("income", method="quantile", max_bins=14)
    finding = (
        expected.checks().query("variable == 'income' and check == 'alike_neighbours'").iloc[0]
    )
    user.click(f"Fix: {finding.message}")
    expected = expected.adjust("income", **finding.fix)
    expect(page.locator("#checks")).not_to_contain_text("only by chance")

    user.click("Keep amount", "checkbox")
    expected = expected.select(names=set(model.variables) - {"amount"})
    user.save()
    assert_saved(tmp_path, expected)
    saved = ws.load(tmp_path / "edited")
    assert [entry["options"] for entry in saved.adjustments[:7]] == [
        entry["options"] for entry in expected.adjustments[:7]
    ]
    assert all(entry["reason"] == f"Reason for {entry['variable']}" for entry in saved.adjustments)
    assert saved.dropped == {"amount": "Reason for amount"}
    with page.expect_download() as download:
        page.get_by_text("Download settings.toml").click()
    assert tomllib.loads(download.value.path().read_text()) == tomllib.loads(saved.settings())
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_by_keyboard_alone(user, model, tmp_path):
    user.press("/", *"age", "Enter")
    user.tab_to(".handle")
    user.press("ArrowRight", "Enter", "Shift+ArrowLeft")
    first, second = fine_cuts(model, "age")[:2]
    assert not {first, second} & set(cuts(model, "age"))
    expected = model.adjust("age", split=second).adjust("age", shift={1: first})
    assert user.labels == labels(expected, "age")
    user.press("Enter")
    assert user.labels == labels(model, "age")
    user.press("Control+z", "Control+z", "Control+Shift+z")
    user.tab_to("[aria-label='WOE of bin 1']")
    user.press(*"0.5", "Enter")
    user.tab_to("[data-key='member null']")
    user.press("Space", "Tab", "ArrowDown", "Tab", "Enter", "Control+s", *"why", "Enter")
    expect(user.page.locator("dialog h2")).to_have_text("Saved")
    expected = expected.adjust("age", woe={1: 0.5}, reason="why").adjust("age", move={None: 2})
    assert_saved(tmp_path, expected)


def test_categories_split_and_merge_in_the_chart(user, model):
    user.click(HOSTILE)
    expect(user.page.locator("h1")).to_have_text(HOSTILE)
    user.click("Merge bins 1 and 2")
    assert user.labels == labels(model.adjust(HOSTILE, merge=[1, 2]), HOSTILE)
    user.page.locator(".handle:not(.cut)").first.click()
    user.settle()
    assert len(user.labels) == len(labels(model, HOSTILE))
    user.save()
    assert not user.page.locator("img").count()


def test_the_list_sorts_searches_drops_and_restores(user, model):
    page, names = user.page, user.page.locator("#variables li:visible .name")
    assert names.all_text_contents() == model.summary()["variable"].tolist()
    user.click("Variable")
    assert names.all_text_contents()[1:4] == ["age", "amount", "branch"]
    page.get_by_label("Search variables").fill("IN")
    assert names.all_text_contents() == ["housing", "income", "online"]
    user.press("Enter", "ArrowDown")
    user.click("Drop")
    expect(page.locator("#variables .dropped")).to_contain_text("income")
    expect(page.get_by_label("New cut")).to_be_disabled()
    user.click("Restore")
    expect(page.get_by_role("button", name="Save…")).to_be_disabled()
    expect(page.locator(".series")).to_have_count(6)


def test_a_refusal_says_why_and_loses_nothing(user, model):
    user.click("age")
    user.type("New cut", "71")
    for text, why in (("71", "already a cut"), ("1,5", "not a number"), ("500", "no training row")):
        user.type("New cut", text)
        expect(user.page.locator("#refusal")).to_contain_text(why)
        expect(user.page.get_by_label("New cut")).to_have_value(text)
    assert user.labels == labels(model.adjust("age", split=71), "age")


def test_undo_redo_and_reset(user, model):
    user.click("age")
    user.type("New cut", "71")
    edited = user.labels
    user.click("income")
    user.type("New cut", "90000")
    user.click("Reset")
    assert user.labels == labels(model, "income")
    user.click("Undo")
    user.click("Reset all")
    expect(user.page.locator("#variables .changed")).to_have_count(0)
    for action in ("Undo", "Undo", "Undo", "Redo"):
        user.click(action)
    assert user.labels == edited


def test_work_survives_a_reload_and_a_restart(user, model, workspace_for, tmp_path):
    user.click("age")
    user.type("New cut", "71")
    user.type("New cut", "75")
    user.click("Undo")
    user.page.reload()
    user.settle()
    assert user.labels == labels(model.adjust("age", split=71), "age")
    with serving(workspace_for()) as again:
        user.page.goto(again.link)
        user.settle()
        user.click("Redo")
        user.save()
    assert_saved(tmp_path, model.adjust("age", split=[71, 75]))


def test_a_stale_tab_edits_nothing(user, browser, editor, model):
    other = User(browser.new_page())
    other.page.goto(f"{editor.link}#name=age")
    other.settle()
    user.click("age")
    user.type("New cut", "20")
    other.tick("Tick bin 1", "Tick bin 2")
    other.click("Merge ticked bins")
    expect(other.page.locator("#refusal")).to_contain_text("another tab")
    assert other.labels == user.labels == labels(model.adjust("age", split=20), "age")
