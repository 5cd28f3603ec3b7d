"""Imported bins against each real tool's own output. `scripts/test` has an environment for them."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest

import woe_spark as ws

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def rows(loans):
    frame = loans.drop(columns=["applied", "online"])[:4000].copy()
    frame["enquiries"] = frame["enquiries"].mask(frame.index % 50 == 0, -2)
    return frame.astype({"housing": object, "purpose": object})


def tool(name):
    with warnings.catch_warnings(action="ignore"):
        return pytest.importorskip(name)


def with_edges(rows, model):
    """More rows: on each cut, just beside it, and missing where training never was."""
    more = [rows]
    for name in rows.select_dtypes("number").columns.intersection(model.variables):
        cuts = model.table(name)["upper"].dropna().to_numpy()[:-1]
        values = [*cuts, *np.nextafter(cuts, np.inf), *np.nextafter(cuts, -np.inf), np.nan]
        more.append(rows[: len(values)].assign(**{name: values}))
    return pd.concat(more, ignore_index=True)


def assert_same_bins(model, rows, theirs):
    ours = model.transform(rows, "bin")
    for name in model.variables:
        pairs = pd.DataFrame({"ours": ours[f"{name}_bin"], "theirs": theirs[name]})
        assert pairs["theirs"].notna().mean() > 0.8
        pairs = pairs.dropna().drop_duplicates()
        assert pairs["ours"].is_unique, (name, pairs)
        assert pairs["theirs"].is_unique, (name, pairs)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"special_values": {"bureau_score": [-1], "enquiries": ["-1%,%-2"], "purpose": ["boat"]}},
        {
            "breaks_list": {
                "age": [25, 40.5],
                "income": ["30000%,%missing", "50000"],
                "housing": ["rent%,%missing", "own%,%family", "mortgage"],
            }
        },
    ],
)
def test_scorecardpy(rows, options):
    sc = tool("scorecardpy")
    bins = sc.woebin(rows, "default", no_cores=1, **options)
    model = ws.fit(rows, "default", bins=bins)
    assert set(model.variables) == set(bins)
    new = with_edges(rows, model)
    # It applies nothing but WOE, and gives none to some codes. The counts below cover those.
    numbered = {name: table.assign(woe=range(len(table))) for name, table in bins.items()}
    theirs = sc.woebin_ply(new, numbered, no_cores=1)
    assert_same_bins(model, new, theirs.rename(columns=lambda name: name.removesuffix("_woe")))
    for name, table in bins.items():
        assert sorted(model.table(name).query("count > 0")["count"]) == sorted(table["count"])


@pytest.mark.parametrize("empty_separate", [True, False])
def test_toad(rows, empty_separate):
    combiner = tool("toad").transform.Combiner()
    combiner.fit(rows, "default", method="dt", min_samples=0.05, empty_separate=empty_separate)
    for bins in (combiner, combiner.export(), json.loads(json.dumps(combiner.export()))):
        model = ws.fit(rows, "default", bins=bins)
        assert len(model.variables) == rows.shape[1] - 1
        new = with_edges(rows, model)
        assert_same_bins(model, new, combiner.transform(new))


@pytest.mark.parametrize("codes", [None, [-1, -2], {"no file": -1, "other": [-2, -3]}])
def test_optbinning(rows, codes):
    names = list(rows.drop(columns="default"))
    process = tool("optbinning").BinningProcess(
        names, special_codes=codes, binning_fit_params={"purpose": {"cat_cutoff": 0.05}}
    )
    model = ws.fit(rows, "default", bins=process.fit(rows[names], rows["default"]))
    assert model.variables == names
    new = with_edges(rows, model)
    how = {"metric_missing": "empirical", "metric_special": "empirical"}
    assert_same_bins(model, new, process.transform(new[names], metric="indices", **how))
