"""Make a new model from an old one: bin one variable again, or edit its bins."""

import getpass
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from woe_spark.config.options import Options, ReadOptions, VariableOptions, given
from woe_spark.config.parsing import parse, parse_options
from woe_spark.config.resolve import general_method, implied_type, revised, type_conflicts
from woe_spark.engines.choosing import is_in_memory, open_source, require_columns
from woe_spark.fitting.assembling import bin_all
from woe_spark.fitting.counts import Counts
from woe_spark.fitting.scans import count_source
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.columns.values import plain, text_of
from woe_spark.kernel.errors import InputError, listing, refuse, unknown
from woe_spark.kernel.readers.expected import Expected
from woe_spark.methods.given import options_giving
from woe_spark.model.editing import EDITS, Editor
from woe_spark.model.evidence import Evidence
from woe_spark.model.state import ModelState
from woe_spark.model.tables import ivs_of

_OF_SINGLE_BINS = {"special", "missing", "unseen"}
_KEYWORDS = (*EDITS, *VariableOptions.model_fields, *ReadOptions.model_fields)


@dataclass(frozen=True)
class Reviser:
    """`data`, `spark` and `reading` say where the training rows are, if they were given."""

    state: ModelState
    evidence: Evidence
    data: Any = None
    spark: Any = None
    reading: Mapping[str, Any] | None = None

    def with_options(self, before: Variable, changes: Mapping[str, Any]) -> "Reviser":
        """On bins that were edited, an option for single bins leaves the rest of the work alone."""
        if before.method == "bins" and changes.keys() <= _OF_SINGLE_BINS | {
            "closed",
            "period_unit",
        }:
            refuse(type_conflicts(before.name, changes, before.type == "number"))
            editor = self._editor(before)
            editor.apply(parse(VariableOptions, {"type": before.type, **changes}), changes)
            own = {**options_giving(before, editor.layout), **changes}
            return self._binned(before, self._own(before, own))
        return self._binned(before, self._own(before, changes))._keeping_overrides(before)

    def with_edit(self, before: Variable, edit: str, value: Any) -> "Reviser":
        editor = self._editor(before)
        try:
            getattr(editor, edit)(value)
            changed = self._with_layout(before, editor.layout)
            if edit in ("split", "shift") and before.type == "number":
                _require_rows_on_both_sides(before, changed.state.by_name[before.name])
        except InputError as error:
            cause = str(error).removeprefix(f"variables.{before.name}: ")
            raise InputError(
                f"cannot {'override' if edit == 'woe' else edit} in {before.name!r}: {cause}"
            ) from None
        return changed

    def rebinned(self, name: str) -> tuple[Variable, Evidence]:
        """A variable as the model's options give it."""
        own = self.state.options.get("variables", {}).get(name, {})
        options = self.options_for(name, own)
        counts = self._counts(name, options, None)
        binned = bin_all(counts, options)
        return binned.variables[0], self.evidence.with_variable(name, counts, binned.traces[name])

    def _with_layout(self, before: Variable, layout: list[dict[str, Any]]) -> "Reviser":
        # `special` follows the bins, for when the variable is next binned by a method.
        special: dict[str, list[Any]] = {}
        for entry in layout:
            if "codes" in entry:
                special.setdefault(entry.get("name", ""), []).extend(entry["codes"])
        codes = special if special.keys() - {""} else special.get("", [])
        return self._binned(
            before, self._own(before, options_giving(before, layout) | {"special": codes})
        )

    def _keeping_overrides(self, before: Variable) -> "Reviser":
        """A bin that comes out of a new binning as it went in keeps the WOE that it was given."""
        after = self.state.by_name[before.name]
        given_woes = {
            (b.lower, b.upper, frozenset(b.values)): b.woe
            for b in before.bins
            if b.override == "given"
        }
        found = (
            (n, given_woes.get((b.lower, b.upper, frozenset(b.values))))
            for n, b in enumerate(after.bins, 1)
        )
        kept = {number: woe for number, woe in found if woe is not None}
        return self.with_edit(after, "woe", kept) if kept and after.method != "bins" else self

    def _editor(self, before: Variable) -> Editor:
        counts = self.evidence.counts
        return Editor(
            before, counts.variables[before.name] if counts and self.data is None else None
        )

    def _own(self, before: Variable, changes: Mapping[str, Any]) -> dict[str, Any]:
        options = self.state.options
        earlier = given(parse(VariableOptions, options.get("variables", {}).get(before.name, {})))
        if before.method == "bins" and "bins" not in changes:
            is_retyped = "type" in changes or implied_type(changes) not in (None, before.type)
            earlier = {
                k: v
                for k, v in earlier.items()
                if not (is_retyped and k in ("type", "bins", "closed", "order"))
            }
        return revised(general_method(options), earlier, changes)

    def options_for(self, name: str, own: Mapping[str, Any]) -> Options:
        alone = {"columns": [name], "exclude": [], "variables": {name: own}}
        unfiltered = {"where": None} if is_in_memory(self.data) else {}
        return parse_options({**self.state.options, **alone, **unfiltered, **(self.reading or {})})

    def _binned(self, before: Variable, own: dict[str, Any]) -> "Reviser":
        name, state = before.name, self.state
        options = self.options_for(name, own)
        counts = self._counts(name, options, before.decimal)
        binned = bin_all(counts, options)
        binned.warn(stacklevel=5)
        variables = tuple(binned.variables[0] if v.name == name else v for v in state.variables)
        values = state.options | {"variables": state.options.get("variables", {}) | {name: own}}
        evidence = self.evidence.with_variable(name, counts, binned.traces[name])
        return replace(
            self, state=replace(state, variables=variables, options=values), evidence=evidence
        )

    def _counts(self, name: str, options: Options, decimal: str | None) -> Counts:
        if self.data is None:
            if not self.evidence.counts:
                raise self.evidence.lacks("counts", "pass the training rows as data=")
            return self.evidence.counts
        roles = options.target, options.weight, options.frequency, options.period
        expected = Expected(
            tuple(filter(None, (name, *roles))), decimals={name: decimal} if decimal else {}
        )
        source = open_source(self.data, self.spark, options, expected)
        require_columns(source.names, expected.required)
        counts = count_source(source, options)
        if counts.rows.labels != self.state.labels:
            theirs, ours = (
                listing(found.labels.values(), 3) for found in (counts.rows, self.state)
            )
            raise InputError(
                f"data should be the training rows, but its labels count {theirs} and the model's {ours}"
            )
        return counts


