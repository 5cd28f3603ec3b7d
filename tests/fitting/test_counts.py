import numpy as np
import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import LOANS, as_csv, cuts, fit_one, regular, write_parquet
from woe_spark.engines.local import pandas as engine


def shapes(size=30_000):
    random = np.random.default_rng(0)
    risk = random.random(size)
    old = random.random(size) < 0.3
    return pd.DataFrame(
        {
            "normal": random.normal(size=size) + risk,
            "cents": random.lognormal(8 + risk, 1).round(2),
            "zeros": np.where(old, random.normal(size=size), random.choice([0.0, -0.0], size)),
            "stamps": np.where(old, random.uniform(1e8, 1.7e9, size), 1.7001e9 + risk * 2e5),
            "infinite": np.where(old, random.choice([np.inf, -np.inf, np.nan], size), risk),
            "code": random.choice(["a", "b", "c", None], size),
            "y": (random.random(size) < risk**2).astype(int),
        }
    )


@pytest.fixture
def scans(monkeypatch):
    made, scan = [], engine.PandasSource.scan
    monkeypatch.setattr(
        engine.PandasSource, "scan", lambda self, plan: made.append(plan) or scan(self, plan)
    )
    return made


@pytest.mark.parametrize("batch_rows", [997, 7000])
@pytest.mark.parametrize("options", [{}, {"classic": True}, {"method": "tree"}])
def test_order_and_batches_do_not_change_the_table(monkeypatch, batch_rows, options):
    frame = shapes()
    expected = as_csv(ws.fit(frame, "y", **options))
    monkeypatch.setattr(engine, "_BATCH_ROWS", batch_rows)
    for reordered in (frame.sample(frac=1, random_state=1), frame.sort_values("stamps")):
        assert as_csv(ws.fit(reordered, "y", **options)) == expected


@pytest.mark.parametrize("method", ["chimerge", "tree", "optimal", "quantile"])
def test_two_months_add_up_to_both(method):
    frame = shapes()
    months = ws.count(frame[:14_000], "y") + ws.count(frame[14_000:], "y")
    assert as_csv(ws.fit(months, method=method)) == as_csv(ws.fit(frame, "y", method=method))


def test_saved_counts_fit_as_the_rows_do(tmp_path, loans):
    ws.count(loans, **LOANS).save(tmp_path / "counts")
    again = ws.fit(ws.load_counts(tmp_path / "counts"), method="optimal")
    assert as_csv(again) == as_csv(ws.fit(loans, **LOANS, method="optimal"))


