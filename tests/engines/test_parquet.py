"""Parquet folders as they really come. The default reader must agree with Spark's."""

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import woe_spark as ws
from tests.helpers import LOANS, as_csv, write_parquet

pytestmark = pytest.mark.usefixtures("each_engine")


def assert_reads_as(path, frame, **options):
    assert as_csv(ws.fit(path, **LOANS, **options)) == as_csv(ws.fit(frame, **LOANS))


def test_partition_folders_and_litter(tmp_path, loans):
    folder = tmp_path / "50% of 高 #1"
    for housing, part in loans.groupby(loans["housing"].fillna("__HIVE_DEFAULT_PARTITION__")):
        write_parquet(part.assign(housing="stale"), folder / f"housing={housing}")
    for litter in ("_temporary.parquet", ".hidden.parquet", "part-9.parquet._COPYING_"):
        loans.to_parquet(folder / "housing=own" / litter)
    assert_reads_as(folder, loans)
    assert ws.fit(folder, "default", columns="age").fitted.rows["read"] == len(loans)
    assert_reads_as(folder, loans.query("housing == 'rent'"), where="housing = 'rent'")


def test_files_with_other_columns_or_case(tmp_path, loans):
    loans[:5000].drop(columns="online").to_parquet(tmp_path / "a.parquet")
    loans[5000:].rename(columns={"age": "AGE"}).to_parquet(tmp_path / "b.parquet")
    assert_reads_as(
        tmp_path, loans.assign(online=loans["online"].astype("boolean").mask(loans.index < 5000))
    )


def test_files_with_other_types(tmp_path, loans):
    loans = loans.assign(purpose=loans["purpose"].mask(loans.index < 5000))
    write_parquet(loans[:5000].astype({"age": "int32", "purpose": float}), tmp_path / "m=1")
    write_parquet(loans[5000:].astype({"age": "float32", "enquiries": "int16"}), tmp_path / "m=2")
    assert_reads_as(tmp_path, loans.assign(m=1 + (loans.index >= 5000)))
    write_parquet(loans.astype({"age": str}), tmp_path / "m=3")
    with pytest.raises(ws.InputError, match=r"'age' is .* in some files and string in others"):
        ws.fit(tmp_path, **LOANS)


def test_files_with_no_extension_rows_or_bytes(tmp_path, loans):
    table = pa.Table.from_pandas(loans)
    pq.write_table(table, tmp_path / "000000_0")
    pq.write_table(table[:0], tmp_path / "000001_0")
    (tmp_path / "000002_0").touch()
    assert_reads_as(tmp_path, loans)


def test_stored_dictionaries(tmp_path, loans):
    stored = loans.astype(
        {"purpose": pd.CategoricalDtype([*set(loans["purpose"]), "unused"]), "age": "category"}
    )
    assert_reads_as(write_parquet(stored, tmp_path / "t", files=2), loans)


def test_a_delta_folder_is_never_read_as_loose_parquet(tmp_path, loans):
    inner = write_parquet(loans, tmp_path / "table/year=2024")
    (tmp_path / "table/_delta_log").mkdir()
    (tmp_path / "table/_delta_log/0.json").write_text("{}")
    for path in (tmp_path / "table", inner, f"{inner}/part-0.parquet"):
        with pytest.raises(ws.InputError, match="Delta table"):
            ws.fit(path, **LOANS)


def test_a_damaged_file_is_named(tmp_path, loans):
    write_parquet(loans, tmp_path)
    (tmp_path / "torn.parquet").write_bytes((tmp_path / "part-0.parquet").read_bytes()[:5000])
    with pytest.raises(ws.InputError, match=r"torn\.parquet"):
        ws.fit(tmp_path, **LOANS)


@pytest.mark.parametrize("options", [{}, {"reader": "spark"}, {"where": "id >= 0"}])
@pytest.mark.parametrize("hadoop_checksums", [False, True])
def test_a_few_damaged_bytes_are_refused(spark, tmp_path, options, hadoop_checksums):
    rows = spark.range(50_000, numPartitions=1).selectExpr("id", "rand(1) AS x", "id % 2 AS y")
    rows.write.parquet(str(tmp_path / "rows"), compression="none")
    (file,) = (tmp_path / "rows").glob("*.parquet")
    if not hadoop_checksums:
        file.with_name(f".{file.name}.crc").unlink()
    content, place = bytearray(file.read_bytes()), pq.read_metadata(file).row_group(0).column(1)
    content[place.data_page_offset + 5000 : place.data_page_offset + 5008] = b"\x01" * 8
    file.write_bytes(content)
    with pytest.raises(ws.InputError, match="is damaged"):
        ws.fit(tmp_path / "rows", "y", **options)


def test_a_part_with_no_bytes_is_refused(tmp_path, loans):
    write_parquet(loans, tmp_path, files=4)
    (tmp_path / "part-2.parquet").write_bytes(b"")
    with pytest.raises(ws.InputError, match=r"part-2\.parquet is damaged"):
        ws.fit(tmp_path, **LOANS)


@pytest.mark.parametrize("name", ["a.parquet", "z.parquet"])
def test_a_stray_file_beside_partition_folders_is_refused(tmp_path, loans, name):
    write_parquet(loans, tmp_path / "dt=1")
    loans.to_parquet(tmp_path / name)
    with pytest.raises(ws.InputError, match=f"{name} lies beside the dt= folders"):
        ws.fit(tmp_path, **LOANS)


def test_partition_codes_with_leading_zeros_are_text(tmp_path, loans):
    codes = pd.Series(["01", "1", "001"] * 4000)
    for code, part in loans.groupby(codes):
        write_parquet(part, tmp_path / f"branch={code}")
    assert_reads_as(tmp_path, loans.assign(branch=codes))


def test_an_iceberg_folder_is_refused(tmp_path, loans):
    data = write_parquet(loans, tmp_path / "table/data")
    (tmp_path / "table/metadata").mkdir()
    assert_reads_as(data, loans)
    (tmp_path / "table/metadata/00001-a.metadata.json").write_text("{}")
    for path in (data, tmp_path / "table"):
        with pytest.raises(ws.InputError, match=r"Iceberg table.*--table"):
            ws.fit(path, **LOANS)


def test_a_delta_table_is_found_though_its_files_are_in_plain_folders(tmp_path, loans):
    write_parquet(loans, tmp_path / "Xy")
    (tmp_path / "_delta_log").mkdir()
    (tmp_path / "_delta_log/0.json").write_text("{}")
    with pytest.raises(ws.InputError, match="Delta table"):
        ws.fit(tmp_path, **LOANS)


@pytest.mark.parametrize("reader", ["auto", "spark"])
def test_types_that_spark_cannot_read(tmp_path, loans, reader):
    frame = loans.astype({"applied": "datetime64[ns]", "age": "float16", "amount": "uint32"})
    frame = frame.assign(at=frame["applied"].dt.time)
    for online, part in frame.groupby(frame["online"].astype(int)):
        write_parquet(part.drop(columns="online"), tmp_path / f"online={online}")
    frame = frame.drop(columns="online").assign(online=frame["online"].astype(int))
    model = ws.fit(tmp_path, **LOANS, reader=reader)
    assert (as_csv(model), list(model.skipped)) == (as_csv(ws.fit(frame, **LOANS)), ["at"])
    found = model.evaluate(tmp_path, by="applied", reader=reader).table()
    pd.testing.assert_frame_equal(found, model.evaluate(frame, by="applied").table())
    first = model.transform(tmp_path, reader=reader).first()
    assert first.applied == frame["applied"][frame["online"] == first.online].iloc[0]
