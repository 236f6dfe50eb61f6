"""The learner ``ease``, and the search for its settings."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from colgame.data.trial import Rows, Setup
from colgame.evaluation.ranking import Ranker
from colgame.evaluation.tuner import descend_ladder
from colgame.privacy.co_occurrence import MOST_SHARED_ITEMS, CoOccurrences
from colgame.privacy.release import SharedRatings
from colgame.recsys.learner import Learner, Losses, Recipe

HEAD = 2000
_STEP = 3.0
_MOST_STEPS = 3
# A step that gains less than this share is noise, and not worth the fits that would follow it.
_WORTHWHILE = 0.004


@dataclass(frozen=True)
class EaseSettings:
    """The symbols of ``weights``."""

    ridge: float = 27.0
    smoothing: float = 3.0
    popularity: float = 1.0

    def scaled(self, name: str, factor: float) -> "EaseSettings":
        return replace(self, **{name: float(f"{getattr(self, name) * factor:.12g}")})


class _Reading(NamedTuple):
    """One way to use releases.

    Attributes:
        relief: More data needs less ridge and less help from popularity. At 1 they fall as they
            would for more rows of one's own, and at 0 they stay.
        smoothing: As a multiple of the receiver's own.
    """

    trust: float
    relief: float
    smoothing: float = 1.0

    def settings(self, own: EaseSettings, received: float) -> EaseSettings:
        fall = (1 + self.trust * received) ** -self.relief
        relieved = own.scaled("ridge", fall).scaled("popularity", fall**0.5)
        return relieved.scaled("smoothing", self.smoothing)


# The most plausible first. Noise needs ridge of its own, the more so the larger the baskets.
_OF_ROWS = _Reading(1, 1), _Reading(1, 1, 1 / _STEP), _Reading(0.4, 0)
_OF_NOISY_SUMS = _Reading(0.6, 0.5), _Reading(1, 1)


@dataclass(frozen=True)
class Ease(Learner):
    """``head`` is the most items whose weights are dense and exact."""

    name = "ease"
    feedback = "events"

    tuned: bool = True
    head: int = HEAD

    @property
    def fits_at_once(self) -> int:
        return 5  # a receiver's levels, which then share its model alone

    def working_bytes(self, ratings: int, users: int, items: int) -> float:
        from colgame.recsys.ease.gram import NEIGHBOURS

        model = 4 * min(items, self.head) ** 2 + 8 * NEIGHBOURS * items * (items > self.head)
        # A task holds its cells' releases, and each sender's draws of noise.
        releases = (self.fits_at_once + 1) * 2 * min(items, MOST_SHARED_ITEMS) ** 2
        return 60 * ratings + 40 * users + (self.fits_at_once + 14) * model + releases

    def identity(self) -> dict[str, Any]:
        return {"name": self.name, **asdict(self)}

    def restore(self, stored: dict[str, float]) -> EaseSettings:
        return EaseSettings(**stored)

    def tune(self, losses: Losses) -> EaseSettings:
        """One setting after the other, by factors of 3, for as long as that helps."""
        best = EaseSettings()
        for name in ("ridge", "smoothing", "popularity", "ridge") if self.tuned else ():
            best = descend_ladder(
                best, _scaling(name), 1 / _STEP, losses, steps=_MOST_STEPS, to_move=_WORTHWHILE
            )
        return best

    def readings(self, recipe: Recipe) -> Sequence[Recipe]:
        assert recipe.own is not None
        payloads = [release.payload for release in recipe.releases.values()]
        received = sum(map(_volume, payloads)) / max(_volume(recipe.own.rows), 1)
        own: EaseSettings = recipe.settings or EaseSettings()
        table = _OF_NOISY_SUMS if any(isinstance(p, CoOccurrences) for p in payloads) else _OF_ROWS
        return [
            replace(recipe, trust=one.trust, settings=one.settings(own, received))
            for one in table
            if self.tuned or one.smoothing == 1
        ]

    def fit(self, recipe: Recipe, setup: Setup) -> Ranker:
        from colgame.recsys.ease.fitting import gram_of  # loads Numba
        from colgame.recsys.ease.weights import item_weights

        settings = recipe.settings or EaseSettings()
        return item_weights(gram_of(recipe, setup, self.head), **asdict(settings))


def _scaling(name: str) -> Callable[[EaseSettings, float], EaseSettings]:
    return lambda settings, factor: settings.scaled(name, factor)


def _volume(data: Rows | SharedRatings | CoOccurrences) -> float:
    """The trace of its G."""
    if isinstance(data, CoOccurrences):
        return max(float(data.counts.sum()), 0)
    rows = data.rows if isinstance(data, SharedRatings) else data
    return float(np.sqrt(np.bincount(rows.users)).sum())
