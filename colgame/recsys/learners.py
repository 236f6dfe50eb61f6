"""From what the user asked for to a learner."""

from collections.abc import Callable
from typing import Any

from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.flags import flag
from colgame.common.options import whole_number
from colgame.recsys.als import Als
from colgame.recsys.bayes.learner import Bayes
from colgame.recsys.blend.learner import Blend
from colgame.recsys.custom import Fitter, OneAtATime, OwnRanking
from colgame.recsys.ease.learner import Ease
from colgame.recsys.ials import Ials
from colgame.recsys.learner import Learner
from colgame.recsys.popularity import Popularity
from colgame.recsys.sgd import Sgd
from colgame.recsys.surprise_learner import SurpriseFitter, surprise_learner

MOST_FACTORS = 128
MOST_EPOCHS = 1000

# Each takes ``tuned``, and most take ``factors`` and ``epochs``, for which they have defaults.
LEARNERS: dict[str, Callable[..., Learner]] = {
    "sgd": Sgd,
    "als": Als,
    "bayes": Bayes,
    "blend": lambda tuned: Blend(),
    "ease": Ease,
    "ials": Ials,
    "popularity": lambda tuned: Popularity(),
}
_WITHOUT_SIZES = ("blend", "ease", "popularity")


def choose_learner(
    learner: object = "sgd",
    *,
    factors: int | None = None,
    epochs: int | None = None,
    tune: bool = True,
    feedback: str = "ratings",
) -> Learner:
    """``learner`` is a name, an object with ``fit``, or a list of objects to tune over."""
    sizes = {}
    if factors is not None:
        sizes["factors"] = whole_number(flag("factors"), factors, most=MOST_FACTORS)
    if epochs is not None:
        sizes["epochs"] = whole_number(flag("epochs"), epochs, most=MOST_EPOCHS)
    if isinstance(learner, str):
        if learner.startswith("surprise:"):
            algorithm = learner.removeprefix("surprise:")
            return surprise_learner(algorithm, factors=factors, epochs=epochs, tuned=tune)
        if learner not in LEARNERS:
            raise unknown_choice(flag("learner"), learner, [*LEARNERS, "surprise:NAME"])
        if sizes and learner in _WITHOUT_SIZES:
            raise ColgameError(
                f"{flag(min(sizes))} does not apply to {flag('learner', learner)}. Leave it out, "
                f"or use {flag('learner', 'ials')}."
            )
        return LEARNERS[learner](**sizes, tuned=tune)
    if sizes:
        raise ColgameError("factors and epochs do not reach your own learner. Set them on it.")
    own = list(learner) if isinstance(learner, list | tuple) and learner else [learner]
    name = str(getattr(own[0], "name", type(own[0]).__name__))
    kind = OwnRanking if feedback == "events" else OneAtATime
    return kind(name, tuple(_fitter(one) for one in own[: None if tune else 1]))


def _fitter(learner: Any) -> Fitter:
    if hasattr(learner, "estimate") and hasattr(learner, "bsl_options"):
        return SurpriseFitter(learner)
    if isinstance(learner, type) or not callable(getattr(learner, "fit", None)):
        raise ColgameError(
            f"learner: {learner!r} is not a learner. Pass a name, a Surprise algorithm, or an "
            "object whose fit(data, rng) returns a model with predict(users, items)."
        )
    return learner
