"""Apply bins as one projection of native expressions."""

import json
from base64 import b64decode
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pyspark.sql import Observation, functions

from woe_spark.engines.interface import Transform
from woe_spark.engines.spark.projection import Case, project
from woe_spark.engines.spark.session import input_errors
from woe_spark.engines.spark.writing import require_shared, write_parquet
from woe_spark.formats.dialects import SPARK
from woe_spark.formats.score_sql import score_expressions
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.bins.matching import require_fit
from woe_spark.kernel.bins.points import Scoring, slot_outputs
from woe_spark.kernel.columns.values import Kind, Value, family
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.tasks.transform_work import Written
from woe_spark.storage.location import Location


def transform_frame(
    frame: Any,
    kind: Callable[[str], Kind],
    transform: Transform,
    watch: Callable[[Any], Any] = lambda frame: frame,
) -> Any:
    """`watch` sees the rows after any loops, so a wide table's input is carried no further."""
    variables, names = transform.variables, transform.names
    kinds = {variable.name: kind(variable.column) for variable in variables}
    _refuse_misfits(frame, variables, kinds)
    cases = [
        _case(*pair, kinds) for pair in zip(variables, slot_outputs(variables, transform.encode))
    ]
    frame, values, helpers = project(frame, cases, "_woe_spark_values")
    frame = watch(frame)
    if isinstance(transform.encode, Scoring):
        # In columns of their own, so that each is worked out once.
        points = [f"_woe_spark_points_{index}" for index in range(len(values))]
        frame = frame.selectExpr("*", *map("{} AS {}".format, values, points))
        values, helpers = score_expressions(transform.encode, points, SPARK), helpers + points
        values[1] = _listed_pd(transform.encode, values[0])
    kept = ["*"] if transform.keeps_all else map(SPARK.name, transform.kept)
    added = (f"{sql} AS {SPARK.name(name)}" for sql, name in zip(values, names))
    frame = frame.selectExpr(*kept, *added)
    return frame.drop(*helpers) if helpers and transform.keeps_all else frame


def _listed_pd(scoring: Scoring, score: str) -> str:
    """Looked up, because Java's `exp` and NumPy's can differ in the last digit."""
    pds = ", ".join(map(SPARK.number, scoring.pd(scoring.possible).tolist()))
    return f"array({pds})[{score} - ({scoring.possible[0]})]"


def write_counting_unseen(
    frame: Any, kind: Callable[[str], Kind], transform: Transform, folder: Location
) -> Written:
    variables, observation = transform.variables, Observation()
    kinds = {variable.name: kind(variable.column) for variable in variables}
    untrained = [
        _case(v, list(map(int, v.untrained)), kinds) for v in variables if any(v.untrained)
    ]
    other = [_case(v, list(map(int, v.pooled)), kinds) for v in variables if v.other]
    times = transform.frequency and f"BIGINT({SPARK.cast(SPARK.name(transform.frequency))})"

    def watch(frame: Any) -> Any:
        frame, flags, helpers = project(frame, untrained + other, "_woe_spark_flags")
        if times:
            flags = [f"{flag} * {times}" for flag in flags]
        totals = _totals(flags, compiled=bool(times or not helpers))
        size = functions.expr(f"sum({times or 1}) AS size")
        return frame.observe(observation, size, *totals).drop(*helpers)

    with input_errors("transform the input"):
        write_parquet(transform_frame(frame, kind, transform, watch), folder.uri)
    found = observation.get
    if found["rows"]:
        require_shared(folder, folder)
    totals = map(_read_total, json.loads(found["totals"]))
    return Written(
        found["rows"],
        found["size"] or 0,
        Counter({case.variable.name: next(totals) for case in untrained}),
        Counter({case.variable.name: next(totals) for case in other}),
    )


def _totals(flags: list[str], compiled: bool) -> list[Any]:
    """Thousands of sums would need more generated code than a small driver can hold.

    A sketch needs none, and the smallest one still counts its items exactly.
    """
    total = "sum({})" if compiled else "count_min_sketch(IF({} = 1, 1, NULL), 1D, 0.5D, 0)"
    totals = f"to_json(array({', '.join(map(total.format, flags)) or 0})) AS totals"
    return [functions.expr("count(1) AS rows"), functions.expr(totals)]


def _read_total(total: int | str | None) -> int:
    """A serialised sketch starts with a 4-byte version, then its 8-byte count."""
    return int.from_bytes(b64decode(total)[4:12]) if isinstance(total, str) else total or 0


def _misfit(variable: Variable, kind: Kind) -> InputError | None:
    try:
        require_fit(variable, kind)
    except InputError as error:
        return error
    return None


def _case(variable: Variable, outputs: Sequence[Value], kinds: Mapping[str, Kind]) -> Case:
    kind = kinds[variable.name]
    return Case(variable, outputs, None if kind == "empty" or _misfit(variable, kind) else kind)


def _refuse_misfits(frame: Any, variables: Sequence[Variable], kinds: Mapping[str, Kind]) -> None:
    """A column of another type is fine only if it holds nothing, as in a tiny batch."""
    odd = [v for v in variables if kinds[v.name] != "empty" and _misfit(v, kinds[v.name])]
    if not odd:
        return
    tests = [
        f"{SPARK.name(v.column)} IS NOT NULL"
        + (f" AND NOT isnan({SPARK.name(v.column)})" if family(kinds[v.name]) == "number" else "")
        for v in odd
    ]
    first_filled = f"array_position(array({', '.join(tests)}), true) AS place"
    found = (
        [[1]] if frame.isStreaming else frame.selectExpr(first_filled).where("place > 0").take(1)
    )
    if found:
        variable = odd[found[0][0] - 1]
        require_fit(variable, kinds[variable.name])
