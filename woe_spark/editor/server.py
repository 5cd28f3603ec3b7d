"""Serve the editor on loopback, to the holder of its link and no one else."""

import logging
import re
import secrets
import socket
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from flask import Blueprint, Flask, Response, abort, jsonify, redirect, request
from pydantic import BaseModel
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server

from woe_spark.config.parsing import parse
from woe_spark.editor import pages
from woe_spark.editor.edits import Request, Text
from woe_spark.editor.workspace import Workspace
from woe_spark.kernel.errors import InputError

MAX_REQUEST_BYTES = 1 << 20
_LOOPBACK = "127.0.0.1"
# With any port, since an SSH tunnel may have another at its near end.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Change(BaseModel):
    """`version` is that of the page that asks, and `shown` the variable that it shows."""

    version: int
    shown: str
    request: Request | None = None
    reasons: dict[str, Text] = {}


class Editor:
    """`link` works until the server stops. `opening_link` works once: a command line is no secret."""

    def __init__(self, workspace: Workspace, port: int = 0) -> None:
        self._workspace, self._lock = workspace, threading.Lock()
        self._token, self._opening_token = (secrets.token_urlsafe(24) for _ in range(2))
        logging.getLogger("werkzeug").setLevel(logging.ERROR)  # Its log would show the token.
        try:
            listener = socket.create_server((_LOOPBACK, port))
        except (OSError, OverflowError) as error:
            raise InputError(f"cannot listen on port {port}: {error}") from None
        with listener:
            port = listener.getsockname()[1]
            self._server = make_server(_LOOPBACK, port, self._app(), True, fd=listener.fileno())
        self.link = f"http://{_LOOPBACK}:{port}/{self._token}/"
        self.opening_link = f"http://{_LOOPBACK}:{port}/{self._opening_token}/"

    def serve(self) -> None:
        """Until Ctrl-C or `stop`. A save that is under way ends first."""
        self._server.serve_forever()
        self._lock.acquire()

    def stop(self) -> None:
        self._server.shutdown()

    def _app(self) -> Flask:
        app = Flask(__name__, static_folder=None)
        app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
        site = Blueprint("editor", __name__, static_folder="static", static_url_path="/static")
        site.add_url_rule("/", "index", lambda: site.send_static_file("index.html"))
        views = {"state": self._state, "variable": self._variable, "settings": self._settings}
        actions: dict[str, Callable[[Change], Any]] = {
            "edit": self._edit,
            "undo": partial(self._go, -1),
            "redo": partial(self._go, 1),
            "explain": self._explain,
            "save": self._save,
        }
        for name, view in views.items():
            site.add_url_rule(f"/{name}", name, partial(self._view, view))
        for name, action in actions.items():
            site.add_url_rule(f"/{name}", name, partial(self._act, action), methods=["POST"])
        app.register_blueprint(site, url_prefix=f"/{self._token}")
        app.before_request(self._admit)
        app.after_request(_with_headers)
        app.register_error_handler(InputError, lambda error: _refusal(str(error), 422))
        app.register_error_handler(OSError, lambda error: _refusal(f"cannot write: {error}", 500))
        app.register_error_handler(HTTPException, lambda e: _refusal(e.description, e.code))
        return app

    def _admit(self) -> Any:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not _OWN_HOST.fullmatch(host) or origin not in (None, f"http://{host}"):
            abort(403, "the editor answers only its own page, on this machine")
        token = request.path[1:].partition("/")[0].encode()
        if self._opening_token and secrets.compare_digest(token, self._opening_token.encode()):
            self._opening_token = ""
            return redirect(f"/{self._token}/")
        if not secrets.compare_digest(token, self._token.encode()):
            abort(403, "open the link that woe-spark edit printed")
        return None

    def _view(self, view: Callable[[], Any]) -> Any:
        with self._lock:
            return view()

    def _act(self, action: Callable[[Change], Any]) -> Any:
        change = parse(Change, request.get_json())
        with self._lock:
            if change.version != self._workspace.version:
                abort(409, "the model was changed in another tab; this is how it stands now")
            return action(change)

    def _state(self) -> Any:
        return pages.whole_page(self._workspace, request.args.get("name"))

    def _variable(self) -> Any:
        if request.args.get("version") != str(self._workspace.version):
            return self._state()
        return pages.page(self._workspace, request.args.get("name"), ())

    def _settings(self) -> Any:
        if not (model := self._workspace.saved):
            raise InputError("save the model first")
        offered = {"Content-Disposition": 'attachment; filename="settings.toml"'}
        return Response(model.settings(), headers=offered, mimetype="application/toml")

    def _edit(self, change: Change) -> Any:
        if not (asked := change.request):
            raise InputError("there is no edit to make")
        self._workspace.change(lambda history: history.do(asked))
        name = asked.variable
        # The list can drop a variable without leaving the one that is shown.
        return pages.page(self._workspace, change.shown, None if name is None else [name])

    def _go(self, steps: int, change: Change) -> Any:
        name = self._workspace.change(lambda history: history.go(steps))
        return pages.page(self._workspace, name or change.shown, None if name is None else [name])

    def _explain(self, change: Change) -> Any:
        self._workspace.explain(change.reasons)
        return {}

    def _save(self, change: Change) -> Any:
        self._workspace.save(change.reasons)
        return pages.page(self._workspace, change.shown, ())


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _refusal(message: str | None, status: int | None) -> Any:
    return jsonify(refusal=message), status
