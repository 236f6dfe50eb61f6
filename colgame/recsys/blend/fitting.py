"""Fitting a blend: weights and every choice come from the last two spans, scorers from the cut."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from weakref import ref

import numpy as np

from colgame.common.arrays import Floats
from colgame.data.forward import Window
from colgame.data.split import split_at
from colgame.data.trial import HeldOut, Rows, Setup
from colgame.evaluation.metrics import NDCG
from colgame.evaluation.ranking import examination
from colgame.privacy.co_occurrence import CoOccurrences
from colgame.recsys.blend.model import Blended, Related, histories_in
from colgame.recsys.blend.scorers import (
    RIDGES,
    USUAL_WEIGHTS,
    Scorers,
    received,
    scorers_of,
    with_sums,
)
from colgame.recsys.blend.weighing import (
    Candidates,
    Shortlist,
    candidates_of,
    fitted_weights,
    offer_of,
)
from colgame.recsys.ease.fitting import reused
from colgame.recsys.learner import Recipe
from colgame.recsys.popularity import raw_parts, raw_rows
from colgame.recsys.receiver import is_clearly_better

# How much each span before the cut counts in the fit, the latest first.
_COUNTS = {1: 1.0, 2: 0.5}
_MOST_USERS = 3000  # in one span; a few weights need no more
_TIE_BREAK = 1e-3

# The scorers as of so many spans before the cut.
ScorersAt = Callable[[int], Scorers]


@dataclass(frozen=True, eq=False)
class _Weighed:
    """Weights for the scorers of each of ``sources``, and each validation user's NDCG."""

    sources: Sequence[ScorersAt]
    weights: Floats
    scores: Floats

    def model(self, bestsellers: Floats, *, uses_releases: bool) -> Blended:
        base, related = np.zeros_like(bestsellers), dict[Related, float]()
        for source, weights in zip(self.sources, self.weights, strict=True):
            scorers = source(0)
            of_sales, of_related = np.split(weights.astype(np.float32), [len(scorers.sales)])
            base += of_sales @ scorers.log_sales
            for weight, one in zip(of_related.tolist(), scorers.related, strict=True):
                related[one] = related.get(one, 0.0) + weight
        used = tuple((weight, one) for one, weight in related.items() if weight)
        return Blended(base, used, bestsellers, uses_releases)


class Fitting:
    """One party's rows, and the work on them that all its models share."""

    def __init__(self, rows: Rows, setup: Setup, *, one_shop: bool) -> None:
        assert setup.catalogue.calendar is not None
        self._rows, self._calendar = rows, setup.catalogue.calendar
        self._item_count = setup.catalogue.item_count
        self._setup = ref(setup)  # which may be what keeps this alive
        spans = {back: self._validation(back, setup, one_shop) for back in _COUNTS}
        self._spans = {back: one for back, one in spans.items() if len(one.rows)}
        self._own = self._scorers_of(rows)
        self._own_offers: dict[int, list[Shortlist]] = {}
        for back in self._spans:
            self._own_offers[back] = self._offers(self._own(back), back)
        self._alone = self._weighed([self._own], self._own_offers)

    @cached_property
    def _model_alone(self) -> Blended:
        """One object for all recipes that end here, which then need only one scoring."""
        return self._alone.model(self._own(0).bestsellers, uses_releases=False)

    def model(self, recipe: Recipe) -> Blended:
        """Alone, unless releases clearly help: pooled with one's own data, or as further scorers.

        A joint model has no rows of its own, and takes its releases as they are.
        """
        chosen = self._alone
        if pooled := self._pooled(recipe):
            own = self._own_offers
            offers = {back: self._offers(pooled(back), back) for back in own}
            readings = [self._weighed([pooled], offers)]
            if recipe.own is None:
                [chosen] = readings
            else:
                both = {back: [*own[back], *offers[back]] for back in own}
                readings.append(self._weighed([self._own, pooled], both))
            for one in readings:
                if is_clearly_better(NDCG, one.scores, chosen.scores):
                    chosen = one
        if chosen is self._alone:
            return self._model_alone
        return chosen.model(self._own(0).bestsellers, uses_releases=True)

    def _validation(self, back: int, setup: Setup, one_shop: bool) -> HeldOut:
        window = Window(self._calendar.earlier(back).cut, self._calendar.earlier(back - 1).cut)
        split = split_at(self._rows, window)
        users = setup.stream("weighing", back).permutation(np.unique(split.test.users))
        rows = split.test.take(np.isin(split.test.users, users[:_MOST_USERS]))
        return HeldOut(rows, split.training, setup.catalogue, one_shop=one_shop)

    def _scorers_of(self, rows: Rows) -> ScorersAt:
        count, calendar = self._item_count, self._calendar  # with ``self``, memory would linger
        return cache(lambda back: scorers_of(rows, count, calendar.earlier(back)))

    def _pooled(self, recipe: Recipe) -> ScorersAt | None:
        """Rows stop at each earlier cut too. Noisy pairs cannot, as they are sent only once."""
        parts, setup, of_rows = raw_parts(recipe), self._setup(), None
        if setup and recipe.own and len(parts) > 1:  # the same for every receiver
            of_rows = reused(setup, "pooled", parts, lambda: self._scorers_of(raw_rows(recipe)))
        payloads = (release.payload for release in recipe.releases.values())
        if not (sums := [one for one in payloads if isinstance(one, CoOccurrences)]):
            return of_rows
        raw = of_rows or self._own
        releases = [received(one, raw(max(_COUNTS))) for one in sums]
        return cache(lambda back: with_sums(raw(back), releases, back))

    def _offers(self, scorers: Scorers, back: int) -> list[Shortlist]:
        query, _ = examination(self._spans[back])
        users, own = histories_in(query), self._own_offers.get(back, [])[len(scorers.sales) :]
        known = dict(zip(self._own(back).related, own, strict=False))
        return [offer_of(one, query) for one in scorers.log_sales] + [
            known.get(one) or offer_of(one.scores(users, len(query.users)), query)
            for one in scorers.related
        ]

    def _weighed(
        self, sources: Sequence[ScorersAt], offers: dict[int, list[Shortlist]]
    ) -> _Weighed:
        """The fitted blend, or a single scorer that is clearly better than that."""
        windows: list[tuple[float, Candidates]] = [
            (_COUNTS[back], candidates_of(some, *examination(self._spans[back])))
            for back, some in offers.items()
        ]

        def weighed(weights: Floats) -> _Weighed:
            scores = np.concatenate([[], *(one.ndcg(weights) for _, one in windows)])
            return _Weighed(sources, weights.reshape(len(sources), -1), scores)

        usual = np.tile(USUAL_WEIGHTS, len(sources)) / len(sources)
        blend = weighed(fitted_weights(windows, usual, np.tile(RIDGES, len(sources))))
        singles = (weighed(one + _TIE_BREAK * usual) for one in np.eye(len(usual)))
        single = max(singles, key=lambda one: one.scores.sum())
        return single if is_clearly_better(NDCG, single.scores, blend.scores) else blend
