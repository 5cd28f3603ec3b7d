import signal
import subprocess
import sys

import pytest

import woe_spark as ws
from tests.helpers import LOANS
from woe_spark.storage.location import ArrowLocation
from woe_spark.storage.output import Output
from woe_spark.storage.swap import PENDING

# Kills itself just before its n-th change to the file system.
KILLED_SAVE = """
import os, signal, sys
import woe_spark as ws
from woe_spark.storage.location import ArrowLocation

model, left = ws.load(sys.argv[1]), [int(sys.argv[3])]

def dying(change):
    def wrapped(*arguments):
        left[0] -= 1
        if left[0] < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        change(*arguments)
    return wrapped

for name in ("write", "rename", "delete"):
    setattr(ArrowLocation, name, dying(getattr(ArrowLocation, name)))
model.save(sys.argv[2], overwrite=True)
"""


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def output(folder, inputs=()):
    return Output(
        ArrowLocation.local(str(folder)),
        "save",
        True,
        inputs=[ArrowLocation.local(str(i)) for i in inputs],
    )


def test_a_driver_killed_at_any_step_leaves_a_whole_model(tmp_path, loans):
    old, new = (ws.fit(loans, **LOANS, max_bins=bins) for bins in (2, 3))
    new.save(tmp_path / "new")
    folder, found = tmp_path / "out/model", []
    for step in range(60):
        old.save(folder, overwrite=True)
        assert [file.name for file in folder.parent.iterdir()] == ["model"]
        before = contents(folder)
        code = subprocess.call(
            [sys.executable, "-c", KILLED_SAVE, tmp_path / "new", folder, str(step)]
        )
        loaded = ws.load(folder)
        found.append({old.hash: "old", new.hash: "new"}[loaded.hash])
        assert loaded.counts.row_summary()["used"] == len(loans)
        assert (
            loaded.hash == new.hash
            or not folder.exists()
            or PENDING in contents(folder)
            or contents(folder) == before
        )
        if code != -signal.SIGKILL:
            break
    assert code == 0
    assert found == sorted(found, reverse=True)
    assert found.count("old") > 10 < len(found) - 1


def test_a_failed_write_leaves_no_trace(tmp_path):
    with output(tmp_path / "out").staged({}) as staging:
        (staging / "a").write(b"old")
    before = contents(tmp_path / "out")
    with pytest.raises(ZeroDivisionError), output(tmp_path / "out").staged({}) as staging:
        (staging / "a").write(b"new" * (1 // 0))
    assert [file.name for file in tmp_path.iterdir()] == ["out"]
    assert contents(tmp_path / "out") == before


def test_a_run_that_loses_a_race_publishes_nothing(tmp_path):
    with (
        pytest.raises(ws.InputError, match="another run"),
        output(tmp_path / "out").staged({}) as slow,
    ):
        with output(tmp_path / "out").staged({}) as quick:
            (quick / "quick").write(b"")
        slow.make_folder()
    assert set(contents(tmp_path / "out")) == {"quick", "run.json"}


@pytest.mark.parametrize("name", ["notes.txt", "run.json"])
def test_overwrite_spares_what_is_not_ours(tmp_path, name):
    (tmp_path / name).write_text("{}")
    for target in (tmp_path, tmp_path / name):
        with pytest.raises(ws.InputError, match="not written by woe_spark"):
            output(target)
    assert (tmp_path / name).exists()


def test_overwrite_spares_files_added_to_ours(tmp_path):
    with output(tmp_path / "out").staged({}):
        pass
    (tmp_path / "out/sign-off.pdf").touch()
    with pytest.raises(ws.InputError, match=r"also holds 'sign-off\.pdf'"):
        output(tmp_path / "out")


def test_output_and_input_may_not_overlap_even_through_a_link(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "data")
    for folder, source in (("data", "link/x.csv"), ("link/out", "data"), ("data", "data/../data")):
        with pytest.raises(ws.InputError, match="overlaps the input"):
            output(tmp_path / folder, [tmp_path / source])
    assert output(tmp_path / "data2", [tmp_path / "data"]).folder.name == "data2"
