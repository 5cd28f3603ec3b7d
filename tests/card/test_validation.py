import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.stats import binomtest, ks_2samp
from sklearn.metrics import roc_auc_score

import woe_spark as ws
from tests.helpers import LOANS


@pytest.fixture(scope="module")
def later(card, loans):
    return card.score(loans[8000:])


def test_gini_its_interval_and_ks(card, later):
    (found,) = card.evaluate(later).summary().itertuples()
    good, bad = (later["score"][later["default"] == side].to_numpy() for side in (0, 1))
    wins = (np.sign(good[:, None] - bad) + 1) / 2
    error = np.sqrt(wins.mean(1).var(ddof=1) / len(good) + wins.mean(0).var(ddof=1) / len(bad))
    assert found.gini == pytest.approx(2 * roc_auc_score(later["default"], -later["score"]) - 1)
    assert found.gini_high - found.gini == pytest.approx(2 * 1.959964 * error)
    assert found.ks == pytest.approx(ks_2samp(good, bad).statistic)


def test_weighted_gini_by_month_with_unlabelled_rows(loans):
    rows = loans.assign(w=np.random.default_rng(0).uniform(1, 9, len(loans)))
    card = ws.fit(rows, **LOANS, weight="w").scorecard(rows)
    is_recent = rows["applied"] >= "2025-12-01"
    rows = card.score(
        rows.assign(default=rows["default"].mask(is_recent), w=rows["w"].mask(is_recent))
    )
    summary = card.evaluate(rows, by="applied").summary().set_index("segment")
    march = rows[rows["applied"].dt.strftime("%Y-%m") == "2024-03"]
    auc = roc_auc_score(march["default"], -march["score"], sample_weight=march["w"])
    assert summary.loc["2024-03", "gini"] == pytest.approx(2 * auc - 1)
    assert summary.loc["2025-12", "mean_score"] == pytest.approx(rows["score"][is_recent].mean())
    assert np.isnan(summary.loc["2025-12", "gini"])


def test_bands_cutoffs_and_psi_are_the_truth(card, later, loans):
    result = card.evaluate(later)
    for band in result.bands().itertuples():
        rows = later[later["score"].between(band.lowest, band.highest)]
        assert (band.rows, band.bad) == (len(rows), rows["default"].sum())
        assert band.p_value == pytest.approx(
            binomtest(int(band.bad), len(rows), rows["pd"].mean()).pvalue
        )
    new, old = result.bands()["share"], card.development.bands()["share"]
    assert old.between(0.08, 0.12).all()
    assert result.summary()["psi"][0] == pytest.approx(((new - old) * np.log(new / old)).sum())
    for cutoff in result.cutoffs()[::20].itertuples():
        approved = later["default"][later["score"] >= cutoff.score]
        assert (cutoff.approval_rate, cutoff.bad_rate) == pytest.approx(
            (len(approved) / len(later), approved.mean())
        )
    pd.testing.assert_frame_equal(card.evaluate(loans[:8000]).summary(), card.development.summary())


def test_a_shift_breaches_and_is_traced_to_its_variable(card, later):
    assert card.evaluate(later, by="applied").breaches() == []
    result = card.evaluate(later.assign(bureau_score=400), labels=False)
    assert [breach["variable"] for breach in result.breaches()] == ["score", "bureau_score"]
    shifts = result.characteristics().set_index("variable")["shift"]
    assert shifts.idxmin() == "bureau_score"
    assert shifts.sum() == pytest.approx(
        result.summary()["mean_score"][0] - card.development.summary()["mean_score"][0]
    )


@pytest.mark.parametrize("labels", [True, False])
def test_the_report_shows_the_functions_figures(card, later, tmp_path, labels):
    result = card.evaluate(later, by="applied", labels=labels)
    result.report(tmp_path / "r.html")
    result.report(tmp_path / "r.xlsx")
    page, (expected,) = (tmp_path / "r.html").read_text(), result.summary(overall=True).itertuples()
    assert f"<b>{expected.psi:.3f}</b>PSI" in page
    assert (f"<b>{expected.ks:.3f}</b>KS" in page) == labels
    assert "&lt;too&gt;" in page
    assert "nan" not in page.split("<main>")[1].split("<script>")[0]
    sheet = pd.read_excel(tmp_path / "r.xlsx", "Segment summary")
    np.testing.assert_allclose(sheet[["ks", "psi"]], result.summary()[["ks", "psi"]])
    book = openpyxl.load_workbook(tmp_path / "r.xlsx")
    assert not [cell for sheet in book for line in sheet for cell in line if cell.data_type == "f"]


def test_the_swap_set_is_at_equal_approval_rates(model, card, later, loans):
    old = model.select(names=["age", "income"]).scorecard(loans[:8000])
    comparison = ws.compare(old, card, later)
    rows = later.assign(old=old.score(later, keep=[])["score"])
    was, now = (
        set(rows.sort_values(by, ascending=False).index[:2000])
        for by in (["old", "score"], ["score", "old"])
    )
    half = comparison.swap_set().set_index("approval_rate").loc[0.5]
    assert half["swap_share"] == pytest.approx(len(now - was) / 4000, abs=0.002)
    assert half["swap_out_bad_rate"] == pytest.approx(
        rows["default"][list(was - now)].mean(), abs=0.005
    )
    assert half["new_gini"] == pytest.approx(card.evaluate(later).summary()["gini"][0])
    assert comparison.summary().set_index("variable")["change"]["age"] == "points"


def test_from_a_raw_table_to_scores_on_the_command_line(cli, loans, tmp_path):
    loans.to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "card.toml").write_text('pdo = 30\n[variables.age]\nreason = "Young"\n')
    rows = "--input @/rows.csv --engine local"
    printed = cli(
        f"scorecard {rows} --target default --special -1 --config @/card.toml --output @/card"
    )
    assert "development rows" in printed
    card = ws.load(tmp_path / "card")
    expected = ws.fit(loans, **LOANS, preset="scorecard").scorecard(
        loans, pdo=30, variables={"age": {"reason": "Young"}}
    )
    pd.testing.assert_frame_equal(card.table(), expected.table())
    cli(f"scorecard {rows} --model @/card --config @/card.toml --max-variables 3 --output @/small")
    assert len(ws.load(tmp_path / "small").variables) == 3
    cli(f"score {rows} --model @/card --keep default --reasons 2 --output @/scored")
    pd.testing.assert_frame_equal(
        pd.read_parquet(tmp_path / "scored"), card.score(loans, "default", 2)
    )
    cli(f"evaluate {rows} --model @/card --by applied --output @/checked", code=3)
    assert len(pd.read_csv(tmp_path / "checked/score_summary.csv")) == 24
    assert "swap_share" in cli(f"compare @/small @/card {rows} --output @/changes")
    assert cli("export --model @/card --dialect pmml") == card.to_pmml()
    assert cli("export --model @/card --dialect sqlite --table t --reasons 1") == card.to_sql(
        "sqlite", "t", reasons=1
    )
    cases = pd.read_csv(io.StringIO(cli("export --model @/card --cases")), dtype=str)
    assert cases["score"].astype(int).equals(card.score(cases, keep=[])["score"].astype(int))
    cli("export --model @/card/model.json --cases @/cases.parquet")
    assert "age_woe" in pd.read_parquet(tmp_path / "cases.parquet")
    assert "only bins" in cli(f"score {rows} --model @/card/model.json --output @/x", code=2)
    assert "is for binning" in cli(
        f"scorecard {rows} --model @/card --max-bins 3 --output @/x", code=2
    )
    assert "needs --table" in cli("export --model @/card --dialect duckdb", code=2)
