"""Other ways to do the job on Spark."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pyspark.ml.feature import Bucketizer, QuantileDiscretizer
from pyspark.sql import SparkSession

import woe_spark as ws
from benchmarks.data import FOLDER
from woe_spark.engines.spark.session import get_session
from woe_spark.methods.chimerge import chimerge
from woe_spark.methods.rules import Measures, Population, Rules


def session(memory: str = "4g") -> SparkSession:
    """Spark's own defaults, but for memory and noise."""
    quiet = {"spark.log.level": "FATAL", "spark.ui.showConsoleProgress": "false"}
    mount = {"spark.hadoop.fs.viewfs.mounttable.remote.link./data": FOLDER.as_uri()}
    warehouse = {"spark.sql.warehouse.dir": str(FOLDER / "warehouse")}
    settings = {"spark.master": "local[2]", "spark.driver.memory": memory}
    return get_session(settings=settings | quiet | mount | warehouse)


def as_remote(path: str) -> str:
    """The same files, on a file system that only Hadoop can open."""
    return path.replace(str(FOLDER), "viewfs://remote/data")


def drain(frame: Any) -> None:
    frame.write.format("noop").mode("overwrite").save()


def numeric_columns(frame: Any, names: Sequence[str]) -> list[str]:
    types = dict(frame.dtypes)
    return [name for name in names if types[name] not in ("string", "boolean")]


def sql_baseline(frame: Any, names: Sequence[str]) -> pd.DataFrame:
    """Class counts over 100 equal-width buckets: min and max, then explode and group."""
    numbers = numeric_columns(frame, names)
    ranges = frame.selectExpr(
        *(f"double({f}({n}))" for n in numbers for f in ("min", "max"))
    ).first()
    buckets = [
        f"int(({name} - {low!r}D) * {99.999999 / (high - low or 1)!r}D)"
        for name, low, high in zip(numbers, ranges[::2], ranges[1::2])
    ]
    parts = []
    for kind, keys in enumerate([buckets, [f"string({n})" for n in names if n not in numbers]]):
        exploded = frame.selectExpr(
            "y", f"posexplode(array({', '.join(keys)})) AS (variable, bucket)"
        )
        rows = exploded.groupBy("variable", "bucket", "y").count().collect()
        parts.append(
            pd.DataFrame(rows, columns=["variable", "bucket", "y", "rows"]).assign(kind=kind)
        )
    return pd.concat(parts)


def baseline_iv(counts: pd.DataFrame) -> float:
    """The total IV once the baseline's buckets are chi-merged. This is not timed."""
    total = 0.0
    for (kind, _), rows in counts.groupby(["kind", "variable"]):
        totals = rows.groupby("y")["rows"].sum().to_numpy(float)
        table = (
            rows.dropna().pivot_table("rows", "bucket", "y", "sum", fill_value=0).to_numpy(float)
        )
        mass = (table[np.argsort(table[:, 1] / table.sum(1))] if kind else table).T
        sample = Population(totals[None], [False, True])
        found = chimerge(
            Measures(mass), sample, Rules(5, 0.05 * sample.size, False, "chi2"), False, None, 2
        )
        bins = np.column_stack([np.add.reduceat(mass, found.starts, axis=1), totals - mass.sum(1)])
        total += sample.woe_and_iv(*bins)[1].sum()
    return float(total)


def quantile_discretizer(frame: Any, numbers: list[str]) -> Any:
    outputs = [f"{name}_bin" for name in numbers]
    stage = QuantileDiscretizer(
        numBucketsArray=[5] * len(numbers),
        inputCols=numbers,
        outputCols=outputs,
        handleInvalid="keep",
    )
    return stage.fit(frame)


def iv_of_splits(path: str, numbers: list[str], stage: Any) -> float:
    given = {
        name: {"cuts": list(splits)[1:-1]} for name, splits in zip(numbers, stage.getSplitsArray())
    }
    return ws.fit(path, "y", columns=numbers, variables=given).summary()["iv"].sum()


def bucketizer(frame: Any, model: ws.Model, keep: bool = False) -> Any:
    """The model's cuts, on the numeric columns only, and to bin numbers rather than WOE."""
    cuts = {v.name: v.slots.cuts or [0.0] for v in model.fitted.variables if v.type == "number"}
    outputs = [f"{name}_bin" for name in cuts]
    splits = [[-np.inf, *values, np.inf] for values in cuts.values()]
    stage = Bucketizer(
        splitsArray=splits, inputCols=list(cuts), outputCols=outputs, handleInvalid="keep"
    )
    return stage.transform(frame).select("*" if keep else outputs)
