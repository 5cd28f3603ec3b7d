import numpy as np
import pytest
from scipy import stats as scipy_stats
from sklearn.metrics import roc_auc_score

import woe_spark as ws
from tests.helpers import LOANS, fit_one
from woe_spark.methods.stats import chi_square_tail


def test_the_summary_agrees_with_scipy_and_scikit_learn(loans):
    model = ws.fit(loans, **LOANS)
    woes, bad = model.transform(loans), loans["default"] == 1
    for row in model.summary().itertuples():
        woe = woes[f"{row.variable}_woe"]
        test = scipy_stats.chi2_contingency(
            model.table(row.variable).query("count > 0")[["good", "bad"]], False
        )
        assert row.gini == pytest.approx(2 * roc_auc_score(bad, -woe) - 1)
        assert row.ks == pytest.approx(scipy_stats.ks_2samp(woe[bad], woe[~bad]).statistic)
        assert (row.chi2, row.p_value) == pytest.approx(
            (test.statistic, test.pvalue), rel=1e-9, abs=0
        )


@pytest.mark.parametrize("freedom", [1, 2, 5, 40, 3001])
@pytest.mark.parametrize("tail", [0.999, 0.05, 1e-13, 1e-250])
def test_the_chi_square_tail(tail, freedom):
    statistic = scipy_stats.chi2.isf(tail, freedom)
    assert chi_square_tail(statistic, freedom) > 0
    assert chi_square_tail(statistic, freedom) == pytest.approx(
        scipy_stats.chi2.sf(statistic, freedom), rel=1e-9, abs=0
    )


@pytest.mark.parametrize(
    ("bads", "trend"),
    [
        ([1, 1, 3], "increasing"),
        ([3, 2, 1], "decreasing"),
        ([1, 3, 2], "peak"),
        ([3, 1, 2], "valley"),
        ([1, 3, 1, 3], "mixed"),
        ([2, 2], "flat"),
    ],
)
def test_trends(bads, trend):
    y = np.concatenate([np.arange(5) < count for count in bads])
    assert fit_one(np.arange(len(y)) // 5, y).summary()["trend"][0] == trend


def test_the_columns_are_the_documented_ones():
    model = fit_one([1, 2, 3, 4])
    assert ", ".join(model.table()) == (
        "variable, bin, label, kind, lower, upper, values, count, good, bad, share, good_share, "
        "bad_share, bad_rate, woe, observed_woe, iv, min, max"
    )
    assert (
        ", ".join(model.summary())
        == "variable, type, bins, iv, ks, gini, chi2, p_value, trend, missing_share, note"
    )
