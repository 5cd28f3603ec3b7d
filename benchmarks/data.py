"""Seeded tables to time on, kept as Parquet between runs."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

FOLDER = Path(__file__).parents[1] / ".benchmark"
SHAPES = {"2M x 50": (2_000_000, 50), "100k x 1,000": (100_000, 1_000)}

# Each maker turns a standard normal that is related to the label into a column.
Maker = Callable[[np.ndarray, np.random.Generator], np.ndarray | pa.Array]


def _words(z: np.ndarray, count: int) -> pa.Array:
    codes = ((z + 2.5) * count / 5).clip(0, count - 1).astype(np.int32)
    return pa.array([f"category {code * 7 % count}" for code in range(count)]).take(codes)


def _gaps(values: np.ndarray, random: np.random.Generator, share: float) -> pa.Array:
    return pa.array(values, mask=random.random(len(values)) < share)


def _decimals(z: np.ndarray, random: np.random.Generator) -> pa.Array:
    cents = pa.array((np.exp(9 + z) * 100).astype(np.int64)).cast(pa.decimal128(19, 0))
    return cents.cast(pa.decimal128(12, 0)).view(pa.decimal128(12, 2))


GENERATORS: dict[str, list[Maker]] = {
    "loans": [
        lambda z, r: _gaps(np.exp(10 + z).round(2), r, 0.05),
        lambda z, r: (42 + 12 * z).clip(18, 90).astype(np.int32),
        lambda z, r: 1 / (1 + np.exp(-z)),
        lambda z, r: r.poisson(np.exp(0.4 * z)),
        lambda z, r: np.where(r.random(len(z)) < 0.07, -1, 650 + 70 * z).astype(np.int32),
        lambda z, r: np.where(z < 0.3, 0, np.exp(7 + z).round(2)),
        lambda z, r: _gaps(z, r, 0.2),
        lambda z, r: np.exp(9 + 0.7 * z).round(-2),
        lambda z, r: np.exp(0.5 * z).astype(np.float32),
        lambda z, r: _words(z, 12),
    ],
    "sensors": [
        lambda z, r: z / np.sqrt(r.chisquare(2, len(z))),
        lambda z, r: (1.7e9 + 2e7 * z).astype(np.int64),
        lambda z, r: _gaps(r.negative_binomial(2, 1 / (2 + np.exp(z))), r, 0.1),
        lambda z, r: z + 8 * r.integers(0, 3, len(z)),
        lambda z, r: (r.pareto(1.2, len(z)) * np.exp(z)).round(3),
        lambda z, r: z > 0.5,
        lambda z, r: _gaps((20 + 5 * z).round(1), r, 0.6),
        lambda z, r: r.beta(2 + np.tanh(z), 5),
        lambda z, r: (1000 * z).astype(np.int16),
        lambda z, r: _words(z, 60),
    ],
    "bureau": [
        lambda z, r: np.where(r.random(len(z)) < 0.4, -999, r.poisson(np.exp(1 + z / 2))),
        lambda z, r: _gaps(np.abs(40 + 30 * z).astype(np.int16), r, 0.3),
        _decimals,
        lambda z, r: _gaps(np.minimum(np.exp(z - 1), 1.5).round(4), r, 0.1),
        lambda z, r: (z > 1).astype(np.int8),
        lambda z, r: _gaps(np.sinh(2 * z).round(0) * 100, r, 0.02),
        lambda z, r: _words(z, 4),
        lambda z, r: _gaps(r.gamma(2, np.exp(6 + z / 2)).round(2), r, 0.85),
        lambda z, r: _words(z + r.normal(size=len(z)), 400),
        lambda z, r: 30 * np.floor(np.maximum(z - 0.8, 0) * 3).astype(np.int32),
    ],
    "text": [lambda z, r: _words(z, 5), lambda z, r: _words(z, 40), lambda z, r: _words(z, 900)],
    "decimals": [_decimals],
}


def make_table(generator: str, rows: int, columns: int) -> pa.Table:
    """Variables `x0`.., the label `y` (about 10% bad), `month` (24 of them) and the weight `w`."""
    random, makers = np.random.default_rng(rows + columns), GENERATORS[generator]
    risk, table = random.normal(size=rows), {}
    for index in range(columns):
        link = random.uniform(-0.5, 0.5)
        z = link * risk + np.sqrt(1 - link**2) * random.normal(size=rows)
        table[f"x{index}"] = makers[index % len(makers)](z, random)
    table["y"] = (random.random(rows) < 1 / (1 + np.exp(2.55 - risk))).astype(np.int32)
    table["month"] = np.datetime64("2024-01-01") + random.integers(0, 731, rows)
    table["w"] = random.uniform(0.5, 2, rows)
    return pa.table(table)


def parquet(generator: str, rows: int, columns: int, files: int = 4, copies: int = 1) -> str:
    """`copies` repeats the files, as hard links."""
    folder = FOLDER / f"{generator}-{rows}x{columns}-{files}x{copies}"
    if not (folder / "_SUCCESS").exists():
        folder.mkdir(parents=True, exist_ok=True)
        table = make_table(generator, rows, columns)
        for index in range(files):
            part = folder / f"part-{index}-0.parquet"
            pq.write_table(table.slice(index * rows // files, rows // files), part)
            for copy in range(1, copies):
                os.link(part, folder / f"part-{index}-{copy}.parquet")
        (folder / "_SUCCESS").touch()
    return str(folder)


def csv(generator: str, rows: int, columns: int) -> str:
    file = FOLDER / f"{generator}-{rows}x{columns}.csv"
    if not file.exists():
        table = pq.read_table(parquet(generator, rows, columns), columns=[*variables(columns), "y"])
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(quoting_style="none"))
    return str(file)


def variables(columns: int) -> list[str]:
    return [f"x{index}" for index in range(columns)]
