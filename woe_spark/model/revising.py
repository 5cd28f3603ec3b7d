"""Make a new model from an old one: re-bin one variable."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from woe_spark.config.options import ReadOptions, VariableOptions, given
from woe_spark.config.parsing import parse, parse_options
from woe_spark.config.resolve import Resolver, revised
from woe_spark.engines.choosing import is_in_memory, open_source, require_columns
from woe_spark.fitting.assembling import bin_all
from woe_spark.fitting.scans import count_source
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.errors import InputError, listing
from woe_spark.kernel.readers.expected import Expected
from woe_spark.model.evidence import Evidence
from woe_spark.model.state import ModelState
from woe_spark.model.tables import Tables


def adjust(
    fitted: ModelState,
    evidence: Evidence,
    before: Variable,
    reason: str,
    data: Any,
    spark: Any,
    keywords: Mapping[str, Any],
) -> tuple[ModelState, Evidence]:
    name = before.name
    reading = {key: value for key, value in keywords.items() if key in ReadOptions.model_fields}
    changes = given(parse(VariableOptions, {k: v for k, v in keywords.items() if k not in reading}))
    if not changes:
        raise InputError("adjust needs an option to change, such as cuts or max_bins")
    if reading and data is None:
        raise InputError(f"{', '.join(reading)} is for reading rows, so it needs data=")
    earlier = parse_options(fitted.options)
    own = revised(earlier.method, Resolver(earlier).own(name), changes)
    values = fitted.options | {"variables": fitted.options.get("variables", {}) | {name: own}}
    alone = {"columns": [name], "exclude": [], "variables": {name: own}}
    options = parse_options(
        values | alone | ({"where": None} if is_in_memory(data) else {}) | reading
    )

    if data is not None:
        required = tuple(filter(None, (name, options.target, options.weight, options.frequency)))
        decimals = {name: before.decimal} if before.decimal else {}
        source = open_source(data, spark, options, Expected(required, decimals=decimals))
        require_columns(source.names, required)
        counts = count_source(source, options)
        if counts.rows.labels != fitted.labels:
            raise InputError(
                f"data should be the training rows, but its labels count {_tallied(counts.rows.labels)} "
                f"and the model's {_tallied(fitted.labels)}"
            )
    elif evidence.counts:
        counts = evidence.counts
    else:
        raise evidence.lacks("counts", "pass the training rows as data=")

    binned = bin_all(counts, options)
    binned.warn(stacklevel=3)
    (after,) = binned.variables
    entry: dict[str, Any] = {"variable": name, "reason": reason, "options": changes}
    for side, variable in (("before", before), ("after", after)):
        entry[f"iv_{side}"] = float(
            Tables.of_training([variable], (), fitted.sign).table()["iv"].sum()
        )
        entry[f"bins_{side}"] = variable.labels
    variables = tuple(after if variable is before else variable for variable in fitted.variables)
    changed = replace(
        fitted, variables=variables, options=values, adjustments=(*fitted.adjustments, entry)
    )
    return changed, evidence.with_variable(name, counts, binned.traces[name])


def _tallied(labels: Mapping[str, int]) -> str:
    return listing(labels.values(), 3)
