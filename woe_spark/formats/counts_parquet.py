"""`counts.parquet`: a row for each table of each variable. docs/formats.md describes it."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from woe_spark.formats import migrations
from woe_spark.formats.versions import stamp, version_of
from woe_spark.kernel.aggregates.categories import CategoryCounts, Skipped
from woe_spark.kernel.aggregates.cells import Cells
from woe_spark.kernel.aggregates.numbers import EdgeCounts, NumberCounts
from woe_spark.kernel.aggregates.periods import PeriodCounts
from woe_spark.kernel.aggregates.rows import ROWS, WEIGHT
from woe_spark.kernel.columns.values import Floats, Value
from woe_spark.methods.variable_counts import VariableCounts

_DOUBLES, _TEXTS = pa.list_(pa.float64()), pa.list_(pa.string())
SCHEMA = pa.schema(
    {
        "variable": pa.string(),
        "table": pa.string(),
        "kind": pa.string(),
        "decimal": pa.string(),
        "reason": pa.string(),
        "values": _TEXTS,
        "blanks": _TEXTS,
        "edges": _DOUBLES,
        "digits": pa.int32(),
        "low": _DOUBLES,
        "high": _DOUBLES,
        "top": _DOUBLES,
        "rows": pa.list_(pa.int64()),
        "weights": _DOUBLES,
    }
)
_VARIABLES_PER_GROUP = 128

Row = dict[str, Any]


def dumps(header: dict[str, Any], variables: Mapping[str, VariableCounts]) -> bytes:
    text = json.dumps(header)
    # Pages have checksums of their own, but the footer has none.
    footer = {"woe_spark": json.dumps(stamp("counts") | {"crc32": zlib.crc32(text.encode())})}
    schema = SCHEMA.with_metadata(footer | {"woe_spark.header": text})
    sink, items = pa.BufferOutputStream(), list(variables.items())
    settings = {"use_dictionary": False, "write_statistics": False, "write_page_checksum": True}
    with pq.ParquetWriter(sink, schema, compression="zstd", **settings) as writer:
        for start in range(0, len(items), _VARIABLES_PER_GROUP):
            rows = [
                {"variable": name, "kind": counts.kind, "decimal": counts.decimal} | table
                for name, counts in items[start : start + _VARIABLES_PER_GROUP]
                for table in _write_tables(counts)
            ]
            writer.write_batch(pa.RecordBatch.from_pylist(rows, schema))
    return sink.getvalue().to_pybytes()


def loads(content: bytes, name: str) -> tuple[dict[str, Any], dict[str, VariableCounts]]:
    file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
    footer = file.metadata.metadata
    found = json.loads(footer[b"woe_spark"])
    rows: Iterable[Row] = _rows_of(file)
    if version_of(found, "counts", name) == 1:
        header, rows = migrations.counts_from_1(rows)
    elif zlib.crc32(footer[b"woe_spark.header"]) == found["crc32"]:
        header = json.loads(footer[b"woe_spark.header"])
    else:
        raise ValueError("its header does not match its checksum")
    variables = {
        variable: _read_tables(list(tables), _n_classes(header))
        for variable, tables in groupby(rows, lambda row: row["variable"])
    }
    return header, variables


def _n_classes(header: Mapping[str, Any]) -> int:
    return len(header["target"]["classes"]) or 2


def _rows_of(file: pq.ParquetFile) -> Iterator[Row]:
    def plain(cell: Any) -> Any:
        is_numbers = pa.types.is_list(cell.type) and cell.type.value_type != pa.string()
        return cell.values.to_numpy() if is_numbers and cell.is_valid else cell.as_py()

    for batch in file.iter_batches(_VARIABLES_PER_GROUP):
        for cells in zip(*batch.columns):
            yield dict(zip(batch.schema.names, map(plain, cells)))


def _write_tables(counts: VariableCounts) -> Iterator[Row]:
    def classes(table: Floats) -> Row:
        weights = table[WEIGHT].ravel() if len(table) > 1 else None
        return {"rows": table[ROWS].astype(np.int64).ravel(), "weights": weights}

    def cells(table: str, cells: Cells) -> Row:
        bounds = {"low": cells.low, "high": cells.high, "top": cells.top}
        return {"table": table, "digits": cells.digits, **bounds, **classes(cells.counts)}

    first = counts.first
    if isinstance(first, CategoryCounts):
        yield {"table": "categories", "values": _spelt(first.categories), **classes(first.counts)}
    elif isinstance(first, NumberCounts):
        named = {"values": _spelt(first.codes), "blanks": first.blanks}
        yield {"table": "codes", **named, **classes(first.irregular)}
        yield cells("cells", first.cells)
        if counts.refined is not None:
            yield cells("refined", counts.refined)
        for counted in counts.at_edges:
            yield cells("at_edges", counted.cells) | {"edges": counted.edges}
    else:
        yield {"table": "skipped", "reason": first and first.reason}
    if periods := counts.periods:
        names = [json.dumps(period) for period in periods.periods]
        yield {
            "table": "periods",
            "values": names,
            "edges": periods.edges,
            **classes(periods.table),
        }


def _read_tables(tables: list[Row], n_classes: int) -> VariableCounts:
    def classes(row: Row) -> Floats:
        layers = [row[key] for key in ("rows", "weights") if row[key] is not None]
        width = len(row["rows"]) // n_classes
        return np.concatenate(layers, dtype=float).reshape(len(layers), n_classes, width)

    def cells(row: Row) -> Cells:
        return Cells(row["low"], row["high"], row["top"], classes(row), row["digits"])

    head, kind, decimal = tables[0], tables[0]["kind"], tables[0]["decimal"]
    if head["table"] == "skipped":
        return VariableCounts(kind, head["reason"] and Skipped(head["reason"]))
    by_name, periods = {row["table"]: row for row in tables}, None
    if by_period := by_name.get("periods"):
        names, table = tuple(map(json.loads, by_period["values"])), classes(by_period)
        periods = PeriodCounts(
            names, by_period["edges"], table.reshape(*table.shape[:2], len(names), -1)
        )
    if head["table"] == "categories":
        categories = tuple(_category(text, kind) for text in head["values"])
        return VariableCounts(
            kind, CategoryCounts(categories, classes(head)), decimal=decimal, periods=periods
        )
    codes, blanks = tuple(map(float, head["values"])), tuple(head["blanks"])
    return VariableCounts(
        kind,
        NumberCounts(cells(by_name["cells"]), codes, classes(head), blanks),
        cells(by_name["refined"]) if "refined" in by_name else None,
        tuple(EdgeCounts(row["edges"], cells(row)) for row in tables if row["table"] == "at_edges"),
        decimal,
        periods,
    )


def _spelt(values: Iterable[Value]) -> list[str]:
    return [str(value).lower() if isinstance(value, bool) else str(value) for value in values]


def _category(text: str, kind: str) -> Value:
    if kind == "text":
        return text
    if kind == "boolean":
        return text == "true"
    return int(text) if text.lstrip("-").isdigit() else float(text)
