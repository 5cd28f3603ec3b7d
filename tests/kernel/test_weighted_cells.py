"""Weighted counts take a way of their own, which must find what plain sums find."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from woe_spark.kernel.aggregates.cells import at_edges, count_cells
from woe_spark.kernel.aggregates.ordering import sorted_with_places
from woe_spark.kernel.aggregates.rows import ROWS, WEIGHT, Rows

NEIGHBOURS = st.builds(
    lambda base, steps: base + steps * np.spacing(base),
    st.sampled_from([-1e15, -0.1, 0.0, 7.0]),
    st.integers(0, 40),
)
DOUBLES = st.lists(st.floats() | NEIGHBOURS, min_size=1, max_size=60).map(np.array)
INTEGERS = st.lists(st.integers(-2, 2), min_size=60, max_size=80).map(np.array)


@given(DOUBLES)
def test_values_are_sorted_to_their_last_bit(values):
    ordered, places = sorted_with_places(values)
    assert ordered.tolist() == values[places].tolist() == sorted(values[~np.isnan(values)])
    assert len(set(places)) == len(places)


@pytest.mark.parametrize("given_amounts", ["weights", "frequency", "weights frequency"])
@given(DOUBLES | INTEGERS, st.integers(0, 99))
def test_cells_hold_the_sums_of_their_rows(given_amounts, values, seed):
    random, size = np.random.default_rng(seed), len(values)
    amounts = {
        "weights": random.integers(0, 9, size) / 4,
        "frequency": random.integers(1, 4, size) * 1.0,
    }
    rows = Rows(
        random.integers(0, 3, size), 3, **{key: amounts[key] for key in given_amounts.split()}
    )
    cells = count_cells(values, rows, at_edges(np.array([-1.0, 0.0, 7.0])))
    times = np.ones(size) if rows.frequency is None else rows.frequency
    assert cells.counts[ROWS].sum() == times[values == values].sum()
    for index, (low, high) in enumerate(zip(cells.low, cells.high)):
        inside = (values >= low) & (values <= high)
        assert cells.top[index] == rows.mass[values == high].sum()
        for measure, amount in ((ROWS, times), (WEIGHT, rows.mass)):
            expected = np.bincount(rows.classes[inside], amount[inside], 3)
            assert cells.counts[measure, :, index].tolist() == expected.tolist()
