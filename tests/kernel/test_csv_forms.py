import csv
import datetime
import io

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers import csv_text
from woe_spark.kernel.readers.csv_text import CsvFile, CsvFormat
from woe_spark.kernel.readers.csv_types import Profile, choose_reading, convert, decimal_marks

CLEAN = {"name": ["a", "b c", None], "amount": [1234.5, -0.25, 7.0], "y": [0, 1, 0]}


def read(content, encoding="utf-8", sep=None, decimal=None, expected=("y",), chunks=None):
    content = content.encode(encoding) if isinstance(content, str) else content
    file = CsvFile("f.csv", chunks or [content], CsvFormat(encoding, sep, expected), {})
    tables, profiles = list(file.tables()), dict.fromkeys(file.names, Profile({}))
    for texts in tables:
        for name, seen in profiles.items():
            are_plain = seen.plain_numbers(texts[name]) is not None
            profiles[name] = seen.with_cells(texts[name], are_plain, False)
    marks = decimal_marks(list(profiles.values()), file.layout.sep == ";", decimal)
    return {
        name: pa.concat_arrays(
            [convert(t[name], choose_reading(name, seen, None, marks)) for t in tables]
        ).to_pylist()
        for name, seen in profiles.items()
    }


def column(*cells, **options):
    return read("x|y\n" + "".join(f"{cell}|0\n" for cell in cells), **options)["x"]


@pytest.mark.parametrize("expected", [(), ("y",)])
@pytest.mark.parametrize(
    "text",
    [
        "name,amount,y\na,1234.5,0\nb c,-0.25,1\n,7,0",
        "\ufeffname,amount,y\r\na,1234.5,0\r\nb c,-0.25,1\r\n,7,0\r\n",
        "name,amount,y\ra,1234.5,0\rb c,-0.25,1\r,7,0\r",
        "name;amount;y\na;1.234,5;0\nb c;-0,25;1\n;7;0\n",
        "sep=;\nname;amount;y\na;1 234,50;0\nb c;\u22120,25;1\n;7,00;0\n",
        "name\tamount\ty\na\t1'234.5\t0\nb c\t-.25\t1\n\t+7\t0\n",
        "name | amount | y\n a | 1234.5 | 0\n b c | -2.5E-1 | 1\n   | 7. | 0\n",
        '"name","amount","y"\n"a","1,234.5","0"\n"b c","-0.25","1"\n"","7","0"\n',
        'name, "amount", y\n "a", 123450%, 0\nb c, -25%, 1\n, 700%, 0\n',
        "Loans,,\nAs of 1 May\n\nname,amount,y\n\na,1234.5,0\n,,\n  \nb c,-0.25,1\n,7,0\n,,\n",
        "name,amount,y\na,1234.5,0\nname,amount,y\nb c,-0.25,1\n,7,0\n",
    ],
)
def test_files_as_people_save_them(text, expected):
    assert read(text, expected=expected) == CLEAN


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8"])
def test_encodings(encoding):
    assert read("收入,y\n高,1\n", encoding) == {"收入": ["高"], "y": [1]}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.5", "NA", "n/a", "NULL", "NaN", "None", "?", ".", ""], [1.5, *[None] * 8]),
        (["NA", "None", "US", ""], ["NA", "None", "US", None]),
        (["007", "12"], ["007", "12"]),
        (["0", "0.5", "-inf"], [0, 0.5, float("-inf")]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["12,34,567", "5"], [1234567, 5]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["(1,200.50)", "3-", "-4", "5"], [-1200.5, -3, -4, 5]),
        (["1.1%", "57%"], [0.011, 0.57]),
        (["1,5", "2.5"], ["1,5", "2.5"]),
        (["9007199254740993", "?"], [9007199254740993, None]),
        (["12345678901234567890123"], ["12345678901234567890123"]),
        (["TRUE", "false", "", "NA"], [True, False, None, None]),
        (["2024-02-29", "NA"], [datetime.date(2024, 2, 29), None]),
        (["2024-02-29 10:30"], [datetime.datetime(2024, 2, 29, 10, 30)]),
        (["2024-02-30"], ["2024-02-30"]),
        (["0x1F", "12"], ["0x1F", "12"]),
        (['5" disk', "a"], ['5" disk', "a"]),
    ],
)
def test_a_column_reads_as_a_whole(cells, values):
    assert column(*cells) == values


def test_a_mark_that_reads_both_ways_needs_decimal():
    for text in ("x|y\n1,234|0\n250|1\n", "x;y\n1.234;0\n250;1\n", "x|z|y\n1.234|0,5|0\n"):
        with pytest.raises(InputError, match="'x' is ambiguous"):
            read(text)
    assert column("1,234", "250", decimal=".") == [1234, 250]
    assert column("1,234", "250", decimal=",") == [1.234, 250]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\nx,y\n1,0\n\n2\n", "f.csv, line 5: 1 cells where the header has 2"),
        ("x,y\n1,0,\n2,1,\n", "line 2: 3 cells"),
        ('y,x\n0,a\n1,"b\n0,c\n', "line 3: a quote is never closed"),
        ('y,x\n1,"b\n0,c\n1,"d e"\n', "line 2: a quote is never closed"),
        (b"x,y\n1,0\n\xe9,1\n", "line 3: the bytes are not utf-8; set encoding"),
        ("x,y\n1,0\n".encode("utf-16-le"), "set encoding to utf-16"),
        ("x,x,y\n1,2,0\n", "names 'x' more than once"),
    ],
)
def test_broken_files_give_the_cause_and_the_place(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_an_endless_row_is_refused(monkeypatch):
    monkeypatch.setattr(csv_text, "MAX_CSV_ROW_BYTES", 100)
    with pytest.raises(InputError, match="line 2: a row is over"):
        read(b"", chunks=[b'x,y\n"', *[b"a,0\n"] * 99])


@given(
    st.lists(
        st.text('a,;"\n高 ', max_size=6).map(lambda text: f"k{text}k"), min_size=1, max_size=12
    ),
    st.integers(1, 30),
)
def test_chunk_boundaries_never_matter(cells, size):
    body = io.StringIO()
    csv.writer(body).writerows([cell, 1] for cell in cells)
    data = body.getvalue().encode()
    chunks = [b"x,y\r\n", *(data[start : start + size] for start in range(0, len(data), size))]
    assert read(b"", chunks=chunks)["x"] == cells


def test_spreadsheet_errors_are_missing():
    assert column("1.5", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!") == [1.5, *[None] * 5]


def test_booleans_among_zeros():
    assert column("True", "0", "False") == [True, False, False]


def test_a_ragged_row_is_not_shown():
    with pytest.raises(InputError, match="line 3") as caught:
        read("name,y\nAnn,0\nsecret,1,1\n")
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("cell", ["x" * 90, "x\r\ny", "x\ny", "a,b"])
def test_the_parsers_steps_never_matter(monkeypatch, cell):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([["x", "y"], *[[cell, 1], ["a", 0]] * 20])
    monkeypatch.setattr(csv_text, "_BYTES_PER_COLUMN", 0)
    monkeypatch.setattr(csv_text, "MAX_CSV_ROW_BYTES", 16)
    for step in range(16, 40):
        monkeypatch.setattr(csv_text, "_CACHED_BYTES", step)
        assert read(text.getvalue().encode())["x"] == [cell, "a"] * 20
