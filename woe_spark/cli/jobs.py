"""The fit, transform, evaluate and export jobs. Each returns its exit code."""

import sys
from argparse import Namespace
from typing import Any
from urllib.parse import unquote

from woe_spark import api
from woe_spark.cli import display
from woe_spark.cli.arguments import option_values
from woe_spark.cli.runtime import Runtime
from woe_spark.config.options import Limits, ReadOptions
from woe_spark.config.parsing import parse, parse_options, read_toml
from woe_spark.engines.choosing import Table
from woe_spark.fitting.scans import count_source
from woe_spark.kernel.errors import InputError
from woe_spark.model import Model, monitoring
from woe_spark.model.new_rows import Opened, open_rows
from woe_spark.reporting.writing import report_files
from woe_spark.storage.output import Output
from woe_spark.storage.record import new_record, timed

BREACHED = 3


def fit(arguments: Namespace, runtime: Runtime) -> int:
    values = (read_toml(arguments.config) if arguments.config else {}) | option_values(arguments)
    if arguments.counts is not None:
        if not arguments.counts:
            raise InputError("--counts needs at least one folder")
        output = _output(arguments, runtime, arguments.counts, needs_spark=False)
        record = _record(arguments)
        with timed(record, "bin"):
            first, *others = map(api.load_counts, arguments.counts)
            model = api.fit(sum(others, first), **values)
    else:
        if parse_options(values).target is None:
            raise InputError("--target is required: the name of the label column")
        output, record = _output(arguments, runtime, []), _record(arguments)
        with timed(record, "scan"), runtime.progress("scanning"):
            source, options = api.open_checked(_data(arguments), runtime.spark, values)
            _keep_apart(output, source, runtime)
            counts = count_source(source, options)
        with timed(record, "bin"):
            model = api.build_model(counts, options, values)
    with output.staged(record) as staging, timed(record, "write"):
        record |= model.write_files(staging)
    display.fitted(model, output.folder)
    return 0


def transform(arguments: Namespace, runtime: Runtime) -> int:
    from woe_spark.engines.spark.transform import write_counting_unseen

    model, output, record = _start_scoring(arguments, runtime)
    with runtime.progress("transforming"):
        opened = _open(model, arguments, arguments.keep or [], output, runtime)
        variables, keep = opened.variables, None if arguments.keep is None else opened.also
        with output.staged(record) as staging, timed(record, "transform"):
            with runtime.writing():
                written = write_counting_unseen(
                    opened.source,
                    variables,
                    arguments.encode,
                    keep,
                    model.fitted.frequency,
                    staging.uri,
                )
            rows = written.rows
            if rows and not any(name.endswith(".parquet") for name in staging.names() or []):
                raise InputError(
                    f"Spark wrote to another machine's {output.folder}; use a path that both share"
                )
            record["source"] = opened.source.name
            record["rows"] = {"read": rows, "left_out": 0, "used": rows}
            unseen = monitoring.unseen_in_rows(
                variables, written.untrained, written.other, written.size, model.fitted.rows["used"]
            )
            shares = zip(unseen["variable"], unseen["unseen_share"].tolist())
            record["unseen_share"] = {name: share for name, share in shares if share}
            limits = Limits.model_validate({"max_unseen": arguments.max_unseen})
            record["limits_passed"] = monitoring.breaches(unseen, limits)
    print(f"Transformed {rows:,} rows and {len(variables):,} variables.\nWrote {output.folder}")
    return _verdict(record)


def evaluate(arguments: Namespace, runtime: Runtime) -> int:
    model, output, record = _start_scoring(arguments, runtime)
    with timed(record, "scan"), runtime.progress("scanning"):
        by = [arguments.by] if arguments.by else []
        opened = _open(model, arguments, by, output, runtime)
        evaluation = model.evaluate_opened(opened, labels=not arguments.no_labels)
    breaches = evaluation.breaches(arguments.max_psi, arguments.max_unseen)
    record |= {"source": opened.source.name, "rows": evaluation.rows, "limits_passed": breaches}
    with output.staged(record) as staging, timed(record, "write"):
        for name, content in report_files(evaluation.content(breaches)).items():
            (staging / name).write(content)
    display.evaluated(evaluation, output.folder)
    return _verdict(record)


def export(arguments: Namespace, runtime: Runtime) -> int:
    runtime.locate(arguments.model, needs_spark=False)
    model = api.load(arguments.model)
    print(
        model.to_sql(arguments.dialect, arguments.table, arguments.encode, arguments.keep), end=""
    )
    return 0


def _record(arguments: Namespace) -> dict[str, Any]:
    where = getattr(arguments, "where", None)
    return new_record(arguments.command) | {"run_id": arguments.run_id, "where": where}


def _data(arguments: Namespace) -> str | Table:
    return arguments.input if arguments.table is None else Table(arguments.table)


def _output(
    arguments: Namespace,
    runtime: Runtime,
    inputs: list[str],
    needs_spark: bool = True,
) -> Output:
    paths = inputs if arguments.input is None else [*inputs, arguments.input]
    folder, *sources = (runtime.locate(path, needs_spark) for path in [arguments.output, *paths])
    return Output(folder, arguments.command, arguments.overwrite, sources)


def _keep_apart(output: Output, source: Any, runtime: Runtime) -> None:
    """A table or a pattern does not show where its files are until it is opened."""
    folders = {unquote(uri).rpartition("/")[0]: unquote(uri) for uri in source.files()}
    output.keep_apart_from(runtime.locate(file) for file in folders.values())


def _open(
    model: Model, arguments: Namespace, also: list[str], output: Output, runtime: Runtime
) -> Opened:
    reading, passes_on = option_values(arguments), arguments.command == "transform"
    rows = open_rows(model.fitted, _data(arguments), also, runtime.spark, reading, passes_on)
    _keep_apart(output, rows.source, runtime)
    return rows


def _start_scoring(arguments: Namespace, runtime: Runtime) -> tuple[Model, Output, dict[str, Any]]:
    parse(ReadOptions, option_values(arguments))
    output = _output(arguments, runtime, [arguments.model])
    model = api.load(arguments.model)
    record = _record(arguments) | {"model": arguments.model, "model_hash": model.hash}
    return model, output, record


def _verdict(record: dict[str, Any]) -> int:
    if record["limits_passed"]:
        print(display.breaches(record["limits_passed"]), file=sys.stderr)
    return BREACHED if record["limits_passed"] else 0
