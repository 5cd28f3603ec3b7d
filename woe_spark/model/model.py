"""The model that `fit` returns. It only delegates."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pandas as pd

from woe_spark.config.options import Limits
from woe_spark.config.parsing import as_names, parse
from woe_spark.engines.choosing import PathLike, locate
from woe_spark.fitting.counts import Counts
from woe_spark.formats import sql
from woe_spark.kernel.errors import InputError
from woe_spark.model import new_rows, revising, saving, selection
from woe_spark.model.card.building import build_card, card_options, open_passes
from woe_spark.model.card.scorecard import Scorecard
from woe_spark.model.checking import checks_table
from woe_spark.model.closer_look import fine_table, period_table
from woe_spark.model.correlation import correlation
from woe_spark.model.evaluation import Evaluation
from woe_spark.model.evidence import Evidence
from woe_spark.model.settings import settings_of
from woe_spark.model.state import ModelState
from woe_spark.model.training import report_data, training_summary, training_table
from woe_spark.reporting.notebook import summary_html
from woe_spark.reporting.writing import write_report
from woe_spark.storage.output import Output
from woe_spark.storage.record import new_record

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Names = str | Iterable[str] | None


class Model:
    """Frozen bins for each variable. `adjust` and `select` return new models."""

    def __init__(self, fitted: ModelState, evidence: Evidence) -> None:
        self.fitted, self.evidence = fitted, evidence

    def __repr__(self) -> str:
        size = f"{len(self.variables):,} variables, {self.fitted.rows['used']:,} rows"
        return f"<Model {self.hash[:12]}: {size}, target {self.fitted.target.column!r}>"

    def _repr_html_(self) -> str:
        return summary_html(repr(self).strip("<>"), self.summary())

    @property
    def variables(self) -> list[str]:
        """The variables that `transform` encodes."""
        return list(self.fitted.by_name)

    @property
    def skipped(self) -> dict[str, str]:
        """The columns that could not be binned, and why."""
        return dict(self.fitted.skipped)

    @property
    def dropped(self) -> dict[str, str]:
        """The variables that `select` dropped, and why."""
        return dict(self.fitted.dropped)

    @property
    def adjustments(self) -> list[dict[str, Any]]:
        """Each `adjust`: its variable, reason, options, author and time, and the IV and bins before and after."""
        return [dict(entry) for entry in self.fitted.adjustments]

    @property
    def hash(self) -> str:
        """SHA-256 of the content of `model.json`."""
        return self.fitted.hash

    @property
    def source(self) -> str:
        """Where the training rows came from."""
        return self.evidence.source

    @property
    def counts(self) -> Counts:
        """The counts that the model was fitted on, to pass to `ws.fit`."""
        if not self.evidence.counts:
            raise self.evidence.lacks("counts", "load the whole folder of its fit")
        return self.evidence.counts

    def table(
        self, variable: str | None = None, fine: bool = False, by_period: bool = False
    ) -> pd.DataFrame:
        """A row for each bin, of one variable or of all; or for each fine bin; or each period and bin."""
        state = self.fitted
        chosen = state.variables if variable is None else [state.variable(variable)]
        if fine and by_period:
            raise InputError("ask for fine or for by_period, not both")
        if by_period and not state.options.get("period"):
            raise InputError("this model has no periods; fit it with period")
        if fine or by_period:
            return (fine_table if fine else period_table)(state, self.counts, chosen)
        return training_table(state, chosen)

    def checks(self) -> pd.DataFrame:
        """The sign-off list: a row for each finding. `fix` has the options of `adjust` that clear it."""
        return checks_table(self.fitted)

    def settings(self) -> str:
        """A TOML settings file that gives these bins again, edits and overrides included."""
        return settings_of(self.fitted)

    def summary(self) -> pd.DataFrame:
        """A row for each variable, best IV first; then those dropped and skipped."""
        return training_summary(self.fitted)

    def transform(
        self,
        data: Any,
        encode: str = "woe",
        keep: Names = None,
        *,
        spark: Any = None,
        **reading: Any,
    ) -> Any:
        """The columns in `keep` (default: all), then each variable's `woe`, `bin` or `label`."""
        return new_rows.transform(self.fitted, data, encode, keep, spark, reading)

    def evaluate(
        self,
        data: Any,
        by: str | None = None,
        *,
        labels: bool = True,
        spark: Any = None,
        **reading: Any,
    ) -> Evaluation:
        """Count new rows on these bins, in one scan. `labels=False` ignores their target."""
        rows = new_rows.open_to_evaluate(self.fitted, data, by, spark, reading)
        return Evaluation(
            new_rows.count_rows(self.fitted, rows, labels), self.fitted, self.evidence
        )

    def explain(self, variable: str) -> pd.DataFrame:
        """Each pooling, merge or split that made a variable's bins, with its rule and score."""
        steps = self.evidence.steps([self.fitted.variable(variable).name])
        if steps is None:
            raise self.evidence.lacks("steps", "load the whole folder of its fit")
        return steps.drop(columns="variable")

    def adjust(
        self,
        variable: str,
        *,
        reason: str = "",
        author: str | None = None,
        data: Any = None,
        spark: Any = None,
        **options: Any,
    ) -> "Model":
        """Bin one variable again with other options, or make one edit to its bins.

        merge=[2, 3] joins bins. split=30 adds a cut, and split=["a"] takes categories out of theirs.
        shift={2: 35} moves the cut that ends bin 2. move={None: 3, -7: 5} puts missing, a code or a
        category in a bin. woe={6: -0.5} overrides a WOE, and needs a reason. `data` is needed only
        for what the counts cannot answer exactly.
        """
        reviser = revising.Reviser(self.fitted, self.evidence, data, spark)
        return Model(
            *revising.adjust(reviser, self.fitted.variable(variable), reason, author, options)
        )

    def restore(self, names: str | Iterable[str]) -> "Model":
        """Bring back what `select` dropped, with the bins that it had."""
        return Model(*selection.restore(self.fitted, self.evidence, names))

    def correlation(self, data: Any, *, spark: Any = None, **reading: Any) -> pd.DataFrame:
        """The correlation of each pair of WOE columns on these rows, in one scan."""
        return correlation(self.fitted, data, spark, reading)

    def select(
        self,
        *,
        min_iv: float | None = None,
        names: Names = None,
        max_psi: float | None = None,
        max_corr: float | None = None,
        data: Any = None,
        by: str | None = None,
        spark: Any = None,
        **reading: Any,
    ) -> "Model":
        """Keep the variables that pass every test given. `max_psi` and `max_corr` are measured on `data`."""
        limits = parse(Limits, {"min_iv": min_iv, "max_psi": max_psi, "max_corr": max_corr})
        selection.check_arguments(limits, data, by, reading)
        tests = [
            selection.not_named(self.fitted, names),
            selection.too_weak(self.fitted, limits.min_iv),
        ]
        if limits.max_psi is not None:
            evaluation = self.evaluate(data, by, labels=False, spark=spark, **reading)
            tests.append(selection.drifted(evaluation, limits.max_psi))
        state = selection.drop(self.fitted, *tests)
        if limits.max_corr is not None:
            # Last, so that a variable that fails another test takes none with it.
            matrix = correlation(state, data, spark, reading)
            state = selection.drop(state, selection.correlated(state, matrix, limits.max_corr))
        return Model(state, self.evidence)

    def scorecard(self, data: Any, *, spark: Any = None, **options: Any) -> Scorecard:
        """Select variables, fit a logistic regression on their WOE over all of `data`, and scale it to points.

        The options are points, odds, pdo, bad_rate, reason_base, stepwise, p_enter, p_stay, max_vif,
        max_variables, force, coefficients and variables; and those for reading.
        """
        settled, reading = card_options(options)
        passes = open_passes(self.fitted, settled, data, spark, reading)
        return Scorecard(build_card(self.fitted, settled, passes), self)

    def plot(self, variable: str) -> "Figure":
        """Volume bars with bad rate and WOE; for `tree`, the tree as well."""
        from woe_spark.reporting.plot import plot_variable

        chosen = self.fitted.variable(variable)
        steps = self.evidence.steps([chosen.name]) if chosen.method == "tree" else None
        return plot_variable(self.table(variable), steps)

    def report(self, path: PathLike) -> None:
        """Write one offline `.html` file, or an `.xlsx` workbook."""
        write_report(report_data(self.fitted, self.evidence), locate(path))

    def to_sql(self, dialect: str, table: str, encode: str = "woe", keep: Names = None) -> str:
        """A SELECT for `spark`, `duckdb`, `postgres` or `sqlite` that does what `transform` does."""
        kept = None if keep is None else as_names(keep, ())
        query = sql.query(self.fitted.variables, dialect, table, encode, kept)
        return f"-- woe_spark model {self.hash}\n{query}"

    def save(self, folder: PathLike, overwrite: bool = False) -> None:
        """Write the same folder as the fit job does."""
        record = new_record("save")
        with Output(locate(folder), "save", overwrite).staged(record) as staging:
            record |= saving.write_model(self.fitted, self.evidence, staging)
