"""CSV paths through Spark. tests/reading has the forms that a file can take."""

import gzip

import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import LOANS, as_csv, fit_one
from woe_spark.reading.files import CHUNK_BYTES

pytestmark = [pytest.mark.usefixtures("spark"), pytest.mark.portable]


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
    rows = loans.assign(purpose=loans["purpose"] + "\n" + "-" * 3000)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    assert (tmp_path / "rows.csv").stat().st_size > 2 * CHUNK_BYTES
    assert as_csv(ws.fit(tmp_path / "rows.csv", **LOANS)) == as_csv(ws.fit(rows, **LOANS))
