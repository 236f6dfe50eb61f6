"""The receiver's rule for when it uses what a partner released."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from colgame.common.arrays import Floats
from colgame.curves.gain import improvement
from colgame.data.trial import HeldOut
from colgame.evaluation.metrics import Metric

Candidate = TypeVar("Candidate")

# A receiver uses what it got only if validation shows a gain of this many standard errors. A
# ranking has only one score a user, and at 1.5 a small shop often turns down a real gain of 10%.
EVIDENCE = {"ratings": 1.5, "events": 1.0}


def trusted(
    metric: Metric, candidates: Iterable[Candidate], own: Candidate, validation: HeldOut
) -> Candidate:
    """What a receiver serves: its ``own`` model, until a candidate is clearly better.

    Candidates come most plausible first, so that noise alone seldom picks a later one. Without
    validation rows the first is served: its learner has made this choice itself.
    """
    if not len(validation.rows):
        return [*candidates, own][0]
    chosen, standing = own, metric.scores(own, validation)
    for model in candidates:
        if standing is None or (scores := metric.scores(model, validation)) is None:
            continue
        if is_clearly_better(metric, scores.values, standing.values):
            chosen, standing = model, scores
    return chosen


def is_clearly_better(metric: Metric, scores: Floats, standing: Floats) -> bool:
    """From two models' scores on the same rows or users."""
    gained = improvement(standing, scores, metric.better)
    if not len(gained):
        return False
    return bool(gained.mean() > EVIDENCE[metric.feedback] * gained.std() / np.sqrt(len(gained)))
