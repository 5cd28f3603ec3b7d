"""The package as users get it: a wheel, a git URL, and a zip under spark-submit."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import ROOT, as_csv

PROGRAMS = Path(sys.executable).parent


def run(*command, cwd=None, **environment):
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("PYSPARK", "PYTHONPATH"))}
    done = subprocess.run(command, cwd=cwd, env=clean | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def environment_without_woe_spark(folder):
    """Has the dependencies, by borrowing them, but not the checkout."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin"


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(ROOT / "scripts/package", folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_once_installed(dist, tmp_path, source):
    package = next(dist.glob("*.whl"))
    if source == "git":
        clone = tmp_path / "clone"
        shutil.copytree(
            ROOT, clone, ignore=shutil.ignore_patterns(".*", "dist", "woe-demo", "__pycache__")
        )
        for step in (["init"], ["add", "."], ["commit", "-m", "copy"]):
            run(
                "git",
                "-c",
                "user.name=test",
                "-c",
                "user.email=test@example.invalid",
                *step,
                cwd=clone,
            )
        package = f"git+{clone.as_uri()}"
    programs = environment_without_woe_spark(tmp_path / "env")
    run(programs / "python", "-m", "pip", "install", "--no-deps", "--ignore-installed", package)
    where = run(
        programs / "python", "-c", "import woe_spark; print(woe_spark.__file__)", cwd=tmp_path
    )
    assert where.stdout.startswith(str(tmp_path / "env"))

    done = run(programs / "woe-spark", "demo", cwd=tmp_path)
    assert "WARN" not in done.stderr
    assert "on the executors" in done.stderr
    assert (tmp_path / "woe-demo/evaluation/report.html").exists()
    assert len(pd.read_parquet(tmp_path / "woe-demo/scored")) > 50_000
    shown = (ROOT / "README.md").read_text().split("```text\n")[1].split("```")[0]
    assert shown in done.stdout


@pytest.mark.parametrize("origin", ["checkout", "zip"])
def test_spark_submit_fits_and_transforms(dist, tmp_path, loans, origin):
    python = environment_without_woe_spark(tmp_path / "env") / "python"
    jobs, shipping = (
        (ROOT, []) if origin == "checkout" else (dist, ["--py-files", dist / "woe_spark.zip"])
    )
    file = tmp_path / "loans.csv"
    loans.drop(columns="applied").to_csv(file, index=False)

    def submit(job, *arguments):
        command = [
            PROGRAMS / "spark-submit",
            "--master",
            "local[2]",
            *shipping,
            jobs / f"jobs/{job}.py",
        ]
        paths = {"PYSPARK_PYTHON": str(python), "PATH": f"{PROGRAMS}:{os.environ['PATH']}"}
        return run(*command, "--input", file, *arguments, cwd=tmp_path, **paths)

    submit("fit", "--target", "default", "--output", "model")
    submit("transform", "--model", "model", "--output", "scored")
    frame = pd.read_csv(file)
    model = ws.load(tmp_path / "model")
    assert as_csv(model) == as_csv(ws.fit(frame, "default"))
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "scored"), model.transform(frame))
    assert json.loads((tmp_path / "scored/_run.json").read_text())["model_hash"] == model.hash
