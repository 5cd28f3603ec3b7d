"""How each SQL engine writes names, values and errors. Users' text always stays text."""

import math
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.columns.numerals import grouping_mark, number_pattern, replacements
from woe_spark.kernel.columns.values import PADDING, Value
from woe_spark.kernel.errors import RAISED, SHOWN_LETTERS, InputError


class Dialect:
    """What the engines share. In all four, NaN is null or above infinity."""

    double_type = "DOUBLE"
    text_type = "VARCHAR"
    most_columns = math.inf
    greatest = "greatest"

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

    def trimmed(self, column: str) -> str:
        return f"trim(CAST({column} AS {self.text_type}), {self.padding})"

    @property
    def padding(self) -> str:
        # By number, because an editor may turn a tab or a no-break space into a space.
        return "' ' || chr(9) || chr(160)"

    def cast(self, value: str) -> str:
        return f"CAST({value} AS {self.double_type})"

    def widen(self, column: str, complaint: str) -> str:
        """A numeric column as a double. Anything else raises."""
        return self.cast(column)

    def parse(self, text: str, decimal: str | None, complaint: str) -> str:
        """Trimmed, lower-case text as a double. Anything else raises."""
        # An engine's own cast may give null for junk, or read "1d" or "1_0" as a number.
        number = self.cast(self._plain(text, decimal) if decimal else text)
        is_number, failure = self.is_number(text, decimal), self.fail(complaint, text, 0.0)
        return f"CASE WHEN {is_number} THEN {number} ELSE {failure} END"

    def is_number(self, text: str, decimal: str | None) -> str:
        return f"{text} ~ {self.text(number_pattern(decimal))}"

    def translate(self, text: str, changes: Mapping[str, str]) -> str:
        """Replace single characters with one other, or with nothing."""
        old = sorted(changes, key=lambda letter: not changes[letter])
        new = "".join(changes[letter] for letter in old)
        return f"translate({text}, {self.text(''.join(old))}, {self.text(new)})"

    def _plain(self, text: str, decimal: str) -> str:
        changes = replacements(decimal)
        percent = changes.pop("%")
        plain = f"replace({self.translate(text, changes)}, '%', '{percent}')"
        return f"CASE WHEN {text} LIKE '%-' THEN '-' || replace({plain}, '-', '') ELSE {plain} END"

    def fail(self, message: str, column: str, like: Value) -> str:
        """An expression of the type of `like` that raises `message` and the column's value."""
        return f"error({self._message(message, column)})"

    def lookup(self, value: str, results: Mapping[Value, Value], otherwise: str, gap: str) -> str:
        """The end of a CASE: the branches that give `results[value]`, or else `otherwise`."""
        return gap.join([*self.branches(value, results), f"ELSE {otherwise}"])

    def shortcuts(self, text: str, results: Mapping[Value, Value]) -> list[str]:
        """Branches to put before a lookup, that answer sooner for text with no padding."""
        return []

    def branches(self, value: str, results: Mapping[Value, Value]) -> list[str]:
        members: dict[str, list[str]] = {}
        for key, result in results.items():
            members.setdefault(self.literal(result), []).append(self.literal(key))
        return [
            f"WHEN {value} IN ({', '.join(keys)}) THEN {result}" for result, keys in members.items()
        ]

    def nth_highest(self, values: Sequence[str], rank: int, gap: str) -> str:
        """`rank` counts from 0."""
        rows = f",{gap}".join(f"({value})" for value in values)
        return f"(SELECT * FROM (VALUES {rows}) AS ranked ORDER BY 1 DESC LIMIT 1 OFFSET {rank})"

    def pick(self, number: str, texts: Sequence[str]) -> str:
        """The text of this number, counted from 1; null for 0."""
        whens = (f"WHEN {index} THEN {self.text(text)}" for index, text in enumerate(texts, 1))
        return f"CASE {number} {' '.join(whens)} END"

    def _message(self, message: str, column: str) -> str:
        value = f"substr(CAST({column} AS {self.text_type}), 1, {SHOWN_LETTERS})"
        return f"{self.text(message)} || {value}"


