import json
import pickle
import shutil

import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import LOANS, as_csv, as_pandas, awkward_model


@pytest.fixture
def saved(tmp_path, loans):
    model = ws.fit(loans, **LOANS)
    model.save(tmp_path / "model")
    return model, tmp_path / "model"


def test_a_loaded_model_is_the_same_model(tmp_path):
    model, rows = awkward_model()
    model.save(tmp_path / "model")
    loaded = ws.load(tmp_path / "model")
    assert (loaded.hash, loaded.fitted.variables) == (model.hash, model.fitted.variables)
    assert as_csv(loaded) == as_csv(model)
    pd.testing.assert_frame_equal(loaded.explain("coded"), model.explain("coded"))
    for encode in ("woe", "bin", "label"):
        pd.testing.assert_frame_equal(
            *(m.transform(as_pandas(rows), encode, []) for m in (loaded, model))
        )


def test_the_json_is_strict_and_has_a_line_for_each_bin(saved):
    model, folder = saved
    text = (folder / "model.json").read_text()
    assert json.loads(text, parse_constant=pytest.fail)["format_version"] == 2
    assert sum(line.lstrip().startswith('{"bin": ') for line in text.splitlines()) == len(
        model.table()
    )


def test_model_json_alone_is_enough(saved, tmp_path, loans):
    model, folder = saved
    alone = ws.load(shutil.copy(folder / "model.json", tmp_path / "approved.json"))
    assert alone.transform(loans).equals(model.transform(loans))
    assert alone.evaluate(loans).summary()["psi"].max() == 0
    alone.save(tmp_path / "again")
    assert ws.load(tmp_path / "again").hash == model.hash
    with pytest.raises(ws.InputError, match="without its counts"):
        alone.adjust("age", max_bins=2)
    assert len(alone.adjust("age", max_bins=2, data=loans).explain("age"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:500], "is damaged"),
        (lambda text: "", "is damaged"),
        (lambda text: "[]", "not a woe_spark model"),
        (lambda text: text.replace('"woe": 0.', '"woe": 1.', 1), "does not match its hash"),
        (lambda text: text.replace('"format_version": 2', '"format_version": 3'), "newer.*upgrade"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(saved, damage, message):
    file = saved[1] / "model.json"
    file.write_text(damage(file.read_text()))
    with pytest.raises(ws.InputError, match=message):
        ws.load(saved[1])


def test_damaged_counts_are_refused(saved):
    file = saved[1] / "counts.parquet"
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    for use in (
        lambda: ws.load_counts(saved[1]),
        lambda: ws.load(saved[1]).adjust("age", max_bins=2),
    ):
        with pytest.raises(ws.InputError, match="damaged"):
            use()


def test_a_model_can_replace_the_folder_that_it_came_from(saved):
    model, folder = saved
    with pytest.raises(ws.InputError, match="overwrite"):
        model.save(folder)
    ws.load(folder).adjust("age", cuts=[30], reason="policy").save(folder, overwrite=True)
    again = ws.load(folder)
    assert again.adjustments[0]["reason"] == "policy"
    assert again.explain("income").equals(model.explain("income"))


def test_a_model_can_be_pickled(saved):
    assert pickle.loads(pickle.dumps(saved[0])).hash == saved[0].hash


def test_a_loaded_model_outlives_its_folder(saved, tmp_path, loans):
    model, folder = saved
    removed, refitted = ws.load(folder), ws.load(folder)
    ws.fit(loans[:999], **LOANS).save(folder, overwrite=True)
    refitted.report(tmp_path / "report.html")
    shutil.rmtree(folder)
    for index, loaded in enumerate((removed, refitted)):
        loaded.save(tmp_path / str(index))
        again = ws.load(tmp_path / str(index))
        assert as_csv(ws.fit(again.counts)) == as_csv(model)
        assert again.explain("age").equals(model.explain("age"))


def test_a_file_that_is_gone_is_named(saved, tmp_path, loans):
    (saved[1] / "counts.parquet").unlink()
    loaded = ws.load(saved[1])
    with pytest.raises(ws.InputError, match=r"counts\.parquet is gone"):
        loaded.adjust("age", max_bins=2)
    with pytest.warns(UserWarning, match=r"counts\.parquet was gone"):
        loaded.adjust("age", max_bins=2, data=loans).save(tmp_path / "again")
