"""A site as a receiver: it trains on its own rows and what it was sent, as a simulation does."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from colgame.common.arrays import NO_ITEM, Floats, Ints
from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.options import whole_number
from colgame.common.progress import stage
from colgame.data.forward import calendar_at
from colgame.data.reading.values import as_text
from colgame.data.scale import Scale
from colgame.data.split import Split
from colgame.data.trial import HeldOut, Rows, Setup, joined
from colgame.evaluation.metrics import LONGEST_LIST, NDCG, RMSE
from colgame.evaluation.ranking import Query, TopItems, query_for
from colgame.evaluation.top_items import top_of_blocks
from colgame.pilot.card import Card
from colgame.pilot.catalogue import plain_ids
from colgame.pilot.part import Received, StepContent, responses_of
from colgame.pilot.site import Site
from colgame.pilot.site_data import (
    NOT_LISTED,
    SiteData,
    check_held_out,
    data_of,
    positions_in,
    undated_split,
)
from colgame.recsys.blend.fitting import Fitting
from colgame.recsys.blend.model import Blended
from colgame.recsys.learner import Model, OwnRows, Predictor, Recipe, Releases
from colgame.recsys.learners import choose_learner
from colgame.recsys.trainer import Diverged, Receiver, Trainer

OWN_PARTY = 0


@dataclass(frozen=True, eq=False)
class SiteTraining:
    """A site's trainer and releases, numbered so that its own users and items come first.

    Attributes:
        offers_all: Whether the site offers every item, and not only those of its rows.
    """

    trainer: Trainer
    releases: Releases
    offers_all: bool

    def models(self, receiver: Receiver, cases: Sequence[Releases]) -> Iterable[Model]:
        """One for each set of releases, even of those that a receiver would turn down."""
        trainer = self.trainer
        if not trainer.learner.knows_dates:
            fitted = (trainer.take(receiver, r) if r else trainer.alone(receiver) for r in cases)
            return (one.model for one in fitted)
        fitting = Fitting(receiver.validation.training, trainer.setup, one_shop=False)
        return (fitting.model(Recipe(None, one)) for one in cases)

    def held_out(self, rows: Rows, training: Rows, skipped: Rows | None = None) -> HeldOut:
        return HeldOut(rows, training, self.trainer.setup.catalogue, skipped, self.offers_all)

    def receiver(self, validation: HeldOut) -> Receiver:
        try:
            tuned = self.trainer.tune(Recipe(OwnRows(OWN_PARTY, validation.training)), [validation])
        except Diverged:
            raise ColgameError("The learner diverged on this site's own data. Check it.") from None
        return Receiver(OWN_PARTY, validation, tuned)


def site_training(
    data: SiteData, own: Card, received: Sequence[Received], cut: int | None = None
) -> SiteTraining:
    """With a ``cut``, the blend as of that time. It offers only items that had sold by then."""
    numbers, item_count = _own_numbers(data), len(data.item_ids)
    for name in (name for one in received for draw in one.draws for name in draw.item_ids):
        if name not in numbers:
            numbers[name], item_count = item_count, item_count + 1
    sizes = [_user_count(one.last, own.values) if own.scale else 0 for one in received]
    *firsts, user_count = np.cumsum([len(data.user_ids), *sizes]).tolist()
    calendar = None if cut is None else calendar_at(data.rows, cut)
    catalogue = own.numbering(user_count, item_count, calendar)
    releases = {
        party: one.release(numbers, catalogue, first)
        for party, (one, first) in enumerate(zip(received, firsts, strict=True), 1)
    }
    # None of these learners trains in turns.
    setup = Setup(catalogue, np.empty(0, np.uint8), 1 + len(releases), seed=0, repeat=0)
    learner, metric = ("bayes", RMSE) if own.scale else ("blend" if calendar else "ease", NDCG)
    offers_all = item_count == len(data.item_ids) and not calendar
    return SiteTraining(Trainer(choose_learner(learner), metric, setup), releases, offers_all)


def _own_numbers(data: SiteData) -> dict[str, int]:
    """Where several own items have one shared ID, it stands for the most popular."""
    counts = np.bincount(data.rows.items, minlength=len(data.item_ids))
    shared = data.shared_ids.to_list()
    by_popularity = np.argsort(counts, kind="stable").tolist()
    return {shared[item]: item for item in by_popularity if shared[item] is not None}


def _user_count(part: StepContent, scale: Scale) -> int:
    return int(responses_of(part, scale)[0].users.max(initial=-1)) + 1


@dataclass(frozen=True, eq=False)
class SiteModel:
    """A trained model that speaks in the site's own IDs, which it takes as text or as numbers.

    Attributes:
        used: For each partner, whether its release is in the model. One that does not clearly
            help on held-out rows is left out.
        alone: The model without any release.
        offered: The items that it may recommend.
    """

    used: dict[str, bool]
    model: Model = field(repr=False)
    alone: Model = field(repr=False)
    offered: Ints = field(repr=False)
    data: SiteData = field(repr=False)
    setup: Setup = field(repr=False)

    @property
    def partners(self) -> list[str]:
        return [name for name, is_used in self.used.items() if is_used]

    @property
    def excluded(self) -> int:
        return len(self.data.item_ids) - len(self.offered)

    def recommend(self, users: Iterable[Any] | None = None, top: int = 10) -> pl.DataFrame:
        """Columns user, rank, item and score: the best items that each user does not have yet.

        On ratings, the score is the predicted rating.
        """
        count, data = whole_number(flag("top"), top, most=LONGEST_LIST), self.data
        numbers = np.arange(len(data.user_ids))
        if users is not None:
            numbers = np.unique(_numbers("user", users, data.user_ids))
        shape, rng = self.setup.catalogue.shape, self.setup.stream("ties")
        query = query_for(numbers, data.rows, self.offered, shape, rng)
        # Ties go by ID, as in an exported model.
        best = self._top(replace(query, candidates=np.sort(query.candidates)), count)
        lists, ranks = np.nonzero(best.items != NO_ITEM)
        return pl.DataFrame(
            {
                "user": data.user_ids.gather(numbers[lists]),
                "rank": ranks + 1,
                "item": data.item_ids.gather(best.items[lists, ranks]),
                "score": self._on_scale(best.scores[lists, ranks]),
            }
        )

    def predict(self, users: Iterable[Any], items: Iterable[Any]) -> Floats:
        """The rating for each pair of a user and an item."""
        if not isinstance(self.model, Predictor):
            raise ColgameError("predict: a model of events predicts no ratings. Use recommend.")
        rows = _numbers("user", users, self.data.user_ids)
        columns = _numbers("item", items, self.data.item_ids)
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


def site_model(site: Site, received: Sequence[Received], excluded: Iterable[str] = ()) -> SiteModel:
    """The model to serve: held-out rows choose settings and releases, then all rows train it."""
    data = data_of(site)
    offered = np.flatnonzero(~plain_ids(data.item_ids).is_in([*excluded]).to_numpy())
    if not len(offered):
        raise ColgameError(f"{flag('exclude')} lists every item. Name only those to leave out.")
    training = site_training(data, site.own_card(), received, data.end if data.is_dated else None)
    with stage("Training", 1):
        if data.is_dated:
            parties, model, alone = _blended(training, data.rows)
        else:
            parties, model, alone = _refitted(training, data.rows, undated_split(data, site.secret))
    used = {one.card.name: party in parties for party, one in enumerate(received, 1)}
    return SiteModel(used, model, alone, offered, data, training.trainer.setup)


def _blended(training: SiteTraining, rows: Rows) -> tuple[Releases, Model, Model]:
    """Each release is tried by itself first, so that junk cannot come in beside a good one."""
    receiver = training.receiver(training.held_out(rows.take(slice(0)), rows))
    cases = [{party: release} for party, release in training.releases.items()]
    alone, *models = training.trainer.receive([(receiver, one) for one in ({}, *cases)])
    helping = [(case, one) for case, one in zip(cases, models, strict=True) if _is_helped(one)]
    if len(helping) > 1:
        together = {party: one for case, _ in helping for party, one in case.items()}
        [model] = training.trainer.receive([(receiver, together)])
        helping = [(together, model)] if _is_helped(model) else helping
    return *(helping[0] if helping else ({}, alone)), alone


def _is_helped(model: Model) -> bool:
    return isinstance(model, Blended) and model.uses_releases


def _refitted(training: SiteTraining, rows: Rows, split: Split) -> tuple[Releases, Model, Model]:
    check_held_out(split, flag("site"))
    validation = training.held_out(joined([split.validation, split.test]), split.training)
    trainer, receiver = training.trainer, training.receiver(validation)
    served = alone = trainer.alone(receiver)
    for party, release in training.releases.items():
        served = trainer.take(receiver, {**served.recipe.releases, party: release}, served)
    own = OwnRows(OWN_PARTY, rows, receiver.tuned.variance)
    recipes = [replace(one.recipe, own=own) for one in dict.fromkeys([served, alone])]
    models = [*trainer.learner.fit_many(recipes, trainer.setup)]
    return served.recipe.releases, models[0], models[-1]


def unused_findings(model: SiteModel) -> tuple[Finding, ...]:
    if not model.used:
        message = "the site holds no release, so the model knows your own data only."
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
            f"{noun} {texts[int(place)]!r} is not in the site's data. Refresh the site on data "
            "that has it."
        )
    return numbers
