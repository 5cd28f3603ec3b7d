"""The jobs behind the commands. Each returns its exit code."""

import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from woe_spark import api
from woe_spark.cli import display
from woe_spark.cli.arguments import option_values
from woe_spark.cli.runtime import Runtime
from woe_spark.config.options import Limits, ReadOptions
from woe_spark.config.parsing import parse, parse_options, read_toml
from woe_spark.engines.choosing import Table
from woe_spark.engines.interface import Engine, Source, StoredSource
from woe_spark.fitting.counts import Counts
from woe_spark.fitting.opening import open_training_rows
from woe_spark.fitting.scans import count_source
from woe_spark.kernel.errors import InputError
from woe_spark.model import Model, monitoring, new_rows
from woe_spark.model.building import build_model
from woe_spark.model.evaluation import Evaluation
from woe_spark.model.saving import read_model, write_model
from woe_spark.model.settings import take_bins
from woe_spark.reporting.comparing import comparison_files
from woe_spark.reporting.writing import report_files
from woe_spark.storage.output import Output
from woe_spark.storage.record import new_record, timed

BREACHED = 3


class Job:
    """What the jobs that write a folder share. `folders` are the models or counts that it reads."""

    def __init__(
        self,
        arguments: Namespace,
        runtime: Runtime,
        options: ReadOptions | None,
        folders: Sequence[str],
    ) -> None:
        """`options` is None for a job that reads no rows."""
        inputs = [*folders] if arguments.input is None else [*folders, arguments.input]
        paths = inputs if arguments.output is None else [arguments.output, *inputs]
        is_table = arguments.table is not None
        self.engine: Engine = (
            runtime.engine_for_rows(options, paths, is_table)
            if options
            else runtime.engine_for_files(paths)
        )
        self.data = Table(arguments.table) if is_table else arguments.input
        if arguments.output is not None:
            folder, *others = map(self.engine.locate, paths)
            self.output = Output(folder, arguments.command, arguments.overwrite, others)
        self.record = new_record(arguments.command)
        self.record |= {"run_id": arguments.run_id, "where": options and options.where}

    def load(self, folder: str) -> Model:
        model = Model(*read_model(self.engine.locate(folder)))
        self.record |= {"model": folder, "model_hash": model.hash}
        return model

    def reads(self, source: Source) -> None:
        """A table or a pattern does not show where its files are until it is opened."""
        folders = {unquote(uri).rpartition("/")[0]: unquote(uri) for uri in source.files()}
        self.output.keep_apart_from(map(self.engine.locate, folders.values()))
        self.record["source"] = source.name

    def verdict(self) -> int:
        if breaches := self.record["limits_passed"]:
            print(display.breaches(breaches), file=sys.stderr)
        return BREACHED if breaches else 0


def fit(arguments: Namespace, runtime: Runtime) -> int:
    values = (read_toml(arguments.config) if arguments.config else {}) | option_values(arguments)
    fitting = _fit_rows if arguments.counts is None else _fit_counts
    job, model = fitting(arguments, runtime, values)
    with job.output.staged(job.record) as staging, timed(job.record, "write"):
        job.record |= write_model(model.fitted, model.evidence, staging)
    display.fitted(model, job.output.folder)
    return 0


def _fit_rows(
    arguments: Namespace, runtime: Runtime, values: Mapping[str, Any]
) -> tuple[Job, Model]:
    options = parse_options(values)
    if options.target is None and not options.bins:
        raise InputError("--target is required: the name of the label column")
    job = Job(arguments, runtime, options, [options.bins] if options.bins else [])
    with timed(job.record, "scan"), runtime.progress(job.engine, "scanning"):
        taken = take_bins(values, job.engine.locate)
        source, options = open_training_rows(job.data, job.engine, taken.values)
        job.reads(source)
        counts = count_source(source, options)
    with timed(job.record, "bin"):
        return job, Model(*build_model(counts, options, values, taken.adjustments))


