"""What a learner is: own data, releases and settings in, a model out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Protocol, runtime_checkable

from colgame.common.arrays import Floats, Ints
from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.data.trial import Rows, Setup
from colgame.evaluation.ranking import Ranker
from colgame.privacy.mechanism import Mechanism, ValueMechanism
from colgame.privacy.release import Release
from colgame.recsys.debiasing import debiased

# A partner's rows may be less telling than one's own, so lower weights are tried as well.
TRUSTS = (1.0, 0.5, 0.2)

Releases = Mapping[int, Release[Any]]  # by sender
# From a list of settings to their losses on validation rows, the lowest being the best.
Losses = Callable[[Sequence[Any]], Floats]


@runtime_checkable
class Predictor(Protocol):
    """A model of ratings."""

    def predict(self, users: Ints, items: Ints) -> Floats: ...


Model = Predictor | Ranker


@dataclass(frozen=True, eq=False)
class OwnRows:
    """A party's raw training rows, and the ``variance`` that its model alone leaves unexplained.

    Attributes:
        one_shop: As in ``HeldOut``.
    """

    party: int
    rows: Rows
    variance: float = math.nan
    one_shop: bool = False


@dataclass(frozen=True, eq=False)
class Recipe:
    """All that one model is trained from.

    Attributes:
        own: None for a joint model, which is trained on releases alone and takes them as they are.
        trust: What a released row weighs at most, where one's own weigh 1.
    """

    own: OwnRows | None
    releases: Releases = field(default_factory=dict)
    settings: Any = None
    trust: float = 1.0


class Learner(ABC):
    """A learner needs ``name`` and ``fit``. The other members add tuning, checkpoints and speed.

    Settings are hashable, and survive JSON by way of ``restore``. A learner whose ``feedback``
    is "events" fits a ``Ranker``.
    """

    feedback: ClassVar[str] = "ratings"
    infers_settings: ClassVar[bool] = False  # and ``OwnRows.variance``, so no fit is spent on them
    knows_dates: ClassVar[bool] = False  # it then trains up to a cut, with no validation rows

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def fit(self, recipe: Recipe, setup: Setup) -> Model: ...

    def check(self, mechanism: Mechanism) -> None:
        """Raise, before any long work, if it cannot learn from what ``mechanism`` releases."""
        return

    def tune(self, losses: Losses) -> Any:
        """The best settings."""
        return None

    def restore(self, stored: Any) -> Any:
        """Settings, from their JSON form."""
        return stored

    def nearby(self, settings: Any) -> Sequence[Any]:
        """``settings``, then ever stronger penalties, for a joint model's noisier data."""
        return [settings]

    def readings(self, recipe: Recipe) -> Sequence[Recipe]:
        """The ways in which a receiver might use the recipe's releases, the likeliest first."""
        assert recipe.own is not None
        releases = {n: debiased(one, recipe.own.rows) for n, one in recipe.releases.items()}
        return [replace(recipe, releases=releases, trust=trust) for trust in TRUSTS]

    def identity(self) -> dict[str, Any] | None:
        """All that decides its results, as JSON; None if unknown, which rules out checkpoints."""
        return None

    @property
    def fits_at_once(self) -> int:
        """How many models ``fit_many`` trains for about the price of one."""
        return 1

    def fit_many(self, recipes: Sequence[Recipe], setup: Setup) -> Iterator[Model]:
        """What ``fit`` gives for each recipe, in order."""
        return (self.fit(recipe, setup) for recipe in recipes)

    def working_bytes(self, ratings: int, users: int, items: int) -> float:
        """About how much memory one call of ``fit_many`` takes."""
        return 40 * ratings


class EventRowsLearner(Learner):
    """A learner of events that needs each user's own pairs, and has no use for sums over users."""

    feedback = "events"

    def check(self, mechanism: Mechanism) -> None:
        if not isinstance(mechanism, ValueMechanism):
            raise ColgameError(
                f"{flag('learner', self.name)} learns from each user's events, which "
                f"{mechanism.name} does not share. Leave {flag('learner')} out, or use "
                f"{flag('mechanism', 'suppression')}."
            )
