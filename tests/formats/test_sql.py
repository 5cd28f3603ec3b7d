"""Exported SQL against `transform`, on each real engine."""

import sqlite3
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import woe_spark as ws
from tests.helpers import as_pandas, awkward_model, fit_one
from tests.sql_engines import run_sql


def transformed(model, rows, encode):
    return list(
        model.transform(as_pandas(rows), encode, keep="id").itertuples(index=False, name=None)
    )


@pytest.mark.parametrize("encode", ["woe", "bin", "label"])
def test_sql_equals_transform_on_every_row(engine, encode):
    model, rows = awkward_model()
    assert engine(model, rows, encode) == transformed(model, rows, encode)


def test_decimals_on_their_cuts(engine):
    amounts = pa.array(
        [Decimal(cents).scaleb(-2) for cents in range(1, 1000)], pa.decimal128(12, 2)
    )
    rows = pa.table({"id": np.arange(999), "x": amounts})
    model = fit_one([1.0, 2.0], cuts=np.arange(1, 1000, 7) / 100)
    assert engine(model, rows, "bin") == transformed(model, rows, "bin")


@pytest.mark.parametrize("encode", ["woe", "label"])
def test_sql_raises_where_transform_does(engine, encode):
    strict, typed = (
        fit_one(list("aaabbb"), unseen="error"),
        fit_one(list("111222"), type="number"),
    )
    known = pa.table({"id": [1, 2], "x": ["a", None]})
    assert engine(strict, known, encode) == transformed(strict, known, encode)
    for model in (strict, typed):
        with pytest.raises(Exception, match="oops"):
            engine(model, pa.table({"id": [1], "x": ["oops"]}), encode)


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=60, unique=True),
    st.lists(st.floats() | st.none(), max_size=10),
    st.sampled_from(["left", "right"]),
    st.sampled_from(["duckdb", "sqlite"]),
)
def test_numpy_and_sql_assign_alike(points, others, closed, dialect):
    with np.errstate(over="ignore", under="ignore"):
        values = [
            0.0,
            1.0,
            *points,
            *np.nextafter(points, np.inf),
            *np.nextafter(points, -np.inf),
            *others,
        ]
    rows = pa.table({"id": np.arange(len(values)), "x": pa.array(values, pa.float64())})
    model = fit_one(
        as_pandas(rows)["x"], cuts=sorted(points[2:]), special=points[:2], closed=closed
    )
    connection = duckdb.connect() if dialect == "duckdb" else sqlite3.connect(":memory:")
    found = run_sql(dialect, connection, model, rows, "bin")
    assert found == transformed(model, rows, "bin")
    assert (
        np.bincount([b - 1 for _, b in found], minlength=len(model.table())).tolist()
        == model.table()["count"].tolist()
    )


def test_a_table_name_stays_a_name():
    model = fit_one([1, 2])
    assert model.to_sql("duckdb", 'risk.x"; DROP TABLE y').endswith(
        'FROM "risk"."x""; DROP TABLE y"\n'
    )
    with pytest.raises(ws.InputError, match="did you mean 'postgres'"):
        model.to_sql("postgresql", "t")


def test_a_collation_that_ignores_case_changes_nothing(spark):
    model = fit_one(list("aaaAAA"))
    expected = model.transform(pd.DataFrame({"x": ["a", "A"]}), "bin")["x_bin"].tolist()
    frame = spark.sql("SELECT collate(x, 'UTF8_LCASE') AS x FROM VALUES ('a'), ('A') AS t(x)")
    assert [row.x_bin for row in model.transform(frame, "bin").collect()] == expected
    for dialect, connection in (
        ("duckdb", duckdb.connect()),
        ("sqlite", sqlite3.connect(":memory:")),
    ):
        connection.execute("CREATE TABLE t (x TEXT COLLATE NOCASE)")
        connection.execute("INSERT INTO t VALUES ('a'), ('A')")
        assert [
            row[1] for row in connection.execute(model.to_sql(dialect, "t", "bin")).fetchall()
        ] == expected
