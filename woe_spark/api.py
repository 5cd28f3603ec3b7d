"""The functions that users call."""

import logging
import warnings
from collections.abc import Mapping
from typing import Any

from woe_spark.config.options import Options, given
from woe_spark.config.parsing import parse_options
from woe_spark.counts import COUNTS_FILE, Counts
from woe_spark.errors import InputError
from woe_spark.fitting.bins import bin_counts, options_for_counts
from woe_spark.fitting.scans import count_source
from woe_spark.model.evidence import Evidence
from woe_spark.model.fitted import Fitted
from woe_spark.model.model import MODEL_FILE, Model
from woe_spark.sources import PathLike, locate, open_source
from woe_spark.storage.location import Location
from woe_spark.storage.output import last_whole, read_record

log = logging.getLogger("woe_spark")


def count(data: Any, target: str | None = None, *, spark: Any = None, **options: Any) -> Counts:
    """Scan `data` and return its counts. It takes the options of `fit`."""
    return count_source(*open_checked(data, spark, {"target": target, **options}))


def fit(data: Any, target: str | None = None, *, spark: Any = None, **options: Any) -> Model:
    """Bin every variable of `data` against `target`.

    `data` is a Spark or pandas DataFrame, a Parquet or CSV path, or `Counts`.
    docs/options.md lists the options. Bad settings or input raise `InputError`.
    """
    values = {"target": target, **options}
    if isinstance(data, Counts):
        return build_model(data, options_for_counts(data, values))
    source, settings = open_checked(data, spark, values)
    return build_model(count_source(source, settings), settings)


def load(folder: PathLike) -> Model:
    """Open a saved model: its folder, or `model.json` alone."""
    file = _saved_file(folder, MODEL_FILE)
    fitted = Fitted.from_json(file.read(), str(file))
    record = read_record(file.parent) or {}
    if record.get("model_hash") != fitted.hash or "sha256" not in record:
        return Model(fitted, Evidence(), str(file))
    return Model(fitted, Evidence(folder=file.parent, digests=record["sha256"]), record["source"])


def load_counts(folder: PathLike) -> Counts:
    """Open the counts in a folder written by `Counts.save`, `Model.save` or the fit job."""
    file = _saved_file(folder, COUNTS_FILE)
    return Counts.from_bytes(file.read(), str(file))


def open_checked(data: Any, spark: Any, values: Mapping[str, Any]) -> tuple[Any, Options]:
    """Check the options as early as each problem can be known, and open the source."""
    # A frame's columns are known at once, so its unknown ones join the other problems.
    is_frame = hasattr(data, "columns") and not isinstance(data, Counts)
    options = parse_options(values, {str(name) for name in data.columns} if is_frame else None)
    if options.target is None:
        raise InputError("target is required: the name of the label column")
    named = [
        options.target,
        options.weight,
        *(options.columns or []),
        *options.exclude,
        *options.variables,
    ]
    source = open_source(data, spark, options, [name for name in named if name])
    return source, options if is_frame else parse_options(values, set(source.names))


def build_model(counts: Counts, options: Options) -> Model:
    binned, rows = bin_counts(counts, options), counts.row_summary()
    for name, reason in binned.skipped.items():
        warnings.warn(f"skipped {name!r}: {reason}", stacklevel=3)
    for key, why in (
        ("no_label", "with no label"),
        ("other_label", "that are neither good nor bad"),
    ):
        if rows[key]:
            log.warning("left out %s rows %s", f"{rows[key]:,}", why)
    settings = {
        key: value
        for key, value in sorted(given(options).items())
        if key != "reader" and value != {}
    }
    fitted = Fitted(
        variables=tuple(binned.variables),
        target=counts.target,
        weight=counts.weight,
        woe_sign=options.woe_sign,
        rows=rows,
        labels=counts.rows.labels,
        options=settings,
        skipped=binned.skipped,
    )
    return Model(fitted, Evidence(counts, binned.traces), counts.source)


def _saved_file(path: PathLike, name: str) -> Location:
    place = last_whole(locate(path))
    file = place if place.exists() and place.names() is None else place / name
    if not file.exists():
        raise InputError(
            f"there is no {name} in {place}" if place.exists() else f"{place} does not exist"
        )
    return file
