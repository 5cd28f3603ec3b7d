from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import woe_spark as ws

ROOT = Path(__file__).parents[1]
LOANS = {"target": "default", "exclude": ["applied"], "special": [-1]}
AWKWARD_CATEGORIES = [
    "a,b",
    "it's",
    "${x}",
    "back\\slash",
    "missing",
    "=1+1",
    "<b>",
    "高",
    '"',
    " ",
    "",
]
AWKWARD_NAMES = [
    "emp.var.rate",
    "net income",
    "a`b",
    "收入",
    "count",
    "bin",
    'say "hi"',
    "${x}",
    "=1+1",
]


def alternating(size):
    return np.arange(size) % 2


def fit_one(x, y=None, general=None, **own):
    """A model of the one variable x, with `own` as its options."""
    frame = pd.DataFrame({"x": x, "y": alternating(len(x)) if y is None else y})
    return ws.fit(frame, "y", variables={"x": own}, **(general or {}))


def regular(model, name="x"):
    table = model.table(name)
    return table[table["kind"].isin(["interval", "category"])]


def cuts(model, name="x"):
    return regular(model, name)["upper"].tolist()[:-1]


def note(model, name="x"):
    return model.summary().set_index("variable").loc[name, "note"]


def as_csv(model):
    return model.table().to_csv()


def write_parquet(frame, path, files=1, **settings):
    table = (
        frame if isinstance(frame, pa.Table) else pa.Table.from_pandas(frame, preserve_index=False)
    )
    path.mkdir(parents=True, exist_ok=True)
    for index, rows in enumerate(np.array_split(np.arange(len(table)), files)):
        pq.write_table(table.take(rows), path / f"part-{index}.parquet", **settings)
    return str(path)


def assert_table_is_truth(model, bins, woes, bad):
    """`bins` and `woes` are the training rows, transformed."""
    for name in model.variables:
        table = model.table(name)
        places = np.asarray(bins[f"{name}_bin"]) - 1
        assert np.bincount(places, minlength=len(table)).tolist() == table["count"].tolist(), name
        assert np.bincount(places, bad, len(table)).tolist() == table["bad"].tolist(), name
        assert np.asarray(woes[f"{name}_woe"]).tolist() == table["woe"].to_numpy()[places].tolist()


def awkward_model():
    """A model and rows with every edge that assignment has. The rows' `id` counts from 0."""
    random, size = np.random.default_rng(3), 600
    edges = [-1e300, -0.7, 0.0, 1e-310, 0.0001234, 0.1, 0.1 + 0.2, 2.0, 1234567.891, 2.0**63]
    near = [*edges, *np.nextafter(edges, np.inf), *np.nextafter(edges, -np.inf)]
    numbers = [*near, -0.0, np.inf, -np.inf, np.nan, None, -1.0, -2.0]

    def draw(values, arrow_type=None):
        return pa.array([values[i] for i in random.permutation(size) % len(values)], arrow_type)

    columns = {name: draw([1, 2, 2, 3, None]) for name in AWKWARD_NAMES}
    columns |= {name: draw(numbers) for name in ("right", "left", "coded", "merged")}
    columns |= {
        "single": draw([0.1, 0.05, -999.9, 7.5, None], pa.float32()),
        "long": draw([2**53, 2**53 + 1, 2**53 + 2, -5, None]),
        "text": draw([*AWKWARD_CATEGORIES, None]),
        "worst": draw(["a", "b", "code", None]),
        "flag": draw([True, False, None]),
        "grade": draw([*map(float, range(1, 14)), 0.0, -0.0, 2.5, np.nan, None]),
        "typed": draw(["1", " 2.5 ", "1e3", "-4", "NA", "refused", "", None]),
        "edited": draw([-9, -8, -7, 0, 1, 2, 3, 4, 5, None]),
        "regrouped": draw(["a", "b", "it's", "d", None]),
    }
    table = pa.table({"id": np.arange(size), "y": random.integers(0, 2, size), **columns})
    variables = {name: {"cuts": [2]} for name in AWKWARD_NAMES} | {
        "right": {"cuts": edges},
        "left": {"cuts": edges, "closed": "left"},
        "coded": {"special": [0, -1, -9], "missing": "nearest"},
        "merged": {"special": [-2, -1], "merge_special": True, "min_share": 0.01},
        "single": {"cuts": [0.1], "special": [-999.9]},
        "long": {"cuts": [2.0**53]},
        "text": {"max_bins": 0, "min_share": 0},
        "worst": {"unseen": "worst", "missing": "worst", "special": ["code"]},
        "grade": {"groups": [list(range(13)), [2.5]]},
        "typed": {"type": "number", "cuts": [2.5]},
        "edited": {"cuts": [1, 2, 3], "special": {"no hit": [-9, -8], "thin": [-7]}},
        "regrouped": {"groups": [["a", None], ["b", "it's", "d"]]},
    }
    model = ws.fit(as_pandas(table), "y", exclude="id", variables=variables)
    model = model.adjust("edited", merge=[2, 3]).adjust("edited", move={None: 1, -7: 3, 5: 2})
    model = model.adjust("edited", woe={2: 0.125, 4: -1e-7}, reason="policy")
    model = model.adjust("regrouped", split=["it's"]).adjust(
        "regrouped", woe={3: 2}, reason="policy"
    )
    new = dict.fromkeys(table.column_names) | {
        "id": size,
        "text": "new",
        "worst": "new",
        "grade": 99.0,
    }
    return model, pa.concat_tables([table, pa.Table.from_pylist([new], table.schema)])


def as_pandas(table):
    return table.to_pandas(types_mapper=pd.ArrowDtype)
