"""CSV paths through Spark. tests/reading has the forms that a file can take."""

import gzip

import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import LOANS, as_csv, fit_one, write_parquet
from woe_spark.kernel.readers.files import CHUNK_BYTES

pytestmark = pytest.mark.usefixtures("each_engine")


@pytest.mark.parametrize("reader", ["auto", "spark"])
def test_a_folder_of_untidy_files_gives_the_clean_model(spark, tmp_path, loans, reader):
    loans = loans.assign(purpose=loans["purpose"].replace("car", 'new\r\n"car"; 高'))
    european = {"sep": ";", "decimal": ",", "index": False, "lineterminator": "\r\n"}
    (tmp_path / "a.csv").write_text(
        "\ufeffLoans 2024\n\n" + loans[:7000].to_csv(**european), "utf-8", newline=""
    )
    (tmp_path / "b.csv.gz").write_bytes(
        gzip.compress(loans[7000:].iloc[:, ::-1].to_csv(**european).encode())
    )
    spark.conf.set("spark.sql.files.maxPartitionBytes", "50000")
    try:
        model = ws.fit(tmp_path, **LOANS, reader=reader)
    finally:
        spark.conf.unset("spark.sql.files.maxPartitionBytes")
    assert as_csv(model) == as_csv(ws.fit(loans, **LOANS))


def test_where_months_and_partition_folders(tmp_path, loans):
    for online, part in loans.groupby("online"):
        (tmp_path / f"online={online}").mkdir()
        part.drop(columns="online").to_csv(tmp_path / f"online={online}/rows.csv", index=False)
    model = ws.fit(tmp_path, **LOANS, where="applied < '2025-01-01'")
    assert as_csv(model) == as_csv(ws.fit(loans.query("applied < '2025-01-01'"), **LOANS))
    pd.testing.assert_frame_equal(
        *(model.evaluate(rows, by="applied").table() for rows in (tmp_path, loans))
    )


def test_scoring_reads_by_the_types_of_the_model(tmp_path):
    file = tmp_path / "day.csv"
    file.write_text("id,x\n007,1\n008,\n")
    codes = fit_one(["1", "1", "1", "A", "A", "A"]).transform(file, "label", keep="id")
    assert sorted(map(tuple, codes.collect())) == [("007", "1"), ("008", "missing")]
    file.write_text("id,x\n1,5\n2,oops\n")
    with pytest.raises(ws.InputError, match="'x' holds 'oops', but the model expects a number"):
        fit_one([1, 2]).transform(file)


def test_problems_name_their_place(tmp_path):
    file = tmp_path / "rows.csv"
    for text, message in (
        ("x,y\n1,0\n2,1,9\n", r"rows\.csv, line 3: 3 cells where the header has 2"),
        ('x,y\n"1,234",0\n2,1\n', "'x' is ambiguous.*set decimal"),
        ("x,y\n", "no rows"),
        ("x,yy\n1,0\n", "did you mean 'yy'"),
    ):
        file.write_text(text)
        with pytest.raises(ws.InputError, match=message):
            ws.fit(file, "y")


def test_public_files_fit_as_they_are(reference, public):
    polish = ws.fit(reference / "data/polish.csv", "bankrupt", bad=1)
    assert polish.summary()["type"].tolist() == ["number"] * 64
    assert as_csv(polish) == as_csv(ws.fit(public("polish.csv")[0], "bankrupt"))
    file = reference / "data/bank-additional.csv"
    assert as_csv(ws.fit(file, "y", bad="yes")) == as_csv(
        ws.fit(pd.read_csv(file, sep=";"), "y", bad="yes")
    )


def test_tasks_that_share_a_large_file_count_each_row_once(tmp_path, loans):
    rows = loans.assign(purpose=loans["purpose"] + "\n" + "-" * 900, filler="-" * 2100)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    assert (tmp_path / "rows.csv").stat().st_size > 2 * CHUNK_BYTES
    assert as_csv(ws.fit(tmp_path / "rows.csv", **LOANS)) == as_csv(ws.fit(rows, **LOANS))


def test_a_model_remembers_how_its_numbers_were_written(tmp_path):
    train, day = tmp_path / "train.tsv", tmp_path / "day.tsv"
    train.write_text("x\tz\ty\n45.000\t7\t0\n1.250.000\t900\t1\n980,50\t8\t0\n")
    day.write_text("x\tz\n45.000\t45.000\n")
    cuts = {name: {"cuts": [100]} for name in "xz"}
    ws.fit(train, "y", variables=cuts).save(tmp_path / "model")
    model = ws.load(tmp_path / "model")
    assert tuple(model.transform(day, "bin").first()) == (45000, 45000, 2, 2)
    assert model.transform(pd.read_csv(day, sep="\t", dtype=str), "bin")["x_bin"][0] == 2
    assert model.transform(day, decimal=".").first().x == 45
    day.write_text("x\tz\n45.000\t0.5\n")
    with pytest.raises(ws.InputError, match="'x' is ambiguous"):
        model.transform(day)


