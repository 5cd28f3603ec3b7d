import tomllib

import numpy as np
import pytest

import woe_spark as ws
from tests.helpers import LOANS, ROOT, as_csv, cuts, fit_one, regular

METHODS = ["chimerge", "tree", "optimal"]
PRESET = {"preset": "scorecard"}


def drawn(rate, size=20_000, seed=0):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 100, size).round(2)
    return x, (random.random(size) < rate(x)).astype(int)


def trend(model):
    return model.summary()["trend"][0]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("rate", "expected"),
    [
        (lambda x: 0.05 + abs(x - 40) / 300, "valley"),
        (lambda x: 0.3 - abs(x - 60) / 300, "peak"),
        (lambda x: 0.05 + x / 500, "increasing"),
        (lambda x: 0.3 - x / 500, "decreasing"),
    ],
)
def test_unimodal_finds_the_true_shape(method, rate, expected):
    assert trend(fit_one(*drawn(rate), method=method, monotonic="unimodal")) == expected


def test_the_preset_rarely_finds_a_turn_in_noise():
    models = [fit_one(*drawn(lambda x: 0.1, 3000, seed), PRESET) for seed in range(100)]
    assert sum(trend(model) in ("peak", "valley") for model in models) <= 5


def test_the_preset_takes_the_round_cut_beside_a_step():
    assert 30 in cuts(fit_one(*drawn(lambda x: np.where(x > 30.04, 0.3, 0.1)), PRESET))


@pytest.mark.parametrize("name", ["german.csv", "taiwan.csv", "polish.csv"])
def test_the_preset_gives_bins_to_sign(public, name):
    frame, labels = public(name)
    checks = ws.fit(frame, **labels, **PRESET).checks()
    assert not checks["check"].isin(["zigzag", "few_bads", "rule_failed"]).any()


@pytest.mark.parametrize("preset", ["classic", "significance", "scorecard"])
def test_the_shipped_files_name_the_presets(loans, preset):
    from_file = ws.fit(loans, **tomllib.loads((ROOT / f"conf/{preset}.toml").read_text()), **LOANS)
    assert as_csv(from_file) == as_csv(ws.fit(loans, preset=preset, **LOANS))


def test_any_option_overrides_the_preset(loans):
    model = ws.fit(loans, **LOANS, **PRESET, max_bins=3, variables={"age": {"cuts": [30]}})
    assert (len(regular(model, "bureau_score")), cuts(model, "age")) == (3, [30])
    assert len(regular(model.adjust("bureau_score", max_bins=4), "bureau_score")) == 4


def test_min_bads_counts_rows_not_weights(loans):
    frame = loans.assign(w=np.where(loans["default"], 50, 1))
    model = ws.fit(frame, "default", columns=["age"], weight="w", min_bads=300)
    bads = frame["default"].groupby(model.transform(frame, "bin")["age_bin"]).sum()
    assert len(bads) > 1
    assert bads.min() >= 300


@pytest.mark.parametrize("method", [*METHODS, "quantile", "width"])
def test_round_to_gives_cuts_as_people_write_them(loans, method):
    found = cuts(fit_one(loans["utilisation"], loans["default"], method=method, round_to=0.1))
    assert found
    assert all(cut == round(cut, 1) for cut in found)


def test_found_cuts_close_on_the_left():
    model = fit_one([1, 2] * 50, [0] * 40 + [0, 1] * 20 + [1] * 20, {"closed": "left"})
    assert regular(model)["label"].tolist() == ["(-inf, 2)", "[2, inf)"]


def test_named_codes_share_a_bin():
    table = fit_one([-9, -8, -7, 1, 2] * 40, special={"no hit": [-9, -8], "thin": -7}).table()
    named = table[table["kind"] == "special"]
    assert named[["label", "count"]].to_numpy().tolist() == [["no hit", 80], ["thin", 40]]


def test_worst_woe_keeps_the_missing_bin(loans):
    for sign in ("bad_over_good", "good_over_bad"):
        model = fit_one(loans["income"], loans["default"], {"woe_sign": sign}, missing="worst_woe")
        bins, missing = regular(model), model.table().iloc[-1]
        assert missing["woe"] == bins["woe"][bins["bad_rate"].idxmax()] != missing["observed_woe"]
        assert missing["count"] == loans["income"].isna().sum()
