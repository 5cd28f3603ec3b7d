"""The functions that users call."""

import logging
import warnings
from collections.abc import Collection, Mapping
from typing import Any

from woe_spark.config.options import Options, ReadOptions, given
from woe_spark.config.parsing import parse_options
from woe_spark.config.resolve import unhonoured_general
from woe_spark.engines.choosing import PathLike, csv_only, locate, open_source, warn_of_unused
from woe_spark.fitting.assembling import bin_all, options_for_counts
from woe_spark.fitting.counts import COUNTS_FILE, Counts
from woe_spark.fitting.scans import count_source, with_hints
from woe_spark.kernel.errors import InputError, sample_of
from woe_spark.kernel.readers.expected import Expected
from woe_spark.model.evidence import STEPS_FILE, Evidence
from woe_spark.model.model import MODEL_FILE, Model
from woe_spark.model.state import ModelState
from woe_spark.storage.loading import read_saved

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
        settings = options_for_counts(data, values)
        warn_of_unused(
            [key for key in ReadOptions.model_fields if key in options and key != "where"], "counts"
        )
        return build_model(data, settings, options)
    source, settings = open_checked(data, spark, values)
    return build_model(count_source(source, settings), settings, options)


def load(folder: PathLike) -> Model:
    """Open a saved model: its folder, or `model.json` alone."""
    saved = read_saved(locate(folder), MODEL_FILE, [COUNTS_FILE, STEPS_FILE])
    fitted = ModelState.from_json(saved.content, saved.file)
    if saved.record.get("model_hash") != fitted.hash or "sha256" not in saved.record:
        return Model(fitted, Evidence(), saved.file)
    return Model(fitted, Evidence(saved=saved._replace(content=b"")), saved.record["source"])


def load_counts(folder: PathLike) -> Counts:
    """Open the counts in a folder written by `Counts.save`, `Model.save` or the fit job."""
    saved = read_saved(locate(folder), COUNTS_FILE)
    return Counts.from_bytes(saved.content, saved.file)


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
        options.frequency,
        *(options.columns or []),
        *options.exclude,
        *options.variables,
    ]
    source = open_source(data, spark, options, Expected(tuple(filter(None, named))))
    warn_of_unused(csv_only(options, source), source.name)
    options = options if is_frame else parse_options(values, set(source.names))
    return source, with_hints(source, options)


def build_model(counts: Counts, options: Options, asked: Collection[str]) -> Model:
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
    settings = {
        key: value
        for key, value in sorted(given(options).items())
        if key != "reader" and value != {}
    }
    fitted = ModelState(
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
