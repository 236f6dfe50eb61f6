"""``recommend``: the model of a site's own rows and all that it received, under its own IDs."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from colgame.common.arrays import Floats, Ints
from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.options import whole_number
from colgame.common.progress import stage
from colgame.data.reading.sheet import as_text
from colgame.data.trial import Setup, joined
from colgame.evaluation.metrics import LONGEST_LIST
from colgame.evaluation.ranking import NO_ITEM, Query, TopItems, query_for
from colgame.evaluation.top_items import top_of_blocks
from colgame.pilot.holdings import NOT_LISTED, Holdings, divided, holdings_of, positions_in
from colgame.pilot.receiving import deliveries_to
from colgame.pilot.site import Site
from colgame.pilot.training import check_held_out, site_training
from colgame.recsys.learner import Model, Predictor
from colgame.recsys.receiver import trusted


@dataclass(frozen=True, eq=False)
class SiteModel:
    """A trained model that speaks in the site's own IDs, which it takes as text or as numbers.

    Attributes:
        used: For each partner, whether its release is in the model. One that does not clearly
            help on held-out rows is left out.
    """

    used: dict[str, bool]
    model: Model = field(repr=False)
    holdings: Holdings = field(repr=False)
    setup: Setup = field(repr=False)

    def recommend(self, users: Iterable[Any] | None = None, top: int = 10) -> pl.DataFrame:
        """Columns user, rank, item and score: the best items that each user does not have yet.

        On ratings, the score is the predicted rating.
        """
        count, holdings = whole_number("--top", top, most=LONGEST_LIST), self.holdings
        numbers = np.arange(len(holdings.user_ids))
        if users is not None:
            numbers = np.unique(_numbers("user", users, holdings.user_ids))
        candidates, shape = np.arange(len(holdings.item_ids)), self.setup.catalogue.shape
        query = query_for(numbers, holdings.rows, candidates, shape, self.setup.stream("ties"))
        best = self._top(query, count)
        lists, ranks = np.nonzero(best.items != NO_ITEM)
        return pl.DataFrame(
            {
                "user": holdings.user_ids.gather(numbers[lists]),
                "rank": ranks + 1,
                "item": holdings.item_ids.gather(best.items[lists, ranks]),
                "score": self._on_scale(best.scores[lists, ranks]),
            }
        )

    def predict(self, users: Iterable[Any], items: Iterable[Any]) -> Floats:
        """The rating for each pair of a user and an item."""
        if not isinstance(self.model, Predictor):
            raise ColgameError("predict: a model of events predicts no ratings. Use recommend.")
        rows = _numbers("user", users, self.holdings.user_ids)
        columns = _numbers("item", items, self.holdings.item_ids)
        if len(rows) != len(columns):
            raise ColgameError(f"predict: {len(rows)} users but {len(columns)} items. Give pairs.")
        return self._on_scale(self.model.predict(rows, columns))

    def _top(self, query: Query, count: int) -> TopItems:
        if not isinstance(model := self.model, Predictor):
            return model.top(query, count)

        def scores(some: slice) -> Floats:
            users, items = np.meshgrid(query.users[some], query.candidates, indexing="ij")
            return model.predict(users.ravel(), items.ravel()).reshape(users.shape)

        return top_of_blocks(scores, query, count)

    def _on_scale(self, scores: Floats) -> Floats:
        catalogue = self.setup.catalogue
        is_rated = catalogue.feedback == "ratings"
        return scores.clip(catalogue.scale.low, catalogue.scale.high) if is_rated else scores


def site_model(site: Site) -> SiteModel:
    """All held-out rows choose the settings and the releases. Then all rows train the model."""
    holdings, deliveries = holdings_of(site), deliveries_to(site)
    training, rows = (
        site_training(holdings, site.own_card(), deliveries),
        divided(holdings, site.secret),
    )
    check_held_out(rows)
    validation = training.held_out(joined([rows.validation, rows.test]), rows.training)
    with stage("Training", len(deliveries) + 2) as advance:
        receiver = training.receiver(validation)
        recipe = receiver.recipe({})
        model = next(training.fit([recipe]))
        advance(1)
        for party, release in training.releases.items():
            more = receiver.recipe({**recipe.releases, party: release})
            readings = training.trainer.learner.readings(more)
            candidates = list(zip(readings, training.fit(readings), strict=True))
            model = trusted(training.trainer.metric, (m for _, m in candidates), model, validation)
            recipe = next((reading for reading, one in candidates if one is model), recipe)
            advance(1)
        assert recipe.own is not None
        [model] = training.fit([replace(recipe, own=replace(recipe.own, rows=holdings.rows))])
    used = {one.card.name: party in recipe.releases for party, one in enumerate(deliveries, 1)}
    return SiteModel(used, model, holdings, training.trainer.setup)


def unused_findings(model: SiteModel) -> tuple[Finding, ...]:
    if not model.used:
        message = "nothing has been received yet, so the model knows your own data only."
        return (Finding("release-unused", message, "warning"),)
    return tuple(
        Finding(
            "release-unused",
            f"the release of {name} does not clearly help on your held-out rows, and is left out.",
            "warning",
        )
        for name, is_used in model.used.items()
        if not is_used
    )


def _numbers(noun: str, ids: Iterable[Any], known: pl.Series) -> Ints:
    texts = as_text(pl.Series([ids] if isinstance(ids, str | int) else list(ids), strict=False))
    numbers = positions_in(known.to_list(), texts)
    for place in np.flatnonzero(numbers == NOT_LISTED)[:1]:
        raise ColgameError(
            f"{noun} {texts[int(place)]!r} is not in the site's data. Open the site on data that "
            "has it."
        )
    return numbers
