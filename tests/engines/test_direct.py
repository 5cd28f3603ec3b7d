"""The direct feed finds what Spark's reader finds, and steps aside wherever it might not."""

import re
import shutil
from collections import Counter
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import woe_spark as ws
from tests.helpers import LOANS, ROOT, as_csv, write_parquet
from woe_spark.engines.spark import direct, picking, supplying

NUMBERS, TEXTS = ["a", "b", "c", "d", "e", "f"], ["g", "part"]
FOLDER = "50% of 高 [1]"


def make_rows(size=3000):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {name: random.normal(i, 9, size).round(1) for i, name in enumerate(NUMBERS)}
    )
    rows["b"] = rows["b"].mask(random.random(size) < 0.2)
    return rows.assign(
        id=np.arange(size),
        g=random.choice(["u", "v", "w", None], size),
        part=random.choice(["p", "q r", "s"], size),
        y=(rows["a"] + random.normal(0, 9, size) > 5).astype(int),
    )


@pytest.fixture(scope="module")
def places(mount):
    """The same partitioned files: as a local path, and on a file system that only Hadoop has."""
    for part, rows in make_rows().groupby("part"):
        folder = mount / FOLDER / f"part={part}"
        write_parquet(rows.drop(columns="part"), folder, files=2, row_group_size=150)
    name = FOLDER.replace("[1]", r"\[1\]")
    return {"local": f"{mount}/{name}", "remote": f"viewfs://test/mount/{name}"}


@pytest.fixture
def classic(spark, mode):
    if mode != "local":
        pytest.skip("Spark Connect does not show a plan, and executors have no part in reading one")
    return spark


@pytest.fixture
def both(feeds):
    """Fits by each feed, checks that they agree, and gives what the log said of the default one."""

    def fit(data, **options):
        options = {"target": "y", "max_bins": 8, "min_share": 0.01} | options
        expected = ws.fit(data, reader="spark", **options)
        assert "pyarrow" not in feeds()
        assert as_csv(ws.fit(data, **options)) == as_csv(expected)
        return feeds()

    return fit


def as_view(frame):
    name = f"view_{id(frame)}"
    frame.createOrReplaceTempView(name)
    return frame.sparkSession.sql(f"SELECT * FROM (SELECT * FROM {name}) AS inner_rows")


def swapped(frame, one, two):
    other = {one: two, two: one}
    return frame.selectExpr(
        *(f"{name} AS {other.get(name.lower(), name)}" for name in frame.columns)
    )


STEPS = {
    "filter": lambda f, one, two: f.where(f"{one} > -6 OR {two} IS NULL"),
    "filter a range": lambda f, one, two: f.where("id NOT BETWEEN 400 AND 1900"),
    "filter partitions": lambda f, one, two: f.where("part <> 's'"),
    "filter by a subquery": lambda f, one, two: f.where(f"{one} < (SELECT max(id) FROM range(20))"),
    "rename": lambda f, one, two: f.withColumnRenamed(one, "x").withColumnRenamed("x", one.upper()),
    "swap": swapped,
    "swap with the partition": lambda f, one, two: swapped(f, *TEXTS),
    "copy": lambda f, one, two: f.withColumn(one, f[two]),
    "cast": lambda f, one, two: f.withColumn(one, f[one].cast("int")),
    "fillna": lambda f, one, two: f.fillna({"b": 0, "g": "none"}),
    "relabel": lambda f, one, two: f.withColumn("y", (f["id"] % 7 + f["y"] > 4).cast("int")),
    "view": lambda f, one, two: as_view(f),
    "union": lambda f, one, two: f.union(f.where(f"{one} > 0")),
    "limit": lambda f, one, two: f.orderBy("id").limit(700),
    "join": lambda f, one, two: f.join(f.sparkSession.range(0, 3000, 3), "id"),
}
GENERAL = {"union", "limit", "join"}