def adjust(
    reviser: Reviser, before: Variable, reason: str, author: str | None, keywords: Mapping[str, Any]
) -> tuple[ModelState, Evidence]:
    refuse([unknown("option", key, _KEYWORDS) for key in keywords if key not in _KEYWORDS])
    reading = {key: value for key, value in keywords.items() if key in ReadOptions.model_fields}
    edits = {key: value for key, value in keywords.items() if key in EDITS}
    changes = given(
        parse(VariableOptions, {k: v for k, v in keywords.items() if k not in reading | edits})
    )
    _check_request(changes, edits, reason, reading if reviser.data is None else {})
    reviser, name = replace(reviser, reading=reading), before.name
    if changes:
        reviser = reviser.with_options(before, changes)
    for edit, value in edits.items():
        reviser = reviser.with_edit(reviser.state.by_name[name], edit, value)
    state, after = reviser.state, reviser.state.by_name[name]
    iv_before, iv_after = ivs_of([before, after])
    entry = {
        "variable": name,
        "reason": reason,
        "options": changes | {edit: _as_logged(value) for edit, value in edits.items()},
        "iv_before": iv_before,
        "bins_before": before.labels,
        "iv_after": iv_after,
        "bins_after": after.labels,
        "author": author or _login(),
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    return replace(state, adjustments=(*state.adjustments, entry)), reviser.evidence


def _check_request(
    changes: Mapping[str, Any], edits: Mapping[str, Any], reason: Any, unused: Mapping[str, Any]
) -> None:
    if not (changes or edits):
        raise InputError(
            "adjust needs an edit or an option to change, such as merge, cuts or max_bins"
        )
    if len(edits) > 1:
        raise InputError(
            f"{' and '.join(edits)} would renumber each other's bins; make one edit at a time"
        )
    if changes and edits.keys() - {"split"} and not changes.keys() & {"cuts", "groups", "bins"}:
        raise InputError(
            f"{', '.join(changes)} may renumber the bins that {next(iter(edits))} names; "
            "make one change, look at the table, then make the other"
        )
    if not isinstance(reason, str):
        raise InputError(f"reason should be text, not {reason!r}")
    if "woe" in edits and not reason.strip():
        raise InputError('an override of the WOE needs a reason; add reason="..."')
    if unused:
        raise InputError(f"{', '.join(unused)} is for reading rows, so it needs data=")


def _require_rows_on_both_sides(before: Variable, after: Variable) -> None:
    old = {(bin_.lower, bin_.upper) for bin_ in before.bins}
    for label, bin_ in zip(after.labels, after.bins):
        if bin_.kind == "interval" and (bin_.lower, bin_.upper) not in old and not bin_.count:
            raise InputError(
                f"no training row is in {label}; choose another cut, or give all the cuts"
            )


def _as_logged(value: Any) -> Any:
    """As JSON can hold it."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        keys = (_as_logged(key) for key in value)
        return {
            "missing" if key is None else text_of(key): _as_logged(v)
            for key, v in zip(keys, value.values())
        }
    if isinstance(value, list | tuple | set | range):
        return list(map(_as_logged, value))
    return None if value != value else plain(value)


def _login() -> str | None:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return None
