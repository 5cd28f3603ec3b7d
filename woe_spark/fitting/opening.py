"""Settle the options of a fit: against the rows that it will scan, or the counts that it is given."""

from collections.abc import Callable, Mapping
from typing import Any

from woe_spark.config.inheriting import LABEL_OPTIONS, overridden
from woe_spark.config.options import Options, ReadOptions, given
from woe_spark.config.parsing import parse, parse_options, with_text_names
from woe_spark.engines.choosing import frame_columns, open_source, unused_options, warn_of_unused
from woe_spark.engines.interface import Source
from woe_spark.fitting.counts import Counts
from woe_spark.fitting.variable_plan import with_hints
from woe_spark.kernel.aggregates.target import label_texts
from woe_spark.kernel.columns.values import Kind
from woe_spark.kernel.errors import InputError, refuse
from woe_spark.kernel.readers.expected import Expected


def open_training_rows(data: Any, spark: Any, values: Mapping[str, Any]) -> tuple[Source, Options]:
    """Check the options as early as each problem can be known, and open the source."""
    # A frame's columns are known at once, so its unknown ones join the other problems.
    columns = frame_columns(data)
    options = parse_options(values, columns)
    if options.target is None:
        raise InputError("target is required: the name of the label column")
    roles = options.target, options.weight, options.frequency, options.period
    named = *roles, *(options.columns or []), *options.exclude, *options.variables
    source = open_source(data, spark, options, Expected(tuple(filter(None, named))))
    warn_of_unused(unused_options(options, source), source.name)
    if columns is None:
        options = parse_options(values, set(source.names))
    return source, with_hints(source, options)


def options_for_counts(counts: Counts, values: Mapping[str, Any]) -> Options:
    """The new options, over those of the count."""
    new = given(parse(Options, with_text_names(values, counts.columns)))
    new = {
        key: value for key, value in new.items() if value is not None or key not in LABEL_OPTIONS
    }
    warn_of_unused(
        [key for key in ReadOptions.model_fields if key in new and key != "where"], "counts"
    )
    options = parse_options(overridden(counts.options, new), counts.columns)
    problems = [
        f"the counts were made with {key} = {counts.options.get(key)!r}; to change it, count again"
        for key in _changed_since(counts, options)
    ]
    uncounted = [name for name in options.columns or [] if name not in counts.variables]
    refuse(problems + [f"column {name!r} was not counted" for name in uncounted])
    return options


def _changed_since(counts: Counts, options: Options) -> list[str]:
    """The options that decided what was counted, and that now differ."""
    target = counts.target

    def names_the_same(labels: Any, was_named: Callable[[str], bool]) -> bool:
        kinds: tuple[Kind, ...] = ("text", "number", "boolean")
        named = {text for kind in kinds for text in label_texts(labels, kind)}
        return not labels or all(
            (label in named) == was_named(label) for label in counts.rows.labels
        )

    def is_good(label: str) -> bool:
        return target.class_of(label) >= 0 and not target.is_bad(label)

    same = {
        "target": options.target == target.column,
        "weight": options.weight == counts.weight,
        "frequency": options.frequency == counts.options.get("frequency"),
        "period": options.period == counts.options.get("period"),
        "multiclass": options.multiclass == bool(target.classes),
        "where": options.where == counts.options.get("where"),
        "bad": names_the_same(options.bad, target.is_bad),
        "good": names_the_same(options.good, is_good),
    }
    return [key for key, agrees in same.items() if not agrees]
