"""Tell whether a frame is plain Parquet under filters and projections, and where its columns come from."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from woe_spark.engines.spark.internals import FileScan, file_scan, plan_parts
from woe_spark.engines.spark.session import is_classic
from woe_spark.kernel.errors import cause_of
from woe_spark.kernel.readers.parquet import LeaveToSpark

VERIFY_CHECKSUMS = "parquet.page.verify-checksum.enabled"

_PARQUET = "org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat"
_PRUNES_COLUMNS = {"Project", "Filter", "Join", "Range", "LocalRelation", "parquet", "orc"}
# A table format brings an index of its own.
_PLAIN_INDEXES = ("InMemoryFileIndex", "CatalogFileIndex", "MetadataLogFileIndex")
# These choose files, which Spark goes on doing, or else only matter to a writer.
_HARMLESS_OPTIONS = {
    *("path", "paths", "basepath", "pathglobfilter", "recursivefilelookup", "mergeschema"),
    *("modifiedbefore", "modifiedafter", "serialization.format", "compression"),
    *("parquet.compression", "partitionoverwritemode", VERIFY_CHECKSUMS),
}
_CHANGES_THE_READING = ("spark.sql.caseSensitive", "spark.sql.parquet.int96TimestampConversion")

Expression = list[dict[str, Any]]  # its nodes, from the top down


@dataclass(frozen=True)
class PlainParquet:
    """`rows` can be asked for `_metadata`. `stored` maps its unchanged columns to their names in the files.

    `per_file` are the columns that have one value in each file, such as partitions. With
    `whole_files`, no filter tells one row of a file from another. The files have `width` columns.
    """

    rows: Any
    stored: Mapping[str, str]
    per_file: Collection[str]
    whole_files: bool
    width: int


def reads_columns_apart(frame: Any) -> bool:
    """Whether scans of some columns each see the same rows, and together cost about one scan."""
    return is_classic(frame.sparkSession) and plan_parts(frame) <= _PRUNES_COLUMNS


def _file_scan(frame: Any) -> FileScan:
    if not is_classic(frame.sparkSession):
        raise LeaveToSpark("Spark Connect does not show its plan")
    try:
        found = file_scan(frame)
    except Exception as error:  # If it is the frame's fault, Spark's reader will raise it again.
        raise LeaveToSpark(f"its plan cannot be read ({cause_of(error)})") from None
    if isinstance(found, str):
        raise LeaveToSpark(f"its plan has {found}")
    if found.rows.columns != frame.columns:
        raise LeaveToSpark("the optimiser respells its columns")
    return found


def plain_parquet(frame: Any) -> PlainParquet:
    """Raises LeaveToSpark for anything that is not known to be safe."""
    scan = _file_scan(frame)
    if scan.format_class != _PARQUET or scan.index_class not in _PLAIN_INDEXES:
        found = scan.format_class.rpartition(".")[2]
        raise LeaveToSpark(f"it is not plain Parquet, but a {found} with a {scan.index_class}")
    if others := sorted(set(map(str.lower, scan.options)) - _HARMLESS_OPTIONS):
        raise LeaveToSpark(f"it has the read option {others[0]}")
    *above, relation = scan.nodes
    columns = [column for (column,) in relation["output"]]
    require_plain_reading(scan.rows, [column["name"] for column in columns])
    partitions = set(map(str.lower, scan.partitions))
    per_file = {_id(column) for column in columns if column["name"].lower() in partitions}
    by_name = {name for name, metadata in scan.metadata.items() if is_read_by_name(metadata)}
    stored = {
        _id(column): column["name"]
        for column in columns
        if _id(column) not in per_file and column["name"] in by_name
    }
    whole_files = True
    for node in reversed(above):
        if "condition" in node:
            whole_files = whole_files and _inputs(node["condition"]) <= per_file
            continue
        columns = [expression[0] for expression in node["projectList"]]
        for top, *below in node["projectList"]:
            if len(below) == 1 and _is_column(below[0]) and _id(below[0]) in stored:
                stored[_id(top)] = stored[_id(below[0])]
            elif below and _inputs(below) <= per_file:
                per_file.add(_id(top))
    ids = dict(zip(scan.rows.columns, map(_id, columns), strict=True))
    return PlainParquet(
        scan.rows,
        {name: stored[id_] for name, id_ in ids.items() if id_ in stored},
        {name for name, id_ in ids.items() if id_ in per_file},
        whole_files,
        len(relation["output"]),
    )


def is_read_by_name(metadata: Collection[str]) -> bool:
    """Whether what a file holds under a column's name settles its values."""
    return "parquet.field.id" not in metadata and "EXISTS_DEFAULT" not in metadata


def require_plain_reading(rows: Any, stored_names: Collection[str]) -> None:
    if "_metadata" in map(str.lower, [*stored_names, *rows.columns]):
        raise LeaveToSpark("it has a column called _metadata")
    for key in _CHANGES_THE_READING:
        if rows.sparkSession.conf.get(key, "false").lower() != "false":
            raise LeaveToSpark(f"{key} is set")


def _id(node: dict[str, Any]) -> int:
    return node["exprId"]["id"]


def _is_column(node: dict[str, Any]) -> bool:
    return node["class"].endswith(".AttributeReference")


def _inputs(expression: Expression) -> set[int]:
    return {_id(node) for node in expression if _is_column(node)}
