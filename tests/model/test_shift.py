"""Moving a cut."""

import numpy as np
import pytest

import woe_spark as ws
from tests.helpers import cuts, fit_one


@pytest.fixture(scope="module")
def model():
    model = fit_one(np.append(np.arange(100.0), [-1, np.nan]), cuts=[20, 40, 60], special=[-1])
    model = model.adjust("x", move={-1: 2, None: 3})
    return model.adjust("x", woe={1: 0.1, 2: 0.2, 3: 0.3, 4: 0.4}, reason="policy")


@pytest.mark.parametrize("cut", [25, 55.5])
def test_codes_stay_in_their_bins_and_other_overrides_hold(model, cut):
    table = model.adjust("x", shift={2: cut}).table()
    assert table["upper"].tolist() == [20, cut, 60, np.inf]
    assert table["values"].tolist() == ["[]", "[-1]", "[null]", "[]"]
    assert table["count"].tolist() == [21, int(cut) - 20 + 1, 60 - int(cut) + 1, 39]
    assert (table["woe"] != table["observed_woe"]).tolist() == [True, False, False, True]


def test_several_cuts_move_together(model):
    assert cuts(model.adjust("x", shift={1: 45, 2: 50})) == [45, 50, 60]


@pytest.mark.parametrize(
    ("shift", "message"),
    [
        ({2: 60}, "cannot reach its neighbour"),
        ({2: 5}, "cannot reach its neighbour"),
        ({4: 70}, "does not end at a cut"),
        ({2: "a"}, "finite number"),
        ({3: 500}, "no training row"),
        (30, "shift needs bin numbers"),
    ],
)
def test_refusals(model, shift, message):
    with pytest.raises(ws.InputError, match=message):
        model.adjust("x", shift=shift)
