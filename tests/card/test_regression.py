import logging

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import norm
from statsmodels.stats.outliers_influence import variance_inflation_factor

import woe_spark as ws
from tests.helpers import LOANS, write_parquet
from woe_spark.engines.local.files import LocalParquetSource
from woe_spark.methods import stepwise
from woe_spark.model.card import building, passes


def design(model, rows):
    return model.transform(rows, keep=[]).set_axis(model.variables, axis=1)


def reference(woe, bad, weights=None):
    weights = None if weights is None else weights / weights.mean()
    columns = np.column_stack([np.ones(len(bad)), woe])
    return sm.GLM(np.asarray(bad, float), columns, sm.families.Binomial(), var_weights=weights).fit(
        tol=1e-12
    )


def assert_equals_statsmodels(card, rows, weights=None):
    expected = reference(design(card.model, rows)[card.variables], rows["default"], weights)
    found = card.coefficients()
    np.testing.assert_allclose(found["coefficient"], expected.params, atol=1e-6, rtol=0)
    np.testing.assert_allclose(found["std_error"], expected.bse, rtol=1e-3)


def vifs(woe):
    columns = np.column_stack([np.ones(len(woe)), woe])
    return [variance_inflation_factor(columns, i + 1) for i in range(woe.shape[1])]


def refit_at_each_step(woe, bad, most=20):
    members, seen, bad = [], [], np.asarray(bad, float)
    while True:
        seen.append(set(members))
        fit = reference(woe[members], bad)
        if members and -fit.tvalues[1:].max() < norm.isf(0.025):
            members.pop(fit.tvalues[1:].argmax())
            continue
        scores, spread = {}, fit.mu * (1 - fit.mu)
        for name in woe.columns.difference(members) if len(members) < most else ():
            columns = np.column_stack([fit.model.exog, woe[name]])
            variance = np.linalg.pinv(columns.T * spread @ columns)[-1, -1]
            scores[name] = -(bad - fit.mu) @ woe[name] * np.sqrt(variance)
        able = (
            n for n in sorted(scores, key=scores.get, reverse=True) if scores[n] > norm.isf(0.025)
        )
        able = (n for n in able if {*members, n} not in seen and max(vifs(woe[[*members, n]])) <= 5)
        if (best := next(able, None)) is None:
            return members
        members.append(best)


@pytest.mark.parametrize("options", [{}, {"stepwise": False}])
@pytest.mark.parametrize("sign", ["good_over_bad", "bad_over_good"])
def test_the_regression_equals_statsmodels(loans, options, sign):
    card = ws.fit(loans, **LOANS, woe_sign=sign).scorecard(loans, **options)
    assert_equals_statsmodels(card, loans)
    assert card.coefficients()["variable"].tolist() == ["intercept", *card.variables]
    np.testing.assert_allclose(
        card.coefficients()["vif"][1:], vifs(design(card.model, loans)[card.variables])
    )
    assert card.score(loans)["score"].groupby(loans["default"]).mean().is_monotonic_decreasing


def test_weights_frequency_and_unlabelled_rows(loans):
    random = np.random.default_rng(0)
    rows = loans.assign(w=random.uniform(1, 900, len(loans)), n=random.integers(0, 3, len(loans)))
    rows["default"] = rows["default"].mask(rows.index < 300)
    card = ws.fit(rows, **LOANS, weight="w", frequency="n").scorecard(rows)
    repeated = rows.loc[rows.index.repeat(rows["n"])].dropna(subset="default")
    assert_equals_statsmodels(card, repeated, repeated["w"].to_numpy())


def test_every_engine_and_partitioning_gives_one_card(
    each_engine, spark, loans, tmp_path, monkeypatch
):
    rows = loans.assign(w=1.0 + loans.index % 3)
    model = ws.fit(rows, **LOANS, weight="w").select(min_iv=0.08)
    path = write_parquet(rows, tmp_path / "rows", files=3)
    monkeypatch.setattr(passes, "_MOST_HELD_BYTES", 0)
    source = path if each_engine == "local" else spark.read.parquet(path).repartition(5)
    card = model.scorecard(source)
    assert_equals_statsmodels(card, rows, rows["w"].to_numpy())
    assert card.hash == model.scorecard(rows).hash
    pd.testing.assert_frame_equal(
        card.evaluate(path, by="applied").summary(), card.evaluate(rows, by="applied").summary()
    )
    assert ws.compare(card, card, source).swap_set()["swap_share"].max() == 0


@pytest.mark.parametrize(
    ("name", "most"), [("german.csv", 20), ("taiwan.csv", 6), ("polish.csv", 12)]
)
def test_stepwise_picks_what_a_refit_at_each_step_picks(public, name, most, monkeypatch):
    rows, labels = public(name)
    model = ws.fit(rows, **labels, preset="scorecard")
    woe, bad = design(model, rows), rows[labels["target"]] == labels.get("bad", 1)
    expected = refit_at_each_step(woe.loc[:, woe.nunique() > 1], bad, most)
    card = model.scorecard(rows, max_variables=most)
    assert card.variables == expected
    assert set(card.steps()["variable"]) == set(model.variables)
    monkeypatch.setattr(stepwise, "_LEAST_SHORTLIST", 1)
    assert set(model.scorecard(rows, max_variables=most).variables) == set(expected)


