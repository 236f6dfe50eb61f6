"""The plan's decision at every stop of the two sliders. The page only looks it up."""

from typing import Any

import numpy as np

from colgame.game.decision import Decision
from colgame.planning.result import Plan
from colgame.report.words import decision, risk

_MOST_STEPS = 80


def what_if(plan: Plan) -> dict[str, Any]:
    """For the weights at stops i and j, ``choices[i][j]`` is a position in ``answers``, and
    ``payments[i][j]`` one in ``prices``.
    """
    given = plan.featured.solution.terms.privacy_weight
    weights, decisions = plan.what_if(_MOST_STEPS)
    alike = {_key(one): one for one in decisions}
    positions = {key: position for position, key in enumerate(alike)}
    prices, payments = np.unique([*map(decision.price, decisions)], return_inverse=True)
    shape = [stops.size for stops in weights]
    return {
        "weights": [stops.tolist() for stops in weights],
        "start": [int(np.searchsorted(weights[party], given[party])) for party in (0, 1)],
        "choices": np.reshape([positions[_key(one)] for one in decisions], shape).tolist(),
        "answers": [*map(_answer, alike.values())],
        "payments": payments.reshape(shape).tolist(),
        "prices": [price and f"The payment is {price}." for price in prices.tolist()],
    }


def _key(one: Decision) -> tuple[object, ...]:
    """Equal for decisions that differ only in their sums."""
    return one.reason, id(one.best), one.payment and one.payment.payer


def _answer(one: Decision) -> dict[str, str]:
    return {
        "colour": "payment" if one.payment else one.verdict,
        "advice": decision.title(one),
        "headline": one.headline,
        "seen": " ".join(risk.exposure(one.setting.names, one.deal)),
    }
