"""The search for settings: move to the best neighbour while the validation loss falls.

A candidate is whatever ``losses`` can judge: settings that it has yet to fit, or a finished fit.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from colgame.curves.gain import improvement
from colgame.data.trial import HeldOut
from colgame.evaluation.metrics import Metric

# In place of a party's 0, which would hide what the other parties score.
_TINY = 1e-12
Candidate = TypeVar("Candidate")

_STEPS_A_KNOB = 5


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


def descend(
    start: Candidate,
    neighbours: Callable[[Candidate], Iterable[Candidate]],
    losses: Callable[[Sequence[Candidate]], ArrayLike],
    *,
    steps: int,
    to_move: float = 0.0,
    to_go_on: float = 0.0,
) -> Candidate:
    """The candidate reached in at most ``steps`` moves. Of equal ones, the earlier wins.

    Args:
        losses: Gets a candidate and its neighbours in one call, so that it can fit them together.
            A loss may be negative, and is infinite for a diverged fit.
        to_move: The share by which a neighbour must lower the loss to be taken.
        to_go_on: The share by which a move must lower the loss to earn another.
    """
    best = start
    for _ in range(steps):
        candidates = [best, *neighbours(best)]
        found = np.asarray(losses(candidates))
        if _falls(found[0], found.min(), to_move):
            best = candidates[found.argmin()]
        if not _falls(found[0], found.min(), max(to_move, to_go_on)):
            break
    return best


def descend_ladder(
    start: Candidate,
    scaled: Callable[[Candidate, float], Candidate],
    factor: float,
    losses: Callable[[Sequence[Candidate]], ArrayLike],
    *,
    steps: int,
    to_move: float = 0.0,
    to_go_on: float = 0.0,
) -> Candidate:
    """Scale one knob by ``factor`` again and again; by its inverse only if the first step fails."""

    def towards(by: float) -> Candidate:
        return descend(
            start,
            lambda one: [scaled(one, by)],
            losses,
            steps=steps,
            to_move=to_move,
            to_go_on=to_go_on,
        )

    best = towards(factor)
    return towards(1 / factor) if best is start else best


def descend_knobs(
    start: Candidate,
    knobs: Iterable[tuple[str, float]],
    losses: Callable[[Sequence[Candidate]], ArrayLike],
) -> Candidate:
    """Each knob in turn, up or down by its factor. Knobs are keywords of ``start.scaled``."""
    for knob, factor in knobs:
        start = descend(start, partial(_both_ways, knob, factor), losses, steps=_STEPS_A_KNOB)
    return start


def _both_ways(knob: str, factor: float, settings: Any) -> list[Any]:
    return [settings.scaled(**{knob: by}) for by in (factor, 1 / factor)]


def _falls(before: float, after: float, share: float) -> bool:
    return after < before * (1 - math.copysign(share, before))
