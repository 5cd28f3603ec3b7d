"""From counts and options to the two parts of a model: its state, and the evidence behind it."""

import logging
import warnings
from collections.abc import Collection
from typing import Any

from woe_spark.config.options import Options, given, recorded
from woe_spark.config.resolve import unhonoured_general
from woe_spark.fitting.assembling import bin_all
from woe_spark.fitting.counts import Counts
from woe_spark.kernel.errors import sample_of
from woe_spark.model.evidence import Evidence
from woe_spark.model.state import ModelState

log = logging.getLogger("woe_spark")


def build_model(
    counts: Counts,
    options: Options,
    asked: Collection[str],
    log_so_far: tuple[dict[str, Any], ...] = (),
) -> tuple[ModelState, Evidence]:
    """`asked` are the options that the caller gave, as opposed to those inherited from counts."""
    binned, rows = bin_all(counts, options), counts.row_summary()
    binned.warn(stacklevel=3)
    for key in unhonoured_general(given(options), binned.honoured):
        if key in asked:
            warnings.warn(f"no variable can honour {key}, so it has no effect", stacklevel=3)
    if rows["no_label"]:
        log.warning("left out %s rows with no label", f"{rows['no_label']:,}")
    if left_out := counts.target.left_out(counts.rows.labels):
        count, labels = f"{rows['other_label']:,}", sample_of(left_out)
        log.warning("left out %s rows that are neither good nor bad: %s", count, labels)
    state = ModelState(
        variables=tuple(binned.variables),
        target=counts.target,
        weight=counts.weight,
        woe_sign=options.woe_sign,
        rows=rows,
        labels=counts.rows.labels,
        options=recorded(options),
        skipped=binned.skipped,
        adjustments=log_so_far,
    )
    return state, Evidence(counts.source, counts, binned.traces)
