"""Hadoop's own S3 connector, against a server on loopback. `scripts/test s3a` runs these."""

import os
import socket
import subprocess
import time

import pandas as pd
import pytest
from pyarrow import fs

import woe_spark as ws
from tests.helpers import LOANS, as_csv, write_parquet

pytestmark = pytest.mark.skipif(
    "WOE_SPARK_S3A_JARS" not in os.environ, reason="run `scripts/test s3a`"
)


@pytest.fixture(scope="module")
def endpoint():
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    command = ["moto_server", "--host", address[0], "--port", str(address[1])]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(address) == 0:
                    break
            time.sleep(0.2)
        yield "http://{}:{}".format(*address)
        server.terminate()


@pytest.fixture(scope="module")
def bucket(spark, endpoint, loans, tmp_path_factory):
    """Only the session knows the server and the keys, so no worker can go there by itself."""
    settings = {
        "endpoint": endpoint,
        "endpoint.region": "us-east-1",
        "path.style.access": "true",
        "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "access.key": "made-up",
        "secret.key": "made-up",
    }
    for key, value in settings.items():
        spark.conf.set(f"fs.s3a.{key}", value)
    system = fs.S3FileSystem(
        access_key="made-up",
        secret_key="made-up",
        region="us-east-1",
        endpoint_override=endpoint,
        allow_bucket_creation=True,
    )
    system.create_dir("risk")
    rows = loans.reset_index(names="id").astype({"online": int}).drop(columns="applied")
    frame = spark.read.parquet(write_parquet(rows, tmp_path_factory.mktemp("rows")))
    frame.write.partitionBy("online").parquet("s3a://risk/all loans")
    return system


@pytest.mark.parametrize("where", [None, "age > 30"])
def test_fit(spark, bucket, loans, feeds, where):
    rows = loans.drop(columns="online").assign(online=loans["online"].astype(int))
    expected = as_csv(ws.fit(rows.query(where or "age > 0"), **LOANS))
    options = LOANS | {"exclude": ["id"], "where": where}
    for data in ("s3a://risk/all loans", spark.read.parquet("s3a://risk/all loans")):
        assert as_csv(ws.fit(data, **options)) == expected
        assert "from the bytes that Spark supplies" in feeds()


def test_fit_transform_and_overwrite(spark, bucket, cli, loans):
    rows = ["--input", "s3a://risk/all loans"]
    fit = "fit --target default --exclude id --output s3a://risk/model --overwrite"
    transform = "transform --model s3a://risk/model --keep id --output s3a://risk/woe"
    cli(fit, *rows, "--max-bins", "2")
    cli(transform, *rows, "--where", "age > 30")
    cli(fit, *rows)
    assert "use --overwrite" in cli(transform, *rows, code=2)
    assert "Spark's reader" not in cli(transform, *rows, "--overwrite")
    found = spark.read.parquet("s3a://risk/woe").toPandas()
    expected = ws.load("s3a://risk/model").transform(loans.reset_index(names="id"), keep="id")
    pd.testing.assert_frame_equal(found.sort_values("id", ignore_index=True), expected)
    left = {info.base_name for info in bucket.get_file_info(fs.FileSelector("risk"))}
    assert left == {"all loans", "model", "woe"}
