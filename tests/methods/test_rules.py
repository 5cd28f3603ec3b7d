import re
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

import woe_spark as ws
from tests.helpers import assert_table_is_truth, cuts, fit_one, note, regular
from woe_spark.methods import optimal

SHAPES = st.sampled_from([None, "increasing", "decreasing", "auto", "peak", "valley", "unimodal"])


@st.composite
def samples(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    size, spread = draw(st.sampled_from([8, 60, 900])), draw(st.sampled_from([1, 5, 1000]))
    x = (random.normal(size=size) * spread).round()
    y = (
        random.random(size) < draw(st.sampled_from([0.1, 0.5])) + 0.3 * np.sin(x / spread * 2)
    ).astype(int)
    for odd in draw(st.sets(st.sampled_from([np.nan, np.inf, -np.inf, -1.0, -2.0, 1e12]))):
        x[random.random(size) < draw(st.sampled_from([0.02, 0.3, 0.97]))] = odd
    y[:2] = 0, 1
    return pd.DataFrame(
        {
            "x": x,
            "c": pd.Series(x % 7 if np.isfinite(x).all() else x).map(str),
            "y": y,
            "when": random.integers(0, 3, size),
        }
    )


def follows(rates, shape):
    moves = "".join("+" if step > 0 else "-" for step in np.diff(rates) if abs(step) > 1e-12)
    patterns = {None: ".*", "increasing": "[+]*", "decreasing": "-*", "auto": "[+]*|-*"}
    patterns |= {"peak": "[+]*-*", "valley": "-*[+]*", "unimodal": "[+]*-*|-*[+]*"}
    return bool(re.fullmatch(patterns[shape], moves))


def p_values(good, bad):
    """Of each pair of neighbours."""
    pairs = pairwise(zip(good, bad))
    return np.array(
        [
            chi2_contingency(pair, correction=False).pvalue if np.sum(pair, 0).all() else 1
            for pair in pairs
        ]
    )


# Enough for each pair of values of these options to meet many times over.
@settings(max_examples=max(1200, settings().max_examples))
@given(
    samples(),
    st.fixed_dictionaries(
        {
            "method": st.sampled_from(["chimerge", "tree", "optimal", "width", "quantile"]),
            "max_bins": st.integers(1, 7),
            "min_share": st.sampled_from([0, 0.05, 0.2, 0.6]),
            "monotonic": SHAPES,
            "allow_pure": st.booleans(),
            "missing": st.sampled_from(["separate", "nearest", "worst"]),
            "special": st.sampled_from([[], [-1], [-2, -1, -9]]),
            "merge_special": st.booleans(),
            "buckets": st.sampled_from(["adaptive", "width", "quantile", "distinct"]),
            "criterion": st.sampled_from(["chi2", "gini", "entropy"]),
            "n_buckets": st.sampled_from([4, 100]),
            "cap": st.sampled_from([None, [0.1, 0.9]]),
            "classic": st.booleans(),
            "min_bads": st.sampled_from([0, 2, 15]),
            "max_p_value": st.sampled_from([None, 0.05, 0.5]),
            "bin_penalty": st.sampled_from([None, 2]),
            "closed": st.sampled_from(["right", "left"]),
            "stable": st.booleans(),
        }
    ),
    st.sampled_from([{}, {"round_to": 0.5}, {"round_to": 5}]),
)
def test_all_rules_hold_together(frame, options, own):
    variables = {"c": {"type": "category"}, "x": own}
    model = ws.fit(frame, "y", variables=variables, period="when", **options)
    assert all(cut % own.get("round_to", cut or 1) == 0 for cut in cuts(model))
    assert model.fitted.variable("x").closed == options["closed"]
    assert_table_is_truth(model, model.transform(frame, "bin"), model.transform(frame), frame["y"])
    for name in ("x", "c"):
        table, notes = model.table(name), note(model, name)
        searching = name == "c" or options["method"] not in ("width", "quantile")
        kinds = ["interval", "category", *["special"] * (options["merge_special"] and searching)]
        bins = table[table["kind"].isin(kinds) & (table["count"] > 0)]
        assert len(bins) <= options["max_bins"]
        assert table["label"].is_unique
        if not searching:
            assert ("monotonic is not applied" in notes) == bool(options["monotonic"])
            continue
        is_classic = options["classic"] and options["method"] not in ("tree", "optimal")
        taking_part = bins["count"].sum() - frame[name].isna().sum() * (
            options["missing"] != "separate"
        )
        least = options["min_share"] * (taking_part if is_classic else len(frame))
        assert (bins["count"] >= least - 1e-9).all() or "min_share cannot hold" in notes
        if not options["allow_pure"] and options["method"] != "tree":
            assert ((bins["good"] > 0) & (bins["bad"] > 0)).all() or "purity cannot hold" in notes
        assert (bins[["good", "bad"]] >= options["min_bads"]).all(
            axis=None
        ) or "min_bads cannot hold" in notes
        if name == "c":
            continue
        assert follows(bins["bad_rate"], options["monotonic"])
        assert (p_values(bins["good"], bins["bad"]) <= (options["max_p_value"] or 1) + 1e-9).all()
        if options["stable"]:
            for _, period in model.table(name, by_period=True).groupby("period"):
                period = period.set_index("bin").loc[bins["bin"]]
                is_reversed = np.diff(period["bad_rate"]) * np.diff(bins["bad_rate"]) < 0
                filled = period["count"].to_numpy() > 0
                for left in np.flatnonzero(is_reversed & filled[1:] & filled[:-1]):
                    pair = period.iloc[left : left + 2]
                    assert p_values(pair["good"], pair["bad"])[0] >= 0.05 - 1e-9


@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)).filter(sum), min_size=2, max_size=8),
    st.integers(0, 5),
    st.sampled_from([0, 0.1, 0.25]),
    SHAPES.filter(lambda shape: shape != "unimodal"),
    st.booleans(),
    st.sampled_from([0, 3]),
    st.sampled_from([None, 0.3]),
)
@settings(max_examples=max(500, settings().max_examples))
def test_optimal_equals_brute_force(cells, max_bins, min_share, trend, allow_pure, min_bads, level):
    counts = np.array(cells)
    goods, bads = counts.sum(0)
    assume(goods and bads)
    best = 0
    for n_cuts in range(1, max_bins or len(cells)):
        for inner in combinations(range(1, len(cells)), n_cuts):
            good, bad = np.array(
                [counts[a:b].sum(0) for a, b in pairwise([0, *inner, len(cells)])]
            ).T
            pure = good * bad == 0
            if (good + bad).min() < min_share * counts.sum() or (pure.any() and not allow_pure):
                continue
            if min(*good, *bad) < min_bads or not follows(bad / (good + bad), trend):
                continue
            if not level or p_values(good, bad).max() <= level:
                good, bad = good / goods + pure / counts.sum(), bad / bads + pure / counts.sum()
                best = max(best, ((good - bad) * np.log(good / bad)).sum())
    x = np.repeat(np.arange(len(cells)), counts.sum(1))
    y = np.repeat(np.tile([0, 1], len(cells)), counts.ravel())
    rules = {
        "max_bins": max_bins,
        "min_share": min_share,
        "monotonic": trend,
        "allow_pure": allow_pure,
        "min_bads": min_bads,
        "max_p_value": level,
    }
    assert fit_one(x, y, method="optimal", **rules).summary()["iv"][0] == pytest.approx(
        best, abs=1e-9
    )


