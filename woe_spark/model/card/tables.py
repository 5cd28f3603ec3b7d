"""A card's own tables, and its report."""

import numpy as np
import pandas as pd

from woe_spark.methods.regression import p_value
from woe_spark.methods.stepwise import Move
from woe_spark.model.card.building import exact_points
from woe_spark.model.card.score_tables import ScoreTables
from woe_spark.model.card.state import CardState
from woe_spark.model.checking import findings_of
from woe_spark.reporting.card import CardReport, Figures, Validation
from woe_spark.reporting.members import members_table


def points_table(state: CardState) -> pd.DataFrame:
    rows = [
        (term.variable, number, label, bin_.woe, points, term.reason, bin_.count)
        for term, variable in zip(state.terms, state.used.variables)
        for number, (label, bin_, points) in enumerate(
            zip(variable.labels, variable.bins, term.points), 1
        )
    ]
    return pd.DataFrame(
        rows, columns=["variable", "bin", "label", "woe", "points", "reason", "count"]
    )


def coefficients_table(state: CardState) -> pd.DataFrame:
    rows = [
        ("intercept", state.intercept, state.intercept_error, None),
        *(term[:4] for term in state.terms),
    ]
    frame = pd.DataFrame(rows, columns=["variable", "coefficient", "std_error", "vif"])
    frame = frame.astype({"std_error": float, "vif": float})
    frame.insert(3, "z", frame["coefficient"] / frame["std_error"])
    frame.insert(4, "p_value", frame["z"].map(p_value))
    is_wrong = (frame["coefficient"] * state.model.sign > 0) & (frame.index > 0)
    return frame.assign(note=np.where(is_wrong, "its sign contradicts its WOE", ""))


def steps_table(state: CardState) -> pd.DataFrame:
    frame = pd.DataFrame(state.moves, columns=Move._fields).astype({"p_value": float})
    frame.insert(
        0, "step", pd.Series(frame.index + 1, dtype="Int64").mask(frame["action"] == "stayed out")
    )
    return frame


def rounding_error(state: CardState) -> float:
    """The furthest that any score can be from the regression's own."""
    scoring, coefficients = state.scoring, [term.coefficient for term in state.terms]
    exact = exact_points(
        state.used.variables, state.intercept, coefficients, scoring.offset, scoring.factor
    )
    errors = [np.subtract(term.points, points) for term, points in zip(state.terms, exact)]
    return float(max(sum(map(max, errors)), -sum(map(min, errors))))


def figures(tables: ScoreTables, source: str) -> Figures:
    return Figures(
        source, tables.summary(overall=True), tables.bands(overall=True), tables.cutoffs()
    )


def card_report(state: CardState, validation: Validation | None = None) -> CardReport:
    findings = findings_of(state.used)
    return CardReport(
        target=state.model.target.column,
        hash=state.hash,
        model_hash=state.model.hash,
        scale=(state.points, state.odds, state.pdo),
        options={key: value for key, value in state.options.items() if key != "variables"},
        rounding_error=rounding_error(state),
        table=points_table(state),
        members=members_table(state.used.variables),
        coefficients=coefficients_table(state),
        steps=steps_table(state),
        findings=[
            (name, found.check, found.message) for name in findings for found in findings[name]
        ],
        development=figures(ScoreTables.of_development(state), state.development.source),
        validation=validation,
    )
