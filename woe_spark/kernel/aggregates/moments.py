"""Weighted sums and cross-products of many variables' WOE, plain or as a logistic regression needs them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from woe_spark.kernel.aggregates.joint import OfSlots
from woe_spark.kernel.aggregates.rows import Rows
from woe_spark.kernel.columns.values import Floats, Ints

_MOST_LOGIT = 300  # so that exp stays finite at a wild guess


@dataclass(frozen=True, eq=False)
class Moments:
    """X'WX, where X is a column of ones and then each variable's WOE."""

    products: Floats

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.products + other.products)


class SumMoments(OfSlots[Moments]):
    def of_slots(self, slots: Sequence[Ints], rows: Rows) -> Moments:
        products, mass = np.zeros((len(self.variables) + 1,) * 2), rows.mass
        for part, block in self.woe_blocks(slots, len(rows.classes)):
            if mass is not None:
                block *= np.sqrt(mass[part])
            products += block @ block.T
        return Moments(products)


@dataclass(frozen=True, eq=False)
class Likelihoods:
    """At each guess: the log-likelihood, its gradient, and minus its Hessian.

    `witness` is a sum over each column that depends on no guess, so it shows if the rows change.
    """

    values: Floats
    gradients: Floats
    hessians: Floats
    witness: Floats

    def __add__(self, other: "Likelihoods") -> "Likelihoods":
        return Likelihoods(
            self.values + other.values,
            self.gradients + other.gradients,
            self.hessians + other.hessians,
            self.witness + other.witness,
        )


@dataclass(frozen=True, eq=False)
class SumLikelihoods(OfSlots[Likelihoods]):
    """Each line of `guesses` is an intercept, and a coefficient for each variable."""

    guesses: Floats
    bad_classes: Sequence[bool]

    def of_slots(self, slots: Sequence[Ints], rows: Rows) -> Likelihoods:
        count, width = self.guesses.shape
        values, gradients = np.zeros(count), np.zeros((count, width))
        hessians, witness = np.zeros((count, width, width)), np.zeros(width)
        bads = np.array(self.bad_classes, float).take(rows.classes)
        masses = np.ones(len(bads)) if rows.mass is None else rows.mass
        for part, block in self.woe_blocks(slots, len(bads)):
            bad, mass = bads[part], masses[part]
            logits = (self.guesses @ block).clip(-_MOST_LOGIT, _MOST_LOGIT)
            odds = np.exp(logits)
            good = 1 / (1 + odds)
            values += (bad * logits + np.log(good)) @ mass
            gradients += ((bad - odds * good) * mass) @ block.T
            witness += block @ (mass * (1 + bad))
            scaled = np.empty_like(block)
            for hessian, spread in zip(hessians, np.sqrt(odds * mass) * good):
                np.multiply(block, spread, out=scaled)
                hessian += scaled @ scaled.T
        return Likelihoods(values, gradients, hessians, witness)
