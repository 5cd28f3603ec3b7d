"""Points, and the same scores and reasons everywhere."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import woe_spark as ws
from tests.helpers import LOANS, as_pandas, awkward_model, write_parquet


@pytest.fixture(scope="module")
def awkward():
    model, rows = awkward_model()
    coefficients = {"intercept": -1.0} | {
        name: -3.0 - i % 4 for i, name in enumerate(model.variables)
    }
    return model.scorecard(rows[:-1], coefficients=coefficients, reason_base="mean"), rows


@pytest.fixture(params=["cases", "loans", "awkward"])
def example(request, card, loans, awkward):
    """A card, and rows with an `id` that counts from 0."""
    if request.param == "awkward":
        return awkward
    frame = (card.cases() if request.param == "cases" else loans[-1500:])[card.variables]
    rows = pa.Table.from_pandas(frame.assign(id=range(len(frame))), preserve_index=False)
    return card, rows.cast(
        pa.schema(
            [(f.name, pa.string() if "string" in str(f.type) else f.type) for f in rows.schema]
        )
    )


def outputs(card, rows, reasons=4):
    return [tuple(row.values()) for row in card.score(rows, keep="id", reasons=reasons).to_pylist()]


def assert_same(found, expected):
    assert [row[:2] + row[3:] for row in found] == [row[:2] + row[3:] for row in expected]
    np.testing.assert_allclose([row[2] for row in found], [row[2] for row in expected], rtol=1e-12)


def test_the_score_and_reasons_follow_from_the_table(example):
    card, rows = example
    bins, table = (
        card.model.transform(as_pandas(rows).reindex(columns=card.model.variables), "bin"),
        card.table(),
    )
    points = pd.DataFrame(
        {
            v: t["points"].to_numpy()[bins[f"{v}_bin"] - 1]
            for v, t in table.groupby("variable", sort=False)
        }
    )
    lost = [term.base for term in card.state.terms] - points
    wording = dict(zip(table["variable"], table["reason"]))
    for found, total, (_, losses) in zip(
        outputs(card, rows), points.sum(axis=1), lost.iterrows(), strict=True
    ):
        worst = losses[losses > 0].sort_values(ascending=False, kind="stable").index
        assert (found[1], *found[3:]) == (total, *[*map(wording.get, worst), *[None] * 4][:4])


def test_points_are_the_regression_on_its_scale(card, loans):
    coefficients = card.coefficients()["coefficient"].to_numpy()
    woe = card.model.transform(loans)[[f"{name}_woe" for name in card.variables]]
    exact = 500 + 40 * np.log2(np.exp(-coefficients[0] - woe @ coefficients[1:]) / 20)
    scored = card.score(loans)
    assert (scored["score"] - exact).abs().max() <= len(card.variables) / 2
    np.testing.assert_allclose(
        (1 - scored["pd"]) / scored["pd"], 20 * 2 ** ((scored["score"] - 500) / 40)
    )
    best = card.table().merge(card.model.table()[["variable", "bin", "count"]]).query("count > 0")
    assert [term.base for term in card.state.terms] == best.groupby("variable", sort=False)[
        "points"
    ].max().tolist()


def test_bad_rate_moves_only_the_intercept(model, card, loans):
    moved = model.scorecard(loans[:8000], bad_rate=0.02, pdo=100)
    found, plain = (each.coefficients()["coefficient"] for each in (moved, card))
    rate = loans["default"][:8000].mean()
    np.testing.assert_allclose(
        found - plain,
        [np.log(0.02 / 0.98 * (1 - rate) / rate), *[0] * len(card.variables)],
        atol=1e-9,
    )
    assert moved.development.summary()["mean_pd"][0] == pytest.approx(rate, rel=0.02)


@pytest.mark.parametrize("reasons", [0, 4])
def test_sql_equals_score(engine, example, reasons):
    card, rows = example
    assert_same(engine(card, rows, reasons), outputs(card, rows, reasons))


def test_more_reasons_than_variables_are_null(engine, model, loans):
    card = model.select(names="age").scorecard(loans)
    rows = pa.table({"id": [0, 1], "age": [19, 90]})
    assert_same(engine(card, rows, 3), outputs(card, rows, 3))
    assert [row[3:] for row in outputs(card, rows, 3)] == [("age", None, None), (None,) * 3]


def test_pandas_polars_and_one_dict_agree(example):
    card, rows = example
    expected, frame = outputs(card, rows), as_pandas(rows)
    scored = card.score(frame.set_axis(frame.index[::-1]), keep="id", reasons=4).astype(object)
    assert_same(
        list(scored.where(scored.notna(), None).itertuples(index=False, name=None)), expected
    )
    assert_same(card.score(pl.from_arrow(rows), keep="id", reasons=4).rows(), expected)
    singly = [(row["id"], *card.score(row, reasons=4).values()) for row in rows.to_pylist()]
    assert_same(singly, expected)


@pytest.mark.portable
def test_spark_and_its_stage_agree(spark, awkward, mode, tmp_path):
    from pyspark.ml import PipelineModel

    from woe_spark.ml import ScorecardModel

    card, rows = awkward
    frame = spark.read.parquet(write_parquet(rows, tmp_path / "rows"))
    assert_same(sorted(map(tuple, card.score(frame, "id", 4).collect())), outputs(card, rows))
    assert card.score(frame).columns == [*frame.columns, "score", "pd"]
    if mode == "local":
        PipelineModel([ScorecardModel(card, reasons=1)]).save(str(tmp_path / "stage"))
        staged = PipelineModel.load(str(tmp_path / "stage")).transform(frame)
        assert_same(
            sorted(map(tuple, staged.select("id", "score", "pd", "reason_1").collect())),
            outputs(card, rows, 1),
        )


def test_an_independent_pmml_evaluator_agrees(example):
    card, rows = example
    evaluator = pytest.importorskip("pypmml").Model.fromString(card.to_pmml())
    # PMML takes numbers as numbers.
    rows = (
        rows.set_column(
            rows.column_names.index("typed"), "typed", pa.array(np.arange(len(rows)) / 100)
        )
        if "typed" in rows.column_names
        else rows
    )
    found = []
    for row in rows[-400:].to_pylist():
        given = {name: value for name, value in row.items() if value is not None and value == value}
        result = evaluator.predict(given)
        found.append(
            (
                row["id"],
                *(
                    result[name]
                    for name in ("score", "pd", "reason_1", "reason_2", "reason_3", "reason_4")
                ),
            )
        )
    assert_same(found, outputs(card, rows[-400:]))


def test_cases_reach_every_bin(awkward):
    card = awkward[0]
    bins = card.model.transform(card.cases(), "bin")
    for name, table in card.model.table().groupby("variable"):
        assert set(bins[f"{name}_bin"]) >= set(table["bin"][table["count"] > 0]), name


def test_a_saved_card_is_whole(card, loans, tmp_path):
    card.save(tmp_path / "card")
    for loaded in (
        ws.load(tmp_path / "card"),
        ws.load(tmp_path / "card/scorecard.json"),
        pickle.loads(pickle.dumps(card)),
    ):
        assert (loaded.hash, loaded.model.hash) == (card.hash, card.model.hash)
        for table in ("table", "coefficients", "steps"):
            pd.testing.assert_frame_equal(getattr(loaded, table)(), getattr(card, table)())
        pd.testing.assert_frame_equal(loaded.score(loans, reasons=2), card.score(loans, reasons=2))
        pd.testing.assert_frame_equal(loaded.development.bands(), card.development.bands())
    assert len(ws.load(tmp_path / "card").model.adjust("age", merge=[1, 2]).adjustments) == 1
    assert isinstance(ws.load(tmp_path / "card/model.json"), ws.Model)
    assert "'=It's" in (tmp_path / "card/card.csv").read_text()


def test_an_edited_or_lost_card_is_refused(card, tmp_path):
    card.save(tmp_path / "card")
    file = tmp_path / "card/scorecard.json"
    saved = json.loads(file.read_text())
    saved["variables"][0]["points"][0] += 1
    file.write_text(json.dumps(saved))
    with pytest.raises(ws.InputError, match="does not match its hash"):
        ws.load(tmp_path / "card")
    file.unlink()
    with pytest.raises(ws.InputError, match="gone"):
        ws.load(tmp_path / "card")


def test_the_hash_covers_bins_points_and_wording(model, loans):
    rows = loans[:8000]
    worded = ws.fit(rows, **LOANS, preset="scorecard", variables={"age": {"reason": "Young"}})
    cards = [
        model.scorecard(rows),
        model.scorecard(rows, points=601),
        model.scorecard(rows, variables={"age": {"reason": "Young"}}),
        model.adjust("age", merge=[1, 2]).scorecard(rows),
        ws.fit(rows, bins=worded.adjust("age", merge=[1, 2])).scorecard(rows),
    ]
    assert len({each.hash for each in cards}) == 5
    assert "Young" in cards[-1].table()["reason"].tolist()


def test_bad_scoring_names_its_cause(card, loans):
    applicant = loans.iloc[0].to_dict()
    for data, options, message in [
        (loans.assign(Score=1), {}, "'score' already exists"),
        (loans, {"reasons": -1}, "from 0 to 20"),
        ({"age": 30}, {}, "pass None"),
        (applicant | {"age": "thirty"}, {}, "thirty"),
        (applicant | {"age": [30]}, {}, "one value"),
    ]:
        with pytest.raises(ws.InputError, match=message):
            card.score(data, **options)
