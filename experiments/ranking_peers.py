"""CPU seconds to tune, fit and rank a whole catalogue: colgame against implicit, irspack, LensKit.

All get one thread and the larger party of one 1:4 split of Diginetica, are tuned by hill climbing
on the same validation rows, and are scored on the same test rows. The peers' data is laid out
before the clock starts. LensKit's weights are ranked in blocks by torch, in place of its pipeline
for one user at a time, and again by colgame's own kernel.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import polars as pl
from scipy import sparse
from threadpoolctl import threadpool_limits

from colgame import read_ratings
from colgame.data.parties import form_parties
from colgame.evaluation.metrics import NDCG
from colgame.evaluation.ranking import TopItems, examination
from colgame.evaluation.top_items import top_of_blocks
from colgame.evaluation.tuner import descend_knobs
from colgame.recsys.ease.learner import Ease, EaseSettings
from colgame.recsys.ials import Ials
from colgame.recsys.learner import OwnRows, Recipe
from colgame.recsys.trainer import Trainer
from experiments.dated import PAGE
from experiments.shared import data_file, markdown_table, publish
from experiments.timing import timed

ITEMS = 1000  # the most popular
PARTY, SEED, TIMINGS = 1, 13, 3


@dataclass(frozen=True)
class Ridge:
    value: float = 100.0

    def scaled(self, *, ridge):
        return Ridge(self.value * ridge)


class Own:
    def __init__(self, learner, trial):
        self.name, self.learner, self.trial = f"`{learner.name}`", learner, trial

    def tune(self):
        trainer = Trainer(self.learner, NDCG, replace(self.trial.setup))
        return trainer.tune(self.recipe(None), [self.trial.validation_of(PARTY)]).settings

    def test(self, settings):
        # A new setup, so that nothing is kept from tuning.
        model = self.learner.fit(self.recipe(settings), replace(self.trial.setup))
        return NDCG.scores(model, self.trial.test_of(PARTY)).values.mean()

    def recipe(self, settings):
        return Recipe(OwnRows(PARTY, self.trial.training[PARTY]), settings=settings)


class Peer:
    """An EASE, unless ``tune`` says otherwise. ``baskets`` has the training users alone."""

    def __init__(self, trial):
        rows = trial.training[PARTY]
        self.validation, self.held_out = trial.validation_of(PARTY), trial.test_of(PARTY)
        self.users, numbers = np.unique(rows.users, return_inverse=True)
        shape = len(self.users), trial.setup.catalogue.item_count
        self.baskets = sparse.csr_matrix((rows.values, (numbers, rows.items)), shape)
        for held_out in (self.validation, self.held_out):
            laid_out(held_out)

    def tune(self):
        return descend_knobs(Ridge(), [("ridge", 3.0)], self.losses())

    def losses(self):
        loss = cache(lambda settings: -self.ndcg(settings, self.validation))
        return lambda candidates: [loss(settings) for settings in candidates]

    def test(self, settings):
        return self.ndcg(settings, self.held_out)


@cache
def laid_out(held_out):
    """The history, excluded and wanted items of the users who are scored, as matrices."""
    query, wanted = examination(held_out)
    shape = len(query.users), query.item_count
    return [
        sparse.csr_matrix((np.ones(len(items), np.float32), items, starts), shape, copy=True)
        for starts, items in (query.history, query.excluded, wanted)
    ]


def judged(top, held_out):
    query, wanted = examination(held_out)
    return NDCG.judge(top, wanted, query.item_count).mean()


class Irspack(Peer):
    """Ranked and scored by its own compiled evaluator."""

    name = "irspack EASE"

    def ndcg(self, settings, held_out):
        from irspack import DenseSLIMRecommender, Evaluator

        model = DenseSLIMRecommender(self.baskets, reg=settings.value).learn()
        history, excluded, wanted = laid_out(held_out)
        weights = np.ascontiguousarray(model.W)
        blocks = (history[at : at + 512] @ weights for at in range(0, history.shape[0], 512))
        evaluator = Evaluator(wanted, cutoff=10, masked_interactions=excluded, n_threads=1)
        return evaluator.get_score_from_score_chunks(blocks)["ndcg"]


class LensKit(Peer):
    name = "LensKit EASE"

    def __init__(self, trial):
        from lenskit.data import DatasetBuilder

        super().__init__(trial)
        builder, pairs = DatasetBuilder(), self.baskets.tocoo()
        builder.add_entities("item", np.arange(pairs.shape[1], dtype=np.int32))
        frame = pl.DataFrame({"user_id": pairs.row, "item_id": pairs.col}).to_pandas()
        builder.add_interactions("click", frame, entities=["user", "item"], missing="insert")
        self.data = builder.build()

    def ndcg(self, settings, held_out):
        from lenskit.knn import EASEScorer

        model = EASEScorer(regularization=settings.value)
        model.train(self.data)
        return judged(self.top(model.weights, held_out), held_out)

    def top(self, weights, held_out):
        import torch

        (history, excluded, _), found = laid_out(held_out), []
        weights = np.ascontiguousarray(weights)
        for at in range(0, history.shape[0], 512):
            block = history[at : at + 512] @ weights
            block[excluded[at : at + 512].nonzero()] = -np.inf
            found.append(torch.from_numpy(block).topk(10))
        scores, items = (torch.cat(part).numpy() for part in zip(*found, strict=True))
        return TopItems(items.astype(np.int32), scores)


class LensKitWithOurKernel(LensKit):
    name = "LensKit, our ranking"

    def top(self, weights, held_out):
        history, query = laid_out(held_out)[0], examination(held_out)[0]
        weights = weights.take(query.candidates, axis=1)
        return top_of_blocks(lambda some: history[some] @ weights, query, 10)


class Implicit(Peer):
    """The objective, factors, epochs and search of ``ials``."""

    name = "implicit ALS"

    def tune(self):
        return Ials().tune(self.losses())

    def ndcg(self, settings, held_out):
        from implicit.cpu.als import AlternatingLeastSquares

        per_item = self.baskets.nnz / np.count_nonzero(self.baskets.getnnz(axis=0))
        model = AlternatingLeastSquares(
            factors=Ials.factors,
            iterations=Ials.epochs,
            alpha=1 + settings.confidence,
            regularization=settings.penalty * np.sqrt(settings.confidence * per_item),
            num_threads=1,
            random_state=SEED,
        )
        model.fit(self.baskets, show_progress=False)
        users = np.searchsorted(self.users, examination(held_out)[0].users)
        return judged(TopItems(*model.recommend(users, laid_out(held_out)[1], N=10)), held_out)


def trial_of(most_items):
    events = read_ratings(data_file("events/diginetica.csv.gz"))
    kept = np.argsort(-np.bincount(events.items), kind="stable")[:most_items]
    rows = np.isin(events.items, kept)
    pairs = pl.DataFrame({"user": events.users[rows], "item": events.items[rows]})
    pairs = pairs.filter(pl.len().over("user") > 1)
    return form_parties([read_ratings(pairs)], split="1:4").trial(SEED, 0)


def plain_ease_gap(trial):
    """Without its smoothing, and on baskets weighed alike, ``ease`` is irspack's model."""
    peer = Irspack(trial)
    peer.baskets = sparse.diags(peer.baskets.getnnz(axis=1) ** -0.25) @ peer.baskets
    plain = Own(Ease(head=trial.setup.catalogue.item_count), trial).test(
        EaseSettings(30.0, 0.0, 0.0)
    )
    return abs(plain - peer.test(Ridge(30.0)))


