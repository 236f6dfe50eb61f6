"""On events: what each party's lists score without a partner, so that a gain has its context."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from colgame.common.arrays import Floats


@dataclass(frozen=True)
class ListScores:
    """Each party's score with its own ``bestsellers``, with its model ``alone``, and ``together``.

    Attributes:
        period: The first and last day that was tested, in a test forward in time.
    """

    bestsellers: tuple[float, ...]
    alone: tuple[float, ...]
    together: tuple[float, ...] | None = None
    period: tuple[str, str] | None = None

    def after(self, gains: Sequence[float]) -> "ListScores":
        together = tuple(own * (1 + gain) for own, gain in zip(self.alone, gains, strict=True))
        return ListScores(self.bestsellers, self.alone, together, self.period)


def is_forward(provenance: Mapping[str, Any]) -> bool:
    return provenance.get("holdout") == "time"


def is_undated(provenance: Mapping[str, Any]) -> bool:
    """Whether a log was tested otherwise than forward in time."""
    return provenance.get("feedback") == "events" and not is_forward(provenance)


def list_scores(provenance: Mapping[str, Any], alone: Floats) -> ListScores | None:
    """Of a measurement, from its scores ``alone`` as [repeat, party]. None for ratings."""
    with suppress(KeyError, TypeError, ValueError):  # a file from elsewhere may hold anything here
        bestsellers = np.array(provenance["popularity"], float).reshape(alone.shape[1])
        first, last = map(str, provenance.get("period") or ("", ""))
        period = (first, last) if first else None
        return ListScores((*bestsellers.tolist(),), (*alone.mean(axis=0).tolist(),), None, period)
    return None
