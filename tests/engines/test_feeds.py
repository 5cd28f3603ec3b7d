"""Every feed gives the same model, and Spark applies it as pandas does."""

import logging
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from chispa import assert_df_equality

import woe_spark as ws
from tests.fitting.test_counts import shapes
from tests.helpers import (
    LOANS,
    as_csv,
    as_pandas,
    assert_table_is_truth,
    awkward_model,
    fit_one,
    write_parquet,
)
from woe_spark.engines.spark import direct, projection
from woe_spark.model.new_rows import open_to_transform
from woe_spark.storage.location import ArrowLocation

pytestmark = pytest.mark.portable


def rows_of(frame):
    return sorted(map(tuple, frame.collect()))


def test_executors_lack_the_package(spark):
    def probe(batches):
        from importlib.util import find_spec

        yield pa.record_batch({"found": [find_spec("woe_spark") is not None]})

    assert rows_of(spark.range(1, numPartitions=1).mapInArrow(probe, "found boolean")) == [(False,)]


@pytest.mark.parametrize("options", [{}, {"classic": True}])
def test_feed_order_and_partitioning_never_change_the_table(
    spark, tmp_path, caplog, monkeypatch, options
):
    caplog.set_level(logging.INFO, "woe_spark")
    monkeypatch.setattr("woe_spark.kernel.tasks.parquet_work._LEAST_TASK_BYTES", 1 << 19)
    monkeypatch.setattr(direct, "task_count", lambda spark: 5)
    frame = shapes()
    expected = as_csv(ws.fit(frame, "y", **options))
    many = write_parquet(frame.sample(frac=1, random_state=0), tmp_path / "many", files=5)
    one = write_parquet(frame.sort_values("cents"), tmp_path / "one", row_group_size=4000)
    frame.to_csv(tmp_path / "rows.csv", index=False)
    for path in (many, one, tmp_path / "rows.csv"):
        for engine in ("spark", "local"):
            assert as_csv(ws.fit(path, "y", engine=engine, **options)) == expected
    assert "with pyarrow" in caplog.text
    assert "Spark's reader" not in caplog.text
    assert (
        as_csv(ws.fit(spark.read.parquet(many).repartition(3, "code"), "y", **options)) == expected
    )


def test_every_numeric_type_through_every_reader(spark, tmp_path):
    base = np.arange(999)
    types = [pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint32(), pa.uint64(), pa.float32()]
    columns = {str(kind): pa.array(base % 100, kind, mask=base % 50 == 0) for kind in types}
    for precision in (12, 38):
        amounts = [Decimal(int(cents) + 1).scaleb(-2) for cents in base]
        columns[f"decimal{precision}"] = pa.array(amounts, pa.decimal128(precision, 2))
    table = pa.table({**columns, "y": base % 3 == 0})
    doubles = pd.DataFrame(
        {
            name: [np.nan if v is None else float(v) for v in table[name].to_pylist()]
            for name in table.column_names
        }
    )
    options = {"target": "y", "method": "quantile", "max_bins": 1000}
    path, expected = write_parquet(table, tmp_path / "t"), as_csv(ws.fit(doubles, **options))
    for reader in ("arrow", "spark"):
        assert as_csv(ws.fit(path, reader=reader, **options)) == expected
    assert (
        as_csv(ws.fit(path, engine="local", **options))
        == as_csv(ws.fit(table, **options))
        == expected
    )


def test_awkward_rows_everywhere(spark, tmp_path):
    model, rows = awkward_model()
    train = write_parquet(rows[:-1], tmp_path / "train")
    for reading in ({"reader": "arrow"}, {"reader": "spark"}, {"engine": "local"}):
        assert as_csv(ws.fit(train, **reading, **model.fitted.options)) == as_csv(model)
    path = write_parquet(rows, tmp_path / "all")
    for encode in ("woe", "bin", "label"):
        expected = model.transform(as_pandas(rows), encode, keep="id")
        found = model.transform(spark.read.parquet(path), encode, keep="id")
        assert found.columns == list(expected)
        local = model.transform(path, encode, keep="id", engine="local")
        assert local.to_pydict() == expected.to_dict("list")
        assert rows_of(found) == list(expected.itertuples(index=False, name=None))
    pd.testing.assert_frame_equal(
        model.evaluate(path).table(), model.evaluate(as_pandas(rows)).table()
    )