def test_a_narrow_cluster_in_a_wide_spread_keeps_its_iv(scans):
    frame = shapes()[["stamps", "y"]]
    model = ws.fit(frame, "y")
    assert len(scans) == 2
    ranked = ws.fit(frame.assign(stamps=frame["stamps"].rank() // 10), "y")
    assert model.summary()["iv"][0] > 0.97 * ranked.summary()["iv"][0] > 0.5


def test_one_scan_serves_all_columns_and_given_cuts(scans):
    frame = shapes().drop(columns="stamps")
    model = ws.fit(frame, "y", variables={"normal": {"cuts": [0.123456789]}})
    assert len(scans) == 1
    assert regular(model, "normal")["count"].iloc[0] == (frame["normal"] <= 0.123456789).sum()


def test_width_edges_share_a_second_scan(scans):
    ws.fit(shapes().drop(columns="stamps"), "y", classic=True)
    assert len(scans) == 2


def test_there_are_never_more_than_four_scans(scans):
    random = np.random.default_rng(0)
    nested = np.concatenate(
        [1.111111111111 + random.random(6000) * 10.0**-p for p in (-3, 1, 5, 9, 13)]
    )
    model = fit_one(nested, method="width", cap=[0.1, 0.9])
    assert len(scans) == 4
    assert model.table()["count"].sum() == len(nested)


def test_edges_inside_a_cell_are_refused_not_moved():
    counts = ws.count(shapes(), "y", columns=["cents"])
    assert cuts(ws.fit(counts, variables={"cents": {"cuts": [2500, 10_000]}}), "cents") == [
        2500,
        10_000,
    ]
    with pytest.raises(ws.InputError, match=r"2504\.5.*data="):
        ws.fit(counts, variables={"cents": {"cuts": [2504.5]}})
    with pytest.raises(ws.InputError, match="cannot answer 'cents' exactly"):
        ws.fit(counts, classic=True)


def test_codes_and_types_can_change_where_the_counts_allow(loans):
    plain = {"target": "default", "columns": ["enquiries", "bureau_score"]}
    for counted, asked in (({}, {"special": [-1]}), ({"special": [-1]}, {"special": []})):
        refit = ws.fit(ws.count(loans, **plain, **counted), **asked)
        assert as_csv(refit) == as_csv(ws.fit(loans, **plain, **asked))
    typed = {"variables": {"enquiries": {"type": "category"}}}
    assert as_csv(ws.fit(ws.count(loans, **plain), **typed)) == as_csv(
        ws.fit(loans, **plain, **typed)
    )


@pytest.mark.parametrize(
    ("options", "change", "difference"),
    [
        (
            {"target": "online", "exclude": ["default"]},
            {},
            "target is 'default' in one and 'online'",
        ),
        ({"bad": 0}, {}, "bad is"),
        ({"weight": "amount"}, {}, "weight is None in one and 'amount'"),
        ({"exclude": ["applied", "age"]}, {}, "only one has the variables 'age'"),
        ({"special": [-2]}, {}, r"'age' has numbers with special = \[-1\] in one"),
        ({}, {"age": "old"}, "'age' has numbers .* and text"),
    ],
)
def test_counts_that_differ_are_refused_by_name(loans, options, change, difference):
    with pytest.raises(ws.InputError, match=difference):
        ws.count(loans, **LOANS) + ws.count(loans.assign(**change), **LOANS | options)


def test_a_fit_from_counts_cannot_change_the_label(loans):
    counts = ws.count(loans, **LOANS)
    assert ws.fit(counts, target="default", bad=1, exclude="applied").fitted.rows["used"] == len(
        loans
    )
    with pytest.raises(ws.InputError, match="made with bad"):
        ws.fit(counts, bad=0)


def test_months_may_lack_a_class_or_a_column_type():
    first = pd.DataFrame({"x": [None] * 4, "z": [None] * 4, "y": list("aabb")})
    second = pd.DataFrame({"x": list("pqpq"), "z": [1.0, 2, 1, 2], "y": list("ccca")})
    options = {"target": "y", "bad": "a", "multiclass": True}
    both = pd.concat([first, second]).astype({"z": float})
    assert as_csv(ws.fit(sum(ws.count(f, **options) for f in (first, second)))) == as_csv(
        ws.fit(both, **options)
    )


def test_a_third_label_across_months_is_refused():
    months = [pd.DataFrame({"x": [1, 2], "y": ["bad", other]}) for other in ("good", "fine")]
    with pytest.raises(ws.InputError, match="'bad', 'fine', 'good'"):
        sum(ws.count(month, "y", bad="bad") for month in months)


def test_rows_that_change_between_scans_are_refused(monkeypatch):
    scan = engine.PandasSource.scan

    def drifting(self, plan):
        results = scan(self, plan)
        self._columns["normal"] = self._columns["normal"] + 1
        return results

    monkeypatch.setattr(engine.PandasSource, "scan", drifting)
    with pytest.raises(ws.InputError, match="changed between two scans"):
        ws.fit(shapes(), "y", classic=True)


@pytest.mark.parametrize(("column", "options"), [("normal", {"classic": True}), ("stamps", {})])
def test_a_column_rewritten_within_its_extremes_is_refused(monkeypatch, column, options):
    frame, scan = shapes()[[column, "y"]], engine.PandasSource.scan

    def rewriting(self, plan):
        results = scan(self, plan)
        values = self._columns[column]
        inner = (values > values.min()) & (values < np.quantile(values, 0.1))
        self._columns[column] = np.where(inner, values.max() if column == "normal" else 2e9, values)
        return results

    monkeypatch.setattr(engine.PandasSource, "scan", rewriting)
    with pytest.raises(ws.InputError, match="changed between two scans"):
        ws.fit(frame, "y", **options)


def test_the_same_rows_are_never_added_twice(cli, tmp_path, loans):
    january, february = (ws.count(part, **LOANS) for part in (loans[:5000], loans[5000:]))
    january.save(tmp_path / "a")
    (january + february).save(tmp_path / "both")
    ws.count(loans[:5000].iloc[::-1], **LOANS).save(tmp_path / "retried")
    for folders in ("@/a,@/a", "@/a,@/retried", "@/both,@/retried"):
        assert "counted twice" in cli(f"fit --counts {folders} --output @/out", code=2)


def aggregated(loans):
    rows = loans[["age", "purpose", "online", "default"]].assign(w=1.5 + loans["online"])
    rows = rows.assign(default=rows["default"].mask(loans.index < 50))
    grouped = rows.value_counts(dropna=False).rename("n").reset_index()
    return rows, pd.concat([grouped, grouped[:1].assign(age=500, purpose="never", default=7, n=0)])


@pytest.mark.parametrize("options", [{}, {"method": "tree"}, {"classic": True}, {"weight": "w"}])
def test_a_frequency_gives_the_model_of_the_rows_that_it_stands_for(loans, options):
    rows, grouped = aggregated(loans)
    whole, short = (
        ws.fit(rows, "default", **options),
        ws.fit(grouped, "default", frequency="n", **options),
    )
    assert short.fitted.rows == whole.fitted.rows
    assert as_csv(short) == as_csv(whole)
    assert short.summary().equals(whole.summary())
    found, expected = short.evaluate(grouped, by="online"), whole.evaluate(rows, by="online")
    pd.testing.assert_frame_equal(found.summary(), expected.summary())


@pytest.mark.portable
def test_a_frequency_on_spark(spark, cli, tmp_path, loans):
    rows, grouped = aggregated(loans)
    path = write_parquet(grouped, tmp_path / "rows", files=2)
    for reader in ("arrow", "spark"):
        model = ws.fit(path, "default", frequency="n", reader=reader)
        assert as_csv(model) == as_csv(ws.fit(rows, "default"))
    model.save(tmp_path / "model")
    write_parquet(grouped.assign(n=grouped["n"].replace(0, 9000)), tmp_path / "new")
    assert "purpose: unseen 0.4286" in cli(
        "transform --input @/new --model @/model --output @/out", code=3
    )


@pytest.mark.parametrize("times", [-1, 0.5, None])
def test_a_frequency_is_a_whole_number(times):
    with pytest.raises(ws.InputError, match="frequency 'n' holds"):
        ws.fit(pd.DataFrame({"x": [1, 2], "y": [0, 1], "n": [1, times]}), "y", frequency="n")


@pytest.mark.parametrize("weight", [1e308, 1e-320])
def test_weights_beyond_arithmetic_are_refused(loans, weight):
    with pytest.raises(ws.InputError, match="weights"):
        ws.fit(loans.assign(w=weight), **LOANS, weight="w")


def test_text_too_long_for_a_category_is_skipped():
    frame = pd.DataFrame(
        {"long": ["a" * 1001, "b"], "padded": ["a" + " " * 2000, "b"], "y": [0, 1]}
    )
    for rows in (frame, frame.astype("category")):
        model = ws.fit(rows, "y")
        assert (model.variables, list(model.skipped)) == (["padded"], ["long"])
        assert "over 1,000 bytes" in model.skipped["long"]
