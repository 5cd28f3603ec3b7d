"""A card's folder. It is also its model's."""

import re
from typing import Any

from woe_spark.fitting.counts import COUNTS_FILE
from woe_spark.kernel.errors import InputError
from woe_spark.model.card.state import CardState
from woe_spark.model.card.tables import card_report
from woe_spark.model.evidence import STEPS_FILE, Evidence
from woe_spark.model.saving import MODEL_FILE, evidence_in, write_model
from woe_spark.model.state import ModelState
from woe_spark.reporting.card import card_files
from woe_spark.storage.loading import read_saved
from woe_spark.storage.location import Location

CARD_FILE = "scorecard.json"


def write_card(state: CardState, evidence: Evidence, folder: Location) -> dict[str, Any]:
    """Fill a staged folder. Returns what its run record should say."""
    record = write_model(state.model, evidence, folder, report_name="bins.html")
    (folder / CARD_FILE).write(state.to_json().encode())
    for name, pieces in card_files(card_report(state)).items():
        (folder / name).write(pieces)
    return record | {"card_hash": state.hash}


def read_card_or_model(path: Location) -> tuple[CardState | ModelState, Evidence]:
    """`path` is a folder, or either's JSON file."""
    names = path.names()
    is_file = names is None and path.exists()
    wanted = [COUNTS_FILE, STEPS_FILE] if is_file else [COUNTS_FILE, STEPS_FILE, CARD_FILE]
    # A folder that is being replaced may not show its card, but its run record lists it.
    saved = read_saved(path, CARD_FILE if CARD_FILE in (names or ()) else MODEL_FILE, wanted)
    content = saved.others.get(CARD_FILE, saved.content)
    if re.search(rb'"format":\s*"scorecard"', content):
        card = CardState.from_json(
            content, saved.file if is_file else f"{saved.folder}/{CARD_FILE}"
        )
        return card, evidence_in(saved, card.model)
    if not is_file and CARD_FILE in saved.record.get("files", []):
        raise InputError(
            f"{path / CARD_FILE} is damaged or gone; for the bins alone, open {MODEL_FILE}"
        )
    model = ModelState.from_json(saved.content, saved.file)
    return model, evidence_in(saved, model)
