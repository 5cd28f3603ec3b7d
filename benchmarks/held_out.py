"""Held-out Gini of any tool's bins. `held_out PEER` runs in the peers' own environment."""

import contextlib
import json
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score


class Task(NamedTuple):
    name: str
    rows: pd.DataFrame
    bad: np.ndarray
    special: tuple[int, ...] = ()


# From the training rows, their labels and the codes, to what turns any rows into WOE.
Tool = Callable[[pd.DataFrame, np.ndarray, list[int]], Callable[[pd.DataFrame], pd.DataFrame]]

_PUBLIC = {
    "german": ("class", 2, [], ()),
    "bank-additional": ("y", "yes", ["duration"], (999,)),
    "taiwan": ("target", 1, ["ID"], ()),
    "polish": ("bankrupt", 1, [], ()),
}
_EFFECTS: list[Callable[[np.ndarray], np.ndarray]] = [
    lambda z: z,
    lambda z: np.maximum(z, 0) * 1.7,
    lambda z: np.abs(z - 0.4) * 1.5,
    lambda z: 2.2 * (z > 0.8),
    lambda z: 0 * z,
    lambda z: np.tanh(2 * z) * 1.2,
]


def tasks() -> Iterator[Task]:
    if folder := os.environ.get("WOE_SPARK_REFERENCE"):
        for name, (target, bad, left_out, special) in _PUBLIC.items():
            path = Path(folder, "data", f"{name}.csv")
            rows = pd.read_csv(path, sep=";" if "bank" in name else ",", na_values="?")
            labels = (rows.pop(target) == bad).to_numpy(int)
            yield Task(name, rows.drop(columns=left_out), labels, special)
    yield from (generated(size, seed=size) for size in (2_000, 10_000, 50_000))


def generated(size: int, seed: int) -> Task:
    """Related variables whose effect is a line, a hinge, a U, a step, an S or nothing."""
    random, columns = np.random.default_rng(seed), {}
    common, risk = random.normal(size=size), np.full(size, -2.7)
    for index in range(18):
        z = 0.5 * common * random.choice([-1, 0, 1]) + 0.9 * random.normal(size=size)
        effect = _EFFECTS[index % len(_EFFECTS)](z)
        risk += random.uniform(0.1, 0.45) * random.choice([-1, 1]) * (effect - effect.mean())
        gaps = np.where(random.random(size) < 0.1, np.nan, 1)
        columns[f"x{index}"] = [np.exp(9 + z).round(2), (42 + 9 * z).round(), z * gaps][index // 6]
    for count in (5, 30):
        shares = 1 / np.arange(1, count + 1)
        codes = random.choice(count, size, p=shares / shares.sum())
        risk += random.normal(0, 0.35, count)[codes]
        columns[f"c{count}"] = np.array([f"k{code}" for code in range(count)], object)[codes]
    bad = (random.random(size) < 1 / (1 + np.exp(-risk))).astype(int)
    return Task(f"generated, {size:,} rows", pd.DataFrame(columns), bad)


def judge(tool: Tool, task: Task, seeds: Iterable[int] = range(5)) -> dict[str, float]:
    """Means over the splits: Gini, and the share of numeric variables whose WOE turns twice."""
    ginis, zigzags = [], []
    for seed in seeds:
        train = np.random.default_rng(seed).random(len(task.bad)) < 0.7
        transform = tool(task.rows[train].reset_index(drop=True), task.bad[train], [*task.special])
        woe = transform(task.rows).astype(float).fillna(0)
        regression = LogisticRegression(C=np.inf, max_iter=2000, tol=1e-8)
        regression.fit(woe[train], task.bad[train])
        ginis.append(2 * roc_auc_score(task.bad[~train], regression.decision_function(woe[~train])))
        for name in task.rows.select_dtypes("number").columns.intersection(woe.columns):
            values = task.rows[name][train]
            values = values[values.notna() & ~values.isin(task.special)]
            steps = np.diff(woe[name][values.sort_values().index])
            zigzags.append(np.count_nonzero(np.diff(np.sign(steps[steps != 0]))) > 1)
    return {"gini": float(np.mean(ginis) - 1), "zigzag": float(np.mean(zigzags))}


def optbinning(rows: pd.DataFrame, bad: np.ndarray, special: list[int]) -> Callable:
    from optbinning import BinningProcess

    texts = list(rows.select_dtypes(exclude="number"))
    process = BinningProcess(list(rows), categorical_variables=texts, special_codes=special or None)
    process.fit(rows, bad)
    return lambda new: process.transform(
        new, metric_missing="empirical", metric_special="empirical"
    )


def toad(rows: pd.DataFrame, bad: np.ndarray, special: list[int]) -> Callable:
    """Its tree method: its chi-merge goes value by value, and is far slower."""
    from toad.transform import Combiner, WOETransformer

    bins = Combiner().fit(rows, bad, method="dt", min_samples=0.05, empty_separate=True)
    woe = WOETransformer().fit(bins.transform(rows), bad)
    return lambda new: woe.transform(bins.transform(new))


def scorecardpy(rows: pd.DataFrame, bad: np.ndarray, special: list[int]) -> Callable:
    from scorecardpy import woebin, woebin_ply

    codes = dict.fromkeys(rows.select_dtypes("number"), special) if special else None
    bins = woebin(
        rows.assign(bad_=bad), "bad_", special_values=codes, no_cores=1, check_cate_num=False
    )
    return lambda new: woebin_ply(new, bins, no_cores=1).rename(
        columns=lambda name: name.removesuffix("_woe")
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with contextlib.redirect_stdout(sys.stderr):
        found = {task.name: judge(globals()[sys.argv[1]], task) for task in tasks()}
    print(json.dumps(found))
