import re
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest

import woe_spark as ws
from tests.helpers import LOANS, ROOT
from woe_spark.engines.local.pandas import PandasSource
from woe_spark.kernel.aggregates import base
from woe_spark.kernel.aggregates.roles import Roles
from woe_spark.kernel.columns.values import doubles

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_of(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))


def test_the_tutorial_runs(spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    # The JVM keeps the folder that it started in.
    code = re.sub(r'"(loans\.parquet|card)"', rf'"{tmp_path}/\1"', code_of("docs/tutorial.md"))
    exec(code, names)
    assert names["model"].dropped["online"].startswith("PSI")
    assert names["card"].coefficients()["coefficient"].max() < 0
    assert names["judged"].summary(overall=True)["gini"][0] > 0.36
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize("page", ["README.md", "docs/scorecard.md"])
def test_the_examples_run(page, loans, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"train": loans.assign(id=0).drop(columns="applied"), "test": loans.assign(id=0)}
    exec(code_of(page), names := names | {"model": ws.fit(loans, **LOANS)})
    assert "bureau_score" in names["card"].variables


def test_the_options_page_is_current():
    made = subprocess.check_output([sys.executable, ROOT / "scripts/options_page.py"], text=True)
    assert made == (ROOT / "docs/options.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_example_aggregate_runs(loans):
    names = {"source": PandasSource(loans, "utf-8"), "np": np, "dataclass": dataclass}
    exec(
        code_of("docs/development.md"),
        names := names | vars(base) | {"Roles": Roles, "doubles": doubles},
    )
    assert names["total"].value == pytest.approx((loans["age"] * loans["income"]).sum())


def test_the_editing_page_runs(loans, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"ws": ws, "model": ws.fit(loans, **LOANS), "next_year": loans[:6000]}
    exec(code_of("docs/editing.md"), names)
    assert names["new"].table("income")["woe"][3] == 0.2
    assert (tmp_path / "changes.html").exists()
