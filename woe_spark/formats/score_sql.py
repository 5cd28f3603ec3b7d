"""The score, PD and reasons as SQL, from an expression for each variable's points. `Scoring` is its twin."""

from collections.abc import Sequence

from woe_spark.formats.dialects import Dialect
from woe_spark.kernel.bins.points import Scoring

_TERMS_IN_A_ROW = 50


def score_expressions(
    scoring: Scoring, points: Sequence[str], dialect: Dialect, gap: str = " "
) -> list[str]:
    """One for each column of `scoring.schema`."""
    # In groups, because engines limit how deep an expression may be.
    groups = (
        points[start : start + _TERMS_IN_A_ROW] for start in range(0, len(points), _TERMS_IN_A_ROW)
    )
    score = " + ".join(f"({f'{gap}+ '.join(group)})" for group in groups)
    offset, factor = dialect.number(scoring.offset), dialect.number(scoring.factor)
    keys = [
        f"{dialect.greatest}(({base} - ({found})) * {scoring.modulus} - {index + 1}, 0)"
        for index, (base, found) in enumerate(zip(scoring.bases, points))
    ]
    keys += ["0"] * (scoring.reasons - len(keys))
    reasons = (
        dialect.pick(
            f"{dialect.nth_highest(keys, rank, gap)} % {scoring.modulus}", scoring.wording[::-1]
        )
        for rank in range(scoring.reasons)
    )
    return [score, f"1 / (1 + exp(({score} - ({offset})) / {factor}))", *reasons]
