"""The same list for everyone: the items that the most users have. Any model should beat it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.data.trial import Calendar, Rows, Setup, joined
from colgame.evaluation.ranking import Query, TopItems
from colgame.evaluation.top_items import top_of_order
from colgame.privacy.release import SharedRatings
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
    """An item scores the sum of its pairs' weights, which on a dated log halve with each span."""

    name = "popularity"
    infers_settings = knows_dates = True

    def identity(self) -> dict[str, Any]:
        return {"name": self.name}

    def fit(self, recipe: Recipe, setup: Setup) -> Bestsellers:
        if calendar := setup.catalogue.calendar:
            return Bestsellers(sales(raw_rows(recipe), setup.catalogue.item_count, calendar))
        data = training_data(recipe, setup)
        sums = np.bincount(data.items, data.weights * data.values, data.item_count)
        return Bestsellers(sums.astype(np.float32))


def sales(rows: Rows, item_count: int, calendar: Calendar, half_life: float = 1.0) -> Floats:
    """Each item's sum of weights, halved for each ``half_life`` of spans since."""
    weights = rows.values * np.exp2(-calendar.ages(rows.dates) / half_life)
    return np.bincount(rows.items, weights, item_count).astype(np.float32)


def raw_parts(recipe: Recipe) -> list[Rows]:
    """By party, one's own rows and the ``slots`` of those that were released as they are."""
    parts = {recipe.own.party: recipe.own.rows} if recipe.own else {}
    for party, release in recipe.releases.items():
        if isinstance(release.payload, SharedRatings):
            parts[party] = release.payload.slots
    return [parts[party] for party in sorted(parts)]


def raw_rows(recipe: Recipe) -> Rows:
    none = np.zeros(0, np.int32)
    rows = joined([Rows(none, none, none.astype(np.float32), none), *raw_parts(recipe)])
    return rows.take(~np.isnan(rows.values))
