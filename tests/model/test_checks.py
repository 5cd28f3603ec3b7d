import numpy as np
import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import LOANS, fit_one, note


def of_rates(rates, rows=2000):
    """Values 0, 1, ... with exactly these bad rates."""
    sizes = np.broadcast_to(rows, len(rates))
    y = [np.arange(size) < rate * size for rate, size in zip(rates, sizes)]
    return np.repeat(np.arange(len(rates)), sizes), np.concatenate(y).astype(int)


def each_value(rates, rows=2000):
    return fit_one(*of_rates(rates, rows), cuts=list(range(len(rates) - 1)))


def with_code(code):
    x, y = of_rates(np.linspace(0.1, 0.3, 40), 100)
    return fit_one(np.where(np.arange(len(x)) % 20, x, code), y)


def reversed_in_one_period(**own):
    x, y = np.concatenate([of_rates([0.1, 0.2, 0.4])] * 3 + [of_rates([0.1, 0.3, 0.2])], axis=1)
    frame = pd.DataFrame({"x": x, "y": y, "when": np.arange(len(x)) // 6000})
    return ws.fit(frame, "y", period="when", variables={"x": own})


CASES = [
    ("zigzag", lambda: fit_one(*of_rates([0.1, 0.3, 0.1, 0.3, 0.2]))),
    ("zigzag", lambda: each_value([0.1, 0.3, 0.1, 0.3, 0.2])),
    ("alike_neighbours", lambda: each_value([0.1, 0.101, 0.3])),
    ("few_bads", lambda: each_value([0.001, 0.1, 0.3])),
    ("tiny_bin", lambda: each_value([0.1, 0.5, 0.3], [2000, 20, 2000])),
    ("tiny_bin", lambda: fit_one(*of_rates([0.5, 0.1, 0.3], [12, 2000, 2000]), special=[0])),
    ("trend_cost", lambda: fit_one(*of_rates([0.3, 0.1, 0.3]), monotonic="auto")),
    ("suspected_code", lambda: with_code(-9)),
    ("suspected_code", lambda: with_code(9999)),
    (
        "near_duplicate_categories",
        lambda: fit_one(np.repeat(["Rent", "own", "rent"], 2000), of_rates([0.1, 0.2, 0.3])[1]),
    ),
    ("unstable", reversed_in_one_period),
    ("unstable", lambda: reversed_in_one_period(cuts=[0, 1])),
]


@pytest.mark.parametrize(("check", "make"), CASES)
def test_a_finding_is_in_the_summary_and_its_fix_clears_it(check, make):
    model = make()
    (found,) = model.checks().query("check == @check").itertuples()
    assert found.message in note(model)
    assert check not in model.adjust("x", **found.fix).checks()["check"].tolist()


@pytest.mark.parametrize("name", ["german.csv", "taiwan.csv", "polish.csv"])
@pytest.mark.parametrize(
    "options", [{}, {"method": "quantile", "max_bins": 12}, {"monotonic": "auto"}]
)
def test_every_fix_clears_its_finding_on_public_data(public, name, options):
    frame, labels = public(name)
    model = ws.fit(frame, **labels, **options)
    fixes = model.checks().dropna(subset="fix").groupby("check").head(8)
    assert len(fixes)
    for found in fixes.itertuples():
        alone = ws.fit(model.counts, columns=[found.variable], **options)
        after = alone.adjust(found.variable, **found.fix, data=frame).checks()
        assert found.check not in after["check"].tolist(), found


def test_keys_duplicates_and_leaks_are_named(loans):
    frame = loans.assign(
        id=np.arange(len(loans)) * 3, years=loans["age"], late=loans["default"] * 90 + loans["age"]
    )
    found = ws.fit(frame, **LOANS).checks()
    assert list(found) == ["variable", "check", "severity", "message", "fix"]
    assert {("id", "key"), ("years", "duplicate"), ("late", "leakage")} == {
        pair
        for pair in zip(found["variable"], found["check"])
        if pair[1] in ("key", "duplicate", "leakage")
    }


def test_a_strong_bureau_score_and_real_negative_values_are_quiet():
    random = np.random.default_rng(0)
    z = random.normal(size=50_000)
    y = (random.random(len(z)) < 1 / (1 + np.exp(3 + 1.1 * z))).astype(int)
    for x in ((650 + 70 * z).round(), (3 * z).round()):
        model = fit_one(x, y)
        assert 0.9 < model.summary()["iv"][0] < 1.3
        assert model.checks().empty


def test_the_report_warns_of_what_checks_finds(tmp_path):
    each_value([0.1, 0.3, 0.1, 0.3, 0.2]).report(tmp_path / "r.html")
    each_value([0.1, 0.2, 0.3]).report(tmp_path / "quiet.html")
    assert "zigzags" in (tmp_path / "r.html").read_text()
    assert "zigzags" not in (tmp_path / "quiet.html").read_text()
