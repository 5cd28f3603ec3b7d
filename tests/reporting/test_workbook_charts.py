import openpyxl
import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import LOANS


@pytest.fixture(scope="module")
def model(loans):
    return ws.fit(loans, **LOANS)


def charts_of(subject, folder):
    """By the title of each chart, the cells that it draws: its labels, and each series."""
    subject.report(folder / "r.xlsx")
    sheet = openpyxl.load_workbook(folder / "r.xlsx")["Charts"]

    def cells(reference):
        found = sheet[reference.f.removeprefix("Charts!").replace("$", "")]
        return [cell.value for (cell,) in found] if isinstance(found, tuple) else [found.value]

    charts = {}
    for chart in sheet._charts:
        every = [series for part in chart._charts for series in part.series]
        (title,) = cells(chart.title.tx.strRef)
        charts[title] = {"labels": cells(every[0].cat.strRef)}
        charts[title] |= {series.tx.v: cells(series.val.numRef) for series in every}
    return charts


def test_each_variable_has_a_chart_of_its_bins(model, tmp_path):
    charts = charts_of(model, tmp_path)
    assert list(charts) == model.summary()["variable"].tolist()
    for name, chart in charts.items():
        bins = model.table(name).query("count > 0")
        assert [int(label.split(":")[0]) for label in chart["labels"]] == bins["bin"].tolist()
        assert chart["Training share"] == pytest.approx(bins["share"].tolist())
        assert chart["Training bad rate"] == pytest.approx(bins["bad_rate"].tolist())


@pytest.mark.parametrize("labels", [True, False])
def test_an_evaluations_charts_have_the_test_rows_too(model, loans, tmp_path, labels):
    evaluation = model.evaluate(loans[:3000], by="applied", labels=labels)
    chart = charts_of(evaluation, tmp_path)["income"]
    bins = evaluation.table("income", overall=True).query("count > 0")
    assert chart["Test share"] == pytest.approx(bins["share"].tolist())
    assert chart.get("Test bad rate") == (pytest.approx(list(bins["bad_rate"])) if labels else None)


def test_a_card_charts_its_points_and_a_comparison_both_woes(model, loans, tmp_path):
    card = model.scorecard(loans)
    points = {name: chart["Points"] for name, chart in charts_of(card, tmp_path).items()}
    assert points == card.table().groupby("variable")["points"].agg(list).to_dict()
    new = model.adjust("age", cuts=[33.25])
    chart = charts_of(ws.compare(model, new), tmp_path)["age"]
    for side, of_model in (("Old WOE", model), ("New WOE", new)):
        drawn = [woe for woe in chart[side] if woe is not None]
        assert drawn == pytest.approx(of_model.table("age")["woe"].tolist())


@pytest.mark.parametrize("name", ["=Bins!$A$1", "<r>&</r>"])
def test_a_name_stays_text_in_a_chart(tmp_path, name):
    model = ws.fit(pd.DataFrame({name: ["=1+1", "b"] * 50, "y": [0, 1, 1, 1] * 25}), "y")
    assert list(charts_of(model, tmp_path)) == [name]


def test_a_cards_workbook_lists_the_categories_that_its_labels_leave_out(tmp_path):
    towns = [f"t{number}" for number in range(50)]
    rows = pd.DataFrame({"town": towns * 40, "y": ([1] * 25 + [0] * 25) * 10 + [0, 1] * 750})
    model = ws.fit(rows, "y", variables={"town": {"groups": [towns[:25], towns[25:]]}})
    model.scorecard(rows).report(tmp_path / "r.xlsx")
    assert sorted(pd.read_excel(tmp_path / "r.xlsx", "Members")["member"]) == sorted(towns)
