"""The edit command."""

import threading
import webbrowser
from argparse import Namespace
from importlib.util import find_spec

from woe_spark import api
from woe_spark.cli.job import bins_of
from woe_spark.cli.runtime import Runtime
from woe_spark.kernel.errors import InputError
from woe_spark.storage.lock import locked
from woe_spark.storage.output import require_apart


def edit(arguments: Namespace, runtime: Runtime) -> int:
    if not find_spec("flask"):
        raise InputError(
            "the editor needs Flask; install it with `pip install flask`, "
            "or with `pip install '.[edit]'` in a clone"
        )
    from woe_spark.editor.server import Editor
    from woe_spark.editor.workspace import Workspace, draft_of

    engine = runtime.engine_for_files([arguments.model, arguments.output])
    source, output = engine.locate(arguments.model), engine.locate(arguments.output)
    model = bins_of(api.load_from(source))
    if not model.evidence.counts:
        raise model.evidence.lacks("counts", "the editor needs the whole folder of its fit")
    # The file's whole folder is the model, and must stay as it is.
    folder = source.parent if source.names() is None else source
    require_apart(output, [folder])
    output.parent.make_folder()
    # Two editors would overwrite each other's draft.
    with locked(draft_of(output), wait_seconds=1):
        workspace = Workspace(model, folder, output, arguments.overwrite)
        editor = Editor(workspace, arguments.port)
        if workspace.is_unsaved:
            print(f"Resuming the unsaved edits in {workspace.draft}.")
        print(f"Edit {source} at\n\n    {editor.link}\n\nCtrl-C stops the editor.", flush=True)
        if not arguments.no_browser:
            # On a thread, since some browsers return only when they are closed.
            threading.Thread(
                target=webbrowser.open, args=[editor.opening_link], daemon=True
            ).start()
        editor.serve()
    if workspace.is_unsaved:
        print(f"Unsaved edits are kept in {workspace.draft}; the same command resumes them.")
    elif workspace.saved:
        print(f"Wrote {output}")
    return 0
