"""What a reader can find in a page, and what it tells them."""

import re

import numpy as np
import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import fit_one
from tests.reporting.hard_cases import JAPANESE, TOWNS
from woe_spark.reporting.lettering import wrapped


def html_of(subject, folder):
    subject.report(folder / "report.html")
    return (folder / "report.html").read_text()


def show(page, subject, folder):
    subject.report(folder / "report.html")
    page.goto((folder / "report.html").as_uri())


def names_shown(page):
    shown = ".by-variable tbody tr:visible td:first-child, .variable:visible h3"
    return set(page.locator(shown).all_text_contents())


def test_search_goes_by_name_and_not_by_note_or_trend(page, loans, tmp_path):
    rows = loans[["age", "income", "default"]].assign(leak=loans["default"])
    show(page, ws.fit(rows, "default"), tmp_path)
    assert {"leakage", "decreasing"} <= set(re.findall(r"\w+", page.inner_text("#summary")))
    page.fill("#search", "age")
    assert (names_shown(page), page.inner_text("#shown")) == ({"age"}, "1 of 3")
    page.fill("#search", "decreasing")
    assert names_shown(page) == set()


@pytest.mark.parametrize("kind", ["evaluation", "scorecard", "comparison"])
def test_search_narrows_every_list_of_variables(page, reports, kind):
    page.goto(reports[kind])
    page.fill("#search", "業種")
    assert names_shown(page) == {JAPANESE}
    page.fill("#search", "unchanged")
    assert names_shown(page) == set()


def test_a_warnings_link_leads_to_a_variable_that_the_search_hid(page, reports):
    page.goto(reports["evaluation"])
    # The second time, the address does not change.
    for _ in range(2):
        page.fill("#search", "town")
        page.locator(".warnings a:text-is('age')").first.click()
        assert page.input_value("#search") == ""
        assert 0 < page.locator(".variable h3:text-is('age')").bounding_box()["y"] < 200


def test_share_bars_can_be_read_against_an_axis_of_their_own(tmp_path):
    x = [1] * 280 + [2] * 720
    html = html_of(fit_one(x, np.arange(1000) % 10 == 0, cuts=[1]), tmp_path)
    bars = re.search(r'class="bar train" d="([^"]*)"', html)[1]
    base, tops = re.search(r" (\d+)V", bars)[1], re.findall(r"V(\d+)h", bars)
    ticks = re.findall(r'class="end" x="\d+" y="(\d+)">([\d.]+)%', html.split("Bad rate</text>")[0])
    share_at = {int(y) - 4: float(share) for y, share in ticks[-3:]}
    assert share_at[int(base)] == 0
    heights = sorted(share_at)
    read = np.interp(list(map(int, tops)), heights, [share_at[y] for y in heights])
    assert read == pytest.approx([28, 72], abs=1.5)


@pytest.mark.parametrize(
    ("text", "room", "lines"),
    [
        ("(145000, 245000]", 6, ["(145000,", "245000]"]),
        ("car, home", 6, ["car, home"]),
        ("illicit", 3.5, ["illicit"]),
        ("ILLICIT", 3.5, ["ILL…"]),
        ("WORKMANSHIP", 3.5, ["WOR", "KM…"]),
        ("1234567890123", 3.5, ["123…"]),
        ("情報通信業および", 3.5, ["情報通", "信業…"]),
    ],
)
def test_labels_are_fitted_by_their_width(text, room, lines):
    assert wrapped(text, room, 2) == lines


@pytest.mark.parametrize("kind", ["model", "scorecard"])
def test_every_category_of_a_bin_can_be_read(page, reports, kind):
    page.goto(reports[kind])
    listed = []
    for members in page.locator(".members").all():
        members.locator("summary").click()
        listed += re.findall(r"town \d+", members.inner_text())
    assert sorted(listed) == sorted(TOWNS)


def test_a_comparison_lists_the_categories_of_both_models(hard, tmp_path):
    merged = hard.adjust("town", merge=[1, 2])
    ws.compare(hard, merged).report(tmp_path / "c.html")
    lists = re.findall(r"Every value of (.*?)</summary>", (tmp_path / "c.html").read_text())
    assert lists == ["old bin 1 (30)", "old bin 2 (30)", "new bin 1 (60)"]


@pytest.fixture(scope="module")
def drifted():
    """In its third month, each of 15 variables has drifted further than the one before."""
    random, size = np.random.default_rng(0), 9000
    rows = pd.DataFrame(random.normal(size=(size, 15))).add_prefix("x")
    rows["y"] = rows.sum(axis=1) + random.normal(0, 4, size) > 3
    later = rows.assign(month=np.array(["May", "June", "July"])[np.arange(size) % 3])
    for index in range(15):
        later.loc[later["month"] == "July", f"x{index}"] += 0.7 + index / 5
    return ws.fit(rows, "y", method="quantile"), rows, later


