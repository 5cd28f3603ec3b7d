"""Shape the CASE expressions of many variables so that the JVM runs them quickly.

Spark generates Java for each expression. With a few dozen CASEs in one method, the JVM refuses to
compile it; with thousands of methods, it never gets round to them. Either way they are interpreted.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from woe_spark.formats.dialects import SPARK, Spark, spark_dialect
from woe_spark.formats.sql import expression
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.bins.matching import has_long_codes
from woe_spark.kernel.columns.values import Kind, Value, family

_FUSED_VARIABLES = 8
_LEAST_IN_A_LOOP = 8
_HOLE = "\0"


class Case(NamedTuple):
    """A column to turn into `outputs[slot]`. A `kind` of None means that it holds only nulls."""

    variable: Variable
    outputs: Sequence[Value]
    kind: Kind | None


class Projection(NamedTuple):
    """`expressions` give each case's value on `frame`, which has gained the `helpers` columns."""

    frame: Any
    expressions: list[str]
    helpers: list[str]


def project(frame: Any, cases: Sequence[Case], helper_name: str) -> Projection:
    expressions: dict[int, str] = {}
    loops: dict[str, str] = {}
    if len(cases) > _most_without_loops(frame.sparkSession):
        for places, loop in _loops(cases):
            name = f"{helper_name}_{len(loops)}"
            loops[name] = loop
            expressions |= {place: f"{name}[{index}]" for index, place in enumerate(places)}
    dialect = spark_dialect(case.variable for case in cases)
    every = [expressions.get(place) or _alone(case, dialect) for place, case in enumerate(cases)]
    if loops:
        frame = frame.selectExpr("*", *(f"{loop} AS {name}" for name, loop in loops.items()))
    elif len(cases) > _FUSED_VARIABLES:
        every[-1] = _unfused(every[-1], cases[-1])
    return Projection(frame, every, list(loops))


def _most_without_loops(spark: Any) -> int:
    """Spark 4.3 compiles the body of a loop. Earlier, a loop wins only on far wider tables."""
    return 400 if tuple(map(int, spark.version.split(".")[:2])) >= (4, 3) else 1500


def _alone(case: Case, dialect: Spark) -> str:
    if case.kind is None:
        return SPARK.literal(case.outputs[case.variable.slots.missing])
    return expression(case.variable, case.outputs, dialect, case.kind)


def _unfused(sql: str, case: Case) -> str:
    """The same value, but for one row in billions by way of a function that Spark cannot compile.

    A projection with a zip_with in it is generated as many small methods, not as one large one.
    """
    detour = f"zip_with(array({sql}), array(0), (a, b) -> a)[0]"
    never_null = f"coalesce({detour}, {SPARK.literal(case.outputs[0])})"
    return f"IF(hash({SPARK.name(case.variable.column)}) = 0, {never_null}, {sql})"


class _Template(Spark):
    """Writes a variable's CASE on `x`, with a hole for each constant, and keeps the constants."""

    most_map_keys = 128  # a longer search still costs less than code outside a loop

    def __init__(self) -> None:
        self.constants: list[str] = []

    def name(self, name: str) -> str:
        return "x"

    def number(self, value: float) -> str:
        return self._hole(SPARK.number(value))

    def literal(self, value: Value) -> str:
        return self._hole(SPARK.literal(value))

    def table_of(self, results: Mapping[Value, Value]) -> str:
        return self._hole(SPARK.table_of(results))

    def _hole(self, constant: str) -> str:
        self.constants.append(constant)
        return f"{_HOLE}{len(self.constants) - 1}{_HOLE}"


def _loops(cases: Sequence[Case]) -> list[tuple[list[int], str]]:
    """One loop for each set of cases that differ only in their constants, and which they are."""
    alike: dict[tuple[str, Kind], dict[int, list[str]]] = {}
    for place, (variable, outputs, kind) in enumerate(cases):
        # Text that must be parsed or refused has its column's name in it, for the error.
        is_plain = kind and family(kind) == family(variable.source) and variable.unseen != "error"
        parsed = variable.type == "number" and kind == "text"
        # In a loop numbers are doubles, which cannot tell long codes apart.
        is_plain = is_plain and not has_long_codes(variable.slots.of_value)
        if (
            kind
            and is_plain
            and not parsed
            and len(variable.slots.of_value) <= _Template.most_map_keys
        ):
            template = _Template()
            body = expression(variable, outputs, template, kind)
            alike.setdefault((body, family(kind)), {})[place] = template.constants

    def loop(body: str, kind: Kind, members: dict[int, list[str]]) -> str:
        fills = [
            column[0] if len(set(column)) == 1 else f"array({', '.join(column)})[i]"
            for column in zip(*members.values())
        ]
        parts = body.split(_HOLE)
        parts[1::2] = [fills[int(number)] for number in parts[1::2]]
        cast = {"number": SPARK.cast, "text": SPARK.exact_text, "boolean": str}[kind]
        columns = (cast(SPARK.name(cases[place].variable.column)) for place in members)
        return f"transform(array({', '.join(columns)}), (x, i) -> {''.join(parts)})"

    return [
        (list(members), loop(*key, members))
        for key, members in alike.items()
        if len(members) >= _LEAST_IN_A_LOOP
    ]
