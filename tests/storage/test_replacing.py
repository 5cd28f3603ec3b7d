"""What replacing an output keeps, and what it refuses."""

import multiprocessing
import os
import shutil
import stat

import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import LOANS, fit_one, write_parquet


@pytest.fixture(scope="module")
def models():
    return [fit_one([1, 2, 3, 4], cuts=[cut]) for cut in (1, 2)]


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_overwrite_keeps_the_permissions(models, tmp_path):
    folder, report = tmp_path / "model", tmp_path / "report.html"
    models[0].save(folder)
    models[0].report(report)
    modes = {folder: 0o700, folder / "counts.parquet": 0o600, report: 0o640}
    for path, mode in modes.items():
        path.chmod(mode)
    models[1].save(folder, overwrite=True)
    models[1].report(report)
    assert {path: mode_of(path) for path in modes} == modes


def test_on_hadoop_too(spark, models, mount):
    models[0].save("viewfs://test/mount/private")
    (mount / "private").chmod(0o700)
    models[1].save("viewfs://test/mount/private", overwrite=True)
    assert mode_of(mount / "private") == 0o700
    assert ws.load("viewfs://test/mount/private").hash == models[1].hash


def test_a_job_replaces_only_its_own_kind_of_output(spark, cli, tmp_path, loans):
    model = ws.fit(loans, **LOANS)
    write_parquet(loans, tmp_path / "rows")
    for name in "ab":
        model.save(tmp_path / name)
    for job in ("evaluate", "transform"):
        said = cli(f"{job} --input @/rows --model @/a --output @/b --overwrite", code=2)
        assert "holds a model" in said
    with pytest.raises(ws.InputError, match="holds a model"):
        model.counts.save(tmp_path / "b", overwrite=True)
    assert ws.load(tmp_path / "b").hash == model.hash


def save_in_step(model, folder, barrier, outcomes, rounds):
    for _ in range(rounds):
        barrier.wait()
        try:
            model.save(folder, overwrite=True)
            outcomes.put(model.hash)
        except Exception as error:
            outcomes.put(f"{type(error).__name__}: {error}")


def test_of_two_writers_one_wins_and_the_other_is_told(models, tmp_path):
    context, folder, rounds = multiprocessing.get_context("spawn"), tmp_path / "model", 200
    barrier, outcomes = context.Barrier(3, timeout=100), context.Queue()
    writers = [
        context.Process(
            target=save_in_step, args=(model, folder, barrier, outcomes, rounds), daemon=True
        )
        for model in models
    ]
    for writer in writers:
        writer.start()
    hashes, refusals = {model.hash for model in models}, []
    try:
        for _ in range(rounds):
            barrier.wait()
            ended = {outcomes.get(timeout=100) for _ in writers}
            refusals += ended - hashes
            loaded = ws.load(folder)
            assert loaded.hash in ended
            assert loaded.counts.row_summary()["used"] == 4
    finally:
        for writer in writers:
            writer.kill()
    assert refusals
    assert all(text.startswith("InputError: another run") for text in refusals)


def test_a_claim_from_another_machine_holds_until_it_lapses(models, tmp_path, monkeypatch):
    monkeypatch.setattr("woe_spark.storage.lock._WAIT_SECONDS", 0)
    claim = tmp_path / f".model.lock-{'0' * 12}-1-{'0' * 12}"
    claim.touch()
    with pytest.raises(ws.InputError, match="another run is writing"):
        models[0].save(tmp_path / "model")
    os.utime(claim, (0, 0))
    models[0].save(tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


@pytest.mark.parametrize("moved", [["bins.csv", "model.json"], ["run.json", "summary.csv"]])
def test_an_output_split_by_a_rename_that_died_is_put_together(models, tmp_path, moved):
    folder, aside = tmp_path / "model", tmp_path / ".model.previous"
    models[0].save(folder)
    before = {file.name: file.read_bytes() for file in folder.iterdir()}
    aside.mkdir()
    for name in moved:
        (folder / name).rename(aside / name)
    shutil.copy(folder / "report.html", aside)
    assert ws.load(folder).counts.row_summary()["used"] == 4
    with pytest.raises(ws.InputError, match="overwrite"):
        models[1].save(folder)
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == before
    assert not aside.exists()


def test_a_segment_never_starts_a_row_of_its_own(spark, cli, models, tmp_path):
    models[0].save(tmp_path / "model")
    write_parquet(pd.DataFrame({"x": [1, 2], "by": ["web\r=2+2", "\n=1"]}), tmp_path / "rows")
    cli("evaluate --input @/rows --model @/model --by by --output @/out")
    for name in ("bins.csv", "summary.csv"):
        assert set(pd.read_csv(tmp_path / "out" / name)["segment"]) == {"web\r=2+2", "'\n=1"}
