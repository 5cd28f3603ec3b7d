"""Stepwise selection in both directions, in a few passes.

The whole selection is played on the surfaces at hand. One pass then measures every set of variables on
that path, and it is played again, until each step rests on the fit of its own set.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from woe_spark.config.card import CardOptions
from woe_spark.kernel.columns.values import Floats
from woe_spark.methods.collinearity import COLLINEAR_VIF, Collinearity
from woe_spark.methods.regression import CLOSE, EXACT, Measure, Members, Newton, Surface, p_value

_LEAST_SHORTLIST = 64
# Scores this close tie, and the earlier variable wins, however the sums were rounded.
_TIE = 1e-7


class Move(NamedTuple):
    variable: str
    action: str
    p_value: float | None
    reason: str


@dataclass
class Path:
    """`closeness` is how near each variable ever came to being the one that entered."""

    members: list[str]
    moves: list[Move] = field(default_factory=list)
    visited: list[Members] = field(default_factory=list)
    closeness: dict[str, float] = field(default_factory=dict)


class Stepwise:
    """`sign` is the one that a coefficient should have."""

    def __init__(self, options: CardOptions, sign: int, collinearity: Collinearity) -> None:
        self._options, self._sign, self._collinearity = options, sign, collinearity

    def select(
        self, null: Surface, measure: Measure, spans: Mapping[str, float]
    ) -> tuple[list[str], Surface, list[Move]]:
        """The members, their fit, and a move for every name of `null`."""
        shortlist = self._shortlist(null)
        while True:
            newton = Newton(measure, spans, null.only(shortlist))
            path = self._settle(newton)
            fit = whole = newton.surface(path.members)
            if len(shortlist) < len(null.names):
                guess = np.zeros(len(null.at))
                guess[null.places(path.members)] = fit.peak(path.members)[0]
                (whole,) = measure(null.names, guess[None])
            scores, barred = self._entries(path, whole)
            missed = [name for name in scores if name not in barred and name not in shortlist]
            if not missed:
                out = (
                    Move(n, "stayed out", p_value(scores[n]), barred.get(n, self._by_chance))
                    for n in scores
                )
                return (
                    path.members,
                    fit,
                    [*path.moves, *sorted(out, key=lambda move: move.p_value or 0)],
                )
            missed.sort(key=lambda name: -abs(scores[name]))
            shortlist = [n for n in null.names if n in shortlist or n in missed[:_LEAST_SHORTLIST]]

    @property
    def _by_chance(self) -> str:
        return f"p is over p_enter, {self._options.p_enter:g}"

    def _shortlist(self, null: Surface) -> list[str]:
        """A pass costs the square of its variables for each set, so only the likely ones take part."""
        size = max(_LEAST_SHORTLIST, 2 * self._options.max_variables) + len(self._options.force)
        if len(null.names) <= size:
            return list(null.names)
        closeness = self._play(lambda members: null).closeness
        closeness |= dict.fromkeys(self._options.force, np.inf)
        likely = set(sorted(null.names, key=lambda name: -closeness.get(name, 0))[:size])
        return [name for name in null.names if name in likely]

    def _settle(self, newton: Newton) -> Path:
        while True:
            path = self._play(newton.surface)
            tolerances = dict.fromkeys(path.visited, CLOSE) | {Members(path.members): EXACT}
            unsettled = [
                m for m, tolerance in tolerances.items() if not newton.is_settled(m, tolerance)
            ]
            if not unsettled:
                return path
            newton.improve(unsettled)

    def _play(self, surface_of: Callable[[Sequence[str]], Surface]) -> Path:
        path = Path(list(self._options.force))
        while True:
            path.visited.append(Members(path.members))
            surface = surface_of(path.members)
            if leaving := self._exit(path.members, surface):
                path.members.remove(leaving.variable)
                path.moves.append(leaving)
                continue
            scores, barred = self._entries(path, surface)
            able = {name: abs(z) for name, z in scores.items() if name not in barred}
            best = max(able.values(), default=max(map(abs, scores.values()), default=0))
            for name, z in scores.items() if best else ():
                near = min(z * self._sign / best, 1) if name in able or not able else 0
                path.closeness[name] = max(path.closeness.get(name, 0), near)
            if not able:
                return path
            name = next(name for name, z in able.items() if z >= best * (1 - _TIE))
            path.members.append(name)
            path.moves.append(
                Move(
                    name,
                    "entered",
                    p_value(best),
                    f"the best score test: chi-square {best**2:,.1f}",
                )
            )

    def _exit(self, members: Sequence[str], surface: Surface) -> Move | None:
        """The weakest member, if its sign is wrong or it fails Wald's test."""
        coefficients, covariance = surface.peak(members)
        scores: Floats = (
            self._sign * coefficients / np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
        )
        free = [
            (z, name) for name, z in zip(members, scores[1:]) if name not in self._options.force
        ]
        if not free:
            return None
        z, name = min(free)
        if z < 0:
            return Move(name, "left", p_value(z), "its sign came to contradict its WOE")
        if p_value(z) > self._options.p_stay:
            return Move(name, "left", p_value(z), f"p rose over p_stay, {self._options.p_stay:g}")
        return None

    def _entries(self, path: Path, surface: Surface) -> tuple[dict[str, float], dict[str, str]]:
        """The score of each variable that is out, and why those that cannot enter cannot."""
        options, members, visited = self._options, path.members, set(path.visited)
        every = zip(surface.names, surface.entry_scores(members).tolist())
        scores, barred = {name: z for name, z in every if name not in members}, {}
        vifs = self._collinearity.vifs_with(members, list(scores))
        is_held = [*(name not in options.force for name in members), True]
        for name, own, highest in zip(scores, vifs[-1], vifs[is_held].max(0)):
            if own > COLLINEAR_VIF:
                scores[name] = 0
                barred[name] = f"collinear with {self._collinearity.closest(name, members)}"
            elif p_value(scores[name]) > options.p_enter:
                barred[name] = self._by_chance
            elif scores[name] * self._sign < 0:
                barred[name] = "its sign would contradict its WOE"
            elif highest > options.max_vif:
                closest = self._collinearity.closest(name, members)
                barred[name] = f"a VIF would be {highest:.1f}, over max_vif; it is like {closest}"
            elif len(members) >= options.max_variables:
                barred[name] = f"the card has max_variables, {options.max_variables}"
            elif Members([*members, name]) in visited:
                barred[name] = "adding it would go round in a cycle"
        return scores, barred
