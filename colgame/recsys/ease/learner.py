"""The learner ``ease``, and the search for its settings."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from colgame.common.errors import ColgameError
from colgame.data.trial import Setup
from colgame.evaluation.ranking import Ranker
from colgame.recsys.learner import Learner, Losses, Recipe

HEAD = 2000
_STEP = 3.0
_MOST_STEPS = 3
# A step that gains less than this share is noise, and not worth the fits that would follow it.
_WORTHWHILE = 0.001


@dataclass(frozen=True)
class EaseSettings:
    """The symbols of ``weights``."""

    ridge: float = 81.0
    smoothing: float = 3.0
    popularity: float = 1.0

    def scaled(self, name: str, factor: float) -> "EaseSettings":
        return replace(self, **{name: float(f"{getattr(self, name) * factor:.12g}")})


@dataclass(frozen=True)
class Ease(Learner):
    """``head`` is the most items whose weights are dense and exact."""

    name = "ease"
    feedback = "events"

    tuned: bool = True
    head: int = HEAD

    @property
    def fits_at_once(self) -> int:
        return 6  # a receiver's levels, which then share its model alone

    def working_bytes(self, ratings: int, users: int, items: int) -> float:
        from colgame.recsys.ease.gram import NEIGHBOURS

        model = 4 * min(items, self.head) ** 2 + 8 * NEIGHBOURS * items * (items > self.head)
        denoising = 28 * min(items, 4000) ** 2
        return 60 * ratings + 40 * users + (self.fits_at_once + 7) * model + denoising

    def identity(self) -> dict[str, Any]:
        return {"name": self.name, **asdict(self)}

    def restore(self, stored: dict[str, float]) -> EaseSettings:
        return EaseSettings(**stored)

    def tune(self, losses: Losses) -> EaseSettings:
        """One setting after the other, by factors of 3, for as long as that helps."""
        best = EaseSettings()
        for name in ("ridge", "smoothing", "popularity", "ridge") if self.tuned else ():
            start = best
            for factor in (1 / _STEP, _STEP):
                for _ in range(_MOST_STEPS):
                    here, there = losses([best, best.scaled(name, factor)])
                    if not there < here - _WORTHWHILE * abs(here):
                        break
                    best = best.scaled(name, factor)
                if best != start:
                    break
        return best

    def readings(self, recipe: Recipe) -> Sequence[Recipe]:
        return [recipe, replace(recipe, trust=0.3)]

    def fit(self, recipe: Recipe, setup: Setup) -> Ranker:
        from colgame.recsys.ease.fitting import gram_of  # loads Numba
        from colgame.recsys.ease.weights import item_weights

        settings = recipe.settings or EaseSettings()
        return item_weights(gram_of(recipe, setup, self.head), **asdict(settings))


def ease(*, tuned: bool = True, **sizes: int) -> Ease:
    """It has a closed form, and so no sizes."""
    if sizes:
        raise ColgameError(
            f"--{min(sizes)} does not apply to --learner ease. Leave it out, or use --learner ials."
        )
    return Ease(tuned)
