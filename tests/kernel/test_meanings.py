"""A value has one meaning, whichever engine reads it and however it was stored."""

import io
import sqlite3
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import woe_spark as ws
from tests.helpers import as_csv, as_pandas, fit_one, note, regular, write_parquet

LONG = [123456789012345671 + step for step in range(4)]


def fit_levels(values, arrow_type=None, **own):
    """A model that has a bin for each value, in their order."""
    y = np.concatenate([np.arange(40) <= place for place in range(len(values))])
    x = pa.array([value for value in values for _ in range(40)], arrow_type)
    return fit_one(pd.Series(x, dtype=pd.ArrowDtype(x.type)), y, max_bins=0, min_share=0, **own)


def rows_of(values):
    return pa.table({"id": np.arange(len(values)), "x": values})


@pytest.fixture(
    params=["pandas", pytest.param("spark", marks=[pytest.mark.jvm, pytest.mark.portable])]
)
def bins_of(request, tmp_path):
    """The bins that transform gives some values."""

    def run(model, values):
        if request.param == "pandas":
            return model.transform(as_pandas(rows_of(values)), "bin")["x_bin"].tolist()
        request.getfixturevalue("spark")
        path = write_parquet(rows_of(values), tmp_path / "rows")
        return [row.x_bin for row in model.transform(path, "bin").collect()]

    return run


def sql_bins(engine, model, values):
    return [found for _, found in engine(model, rows_of(values), "bin")]


PADDED = ["own", "rent    ", " own", "\trent\u00a0", "o wn"]


@pytest.mark.parametrize("trained", [["own", "rent"], ["own     ", "  rent\t"]])
def test_spaces_around_a_category_never_matter(bins_of, trained):
    assert bins_of(fit_levels(trained), PADDED) == [1, 2, 1, 2, 4]


def test_nor_in_sql(engine):
    assert sql_bins(engine, fit_levels(["own     ", "rent"]), PADDED) == [1, 2, 1, 2, 4]


def test_nor_in_fixed_width_columns(spark, postgres):
    spark.sql("CREATE TABLE padded (x CHAR(8), y INT) USING parquet")
    try:
        spark.sql("INSERT INTO padded VALUES ('own', 0), ('own', 0), ('rent', 1), ('rent', 0)")
        model = ws.fit(spark.table("padded"), "y", allow_pure=True)
    finally:
        spark.sql("DROP TABLE padded")
    assert regular(model)["label"].tolist() == ["own", "rent"]
    postgres.execute("CREATE TABLE padded AS SELECT 'rent'::char(8) AS x")
    assert postgres.execute(model.to_sql("postgres", "padded", "bin", [])).fetchall() == [(2,)]


def test_nor_in_labels_segments_and_settings():
    frame = pd.DataFrame({"x": ["a ", "b"] * 2, "y": ["bad ", "ok  ", "bad", "ok"]})
    model = ws.fit(frame, "y", bad="bad", variables={"x": {"groups": [[" a"], ["b "]]}})
    assert regular(model)["bad"].tolist() == [2, 0]
    assert model.evaluate(frame, by="y").segments == ["bad", "ok"]


def test_a_missing_word_is_the_same_after_another_reader_took_it(bins_of):
    assert bins_of(fit_levels(["own", "n/a", "rent"]), ["n/a", None, "rent"]) == [2, 2, 3]
    assert bins_of(fit_levels(["own", "rent", None]), ["N/A", None, "", "new"]) == [3, 3, 3, 4]


def test_in_sql_too(engine):
    assert sql_bins(engine, fit_levels(["own", "n/a", "rent"]), ["n/a", None]) == [2, 2]
    assert sql_bins(engine, fit_levels(["own", "rent", None]), ["N/A", "new"]) == [3, 4]


def test_and_it_is_no_breach():
    text = "x,y\n" + "own,0\nrent,1\nn/a,0\nn/a,1\nown,1\nrent,0\nown,0\n" * 100
    model = ws.fit(pd.read_csv(io.StringIO(text), keep_default_na=False), "y")
    summary = model.evaluate(pd.read_csv(io.StringIO(text))).summary()
    assert (summary["psi"][0], summary["unseen_share"][0]) == (0, 0)


@pytest.mark.parametrize(
    ("trained", "given", "expected"),
    [
        ([False, True], [0, 1, None], [1, 2, 3]),
        ([False, True], [1.0, np.nan], [2, 3]),
        ([False, True], ["False", "TRUE", "1", "NA"], [1, 2, 2, 3]),
        (["1", "2", "X"], [2, 1, 7, None], [2, 1, 5, 4]),
        (["01", "02"], [2.0, 1.0], [2, 1]),
        (["False", "True"], [True, False], [2, 1]),
        ([0, 1], [True, False, None], [2, 1, 3]),
        (list(map(str, LONG)), LONG, [1, 2, 3, 4]),
    ],
)
def test_a_value_of_another_type_matches(bins_of, trained, given, expected):
    assert bins_of(fit_levels(trained), given) == expected


