"""The plan's answer at every stop of the two sliders. The page only looks it up."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.intervals import Estimate
from colgame.curves.gains import gains_of
from colgame.game.outcomes import outcome_at
from colgame.game.paying_weights import paying_weights
from colgame.game.payoffs import game_of
from colgame.game.rules import ALONE, NO_CELL
from colgame.game.solution import Solution
from colgame.game.weight_map import ADVICES
from colgame.planning.best_map import best_map
from colgame.planning.result import Plan
from colgame.report.numbers import number_interval, percent_interval
from colgame.report.words import payment
from colgame.report.words.advised import ADVICE
from colgame.report.words.arrangements import contending
from colgame.report.words.phrases import how, joined, noise_mark
from colgame.report.words.protection import exposure

_MOST_STEPS = 80
_IF_ALLOWED = ", if raw data may be handed over"


def what_if(plan: Plan) -> dict[str, Any]:
    """``choices[i][j]`` is the position in ``answers`` for the weights at stops i and j."""
    solutions = contending(plan)
    given = plan.featured.solution.terms.privacy_weight
    weights = [_stops(solutions, party, given[party]) for party in (0, 1)]
    keys = _best(solutions, weights)
    distinct, choices = np.unique(keys.reshape(-1, keys.shape[-1]), axis=0, return_inverse=True)
    return {
        "weights": [stops.tolist() for stops in weights],
        "start": [int(np.searchsorted(weights[party], given[party])) for party in (0, 1)],
        "choices": choices.reshape(keys.shape[:2]).tolist(),
        "answers": [_answer(solutions, *key) for key in distinct.tolist()],
    }


def _stops(solutions: Sequence[Solution], party: int, given: float) -> Floats:
    """Round weights to a little past the last that pays, with the plan's own among them."""
    paying = [paying_weights(solutions, whose) for whose in (party, None)]
    highs = [high for one in paying for _, high in (*one.deal, *one.contract, (0, one.paid))]
    ends = list(filter(math.isfinite, highs))
    reach = 1.2 * max([given, *ends]) or 1.0
    exponent = math.floor(math.log10(reach / _MOST_STEPS))
    step = next(step for step in (1, 2, 5, 10) if step * 10.0**exponent * _MOST_STEPS >= reach)
    count = math.ceil(reach / (step * 10.0**exponent))
    return np.unique([given, *(float(f"{step * n}e{exponent}") for n in range(count + 1))])


def _best(solutions: Sequence[Solution], weights: Sequence[Floats]) -> Ints:
    """For each pair of weights: the winner's position, advice, cell and deal's cell."""
    if not solutions:
        return np.full((*map(len, weights), 6), (NO_CELL, ALONE, *[NO_CELL] * 4))
    winners, answers = best_map(solutions, *weights)
    return np.dstack([winners, answers.advice, answers.cell, answers.deal_cell])


def _answer(solutions: Sequence[Solution], position: int, code: int, *cells: int) -> dict[str, Any]:
    recommendation = ADVICES[code]
    advice = {**ADVICE, "payment": payment.ADVICE}[recommendation]
    answer = {"recommendation": recommendation, "advice": advice}
    if code == ALONE:
        defined = any(one.price_of_privacy is not None for one in solutions)
        price = "1: all of the gain is lost" if defined else "undefined"
        return {
            **answer,
            "how": "Share nothing.",
            "gains": ["none"] * 2,
            "price": price,
            "seen": "",
        }
    curves = solutions[position].curves
    game = game_of(gains_of(curves), solutions[position].terms)
    outcome = outcome_at(curves, game, None, (cells[0], cells[1]))
    price = _price(outcome.price_of_privacy) if any(outcome.levels) else "nothing is protected"
    if recommendation == "contract" and outcome.price_of_privacy:
        unbound = 1.0 if cells[2] == NO_CELL else game.prices[cells[2], cells[3]]
        price += f"; {unbound:z.2f} if unenforced"
    return {
        **answer,
        "how": f"Share {how(curves, outcome.cell)}{_IF_ALLOWED * (not all(outcome.levels))}.",
        "gains": [joined(percent_interval(gain), noise_mark(gain)) for gain in outcome.gains],
        "price": price,
        "seen": " ".join(exposure(curves, outcome.cell)),
    }


def _price(price: Estimate | None) -> str:
    """Without an interval: that would need resamples at these weights."""
    return number_interval(Estimate(price.mean), 2) if price else "undefined"
