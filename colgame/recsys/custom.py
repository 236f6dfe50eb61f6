"""Learners that train one model at a time: the user's own, and any list of them to tune over."""

import copy
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from colgame.data.trial import Setup
from colgame.recsys.learner import Learner, Losses, Model, Recipe
from colgame.recsys.pool import TrainingData, pooled


class Fitter(Protocol):
    def fit(self, data: TrainingData, rng: np.random.Generator) -> Model:
        """A new model. Calls may run in several threads at once."""


@dataclass(frozen=True)
class OneAtATime(Learner):
    """A learner whose settings are positions in a list of candidates."""

    title: str
    candidates: tuple[Fitter, ...]

    @property
    def name(self) -> str:
        return self.title

    def fit(self, recipe: Recipe, setup: Setup) -> Model:
        pool, [lane] = pooled([recipe], setup)
        # A copy, since ``fit`` may keep its model in ``self`` and return that.
        fitter = copy.copy(self.candidates[recipe.settings])
        return fitter.fit(pool.data_of(lane), setup.stream("start"))

    def tune(self, losses: Losses) -> int:
        count = len(self.candidates)
        return int(np.argmin(losses(range(count)))) if count > 1 else 0
