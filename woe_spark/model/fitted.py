"""All that `model.json` holds, and its JSON form."""

import hashlib
import json
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from woe_spark.bins.values import NUMBER_KINDS, plain
from woe_spark.bins.variable import Bin, Variable
from woe_spark.counting.target import Target
from woe_spark.errors import InputError
from woe_spark.storage.formats import check_version

MODEL_VERSION = 1
_TARGET_FIELDS = ("column", "bad", "good", "classes")
_VARIABLE_FIELDS = (
    "name",
    "type",
    "source",
    "method",
    "closed",
    "ordered",
    "unseen",
    "missing_share",
)


@dataclass(frozen=True)
class Fitted:
    """`labels` are the rows of each label. `skipped` and `dropped` give a reason for each name."""

    variables: tuple[Variable, ...]
    target: Target
    weight: str | None
    woe_sign: str
    rows: dict[str, int]
    labels: dict[str, int]
    options: dict[str, Any]
    skipped: dict[str, str]
    dropped: dict[str, str] = field(default_factory=dict)
    adjustments: tuple[dict[str, Any], ...] = ()

    @property
    def sign(self) -> int:
        return 1 if self.woe_sign == "good_over_bad" else -1

    @cached_property
    def hash(self) -> str:
        return _digest(self._content)

    def to_json(self) -> str:
        stamp = {"format": "model", "format_version": MODEL_VERSION, "hash": self.hash}
        return _readable(stamp | self._content) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes, name: str) -> "Fitted":
        try:
            content = json.loads(text)
            check_version(content, "model", MODEL_VERSION, name)
            saved_hash = content.pop("hash")
            del content["format"], content["format_version"]
            if _digest(content) != saved_hash:
                raise ValueError(
                    "its content does not match its hash; change bins with adjust, not by hand"
                )
            target = content["target"]
            content["target"] = Target(
                target.pop("column"), **{k: tuple(v) for k, v in target.items()}
            )
            content["variables"] = tuple(map(_read_variable, content["variables"]))
            return cls(**content | {"adjustments": tuple(content["adjustments"])})
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"{name} is damaged: {error}") from None

    @cached_property
    def _content(self) -> dict[str, Any]:
        plain_fields = ("weight", "woe_sign", "rows", "labels", "options", "skipped", "dropped")
        return {
            "target": {name: getattr(self.target, name) for name in _TARGET_FIELDS},
            **{name: _strict(getattr(self, name)) for name in plain_fields},
            "adjustments": _strict(self.adjustments),
            "variables": [_write_variable(variable) for variable in self.variables],
        }


def _digest(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _strict(value: Any) -> Any:
    """JSON has no infinity, so that goes as text."""
    if isinstance(value, float):
        return plain(value) if math.isfinite(value) else str(value)
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    return [_strict(item) for item in value] if isinstance(value, list | tuple) else value


def _write_variable(variable: Variable) -> dict[str, Any]:
    bins = [
        {"bin": number, "label": label, **_strict(bin_._asdict())}
        for number, (label, bin_) in enumerate(zip(variable.labels, variable.bins), 1)
    ]
    described = {name: getattr(variable, name) for name in _VARIABLE_FIELDS}
    return {**described, "blanks": variable.blanks, "notes": variable.notes, "bins": bins}


def _read_variable(saved: dict[str, Any]) -> Variable:
    numeric = saved["type"] == "number" or saved["source"] in NUMBER_KINDS

    def number(value: Any) -> float | None:
        return None if value is None else float(value)

    def read_bin(row: dict[str, Any]) -> Bin:
        numbers = {name: number(row[name]) for name in ("lower", "upper", "woe", "min", "max")}
        values = tuple(map(number, row["values"]) if numeric else row["values"])
        fields = row | numbers | {"values": values, "classes": tuple(row["classes"])}
        return Bin._make(fields[name] for name in Bin._fields)

    return Variable(
        **{name: saved[name] for name in _VARIABLE_FIELDS},
        bins=tuple(map(read_bin, saved["bins"])),
        blanks=tuple(saved["blanks"]),
        notes=tuple(saved["notes"]),
    )


def _readable(value: Any, indent: str = "") -> str:
    """Indented JSON with each bin on one line, so that a diff shows which bins changed."""
    inner = indent + "  "
    if isinstance(value, dict) and value and (len(indent) < 6):
        lines = [f"{inner}{_line(key)}: {_readable(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _readable(item, inner) for item in value) + f"\n{indent}]"
    return _line(value)


_line = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
