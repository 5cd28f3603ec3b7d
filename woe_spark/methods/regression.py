"""Logistic regression by Newton's method, for many sets of variables in each pass over the rows."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from woe_spark.kernel.columns.values import Floats
from woe_spark.kernel.errors import InputError, sample_of

Members = frozenset[str]

# How far the next step may still move a log-odds. The error after that step is about its square.
EXACT, CLOSE = 1e-4, 1e-2
_LONGEST_STEP = 1.5  # in log-odds, as a root mean square over the rows
_SEPARATING_SPAN, _TRIES_BEFORE_SEPARATION, _MOST_TRIES = 15, 8, 30
_MOST_CELLS = 1 << 22  # in the Hessians of one pass


@dataclass(frozen=True, eq=False)
class Surface:
    """The log-likelihood as a quadratic around `at`. Arrays have the intercept, then the `names`."""

    names: Sequence[str]
    at: Floats
    value: float
    gradient: Floats
    hessian: Floats

    @cached_property
    def _place(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names, 1)}

    def places(self, names: Collection[str]) -> list[int]:
        return [0, *map(self._place.__getitem__, names)]

    def only(self, names: Sequence[str]) -> "Surface":
        """`at` must be 0 for the others."""
        kept = self.places(names)
        return Surface(
            names, self.at[kept], self.value, self.gradient[kept], self.hessian[np.ix_(kept, kept)]
        )

    def peak(self, members: Sequence[str]) -> tuple[Floats, Floats]:
        """The best intercept and coefficients with only these variables, and their covariance."""
        inside = self.places(members)
        covariance: Any = np.linalg.pinv(
            self.hessian[np.ix_(inside, inside)], 1e-14, hermitian=True
        )
        return covariance @ self._pull[inside], covariance

    def entry_scores(self, members: Sequence[str]) -> Floats:
        """For each name, the z of Rao's score test of adding it, with its coefficient's sign."""
        best, covariance = self.peak(members)
        across = self.hessian[:, self.places(members)]
        variances = self.hessian.diagonal() - ((across @ covariance) * across).sum(1)
        return ((self._pull - across @ best) / np.sqrt(np.where(variances > 0, variances, np.inf)))[
            1:
        ]

    @cached_property
    def _pull(self) -> Floats:
        return self.gradient + self.hessian @ self.at


# One pass: from names, and guesses at their coefficients, to the surface around each.
Measure = Callable[[Sequence[str], Floats], list[Surface]]


class Newton:
    """The best surface so far for each set of members. All are over the names of the `first`.

    `spans` are how far each variable's WOE ranges.
    """

    def __init__(self, measure: Measure, spans: Mapping[str, float], first: Surface) -> None:
        self._measure, self._spans, self._names = measure, spans, first.names
        self._surfaces = {Members(): first}
        self._tries: dict[Members, int] = {}
        self._damping: dict[Members, float] = {}

    def surface(self, members: Collection[str]) -> Surface:
        """Their own, or else that of the set most like them."""
        wanted = Members(members)
        return (
            self._surfaces.get(wanted)
            or self._surfaces[min(self._surfaces, key=lambda known: len(known ^ wanted))]
        )

    def is_settled(self, members: Members, tolerance: float) -> bool:
        return (
            members in self._surfaces
            and np.abs(self._step(members) * self._reach).max() < tolerance
        )

    def fit(self, members: Collection[str]) -> Surface:
        while not self.is_settled(Members(members), EXACT):
            self.improve([Members(members)])
        return self.surface(members)

    def improve(self, wanted: Sequence[Members]) -> None:
        """One pass, and one step for each of these sets."""
        wanted = wanted[: max(1, _MOST_CELLS // (len(self._names) + 1) ** 2)]
        guesses = np.array([self._guess(members) for members in wanted])
        for members, found in zip(wanted, self._measure(self._names, guesses)):
            earlier = self._surfaces.get(members)
            if earlier and found.value < earlier.value * (1 + 1e-12):
                self._damping[members] = self._damping.get(members, 1) / 2
            else:
                self._surfaces[members], self._damping[members] = found, 1
            self._tries[members] = self._tries.get(members, 0) + 1
            self._refuse_if_lost(members)

    @cached_property
    def _reach(self) -> Floats:
        return np.array([1, *(self._spans[name] for name in self._names)])

    def _step(self, members: Members) -> Floats:
        surface, ordered = self.surface(members), sorted(members)
        peak = np.zeros(len(surface.at))
        peak[surface.places(ordered)] = surface.peak(ordered)[0]
        return peak - surface.at

    def _guess(self, members: Members) -> Floats:
        surface, step = self.surface(members), self._step(members)
        if not surface.at[1:].any():
            step = _as_discriminant(surface, step)
        length = math.sqrt(max(step @ surface.hessian @ step / surface.hessian[0, 0], 1e-300))
        guess = surface.at + step * min(1, _LONGEST_STEP / length) * self._damping.get(members, 1)
        return guess * np.array([True, *(name in members for name in self._names)])

    def _refuse_if_lost(self, members: Members) -> None:
        tries = self._tries[members]
        if tries < _TRIES_BEFORE_SEPARATION or self.is_settled(members, EXACT):
            return
        effects = np.abs(self._surfaces[members].at * self._reach)[1:]
        if names := [
            name for name, effect in zip(self._names, effects) if effect > _SEPARATING_SPAN
        ]:
            raise InputError(
                f"{sample_of(names)}: a bin or a mix of bins separates bad rows from good, so no "
                "coefficient is finite; check for leakage, then merge its pure bins or leave it out"
            )
        if tries >= _MOST_TRIES:
            moves = np.abs(self._step(members) * self._reach)[1:]
            names = [name for name, move in zip(self._names, moves) if move >= moves.max() / 10]
            raise InputError(
                f"the regression does not converge for {sample_of(names)}; leave one out"
            )


def _as_discriminant(null: Surface, step: Floats) -> Floats:
    """Turn the first step into Fisher's discriminant, which starts about a pass nearer to the end."""
    rate, scale = 1 / (1 + math.exp(-null.at[0])), null.hessian[0, 0]
    means, gap = null.hessian[0, 1:] / scale, null.gradient[1:] / scale
    slopes = step[1:] / (1 - min(rate * (1 - rate) * gap @ step[1:], 0.5))
    return np.append(-slopes @ (means + (0.5 - rate) * gap), slopes)


def p_value(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))