@pytest.mark.parametrize("trend", [None, "auto"])
def test_the_staged_search_comes_close_to_the_exhaustive_one(public, monkeypatch, trend):
    frame, labels = public("polish.csv")
    frame = frame.sample(1000, random_state=0).iloc[:, -13:]
    staged = ws.fit(frame, **labels, method="optimal", monotonic=trend).summary()["iv"].sum()
    monkeypatch.setattr(optimal, "EXHAUSTIVE_VALUES", 5000)
    best = ws.fit(frame, **labels, method="optimal", monotonic=trend).summary()["iv"].sum()
    assert 0.999 * best <= staged <= best + 1e-9


@pytest.mark.parametrize("method", ["chimerge", "tree", "optimal", "width", "quantile"])
def test_weights_act_like_repeated_rows_in_any_unit(loans, method):
    frame = loans.drop(columns="applied").assign(
        w=np.random.default_rng(0).integers(1, 5, len(loans))
    )
    options = {"target": "default", "method": method, "special": [-1]}
    repeated = ws.fit(
        frame.loc[frame.index.repeat(frame["w"])].drop(columns="w"), **options
    ).table()
    for unit in (1, 1000, 0.1):
        weighted = ws.fit(frame.assign(w=frame["w"] * unit), weight="w", **options).table()
        assert weighted["label"].tolist() == repeated["label"].tolist()
        mixed = (repeated["good"] > 0) & (repeated["bad"] > 0)
        np.testing.assert_allclose(weighted["share"], repeated["share"], atol=1e-9)
        np.testing.assert_allclose(weighted["woe"][mixed], repeated["woe"][mixed], atol=1e-9)
        assert (weighted["good"] + weighted["bad"]).sum() == pytest.approx(weighted["count"].sum())


