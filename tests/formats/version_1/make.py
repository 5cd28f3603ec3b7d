"""How the folders beside this file were saved, by commit c87c683. Never run it with a later one.

Each `NAME.parquet` holds the synthetic training rows, and what that commit made of them.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from pyspark.ml import Pipeline
from pyspark.sql import SparkSession

import woe_spark as ws
from woe_spark.ml import WoeBinner

os.chdir(Path(__file__).parent)
random = np.random.default_rng(0)


def save(name, model, rows):
    model.save(name)
    Path(name, "report.html").unlink()
    save_rows(name, model, rows)


def save_rows(name, model, rows):
    for encode in ("bin", "woe", "label"):
        rows = model.transform(rows, encode)
    rows.to_parquet(f"{name}.parquet", compression="zstd", index=False)


def draw(values, risk):
    """Later values are riskier."""
    blurred = (risk + random.normal(0, 0.15, len(risk))).clip(0, 0.999)
    return [values[place] for place in (blurred * len(values)).astype(int)]


risk = random.random(900)
mixed = pd.DataFrame(
    {
        "padded": draw(["own", " rent", "other", "", "own  ", "rent\t", " ", "free ", None], risk),
        "town": [f"t{i}" if i % 9 else "capital" for i in random.zipf(1.4, 900) % 90],
        "worst": draw(["a", "b", "n/a", "code"], risk),
        "grade": draw(list("ABCDE"), risk),
        "grouped": draw([1, 2, 3, 4], risk),
        "long": draw([2**53 + 2, 10**17 + 1, 10**17 + 2, 5 * 10**17 + 1], risk),
        "flag": draw([False, None, True], risk),
        "single": np.array(draw([0.1, 0.7, -999.9, 2.5], risk), np.float32),
        "typed": draw(["1", " 2.5", "refused", "1e3", "NA"], risk),
        "same": 1,
        "account": [f"{9_000_000 + i}" for i in range(900)],
        "day": pd.Timestamp("2024-01-01").as_unit("ms"),
        "y": np.where(random.random(900) < risk**2, "True", "False"),
    }
)
own = {
    "padded": {"max_bins": 0, "min_share": 0, "allow_pure": True},
    "worst": {"unseen": "worst", "special": ["code"]},
    "grade": {"order": list("ABCDEF")},
    "grouped": {"groups": [[1, 2], [3]]},
    "long": {"type": "category"},
    "single": {"special": [-999.9]},
    "typed": {"type": "number"},
}
model = ws.fit(mixed, "y", bad="True", variables=own)
model = model.adjust("typed", cuts=[2.5], closed="left", reason="policy")
save("categories", model.select(names=set(model.variables) - {"same"}), mixed)

weighted = mixed[["town", "single", "flag"]].assign(
    y=draw(["paid", "late", "lost"], risk), w=random.uniform(0.5, 20, 900).round(2)
)
save("weights", ws.fit(weighted, "y", bad="lost", multiclass=True, weight="w"), weighted)

risk = random.random(10_500)
crowded = pd.DataFrame(
    {
        "stamps": np.where(
            random.random(len(risk)) < 0.6,
            random.uniform(1e8, 1.7e9, len(risk)).round(),
            1.7001e9 + (risk * 500).round(),
        ),
        "key": [f"k{i}" for i in range(len(risk))],
        "y": (random.random(len(risk)) < risk**2).astype(int),
    }
)
model = ws.fit(crowded, "y", classic=True)
assert model.counts.variables["stamps"].refined and model.counts.variables["stamps"].at_edges
save("refined", model, crowded)
ws.count(mixed[:400], "y", bad="True", columns=["padded", "single"]).save("counts")

rows = mixed[["padded", "single", "y"]]
spark = SparkSession.builder.master("local[1]").getOrCreate()
binner = WoeBinner(target="y", bad="True", variables={"padded": own["padded"]})
pipeline = Pipeline(stages=[binner])
pipeline.save("unfitted_pipeline")
fitted = pipeline.fit(spark.createDataFrame(rows))
fitted.save("pipeline")
save_rows("pipeline", fitted.stages[0].model, rows)
for checksum in Path().rglob(".*.crc"):
    checksum.unlink()