class DuckDB(Dialect):
    def nth_highest(self, values: Sequence[str], rank: int, gap: str) -> str:
        return f"list_reverse_sort([{f',{gap}'.join(values)}])[{rank + 1}]"

    def pick(self, number: str, texts: Sequence[str]) -> str:
        # Its CASE would work out `number` again for each text, as Spark's would.
        return f"[{', '.join(map(self.text, texts))}][{number}]"

    def widen(self, column: str, complaint: str) -> str:
        # Its cast of a wide decimal can miss the nearest double. The type is known when planning.
        by_text = self.cast(f"CAST({column} AS VARCHAR)")
        return f"IF(typeof({column}) LIKE 'DECIMAL%', {by_text}, {self.cast(column)})"


class Spark(Dialect):
    text_type = "STRING"
    most_map_keys = 32

    def name(self, name: str) -> str:
        # Spark replaces ${...} even between backticks: let it remove one that splits ours.
        return "`" + name.replace("`", "``").replace("${", "$${woe_spark.nothing}{") + "`"

    def text(self, text: str) -> str:
        # With no escapes, whose meaning depends on a setting; and no ${, which Spark replaces.
        pieces = re.split(r"(['\\]|\$(?=\{))", text)
        parts = [f"chr({ord(p)})" if i % 2 else f"'{p}'" for i, p in enumerate(pieces) if p]
        return f"concat({', '.join(parts)})" if len(pieces) > 1 else f"'{text}'"

    def number(self, value: float) -> str:
        if math.isinf(value):
            return f"DOUBLE('{value!r}')"
        return f"{value!r}D"

    def exact_text(self, column: str) -> str:
        return f"STRING({column})"

    def trimmed(self, column: str) -> str:
        # btrim takes several times as long as trim, so only odd text pays for it.
        text = self.exact_text(column)
        is_odd = " OR ".join(f"contains({text}, chr({ord(space)}))" for space in PADDING[1:])
        return f"IF({is_odd}, btrim({text}, {self.padding}), trim({text}))"

    def cast(self, value: str) -> str:
        return f"DOUBLE({value})"

    def widen(self, column: str, complaint: str) -> str:
        # Beside a double, Spark widens any number by itself. A cast would only slow the planning.
        return column

    def lookup(self, value: str, results: Mapping[Value, Value], otherwise: str, gap: str) -> str:
        # The keys of a map must be of the column's own type, which for long codes is not known.
        if any(type(key) is int for key in results):
            return super().lookup(value, results, otherwise, gap)
        # A map is searched from its start, but in far less generated code than a short IN list.
        if not 0 < len(results) <= self.most_map_keys:
            return super().lookup(value, results, otherwise, gap)
        return f"ELSE coalesce(try_element_at({self.table_of(results)}, {value}), {otherwise})"

    def shortcuts(self, text: str, results: Mapping[Value, Value]) -> list[str]:
        # Spark would trim again for each IN list.
        return self.branches(text, results) if len(results) > self.most_map_keys else []

    def nth_highest(self, values: Sequence[str], rank: int, gap: str) -> str:
        return f"sort_array(array({f',{gap}'.join(values)}), false)[{rank}]"

    def pick(self, number: str, texts: Sequence[str]) -> str:
        return f"array(NULL, {', '.join(map(self.text, texts))})[{number}]"

    def table_of(self, results: Mapping[Value, Value]) -> str:
        return f"map({', '.join(self.literal(part) for pair in results.items() for part in pair)})"

    def is_number(self, text: str, decimal: str | None) -> str:
        return f"{text} RLIKE {self.text(number_pattern(decimal))}"

    def fail(self, message: str, column: str, like: Value) -> str:
        return f"raise_error({self._message(RAISED + message, column)})"


