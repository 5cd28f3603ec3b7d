"""Put values in slots with SQL, for Spark and for export. `assign` is its twin."""

import math
from collections import Counter
from collections.abc import Collection, Sequence

from woe_spark.formats.dialects import DIALECTS, Dialect, spark_dialect
from woe_spark.formats.score_sql import score_expressions
from woe_spark.kernel.bins.frozen import ENCODINGS, Variable
from woe_spark.kernel.bins.matching import (
    code_slots,
    has_long_codes,
    match_categories,
    unseen_message,
)
from woe_spark.kernel.bins.points import Scoring, slot_outputs
from woe_spark.kernel.columns.numerals import MISSING_NUMBERS
from woe_spark.kernel.columns.values import Kind, Value
from woe_spark.kernel.errors import InputError, refuse, unknown

_NEW_LINE = "\n    "


def output_names(
    variables: Sequence[Variable], encode: str | Scoring, kept: Collection[str]
) -> list[str]:
    """The columns that a transform adds. Case is ignored in a clash, as SQL engines ignore it."""
    if isinstance(encode, Scoring):
        names = encode.schema.names
    elif encode in ENCODINGS:
        names = [f"{variable.name}_{encode}" for variable in variables]
    else:
        raise InputError(unknown("encoding", str(encode), ENCODINGS))
    taken = {name.lower() for name in kept}
    refuse(
        [
            f"column {name!r} already exists; rename it or leave it out of keep"
            for name in names
            if name.lower() in taken
        ]
    )
    return names


def query(
    variables: Sequence[Variable],
    dialect_name: str,
    table: str,
    encode: str | Scoring,
    keep: list[str] | None,
) -> str:
    """A SELECT that does what `transform` does, for columns of the types met in training."""
    if dialect_name not in DIALECTS:
        raise InputError(unknown("dialect", dialect_name, DIALECTS))
    if not all(table.split(".")):
        raise InputError(f"table should be a name such as loans or risk.loans, not {table!r}")
    dialect = spark_dialect(variables) if dialect_name == "spark" else DIALECTS[dialect_name]
    names = output_names(variables, encode, [v.name for v in variables] if keep is None else keep)
    if dialect_name != "postgres":
        twins = [name for name, n in Counter(map(str.lower, names)).items() if n > 1]
        refuse([f"{dialect_name} ignores case, so two columns would be {name!r}" for name in twins])
    # With all columns kept, the table has at least the variables.
    width = len(names) + len(variables if keep is None else keep)
    if width > dialect.most_columns:
        raise InputError(
            f"{dialect_name} allows {dialect.most_columns:,} columns in a query, and this one needs "
            f"{width:,}; name fewer in keep, or select fewer variables"
        )
    columns = ["*"] if keep is None else [dialect.name(name) for name in keep]
    cases = []
    for variable, outputs in zip(variables, slot_outputs(variables, encode)):
        kind: Kind = "integer" if has_long_codes(variable.slots.of_value) else variable.source
        cases.append(expression(variable, outputs, dialect, kind, _NEW_LINE))
    if isinstance(encode, Scoring):
        cases = score_expressions(encode, cases, dialect, _NEW_LINE)
    columns += [f"{case} AS {dialect.name(name)}" for case, name in zip(cases, names)]
    source = ".".join(map(dialect.name, table.split(".")))
    return "SELECT\n  " + ",\n  ".join(columns) + f"\nFROM {source}\n"


def expression(
    variable: Variable, outputs: Sequence[Value], dialect: Dialect, kind: Kind, gap: str = " "
) -> str:
    """A CASE that gives `outputs[slot]` for a column of this `kind`."""
    cases = _number_cases if variable.type == "number" else _category_cases
    return f"CASE{gap}{cases(variable, outputs, dialect, kind, gap)} END"


def _as_double(variable: Variable, dialect: Dialect, kind: Kind) -> str:
    column = dialect.name(variable.column)
    complaint = f"column {variable.name!r} holds a value that is not a number: "
    if kind != "text":
        return dialect.cast(column) if kind == "boolean" else dialect.widen(column, complaint)
    clean = f"lower({dialect.trimmed(column)})"
    blanks = ", ".join(map(dialect.text, (*MISSING_NUMBERS, *variable.blanks)))
    number = dialect.parse(clean, variable.decimal, complaint)
    return f"CASE WHEN {clean} NOT IN ({blanks}) THEN {number} END"


def _number_cases(
    variable: Variable, outputs: Sequence[Value], dialect: Dialect, kind: Kind, gap: str
) -> str:
    """Only null and NaN fail every test: the last one lets infinity through."""
    value, slots = _as_double(variable, dialect, kind), variable.slots
    tests = [("=", code, slot) for code, slot in code_slots(variable, kind).items()]
    tests += [
        ("<" if variable.closed == "left" else "<=", cut, slot)
        for cut, slot in zip(slots.cuts, slots.intervals)
        if outputs[slot] != outputs[slot + 1]
    ]
    whens = (
        f"WHEN {value} {sign} {dialect.number(bound)} THEN {dialect.literal(outputs[slot])}"
        for sign, bound, slot in [*tests, ("<=", math.inf, slots.intervals[-1])]
    )
    return gap.join([*whens, f"ELSE {dialect.literal(outputs[slots.missing])}"])


def _category_cases(
    variable: Variable, outputs: Sequence[Value], dialect: Dialect, kind: Kind, gap: str
) -> str:
    match = match_categories(variable, kind)
    column = value = dialect.name(variable.column)
    is_missing, missing = f"{column} IS NULL", dialect.literal(outputs[variable.slots.missing])
    if match.reading == "double":
        # Adding zero turns -0.0 into 0.0, which a hashed IN tells apart.
        value = f"({_as_double(variable, dialect, kind)} + {dialect.number(0.0)})"
        is_missing = f"{value} IS NULL OR {value} > {dialect.number(math.inf)}"
    elif match.reading == "text":
        value = dialect.exact_text(dialect.trimmed(column))
    if match.complaint or variable.unseen == "error":
        otherwise = dialect.fail(
            match.complaint or unseen_message(variable.name), column, outputs[0]
        )
    else:
        otherwise = dialect.literal(outputs[variable.slots.unseen or 0])
    if match.blanks:
        is_blank = f"lower({value}) IN ({', '.join(map(dialect.text, match.blanks))})"
        otherwise = f"CASE WHEN {is_blank} THEN {missing} ELSE {otherwise} END"
    branches = [f"WHEN {is_missing} THEN {missing}"]
    padded = {text: outputs[slot] for text, slot in match.padded.items()}
    branches += dialect.branches(dialect.exact_text(column), padded)
    known = {category: outputs[slot] for category, slot in match.slots.items()}
    if match.reading == "text":
        branches += dialect.shortcuts(dialect.exact_text(column), known)
    return gap.join([*branches, dialect.lookup(value, known, otherwise, gap)])