def worst_psis(evaluation):
    worst = evaluation.summary().groupby("variable")["psi"].max()
    return worst.sort_values(ascending=False).items()


def test_a_psi_warning_gives_each_month_and_value_with_the_worst_first(page, drifted, tmp_path):
    model, _, later = drifted
    evaluation = model.evaluate(later, by="month")
    expected = [f"{name} ({psi:.3f} in July)" for name, psi in worst_psis(evaluation)]
    show(page, evaluation, tmp_path)
    warning, case = page.locator(".warnings li").first, r"x\d+ \(.*?\)"
    assert re.findall(case, warning.inner_text()) == expected[:12]
    warning.get_by_text("and 3 more").click()
    assert re.findall(case, warning.inner_text()) == expected
    evaluation.report(tmp_path / "r.xlsx")
    overview = pd.read_excel(tmp_path / "r.xlsx", "Overview").set_index("item")["value"]
    assert re.findall(case, overview[["Warning (high)"]].iloc[0]) == expected


def test_a_psi_under_the_limit_is_given_too(drifted, tmp_path):
    model, rows, _ = drifted
    evaluation = model.evaluate(rows.assign(x3=rows["x3"] + 0.4, x9=rows["x9"] + 0.48))
    cases = re.findall(r">(x\d+)</a> \((.*?)\)", html_of(evaluation, tmp_path))
    assert not evaluation.breaches()
    assert cases == [(name, f"{psi:.3f}") for name, psi in worst_psis(evaluation)][:2]


def test_a_cards_psi_warnings_start_with_the_worst(drifted, tmp_path):
    model, rows, later = drifted
    result = model.scorecard(rows, stepwise=False).evaluate(later, by="month")
    cases = re.findall(r"(x\d+): ([\d.]+) in July is over max_psi", html_of(result, tmp_path))
    assert cases == [(name, f"{psi:.3f}") for name, psi in worst_psis(result.variables)]


def test_test_beside_training_names_its_bins_and_columns(page, reports, hard):
    page.goto(reports["evaluation"])
    table = page.locator(".variable", has=page.locator("h3:text-is('age')")).locator(".beside")
    assert [heading.strip() for heading in table.locator("th").all_text_contents()] == [
        *("Bin", "Values", "Test rows"),
        *(f"{side} {of}" for of in ("share", "bad rate", "WOE") for side in ("Training", "Test")),
    ]
    labels = table.locator("tbody td:nth-child(2)").all_text_contents()
    assert labels == hard.table("age")["label"].tolist()


def legend_colours(page):
    """The names that each colour has in the legends."""
    names = {}
    keys = "(keys) => keys.map((key) => [getComputedStyle(key).color, key.textContent])"
    for colour, name in page.locator(".key").evaluate_all(keys):
        names.setdefault(colour, set()).add(name)
    return names


def test_blue_and_orange_only_ever_mean_training_and_test(page, reports):
    page.goto(reports["evaluation"])
    names = legend_colours(page)
    assert (names["rgb(31, 95, 168)"], names["rgb(217, 115, 13)"]) == ({"training"}, {"test"})
    assert len(names) == 2 + 8 + 1


def test_a_colour_has_one_meaning_in_a_cards_charts(page, reports):
    page.goto(reports["scorecard"])
    meanings = ["Gini", "KS", "bad", "development", "expected", "good", "new rows"]
    assert sorted(map(sorted, legend_colours(page).values())) == [[name] for name in meanings]


def story_of(model, folder):
    return re.search(r"Why these bins</h4><p>(.*?)</p>", html_of(model, folder))[1]


@pytest.mark.parametrize(
    ("method", "x", "story"),
    [
        ("chimerge", [1] * 100 + [2] * 100, "Chi-merge found no neighbours to join."),
        ("tree", [1] * 199 + [2], "The decision tree found no split within the rules."),
        ("optimal", [1] * 199 + [2], "No cut was found within the rules."),
    ],
)
def test_a_method_that_took_no_step_is_not_said_to_have_taken_any(tmp_path, method, x, story):
    y = [1] * 10 + [0] * 90 + [1] * 60 + [0] * 40
    assert story_of(fit_one(x, y, method=method), tmp_path) == story


@pytest.mark.parametrize(
    ("method", "step"), [("chimerge", "Merges: "), ("tree", "Splits in order")]
)
def test_steps_that_were_not_loaded_are_said_to_be_so(loans, tmp_path, method, step):
    ws.fit(loans[["age", "default"]], "default", method=method).save(tmp_path / "model")
    assert step in story_of(ws.load(tmp_path / "model"), tmp_path)
    (tmp_path / "model/steps.parquet").unlink()
    story = story_of(ws.load(tmp_path / "model"), tmp_path)
    assert "loaded without its steps" in story
    assert "found no" not in story
