"""The options of a scorecard."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, FiniteFloat

from woe_spark.config.options import Names, option
from woe_spark.kernel.limits import MAX_SELECTED

SELECTING = ("p_enter", "p_stay", "max_vif", "max_variables")


class Wording(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    reason: str = option(..., "The variable's wording as a reason.", min_length=1)


class CardOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    points: FiniteFloat = option(600, "The score at `odds`.", ge=-1e6, le=1e6)
    odds: FiniteFloat = option(50, "Good rows to each bad one, at `points`.", ge=1e-6, le=1e6)
    pdo: FiniteFloat = option(20, "The points that double the odds.", ge=1, le=1000)
    bad_rate: float | None = option(
        None, "The population's bad rate, if the rows were oversampled.", gt=0, lt=1
    )
    reason_base: Literal["max", "mean"] = option(
        "max", "Points are lost against a variable's best bin, or its mean."
    )
    stepwise: bool = option(True, "Select the variables. If false, take them all.")
    p_enter: float = option(0.05, "A variable enters if its score test is under this.", gt=0, le=1)
    p_stay: float = option(0.05, "It leaves if its Wald test rises over this.", gt=0, le=1)
    max_vif: float = option(5, "No variable enters that would take a VIF over this.", gt=1)
    max_variables: int = option(20, "The most variables to select.", ge=1, le=MAX_SELECTED)
    force: Names = option([], "Variables that stay, whatever their tests say.")
    coefficients: dict[str, FiniteFloat] | None = option(
        None, "A regression to take with no fit: `intercept`, and a number for each variable."
    )
    variables: dict[str, Wording] = option({}, "A `reason` for single variables, by name.")
