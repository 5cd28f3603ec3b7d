"""Find how a text column writes its numbers, from all of its values, as the CSV reader does."""

from dataclasses import dataclass

from woe_spark.kernel.aggregates.base import Batch, OfColumn
from woe_spark.kernel.aggregates.rows import Rows
from woe_spark.kernel.columns.numerals import CURRENCIES, ambiguous_mark
from woe_spark.kernel.columns.values import Column, encode, parse_numbers
from woe_spark.kernel.errors import InputError, listing, sample_of


@dataclass(frozen=True)
class Notation:
    """The first four are each a value that shows it, or empty."""

    needs_point: str
    needs_comma: str
    either: str  # such as 1,234, which is another number under each mark
    not_plain: str
    currencies: tuple[str, ...]

    def __add__(self, other: "Notation") -> "Notation":
        return Notation(
            max(self.needs_point, other.needs_point),
            max(self.needs_comma, other.needs_comma),
            max(self.either, other.either, key=_commas_first),
            max(self.not_plain, other.not_plain),
            tuple(sorted({*self.currencies, *other.currencies})),
        )

    def decimal(self, name: str, given: str | None, file_has_commas: bool) -> str | None:
        """The decimal mark to read the column with; None if its numbers are plain."""
        if len(self.currencies) > 1:
            raise InputError(f"column {name!r} mixes the currencies {listing(self.currencies)}")
        if self.needs_point and self.needs_comma:
            both = sample_of([self.needs_point, self.needs_comma])
            raise InputError(f"column {name!r} mixes decimal points and commas: {both}")
        if self.needs_comma:
            return ","
        if self.either and not self.needs_point:
            if given:
                return given
            if "," in self.either or file_has_commas:
                raise ambiguous_mark(name, self.either)
        if not self.needs_point and (given == "," or file_has_commas):
            return ","
        return "." if self.not_plain else None


class FindNotation(OfColumn[Notation]):
    def count(self, batch: Batch, rows: Rows, so_far: object) -> Notation:
        texts = encode(batch[self.column])[1]
        plain, point, comma = (parse_numbers(texts, mark)[0] for mark in (None, ".", ","))
        is_plain, has_point, has_comma = (values == values for values in (plain, point, comma))

        def having(chosen: Column) -> list[str]:
            return [texts[index] for index in chosen.nonzero()[0]]

        not_plain = having((has_point | has_comma) & ~is_plain)
        letters = "".join(not_plain)
        return Notation(
            max(having(has_point & ~has_comma), default=""),
            max(having(has_comma & ~has_point), default=""),
            max(having(has_point & has_comma & (point != comma)), default="", key=_commas_first),
            max(not_plain, default=""),
            tuple(sign for sign in CURRENCIES if sign in letters),
        )


def _commas_first(text: str) -> tuple[bool, str]:
    return "," in text, text
