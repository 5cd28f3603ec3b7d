"""One model being edited: its history, the draft that keeps that safe, and the folder to save to."""

from collections.abc import Callable, Mapping
from typing import Literal, TypeVar

from pydantic import BaseModel, ValidationError

from woe_spark.editor.edits import Request
from woe_spark.editor.history import History
from woe_spark.kernel.errors import InputError
from woe_spark.model import Model
from woe_spark.model.saving import write_model
from woe_spark.storage.location import Location
from woe_spark.storage.output import Output, replace_file
from woe_spark.storage.record import new_record, read_record

Result = TypeVar("Result")


class Draft(BaseModel):
    """`model` and `saved` are hashes: of the model that was opened, and of the last one saved."""

    version: Literal[1] = 1
    model: str
    requests: list[Request] = []
    place: int = 0
    reasons: dict[str, str] = {}
    saved: str | None = None


def draft_of(output: Location) -> Location:
    return output.parent / f".{output.name}.draft.json"


class Workspace:
    """`version` rises with each change, so that a page can tell when its bin numbers are stale."""

    def __init__(self, model: Model, source: Location, output: Location, overwrite: bool) -> None:
        self.source, self.output, self._overwrite = source, output, overwrite
        self.draft, self.history, self.version = draft_of(output), History(model), 0
        found = self._resume(model) if self.draft.exists() else Draft(model=model.hash)
        self.reasons, self._saved_hash = found.reasons, found.saved
        self.saved: Model | None = None
        self._saved_step = self.history.now if not found.requests else None
        self._output()  # Now, and not after an hour's work, is the time to refuse it.

    @property
    def is_unsaved(self) -> bool:
        return self.history.now is not self._saved_step and bool(self.history.changed)

    def change(self, change: Callable[[History], Result]) -> Result:
        """It counts only once the draft holds it."""
        history = self.history.copy()
        result = change(history)
        self._write_draft(history)
        self.history, self.version = history, self.version + 1
        return result

    def explain(self, reasons: Mapping[str, str]) -> None:
        self.reasons |= {name: reasons[name] for name in self.history.changed if name in reasons}
        if self.is_unsaved:
            self._write_draft(self.history)

    def save(self, reasons: Mapping[str, str]) -> None:
        self.explain(reasons)
        model = self.history.with_reasons(self.reasons)
        record = new_record("save") | {
            "edited_from": self.history.opened.hash,
            "reasons": {name: self.reasons[name].strip() for name in self.history.changed},
        }
        with self._output().staged(record) as staging:
            record |= write_model(model.fitted, model.evidence, staging)
        self.saved, self._saved_hash, self._saved_step = model, model.hash, self.history.now
        self.draft.delete()

    def _output(self) -> Output:
        """What this work saved earlier may be replaced."""
        held = (read_record(self.output) or {}).get("model_hash") if self.output.names() else None
        is_ours = held is not None and held == self._saved_hash
        return Output(self.output, "save", self._overwrite or is_ours, [self.source])

    def _write_draft(self, history: History) -> None:
        draft = Draft(
            model=history.opened.hash,
            requests=history.requests,
            place=history.place,
            reasons=self.reasons,
            saved=self._saved_hash,
        )
        replace_file(self.draft, draft.model_dump_json().encode())

    def _resume(self, model: Model) -> Draft:
        advice = "choose another --output, or delete that file to start afresh"
        try:
            draft = Draft.model_validate_json(self.draft.read())
        except ValidationError:
            raise InputError(f"the draft {self.draft} is damaged; {advice}") from None
        if draft.model != model.hash:
            if not draft.place:
                return Draft(model=model.hash)  # Every edit in it was undone.
            raise InputError(
                f"{self.draft} holds unsaved edits of another model, {draft.model[:12]}; "
                f"open that one, {advice}"
            )
        try:
            for request in draft.requests:
                self.history.do(request)
            self.history.go(draft.place - self.history.place)
        except InputError as error:
            raise InputError(
                f"the draft {self.draft} no longer applies: {error}; {advice}"
            ) from None
        return draft