@pytest.mark.parametrize(
    ("trained", "given", "message"),
    [
        ([False, True], [0, 2], "not the model's true or false: 2"),
        (["1", "01"], [1], "more than one of its categories"),
        (list(map(str, LONG)), [1.5], "lose the last digits"),
    ],
)
def test_unless_it_cannot_be_told(bins_of, trained, given, message):
    with pytest.raises(Exception, match=message):
        bins_of(fit_levels(trained), given)


def test_booleans_after_fillna_are_booleans():
    flags = pd.Series([True, None, False, True] * 10, dtype=object)
    assert as_csv(fit_one(flags.fillna(0))) == as_csv(fit_one([True, False, False, True] * 10))


@pytest.mark.parametrize("arrow_type", [pa.int64(), pa.decimal128(18, 0)])
def test_long_codes_keep_every_digit(bins_of, tmp_path, arrow_type):
    fit_levels([*LONG, 7, None], arrow_type, type="category").save(tmp_path / "model")
    model = ws.load(tmp_path / "model").adjust("x", max_bins=9)
    assert regular(model)["label"].tolist() == [*map(str, LONG), "7"]
    for values in (pa.array([*LONG, 7, None], arrow_type), [*map(str, LONG), "7", None]):
        assert bins_of(model, values) == [1, 2, 3, 4, 5, 6]


def test_long_codes_in_sql(engine):
    model = fit_levels(LONG, type="category")
    assert sql_bins(engine, model, [*LONG, LONG[0] - 1]) == [1, 2, 3, 4, 6]


@pytest.mark.portable
def test_long_codes_through_every_feed(spark, tmp_path):
    frame = pd.DataFrame({"x": LONG * 30, "y": np.arange(120) % 7 < 2})
    options = {"target": "y", "variables": {"x": {"groups": [[code] for code in LONG]}}}
    frame.to_csv(tmp_path / "rows.csv", index=False)
    path = write_parquet(frame, tmp_path / "rows")
    for data in (frame, path, spark.read.parquet(path), tmp_path / "rows.csv"):
        model = ws.fit(data, **options)
        assert regular(model)["count"].tolist() == [30] * 4
        assert model.evaluate(data, by="x").segments == LONG


def test_a_pandas_categorical_is_a_category():
    x, y = [10, 20, 30] * 40, np.arange(120) % 7 < np.array([1, 5, 3] * 40)
    model = fit_one(pd.Categorical(x), y)
    assert model.transform(pd.DataFrame({"x": [99]}), "label")["x_label"][0] == "unseen"
    ordered = fit_one(pd.Categorical(x, [30, 20, 10, 5], ordered=True), y)
    assert regular(ordered)["label"].tolist() == ["30", "20", "10, 5"]
    assert as_csv(ws.fit(ordered.counts)) == as_csv(ordered)
    assert fit_one(pd.Categorical(x), y, cuts=[15]).summary()["type"][0] == "number"
    banded = fit_one(pd.cut(x, [0, 15, 25, 35]), y, special=["(15, 25]"])
    assert banded.table()["kind"].tolist()[:3] == ["category", "category", "special"]


@pytest.mark.parametrize("setting", ["true", "false"])
def test_spark_reads_our_literals_alike_under_either_setting(spark, setting):
    names = ["$0-$50k", "O'Brien", "a\\b", "${x}", "'"]
    model, frame = fit_levels(names), spark.createDataFrame([(name,) for name in names], "x string")
    money = fit_one(["$1.5", "2"], type="number", cuts=[1.5])
    spark.conf.set("spark.sql.parser.escapedStringLiterals", setting)
    try:
        assert [row.x_bin for row in model.transform(frame, "bin").collect()] == [1, 2, 3, 4, 5]
        assert money.transform(spark.sql("SELECT '$1,000.5' AS x"), "bin").first().x_bin == 2
    finally:
        spark.conf.unset("spark.sql.parser.escapedStringLiterals")


def test_wide_decimals_on_their_cuts(engine):
    amounts = pa.array(
        [Decimal(cents).scaleb(-2) for cents in range(100, 200)], pa.decimal128(38, 18)
    )
    for closed, first in (("right", 1), ("left", 2)):
        model = fit_one([1.0, 2.0], cuts=np.arange(100, 200) / 100, closed=closed)
        assert sql_bins(engine, model, amounts) == list(range(first, first + 100))


@pytest.mark.parametrize(
    "keys",
    [[f"k{i}," for i in range(400)], list(range(-200, 200)), [LONG[0] + i for i in range(400)]],
)
@pytest.mark.parametrize("most_literals", [0, 30_000])
def test_many_categories_are_looked_up_exactly(bins_of, keys, most_literals, monkeypatch):
    monkeypatch.setattr("woe_spark.formats.dialects._MOST_LITERALS", most_literals)
    model = fit_one(keys, groups=[keys[0::3], keys[1::3], keys[2:-1:3]])
    new = "k" if isinstance(keys[0], str) else 999
    if new == "k":
        assert bins_of(model, [" k1, "]) == [2]
    assert bins_of(model, [*keys, new, None]) == [*(i % 3 + 1 for i in range(400)), 5, 4]


