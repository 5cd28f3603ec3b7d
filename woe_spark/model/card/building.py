"""From a model and labelled rows to a card."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from woe_spark.config.card import SELECTING, CardOptions
from woe_spark.config.options import ReadOptions, given
from woe_spark.config.parsing import parse
from woe_spark.kernel.aggregates.scores import CountScores
from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.errors import InputError, refuse, sample_of
from woe_spark.kernel.limits import MAX_CANDIDATES, MAX_SCORE_RANGE
from woe_spark.methods.collinearity import Collinearity
from woe_spark.methods.regression import Newton, Surface
from woe_spark.methods.stepwise import Move, Stepwise
from woe_spark.model import new_rows
from woe_spark.model.card.passes import Passes
from woe_spark.model.card.score_tables import Sample
from woe_spark.model.card.state import CardState, Development, Term, scale_of
from woe_spark.model.state import ModelState
from woe_spark.model.tables import best_iv_first

_FARTHEST_SCORE = 2_000_000


class _Regression(NamedTuple):
    """`coefficients` and `errors` start with the intercept's."""

    members: list[str]
    coefficients: list[float]
    errors: Sequence[float | None]
    moves: list[Move]


def card_options(values: Mapping[str, Any]) -> tuple[CardOptions, dict[str, Any]]:
    """And the options for reading."""
    reading = {key: value for key, value in values.items() if key in ReadOptions.model_fields}
    options = parse(
        CardOptions, {key: value for key, value in values.items() if key not in reading}
    )
    is_given = options.coefficients is not None
    unused = (
        (*SELECTING, "stepwise", "force") if is_given else () if options.stepwise else SELECTING
    )
    cause = "coefficients are given" if is_given else "stepwise is false"
    asked = (key for key in unused if key in given(options) and getattr(options, key))
    refuse([f"{key} can have no effect, since {cause}" for key in asked])
    if len(set(options.force)) < len(options.force):
        raise InputError("force names a variable twice")
    return options, reading


def open_passes(
    model: ModelState, options: CardOptions, data: Any, spark: Any, reading: Mapping[str, Any]
) -> Passes:
    candidates = _candidates(model, options)
    source, variables, roles = new_rows.open_labelled(
        replace(model, variables=candidates), data, spark, reading
    )
    return Passes(source, variables, roles, model.rows["used"])


def build_card(model: ModelState, options: CardOptions, passes: Passes) -> CardState:
    null = passes.null()
    collinearity = Collinearity(null.names, null.hessian)
    fit = (
        _given(model, options.coefficients)
        if options.coefficients
        else _fitted(model, options, passes, null, collinearity)
    )
    shift = (
        0.0
        if options.bad_rate is None
        else math.log(options.bad_rate / (1 - options.bad_rate)) - null.at[0]
    )
    intercept, variables = (
        fit.coefficients[0] + shift,
        [model.by_name[name] for name in fit.members],
    )
    scale = scale_of(options.points, options.odds, options.pdo)
    exact = exact_points(variables, intercept, fit.coefficients[1:], *scale)
    _require_a_range(exact)
    is_apart = not collinearity.independent(fit.members)[1]
    vifs = collinearity.vifs(fit.members).tolist() if is_apart else [None] * len(variables)
    wording, terms = _wording(model, options), []
    for variable, coefficient, error, vif, unrounded in zip(
        variables, fit.coefficients[1:], fit.errors[1:], vifs, exact
    ):
        points = tuple(map(round, unrounded))
        base = _base(variable, points, options.reason_base)
        terms.append(
            Term(variable.name, coefficient, error, vif, points, base, wording[variable.name])
        )
    state = CardState(
        model=model,
        terms=tuple(terms),
        intercept=float(intercept),
        intercept_error=fit.errors[0],
        points=options.points,
        odds=options.odds,
        pdo=options.pdo,
        options=given(options),
        moves=tuple(fit.moves),
        development=Development(passes.source.name, [], [], float(shift)),
    )
    return _with_development(state, passes)


def exact_points(
    variables: Sequence[Variable],
    intercept: float,
    coefficients: Sequence[float],
    offset: float,
    factor: float,
) -> list[list[float]]:
    """Those of each bin before rounding. The intercept is spread evenly."""
    share = (offset - factor * intercept) / len(variables)
    return [
        [share - factor * c * bin_.woe for bin_ in v.bins] for v, c in zip(variables, coefficients)
    ]


