"""Tuning one knob at a time."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from colgame.recsys.learner import Losses

_MOST_MOVES = 5


def climb(start: Any, search: Iterable[tuple[str, float]], losses: Losses) -> Any:
    """Scale each knob of ``search`` up or down by its step, for as long as the loss falls.

    Settings have a method ``scaled``, whose keywords are the knobs.
    """
    best = start
    for knob, step in search:
        for _ in range(_MOST_MOVES):
            candidates = [best, best.scaled(**{knob: step}), best.scaled(**{knob: 1 / step})]
            move = int(np.argmin(losses(candidates)))
            if not move:
                break
            best = candidates[move]
    return best
