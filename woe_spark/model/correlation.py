"""How the WOE columns go together."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from woe_spark.kernel.aggregates.moments import SumMoments
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.limits import MAX_CORRELATED
from woe_spark.methods.collinearity import correlations
from woe_spark.model import new_rows
from woe_spark.model.state import ModelState


def correlation(
    state: ModelState, data: Any, spark: Any, reading: Mapping[str, Any]
) -> pd.DataFrame:
    """Pearson's, over all the rows, by the model's weights. A constant WOE has none."""
    names = list(state.by_name)
    if len(names) > MAX_CORRELATED:
        raise InputError(
            f"correlation takes up to {MAX_CORRELATED:,} variables, not {len(names):,}; "
            "first keep fewer, as with select(min_iv=0.02)"
        )
    rows = new_rows.open_rows(state, data, [], spark, reading)
    # Where there are labels, they tell which rows must have a valid weight.
    roles = new_rows.roles_in(state, rows, labels=state.target.column in rows.source.names)
    moments = SumMoments(rows.variables)
    products = rows.source.count([moments], roles)[moments].products
    if not products[0, 0]:
        raise InputError(f"no row of {rows.source.name} has any weight")
    return pd.DataFrame(correlations(products), names, names)
