"""Every use of Spark's private API. All of it needs a classic session."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple


class FileScan(NamedTuple):
    """An optimised plan of filters and projections over files.

    `nodes` are Spark's own JSON for it, from the top down. `rows` is a frame of that plan: no
    view or alias is left in it to hide `_metadata`.
    """

    nodes: list[dict[str, Any]]
    rows: Any
    format_class: str
    index_class: str
    options: list[str]
    partitions: list[str]
    metadata: dict[str, dict[str, Any]]  # by stored column; the nodes leave it out


def file_scan(frame: Any) -> FileScan | str:
    """Or else what the plan holds that makes it something more."""
    # A new query, since a frame keeps its first plan, though it may have been cached since.
    query = frame.select("*")._jdf.queryExecution()
    plan = leaf = query.optimizedPlan()
    while leaf.nodeName() in ("Project", "Filter"):
        leaf = leaf.child()
    if leaf.nodeName() != "LogicalRelation":
        return f"a {leaf.nodeName()}"
    relation = leaf.relation()
    if relation.getClass().getSimpleName() != "HadoopFsRelation":
        return f"a {relation.getClass().getSimpleName()}"
    if not plan.deterministic():
        return "an expression that is not deterministic"
    query.executedPlan()  # with all its columns, so that any access check on them runs
    spark = frame.sparkSession
    sql = spark._jvm.org.apache.spark.sql
    dataset = sql.Dataset if spark.version.startswith("3.") else sql.classic.Dataset
    return FileScan(
        json.loads(plan.toJSON()),
        type(frame)(dataset.ofRows(spark._jsparkSession, plan), spark),
        relation.fileFormat().getClass().getName(),
        relation.location().getClass().getSimpleName(),
        relation.options().keys().mkString("\n").splitlines(),
        list(relation.partitionSchema().fieldNames()),
        {f["name"]: f["metadata"] for f in json.loads(relation.dataSchema().json())["fields"]},
    )


def plan_parts(frame: Any) -> set[str]:
    """The sorts of node in an optimised plan, with a relation's format in place of its sort."""
    plan = frame.select("*")._jdf.queryExecution().optimizedPlan()
    parts, pending = set() if plan.deterministic() else {"not deterministic"}, [plan]
    while pending:
        node = pending.pop()
        name, children = node.nodeName(), node.children()
        parts.add(node.relation().toString().lower() if name == "LogicalRelation" else name)
        pending += map(children.apply, range(children.size()))
    return parts


def session_with(spark: Any, settings: Mapping[str, object]) -> Any:
    """A copy of the session, with its credentials, so that the caller's settings never change."""
    copy = type(spark)(spark.sparkContext, spark._jsparkSession.cloneSession())
    for key, value in settings.items():
        copy.conf.set(key, str(value))
    return copy


def hadoop_path_class(spark: Any) -> Any:
    return spark._jvm.org.apache.hadoop.fs.Path


def hadoop_settings(spark: Any) -> Any:
    """The cluster's, and any that were set on the session."""
    return spark._jsparkSession.sessionState().newHadoopConf()


def driver_heap_bytes(spark: Any) -> int:
    return spark._jvm.java.lang.Runtime.getRuntime().maxMemory()


def has_running_tasks(spark: Any) -> bool:
    executors = spark.sparkContext._jsc.sc().statusTracker().getExecutorInfos()
    return any(executor.numRunningTasks() for executor in executors)


def hive_settings(settings: Mapping[str, str]) -> dict[str, str]:
    """What a new session needs to see the Hive metastore, unless the site has chosen a catalog."""
    # Imported here, because a Connect-only install has neither.
    from py4j.java_gateway import JavaClass
    from pyspark import SparkConf, SparkContext

    key = "spark.sql.catalogImplementation"
    SparkContext._ensure_initialized(conf=SparkConf().setAll(list(settings.items())))
    jvm: Any = SparkContext._jvm
    has_hive = isinstance(jvm.org.apache.spark.sql.hive.HiveSessionStateBuilder, JavaClass)
    return {key: "hive"} if has_hive and not SparkConf().contains(key) else {}
