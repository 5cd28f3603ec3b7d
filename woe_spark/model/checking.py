"""The sign-off list. The summary's notes and the report's warnings are made from it too."""

import copy
from collections.abc import Iterator
from typing import Any

import pandas as pd

from woe_spark.kernel.bins.frozen import Variable
from woe_spark.methods.checks import Finding, Judge
from woe_spark.model.state import ModelState
from woe_spark.model.tables import ivs_of
from woe_spark.reporting.checks import CHECKS, SEVERITIES


def findings_of(state: ModelState) -> dict[str, list[Finding]]:
    """By variable, the most severe first."""
    found, first_with = {}, dict[str, str]()
    for variable, iv in zip(state.variables, ivs_of(state.variables)):
        own = [*Judge(variable, state.target.bad_classes, iv).findings(), *_noted(variable)]
        if variable.fingerprint and not any(finding.check == "constant" for finding in own):
            first = first_with.setdefault(variable.fingerprint, variable.name)
            if first != variable.name:
                own.append(Finding("duplicate", f"it has the same counts as {first!r}"))
        found[variable.name] = sorted(own, key=lambda f: SEVERITIES.index(CHECKS[f.check].severity))
    return found


def checks_table(state: ModelState) -> pd.DataFrame:
    rows = [
        (name, finding.check, CHECKS[finding.check].severity, finding.message, finding.fix())
        for name, findings in findings_of(state).items()
        for finding in findings
    ]
    rows.sort(key=lambda row: SEVERITIES.index(row[2]))
    return pd.DataFrame(rows, columns=["variable", "check", "severity", "message", "fix"])


def _noted(variable: Variable) -> Iterator[Finding]:
    def giving(fix: Any) -> Any:
        return lambda: copy.deepcopy(fix)

    return (Finding(note.code, note.text, giving(note.fix)) for note in variable.notes)