def test_a_file_that_spark_wrote(spark, tmp_path):
    texts = ['15" rim', '16"', 'a", b', "a\\b", 'x\\"y', "c\\,d", '"']
    for text in ('15" rim', '16"', 'a", b'):
        rows = spark.createDataFrame([(text, 0), (text, 1)], "x string, y int").coalesce(1)
        rows.write.mode("overwrite").csv(str(tmp_path), header=True)
        with pytest.raises(ws.InputError, match="set escape"):
            ws.fit(tmp_path, "y")
    frame = pd.DataFrame({"x": texts * 2, "y": [0] * 7 + [1] * 7})
    rows = spark.createDataFrame(list(frame.itertuples(index=False, name=None)), "x string, y int")
    rows.write.mode("overwrite").csv(str(tmp_path), header=True)
    assert as_csv(ws.fit(tmp_path, "y", escape="\\")) == as_csv(ws.fit(frame, "y"))


def test_doubled_quotes_after_a_backslash_need_no_option(tmp_path):
    frame = pd.DataFrame({"x": ['{"a": "\\""}', "ends in \\", "b,\\"] * 2, "y": [0, 1] * 3})
    frame.to_csv(tmp_path / "rows.csv", index=False)
    assert as_csv(ws.fit(tmp_path, "y")) == as_csv(ws.fit(frame, "y"))


def test_kept_columns_keep_their_letters(tmp_path):
    file = tmp_path / "day.csv"
    file.write_text(
        "x,version,code,phone,rate,id,amount\n1.50,1.10,12E3,+4470,5%,7,2.5\n2,1.1,5,1,1%,8,3.0\n"
    )
    found = fit_one([1, 2]).transform(file, where="version > 1 AND id = 7").drop("x_woe").collect()
    assert list(map(tuple, found)) == [(1.5, "1.10", "12E3", "+4470", "5%", 7, 2.5)]


def test_a_file_with_no_header(tmp_path, loans):
    frame = loans[["age", "purpose", "default"]].set_axis(["_c0", "_c1", "_c2"], axis=1)
    frame.to_csv(tmp_path / "rows.csv", index=False, header=False)
    assert as_csv(ws.fit(tmp_path, "_c2", header=False)) == as_csv(ws.fit(frame, "_c2"))
    for text in (None, "0,0,1\n1,0,0\n"):
        if text:
            (tmp_path / "rows.csv").write_text(text)
        with pytest.raises(ws.InputError, match=r"looks like data.*header = false"):
            ws.fit(tmp_path, "default")


def test_a_scoring_file_with_its_header_in_capitals(spark, tmp_path):
    model = fit_one(["01", "01", "01", "A", "A", "A"])
    (tmp_path / "day.csv").write_text("ID,X,Y\n1,01,0\n")
    for data in (tmp_path / "day.csv", spark.sql("SELECT 1 AS ID, '01' AS X, 0 AS Y")):
        assert model.transform(data, "label", keep="id").first().asDict() == {
            "ID": 1,
            "x_label": "01",
        }
        assert model.evaluate(data).table()["good"].sum() == 1


@pytest.mark.parametrize("form", ["%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%b-%Y"])
def test_months_of_dates_as_people_write_them(tmp_path, loans, form):
    model = ws.fit(loans, "default", columns="age")
    loans.to_csv(tmp_path / "rows.csv", index=False, date_format=form)
    pd.testing.assert_frame_equal(
        *(model.evaluate(d, by="applied").table() for d in (tmp_path, loans))
    )


def test_type_number_reads_money_in_every_feed(spark, tmp_path):
    frame = pd.DataFrame(
        {"x": ["$1,200.00", "$5.00", "refused"], "z": ["12.5%", "1%", "#DIV/0!"], "y": [0, 1, 0]}
    )
    frame.to_csv(tmp_path / "rows.csv", index=False)
    path, typed = (
        write_parquet(frame, tmp_path / "rows"),
        {name: {"type": "number"} for name in "xz"},
    )
    for data in (frame, path, spark.read.parquet(path), tmp_path / "rows.csv"):
        assert ws.fit(data, "y", variables=typed).table()["max"].dropna().tolist() == [1200, 0.125]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_utf_16_through_sparks_reader(tmp_path, loans, encoding):
    frame = loans[:500].assign(purpose=loans["purpose"][:500] + "上")
    frame.to_csv(tmp_path / "rows.csv", index=False, encoding=encoding)
    found = ws.fit(tmp_path, **LOANS, encoding=encoding, reader="spark")
    assert as_csv(found) == as_csv(ws.fit(frame, **LOANS))


@pytest.mark.parametrize("codec", ["snappy", "deflate", "lz4"])
def test_files_in_hadoops_compressions(spark, tmp_path, loans, codec):
    frame = loans[["age", "purpose", "default"]]
    rows = spark.read.parquet(write_parquet(frame, tmp_path / "rows"))
    rows.write.csv(str(tmp_path / "text"), header=True, compression=codec)
    assert as_csv(ws.fit(tmp_path / "text", "default")) == as_csv(ws.fit(frame, "default"))
