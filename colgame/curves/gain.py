"""The gain: by what share a score is better together than alone."""

import math
from dataclasses import replace
from typing import Literal, TypeVar

from colgame.common.arrays import Floats
from colgame.common.intervals import Estimate

Better = Literal["lower", "higher"]
Scores = TypeVar("Scores", float, Floats)


def improvement(alone: Scores, together: Scores, better: Better = "lower") -> Scores:
    """In the metric's own unit, and positive where together is better."""
    return alone - together if better == "lower" else together - alone


def gain(alone: Scores, together: Scores, better: Better = "lower") -> Scores:
    """The improvement as a share of the score alone.

    >>> gain(0.5, 0.375), gain(0.5, 0.625, "higher")
    (0.25, 0.25)
    """
    return improvement(alone, together, better) / alone


def repeat_gains(alone: Floats, together: Floats, better: Better, *, forward: bool) -> Floats:
    """By [repeat, ...]. A window may hold few hits, so its change is set against the mean."""
    return improvement(alone, together, better) / (alone.mean(axis=0) if forward else alone)


def score_after(alone: Scores, gained: Scores, better: Better = "lower") -> Scores:
    """The score together that ``gained`` stands for."""
    return alone * (1 - gained if better == "lower" else 1 + gained)


def capped_gain(estimate: Estimate, better: Better = "lower") -> Estimate:
    """No score is below zero: at most all of an error is shed, or all of another score lost."""
    if better == "higher":
        return replace(estimate, low=-1.0) if -math.inf < estimate.low < -1 else estimate
    if 1 < estimate.high < math.inf:
        return replace(estimate, high=max(1.0, estimate.mean))
    return estimate
