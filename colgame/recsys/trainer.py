"""From own data and releases to the model that is served. No test row comes here."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.data.trial import HeldOut, Setup
from colgame.evaluation.metrics import Metric, RowMetric, predicted
from colgame.evaluation.tuner import loss
from colgame.recsys.learner import Learner, Model, OwnRows, Recipe, Releases
from colgame.recsys.receiver import trusted

# On six rating sets, the strongest penalties won only where the mild ones had gained 0.4% or more.
_WORTH_GOING_ON = 0.0025


class Diverged(ArithmeticError):
    """No setting gave a model with finite predictions."""


@dataclass(frozen=True)
class Tuned:
    """The learner's best settings, and the variance that they leave on validation ratings."""

    settings: Any
    variance: float


@dataclass(frozen=True, eq=False)
class Receiver:
    """A party that trains for itself: its own rows, and what tuning on them alone found."""

    party: int
    validation: HeldOut
    tuned: Tuned

    def recipe(self, releases: Releases) -> Recipe:
        """It keeps its own settings, so that only the releases set the model apart from alone."""
        held_out = self.validation
        own = OwnRows(self.party, held_out.training, self.tuned.variance, held_out.one_shop)
        return Recipe(own, releases, self.tuned.settings)


@dataclass(frozen=True, eq=False)
class Fitted:
    recipe: Recipe
    model: Model


@dataclass(frozen=True, eq=False)
class Trainer:
    """Trains candidates with ``learner``, and chooses among them by ``metric``."""

    learner: Learner
    metric: Metric
    setup: Setup

    def tune(self, recipe: Recipe, validation: Sequence[HeldOut]) -> Tuned:
        """The best settings for ``recipe``. Alone and together get the same search."""
        if self.learner.infers_settings:
            return Tuned(None, math.nan)
        known: dict[Any, float] = {}
        leader: dict[Any, Model] = {}

        def losses(candidates: Sequence[Any]) -> Floats:
            new = [settings for settings in dict.fromkeys(candidates) if settings not in known]
            for settings, model in zip(new, self._fit(recipe, new), strict=True):
                found = loss(self.metric, model, validation)
                if found < min(known.values(), default=math.inf):
                    leader.clear()
                    leader[settings] = model
                known[settings] = found
            return np.array([known[settings] for settings in candidates])

        settings = self.learner.tune(losses)
        if recipe.own is None and not known:  # the cells themselves will show a divergence
            return Tuned(settings, math.nan)
        if math.isinf(losses([settings])[0]):
            raise Diverged
        if recipe.own is None or not isinstance(self.metric, RowMetric):
            return Tuned(settings, math.nan)
        [model] = [leader[settings]] if settings in leader else self._fit(recipe, [settings])
        return Tuned(settings, _unexplained(model, validation[0]))

    def receive(self, cases: Sequence[tuple[Receiver, Releases]]) -> list[Model]:
        """Each receiver's model alone, unless some reading of its releases is clearly better."""
        receivers = list(dict.fromkeys(receiver for receiver, _ in cases))
        readings = [
            self.learner.readings(receiver.recipe(releases)) if releases else []
            for receiver, releases in cases
        ]
        recipes = [one.recipe({}) for one in receivers] + [r for some in readings for r in some]
        models = self.learner.fit_many(recipes, self.setup)
        alone = {receiver: next(models) for receiver in receivers}
        return [
            trusted(self.metric, islice(models, len(some)), alone[receiver], receiver.validation)
            for (receiver, _), some in zip(cases, readings, strict=True)
        ]

    def take(
        self, receiver: Receiver, releases: Releases, instead_of: Fitted | None = None
    ) -> Fitted:
        """The choice of ``receive``, with its recipe, for a receiver that serves ``instead_of``.

        Without that, the likeliest reading stands until another is clearly better. This measures
        a release fairly: a receiver that may turn it down shows small gains from junk too.
        """
        readings = self.learner.readings(receiver.recipe(releases))
        fitted = [instead_of] if instead_of else []
        fitted += map(Fitted, readings, self._fit_all(readings))
        standing, *others = (one.model for one in fitted)
        chosen = trusted(self.metric, others, standing, receiver.validation)
        return next(one for one in fitted if one.model is chosen)

    def alone(self, receiver: Receiver) -> Fitted:
        recipe = receiver.recipe({})
        return Fitted(recipe, *self._fit_all([recipe]))

    def join(
        self, cases: Sequence[Releases], tuned: Tuned, validation: Sequence[HeldOut]
    ) -> list[Model]:
        """One model from each set of releases, chosen on its senders' ``validation`` rows.

        The first two of the ``nearby`` settings are always tried, the rest only if the second paid.
        """
        nearby = self.learner.nearby(tuned.settings)
        if len(nearby) == 1:
            recipes = [Recipe(None, releases, nearby[0]) for releases in cases]
            return list(self.learner.fit_many(recipes, self.setup))
        losses: list[list[float]] = [[] for _ in cases]
        chosen: dict[int, Model] = {}

        def attempt(tries: Sequence[tuple[int, Any]]) -> None:
            recipes = [Recipe(None, cases[case], settings) for case, settings in tries]
            for (case, _), model in zip(tries, self._fit_all(recipes), strict=True):
                found = loss(self.metric, model, [validation[n] for n in cases[case]])
                if not losses[case] or found < min(losses[case]):
                    chosen[case] = model
                losses[case].append(found)

        attempt(list(product(range(len(cases)), nearby[:2])))
        unsettled = [case for case, found in enumerate(losses) if _is_unsettled(*found)]
        attempt(list(product(unsettled, nearby[2:])))
        return [chosen[case] for case in range(len(cases))]

    def _fit(self, recipe: Recipe, candidates: Sequence[Any]) -> Iterable[Model]:
        return self._fit_all([replace(recipe, settings=settings) for settings in candidates])

    def _fit_all(self, recipes: Sequence[Recipe]) -> Iterable[Model]:
        return self.learner.fit_many(recipes, self.setup) if recipes else ()


def _is_unsettled(first: float, second: float) -> bool:
    return not math.isfinite(first + second) or first - second > _WORTH_GOING_ON * abs(first)


def _unexplained(model: Model, validation: HeldOut) -> float:
    predictions = predicted(model, validation)
    assert predictions is not None
    return float(np.square(predictions - validation.rows.values).mean(dtype=float))
