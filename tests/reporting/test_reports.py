import io

import openpyxl
import pandas as pd
import pytest
from scipy.stats import binomtest

import woe_spark as ws
from tests.helpers import as_pandas, awkward_model, fit_one
from woe_spark.reporting.charts import wilson

HOSTILE = '</script><img src=x onerror="console.error(1)">'


@pytest.fixture(scope="module")
def evaluation(loans):
    frame = loans.assign(
        **{HOSTILE: loans["purpose"] + HOSTILE, "leak": loans["default"] * 2 + loans["age"] % 3}
    )
    with pytest.warns(UserWarning, match="applied"):
        model = ws.fit(frame, "default", special=[-1])
    model = model.adjust("age", cuts=[25, 40], reason=HOSTILE).select(
        names=set(model.variables) - {"amount"}
    )
    return model.evaluate(frame.assign(income=frame["income"] * 2), by="applied")


def test_the_report_works_offline_in_a_browser(page, evaluation, tmp_path):
    evaluation.report(tmp_path / "report.html")
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())

    def column(place):
        return page.locator(f"#summary tbody tr:visible td:nth-child({place})").all_inner_texts()

    names = column(1)
    assert (names[0], names[-2:]) == ("bureau_score", ["amount", "applied"])
    assert HOSTILE in names
    assert page.locator("img").count() == 0
    weights = page.locator(".warnings b").all_text_contents()
    assert weights == sorted(weights, key=["high", "medium", "low"].index)
    assert "PSI is above 0.25" in page.locator(".warnings").inner_text()
    assert HOSTILE in page.locator(".adjusted").text_content()
    assert page.locator("#heat thead th").count() == 1 + 24

    page.click("#summary th:text-is('PSI')")
    assert column(1)[0] == "income"
    page.click("#summary th:text-is('IV')")
    page.click("#summary th:text-is('IV')")
    assert column(4)[:-2] == sorted(column(4)[:-2], key=float)
    page.fill("#search", "BUREAU")
    assert column(1) == page.locator(".variable:visible h3").all_text_contents() == ["bureau_score"]
    assert page.pdf().startswith(b"%PDF")
    assert (complaints, len(requests)) == ([], 1)


@pytest.mark.parametrize("labels", [True, False])
@pytest.mark.parametrize("by", [None, "text"])
def test_every_kind_of_bin_can_be_reported(tmp_path, labels, by):
    model, rows = awkward_model()
    evaluation = model.evaluate(as_pandas(rows), by, labels=labels)
    evaluation.report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert page.count('<section class="variable"') == len(model.variables)
    assert ">nan" not in page
    evaluation.report(tmp_path / "r.xlsx")
    assert len(pd.read_excel(tmp_path / "r.xlsx", "Test bins")) == len(model.table())


def test_reversals_are_marked(tmp_path):
    x, y = [1] * 50 + [2] * 50, [1] * 5 + [0] * 45 + [1] * 20 + [0] * 30
    test = pd.DataFrame({"x": x + x[::-1], "y": y * 2, "month": [1] * 100 + [2] * 100})
    fit_one(x, y).evaluate(test, by="month").report(tmp_path / "r.html")
    assert "safer in training (1)" in (tmp_path / "r.html").read_text()


def test_the_interval_is_wilsons():
    assert wilson(7 / 40, 40) == pytest.approx(binomtest(7, 40).proportion_ci(method="wilson"))


def test_the_workbook_has_the_same_tables_and_no_formula(tmp_path):
    model = awkward_model()[0].adjust("flag", max_bins=1, reason="<r>=1</r>")
    model.report(tmp_path / "bins.xlsx")
    book = openpyxl.load_workbook(tmp_path / "bins.xlsx")
    assert book.sheetnames == ["Overview", "Summary", "Bins", "Adjustments", "Charts"]
    assert not [cell for sheet in book for line in sheet for cell in line if cell.data_type == "f"]
    assert (book["Bins"].freeze_panes, book["Bins"]["K2"].number_format) == ("B2", "0.00%")
    assert book["Adjustments"]["B"][-1].value == "<r>=1</r>"
    found, columns = (
        pd.read_excel(tmp_path / "bins.xlsx", "Bins"),
        ["variable", "label", "values", "count", "woe"],
    )
    pd.testing.assert_frame_equal(found[columns], model.table()[columns])
    with pytest.raises(ws.InputError, match=r"\.html or \.xlsx"):
        model.report(tmp_path / "bins.pdf")


@pytest.mark.parametrize(("method", "panels"), [("chimerge", 3), ("tree", 4)])
def test_plots(loans, method, panels):
    frame = loans[["age", "default"]].assign(purpose="$^" + loans["purpose"] + "_$")
    model = ws.fit(frame, "default", method=method)
    for name in model.variables:
        figure = model.plot(name)
        assert len(figure.axes) == panels
        assert [bar.get_height() for bar in figure.axes[1].patches] == model.table(name).query(
            "count > 0"
        )["woe"].tolist()
        figure.savefig(io.BytesIO(), format="svg")
        assert figure._repr_png_().startswith(b"\x89PNG")


def test_notebooks_show_tables_as_text(evaluation):
    model = ws.fit(pd.DataFrame({HOSTILE: [1, 2], "y": [0, 1]}), "y")
    for html in (model._repr_html_(), evaluation._repr_html_()):
        assert "<table" in html
        assert "<img" not in html