def test_the_table_is_the_truth(spark, tmp_path, loans):
    frame = spark.read.parquet(write_parquet(loans, tmp_path / "loans", files=2))
    model = ws.fit(frame, **LOANS)
    both = model.transform(model.transform(frame, "bin")).drop("applied")
    scored = pd.DataFrame(both.collect(), columns=both.columns)
    assert_table_is_truth(model, scored, scored, scored["default"])
    by_month = [model.evaluate(rows, by="applied").table() for rows in (frame, loans)]
    pd.testing.assert_frame_equal(*by_month)


def test_weights_and_many_classes(spark, tmp_path, loans):
    frame = loans.assign(w=loans["amount"] / 7, default=loans["default"] + 2 * loans["online"])
    path, options = (
        write_parquet(frame, tmp_path / "t", files=3),
        {"bad": 1, "multiclass": True, "weight": "w"},
    )
    found, expected = (
        ws.fit(data, **LOANS, **options).table() for data in (spark.read.parquet(path), frame)
    )
    pd.testing.assert_frame_equal(found, expected, rtol=1e-9)


def test_a_tiny_batch_with_no_types(spark):
    model = fit_one(list("aaabbb"))
    expected = spark.createDataFrame([("missing",)], "x_label string")
    for null in ("NULL", "CAST(NULL AS INT)", "DOUBLE('NaN')"):
        found = model.transform(spark.sql(f"SELECT {null} AS x"), "label", keep=[])
        assert_df_equality(found, expected, ignore_nullable=True)
    with pytest.raises(ws.InputError, match="holds numbers, but the model expects text"):
        model.transform(spark.sql("SELECT 1 AS x"))


def test_bad_input_is_a_plain_error(spark, tmp_path):
    rows = spark.range(100).selectExpr("id AS x", "id % 3 AS y")
    for data, options, message in (
        (rows, {}, "labels '0', '1', '2'; say which is bad"),
        (rows, {"where": "x < 0"}, "has no rows"),
        (rows, {"where": "z < 0"}, "cannot apply where.*`z`"),
        (rows.selectExpr("*", "x AS X"), {}, "more than one column"),
        (tmp_path / "absent", {}, "does not exist"),
        (tmp_path, {}, "holds no data files"),
    ):
        with pytest.raises(ws.InputError, match=message):
            ws.fit(data, "y", **options)


def test_the_session_is_left_as_it_was(spark, tmp_path, loans):
    path = write_parquet(loans, tmp_path / "loans")
    before = rows_of(spark.sql("SET"))
    model = ws.fit(path, **LOANS)
    assert model.transform(path).count() == len(loans)
    model.save(tmp_path / "model")
    assert ws.load(tmp_path / "model").hash == model.hash
    assert rows_of(spark.sql("SET")) == before


def test_loops_over_many_variables_give_the_same_values(spark, tmp_path, monkeypatch):
    model, rows = awkward_model()
    path = write_parquet(rows, tmp_path / "rows")
    source, transform = open_to_transform(
        model.fitted, path, "bin", None, spark, {"reader": "spark"}
    )
    found = []
    for most in (1000, 0):
        monkeypatch.setattr(projection, "_most_without_loops", lambda spark, most=most: most)
        monkeypatch.setattr(projection, "_LEAST_IN_A_LOOP", 1)
        scored = [model.transform(path, encode, keep="id") for encode in ("woe", "label")]
        counted = source.write(transform, ArrowLocation.local(f"{tmp_path}/{most}"))
        written = pd.read_parquet(tmp_path / str(most)).to_csv()
        found.append([*map(rows_of, scored), counted, written])
    assert found[0] == found[1]
    assert found[0][2].untrained["worst"] == 1
