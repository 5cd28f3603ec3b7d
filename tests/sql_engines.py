"""Each real SQL engine, as a fixture that runs a model's exported query."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from decimal import Decimal
from pathlib import Path

import pytest

from tests.helpers import write_parquet

SQL_TYPES = {
    "int64": "BIGINT",
    "double": "DOUBLE PRECISION",
    "float": "REAL",
    "string": "TEXT",
    "bool": "BOOLEAN",
}


@pytest.fixture(scope="session")
def postgres():
    import psycopg

    places = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")]
    if not any(places):
        pytest.skip("PostgreSQL is not installed")
    programs = Path(next(filter(None, places))).resolve().parent
    with tempfile.TemporaryDirectory() as home:
        user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if user:
            shutil.chown(home, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{home}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=home, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "-w", "-l", f"{home}/log", "-o", f"-k {home} -h '' -F", "start")
        try:
            with psycopg.connect(
                host=home, user="test", dbname="postgres", autocommit=True
            ) as connection:
                yield connection
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


def exported(model, dialect, table, encode):
    """For a scorecard, `encode` is the number of reasons."""
    how = {"reasons" if isinstance(encode, int) else "encode": encode}
    return model.to_sql(dialect, table, keep=["id"], **how)


def run_sql(dialect, connection, model, rows, encode):
    query = exported(model, dialect, "loan book", encode) + " ORDER BY 1"
    if dialect == "duckdb":
        return connection.register("loan book", rows).execute(query).fetchall()
    types = [SQL_TYPES.get(str(kind), "NUMERIC(38, 18)") for kind in rows.schema.types]
    columns = ", ".join(
        '"{}" {}'.format(n.replace('"', '""'), t) for n, t in zip(rows.column_names, types)
    )
    cursor, marks = (
        connection.cursor(),
        ", ".join(["?" if dialect == "sqlite" else "%s"] * len(types)),
    )
    cursor.execute('DROP TABLE IF EXISTS "loan book"')
    cursor.execute(f'CREATE TABLE "loan book" ({columns})')
    values = [
        [float(v) if isinstance(v, Decimal) and dialect == "sqlite" else v for v in row.values()]
        for row in rows.to_pylist()
    ]
    cursor.executemany(f'INSERT INTO "loan book" VALUES ({marks})', values)
    return cursor.execute(query).fetchall()


@pytest.fixture(
    params=["duckdb", "sqlite", "postgres", pytest.param("spark", marks=pytest.mark.jvm)]
)
def engine(request, tmp_path):
    """Runs a model's SQL on an Arrow table that has an `id`."""
    import duckdb

    dialect = request.param
    if dialect == "spark":
        spark = request.getfixturevalue("spark")

        def run(model, rows, encode):
            spark.read.parquet(write_parquet(rows, tmp_path / "rows")).createOrReplaceTempView(
                "book"
            )
            return sorted(map(tuple, spark.sql(exported(model, "spark", "book", encode)).collect()))

        return run
    opening = {"duckdb": duckdb.connect, "sqlite": lambda: sqlite3.connect(":memory:")}
    connection = opening[dialect]() if dialect in opening else request.getfixturevalue("postgres")
    return lambda *arguments: run_sql(dialect, connection, *arguments)
