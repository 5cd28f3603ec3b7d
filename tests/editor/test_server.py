"""Who is answered, and the command itself."""

import json
import re
import signal
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from woe_spark.editor.server import MAX_REQUEST_BYTES

SPLIT = {"version": 0, "shown": "age", "request": {"do": "split", "variable": "age", "text": "71"}}


def ask(link, path="", body=None, **headers):
    place = urlsplit(link)
    with closing(HTTPConnection(place.netloc, timeout=20)) as connection:
        headers = {"Content-Type": "application/json"} | {
            k.replace("_", "-"): v for k, v in headers.items()
        }
        target = path if path.startswith("/") else place.path + path
        connection.request("POST" if body else "GET", target, body and json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


@pytest.mark.parametrize("path", ["/", "/state", "/static/main.js", "/guess/state", "/%C3%A9/"])
def test_nothing_is_served_without_the_token(editor, path):
    status, text = ask(editor.link, path)
    assert status == 403
    assert urlsplit(editor.link).path.strip("/") not in text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "example.test"}, 403),
        ({"Host": "127.0.0.1.example.test"}, 403),
        ({"Origin": "http://example.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content_Type": "text/plain"}, 415),
        ({"Content_Length": str(MAX_REQUEST_BYTES + 1)}, 413),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
    ],
)
def test_only_its_own_page_may_edit(editor, headers, status):
    assert ask(editor.link, "edit", SPLIT, **headers)[0] == status
    assert json.loads(ask(editor.link, "state")[1])["version"] == (status == 200)


def test_the_link_for_the_browsers_command_line_works_once(editor):
    assert [ask(editor.opening_link)[0] for _ in range(2)] == [302, 403]
    assert ask(editor.link)[0] == 200


@pytest.mark.parametrize(
    "request_",
    [
        {"do": "rebin", "variable": "age", "rules": {"data": "rows.csv"}},
        {"do": "move", "variable": "age", "members": ["[1]"]},
        {"do": "move", "variable": "age", "members": ["{"]},
        {"do": "shift", "variable": "age", "text": "3"},
        {"do": "fix", "variable": "age", "text": "nothing"},
        {"do": "drop", "variable": "absent"},
        {"do": "delete"},
        None,
    ],
)
def test_a_bad_request_is_refused_in_words(editor, request_):
    status, text = ask(editor.link, "edit", SPLIT | {"request": request_})
    assert status == 422
    assert json.loads(text)["refusal"]


def test_the_command_keeps_its_draft_and_its_output_to_itself(folder, tmp_path, cli):
    line = ["edit", str(folder), "--output", str(tmp_path / "edited"), "--no-browser"]

    def run(session):
        command = [sys.executable, "-m", "woe_spark", *line]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as editor:
            try:
                link = next(text for text in editor.stdout if "http" in text).strip()
                assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[\w-]{32}/", link)
                session(link)
            finally:
                editor.send_signal(signal.SIGTERM)
            said = editor.stdout.read() + editor.stderr.read()
        assert editor.returncode == 0
        return said

    def first(link):
        assert ask(link, "edit", SPLIT)[0] == 200
        assert "another run" in cli("", *line, code=2)

    def second(link):
        assert "give a reason for 'age'" in ask(link, "save", {"version": 0, "shown": "age"})[1]
        assert (
            ask(link, "save", {"version": 0, "shown": "age", "reasons": {"age": "why"}})[0] == 200
        )

    assert run(first).strip().endswith("the same command resumes them.")
    assert [file.name for file in tmp_path.iterdir()] == [".edited.draft.json"]
    assert run(second).strip().endswith(f"Wrote {tmp_path}/edited")
    assert [file.name for file in tmp_path.iterdir()] == ["edited"]
    assert "use --overwrite" in cli("", *line, code=2)


def test_what_cannot_be_edited_is_refused_at_the_start(cli, folder, model, tmp_path, monkeypatch):
    for source in (folder, folder / "model.json"):
        for output in (folder, folder / "inside"):
            assert "overlaps" in cli(f"edit {source} --output {output} --overwrite", code=2)
    (tmp_path / "alone.json").write_text(model.fitted.to_json())
    assert "whole folder" in cli("edit @/alone.json --output @/edited", code=2)
    monkeypatch.setattr("woe_spark.cli.edit.find_spec", lambda name: None)
    assert "pip install" in cli(f"edit {folder} --output @/edited", code=2)
