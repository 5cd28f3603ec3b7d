"""All that `model.json` holds."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from woe_spark.formats import model_json as saved
from woe_spark.formats.versions import reading
from woe_spark.kernel.aggregates.target import Target
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.errors import InputError, unknown


@dataclass(frozen=True)
class ModelState:
    """`labels` are the rows of each label. `skipped` and `dropped` give a reason for each name.

    A model that was loaded keeps its text and hash until it is changed, in whichever version it
    was saved. An approval of that hash then outlives an upgrade.
    """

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
    # The bins of dropped variables, each after its place among all that were binned.
    set_aside: tuple[tuple[int, Variable], ...] = ()
    _as_loaded: tuple[str, str] | None = field(default=None, init=False, repr=False, compare=False)

    @property
    def sign(self) -> int:
        return 1 if self.woe_sign == "good_over_bad" else -1

    @property
    def frequency(self) -> str | None:
        return self.options.get("frequency")

    @cached_property
    def by_name(self) -> dict[str, Variable]:
        return {variable.name: variable for variable in self.variables}

    @property
    def every_variable(self) -> list[Variable]:
        """With the dropped ones, in the order of the fit."""
        every = list(self.variables)
        for place, variable in self.set_aside:
            every.insert(place, variable)
        return every

    def variable(self, name: object) -> Variable:
        if str(name) not in self.by_name:
            raise InputError(self.absence(str(name)))
        return self.by_name[str(name)]

    def absence(self, name: str) -> str:
        reason = self.skipped.get(name) or self.dropped.get(name)
        return (
            f"{name!r} has no bins: {reason}" if reason else unknown("variable", name, self.by_name)
        )

    @cached_property
    def hash(self) -> str:
        return self._as_loaded[0] if self._as_loaded else saved.digest(self._content)

    def to_json(self) -> str:
        return self._as_loaded[1] if self._as_loaded else saved.dumps(self._content, self.hash)

    @classmethod
    def from_json(cls, text: str | bytes, name: str) -> "ModelState":
        with reading(name):
            text = text if isinstance(text, str) else text.decode("utf-8-sig")
            content, saved_hash = saved.loads(text, name)
            fitted = cls(
                variables=tuple(map(saved.read_variable, content["variables"])),
                target=saved.read_target(content["target"]),
                weight=content["weight"],
                woe_sign=content["woe_sign"],
                rows=content["rows"],
                labels=content["labels"],
                options=content["options"],
                skipped=content["skipped"],
                dropped=content["dropped"],
                adjustments=tuple(content["adjustments"]),
                set_aside=tuple(
                    (v["place"], saved.read_variable(v))
                    for v in content.get("dropped_variables", [])
                ),
            )
        object.__setattr__(fitted, "_as_loaded", (saved_hash, text))
        return fitted

    @cached_property
    def _content(self) -> dict[str, Any]:
        dropped = [{"place": place} | saved.write_variable(v) for place, v in self.set_aside]
        return {
            "target": saved.write_target(self.target),
            "weight": self.weight,
            "woe_sign": self.woe_sign,
            "rows": self.rows,
            "labels": self.labels,
            "options": saved.strict(self.options),
            "skipped": self.skipped,
            "dropped": self.dropped,
            "adjustments": saved.strict(self.adjustments),
            "variables": list(map(saved.write_variable, self.variables)),
            **({"dropped_variables": dropped} if dropped else {}),
        }
