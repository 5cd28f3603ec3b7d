"""Score one applicant, for a service."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa

from woe_spark.kernel.bins.assign import assign
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.bins.matching import code_slots
from woe_spark.kernel.errors import InputError
from woe_spark.model.card.state import CardState

_MOST_REMEMBERED = 20_000


class ApplicantScorer:
    def __init__(self, state: CardState) -> None:
        scoring = self._scoring = state.scoring
        self._wording = scoring.by_remainder
        self._variables = [
            (variable.name, _slot_finder(variable), scoring.points[index], scoring.keys(index))
            for index, variable in enumerate(state.used.variables)
        ]

    def __call__(self, applicant: Mapping[str, Any], reasons: int) -> dict[str, Any]:
        score, keys, scoring = 0, [0] * reasons, self._scoring
        for name, slot_of, points, keys_of in self._variables:
            if name not in applicant:
                raise InputError(f"the applicant has no {name!r}; for a missing value, pass None")
            slot = slot_of(applicant[name])
            score += points[slot]
            keys.append(keys_of[slot])
        keys.sort(reverse=True)
        found = {
            f"reason_{rank + 1}": self._wording[keys[rank] % scoring.modulus]
            for rank in range(reasons)
        }
        return {
            "score": score,
            "pd": 1 / (1 + math.exp((score - scoring.offset) / scoring.factor)),
            **found,
        }


def _slot_finder(variable: Variable) -> Callable[[Any], int]:
    """A plain number is placed here. Any other value goes through `assign` once, as a column would."""
    slots, remembered = variable.slots, dict[tuple[type, Any], int]()

    def by_column(value: Any) -> int:
        if not pd.api.types.is_scalar(value):
            raise InputError(
                f"the applicant's {variable.name!r} should be one value, not a {type(value).__name__}"
            )
        if pd.isna(value):
            return slots.missing
        if (slot := remembered.get((type(value), value))) is None:
            try:
                column = pa.array([value])
            except (pa.ArrowException, OverflowError) as error:
                raise InputError(
                    f"cannot read the applicant's {variable.name!r}: {error}"
                ) from None
            slot = int(assign(variable, column)[0])
            if len(remembered) < _MOST_REMEMBERED:
                remembered[type(value), value] = slot
        return slot

    if variable.type != "number":
        return by_column
    codes, cuts, first = code_slots(variable, "number"), slots.cuts, slots.intervals[0]
    place = bisect_right if variable.closed == "left" else bisect_left

    def by_number(value: Any) -> int:
        if (
            not (isinstance(value, float) or (type(value) is int and abs(value) < 2**53))
            or value != value
        ):
            return by_column(value)
        return codes[value] if value in codes else first + place(cuts, value)

    return by_number