@pytest.mark.parametrize("method", ["chimerge", "tree", "optimal", "width", "quantile"])
def test_rows_of_no_weight_are_counted_but_weigh_nothing(loans, method):
    frame = loans.drop(columns="applied").assign(w=(loans["age"] > 30) * 1.0)
    table = ws.fit(frame, "default", weight="w", method=method).table("age")
    assert table["count"].sum() == len(loans)
    assert table["bad"].sum() / len(loans) == pytest.approx(
        loans["default"][loans["age"] > 30].mean()
    )


def test_one_outlier_costs_next_to_nothing(loans):
    income = loans["income"].where(loans["income"] < 1e8)
    clean, dirty = (
        fit_one(x, loans["default"]).summary()["iv"][0]
        for x in (income, income.mask(loans.index == 0, 1e12))
    )
    assert dirty == pytest.approx(clean, rel=0.05)


def test_a_heavy_value_has_a_bucket_to_itself():
    x = np.concatenate([np.arange(1000.0), np.full(300, 437.0)])
    assert 301 in regular(fit_one(x, max_bins=0, min_share=0, allow_pure=True))["count"].tolist()


def test_cap_bounds_the_range_of_equal_widths():
    assert cuts(fit_one([*range(1, 100), 1e9], method="width", max_bins=2, cap=[0.1, 0.9])) == [50]


def test_an_empty_bucket_gives_its_gap_to_the_next_one_up():
    assert cuts(fit_one([0, 1, 9, 10], method="width", max_bins=5)) == [2]


def test_classic_counts_filled_special_and_missing_bins_against_max_bins(loans):
    x = loans["bureau_score"].mask(loans.index < 500)
    options = {"classic": True, "min_share": 0, "max_bins": 5}
    assert len(regular(fit_one(x, loans["default"], special=[-1, -9], **options))) == 3


@pytest.mark.parametrize(("policy", "host"), [("nearest", 1), ("worst", 2)])
def test_missing_values_join_a_bin(policy, host):
    x, y = [1] * 10 + [2] * 10 + [None] * 5, [1] + [0] * 9 + [1] * 6 + [0] * 4 + [1] + [0] * 4
    model = fit_one(x, y, missing=policy)
    table = model.table().set_index("bin")
    assert table["kind"].tolist() == ["interval", "interval"]
    assert (table.loc[host, "values"], table.loc[host, "count"]) == ("[null]", 15)
    assert model.summary()["missing_share"][0] == 0.2


def test_rare_categories_are_pooled_and_ordered_by_bad_rate():
    x = ["common"] * 100 + ["safe"] * 100 + ["r1", "r2"] * 2
    y = [0, 1] * 50 + [0] * 99 + [1] + [1, 1, 1, 0]
    model = fit_one(x, y, min_share=0, rare_share=0.015)
    assert regular(model)["values"].tolist() == ['["safe"]', '["common"]', '["r1", "r2"]']


def test_only_neighbours_in_an_order_merge():
    x, y = (
        np.repeat(["low", "mid", "high"], 10),
        [1] + [0] * 9 + [1] * 8 + [0] * 2 + [1] * 2 + [0] * 8,
    )
    assert regular(fit_one(x, y, max_bins=2))["label"].tolist() == ["high, low", "mid"]
    ordered = fit_one(x, y, order=["low", "mid", "high"], monotonic="increasing")
    assert regular(ordered)["label"].tolist() == ["low", "mid, high"]
    with pytest.raises(ws.InputError, match="order leaves out 'mid'"):
        fit_one(x, y, order=["low", "high"])


def test_categories_in_no_group_share_one_more_bin():
    model = fit_one(list("aabbccdd"), groups=[["b", "z"]])
    assert regular(model)["values"].tolist() == ['["b", "z"]', '["a", "c", "d"]']
    assert "in no group share bin 2" in note(model)


@pytest.mark.parametrize("method", ["chimerge", "tree", "optimal"])
def test_notes(method):
    assert "collapsed" in note(fit_one([0] * 98 + [1] * 2, method=method))
    assert "min_share cannot hold" in note(fit_one([None] * 98 + [1, 2], method=method))
    leak = note(fit_one([0] * 20 + [1] * 20, [0] * 19 + [1, 0] + [1] * 19, method=method))
    assert "leakage" in leak
    assert "under 30 rows" in leak


@pytest.mark.parametrize("method", ["chimerge", "optimal"])
def test_a_perfect_predictor_is_flagged_though_purity_hides_its_iv(method):
    assert "leakage" in note(fit_one([0, 1] * 50, method=method))


def test_optimal_with_no_limit_on_bins_beats_the_other_methods(loans):
    x, loose = loans["income"] + loans["age"], {"max_bins": 0, "min_share": 0.001}
    merged = fit_one(x, loans["default"], buckets="distinct", **loose).summary()["iv"][0]
    assert fit_one(x, loans["default"], method="optimal", **loose).summary()["iv"][0] > merged