@pytest.mark.portable
def test_random_plans(classic, places, both):
    taken = Counter()
    step = st.tuples(st.sampled_from(list(STEPS)), st.permutations(NUMBERS))

    @settings(max_examples=settings().max_examples // 3)
    @given(st.sampled_from(list(places)), st.lists(step, min_size=1, max_size=4))
    def agree(place, steps):
        frame = classic.read.parquet(places[place])
        for name, (one, two, *_) in steps:
            frame = STEPS[name](frame, one, two)
        is_direct = "Spark's reader" not in both(frame, exclude=["id"])
        assert not (is_direct and GENERAL.intersection(name for name, _ in steps))
        taken[is_direct] += 1

    agree()
    assert taken[True] >= taken[False] / 2 > 0


@pytest.mark.portable
@pytest.mark.parametrize(
    ("place", "where"), [("local", "a > 0"), ("remote", None), ("remote", "part = 'q r'")]
)
def test_a_partitioned_path(spark, mode, places, both, place, where):
    said = both(places[place], where=where)
    if place == "remote" and mode == "connect":
        assert "Connect cannot supply" in said
    else:
        assert "Spark's reader" not in said
        assert ("bytes that Spark supplies" in said) == (place == "remote")


def test_every_job_gains(classic, places, feeds):
    rows = classic.read.parquet(places["local"]).where("id % 4 > 0").drop("id")
    model, in_memory = ws.fit(rows, "y", period="part"), make_rows().query("id % 4 > 0")
    for job in (
        lambda data: model.evaluate(data, by="part").table(),
        lambda data: model.correlation(data),
        lambda data: model.scorecard(data).table(),
    ):
        pd.testing.assert_frame_equal(job(rows), job(in_memory))
    assert "Spark's reader" not in feeds()


@pytest.mark.portable
def test_a_catalog_table_has_the_partitions_that_the_catalog_says(classic, tmp_path, both):
    rows = make_rows().drop(columns="part")
    classic.sql(
        "CREATE TABLE by_branch (a double, c double, d double, y long, branch int) "
        "USING parquet PARTITIONED BY (branch)"
    )
    for branch, part in enumerate([rows[:1000], rows[1000:]]):
        place = write_parquet(part, tmp_path / f"branch={9 - branch}")
        classic.sql(f"ALTER TABLE by_branch ADD PARTITION (branch={branch}) LOCATION '{place}'")
    assert "Spark's reader" not in both(classic.table("by_branch"))
    assert "Spark's reader" not in both(classic.table("by_branch"), where="branch = 1 AND c > 0")
    classic.sql("ALTER TABLE by_branch ADD COLUMN later int DEFAULT 7")
    assert ws.fit(classic.table("by_branch"), "y").table("later")["count"].tolist()[0] == 3000


def test_columns_that_are_matched_by_id_come_from_spark(classic, tmp_path, both, setting):
    rows = classic.read.parquet(write_parquet(make_rows(600), tmp_path / "rows"))

    def with_ids(ids):
        return rows.withMetadata(ids[0], {"parquet.field.id": 1}).withMetadata(
            ids[1], {"parquet.field.id": 2}
        )

    with_ids("ac").write.parquet(str(tmp_path / "ids"))
    setting("spark.sql.parquet.fieldId.read.enabled", "true")
    crossed = classic.read.schema(with_ids("ca").schema).parquet(str(tmp_path / "ids"))
    assert "Spark's reader" not in both(crossed)


def test_a_file_beside_the_partitions_is_not_read(classic, tmp_path, both):
    write_parquet(make_rows(), tmp_path / "day=1")
    make_rows(500).to_parquet(tmp_path / "stray.parquet")
    assert "Spark's reader" not in both(classic.read.parquet(str(tmp_path)))


@pytest.mark.portable
def test_what_is_not_known_to_be_safe_takes_the_general_feed(classic, tmp_path, both):
    path = write_parquet(make_rows(600), tmp_path / "rows")
    rows, read = classic.read.parquet(path), lambda: classic.read
    rows.write.orc(f"{path}.orc")
    rows.select("*", "_metadata").write.parquet(f"{path}.with")
    for frame, reason in (
        (rows.sample(0.5, 1), "its plan has a Sample"),
        (rows.where("rand(1) > 0.5"), "not deterministic"),
        (rows.selectExpr("y", *(f"-{name} AS {name}" for name in NUMBERS)), "works out 6 of its 7"),
        (read().option("datetimeRebaseMode", "LEGACY").parquet(path), "option datetimerebasemode"),
        (read().orc(f"{path}.orc"), "not plain Parquet"),
        (read().parquet(f"{path}.with").drop("_metadata").where("a > 0"), "called _metadata"),
        (read().parquet(path, path), "more than once"),
        (read().parquet(path, path).where("a > 0"), "more than once"),
    ):
        assert reason in both(frame)


def test_a_cached_frame_is_read_from_the_cache(classic, tmp_path, both):
    rows = classic.read.parquet(write_parquet(make_rows(600), tmp_path / "rows"))
    rows.collect()
    rows.cache().count()
    shutil.rmtree(tmp_path / "rows")
    assert "InMemoryRelation" in both(rows)
    rows.unpersist()


def test_dates_of_the_old_calendar_are_left_to_spark(classic, tmp_path, feeds, setting):
    days = [date(1000, 2, 28), date(2024, 1, 1)]
    rows = classic.createDataFrame(
        [(i, i % 2, days[i % 3 % 2]) for i in range(60)], ["x", "y", "day"]
    )
    setting("spark.sql.parquet.datetimeRebaseModeInWrite", "LEGACY")
    rows.write.parquet(str(tmp_path / "old"))
    found = ws.fit(rows, "y").evaluate(tmp_path / "old", by="day")
    assert "a date before 1900" in feeds()
    assert set(found.table()["segment"]) >= {"1000-02", "2024-01"}


def test_remote_files_that_would_lose_take_the_general_feed(classic, places, both, monkeypatch):
    assert "needs only 2 of the 10 columns" in both(places["remote"], columns="a")
    monkeypatch.setattr(supplying, "MOST_FILE_BYTES", 1000)
    assert "is remote, and over" in both(places["remote"])


def test_remote_files_of_mostly_other_bytes_take_the_general_feed(classic, mount, both):
    notes = [np.random.default_rng(i).bytes(3000) for i in range(3000)]
    write_parquet(make_rows().assign(notes=notes), mount / "bulky")
    assert "of the bytes of" in both("viewfs://test/mount/bulky")


@pytest.mark.parametrize("tasks", [2, 5])
def test_picks_are_bounded(spark, places, both, monkeypatch, tasks):
    for module in (picking, direct):
        monkeypatch.setattr(module, "task_count", lambda spark: tasks)
    assert "Spark's reader" not in both(places["local"], where="a > 0")
    monkeypatch.setattr(picking, "MOST_PICKED_BYTES", 500)
    assert "derived columns take over" in both(places["local"], where="a > 0")


def test_supplying_bytes_leaves_the_session_as_it_was(spark, mount, loans):
    write_parquet(loans, mount / "settings")
    before = spark.sql("SET").collect()
    assert as_csv(ws.fit("viewfs://test/mount/settings", **LOANS)) == as_csv(ws.fit(loans, **LOANS))
    assert spark.sql("SET").collect() == before
    assert type(spark).active() is spark


def test_the_private_api_is_used_in_one_file():
    private = re.compile(r"\._(jvm|jsc|jdf|jconf|jspark|gateway|ensure)")
    files = (ROOT / "woe_spark").rglob("*.py")
    assert [file.name for file in files if private.search(file.read_text())] == ["internals.py"]
