"""Spark names the files and the rows, and works out the columns that the files do not hold."""

from collections.abc import Mapping
from functools import partial
from itertools import groupby, pairwise
from typing import Any

from pyspark.sql import functions

from woe_spark.engines.spark import runner
from woe_spark.engines.spark.plans import PlainParquet
from woe_spark.engines.spark.session import input_errors, task_count
from woe_spark.kernel.readers.files import shown
from woe_spark.kernel.readers.parquet import LeaveToSpark
from woe_spark.kernel.readers.picks import PIECES_DDL, Picks, Piece, pack_pieces, within

# They go by way of the driver to every task. A row takes a bit at most, without its sent values.
MOST_PICKED_BYTES = 100 << 20
_SHARING_THE_LIMIT = 2  # more tasks than this are held to it by one more stage
_BITMAP_ROWS = 1 << 15  # fixed by Spark

Found = list[tuple[str, int, Piece]]  # each piece with the URI and size of its file


def pick(plain: PlainParquet, sent: Mapping[str, str], whole_files: bool) -> dict[str, Picks]:
    """By URI, the files that have a picked row. `sent` gives the SQL of each column to send."""
    rows = plain.rows.where("_metadata.row_index = 0") if whole_files else plain.rows
    columns = {"file": "file_path", "size": "file_size", "row": "row_index"}
    with input_errors("read the input"):
        rows = rows.selectExpr(
            *(f"_metadata.{field} AS {name}" for name, field in columns.items()),
            *(f"{sql} AS c{index}" for index, sql in enumerate(sent.values())),
        )
        found = None if sent or whole_files else _bitmaps(rows)
        found = _packed_in_python(rows, list(sent)) if found is None else found
    files = {}
    for (uri, size), of_file in groupby(sorted(found), key=lambda item: item[:2]):
        pieces = [piece for *_, piece in of_file]
        if uri in files or any(one.last >= two.first for one, two in pairwise(pieces)):
            raise LeaveToSpark(f"it reads {shown(uri)} more than once")
        files[uri] = Picks(size, pieces, whole_files)
    return files


def _bitmaps(rows: Any) -> Found | None:
    """Twice as fast, as no row leaves the JVM. None if they are too many, or a row comes twice."""
    most = MOST_PICKED_BYTES // (_BITMAP_ROWS // 8)
    blocks = rows.groupBy("file", "size", functions.expr(f"row - row % {_BITMAP_ROWS}"))
    bits = functions.expr(f"bitmap_construct_agg(row % {_BITMAP_ROWS})")
    found = blocks.agg(bits, functions.expr("count(1)")).limit(most + 1).collect()
    if len(found) > most or any(int.from_bytes(row[3]).bit_count() != row[4] for row in found):
        return None
    return [
        (uri, size, Piece.of(first, first + _BITMAP_ROWS - 1, bytes(bits)))
        for uri, size, first, bits, _ in found
    ]


def _packed_in_python(rows: Any, names: list[str]) -> Found:
    n_tasks = task_count(rows.sparkSession)
    most = MOST_PICKED_BYTES // (n_tasks if n_tasks <= _SHARING_THE_LIMIT else 1)
    pack = partial(pack_pieces, names, most)
    pieces = runner.map_batches(rows.coalesce(n_tasks), pack, PIECES_DDL)
    if n_tasks > _SHARING_THE_LIMIT:
        pieces = runner.map_batches(pieces.repartition(1), partial(within, most), PIECES_DDL)
    found = pieces.collect()
    if any(row["file"] is None for row in found):
        raise LeaveToSpark(
            f"the picked rows and derived columns take over {MOST_PICKED_BYTES >> 20} MB"
        )
    return [
        (uri, size, Piece(first, last, bytes(mask), bytes(sent)))
        for uri, size, first, last, mask, sent in found
    ]
