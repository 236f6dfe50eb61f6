"""The same list for everyone: the items that the most users have. Any model should beat it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.data.trial import Setup
from colgame.evaluation.ranking import Query, TopItems
from colgame.evaluation.top_items import top_of_order
from colgame.recsys.learner import EventRowsLearner, Recipe
from colgame.recsys.pool import training_data


@dataclass(frozen=True, eq=False)
class Bestsellers:
    """Each item's score, the same for every user."""

    scores: Floats

    def top(self, query: Query, count: int) -> TopItems:
        return top_of_order(self.scores, query, count)


@dataclass(frozen=True)
class Popularity(EventRowsLearner):
    """An item scores the sum of its pairs' weights."""

    name = "popularity"

    def identity(self) -> dict[str, Any]:
        return {"name": self.name}

    def fit(self, recipe: Recipe, setup: Setup) -> Bestsellers:
        data = training_data(recipe, setup)
        sums = np.bincount(data.items, data.weights * data.values, data.item_count)
        return Bestsellers(sums.astype(np.float32))


def popularity(*, tuned: bool = True, **sizes: int) -> Popularity:
    """The learner, which has nothing to tune. It refuses ``factors`` and ``epochs``."""
    if sizes:
        raise ColgameError(
            f"{flag(min(sizes))} does not apply to {flag('learner', 'popularity')}. Leave it out."
        )
    return Popularity()
