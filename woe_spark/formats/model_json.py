"""`model.json`. Its keys are spelt out here, so that renaming something in Python changes no file."""

import hashlib
import json
import math
from typing import Any

from woe_spark.formats import migrations
from woe_spark.formats.versions import stamp, version_of
from woe_spark.kernel.aggregates.target import Target
from woe_spark.kernel.bins.frozen import Bin, Note, Other, Variable
from woe_spark.kernel.columns.values import LEAST_LONG, Value

Content = dict[str, Any]


def digest(content: Content) -> str:
    """Who made an edit and when is left out, so that the same edits give the same hash."""
    entries = [
        {k: v for k, v in e.items() if k not in ("author", "time")} for e in content["adjustments"]
    ]
    content = content | {"adjustments": entries}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def dumps(content: Content, content_hash: str) -> str:
    return readable(stamp("model") | {"hash": content_hash} | content) + "\n"


def loads(text: str, name: str) -> tuple[Content, str]:
    """The content in today's version, and the hash that it was saved with."""
    content = json.loads(text)
    version, saved_hash = version_of(content, "model", name), content.pop("hash")
    del content["format"], content["format_version"]
    if digest(content) != saved_hash:
        raise ValueError(
            "its content does not match its hash; change bins with adjust, not by hand"
        )
    return migrations.model(content, version), saved_hash


def strict(value: Any) -> Any:
    """JSON has no infinity, so that goes as text. A long int is a code; other numbers are doubles."""
    if isinstance(value, float):
        if not math.isfinite(value):
            return str(value)
        return int(value) if value.is_integer() and abs(value) < LEAST_LONG else value
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    return [strict(item) for item in value] if isinstance(value, list | tuple) else value


def write_target(target: Target) -> Content:
    labels = {"bad": target.bad, "good": target.good, "classes": target.classes}
    return {"column": target.column, **strict(labels)}


def read_target(saved: Content) -> Target:
    return Target(
        saved["column"], tuple(saved["bad"]), tuple(saved["good"]), tuple(saved["classes"])
    )


def write_variable(variable: Variable) -> Content:
    other = variable.other
    optional = {
        "decimal": variable.decimal,
        "missing_word": variable.missing_word,
        "unseen_bin": None if variable.unseen_bin is None else variable.unseen_bin + 1,
        "fingerprint": variable.fingerprint,
        "other": other
        and {
            "bin": other.bin + 1,
            "rows": other.rows,
            "share": other.share,
            "expected_share": other.expected_share,
        },
    }
    labelled = enumerate(zip(variable.labels, variable.bins), 1)
    return {
        "name": variable.name,
        "type": variable.type,
        "source": variable.source,
        "method": variable.method,
        "closed": variable.closed,
        "ordered": variable.ordered,
        "unseen": variable.unseen,
        "missing_share": variable.missing_share,
        "blanks": list(variable.blanks),
        **{key: value for key, value in optional.items() if value is not None},
        "notes": list(map(_write_note, variable.notes)),
        "bins": [_write_bin(number, label, bin_) for number, (label, bin_) in labelled],
    }


def read_variable(saved: Content) -> Variable:
    numeric = saved["type"] == "number" or saved["source"] in ("number", "float32")
    other = saved.get("other")
    return Variable(
        name=saved["name"],
        type=saved["type"],
        source=saved["source"],
        method=saved["method"],
        bins=tuple(_read_bin(row, numeric) for row in saved["bins"]),
        closed=saved["closed"],
        ordered=saved["ordered"],
        unseen=saved["unseen"],
        missing_share=saved["missing_share"],
        blanks=tuple(saved["blanks"]),
        notes=tuple(Note(note["code"], note["text"], note.get("fix")) for note in saved["notes"]),
        decimal=saved.get("decimal"),
        other=other
        and Other(other["bin"] - 1, other["rows"], other["share"], other["expected_share"]),
        missing_word=saved.get("missing_word"),
        unseen_bin=saved["unseen_bin"] - 1 if "unseen_bin" in saved else None,
        fingerprint=saved.get("fingerprint"),
    )


def _write_note(note: Note) -> Content:
    return {"code": note.code, "text": note.text} | ({"fix": strict(note.fix)} if note.fix else {})


def _write_bin(number: int, label: str, bin_: Bin) -> Content:
    optional = {"name": bin_.name, "override": bin_.override}
    return strict(
        {
            "bin": number,
            "label": label,
            "kind": bin_.kind,
            "lower": bin_.lower,
            "upper": bin_.upper,
            "values": bin_.values,
            "count": bin_.count,
            "good": bin_.good,
            "bad": bin_.bad,
            "classes": bin_.classes,
            "woe": bin_.woe,
            "min": bin_.min,
            "max": bin_.max,
            **{key: value for key, value in optional.items() if value is not None},
        }
    )


def _read_bin(row: Content, numeric: bool) -> Bin:
    return Bin(
        kind=row["kind"],
        lower=_double(row["lower"]),
        upper=_double(row["upper"]),
        values=tuple(map(_code, row["values"]) if numeric else row["values"]),
        count=row["count"],
        good=row["good"],
        bad=row["bad"],
        classes=tuple(row["classes"]),
        woe=float(row["woe"]),
        min=_double(row["min"]),
        max=_double(row["max"]),
        name=row.get("name"),
        override=row.get("override"),
    )


def _double(value: Any) -> float | None:
    return None if value is None else float(value)


def _code(value: Any) -> Value:
    return value if isinstance(value, int) and abs(value) >= LEAST_LONG else _double(value)


def readable(value: Any, indent: str = "") -> str:
    """Indented JSON with each bin on one line, so that a diff shows which bins changed."""
    inner = indent + "  "
    if isinstance(value, dict) and value and (len(indent) < 6):
        lines = [f"{inner}{_line(key)}: {readable(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + readable(item, inner) for item in value) + f"\n{indent}]"
    return _line(value)


_line = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
