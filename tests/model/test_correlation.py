import numpy as np
import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import LOANS, as_pandas, awkward_model, write_parquet
from woe_spark.model import correlation


@pytest.fixture(scope="module")
def rows(loans):
    noise = np.random.default_rng(0).normal(size=len(loans))
    return loans.assign(second_score=loans["bureau_score"] + 12 * noise, same=7)


@pytest.fixture(scope="module")
def model(rows):
    return ws.fit(rows, **LOANS)


def of_transformed(model, rows):
    return model.transform(rows, keep=[]).set_axis(model.variables, axis=1).corr()


def test_it_is_the_correlation_of_the_woe_columns(model, rows):
    for frame in (rows, rows.drop(columns="default"), rows[rows["online"]].assign(purpose="new")):
        pd.testing.assert_frame_equal(
            model.correlation(frame), of_transformed(model, frame), atol=1e-10
        )


def test_overrides_and_awkward_values_count_as_transform_has_them():
    model, rows = awkward_model()
    pd.testing.assert_frame_equal(model.correlation(rows), of_transformed(model, as_pandas(rows)))


@pytest.mark.parametrize("role", ["weight", "frequency"])
def test_weights_act_like_repeated_rows(rows, role):
    frame = rows.assign(w=np.random.default_rng(0).integers(0, 4, len(rows)))
    model = ws.fit(frame, **LOANS, **{role: "w"})
    expected = of_transformed(model, frame.loc[frame.index.repeat(frame["w"])])
    pd.testing.assert_frame_equal(model.correlation(frame), expected)
    with pytest.raises(ws.InputError, match="holds -1"):
        model.correlation(frame.assign(w=-1))


def test_select_keeps_the_higher_iv_of_a_pair(model, rows):
    chosen = model.select(max_corr=0.7, data=rows)
    ivs = model.summary().set_index("variable")["iv"]
    weaker, stronger = ivs[["bureau_score", "second_score"]].sort_values().index
    found = of_transformed(model, rows).loc[weaker, stronger]
    assert chosen.dropped == {weaker: f"correlation {found:.2f} with {stronger}"}
    assert np.nanmax(np.abs(np.triu(chosen.correlation(rows), 1))) <= 0.7


def test_a_variable_that_fails_another_test_takes_none_with_it(model, rows):
    (weaker,) = model.select(max_corr=0.7, data=rows).dropped
    assert model.select(names=[weaker, "age"], max_corr=0.7, data=rows).variables == ["age", weaker]


def test_opposite_woes_are_correlated_too(rows):
    model = ws.fit(rows.assign(copy=rows["online"]), "default", columns=["online", "copy"])
    chosen = model.select(max_corr=0.9, data=rows.assign(copy=~rows["online"]))
    assert chosen.dropped == {"copy": "correlation -1.00 with online"}


def test_bad_requests_name_their_cause(model, rows, monkeypatch):
    with pytest.raises(ws.InputError, match="max_corr needs data"):
        model.select(max_corr=0.7)
    with pytest.raises(ws.InputError, match="max_corr"):
        model.select(max_corr=70, data=rows)
    with pytest.raises(ws.InputError, match="by is for measuring PSI"):
        model.select(max_corr=0.7, data=rows, by="applied")
    monkeypatch.setattr(correlation, "MAX_CORRELATED", 3)
    with pytest.raises(ws.InputError, match=r"up to 3 variables.*select"):
        model.correlation(None)


def test_each_engine_agrees_with_pandas(each_engine, spark, model, rows, tmp_path):
    path = write_parquet(rows, tmp_path / "rows", files=3)
    for source in (path, spark.read.parquet(path).repartition(5)):
        pd.testing.assert_frame_equal(
            model.correlation(source), model.correlation(rows), atol=1e-10
        )
