"""The card that `Model.scorecard` returns. It only delegates."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import pandas as pd

from woe_spark.config.parsing import as_names
from woe_spark.engines.choosing import PathLike, locate
from woe_spark.formats import pmml, sql
from woe_spark.formats.cases import case_rows
from woe_spark.kernel.bins.points import Scoring
from woe_spark.kernel.errors import InputError
from woe_spark.kernel.limits import MAX_REASONS
from woe_spark.model import new_rows
from woe_spark.model.card import tables
from woe_spark.model.card.applicant import ApplicantScorer
from woe_spark.model.card.evaluation import CardEvaluation
from woe_spark.model.card.saving import write_card
from woe_spark.model.card.score_tables import ScoreTables
from woe_spark.model.card.state import CardState
from woe_spark.reporting.card import write_card_report
from woe_spark.storage.output import Output
from woe_spark.storage.record import new_record

if TYPE_CHECKING:
    from woe_spark.model.model import Model

Names = str | Iterable[str] | None


class Scorecard:
    """Whole points for each bin. A row's score is exactly their sum, and higher is safer."""

    def __init__(self, state: CardState, model: "Model") -> None:
        self.state, self.model = state, model

    def __repr__(self) -> str:
        lowest, highest = self.state.scoring.possible[[0, -1]]
        return f"<Scorecard {self.hash[:12]}: {len(self.variables)} variables, scores {lowest} to {highest}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.state, self.model)

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()

    @property
    def variables(self) -> list[str]:
        """Those in the card, in its order."""
        return [term.variable for term in self.state.terms]

    @property
    def hash(self) -> str:
        """SHA-256 of the bins, the points and their scale, and the reasons."""
        return self.state.hash

    @property
    def development(self) -> ScoreTables:
        """`summary()`, `bands()` and `cutoffs()` on the rows that the card was built on. They flatter it."""
        return ScoreTables.of_development(self.state)

    def table(self) -> pd.DataFrame:
        """A row for each bin, with its points."""
        return tables.points_table(self.state).drop(columns="count")

    def coefficients(self) -> pd.DataFrame:
        """The regression of bad on the WOE, with the intercept first."""
        return tables.coefficients_table(self.state)

    def steps(self) -> pd.DataFrame:
        """What entered or left and why, and why each other variable stayed out."""
        return tables.steps_table(self.state)

    def score(
        self, data: Any, keep: Names = None, reasons: int = 0, *, spark: Any = None, **reading: Any
    ) -> Any:
        """The columns in `keep` (default: all), then `score`, `pd`, and `reason_1` onwards.

        A dict of one applicant's values gives a dict of those outputs.
        """
        if not isinstance(data, Mapping):
            return new_rows.transform(
                self.state.used, data, self.scoring(reasons), keep, spark, reading
            )
        if keep is not None or spark is not None or reading:
            raise InputError("one applicant's dict takes no option but reasons")
        return self._score_one(data, _checked(reasons))

    def evaluate(
        self,
        data: Any,
        by: str | None = None,
        *,
        labels: bool = True,
        spark: Any = None,
        **reading: Any,
    ) -> CardEvaluation:
        """Validate and monitor the score and its variables on new rows, in one scan."""
        rows = new_rows.open_to_evaluate(self.state.used, data, by, spark, reading)
        return CardEvaluation(self.state, self.model.evidence, rows, labels)

    def to_sql(self, dialect: str, table: str, keep: Names = None, reasons: int = 0) -> str:
        """A SELECT for `spark`, `duckdb`, `postgres` or `sqlite` that does what `score` does."""
        kept = None if keep is None else as_names(keep, ())
        query = sql.query(self.state.used.variables, dialect, table, self.scoring(reasons), kept)
        return f"-- woe_spark scorecard {self.hash}\n{query}"

    def to_pmml(self, reasons: int = 4) -> str:
        """A PMML 4.4 Scorecard, with the outputs of `score`."""
        return pmml.to_pmml(self.state.used.variables, self.scoring(reasons), self.hash)

    def cases(self, reasons: int = 4) -> pd.DataFrame:
        """Rows on and beside every cut and in every bin, with their right outputs."""
        return self.score(case_rows(self.state.used.variables), reasons=reasons).to_pandas(
            types_mapper=pd.ArrowDtype
        )

    def report(self, path: PathLike) -> None:
        """Write one offline `.html` file, or an `.xlsx` workbook."""
        write_card_report(tables.card_report(self.state), locate(path))

    def save(self, folder: PathLike, overwrite: bool = False) -> None:
        """Write the same folder as the scorecard job does."""
        record = new_record("scorecard")
        with Output(locate(folder), "scorecard", overwrite).staged(record) as staging:
            record |= write_card(self.state, self.model.evidence, staging)

    def scoring(self, reasons: int) -> Scoring:
        return replace(self.state.scoring, reasons=_checked(reasons))

    @cached_property
    def _score_one(self) -> ApplicantScorer:
        return ApplicantScorer(self.state)


def _checked(reasons: Any) -> int:
    if (
        isinstance(reasons, bool)
        or not isinstance(reasons, Integral)
        or not 0 <= int(reasons) <= MAX_REASONS
    ):
        raise InputError(
            f"reasons should be a whole number from 0 to {MAX_REASONS}, not {reasons!r}"
        )
    return int(reasons)
