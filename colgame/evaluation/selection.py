"""Choosing among models on validation rows."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

from colgame.curves.gain import improvement
from colgame.data.trial import HeldOut
from colgame.evaluation.metrics import Metric

Candidate = TypeVar("Candidate")

# In place of a party's 0, which would hide what the other parties score.
_TINY = 1e-12


def loss(metric: Metric, model: object, validation: Sequence[HeldOut]) -> float:
    """The lower the better, and infinite for a diverged model.

    The parties' figures enter as a geometric mean, so that each counts alike.
    """
    product = 1.0
    for held_out in validation:
        if (scores := metric.scores(model, held_out)) is None:
            return math.inf
        product *= max(metric.summary(scores.values), _TINY) ** (1 / len(validation))
    return improvement(product, 0.0, metric.better)


def best(
    metric: Metric, candidates: Iterable[Candidate], validation: Sequence[HeldOut]
) -> Candidate:
    return min(candidates, key=lambda model: loss(metric, model, validation))
