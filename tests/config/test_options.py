import subprocess
import sys
import tomllib

import numpy as np
import pandas as pd
import pytest

import woe_spark as ws
from tests.helpers import LOANS, ROOT, cuts, regular


def test_every_unknown_key_and_column_is_in_one_message(loans):
    with pytest.raises(ws.InputError) as caught:
        ws.fit(
            loans,
            "defualt",
            max_bin=3,
            exclude=["Age"],
            variables={"incom": {"cut": [1]}},
            min_share=2,
        )
    for hint in ("'default'", "'max_bins'", "'age'", "'income'", "'cuts'"):
        assert f"did you mean {hint}" in str(caught.value)
    assert "min_share: should be less than or equal to 1" in str(caught.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "best"}, "'chimerge', 'tree', 'optimal', 'width' or 'quantile', not 'best'"),
        ({"cuts": [1]}, "cuts is for one variable only"),
        ({"cap": [0.9, 0.1]}, "two rising quantiles"),
        ({"special": [np.nan]}, "not null or NaN"),
        ({"multiclass": True}, "multiclass needs bad"),
        ({"method": "width", "max_bins": 0}, "needs the number of bins"),
        ({"criterion": "gini", "chi2_threshold": 3}, "needs criterion chi2"),
        ({"encoding": "utf-99"}, "encoding"),
        ({"where": "age > 3"}, "filter a pandas DataFrame"),
        ({"target": None}, "target is required"),
        ({"columns": ["default"]}, "the target or the weight"),
        ({"variables": {"age": {"cuts": [40, 25]}}}, "should rise"),
        ({"variables": {"age": {"cuts": [25], "max_bins": 3}}}, "cuts cannot honour max_bins"),
        (
            {"variables": {"age": {"method": "width", "monotonic": "auto"}}},
            "width cannot honour monotonic",
        ),
        ({"variables": {"purpose": {"closed": "left"}}}, "cannot honour closed"),
        ({"variables": {"age": {"rare_share": 0.1}}}, "a number cannot honour rare_share"),
        ({"variables": {"age": {"special": ["none"]}}}, "special names 'none'"),
        ({"variables": {"purpose": {"monotonic": "auto"}}}, "monotonic without order"),
        ({"variables": {"purpose": {"cuts": [1]}}}, "holds no numbers, only 'boat'"),
        ({"variables": {"purpose": {"groups": [["car"], ["car"]]}}}, "'car' more than once"),
    ],
)
def test_bad_settings_name_their_cause(loans, options, message):
    with pytest.raises(ws.InputError, match=message):
        ws.fit(loans, **LOANS | options)


def test_a_variable_overrides_the_general_options(loans):
    own = {"age": {"max_bins": 2}, "amount": {"cuts": np.array([5000, 9000])}}
    model = ws.fit(loans, **LOANS, max_bins=3, variables=own)
    assert [len(regular(model, name)) for name in ("age", "income")] == [2, 3]
    assert cuts(model, "amount") == [5000, 9000]


@pytest.mark.parametrize("file", sorted((ROOT / "conf").glob("*.toml")), ids=lambda file: file.name)
def test_the_shipped_settings_fit(loans, file):
    settings = tomllib.loads(file.read_text()) | {"target": "default", "exclude": ["applied"]}
    assert ws.fit(loans, **settings).summary()["iv"].iloc[0] > 0.2


def test_too_many_variables_are_refused():
    with pytest.raises(ws.InputError, match="10,001 variables are over the limit"):
        ws.fit(pd.DataFrame(np.eye(2, 10_002)), "0")


def test_pandas_needs_neither_spark_nor_a_plotting_library():
    code = (
        "import sys, woe_spark as ws; assert 'pandas' not in sys.modules; import pandas as pd;"
        "ws.fit(pd.DataFrame({'x': [1, 2], 'y': [0, 1]}), 'y').summary();"
        "print({'pyspark', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_help_lists_every_option():
    from woe_spark.config.options import Options, VariableOptions

    for name in {*Options.model_fields, *VariableOptions.model_fields}:
        assert f"\n{name}" in ws.fit.__doc__
