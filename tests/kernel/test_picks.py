"""Picked rows and supplied bytes, with plain Python in Spark's place."""

from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from woe_spark.kernel.readers import picks, text_rows
from woe_spark.kernel.readers.as_spark import AsSpark
from woe_spark.kernel.readers.parquet import LeaveToSpark, Share
from woe_spark.kernel.readers.picks import Picks, Piece, pack_pieces


def encoded(table, **settings):
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, **settings)
    return sink.getvalue()


def packed(rows, batch_size=100, most_bytes=1 << 30):
    table = pa.table(
        {"file": ["f"] * len(rows), "size": [0] * len(rows), "row": rows, "twice": rows * 2}
    )
    batches = pack_pieces(["twice"], most_bytes, table.to_batches(batch_size))
    return [row for batch in batches for row in batch.to_pylist()]


def pieces_of(rows, batch_size=100):
    return [Piece(*list(row.values())[2:]) for row in packed(rows, batch_size)]


def read(content, stored, names, wanted=None, share=Share(0, 1, 1000)):  # noqa: B008
    reader = AsSpark(stored, {"f": wanted or Picks(content.size)})
    batches = reader("f", pa.BufferReader(content), names, share)
    return [row for batch in batches for row in batch.to_pylist()]


@given(st.sets(st.integers(0, 199), min_size=1), *[st.integers(1, 70)] * 3, st.integers(1, 3))
def test_each_picked_row_comes_once_with_its_sent_value(rows, group, sent, decoded, parts):
    rows = np.array(sorted(rows))
    content = encoded(pa.table({"Row": np.arange(200)}), row_group_size=group)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(picks, "_PIECE_BITS", 4)
        wanted = Picks(content.size, pieces_of(rows, sent), is_whole=False)
    stored = {"row": pa.field("ROW", pa.int64()), "absent": pa.field("new", pa.string())}
    found = [
        row
        for part in range(parts)
        for row in read(content, stored, ["twice", *stored], wanted, Share(part, parts, decoded))
    ]
    assert found == [{"row": row, "twice": 2 * row, "absent": None} for row in rows]


def test_a_whole_file_has_the_values_of_its_first_row():
    content = encoded(pa.table({"x": [5, 6, 7]}))
    wanted = Picks(content.size, pieces_of(np.array([4])))
    assert read(content, {}, ["twice"], wanted) == [{"twice": 8}] * 3


def test_too_many_picks_end_in_a_row_of_nulls():
    rows = np.arange(0, 1 << 20, 1000)
    assert all(row["file"] for row in packed(rows))
    assert [row["file"] for row in packed(rows, most_bytes=1500)][-1] is None


@pytest.mark.parametrize(
    ("column", "wanted", "size", "reason"),
    [
        ([70_000], pa.int16(), None, "stored as int64, not int16"),
        ([date(1500, 1, 1)], pa.date32(), None, "a date before 1900"),
        ([1], pa.int64(), 5, "changed since Spark listed it"),
    ],
)
def test_what_spark_may_read_otherwise_is_left_to_it(column, wanted, size, reason):
    content = encoded(pa.table({"x": column}))
    with pytest.raises(LeaveToSpark, match=reason):
        read(content, {"x": pa.field("x", wanted)}, ["x"], Picks(size or content.size))


def test_a_file_that_pyarrow_cannot_open_is_left_to_spark():
    reader = AsSpark({}, {"f": Picks(8)})
    with pytest.raises(LeaveToSpark):
        reader.share_needed("f", pa.BufferReader(b"PAREPARE"), [])
    with pytest.raises(LeaveToSpark):
        read(pa.py_buffer(b"PAREPARE"), {}, [])


BYTES = st.lists(st.sampled_from([b"\x15", b"\x00", b"1", b"\xff", b"\n"])).map(b"".join)


@given(st.lists(BYTES, min_size=1, max_size=3), st.integers(1, 5))
def test_files_come_back_whole_from_their_rows(contents, batch_size):
    files = {str(index): content + b"PAR1" for index, content in enumerate(contents)}
    rows = [
        {"uri": uri, "size": len(content), "bytes": row}
        for uri, content in files.items()
        for row in content.split(text_rows.READ_SEPARATOR.encode())
    ]
    found = text_rows.joined_files(pa.Table.from_pylist(rows).to_batches(batch_size))
    assert {uri: content.to_pybytes() for uri, content in found} == files


@given(st.lists(BYTES), st.integers(1, 5))
def test_rows_and_their_separators_are_the_file(pieces, row_bytes):
    pieces = [*pieces, b"PAR1"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_rows, "_ROW_BYTES", row_bytes)
        rows = list(text_rows.as_rows(pieces))
    assert b"".join(row + text_rows.WRITE_SEPARATOR.encode() for row in rows) == b"".join(pieces)
