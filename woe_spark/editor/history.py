"""The edits so far, with undo, redo and reset."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from woe_spark.editor.edits import Edit, Request, make_edit
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.errors import InputError, listing
from woe_spark.model import Model


class Step(NamedTuple):
    """`edits` are all those in force after `request`, and `model` is what they give."""

    request: Request | None
    edits: tuple[Edit, ...]
    model: Model


class History:
    """The steps after `place` have been undone."""

    def __init__(self, opened: Model) -> None:
        self.opened, self.place = opened, 0
        self._steps = [Step(None, (), opened)]

    def copy(self) -> "History":
        copy = History(self.opened)
        copy.place, copy._steps = self.place, list(self._steps)
        return copy

    @property
    def now(self) -> Step:
        return self._steps[self.place]

    @property
    def requests(self) -> list[Request]:
        return [step.request for step in self._steps if step.request]

    @property
    def changed(self) -> list[str]:
        """A variable that was only dropped and restored is as it was."""
        before, after = self.opened.fitted.dropped, self.now.model.fitted.dropped
        names = (
            name
            for name, options in self.now.edits
            if not isinstance(options, str) or (name in before) != (name in after)
        )
        return list(dict.fromkeys(names))

    def do(self, request: Request) -> None:
        if request.do == "reset":
            edits = tuple(e for e in self.now.edits if request.variable not in (None, e.variable))
            if len(edits) == len(self.now.edits):
                raise InputError("there is nothing to reset")
            model = self._replayed(edits, {})
        else:
            edit, model = make_edit(self.now.model, request)
            edits = (*self.now.edits, edit)
        self.place += 1
        self._steps[self.place :] = [Step(request, edits, model)]

    def go(self, steps: int) -> str | None:
        """Undo with -1, and redo with 1. Returns the variable concerned, if it is only one."""
        if not 0 <= self.place + steps < len(self._steps):
            raise InputError(f"there is nothing to {'undo' if steps < 0 else 'redo'}")
        request = self._steps[max(self.place, self.place + steps)].request
        self.place += steps
        return request.variable if request else None

    def before_last_edit(self, variable: Variable) -> Variable:
        for step in reversed(self._steps[: self.place]):
            earlier = step.model.fitted.by_name.get(variable.name, variable)
            if earlier is not variable and earlier != variable:
                return earlier
        return variable

    def with_reasons(self, reasons: Mapping[str, str]) -> Model:
        """The model to save: each edit is made again, now with its reason for the log."""
        if not (changed := self.changed):
            raise InputError("nothing has changed, so there is nothing to save")
        if lacking := [name for name in changed if not reasons.get(name, "").strip()]:
            raise InputError(f"give a reason for {listing(lacking)}")
        return self._replayed([e for e in self.now.edits if e.variable in changed], reasons)

    def _replayed(self, edits: Sequence[Edit], reasons: Mapping[str, str]) -> Model:
        model = self.opened
        for edit in edits:
            reason = reasons.get(edit.variable)
            model = edit.applied_to(model, reason.strip()) if reason else edit.applied_to(model)
        return model
