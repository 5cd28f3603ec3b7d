"""What a model says of its training rows: the table, the summary, and the data of a report."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from woe_spark.kernel.bins.frozen import Variable
from woe_spark.methods.checks import Finding
from woe_spark.model.checking import findings_of
from woe_spark.model.closer_look import period_table
from woe_spark.model.evidence import Evidence
from woe_spark.model.state import ModelState
from woe_spark.model.tables import Tables
from woe_spark.reporting.content import ReportData, TestRows
from woe_spark.reporting.members import members_table


def training_table(state: ModelState, variables: Sequence[Variable]) -> pd.DataFrame:
    return pd.DataFrame(Tables.of_training(variables, state.target.classes, state.sign).table())


def training_summary(
    state: ModelState, findings: Mapping[str, list[Finding]] | None = None
) -> pd.DataFrame:
    variables, findings = state.variables, findings or findings_of(state)
    tables = Tables.of_training(variables, state.target.classes, state.sign)
    frame = pd.DataFrame(tables.summary(np.array([v.missing_share for v in variables])))
    frame["note"] = ["; ".join(finding.message for finding in findings[v.name]) for v in variables]
    frame = frame.sort_values("iv", ascending=False, kind="stable", ignore_index=True)
    left_out = [
        {"variable": name, "type": why, "bins": 0, "trend": "", "note": f"{why}: {reason}"}
        for why, reasons in (("dropped", state.dropped), ("skipped", state.skipped))
        for name, reason in reasons.items()
    ]
    return pd.concat([frame, pd.DataFrame(left_out)], ignore_index=True) if left_out else frame


def report_data(state: ModelState, evidence: Evidence, test: TestRows | None = None) -> ReportData:
    findings, period = findings_of(state), state.options.get("period")
    counts = evidence.counts if period else None
    return ReportData(
        source=evidence.source,
        hash=state.hash,
        target=state.target,
        weight=state.weight,
        woe_sign=state.woe_sign,
        rows=state.rows,
        labels=state.labels,
        options=state.options,
        methods={variable.name: variable.method for variable in state.variables},
        findings=findings,
        adjustments=state.adjustments,
        table=training_table(state, state.variables),
        members=members_table(state.variables),
        summary=training_summary(state, findings),
        periods=period_table(state, counts, state.variables) if counts else None,
        steps=evidence.steps(list(state.by_name)),
        test=test,
    )
