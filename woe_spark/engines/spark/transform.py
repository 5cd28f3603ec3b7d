"""Apply bins as one projection of native expressions."""

from collections.abc import Mapping, Sequence
from typing import Any

from pyspark.sql import Observation, functions

from woe_spark.bins.dialects import SPARK
from woe_spark.bins.sql import expression, output_names
from woe_spark.bins.values import NUMBER_KINDS, Kind, Value, family, misfit
from woe_spark.bins.variable import Variable
from woe_spark.engines.spark.session import input_errors
from woe_spark.errors import InputError

_FUSED_VARIABLES = 8


def transform(
    frame: Any,
    variables: Sequence[Variable],
    kinds: Mapping[str, Kind],
    encode: str,
    keep: list[str] | None,
) -> Any:
    names = output_names(variables, encode, frame.columns if keep is None else keep)
    _refuse_misfits(frame, variables, kinds)
    cases = [
        _case(variable, variable.outputs(encode), kinds[variable.name]) for variable in variables
    ]
    if len(cases) > _FUSED_VARIABLES:
        cases[-1] = _unfused(cases[-1], variables[-1], variables[-1].outputs(encode)[0])
    kept = ["*"] if keep is None else map(SPARK.name, keep)
    return frame.selectExpr(
        *kept, *(f"{case} AS {SPARK.name(name)}" for case, name in zip(cases, names))
    )


def write_counting_unseen(
    source: Any, variables: Sequence[Variable], encode: str, keep: list[str] | None, uri: str
) -> tuple[int, dict[str, int]]:
    """Write the transformed rows. The same pass counts them, and those in untrained slots."""
    kinds = {variable.name: source.kind(variable.name) for variable in variables}
    watched = [variable for variable in variables if any(variable.untrained)]
    flags = (_case(v, list(map(int, v.untrained)), kinds[v.name]) for v in watched)
    sums = ", ".join(["count(1)", *(f"sum({flag})" for flag in flags)])
    observation = Observation()
    frame = source.frame.observe(observation, functions.expr(f"array({sums}) AS sums"))
    with input_errors("transform the input"):
        transform(frame, variables, kinds, encode, keep).write.mode("append").parquet(uri)
    rows, *unseen = (total or 0 for total in observation.get["sums"])
    return rows, {variable.name: total for variable, total in zip(watched, unseen)}


def _unfused(case: str, variable: Variable, like: Value) -> str:
    """The same value, but for one row in billions by way of a function that Spark cannot compile.

    Spark would fuse every CASE into one method too large for the JVM's compiler, and run several
    times slower. A projection with a zip_with in it is compiled as many small methods instead.
    """
    detour = f"coalesce(zip_with(array({case}), array(0), (a, b) -> a)[0], {SPARK.literal(like)})"
    return f"IF(hash({SPARK.name(variable.name)}) = 0, {detour}, {case})"


def _fits(variable: Variable, kind: Kind) -> bool:
    if variable.type == "number" or variable.source in NUMBER_KINDS:
        return kind in (*NUMBER_KINDS, "text")
    return kind == variable.source


def _case(variable: Variable, outputs: Sequence[Value], kind: Kind) -> str:
    if _fits(variable, kind):
        return expression(variable, outputs, SPARK, kind)
    return SPARK.literal(outputs[variable.slots.missing])


def _refuse_misfits(frame: Any, variables: Sequence[Variable], kinds: Mapping[str, Kind]) -> None:
    """A column of another type is fine only if it holds nothing, as in a tiny batch."""
    odd = [v for v in variables if not _fits(v, kinds[v.name]) and kinds[v.name] != "empty"]
    if not odd:
        return
    tests = [
        f"{SPARK.name(v.name)} IS NOT NULL"
        + (f" AND NOT isnan({SPARK.name(v.name)})" if family(kinds[v.name]) == "number" else "")
        for v in odd
    ]
    first_filled = f"array_position(array({', '.join(tests)}), true) AS place"
    found = (
        [[1]] if frame.isStreaming else frame.selectExpr(first_filled).where("place > 0").take(1)
    )
    if found:
        variable = odd[found[0][0] - 1]
        wanted = "number" if variable.type == "number" else variable.source
        raise InputError(misfit(variable.name, kinds[variable.name], wanted))
