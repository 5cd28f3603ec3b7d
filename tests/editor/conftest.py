import shutil
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

import woe_spark as ws
from woe_spark.editor.server import Editor
from woe_spark.editor.workspace import Workspace
from woe_spark.storage.location import ArrowLocation

HOSTILE = '</script><img src=x onerror="console.error(1)">'
LONG_CODE = 2**60 + 1


@pytest.fixture(scope="session")
def folder(loans, tmp_path_factory):
    rows = loans.assign(
        **{HOSTILE: loans["purpose"] + HOSTILE}, branch=LONG_CODE + loans["enquiries"].clip(0, 3)
    )
    options = {"special": [-1], "period": "applied", "variables": {"branch": {"type": "category"}}}
    ws.fit(rows, "default", **options).save(place := tmp_path_factory.mktemp("editor") / "model")
    return place


@pytest.fixture(scope="session")
def model(folder):
    return ws.load(folder)


@pytest.fixture
def workspace_for(folder, model, tmp_path):
    def opened(overwrite=False, model=model):
        places = (ArrowLocation.local(str(path)) for path in (folder, tmp_path / "edited"))
        return Workspace(model, *places, overwrite)

    return opened


@contextmanager
def serving(workspace):
    editor = Editor(workspace)
    thread = threading.Thread(target=editor.serve)
    thread.start()
    try:
        yield editor
    finally:
        editor.stop()
        thread.join()


@pytest.fixture
def editor(workspace_for):
    with serving(workspace_for()) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    names = ["chromium", "chromium-browser", "google-chrome"]
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
