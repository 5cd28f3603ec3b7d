"""A model's folder."""

import warnings
from typing import Any

from woe_spark.fitting.counts import COUNTS_FILE
from woe_spark.model.evidence import STEPS_FILE, Evidence, digest
from woe_spark.model.state import ModelState
from woe_spark.model.training import report_data
from woe_spark.reporting.writing import report_files
from woe_spark.storage.loading import Saved, read_saved
from woe_spark.storage.location import Location

MODEL_FILE = "model.json"


def write_model(
    state: ModelState, evidence: Evidence, folder: Location, report_name: str = "report.html"
) -> dict[str, Any]:
    """Fill a staged folder. Returns what its run record should say."""
    report = report_data(state, evidence)
    steps = (
        evidence.steps([v.name for v in state.every_variable]) if state.set_aside else report.steps
    )
    kept = evidence.files([*state.by_name, *state.dropped], steps)
    for file in evidence.gone:
        warnings.warn(f"{file} was gone when the model was loaded, so is not saved", stacklevel=3)
    for name, content in {MODEL_FILE: state.to_json().encode(), **kept}.items():
        (folder / name).write(content)
    for name, pieces in report_files(report, report_name).items():
        (folder / name).write(pieces)
    digests = {name: digest(content) for name, content in kept.items()}
    return {
        "source": evidence.source,
        "rows": state.rows,
        "model_hash": state.hash,
        "sha256": digests,
    }


def read_model(path: Location) -> tuple[ModelState, Evidence]:
    saved = read_saved(path, MODEL_FILE, [COUNTS_FILE, STEPS_FILE])
    state = ModelState.from_json(saved.content, saved.file)
    return state, evidence_in(saved, state)


def evidence_in(saved: Saved, state: ModelState) -> Evidence:
    if saved.record.get("model_hash") != state.hash or "sha256" not in saved.record:
        return Evidence(saved.file)
    return Evidence(saved.record["source"], saved=saved._replace(content=b""))
