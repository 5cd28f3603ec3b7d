"""The jobs that read rows or counts. Each returns its exit code."""

from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from woe_spark import api
from woe_spark.cli import display
from woe_spark.cli.arguments import option_values
from woe_spark.cli.job import Job, bins_of
from woe_spark.cli.runtime import Runtime
from woe_spark.config.card import CardOptions
from woe_spark.config.options import Limits, ReadOptions
from woe_spark.config.parsing import parse, parse_options, read_toml
from woe_spark.engines.interface import StoredSource
from woe_spark.fitting.counts import Counts
from woe_spark.fitting.opening import open_training_rows
from woe_spark.fitting.scans import count_source
from woe_spark.kernel.bins.points import Scoring
from woe_spark.kernel.errors import InputError, refuse
from woe_spark.model import Model, monitoring, new_rows
from woe_spark.model.building import build_model
from woe_spark.model.card.building import build_card, card_options, open_passes
from woe_spark.model.card.evaluation import CardEvaluation
from woe_spark.model.card.saving import write_card
from woe_spark.model.card.scorecard import Scorecard
from woe_spark.model.evaluation import Evaluation
from woe_spark.model.saving import write_model
from woe_spark.model.settings import take_bins
from woe_spark.model.state import ModelState
from woe_spark.reporting.card import card_files
from woe_spark.reporting.comparing import comparison_files
from woe_spark.reporting.writing import report_files
from woe_spark.storage.record import timed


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


def scorecard(arguments: Namespace, runtime: Runtime) -> int:
    values = (read_toml(arguments.config) if arguments.config else {}) | option_values(arguments)
    # A variable's own options go with its bins, unless those are given.
    of_card = CardOptions.model_fields.keys() - (
        {"variables"} if arguments.model is None else set()
    )
    of_bins = {key: value for key, value in values.items() if key not in of_card}
    options, reading = card_options(
        {k: v for k, v in values.items() if k in of_card or k in ReadOptions.model_fields}
    )
    if arguments.model is None:
        job, model = _fit_rows(
            arguments, runtime, of_bins if "bins" in of_bins else {"preset": "scorecard"} | of_bins
        )
    else:
        parse_options(of_bins)
        refuse(
            [
                f"{key} is for binning, but --model gives the bins"
                for key in of_bins
                if key not in reading
            ]
        )
        job = Job(arguments, runtime, parse(ReadOptions, reading), [arguments.model])
        model = bins_of(job.load(arguments.model))
    with timed(job.record, "regression"), runtime.progress(job.engine, "fitting the card"):
        passes = open_passes(model.fitted, options, job.data, job.engine, reading)
        job.reads(passes.source)
        card = Scorecard(build_card(model.fitted, options, passes), model)
    with job.output.staged(job.record) as staging, timed(job.record, "write"):
        job.record |= write_card(card.state, model.evidence, staging) | {"passes": passes.count}
    display.built(card, job.output.folder)
    return 0


def transform(arguments: Namespace, runtime: Runtime) -> int:
    job = Job(arguments, runtime, parse(ReadOptions, option_values(arguments)), [arguments.model])
    state = bins_of(job.load(arguments.model)).fitted
    return _write_rows(arguments, runtime, job, state, arguments.encode or "woe")


def score(arguments: Namespace, runtime: Runtime) -> int:
    job = Job(arguments, runtime, parse(ReadOptions, option_values(arguments)), [arguments.model])
    card = job.load(arguments.model)
    if not isinstance(card, Scorecard):
        raise InputError(
            f"{arguments.model} holds only bins; build a card on them with woe-spark scorecard --model"
        )
    return _write_rows(
        arguments, runtime, job, card.state.used, card.scoring(arguments.reasons or 0)
    )


def _write_rows(
    arguments: Namespace, runtime: Runtime, job: Job, state: ModelState, encode: str | Scoring
) -> int:
    doing, done = (
        ("scoring", "Scored") if isinstance(encode, Scoring) else ("transforming", "Transformed")
    )
    with runtime.progress(job.engine, doing):
        source, asked = new_rows.open_to_transform(
            state, job.data, encode, arguments.keep, job.engine, option_values(arguments)
        )
        assert isinstance(source, StoredSource)
        job.reads(source)
        with job.output.staged(job.record) as staging, timed(job.record, arguments.command):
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
    print(f"{done} {written.rows:,} rows and {len(state.variables):,} variables.")
    print(f"Wrote {job.output.folder}")
    return job.verdict()


def evaluate(arguments: Namespace, runtime: Runtime) -> int:
    reading = option_values(arguments)
    job = Job(arguments, runtime, parse(ReadOptions, reading), [arguments.model])
    model, labels = job.load(arguments.model), not arguments.no_labels
    evaluation: Evaluation | CardEvaluation
    with timed(job.record, "scan"), runtime.progress(job.engine, "scanning"):
        state = model.state.used if isinstance(model, Scorecard) else model.fitted
        rows = new_rows.open_to_evaluate(state, job.data, arguments.by, job.engine, reading)
        job.reads(rows.source)
        if isinstance(model, Scorecard):
            evaluation = CardEvaluation(model.state, model.model.evidence, rows, labels)
        else:
            evaluation = Evaluation(new_rows.count_rows(state, rows, labels), state, model.evidence)
    breaches = evaluation.breaches(arguments.max_psi, arguments.max_unseen)
    job.record |= {"rows": evaluation.rows, "limits_passed": breaches}
    with job.output.staged(job.record) as staging, timed(job.record, "write"):
        if isinstance(evaluation, CardEvaluation):
            of_bins = evaluation.variables.breaches(arguments.max_psi, arguments.max_unseen)
            files = report_files(evaluation.variables.report_data(of_bins), "bins.html")
            files |= card_files(evaluation.report_data(breaches))
        else:
            files = report_files(evaluation.report_data(breaches))
        for name, content in files.items():
            (staging / name).write(content)
    display.evaluated(evaluation, job.output.folder)
    return job.verdict()


def compare(arguments: Namespace, runtime: Runtime) -> int:
    reading, folders = option_values(arguments), [arguments.old, arguments.new]
    has_rows = arguments.input is not None or arguments.table is not None
    job = Job(arguments, runtime, parse(ReadOptions, reading) if has_rows else None, folders)
    old, new = (api.load_from(job.engine.locate(folder)) for folder in folders)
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