def compare(trial):
    """For each contender its NDCG, its seconds for one fit and ranking, and with the search."""
    peers = Implicit, Irspack, LensKit, LensKitWithOurKernel
    contenders = [Own(Ease(), trial), Own(Ials(), trial), *(peer(trial) for peer in peers)]
    with threadpool_limits(1):
        tuned = [timed(one.tune) for one in contenders]
        runs = [
            [
                timed(one.test, settings)
                for one, (settings, _) in zip(contenders, tuned, strict=True)
            ]
            for _ in range(TIMINGS)
        ]
    return {
        one.name: (ndcg, seconds, search + seconds)
        for one, (_, search), (ndcg, seconds) in zip(
            contenders, tuned, np.median(runs, axis=0), strict=True
        )
    }


def main():
    import torch

    torch.set_num_threads(1)
    compare(trial_of(100))  # imports and compiles
    Own(Ease(head=50), trial_of(100)).test(EaseSettings())
    found, rows = compare(trial := trial_of(ITEMS)), []
    for method, (ndcg, *seconds) in found.items():
        ratios = np.divide(seconds, found["`ease`"][1:])
        cells = [f"{one:.2f} ({ratio:.1f}x)" for one, ratio in zip(seconds, ratios, strict=True)]
        rows.append([method, f"{ndcg:.3f}", *cells])
    table = markdown_table(["Model", "NDCG@10", "Fit and rank", "With tuning"], rows)
    check = (
        f"Set to irspack's model, `ease` differs from it by {plain_ease_gap(trial):.4f} in NDCG."
    )
    publish(PAGE, "ranking-peers", f"{table}\n\n{check}")


if __name__ == "__main__":
    main()
