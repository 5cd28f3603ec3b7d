"""A task that transforms its rows, and hands Spark the bytes of one Parquet file to store."""

import io
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa

from woe_spark.kernel.errors import InputError
from woe_spark.kernel.readers.parquet import LeaveToSpark, leaving_bad_text
from woe_spark.kernel.readers.text_rows import as_rows
from woe_spark.kernel.tasks.packing import Trouble
from woe_spark.kernel.tasks.running import Batches
from woe_spark.kernel.tasks.transform_work import FileStyle, TransformWork, Written

ROWS_DDL = "bytes binary, report string"
_ROWS = pa.schema({"bytes": pa.binary(), "report": pa.string()})


def write_as_rows(
    work: TransformWork,
    tables: Callable[[Batches], Iterator[pa.Table]],
    style: FileStyle,
    batches: Batches,
) -> Batches:
    """The last row has the task's report: its counts, or else its trouble."""
    written, sink, size, last = Written(), io.BytesIO(), 0, None

    def encoded() -> Iterator[bytes]:
        for _ in work.write_in_steps(tables(batches), sink, written, style):
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()

    try:
        with leaving_bad_text():
            for row in as_rows(encoded()):
                if last is not None:
                    yield pa.record_batch([[last], [None]], schema=_ROWS)
                last, size = row, size + len(row) + 1
        counts = [written.rows, written.size, +written.untrained, +written.other]
        report = {"bytes": size, "counts": counts}
    except (InputError, LeaveToSpark) as error:
        report = {"trouble": vars(Trouble.of(error))}
    yield pa.record_batch([[last or b""], [json.dumps(report)]], schema=_ROWS)


def add_up_reports(reports: Iterable[str]) -> tuple[Written, int]:
    """What the tasks wrote, and in how many bytes. Any trouble among them is raised."""
    found = list(map(json.loads, reports))
    troubles = (Trouble(**report["trouble"]) for report in found if "trouble" in report)
    sum(troubles, Trouble()).raise_any()
    written = (
        Written(rows, size, Counter(untrained), Counter(other))
        for rows, size, untrained, other in (report["counts"] for report in found)
    )
    return sum(written, Written()), sum(report["bytes"] for report in found)
