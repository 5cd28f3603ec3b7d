"""A card on new rows: the score and each variable, from one scan."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from woe_spark.config.options import Limits
from woe_spark.config.parsing import parse
from woe_spark.engines.choosing import PathLike, locate
from woe_spark.kernel.aggregates.scores import CountScores
from woe_spark.kernel.limits import DEFAULT_MAX_PSI, DEFAULT_MAX_UNSEEN
from woe_spark.model import monitoring, new_rows
from woe_spark.model.card.score_tables import Sample, ScoreTables
from woe_spark.model.card.state import CardState
from woe_spark.model.card.tables import card_report, figures
from woe_spark.model.evaluation import Evaluation
from woe_spark.model.evidence import Evidence
from woe_spark.reporting.card import CardReport, Validation, write_card_report


class CardEvaluation(ScoreTables):
    """What `Scorecard.evaluate` returns. `variables` is the evaluation of the card's bins."""

    def __init__(
        self, state: CardState, evidence: Evidence, rows: new_rows.Opened, labels: bool
    ) -> None:
        scores = CountScores(rows.variables, state.scoring)
        counted = new_rows.count_rows(state.used, rows, labels, [scores])
        samples = Sample.each_of(counted.results[scores], counted.bad_classes, bool(counted.weight))
        super().__init__(state, samples, counted.segments if counted.by else None)
        self._state, self._counted = state, counted
        self.variables = Evaluation(counted, state.used, evidence)
        self.by, self.segments, self.rows = counted.by, counted.segments, counted.rows

    def __repr__(self) -> str:
        return f"<CardEvaluation: {self.rows['read']:,} rows>"

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def characteristics(self, overall: bool = False) -> pd.DataFrame:
        """Each variable's mean points, and their shift from training. The shifts add up to the score's."""
        overall, parts = overall or not self.by, []
        for term, variable in zip(self._state.terms, self._counted.variables):
            (folded,) = self._counted.fold([variable], self._state.model.sign, overall)
            trained = np.average(term.points, weights=[b.good + b.bad for b in variable.bins])
            points = folded.share.reshape(-1, len(term.points)) @ term.points
            segments = {} if overall else {"segment": pd.Series(np.array(self.segments, object))}
            columns = {"train_points": trained, "points": points, "shift": points - trained}
            parts.append(pd.DataFrame({"variable": term.variable, **segments, **columns}))
        return pd.concat(parts, ignore_index=True)

    def breaches(
        self, max_psi: float | None = DEFAULT_MAX_PSI, max_unseen: float | None = DEFAULT_MAX_UNSEEN
    ) -> list[monitoring.Breach]:
        """Those of the score, whose `variable` is "score", and then those of each variable."""
        limits, found = parse(Limits, {"max_psi": max_psi}), []
        for overall in (True, False) if self.by else (True,):
            found += monitoring.breaches(self.judged(overall).assign(variable="score"), limits)
        return found + self.variables.breaches(max_psi, max_unseen)

    def report(self, path: PathLike) -> None:
        """Write the card with these rows beside the development ones, as `.html` or `.xlsx`."""
        write_card_report(self.report_data(self.breaches()), locate(path))

    def report_data(self, breaches: Sequence[monitoring.Breach]) -> CardReport:
        drift = self.variables.summary(overall=True)[["variable", "psi", "unseen_share"]]
        validation = Validation(
            figures=figures(self, self._counted.source),
            by=self.by,
            summary=self.summary(),
            bands=self.bands(),
            characteristics=self.characteristics(overall=True).merge(drift, on="variable"),
            breaches=breaches,
        )
        return card_report(self._state, validation)
