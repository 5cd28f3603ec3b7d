"""All that `scorecard.json` holds. Its keys are spelt out here."""

import hashlib
import json
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from woe_spark.formats.model_json import readable, strict
from woe_spark.formats.versions import reading, stamp, version_of
from woe_spark.kernel.bins.points import Scoring
from woe_spark.methods.stepwise import Move
from woe_spark.model.state import ModelState


class Term(NamedTuple):
    """A variable in the card. `points` are those of its bins."""

    variable: str
    coefficient: float
    std_error: float | None
    vif: float | None
    points: tuple[int, ...]
    base: int
    reason: str


class Development(NamedTuple):
    """The rows that the card was built on. `table` has the good and bad side of each of the `scores`.

    For each side: its rows, their weight and their squared weight. `shift` is what `bad_rate` added
    to the intercept.
    """

    source: str
    scores: list[int]
    table: list[list[list[float]]]
    shift: float


@dataclass(frozen=True, eq=False)
class CardState:
    """`model` is whole, with the variables that stayed out, so that it keeps its own hash."""

    model: ModelState
    terms: tuple[Term, ...]
    intercept: float
    intercept_error: float | None
    points: float
    odds: float
    pdo: float
    options: dict[str, Any]
    moves: tuple[Move, ...]
    development: Development

    @cached_property
    def used(self) -> ModelState:
        """The model with only the card's variables, in its order."""
        variables = tuple(self.model.by_name[term.variable] for term in self.terms)
        return replace(self.model, variables=variables, set_aside=())

    @cached_property
    def scoring(self) -> Scoring:
        by_slot = zip(self.terms, self.used.variables)
        return Scoring(
            tuple(tuple(term.points[index] for index in v.slots.bins) for term, v in by_slot),
            tuple(term.base for term in self.terms),
            tuple(term.reason for term in self.terms),
            *scale_of(self.points, self.odds, self.pdo),
        )

    @cached_property
    def hash(self) -> str:
        """Of the bins, the points, their scale and the reasons: all that decides an output."""
        deciding = {
            "model": self.model.hash,
            "scale": strict([self.points, self.odds, self.pdo]),
            "terms": [[t.variable, t.points, t.base, t.reason] for t in self.terms],
        }
        return _digest(deciding)

    def to_json(self) -> str:
        terms = [
            {
                "variable": t.variable,
                "coefficient": t.coefficient,
                "std_error": t.std_error,
                "vif": t.vif,
                "points": t.points,
                "base": t.base,
                "reason": t.reason,
            }
            for t in self.terms
        ]
        source, scores, table, shift = self.development
        content = {
            "hash": self.hash,
            "points": self.points,
            "odds": self.odds,
            "pdo": self.pdo,
            "options": self.options,
            "intercept": {"coefficient": self.intercept, "std_error": self.intercept_error},
            "variables": terms,
            "steps": [dict(zip(_STEP_KEYS, move)) for move in self.moves],
            "development": {"source": source, "shift": shift, "scores": scores, "table": table},
        }
        content = strict(content)
        whole = {"checksum": _digest(content), **content, "model": json.loads(self.model.to_json())}
        return readable(stamp("scorecard") | whole) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes, name: str) -> "CardState":
        with reading(name):
            saved = json.loads(text if isinstance(text, str) else text.decode("utf-8-sig"))
            version_of(saved, "scorecard", name)
            del saved["format"], saved["format_version"]
            model = ModelState.from_json(readable(saved.pop("model")) + "\n", name)
            checksum, sample = saved.pop("checksum"), saved["development"]
            state = cls(
                model=model,
                terms=tuple(
                    Term(
                        v["variable"],
                        float(v["coefficient"]),
                        v["std_error"],
                        v["vif"],
                        tuple(v["points"]),
                        v["base"],
                        v["reason"],
                    )
                    for v in saved["variables"]
                ),
                intercept=float(saved["intercept"]["coefficient"]),
                intercept_error=saved["intercept"]["std_error"],
                points=saved["points"],
                odds=saved["odds"],
                pdo=saved["pdo"],
                options=saved["options"],
                moves=tuple(Move(*(step[key] for key in _STEP_KEYS)) for step in saved["steps"]),
                development=Development(
                    sample["source"], sample["scores"], sample["table"], sample["shift"]
                ),
            )
            if (checksum, saved["hash"]) != (_digest(saved), state.hash):
                raise ValueError(
                    "its content does not match its hash; build a new card, and edit none by hand"
                )
        return state


_STEP_KEYS = ("variable", "action", "p_value", "reason")


def scale_of(points: float, odds: float, pdo: float) -> tuple[float, float]:
    """The offset and factor of `Scoring`."""
    factor = pdo / math.log(2)
    return points - factor * math.log(odds), factor


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
