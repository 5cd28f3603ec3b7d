"""Only counts.parquet may hold rare values, and no file holds those of a skipped column."""

import zipfile

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import woe_spark as ws

ROWS = 3000


@pytest.fixture
def people():
    index = pd.Series(range(ROWS))
    return pd.DataFrame(
        {
            "email": index.map("secret{}@example.org".format),
            "sparse": index.map("secret{}".format).where(index % 9 == 0),
            "account": (index // 2 + 77_700_000).astype(str).mask(index == 5, "secret"),
            "employer": index.map("private{}".format).where(index % 5 == 0, "none of these"),
            "age": index % 50,
            "y": np.random.default_rng(0).integers(0, 2, ROWS),
        }
    )


def text_of(file):
    if file.suffix == ".xlsx":
        return "".join(map(str, map(zipfile.ZipFile(file).read, zipfile.ZipFile(file).namelist())))
    if file.suffix == ".parquet":
        return str(pq.read_table(file).to_pylist()) + str(pq.read_metadata(file).metadata)
    return file.read_text()


def test_nothing_that_is_written_names_a_person(people, tmp_path):
    with pytest.warns(UserWarning, match="skipped") as caught:
        model = ws.fit(people, "y")
    assert model.variables == ["employer", "age"]
    assert "identifier" in model.skipped["email"]
    model.save(tmp_path / "model")
    ws.count(people, "y").save(tmp_path / "counts")
    model.report(tmp_path / "book.xlsx")
    (tmp_path / "query.sql").write_text(model.to_sql("postgres", "t"))
    (tmp_path / "log.txt").write_text(str([str(warning.message) for warning in caught]))
    for file in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        text = text_of(file)
        assert "secret" not in text, file
        assert "7770000" not in text, file
        assert ("private" in text) == (file.name == "counts.parquet"), file


def test_a_type_overrides_the_guess(people, tmp_path):
    typed = {"variables": {"email": {"type": "category"}}}
    for index, model in enumerate(
        [ws.fit(people, "y", **typed), ws.fit(ws.count(people, "y"), **typed)]
    ):
        model.save(tmp_path / str(index))
        assert len(ws.load(tmp_path / str(index)).adjust("email", rare_share=0).table("email")) > 2


@pytest.mark.parametrize(
    "options",
    [
        {"target": "email"},
        {"target": "email", "bad": "x"},
        {"target": "email", "bad": "x", "good": "z"},
        {"target": "y", "variables": {"email": {"type": "number"}}},
        {"target": "y", "variables": {"email": {"order": ["a"]}}},
    ],
)
def test_an_error_shows_at_most_three_values_cut_short(people, options):
    with pytest.raises(ws.InputError) as caught:
        ws.fit(people[["email", "age", "y"]], **options)
    assert 0 < str(caught.value).count("secret") <= 3
    assert "example.org" not in str(caught.value)