class CompactSpark(Spark):
    """For models with so many categories that their literals would fill a small driver's heap.

    Its lookups take several times as long for each row.
    """

    def lookup(self, value: str, results: Mapping[Value, Value], otherwise: str, gap: str) -> str:
        # Java and Python spell a fraction differently, so only text and whole numbers are hashed.
        if len(results) <= self.most_map_keys or any(
            isinstance(key, float) and not (key.is_integer() and abs(key) < 2**53)
            for key in results
        ):
            return super().lookup(value, results, otherwise, gap)
        return f"ELSE coalesce({self._hashed(value, results)}, {otherwise})"

    def shortcuts(self, text: str, results: Mapping[Value, Value]) -> list[str]:
        return []

    def _hashed(self, value: str, results: Mapping[Value, Value]) -> str:
        """A hash table in one string.

        A bucket reads `,KEY:PLACE,KEY:PLACE`, with its keys in hexadecimal.
        """
        places: dict[Value, int] = {}
        buckets = [""] * (len(results) // 8)
        for key, result in results.items():
            spelt = str(int(key) if isinstance(key, float) else key).encode()
            place = places.setdefault(result, len(places) + 1)
            buckets[zlib.crc32(spelt) % len(buckets)] += f",{spelt.hex().upper()}:{place}"
        if isinstance(key, float):
            value = f"IF({value} % 1 = 0, try_cast({value} AS BIGINT), NULL)"
        key = f"BINARY(STRING({value}))"
        bucket = f"split('{';'.join(buckets)}', ';')[INT(crc32({key}) % {len(buckets)})]"
        rest = f"split_part({bucket}, concat(',', hex({key}), ':'), 2)"
        place_found = f"try_cast(substring_index({rest}, ',', 1) AS INT)"
        return f"try_element_at(array({', '.join(map(self.literal, places))}), {place_found})"


class Postgres(Dialect):
    double_type = "DOUBLE PRECISION"
    most_columns = 1664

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
    most_columns = 2000
    greatest = "max"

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

    def trimmed(self, column: str) -> str:
        return f"trim({column}, char(32, 9, 160))"

    def is_number(self, text: str, decimal: str | None) -> str:
        """SQLite has no regular expressions. The comparison holds only for a well-formed number."""
        plain = self._plain(text, decimal) if decimal else text
        tests = [f"CAST({plain} AS NUMERIC) = {plain}"]
        if decimal:
            mark = grouping_mark(decimal)
            short = ["[^0-9]", "[0-9][^0-9]", f"[0-9][0-9][^0-9{mark}]"]
            misplaced = [f"*{mark}{group}*" for group in (*short, "[0-9]" * 4)]
            misplaced += [f"*{decimal}*{mark}*", f"0*{mark}*"]
            tests += [f"{text} || ' ' NOT GLOB '{pattern}'" for pattern in misplaced]
        return " AND ".join(tests)

    def translate(self, text: str, changes: Mapping[str, str]) -> str:
        for old, new in changes.items():
            text = f"replace({text}, {self.text(old)}, {self.text(new)})"
        return text

    def widen(self, column: str, complaint: str) -> str:
        # CAST reads junk as 0. The comparison holds only for a well-formed number.
        junk = f"CAST({column} AS NUMERIC) <> {column}"
        return f"IIF({junk}, {self.fail(complaint, column, 0.0)}, CAST({column} AS REAL))"

    def fail(self, message: str, column: str, like: Value) -> str:
        # Plain SQL cannot raise, but a bad JSON path is printed.
        return f"json_extract('{{}}', {self._message(message, column)})"


SPARK = Spark()
DIALECTS = {"spark": SPARK, "duckdb": DuckDB(), "postgres": Postgres(), "sqlite": Sqlite()}
_MOST_LITERALS = 30_000


def spark_dialect(variables: Iterable[Variable]) -> Spark:
    literals = sum(len(variable.slots.of_value) for variable in variables)
    return CompactSpark() if literals > _MOST_LITERALS else SPARK
