"""The answers to the page: where the work stands, and the variable that it should show."""

from collections.abc import Collection
from typing import Any

from woe_spark.editor import views
from woe_spark.editor.history import History
from woe_spark.editor.views import Json
from woe_spark.editor.workspace import Workspace
from woe_spark.model import Model
from woe_spark.model.tables import best_iv_first


def whole_page(workspace: Workspace, name: str | None) -> Json:
    state = workspace.history.now.model.fitted
    if name not in state.by_name and name not in state.dropped:
        name = state.variables[best_iv_first(state.variables)[0]].name
    about = {
        "source": str(workspace.source),
        "output": str(workspace.output),
        "target": state.target.column,
        "rows": state.rows["used"],
    }
    return {"about": about, **page(workspace, name, None)}


def page(workspace: Workspace, name: Any, listed: Collection[str] | None) -> Json:
    """Only the `listed` variables' rows are sent, if those are given."""
    history = workspace.history
    edits: dict[str, list[str]] = {name: [] for name in history.changed}
    for edit in history.now.edits:
        edits.get(edit.variable, []).append(views.in_words(edit.options))
    return {
        "version": workspace.version,
        "can_undo": history.place > 0,
        "can_redo": history.place < len(history.requests),
        "is_unsaved": workspace.is_unsaved,
        "is_saved": workspace.saved is not None,
        "changed": [
            {"name": name, "edits": made, "reason": workspace.reasons.get(name, "")}
            for name, made in edits.items()
        ],
        "rows": views.variable_rows(history.now.model.fitted, listed),
        "variable": _variable(history, str(name)),
    }


def _variable(history: History, name: str) -> Json:
    """A dropped variable is shown as it would come back."""
    model = _with(history.now.model, name)
    variable = model.fitted.variable(name)
    opened = _with(history.opened, name).fitted.variable(name)
    view = views.variable_view(model, variable, history.before_last_edit(variable), opened)
    return view | {"dropped": name in history.now.model.fitted.dropped}


def _with(model: Model, name: str) -> Model:
    return model.restore([name]) if name in model.fitted.dropped else model
