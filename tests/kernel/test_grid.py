from decimal import ROUND_CEILING, Context, Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from woe_spark.kernel.aggregates.grid import MAX_CELLS, cell_ends, round_cuts, round_up

magnitudes = st.floats(1e-280, 1e300) | st.integers(1, 10**9).map(lambda cents: cents / 100)
numbers = magnitudes | magnitudes.map(lambda value: -value)


@given(numbers, st.integers(1, 15))
def test_rounding_agrees_with_decimal_arithmetic(value, digits):
    context = Context(digits, ROUND_CEILING)
    above = context.create_decimal(Decimal(value))
    below = float(context.next_minus(above))
    assert round_up(np.array([value]), digits)[0] == (below if below >= value else float(above))


@given(st.floats(allow_nan=False), st.integers(0, 15), st.integers(0, 15))
def test_coarse_grids_nest_in_fine_ones(value, one, other):
    coarse, fine = sorted([one, other])
    values = np.array([value])
    assert round_up(round_up(values, fine), coarse) == round_up(values, coarse)
    assert round_up(values, fine)[0] >= value


def test_cent_amounts_stay_on_their_own_point():
    amounts = np.arange(1, 100_000) / 100
    assert np.array_equal(round_up(amounts, 5), amounts)


@pytest.mark.parametrize(
    ("below", "above", "cut"),
    [
        (25, 26, 25),
        (3896, 3905, 3900),
        (-0.5, 3, 0),
        (-17, -9, -10),
        (0.3, 0.1 + 0.2, 0.3),
        (7, 500, 10),
    ],
)
def test_a_cut_has_the_fewest_digits(below, above, cut):
    assert round_cuts(np.array([below], float), np.array([above], float)) == [cut]


@pytest.mark.parametrize("shape", ["normal", "lognormal", "narrow", "tails", "vast"])
def test_probing_finds_the_cells_that_rounding_every_value_would(shape):
    random, size = np.random.default_rng(0), 60_000
    values = np.unique(
        {
            "normal": random.normal(size=size),
            "lognormal": random.lognormal(9, 1, size).round(2),
            "narrow": 1.7e9 + random.random(size),
            "tails": random.standard_cauchy(size),
            "vast": 10.0 ** random.uniform(-300, 300, size) * random.choice([-1, 1], size),
        }[shape]
    )
    digits, ends = cell_ends(values)
    assert ends.tolist() == [*np.flatnonzero(np.diff(round_up(values, digits))), len(values) - 1]
    assert len(ends) <= MAX_CELLS < len(np.unique(round_up(values, digits + 1)))