def _candidates(model: ModelState, options: CardOptions) -> tuple[Variable, ...]:
    """The forced ones, then the others from the highest IV down."""
    named = [name for name in options.coefficients or () if name != "intercept"]
    refuse(
        [
            model.absence(n)
            for n in (*options.force, *named, *options.variables)
            if n not in model.by_name
        ]
    )
    _wording(model, options)
    if options.coefficients is not None and (not named or "intercept" not in options.coefficients):
        raise InputError('coefficients needs "intercept" and at least one variable')
    by_iv = (model.variables[i].name for i in best_iv_first(model.variables))
    names = named or list(dict.fromkeys([*options.force, *by_iv]))
    if len(names) > MAX_CANDIDATES:
        raise InputError(
            f"a scorecard takes up to {MAX_CANDIDATES:,} candidates, not {len(names):,}; "
            "first keep fewer, as with select(min_iv=0.02)"
        )
    return tuple(model.by_name[name] for name in names)


def _given(model: ModelState, coefficients: Mapping[str, float]) -> _Regression:
    members = [name for name in coefficients if name != "intercept"]
    moves = [Move(name, "entered", None, "its coefficient was given") for name in members]
    moves += [
        Move(n, "stayed out", None, "it has no given coefficient")
        for n in model.by_name
        if n not in members
    ]
    values = [coefficients[name] for name in ("intercept", *members)]
    return _Regression(members, values, [None] * len(values), moves)


def _fitted(
    model: ModelState,
    options: CardOptions,
    passes: Passes,
    null: Surface,
    collinearity: Collinearity,
) -> _Regression:
    members, unfit = collinearity.independent(options.force if options.stepwise else null.names)
    refuse(
        [f"force: {name!r} cannot stay: {unfit[name]}" for name in options.force if name in unfit]
    )
    unfit |= {name: "its WOE is constant" for name in null.names if collinearity.is_constant(name)}
    for name in null.names if options.stepwise else ():
        if name not in options.force and any(
            note.code == "key" for note in model.by_name[name].notes
        ):
            unfit[name] = "it may be a key; name it in force if it is not"
    null = null.only([name for name in null.names if name not in unfit])
    spans = {name: float(np.ptp(v.outputs("woe"))) for name, v in passes.variables.items()}
    why = "force names it" if options.stepwise else "stepwise is false"
    moves = [Move(name, "entered", None, why) for name in members]
    if options.stepwise:
        members, fit, steps = Stepwise(options, -model.sign, collinearity).select(
            null, passes.measure, spans
        )
        moves += steps
    else:
        fit = Newton(passes.measure, spans, null).fit(members)
    moves += [Move(name, "stayed out", None, reason) for name, reason in unfit.items()]
    if not members:
        first = next(move for move in moves if move.action == "stayed out")
        raise InputError(
            f"no variable is fit for the card; for the best, {first.variable!r}, {first.reason}. "
            "Add variables, raise p_enter, or name some in force"
        )
    coefficients, covariance = fit.peak(members)
    return _Regression(
        members, coefficients.tolist(), np.sqrt(covariance.diagonal()).tolist(), moves
    )


def _wording(model: ModelState, options: CardOptions) -> dict[str, str]:
    own = model.options.get("variables", {})
    wording = {name: own.get(name, {}).get("reason") or name for name in model.by_name}
    wording |= {name: worded.reason for name, worded in options.variables.items()}
    first_with: dict[str, str] = {}
    for name, text in wording.items():
        if first_with.setdefault(text, name) != name:
            raise InputError(
                f"{sample_of([first_with[text], name])} have the same reason; word each differently"
            )
    return wording


def _base(variable: Variable, points: Sequence[int], reason_base: str) -> int:
    """A whole number, so that every engine ranks the reasons alike."""
    if reason_base == "max":
        return max(found for found, bin_ in zip(points, variable.bins) if bin_.count)
    return round(float(np.average(points, weights=[b.good + b.bad for b in variable.bins])))


def _require_a_range(points: Sequence[Sequence[float]]) -> None:
    lowest, highest = sum(map(min, points)), sum(map(max, points))
    if highest - lowest > MAX_SCORE_RANGE or abs(lowest) > _FARTHEST_SCORE:
        raise InputError(
            f"the scores would run from {lowest:,.0f} to {highest:,.0f}, and may span "
            f"{MAX_SCORE_RANGE:,} points within two million of zero; lower pdo, or check the coefficients"
        )


def _with_development(state: CardState, passes: Passes) -> CardState:
    variables = [passes.variables[term.variable] for term in state.terms]
    counts = passes.add_up(CountScores(variables, state.scoring), "the scores")
    (sample,) = Sample.each_of(counts, state.model.target.bad_classes)
    filled = sample.labelled[0].any(0)
    scores, table = state.scoring.possible[filled].tolist(), sample.labelled[..., filled].tolist()
    return replace(state, development=state.development._replace(scores=scores, table=table))
