"""Runs in the peers' own environment: `pandas_peers PEER PATH COLUMNS` prints seconds and IV."""

import contextlib
import json
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from benchmarks.data import variables
from benchmarks.timing import times


def is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def fastbinning(frame: pd.DataFrame, y: np.ndarray) -> float:
    from fastbinning import CategoricalBinning, NumericalBinning

    def iv(name: str) -> float:
        if is_number(frame[name]):
            bins = NumericalBinning(5, 0.05, 0.4).fit(frame[name].to_numpy(np.float64), y)
        else:
            bins = CategoricalBinning(5, 0.05, 0.4).fit(
                frame[name].factorize()[0].astype(np.int32), y
            )
        return sum(bin_.iv for bin_ in bins)

    with ThreadPoolExecutor(2) as pool:
        return sum(pool.map(iv, frame))


def optbinning(frame: pd.DataFrame, y: np.ndarray) -> float:
    from optbinning import BinningProcess

    process = BinningProcess(
        list(frame),
        max_n_bins=5,
        min_bin_size=0.05,
        categorical_variables=[name for name in frame if not is_number(frame[name])],
        binning_fit_params={name: {"monotonic_trend": None} for name in frame},
        n_jobs=2,
    )
    return process.fit(frame, y).summary()["iv"].sum()


def toad(frame: pd.DataFrame, y: np.ndarray) -> object:
    """Its tree method: its chi-merge goes value by value, and is far slower."""
    from toad.transform import Combiner

    return Combiner().fit(frame, y, method="dt", n_bins=5, min_samples=0.05, empty_separate=True)


def toad_iv(combiner: object, frame: pd.DataFrame, y: np.ndarray) -> float:
    total = 0.0
    for _, bins in combiner.transform(frame).items():  # type: ignore[attr-defined]
        good, bad = (np.bincount(bins + 1, side) / side.sum() for side in (1 - y, y))
        mixed = (good > 0) & (bad > 0)
        total += ((good - bad)[mixed] * np.log(good[mixed] / bad[mixed])).sum()
    return total


def scorecardpy(frame: pd.DataFrame, y: np.ndarray) -> float:
    from scorecardpy import woebin

    bins = woebin(frame.assign(y=y), "y", bin_num_limit=5, no_cores=2, check_cate_num=False)
    return sum(table["total_iv"].iloc[0] for table in bins.values())


if __name__ == "__main__":
    peer, path, columns = sys.argv[1:]
    warnings.simplefilter("ignore")
    rows = pd.read_parquet(path, columns=[*variables(int(columns)), "y"])
    labels = rows.pop("y").to_numpy(np.int32)
    if peer != "fastbinning":
        rows = rows.astype({name: str for name in rows if rows[name].dtype == bool})
    with contextlib.redirect_stdout(sys.stderr):
        __import__(peer)
        seconds, result = times(
            lambda: globals()[peer](rows, labels), 3 if peer == "fastbinning" else 1
        )
    total = toad_iv(result, rows, labels) if peer == "toad" else result
    print(json.dumps({"seconds": min(seconds), "iv": float(total)}))
