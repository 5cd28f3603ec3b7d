import json
import re

import numpy as np
import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import LOANS, fit_one, write_parquet
from woe_spark.cli.demo import make_loans


@pytest.fixture(scope="module")
def model(loans):
    return ws.fit(loans, **LOANS)


def breached(evaluation, **limits):
    return {(breach["limit"], breach["variable"]) for breach in evaluation.breaches(**limits)}


def page_of(evaluation, tmp_path):
    evaluation.report(tmp_path / "report.html")
    return (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("by", [None, "online"])
def test_unlabelled_rows_count(model, loans, by):
    drifted = loans.assign(age=90, purpose="new", default=loans["default"].where(loans.index < 1))
    evaluation = model.evaluate(drifted, by)
    drift = ["variable", "psi", "unseen_share", "rows"]
    found, expected = (
        e.summary()[drift].sort_values(drift, ignore_index=True)
        for e in (evaluation, model.evaluate(drifted, by, labels=False))
    )
    pd.testing.assert_frame_equal(found, expected)
    assert breached(evaluation) >= {("max_psi", "age"), ("max_unseen", "purpose")}


def test_unlabelled_rows_with_no_weight_weigh_the_average(loans):
    train = loans.assign(w=1000.0)
    drifted = train.assign(age=90, default=None, w=None).astype({"default": float, "w": float})
    evaluation = ws.fit(train, **LOANS, weight="w").evaluate(pd.concat([train[:300], drifted]))
    assert ("max_psi", "age") in breached(evaluation)


def test_the_evaluate_job_limits_psi_unless_told_not_to(spark, cli, model, loans, tmp_path):
    model.save(tmp_path / "model")
    write_parquet(loans.assign(age=18), tmp_path / "new")
    job = "evaluate --input @/new --model @/model --output @/out --overwrite"
    assert "limit was breached" in cli(job, code=3)
    assert json.loads((tmp_path / "out/run.json").read_text())["limits_passed"][0]["max"] == 0.25
    cli(f"{job} --max-psi none")


@pytest.mark.parametrize("rows", [20, 100, 400])
def test_a_small_broken_batch_breaches(model, loans, rows):
    assert breached(model.evaluate(loans[:rows].assign(age=None))) == {
        ("max_psi", "age"),
        ("max_unseen", "age"),
    }
    assert breached(model.evaluate(loans[:rows].assign(income=None))) == {("max_psi", "income")}


def test_the_transform_job_follows_the_same_rule(spark, cli, model, loans, tmp_path):
    model.save(tmp_path / "model")
    write_parquet(loans[:40].assign(purpose="new"), tmp_path / "new")
    assert "purpose: unseen" in cli(
        "transform --input @/new --model @/model --output @/out", code=3
    )


@pytest.mark.parametrize(("rows", "weight"), [(20, None), (100, None), (400, None), (100, "w")])
def test_unchanged_batches_rarely_breach(rows, weight):
    def draw(size, seed):
        random = np.random.default_rng(seed)
        parts = [make_loans(size, seed + k).iloc[:, 2:].add_suffix(str(k)) for k in (0, 1)]
        towns = pd.Series(random.zipf(1.3, size) % 5000).map("t{}".format)
        frame = pd.concat(parts, axis=1).assign(town=towns)
        return frame.assign(w=random.lognormal(0, 1, size)) if weight else frame

    batches = 300
    model, fresh = ws.fit(draw(8000, 0), "default0", weight=weight), draw(rows * batches, 5)
    assert len(model.variables) == 20
    alarms = sum(
        bool(model.evaluate(fresh[start : start + rows]).breaches())
        for start in range(0, len(fresh), rows)
    )
    assert alarms < 0.01 * batches


def test_select_sees_a_small_month_that_drifted(model, loans):
    rows = loans[:6000].assign(age=lambda f: f["age"].mask(f["applied"] >= "2025-12-01", 70))
    assert rows.groupby(rows["applied"].dt.to_period("M")).size().max() < 500
    dropped = model.select(max_psi=0.25, data=rows, by="applied").dropped
    assert "in 2025-12 is over 0.25" in dropped["age"]
    evaluation = model.evaluate(rows, by="applied")
    assert {name for _, name in breached(evaluation, max_unseen=None)} == set(dropped)


def test_the_misleading_name_is_gone(model, loans):
    evaluation = model.evaluate(loans)
    assert not hasattr(evaluation, "limits_passed")
    assert evaluation.breaches() == []
    with pytest.raises(ws.InputError, match="max_psi"):
        evaluation.breaches(max_psi=float("nan"))


def test_the_report_shows_the_worst_month_and_whose_figures_they_are(model, loans, tmp_path):
    is_last = loans["applied"] >= "2025-12-01"
    test = loans.assign(
        age=loans["age"].mask(is_last, 70), income=loans["income"].mask(loans.index % 2 == 0)
    )
    evaluation = model.evaluate(test.assign(default=loans.index % 2), by="applied")
    page = page_of(evaluation, tmp_path)
    tiles = {label: value for value, label in re.findall(r"<p><b>([^<]*)</b>([^<]*)</p>", page)}
    assert tiles["highest PSI"] == f"{evaluation.summary()['psi'].max():.3f}"
    assert (tiles["training bad rate"], tiles["test bad rate"]) == (
        f"{loans['default'].mean():.2%}",
        "50.00%",
    )
    assert f"<td>{loans['income'].isna().mean():.1%}<td>{test['income'].isna().mean():.1%}" in page


def test_the_report_says_when_test_rows_are_not_weighted(loans, tmp_path):
    model = ws.fit(loans, **LOANS, weight="amount")
    assert "not weighted" in page_of(model.evaluate(loans.drop(columns="amount")), tmp_path)
    assert "not weighted" not in page_of(model.evaluate(loans), tmp_path)


def test_a_cell_cannot_raise_a_warning(tmp_path):
    x = ["1", "2", "no leakage"] * 200
    assert "Suspiciously strong" not in page_of(
        fit_one(x, type="number").evaluate(pd.DataFrame({"x": x})), tmp_path
    )


@pytest.mark.parametrize(
    "form",
    [
        "%Y/%m/%d",
        "%d.%m.%Y",
        "%d %b %Y",
        "%b-%Y",
        "%m/%d/%Y %H:%M",
        "%d-%b-%y",
        "%d%b%Y",
        "%B %d, %Y",
    ],
)
def test_dates_as_text_go_by_month(model, loans, form):
    rows = loans.assign(applied=loans["applied"].mask(loans.index == 3))
    written = rows.assign(applied=rows["applied"].dt.strftime(form).fillna("NA"))
    pd.testing.assert_frame_equal(
        *(model.evaluate(f, by="applied").table() for f in (written, rows))
    )


def test_text_that_is_not_surely_dates_is_not_guessed():
    model = fit_one([1, 2])
    with pytest.raises(ws.InputError, match="more than one way"):
        model.evaluate(pd.DataFrame({"x": 1, "by": ["01/02/2025", "01/03/2025"]}), "by")
    for names in (["2025-01-31", "web"], ["EU", "NA"]):
        assert model.evaluate(pd.DataFrame({"x": 1, "by": names}), "by").segments == names
