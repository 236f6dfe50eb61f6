"""The receiver's rule for when it uses what a partner released."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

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