@pytest.fixture(scope="module")
def mixed():
    """`both` is the best alone, and adds nothing to its two parts. `helper` has the wrong sign beside `a`."""
    random, size = np.random.default_rng(1), 30_000
    a, b, noise = (random.integers(0, 2, size) for _ in range(3))
    helper = np.where(random.random(size) < 0.85, a, 1 - a)
    bad = random.random(size) < 1 / (1 + np.exp(2.5 - 1.3 * a - b + 0.3 * helper))
    return pd.DataFrame(
        {
            "a": a,
            "b": b,
            "both": np.where(random.random(size) < 0.1, 2 * noise, a + b),
            "helper": helper,
            "twin": a,
            "same": 1,
            "y": bad,
        }
    )


def test_every_variable_has_a_reason(mixed):
    steps = (
        ws.fit(mixed, "y", variables={"both": {"cuts": [0.5, 1.5, 2.5]}})
        .scorecard(mixed)
        .steps()
        .set_index("variable")
    )
    assert steps.loc["both", "action"].tolist() == ["entered", "left", "stayed out"]
    assert steps.loc[["helper", "twin", "same"], "reason"].tolist() == [
        "its sign would contradict its WOE",
        "collinear with a",
        "its WOE is constant",
    ]


def test_without_stepwise_wrong_signs_are_flagged_and_force_stays(mixed):
    model = ws.fit(mixed, "y", exclude="both")
    found = model.scorecard(mixed, stepwise=False).coefficients().set_index("variable")["note"]
    assert found.to_dict() == {
        "intercept": "",
        "a": "",
        "b": "",
        "helper": "its sign contradicts its WOE",
    }
    assert sorted(model.scorecard(mixed, force="helper").variables) == ["a", "b", "helper"]


def test_one_variable_none_and_a_cycle(model, loans):
    rows = loans[:8000]
    assert model.select(names="age").scorecard(rows).variables == ["age"]
    with pytest.raises(ws.InputError, match=r"no variable is fit.*'age'.*p_enter"):
        model.select(names="age").scorecard(rows, p_enter=1e-300)
    reasons = model.scorecard(rows, p_enter=1, p_stay=1e-12).steps()["reason"]
    assert reasons.str.contains("cycle").any()


@pytest.mark.parametrize("options", [{}, {"stepwise": False}])
def test_separation_names_its_variable(loans, options):
    rows = loans.assign(written_off=loans["default"] * (loans.index % 3 == 0))
    with pytest.raises(ws.InputError, match=r"^'written_off': .* separates"):
        ws.fit(rows, **LOANS, allow_pure=True, min_share=0.01).scorecard(rows, **options)


@pytest.mark.parametrize("column", ["age", "default"])
def test_rows_that_change_between_passes_are_refused(model, loans, tmp_path, monkeypatch, column):
    path, scan = write_parquet(loans, tmp_path / "rows"), LocalParquetSource.scan

    def drifting(self, plan):
        states = scan(self, plan)
        write_parquet(
            loans.assign(**{column: loans[column].mask(loans.index < 40, 1)}), tmp_path / "rows"
        )
        return states

    monkeypatch.setattr(LocalParquetSource, "scan", drifting)
    monkeypatch.setattr(passes, "_MOST_HELD_BYTES", 0)
    with pytest.raises(ws.InputError, match="changed between passes"):
        model.scorecard(path, engine="local")


def test_files_that_turn_out_large_are_read_in_each_pass(
    model, card, loans, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(passes, "_MOST_HELD_BYTES", 300_000)
    path = write_parquet(pd.concat([loans[:8000]] * 2), tmp_path / "rows", files=2)
    with caplog.at_level(logging.INFO, "woe_spark"):
        doubled = model.scorecard(path, engine="local", force=card.variables, max_variables=1)
    assert "pass 3: the regression" in caplog.text
    np.testing.assert_allclose(
        doubled.coefficients()["coefficient"], card.coefficients()["coefficient"], atol=1e-6
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pdo": 0}, "pdo"),
        ({"pdo": 1000, "coefficients": {"intercept": 0, "age": -90}}, "may span 10,000"),
        ({"force": "agee"}, "'age'"),
        ({"pd0": 20}, "'pdo'"),
        ({"stepwise": False, "p_enter": 0.1}, "p_enter can have no effect"),
        ({"coefficients": {"age": -1}}, "intercept"),
        ({"variables": {"age": {"reason": "income"}}}, "same reason"),
    ],
)
def test_bad_options_name_their_cause(model, loans, options, message):
    with pytest.raises(ws.InputError, match=message):
        model.scorecard(loans, **options)


def test_bad_rows_and_too_many_candidates_are_refused(model, loans, monkeypatch):
    with pytest.raises(ws.InputError, match="'default'"):
        model.scorecard(loans.drop(columns="default"))
    for rows in (loans.query("default == 0"), loans.assign(default=np.nan)):
        with pytest.raises(ws.InputError, match="both good and bad"):
            model.scorecard(rows)
    monkeypatch.setattr(building, "MAX_CANDIDATES", 3)
    with pytest.raises(ws.InputError, match=r"up to 3 candidates.*select"):
        model.scorecard(None)


def test_a_key_stays_out_though_it_predicts(loans):
    rows = loans.sort_values("bureau_score").assign(account=range(len(loans)))
    model = ws.fit(rows, "default", columns=["account", "age"])
    assert model.scorecard(rows).variables == ["age"]
    assert model.scorecard(rows, force="account").variables == ["account", "age"]
