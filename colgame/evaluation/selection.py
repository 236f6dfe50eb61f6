"""Choosing among models on validation rows."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from colgame.curves.gain import improvement
from colgame.data.trial import HeldOut
from colgame.evaluation.metrics import Metric

Candidate = TypeVar("Candidate")

# A receiver uses what it got only if validation shows a gain of this many standard errors. A
# ranking has only one score a user, and at 1.5 a small shop often turns down a real gain of 10%.
EVIDENCE = {"ratings": 1.5, "events": 1.0}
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


def trusted(
    metric: Metric, candidates: Iterable[Candidate], own: Candidate, validation: HeldOut
) -> Candidate:
    """What a receiver serves: its ``own`` model, until a candidate is clearly better.

    Candidates come most plausible first, so that noise alone seldom picks a later one.
    """
    chosen, standing = own, metric.scores(own, validation)
    for model in candidates:
        if standing is None or (scores := metric.scores(model, validation)) is None:
            continue
        gained = improvement(standing.values, scores.values, metric.better)
        if gained.mean() > EVIDENCE[metric.feedback] * gained.std() / np.sqrt(len(gained)):
            chosen, standing = model, scores
    return chosen
