"""What every learner of events does, and iALS against its objective."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from colgame import ColgameError, measure, read_ratings
from colgame.common.arrays import NO_ITEM
from colgame.data.parties import form_parties
from colgame.data.synthetic import synthetic_events
from colgame.evaluation.metrics import NDCG
from colgame.evaluation.ranking import examination
from colgame.evaluation.top_items import top_of_blocks
from colgame.privacy.release import unprotected
from colgame.privacy.suppression import Suppression
from colgame.recsys.ease.learner import Ease
from colgame.recsys.ials import Ials, IalsSettings
from colgame.recsys.learner import OwnRows, Recipe
from colgame.recsys.learners import LEARNERS, choose_learner
from colgame.recsys.trainer import Trainer
from colgame.simulation.lineups import OWN
from colgame.simulation.serving import serve, tune

EVENT_LEARNERS = [name for name in LEARNERS if choose_learner(name).feedback == "events"]
EVENT_LEARNERS.remove("blend")  # it needs dates, and has tests of its own
SMALL = {"users": 200, "items": 30, "events": 1500}


class BoughtTogether:
    def fit(self, data, rng):
        shape = data.user_count, data.item_count
        self.baskets = sparse.csr_array((data.weights, (data.users, data.items)), shape)
        self.together = self.baskets.T @ self.baskets
        return self

    def scores(self, users):
        return self.baskets[users] @ self.together


@pytest.fixture(scope="module")
def trial():
    """Each customer buys five items from one shelf of ten, and the first shelves are popular."""
    rng, customers = np.random.default_rng(0), 1500
    shelves = (40 * rng.random((customers, 1)) ** 2).astype(int)
    items = 10 * shelves + rng.random((customers, 10)).argsort(axis=1)[:, :5]
    shop = read_ratings(
        (np.repeat(np.arange(customers), 5), items.ravel(), np.ones(items.size)), feedback="events"
    )
    return form_parties([shop], split="1:8").trial(0, 0)


def trainer_of(learner, trial, **options):
    return Trainer(choose_learner(learner, feedback="events", **options), NDCG, trial.setup)


def served(learner, trial, cells, **options):
    trainer, hidden = trainer_of(learner, trial, **options), trial.without_test_rows()
    tunings = {party: tune(trainer, hidden, party) for party in (0, None)}
    return serve(trainer, hidden, tunings, (Suppression(),) * 2, cells)


def figure(model, trial):
    return NDCG.scores(model, trial.test_of(0)).values.mean()


@pytest.mark.slow
@pytest.mark.parametrize("learner", [*EVENT_LEARNERS, BoughtTogether()])
def test_contract(trial, learner):
    cells = [(OWN, 1.0), (OWN, 0.0), (0.0, 0.0), (0.7, 0.7), (0.99999, 0.99999)]
    models = served(learner, trial, cells)
    alone, exchanged, joint, suppressed, _ = (figure(model, trial) for model in models)
    assert alone > 0.04  # chance is 0.015
    if learner != "popularity":
        assert min(exchanged, joint) > alone
        assert joint > suppressed
    query, _ = examination(replace(trial.test_of(0), one_shop=False))
    narrow = replace(query, candidates=query.candidates[:12])
    for model in models:
        top = model.top(narrow, 15)
        assert (top.scores[:, :-1] >= top.scores[:, 1:]).all()
        assert ((top.items == NO_ITEM) == (top.scores == -np.inf)).all()
        for items, own in zip(top.items, np.split(*query.excluded[::-1])[1:], strict=False):
            assert sorted(items[items != NO_ITEM]) == sorted(set(narrow.candidates) - set(own))


def test_popularity_ranks_as_its_counts_would(trial):
    [model] = served("popularity", trial, [(OWN, 1.0)])
    query, _ = examination(trial.test_of(0))
    counts = np.bincount(trial.training[0].items, minlength=400)[query.candidates]
    dense = top_of_blocks(lambda some: np.tile(counts, (len(query.users[some]), 1)), query, 10)
    np.testing.assert_array_equal(model.top(query, 10).items, dense.items)
    with pytest.raises(ColgameError, match="--factors does not apply"):
        choose_learner("popularity", factors=3)


@pytest.mark.slow
def test_ials_ends_where_the_gradient_of_its_objective_vanishes(trial):
    rng, catalogue = np.random.default_rng(0), trial.setup.catalogue
    own, other = (
        replace(rows, values=rng.choice(np.float32([1, 3]), len(rows))) for rows in trial.training
    )
    recipe = Recipe(OwnRows(0, own), {1: unprotected(other, catalogue)}, IalsSettings(4, 1), 0.3)
    items = Ials(factors=48, epochs=60).fit(recipe, trial.setup).table.astype(float)
    assert np.linalg.matrix_rank(items) <= 48
    extra, trust = np.zeros(catalogue.shape), np.ones((catalogue.user_count, 1))
    for rows in (own, other):
        extra[rows.users, rows.items] = 4 * rows.values
    trust[other.users] = 0.3
    penalty = np.sqrt(np.sum(trust * extra) / extra.any(axis=0).sum())
    weights, occurred = 1 + extra, extra > 0
    users = np.array(
        [
            np.linalg.solve(items.T * row @ items + penalty * np.eye(64), (row * seen) @ items)
            for row, seen in zip(weights, occurred, strict=True)
        ]
    )
    pull = (trust * weights * (occurred - users @ items.T)).T @ users
    assert np.linalg.norm(pull - penalty * items) < 0.01 * np.linalg.norm(pull)


@pytest.mark.parametrize("learner", ["ials", "popularity", BoughtTogether()])
def test_a_learner_of_rows_refuses_sums_over_users(learner):
    with pytest.raises(ColgameError, match="co-occurrence does not share"):
        measure(synthetic_events(**SMALL), learner=learner, mechanism="co-occurrence")


def test_no_hit_alone_is_an_error_and_not_an_endless_gain():
    class Silent(BoughtTogether):
        def scores(self, users):
            return np.full((len(users), self.together.shape[1]), -np.inf)

    with pytest.raises(ColgameError, match="party 1 finds no held-out item"):
        measure(synthetic_events(**SMALL), learner=Silent(), mechanism="suppression", levels=0)


def test_an_own_model_may_predict_pairs_instead(trial):
    class ByPairs(BoughtTogether):
        scores = None

        def predict(self, users, items):
            return (self.baskets @ self.together).toarray()[users, items]

    found = [served(one, trial, [(OWN, 1.0)])[0] for one in (ByPairs(), BoughtTogether())]
    assert figure(found[0], trial) == figure(found[1], trial)


@pytest.mark.parametrize(
    ("method", "flawed", "message"),
    [
        ("scores", lambda _, users: np.zeros(200), r"scores returned shape \(200,\)"),
        ("scores", lambda _, users: np.full((len(users), 400), np.nan), "diverged"),
        ("fit", lambda *_: None, "fit returned None"),
    ],
)
def test_a_flawed_own_learner_is_an_error(trial, method, flawed, message):
    with pytest.raises(ColgameError, match=message):
        served(type("Flawed", (BoughtTogether,), {method: flawed})(), trial, [(OWN, 1.0)])


@pytest.mark.parametrize("head", [20, 150, 400])
def test_ease_ranks_as_its_weights_would_if_they_were_dense(trial, head):
    model = Ease(head=head).fit(Recipe(OwnRows(1, trial.training[1])), trial.setup)
    weights, dense = np.outer(model.pulls, model.popularity), len(model.head)
    weights[:dense, :dense] += model.head
    for row, (count, items, values) in enumerate(zip(*model.tail, strict=True)):
        weights[row, items[:count]] += values[:count]
    query, numbers = examination(trial.test_of(1))[0], np.argsort(model.order)
    history = sparse.csr_array(
        (np.ones(len(query.history.items)), query.history.items, query.history.starts),
        (len(query.users), query.item_count),
    )
    scores = history @ weights[np.ix_(numbers, numbers[query.candidates])]
    expected = top_of_blocks(lambda some: scores[some], query, 10)
    np.testing.assert_allclose(model.top(query, 10).scores, expected.scores, atol=1e-6)