def _fit_counts(
    arguments: Namespace, runtime: Runtime, values: Mapping[str, Any]
) -> tuple[Job, Model]:
    if not arguments.counts:
        raise InputError("--counts needs at least one folder")
    job = Job(arguments, runtime, None, arguments.counts)
    with timed(job.record, "bin"):
        first, *others = (Counts.read(job.engine.locate(folder)) for folder in arguments.counts)
        return job, api.fit(sum(others, first), **values)


def transform(arguments: Namespace, runtime: Runtime) -> int:
    reading = option_values(arguments)
    job = Job(arguments, runtime, parse(ReadOptions, reading), [arguments.model])
    state = job.load(arguments.model).fitted
    with runtime.progress(job.engine, "transforming"):
        source, asked = new_rows.open_to_transform(
            state, job.data, arguments.encode, arguments.keep, job.engine, reading
        )
        assert isinstance(source, StoredSource)
        job.reads(source)
        with job.output.staged(job.record) as staging, timed(job.record, "transform"):
            with runtime.writing(job.engine):
                written = source.write(asked, staging)
            unseen = monitoring.unseen_in_rows(state.variables, written, state.rows["used"])
            shares = zip(unseen["variable"], unseen["unseen_share"].tolist())
            limits = parse(Limits, {"max_unseen": arguments.max_unseen})
            job.record |= {
                "rows": {"read": written.rows, "left_out": 0, "used": written.rows},
                "unseen_share": {name: share for name, share in shares if share},
                "limits_passed": monitoring.breaches(unseen, limits),
            }
    print(f"Transformed {written.rows:,} rows and {len(state.variables):,} variables.")
    print(f"Wrote {job.output.folder}")
    return job.verdict()


def evaluate(arguments: Namespace, runtime: Runtime) -> int:
    reading = option_values(arguments)
    job = Job(arguments, runtime, parse(ReadOptions, reading), [arguments.model])
    model = job.load(arguments.model)
    with timed(job.record, "scan"), runtime.progress(job.engine, "scanning"):
        by = [arguments.by] if arguments.by else []
        rows = new_rows.open_rows(model.fitted, job.data, by, job.engine, reading)
        job.reads(rows.source)
        counts = new_rows.count_rows(model.fitted, rows, labels=not arguments.no_labels)
    evaluation = Evaluation(counts, model.fitted, model.evidence)
    breaches = evaluation.breaches(arguments.max_psi, arguments.max_unseen)
    job.record |= {"rows": evaluation.rows, "limits_passed": breaches}
    with job.output.staged(job.record) as staging, timed(job.record, "write"):
        for name, content in report_files(evaluation.report_data(breaches)).items():
            (staging / name).write(content)
    display.evaluated(evaluation, job.output.folder)
    return job.verdict()


def compare(arguments: Namespace, runtime: Runtime) -> int:
    reading, folders = option_values(arguments), [arguments.old, arguments.new]
    has_rows = arguments.input is not None or arguments.table is not None
    job = Job(arguments, runtime, parse(ReadOptions, reading) if has_rows else None, folders)
    old, new = (Model(*read_model(job.engine.locate(folder))) for folder in folders)
    with runtime.progress(job.engine, "scanning"):
        comparison = api.compare(old, new, job.data, spark=job.engine, **reading)
    display.compared(comparison)
    if arguments.output:
        job.record |= {"old_hash": old.hash, "new_hash": new.hash}
        with job.output.staged(job.record) as staging:
            for name, content in comparison_files(comparison.report_data()).items():
                (staging / name).write(content)
        print(f"\nWrote {job.output.folder}: report.html, bins.csv and summary.csv")
    return 0


def export(arguments: Namespace, runtime: Runtime) -> int:
    folder = runtime.engine_for_files([arguments.model]).locate(arguments.model)
    model = Model(*read_model(folder))
    print(
        model.to_sql(arguments.dialect, arguments.table, arguments.encode, arguments.keep), end=""
    )
    return 0
