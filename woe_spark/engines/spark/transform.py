"""Apply bins as one projection of native expressions."""

import json
from base64 import b64decode
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pyspark.sql import Observation, functions

from woe_spark.bins.dialects import SPARK
from woe_spark.bins.sql import output_names
from woe_spark.bins.values import NUMBER_KINDS, Kind, Value, family, misfit
from woe_spark.bins.variable import Variable
from woe_spark.engines.spark.projection import Case, project
from woe_spark.engines.spark.session import input_errors
from woe_spark.engines.spark.writing import write_parquet
from woe_spark.errors import InputError


def transform(
    frame: Any,
    variables: Sequence[Variable],
    kinds: Mapping[str, Kind],
    encode: str,
    keep: list[str] | None,
    watch: Callable[[Any], Any] = lambda frame: frame,
) -> Any:
    """`watch` sees the rows after any loops, so a wide table's input is carried no further."""
    names = output_names(variables, encode, frame.columns if keep is None else keep)
    _refuse_misfits(frame, variables, kinds)
    cases = [_case(variable, variable.outputs(encode), kinds) for variable in variables]
    frame, values, helpers = project(frame, cases, "_woe_spark_values")
    frame = watch(frame)
    kept = ["*"] if keep is None else map(SPARK.name, keep)
    frame = frame.selectExpr(
        *kept, *(f"{sql} AS {SPARK.name(name)}" for sql, name in zip(values, names))
    )
    return frame.drop(*helpers) if helpers and keep is None else frame


def write_counting_unseen(
    source: Any, variables: Sequence[Variable], encode: str, keep: list[str] | None, uri: str
) -> tuple[int, dict[str, int]]:
    """Write the transformed rows. The same pass counts them, and those in untrained slots."""
    kinds = {variable.name: source.kind(variable.name) for variable in variables}
    watched = [variable for variable in variables if any(variable.untrained)]
    cases = [_case(variable, list(map(int, variable.untrained)), kinds) for variable in watched]
    observation = Observation()

    def watch(frame: Any) -> Any:
        frame, flags, helpers = project(frame, cases, "_woe_spark_flags")
        return frame.observe(observation, *_totals(flags, compiled=not helpers)).drop(*helpers)

    with input_errors("transform the input"):
        write_parquet(transform(source.frame, variables, kinds, encode, keep, watch), uri)
    unseen = map(_read_total, json.loads(observation.get["totals"]))
    return observation.get["rows"], {v.name: total for v, total in zip(watched, unseen)}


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


def _fits(variable: Variable, kind: Kind) -> bool:
    if variable.type == "number" or variable.source in NUMBER_KINDS:
        return kind in (*NUMBER_KINDS, "text")
    return kind == variable.source


def _case(variable: Variable, outputs: Sequence[Value], kinds: Mapping[str, Kind]) -> Case:
    kind = kinds[variable.name]
    return Case(variable, outputs, kind if _fits(variable, kind) else None)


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
