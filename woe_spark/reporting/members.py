"""The values of the bins whose labels do not name them all."""

import re
from collections.abc import Iterable

import pandas as pd

from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.bins.labels import bin_label

_CUT_SHORT = re.compile(r"\(\d+ more\)")


def members_table(variables: Iterable[Variable]) -> pd.DataFrame:
    """A row for each category or code of such a bin, written as a label would write it."""
    rows = [
        (variable.name, number, bin_label("category", None, None, [value], variable.closed))
        for variable in variables
        for number, (bin_, label) in enumerate(zip(variable.bins, variable.labels), 1)
        if bin_.name or _CUT_SHORT.search(label)
        for value in bin_.values
        if value is not None
    ]
    return pd.DataFrame(rows, columns=["variable", "bin", "member"])
