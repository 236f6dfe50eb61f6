"""A site as a receiver: its own rows and what it was sent, with the simulation's learners."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from colgame.common.errors import ColgameError
from colgame.data.scale import Scale
from colgame.data.trial import Catalogue, HeldOut, Rows, Setup
from colgame.evaluation.metrics import NDCG, RMSE
from colgame.pilot.card import Card
from colgame.pilot.delivery import Delivery, release_of
from colgame.pilot.holdings import Divided, Holdings
from colgame.pilot.part import responses_of
from colgame.recsys.learner import Model, OwnRows, Recipe, Releases
from colgame.recsys.learners import choose_learner
from colgame.recsys.trainer import Diverged, Receiver, Trainer

OWN_PARTY = 0
_EVENTS_SCALE = Scale(0.0, 1.0)


@dataclass(frozen=True, eq=False)
class SiteTraining:
    """One numbering, in which the site's own users and items come first.

    Attributes:
        offers_all: Whether the site offers every item, and not only those of its rows.
    """

    trainer: Trainer
    releases: Releases
    offers_all: bool

    def held_out(self, rows: Rows, training: Rows, skipped: Rows | None = None) -> HeldOut:
        return HeldOut(rows, training, self.trainer.setup.catalogue, skipped, self.offers_all)

    def receiver(self, validation: HeldOut) -> Receiver:
        try:
            tuned = self.trainer.tune(Recipe(OwnRows(OWN_PARTY, validation.training)), [validation])
        except Diverged:
            raise ColgameError("The learner diverged on this site's own data. Check it.") from None
        return Receiver(OWN_PARTY, validation, tuned)

    def fit(self, recipes: Sequence[Recipe]) -> Iterator[Model]:
        return self.trainer.learner.fit_many(recipes, self.trainer.setup)


def site_training(holdings: Holdings, own: Card, deliveries: Sequence[Delivery]) -> SiteTraining:
    numbers, item_count = _own_numbers(holdings), len(holdings.item_ids)
    for name in (
        one for delivery in deliveries for part in delivery.parts for one in part.item_ids
    ):
        if name not in numbers:
            numbers[name], item_count = item_count, item_count + 1
    scale = own.scale.as_scale() if own.scale else _EVENTS_SCALE
    sizes = [_user_count(one, scale) if own.scale else 0 for one in deliveries]
    *firsts, user_count = np.cumsum([len(holdings.user_ids), *sizes]).tolist()
    feedback = "ratings" if own.scale else "events"
    catalogue = Catalogue(user_count, item_count, scale, feedback=feedback)
    releases = {
        party: release_of(delivery, numbers, first, catalogue)
        for party, (delivery, first) in enumerate(zip(deliveries, firsts, strict=True), 1)
    }
    # Neither learner trains in turns.
    setup = Setup(catalogue, np.empty(0, np.uint8), 1 + len(releases), seed=0, repeat=0)
    learner, metric = ("bayes", RMSE) if own.scale else ("ease", NDCG)
    offers_all = item_count == len(holdings.item_ids)
    return SiteTraining(Trainer(choose_learner(learner), metric, setup), releases, offers_all)


def check_held_out(rows: Divided) -> None:
    for held_out in (rows.validation, rows.test):
        if len(np.intersect1d(held_out.users, rows.training.users)) < 2:
            raise ColgameError(
                "--site: too little data: hardly a user has both a training row and a held-out "
                "one, so no gain can be measured. Open the site on more data."
            )


def _own_numbers(holdings: Holdings) -> dict[str, int]:
    """Where several own items have one shared ID, it stands for the most popular."""
    counts = np.bincount(holdings.rows.items, minlength=len(holdings.item_ids))
    shared = holdings.shared_ids.to_list()
    by_popularity = np.argsort(counts, kind="stable").tolist()
    return {shared[item]: item for item in by_popularity if shared[item] is not None}


def _user_count(delivery: Delivery, scale: Scale) -> int:
    return int(responses_of(delivery.last, scale)[0].users.max(initial=-1)) + 1
