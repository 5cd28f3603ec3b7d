import logging
import os
import shutil
import sys
import sysconfig
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from tests.sql_engines import engine, postgres  # noqa: F401
from woe_spark.cli import main
from woe_spark.cli.demo import make_loans

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=3000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))
os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")


def pytest_addoption(parser):
    parser.addoption("--spark", choices=["local", "cluster", "connect"], default="local")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "spark" in item.fixturenames:
            item.add_marker("jvm")


@pytest.fixture(scope="session")
def mode(request):
    return request.config.getoption("--spark")


@pytest.fixture(scope="session")
def mount(tmp_path_factory):
    """The local folder behind viewfs://test/mount."""
    return tmp_path_factory.mktemp("mount")


def speculation_settings(home):
    """Spark never copies a slow task to the same host, so each executor gets a loopback address."""
    java, real = home / "jdk/bin/java", shutil.which("java", path=_java_path())
    java.parent.mkdir(parents=True)
    java.write_text(
        "#!/bin/bash\nfor word; do\n"
        "  case $last in --executor-id) id=$word;; --hostname) word=127.0.0.$((id + 2));; esac\n"
        f'  words+=("$word"); last=$word\ndone\nexec "{real}" "${{words[@]}}"\n'
    )
    java.chmod(0o755)
    return {
        "spark.executorEnv.JAVA_HOME": str(home / "jdk"),
        "spark.speculation": "true",
        "spark.speculation.quantile": "0.5",
        "spark.speculation.minTaskRuntime": "3s",
        "spark.speculation.efficiency.enabled": "false",
    }


def _java_path():
    return f"{os.environ.get('JAVA_HOME', '/nowhere')}/bin:{os.environ['PATH']}"


@pytest.fixture(scope="session")
def spark(mode, mount, tmp_path_factory):
    """A session whose Python workers cannot import woe_spark."""
    from pyspark.sql import SparkSession

    home = tmp_path_factory.mktemp("spark")
    python = home / "python"
    # With -S, the .pth file that makes the checkout importable is not read.
    python.write_text(
        f'#!/bin/sh\ncd "{home}"\nexport PYTHONPATH="$PYTHONPATH:{sysconfig.get_path("purelib")}"\n'
        f'exec "{sys.executable}" -S "$@"\n'
    )
    python.chmod(0o755)
    options = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "FATAL",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(home / "warehouse"),
        "spark.hadoop.fs.viewfs.mounttable.test.link./mount": mount.as_uri(),
    }
    if jars := os.environ.get("WOE_SPARK_S3A_JARS"):
        options["spark.driver.extraClassPath"] = jars
    builder = SparkSession.builder.config(map=options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", str(python))
        if mode == "connect":
            session = builder.remote("local[2]").getOrCreate()
        else:
            import pyspark

            patch.setenv("SPARK_HOME", str(Path(pyspark.__file__).parent))
            patch.setenv("SPARK_SCALA_VERSION", "2.13")
            master = "local[2,2]" if mode == "local" else "local-cluster[2,1,1024]"
            if mode == "cluster":
                builder = builder.config(map=speculation_settings(home))
            session = builder.master(master).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="session")
def reference():
    if "WOE_SPARK_REFERENCE" not in os.environ:
        pytest.skip("set WOE_SPARK_REFERENCE to the folder that holds the public data sets")
    return Path(os.environ["WOE_SPARK_REFERENCE"])


@pytest.fixture(scope="session")
def public(reference):
    """Reads a public data set, and gives it with its label options."""
    labels = {
        "german.csv": {"target": "class", "bad": 2},
        "taiwan.csv": {"target": "target", "exclude": ["ID"]},
        "polish.csv": {"target": "bankrupt"},
        "iris.csv": {"target": "species", "bad": "Iris-setosa", "multiclass": True},
    }

    def read(name):
        frame = pd.read_csv(reference / "data" / name, na_values="?")
        return frame, labels[name]

    return read


@pytest.fixture(scope="session")
def loans():
    return make_loans(12_000, seed=1).drop(columns="id")


@pytest.fixture
def cli(tmp_path, capsys):
    """Runs a command line, in which @ stands for the test's folder."""

    def run(line, *more, code=0):
        found = main([word.replace("@", str(tmp_path)) for word in line.split()] + list(more))
        out, err = capsys.readouterr()
        assert found == code, err
        assert "Traceback" not in err
        return out + err

    return run


@pytest.fixture(params=[pytest.param("spark", marks=pytest.mark.portable), "local"])
def each_engine(request, spark, monkeypatch):
    """Under `local`, a path goes to the local engine wherever that can take it."""
    if request.param == "local":
        monkeypatch.setattr("woe_spark.engines.choosing._spark_is_at_hand", lambda: False)
    return request.param


@pytest.fixture
def feeds(caplog):
    """Gives what the log has said of feeds since it was last asked."""
    caplog.set_level(logging.INFO, "woe_spark")

    def said():
        lines = [line for line in caplog.messages if line.startswith(("scanning", "transforming"))]
        caplog.clear()
        return "\n".join(lines)

    return said


@pytest.fixture
def setting(spark):
    """Sets one of the session's settings until the test ends."""
    keys = []
    yield lambda key, value: keys.append(key) or spark.conf.set(key, value)
    for key in keys:
        spark.conf.unset(key)
