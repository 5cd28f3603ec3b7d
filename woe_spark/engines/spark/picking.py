"""Spark names the files and the rows, and works out the columns that the files do not hold."""

from collections.abc import Mapping
from functools import partial
from itertools import groupby, pairwise

from woe_spark.engines.spark import runner
from woe_spark.engines.spark.plans import PlainParquet
from woe_spark.engines.spark.session import input_errors, task_count
from woe_spark.kernel.readers.files import shown
from woe_spark.kernel.readers.parquet import LeaveToSpark
from woe_spark.kernel.readers.picks import PIECES_DDL, Picks, Piece, pack_pieces, within

# They go by way of the driver to every task. A row takes a bit at most, without its sent values.
MOST_PICKED_BYTES = 100 << 20
_SHARING_THE_LIMIT = 2  # more tasks than this are held to it by one more stage


def pick(plain: PlainParquet, sent: Mapping[str, str], whole_files: bool) -> dict[str, Picks]:
    """By URI, the files that have a picked row. `sent` gives the SQL of each column to send."""
    rows = plain.rows.where("_metadata.row_index = 0") if whole_files else plain.rows
    columns = ["_metadata.file_path", "_metadata.file_size", "_metadata.row_index", *sent.values()]
    n_tasks, names = task_count(rows.sparkSession), list(sent)
    most = MOST_PICKED_BYTES // (n_tasks if n_tasks <= _SHARING_THE_LIMIT else 1)

    with input_errors("read the input"):
        rows = rows.selectExpr(*(f"{sql} AS c{i}" for i, sql in enumerate(columns)))
        pieces = runner.map_batches(
            rows.coalesce(n_tasks), partial(pack_pieces, names, most), PIECES_DDL
        )
        if n_tasks > _SHARING_THE_LIMIT:
            pieces = runner.map_batches(pieces.repartition(1), partial(within, most), PIECES_DDL)
        found = pieces.collect()
    if any(row["file"] is None for row in found):
        raise LeaveToSpark(
            f"the picked rows and derived columns take over {MOST_PICKED_BYTES >> 20} MB"
        )
    files = {}
    for (uri, size), of_file in groupby(sorted(found), key=lambda row: row[:2]):
        own = [Piece(*row[2:4], *map(bytes, row[4:])) for row in of_file]
        if uri in files or any(one.last >= two.first for one, two in pairwise(own)):
            raise LeaveToSpark(f"it reads {shown(uri)} more than once")
        files[uri] = Picks(size, own, whole_files)
    return files
