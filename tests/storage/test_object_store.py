"""Outputs through pyarrow's file systems, as over Connect. S3 is a real server on loopback."""

import logging
import os
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from moto.server import DomainDispatcherApplication, create_backend_app
from pyarrow import fs
from werkzeug.serving import make_server

import woe_spark as ws
from tests.helpers import fit_one
from woe_spark.engines.spark import session
from woe_spark.storage.location import ArrowLocation

# Each trial is a whole save, so by default they step through the requests in strides.
STRIDE = 1 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 17


class Store:
    """Refuses the requests whose numbers are in `failing`, with an error that is not retried."""

    def __init__(self):
        self._app, self._lock = (
            DomainDispatcherApplication(create_backend_app),
            threading.Lock(),
        )
        self.fail(())

    def fail(self, numbers):
        self.failing, self.requests = numbers, 0

    def __call__(self, environ, start_response):
        with self._lock:
            self.requests += 1
            if self.requests not in self.failing:
                return self._app(environ, start_response)
        start_response("403 Forbidden", [("Content-Type", "application/xml")])
        return [b"<Error><Code>AccessDenied</Code></Error>"]


@pytest.fixture(scope="module")
def store():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    store = Store()
    server = make_server("127.0.0.1", 0, store, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.port}",
            "AWS_ACCESS_KEY_ID": "made-up",
            "AWS_SECRET_ACCESS_KEY": "made-up",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }.items():
            patch.setenv(name, value)
        patch.setattr(session, "get_session", lambda spark: None)
        patch.setattr("woe_spark.engines.spark.engine.is_classic", lambda spark: False)
        store.system = fs.S3FileSystem(
            endpoint_override=f"http://127.0.0.1:{server.port}", allow_bucket_creation=True
        )
        yield store
    server.shutdown()


@pytest.fixture
def folder(store):
    store.fail(())
    store.system.create_dir(bucket := uuid.uuid4().hex)
    return f"s3://{bucket}/models/model"


@pytest.fixture(scope="module")
def models():
    return [fit_one([1, 2, 3, 4], cuts=[cut]) for cut in (1, 2)]


def whole_model(folder):
    model = ws.load(folder)
    assert model.counts.row_summary()["used"] == 4
    return model.hash


def neighbours(folder):
    return ArrowLocation.remote(folder).parent.names()


@pytest.mark.parametrize("lasting", [1, 10**6], ids=["one request", "an outage"])
def test_a_failure_at_any_request_leaves_a_whole_model(store, folder, models, lasting):
    old, new = models
    old.save(folder)
    store.fail(())
    old.save(folder, overwrite=True)
    outcomes = set()
    for number in range(store.requests, 0, -STRIDE):
        store.fail(range(number, number + lasting))
        try:
            new.save(folder, overwrite=True)
            allowed = {new.hash}
        except (OSError, ws.InputError):
            # An outage can also hide a success from the writer.
            allowed = {old.hash, new.hash} if lasting > 1 else {old.hash}
        store.fail(())
        outcomes.add(found := whole_model(folder))
        assert found in allowed, number
        old.save(folder, overwrite=True)
        assert (whole_model(folder), neighbours(folder)) == (old.hash, ["model"]), number
    assert outcomes == {old.hash, new.hash}


def test_two_writers_at_once(folder, models):
    def save(model):
        try:
            model.save(folder, overwrite=True)
        except ws.InputError as error:
            assert "another run" in str(error)
            return None
        return model.hash

    with ThreadPoolExecutor(2) as pool:
        for _ in range(3):
            winners = list(pool.map(save, models))
            assert whole_model(folder) in winners


def test_an_azure_uri_keeps_its_container():
    file = ArrowLocation.remote("abfss://box@account.dfs.core.windows.net/models/a") / "model.json"
    assert (file._path, file.parent.parent._path) == ("box/models/a/model.json", "box/models")