WRITTEN = {
    ".": {
        "12.5%": 0.125,
        "$1,200.00": 1200,
        "($5)": -5,
        "7-": -7,
        "-£3": -3,
        "1 000": 1000,
        "1e3": 1000,
        "#DIV/0!": None,
    },
    ",": {
        "1.250.000": 1250000,
        "45.000": 45000,
        "980,50 €": 980.5,
        "\u22121,5": -1.5,
        "2,5 %": 0.025,
        "#REF!": None,
    },
}


def written_model(mark):
    texts, numbers = list(WRITTEN[mark]), list(WRITTEN[mark].values())
    trained = [text for text in texts if "£" not in text]
    cuts = sorted({number for number in numbers if number})
    expected = [cuts.index(number) + 1 if number else len(cuts) + 2 for number in numbers]
    return fit_one(trained, type="number", cuts=cuts), texts, expected


@pytest.mark.parametrize("mark", WRITTEN)
def test_numbers_as_people_write_them(bins_of, mark):
    model, texts, expected = written_model(mark)
    assert bins_of(model, texts) == expected


@pytest.mark.parametrize("mark", WRITTEN)
def test_sql_reads_them_alike(engine, mark):
    model, texts, expected = written_model(mark)
    assert sql_bins(engine, model, texts) == expected
    with pytest.raises(Exception, match="not a number"):
        sql_bins(engine, model, ["1,5" if mark == "." else "1.5"])


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["1,234", "5"], "ambiguous"),
        (["1,5", "2.5"], "mixes decimal"),
        (["$1", "€1"], "mixes the currencies"),
    ],
)
def test_numbers_that_read_two_ways_are_refused(texts, message):
    with pytest.raises(ws.InputError, match=message):
        fit_one(texts, type="number")


def test_decimal_settles_them():
    assert (
        fit_one(["1,234", "5"], general={"decimal": ","}, type="number").table()["min"][0] == 1.234
    )


def test_digits_with_leading_zeros_get_a_note():
    assert "would make it a number" in note(fit_one([f"{n:02}" for n in range(30)] * 20))


@pytest.mark.parametrize("names", [[0, 1, 2], [("a", "x"), ("a", "z"), ("b", "y")]])
def test_pandas_names_that_are_not_text(names):
    frame = pd.DataFrame(np.arange(30).reshape(10, 3) % 2, columns=pd.Index(names))
    model = ws.fit(frame, names[2], exclude=names[1], variables={names[0]: {"cuts": [0]}})
    assert model.table(names[0])["count"].tolist() == [5, 5, 0]
    assert model.adjust(names[0], cuts=[5]).transform(frame, keep=names[1]).shape == (10, 2)
    assert model.evaluate(frame, by=names[0]).segments == [0, 1]


def test_text_as_bytes():
    texts = ["café", "tea  ", None] * 9
    for encoding in ("utf-8", "cp1252"):
        stored = [np.nan if text is None else text.encode(encoding) for text in texts]
        assert as_csv(fit_one(stored, general={"encoding": encoding})) == as_csv(fit_one(texts))


def test_true_and_false_as_text_are_labels():
    model = fit_one([1, 2, 3, 4], ["False", "True", "FALSE", "true"])
    assert model.table()["bad"].sum() == 2
    assert model.evaluate(pd.DataFrame({"x": [1, 2], "y": [True, False]})).table()["bad"].sum() == 1


def test_a_header_in_another_case_matches(loans):
    frame = loans[["income", "age", "amount", "default"]]
    model = ws.fit(frame, "default", weight="amount")
    upper = frame.rename(columns=str.upper)
    assert list(model.transform(upper, keep="age")) == ["AGE", "income_woe", "age_woe"]
    pd.testing.assert_frame_equal(*(model.evaluate(f).table() for f in (upper, frame)))
    with pytest.raises(ws.InputError, match="unknown column 'income'"):
        model.transform(upper.assign(Income=0))


@pytest.mark.parametrize(("dialect", "most"), [("postgres", "1,664"), ("sqlite", "2,000")])
def test_a_query_too_wide_for_its_engine_is_refused(dialect, most):
    model = ws.fit(pd.DataFrame(np.eye(2, 1002)).add_prefix("x"), "x0")
    with pytest.raises(ws.InputError, match=f"{dialect} allows {most} columns"):
        model.to_sql(dialect, "t")
    if dialect == "sqlite":
        connection = sqlite3.connect(":memory:")
        connection.execute(f"CREATE TABLE t ({', '.join(model.variables)})")
        assert len(connection.execute(model.to_sql(dialect, "t", keep=[])).description) == 1001
