"""The gain: by what share a score is better together than alone."""

from typing import Literal, TypeVar

from colgame.common.arrays import Floats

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


def score_after(alone: Scores, gained: Scores, better: Better = "lower") -> Scores:
    """The score together that ``gained`` stands for."""
    return alone * (1 - gained if better == "lower" else 1 + gained)
