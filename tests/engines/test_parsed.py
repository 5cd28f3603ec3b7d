"""What the local engine keeps of a CSV file's first pass gives the model that parsing again gives."""

import numpy as np
import pytest

import woe_spark as ws
from tests.helpers import LOANS
from woe_spark.engines.local import parsed
from woe_spark.kernel.readers import files
from woe_spark.kernel.readers.csv_text import CsvFile


@pytest.fixture
def passes(monkeypatch):
    """Counts the passes over a file, which is read in many small blocks."""
    opened, tables = [], CsvFile.tables
    monkeypatch.setattr(files, "CHUNK_BYTES", 50_000)
    monkeypatch.setattr(CsvFile, "tables", lambda file: opened.append(file) or tables(file))
    return opened


@pytest.mark.parametrize(
    ("last_cell", "room", "n_passes"),
    [("7", 1, 1), ("7.5", 1, 1), ("NA", 1, 1), ("007", 1, 2), ("many", 1, 2), ("7", 2000, 2)],
)
def test_a_late_surprise(tmp_path, loans, monkeypatch, passes, last_cell, room, n_passes):
    late = np.append(loans["enquiries"].astype(str)[:-1], last_cell)
    loans.assign(late=late).to_csv(path := tmp_path / "rows.csv", index=False)
    expected = ws.fit(path, **LOANS, engine="local")
    passes.clear()
    small = parsed.Parsed((100 << 20) / room)
    monkeypatch.setattr(parsed.Parsed, "if_worthwhile", lambda size: small)
    assert ws.fit(path, **LOANS, engine="local").hash == expected.hash
    assert len(passes) == n_passes
