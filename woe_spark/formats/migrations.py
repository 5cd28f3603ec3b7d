"""From each earlier format version to the next, as plain data. Nothing else knows old layouts."""

import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

Content = dict[str, Any]

_PADDING = " \t\u00a0"
_NOTE_CODES_1 = {
    "min_share cannot hold": "rule_failed",
    "purity cannot hold": "rule_failed",
    "min_share collapsed": "collapsed",
    "every cut leaves": "leakage",
    # These three are now worked out from the bins.
    "IV above": None,
    "constant": None,
    "a bin has under": None,
    "monotonic is not applied": "trend_ignored",
    "categories in no group": "ungrouped",
    "read as missing": "words_as_missing",
}


def model(content: Content, version: int) -> Content:
    return _model_from_1(content) if version == 1 else content


def _model_from_1(content: Content) -> Content:
    """Padded categories stay as they are: one that has a bin of its own is matched before trimming."""
    for variable in content["variables"]:
        variable["notes"] = [
            {"code": code, "text": text} for text in variable["notes"] if (code := _note_code(text))
        ]
        for bin_ in variable["bins"]:
            # Every number was a double, however it was printed.
            bin_["values"] = [float(v) if type(v) is int else v for v in bin_["values"]]
    content["adjustments"] = [
        entry | {"author": None, "time": None} for entry in content["adjustments"]
    ]
    return content | {"target": _target(content["target"]), "labels": _labels(content["labels"])}


def _note_code(text: str) -> str | None:
    return next(code for start, code in _NOTE_CODES_1.items() if text.startswith(start))


def steps(table: pa.Table) -> pa.Table:
    """Version 1 had no periods."""
    return (
        table
        if "period" in table.column_names
        else table.append_column("period", pa.repeat("", len(table)))
    )


def counts_from_1(saved: Iterable[Content]) -> tuple[Content, list[Content]]:
    """Version 1 had a row of JSON and raw doubles for the header, then one for each variable."""
    head, *variables = (
        _unpack(json.loads(row["layout"]), io.BytesIO(row["numbers"])) for row in saved
    )
    target, weight, rows, names, columns, options, source = head
    header = {
        "target": _target(target),
        "weight": weight,
        "read": rows["read"],
        "labels": _labels(rows["labels"]),
        "totals": rows["totals"].reshape(-1, len(target["classes"]) or 2).tolist(),
        "columns": columns,
        "options": options,
        "source": source,
        "parts": [],
    }
    return header, [
        {"variable": name, "kind": variable["kind"], "decimal": None} | table
        for name, variable in zip(names, variables, strict=True)
        for table in _tables(variable, len(target["classes"]) or 2)
    ]


def _unpack(layout: Any, numbers: io.BytesIO) -> Any:
    if isinstance(layout, list):
        return [_unpack(part, numbers) for part in layout]
    if not isinstance(layout, dict):
        return layout
    ((name, content),) = layout.items()
    if name == "array":
        return np.frombuffer(numbers.read(8 * int(np.prod(content))), "<f8").reshape(content)
    if name == "dict":
        return content
    return {"class": name} | {key: _unpack(part, numbers) for key, part in content.items()}


def _tables(variable: Content, n_classes: int) -> Iterator[Content]:
    def classes(table: Any) -> Content:
        weights = table[n_classes:].ravel() if len(table) > n_classes else None
        return {"rows": table[:n_classes].ravel(), "weights": weights}

    def cells(table: str, saved: Content) -> Content:
        return saved | {"table": table} | classes(saved["counts"])

    first = variable["first"]
    if first is None:
        yield {"table": "skipped", "reason": None}
    elif first["class"] == "TooMany":
        reason = "it has over 10,000 different values, too many for categories"
        yield {"table": "skipped", "reason": reason}
    elif first["class"] == "CategoryCounts":
        values, counts = first["categories"], first["counts"]
        if variable["kind"] == "text":
            values, counts = _trimmed(values, counts)
        else:
            values = [str(value).lower() for value in values]
        yield {"table": "categories", "values": values} | classes(counts)
    else:
        named = {"values": first["codes"], "blanks": first["blanks"]}
        yield {"table": "codes"} | named | classes(first["apart"])
        yield cells("cells", first["cells"])
        if variable["refined"]:
            yield cells("refined", variable["refined"])
        for counted in variable["at_edges"]:
            yield cells("at_edges", counted["cells"]) | {"edges": counted["edges"]}


def _trimmed(texts: list[str], counts: Any) -> tuple[list[str], Any]:
    """Add up the categories that differ only in their padding. The last column is missing."""
    trimmed = [text.strip(_PADDING) for text in texts]
    place = {text: index for index, text in enumerate(sorted(set(trimmed)))}
    owners = [*(place[text] for text in trimmed), len(place)]
    return list(place), np.array([np.bincount(owners, row) for row in counts])


def _target(target: Content) -> Content:
    labels = {key: list(map(_label, target[key])) for key in ("bad", "good", "classes")}
    return {"column": target["column"]} | labels


def _labels(rows: dict[str, int]) -> dict[str, int]:
    merged: Counter[str] = Counter()
    for label, count in rows.items():
        merged[_label(label)] += count
    return dict(sorted(merged.items()))


def _label(text: str) -> str:
    text = text.strip(_PADDING)
    return text.lower() if text.lower() in ("true", "false") else text
