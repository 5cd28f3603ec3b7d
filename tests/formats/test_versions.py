"""Every released format version opens whole. The folders here are never regenerated."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import woe_spark as ws
from tests.helpers import as_csv, as_pandas, awkward_model

VERSION_1 = Path(__file__).with_name("version_1")
WITH_ROWS = ["categories", "weights", "refined"]


def training_rows(name):
    """The rows, and what the release that saved the model made of them."""
    rows = pd.read_parquet(VERSION_1 / f"{name}.parquet")
    made = [column for column in rows if column.endswith(("_bin", "_woe", "_label"))]
    return rows.drop(columns=made), rows[made]


@pytest.mark.parametrize("name", ["adjusted", *WITH_ROWS])
def test_a_model_of_version_1_has_its_table_hash_counts_and_steps(name):
    model, expected = ws.load(VERSION_1 / name), pd.read_csv(VERSION_1 / name / "bins.csv")
    found = model.table().drop(columns=["label", "observed_woe"])
    pd.testing.assert_frame_equal(found, expected.drop(columns="label"), rtol=1e-12)
    assert model.hash == json.loads((VERSION_1 / name / "model.json").read_text())["hash"]
    assert model.counts.row_summary() == model.fitted.rows
    assert sum(len(model.explain(variable)) for variable in model.variables)
    if name in WITH_ROWS:
        notes = pd.read_csv(VERSION_1 / name / "summary.csv")["note"].fillna("")
        # Whether a variable leaks is judged from its bins. The other notes were stored.
        for stored, shown in zip(notes, model.summary()["note"], strict=True):
            assert all(part in shown for part in stored.split("; ") if "leakage" not in part)


@pytest.mark.parametrize("name", WITH_ROWS)
def test_every_training_value_keeps_its_bin_and_woe(name, tmp_path):
    loaded, (rows, expected) = ws.load(VERSION_1 / name), training_rows(name)
    loaded.save(tmp_path / "same")
    loaded.select(names=loaded.variables).save(tmp_path / "revised")
    assert ws.load(tmp_path / "same").hash == loaded.hash
    assert json.loads((tmp_path / "revised/model.json").read_text())["format_version"] == 2
    for model in (loaded, ws.load(tmp_path / "same"), ws.load(tmp_path / "revised")):
        for encode in ("bin", "woe", "label"):
            found = model.transform(rows, encode, keep=[])
            pd.testing.assert_frame_equal(found, expected[found.columns])
        assert model.evaluate(rows).summary()["psi"].max() < 1e-12


def test_they_keep_them_in_sql_too(engine):
    model, (rows, expected) = ws.load(VERSION_1 / "categories"), training_rows("categories")
    table = pa.Table.from_pandas(rows[model.variables].assign(id=rows.index))
    table = table.cast(
        pa.schema(
            [f.with_type(pa.string()) if f.type == pa.large_string() else f for f in table.schema]
        )
    )
    wanted = expected[[f"{name}_bin" for name in model.variables]]
    assert engine(model, table, "bin") == list(wanted.itertuples(name=None))


@pytest.mark.parametrize(("name", "options"), [("weights", {}), ("refined", {"classic": True})])
def test_counts_of_version_1_bin_as_the_rows_do(name, options, tmp_path):
    counts, rows = ws.load_counts(VERSION_1 / name), training_rows(name)[0]
    counts.save(tmp_path / "again")
    expected = ws.fit(rows, **counts.options, **options).table()
    for saved in (counts, ws.load_counts(tmp_path / "again")):
        pd.testing.assert_frame_equal(ws.fit(saved, **options).table(), expected, rtol=1e-12)


def test_counts_of_version_1_add_to_new_ones():
    rows = training_rows("categories")[0]
    options = {"target": "y", "bad": "True", "columns": ["padded", "single"]}
    both = ws.load_counts(VERSION_1 / "counts") + ws.count(rows[400:], **options)
    assert as_csv(ws.fit(both)) == as_csv(ws.fit(rows, **options))


def test_a_model_of_version_1_can_be_adjusted_further():
    model = ws.load(VERSION_1 / "categories").adjust("typed", cuts=[1000])
    assert [entry["reason"] for entry in model.adjustments] == ["policy", ""]
    assert model.table("typed")["label"][1] == "[1000, inf)"


def test_a_pipeline_of_version_1_loads(spark, tmp_path):
    from pyspark.ml import Pipeline, PipelineModel

    rows, expected = training_rows("pipeline")
    rows.to_parquet(tmp_path / "rows.parquet")
    frame = spark.read.parquet(str(tmp_path / "rows.parquet"))
    found = PipelineModel.load(str(VERSION_1 / "pipeline")).transform(frame).collect()
    assert [row.padded_woe for row in found] == expected["padded_woe"].tolist()
    refitted = Pipeline.load(str(VERSION_1 / "unfitted_pipeline")).fit(frame)
    assert refitted.stages[0].model.variables == ["padded", "single"]


def test_counts_are_plain_columns(tmp_path):
    rows = pd.DataFrame({"x": [1.5, 1.5, 4, None], "c": list("abab"), "y": [0, 1, 1, 0]})
    ws.count(rows, "y").save(tmp_path / "counts")
    table = pq.read_table(tmp_path / "counts/counts.parquet")
    assert table.select(["variable", "table", "values", "high", "rows"]).to_pylist() == [
        {"variable": "x", "table": "codes", "values": [], "high": None, "rows": [1, 0]},
        {"variable": "x", "table": "cells", "values": None, "high": [1.5, 4], "rows": [1, 0, 1, 1]},
        {
            "variable": "c",
            "table": "categories",
            "values": ["a", "b"],
            "high": None,
            "rows": [1, 1, 0, 1, 1, 0],
        },
    ]


def test_awkward_counts_come_back_as_they_were(tmp_path):
    model, rows = awkward_model()
    ws.count(as_pandas(rows[:-1]), **model.fitted.options).save(tmp_path / "counts")
    assert as_csv(ws.fit(ws.load_counts(tmp_path / "counts"))) == as_csv(model)


def test_a_damaged_header_of_counts_is_refused(tmp_path):
    ws.load_counts(VERSION_1 / "counts").save(tmp_path / "counts")
    file = Path(shutil.copy(tmp_path / "counts/counts.parquet", tmp_path / "alone.parquet"))
    file.write_bytes(file.read_bytes().replace(b'"read": 400', b'"read": 401'))
    with pytest.raises(ws.InputError, match="damaged"):
        ws.load_counts(file)
