"""How each SQL engine writes names, values and errors. Users' text always stays text."""

import math
from collections.abc import Mapping
from decimal import Decimal

from woe_spark.bins.values import NUMBER_PATTERN, Value
from woe_spark.errors import InputError


class Dialect:
    """Standard SQL, as DuckDB has it. In all four engines NaN is null or above infinity."""

    double_type = "DOUBLE"
    text_type = "VARCHAR"

    def name(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def text(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def number(self, value: float) -> str:
        return f"CAST('{value!r}' AS {self.double_type})"

    def literal(self, value: Value) -> str:
        if isinstance(value, str):
            return self.text(value)
        return self.number(value) if isinstance(value, float) else str(value).upper()

    def exact_text(self, column: str) -> str:
        """A text column that compares letter for letter, whatever its collation."""
        return f'CAST({column} AS {self.text_type}) COLLATE "C"'

    def widen(self, column: str, complaint: str) -> str:
        """A numeric column as a double. Anything else raises."""
        return f"CAST({column} AS {self.double_type})"

    def parse(self, text: str, complaint: str) -> str:
        """Trimmed, lower-case text as a double. Anything else raises."""
        return self.widen(text, complaint)

    def fail(self, message: str, column: str, like: Value) -> str:
        """An expression of the type of `like` that raises `message` and the column's value."""
        return f"error({self._message(message, column)})"

    def lookup(self, value: str, results: Mapping[Value, Value], otherwise: str, gap: str) -> str:
        """The end of a CASE: the branches that give `results[value]`, or else `otherwise`."""
        members: dict[str, list[str]] = {}
        for key, result in results.items():
            members.setdefault(self.literal(result), []).append(self.literal(key))
        whens = (
            f"WHEN {value} IN ({', '.join(keys)}) THEN {result}" for result, keys in members.items()
        )
        return gap.join([*whens, f"ELSE {otherwise}"])

    def _message(self, message: str, column: str) -> str:
        return f"{self.text(message)} || CAST({column} AS {self.text_type})"


class Spark(Dialect):
    text_type = "STRING"
    most_map_keys = 32

    def name(self, name: str) -> str:
        # Spark replaces ${...} even between backticks: let it remove one that splits ours.
        return "`" + name.replace("`", "``").replace("${", "$${woe_spark.nothing}{") + "`"

    def text(self, text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("$", "\\u0024") + "'"

    def number(self, value: float) -> str:
        if math.isinf(value):
            return f"DOUBLE('{value!r}')"
        return f"{value!r}D"

    def exact_text(self, column: str) -> str:
        return f"STRING({column})"

    def widen(self, column: str, complaint: str) -> str:
        # Beside a double, Spark widens any number by itself. A cast would only slow the planning.
        return column

    def lookup(self, value: str, results: Mapping[Value, Value], otherwise: str, gap: str) -> str:
        # A map is searched from its start, but in far less generated code than a short IN list.
        if not 0 < len(results) <= self.most_map_keys:
            return super().lookup(value, results, otherwise, gap)
        return f"ELSE coalesce(try_element_at({self.table_of(results)}, {value}), {otherwise})"

    def table_of(self, results: Mapping[Value, Value]) -> str:
        return f"map({', '.join(self.literal(part) for pair in results.items() for part in pair)})"

    def parse(self, text: str, complaint: str) -> str:
        # Spark's own cast gives null for junk, or reads "1d" as 1.
        is_number = f"{text} RLIKE {self.text(NUMBER_PATTERN)}"
        return f"IF({is_number}, DOUBLE({text}), {self.fail(complaint, text, 0.0)})"

    def fail(self, message: str, column: str, like: Value) -> str:
        return f"raise_error({self._message(RAISED + message, column)})"


class Postgres(Dialect):
    double_type = "DOUBLE PRECISION"

    def name(self, name: str) -> str:
        if len(name.encode()) > 63:
            raise InputError(f"PostgreSQL would cut the name {name!r} short at 63 bytes")
        return super().name(name)

    def text(self, text: str) -> str:
        # An E string means the same whatever standard_conforming_strings is.
        return (
            "E" + super().text(text.replace("\\", "\\\\")) if "\\" in text else super().text(text)
        )

    def fail(self, message: str, column: str, like: Value) -> str:
        # Plain SQL cannot raise, but a failed cast prints its input.
        failed = f"CAST({self._message(message, column)} AS INTEGER)"
        return f"CAST({failed} AS VARCHAR)" if isinstance(like, str) else failed


class Sqlite(Dialect):
    double_type = "REAL"
    text_type = "TEXT"

    def name(self, name: str) -> str:
        # SQLite reads a double-quoted name that is no column as text.
        return "`" + name.replace("`", "``") + "`"

    def number(self, value: float) -> str:
        """As exact arithmetic, because SQLite can misread the last bit of a decimal literal."""
        if math.isinf(value):
            return "9e999" if value > 0 else "-9e999"
        if value.is_integer() and abs(value) < 2**53:
            return f"{int(value)}.0"
        places = -int(Decimal(repr(value)).as_tuple().exponent)
        digits = int(Decimal(repr(value)).scaleb(places))
        if 0 < places <= 18 and abs(digits) < 2**53:
            return f"({digits}.0 / {10**places})"
        fraction, power = math.frexp(value)
        steps, rest = divmod(abs(power - 53), 62)
        scaling = "".join(f" {'*' if power > 53 else '/'} {2**n}" for n in [62] * steps + [rest])
        return f"(CAST({int(fraction * 2**53)} AS REAL){scaling} /* {value!r} */)"

    def exact_text(self, column: str) -> str:
        return f"{column} COLLATE BINARY"

    def widen(self, column: str, complaint: str) -> str:
        # CAST reads junk as 0. The comparison holds only for a well-formed number.
        junk = f"CAST({column} AS NUMERIC) <> {column}"
        return f"IIF({junk}, {self.fail(complaint, column, 0.0)}, CAST({column} AS REAL))"

    def fail(self, message: str, column: str, like: Value) -> str:
        # Plain SQL cannot raise, but a bad JSON path is printed.
        return f"json_extract('{{}}', {self._message(message, column)})"


RAISED = "woe_spark: "
SPARK = Spark()
DIALECTS = {"spark": SPARK, "duckdb": Dialect(), "postgres": Postgres(), "sqlite": Sqlite()}
