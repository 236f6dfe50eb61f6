"""Learners that train one model at a time: the user's own, and any list of them to tune over."""

import copy
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.data.trial import Setup
from colgame.evaluation.ranking import Query, TopItems
from colgame.evaluation.top_items import top_of_blocks
from colgame.recsys.learner import EventRowsLearner, Learner, Losses, Model, Recipe
from colgame.recsys.pool import TrainingData, training_data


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
        # A copy, since ``fit`` may keep its model in ``self`` and return that.
        fitter = copy.copy(self.candidates[recipe.settings])
        return fitter.fit(training_data(recipe, setup), setup.stream("start"))

    def tune(self, losses: Losses) -> int:
        count = len(self.candidates)
        return int(np.argmin(losses(range(count)))) if count > 1 else 0


@dataclass(frozen=True)
class OwnRanking(OneAtATime, EventRowsLearner):
    """The user's own learner of events, whose scores are turned into ranked lists."""

    def fit(self, recipe: Recipe, setup: Setup) -> Model:
        model = super().fit(recipe, setup)
        if not callable(getattr(model, "scores", None)) and not hasattr(model, "predict"):
            raise ColgameError(
                f"learner: fit returned {model!r}. For events, return a model whose "
                "scores(users) gives an array of [user, item]."
            )
        return _OwnScores(model)


@dataclass(frozen=True, eq=False)
class _OwnScores:
    """Ranks by the user's ``scores(users)``, or else by ``predict(users, items)`` on every pair."""

    model: Any

    def top(self, query: Query, count: int) -> TopItems:
        def block(some: slice) -> Floats:
            users, items = query.users[some].copy(), query.candidates
            if callable(getattr(self.model, "scores", None)):
                found = _shaped("scores", self.model.scores(users), len(users), query.item_count)
                return found.take(items, axis=1)
            pairs = np.repeat(users, len(items)), np.tile(items, len(users))
            found = _shaped("predict", self.model.predict(*pairs), len(pairs[0]))
            return found.reshape(len(users), -1).copy()

        return top_of_blocks(block, query, count)


def _shaped(method: str, scores: Any, *shape: int) -> Floats:
    found = np.asarray(scores.toarray() if sparse.issparse(scores) else scores)
    if found.shape != shape:
        raise ColgameError(f"learner: {method} returned shape {found.shape}. Return {shape}.")
    return found
