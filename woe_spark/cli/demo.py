"""Synthetic loans, run through the same jobs as real ones."""

import shlex
from argparse import Namespace

import numpy as np
import pandas as pd

from woe_spark.cli import jobs
from woe_spark.cli.arguments import parse_arguments
from woe_spark.cli.job import BREACHED
from woe_spark.cli.runtime import Runtime
from woe_spark.storage.output import Output
from woe_spark.storage.record import new_record


def make_loans(rows: int, seed: int = 0) -> pd.DataFrame:
    """Two years of applications, with outliers, codes, gaps, categories and some drift."""
    random = np.random.default_rng(seed)
    day, quality = random.integers(0, 730, rows), random.normal(size=rows)

    def noisy(strength: float) -> np.ndarray:
        return strength * quality + np.sqrt(1 - strength**2) * random.normal(size=rows)

    def some(share: float) -> np.ndarray:
        return random.random(rows) < share

    purposes = np.array(
        ["car", "home", "debt", "holiday", "business", "medical", "wedding", "boat"]
    )
    purpose = random.choice(8, rows, p=[0.26, 0.2, 0.27, 0.1, 0.09, 0.068, 0.007, 0.005])
    age = (41 + 12 * noisy(0.25)).clip(18, 85).astype(int)
    income = np.round(np.exp(10.6 + 0.55 * noisy(0.35) + day / 5000), -1)
    utilisation = np.round(1 / (1 + np.exp(0.4 + 1.3 * noisy(0.5))), 3)
    housing = np.array(["rent", "family", "mortgage", "own"])[
        np.digitize(noisy(0.3), [-0.4, -0.1, 0.9])
    ]
    no_file, online = some(0.06), random.random(rows) < 0.25 + day / 1200
    risk = (
        np.array([-0.2, -0.3, 0.25, 0.1, 0.5, 0.2, 0, -0.1])[purpose] + 0.5 * no_file + 0.2 * online
    )
    risk += -2.9 - 0.95 * quality + 0.5 * (age < 25)
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "applied": np.datetime64("2024-01-01", "ms") + day * np.timedelta64(1, "D"),
            "age": age,
            "income": np.where(some(0.08), np.nan, np.where(some(0.0002), 999_999_999, income)),
            "amount": np.round(np.exp(9 + 0.7 * noisy(-0.1)), -2),
            "bureau_score": np.where(no_file, -1, (660 + 65 * noisy(0.68)).astype(int)),
            "enquiries": np.where(no_file, -1, random.poisson(np.exp(0.2 - 0.35 * quality))),
            "utilisation": np.where(no_file, np.nan, utilisation),
            "purpose": purposes[purpose],
            "housing": pd.Series(housing).mask(some(0.03)),
            "online": online,
            "default": (random.random(rows) < 1 / (1 + np.exp(-risk))).astype(int),
        }
    )


def demo(arguments: Namespace, runtime: Runtime) -> int:
    folder, loans = runtime.spark().locate(arguments.output), make_loans(200_000)
    held_out = loans["applied"] >= "2025-05-01"
    with Output(folder / "data", "demo", overwrite=True).staged(new_record("demo")) as staging:
        (staging / "train.parquet").write(loans[~held_out].to_parquet(index=False))
        (staging / "test.parquet").write(loans[held_out].to_parquet(index=False))
    print(f"Made {len(loans):,} synthetic loans, and held out the last {held_out.sum():,}.")
    base = arguments.output.rstrip("/")
    train, test = (["--input", f"{base}/data/{name}.parquet"] for name in ("train", "test"))
    model, card = (["--model", f"{base}/{name}"] for name in ("model", "card"))
    settings = [
        "--target",
        "default",
        "--exclude",
        "id",
        "--special",
        "-1",
        "--preset",
        "scorecard",
    ]
    for command in (
        ["fit", *train, *settings, "--output", f"{base}/model"],
        ["scorecard", *train, *model, "--output", f"{base}/card"],
        ["evaluate", *test, *card, "--by", "applied", "--output", f"{base}/evaluation"],
        [
            "score",
            *test,
            *card,
            "--keep",
            "id,default",
            "--reasons",
            "2",
            "--output",
            f"{base}/scored",
        ],
    ):
        print(f"\n$ woe-spark {shlex.join(command)}", flush=True)
        code = getattr(jobs, command[0])(parse_arguments([*command, "--overwrite"]), runtime)
        if code == BREACHED:
            print("The gate is right: ever more of these loans come in online. The demo goes on.")
    print(f"\nOpen {folder / 'evaluation' / 'report.html'} in a browser.")
    return 0
