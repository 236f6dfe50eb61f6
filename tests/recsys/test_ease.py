"""EASE against its formula, its sparse tail against the exact model, and the receiver."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from colgame import read_ratings
from colgame.curves.guarantee import level_of
from colgame.data.parties import form_parties
from colgame.data.synthetic import synthetic_events
from colgame.evaluation.metrics import NDCG
from colgame.privacy.co_occurrence import CoOccurrence, baskets_of
from colgame.privacy.release import unprotected
from colgame.recsys.ease.denoising import denoised
from colgame.recsys.ease.gram import products, scaled_baskets
from colgame.recsys.ease.learner import Ease, EaseSettings
from colgame.recsys.ease.shrinkage import posterior_means
from colgame.recsys.learner import OwnRows, Recipe
from colgame.recsys.trainer import Receiver, Trainer
from tests.privacy.tools import Scaled, rows_of

pytestmark = pytest.mark.slow
ITEMS = 300


@pytest.fixture(scope="module")
def trial():
    shop = synthetic_events(users=9000, items=ITEMS, events=50_000)
    return form_parties([shop], split="1:20").trial(0, 0)


def release_of(rows, trial, epsilon=10, shared_items=None):
    catalogue = trial.setup.catalogue
    return CoOccurrence(shared_items).release(rows, catalogue, level_of(epsilon), Scaled(1))


def figure(trial, release=None, head=ITEMS):
    """The small party chooses on its test rows, and is scored on the large one's many."""
    trainer, validation = Trainer(Ease(head=head), NDCG, trial.setup), trial.test_of(0)
    tuned = trainer.tune(Recipe(OwnRows(0, trial.training[0])), [validation])
    [model] = trainer.receive([(Receiver(0, validation, tuned), {1: release} if release else {})])
    return NDCG.scores(model, trial.test_of(1)).values.mean()


@pytest.fixture(scope="module")
def kept(trial):
    alone, raw = figure(trial), figure(trial, unprotected(trial.training[1], trial.setup.catalogue))
    assert raw > 1.15 * alone
    return lambda *how, **more: (figure(trial, *how, **more) - alone) / (raw - alone)


def test_the_weights_follow_the_formula(trial):
    baskets = baskets_of(trial.training[1], ITEMS).toarray()
    gram = baskets.T / np.sqrt(baskets.sum(axis=1).clip(1)) @ baskets
    counts = gram.diagonal()
    direct = gram - np.diag(counts)
    by_chance = np.outer(counts, counts) * direct.sum() / counts.sum() ** 2
    np.fill_diagonal(by_chance, counts)
    paths = direct / direct.sum(axis=1) @ direct
    inverse = np.linalg.inv(gram + 2 * paths + 0.5 * by_chance + 10 * np.eye(ITEMS))
    expected = np.eye(ITEMS) - inverse / inverse.diagonal()
    recipe = Recipe(OwnRows(1, trial.training[1]), settings=EaseSettings(10, 2, 0.5))
    model = Ease().fit(recipe, trial.setup)
    np.testing.assert_allclose(model.head, expected[np.ix_(model.order, model.order)], atol=1e-5)


def test_a_sparse_tail_ranks_nearly_as_well_as_the_exact_model(trial):
    recipe = Recipe(OwnRows(1, trial.training[1]))
    exact, sparse = (
        NDCG.scores(Ease(head=head).fit(recipe, trial.setup), trial.test_of(1)).values.mean()
        for head in (ITEMS, 60)
    )
    assert sparse > 0.95 * exact


def test_a_large_catalogue_needs_nothing_of_its_size_squared():
    shop = synthetic_events(users=3000, items=50_000, events=20_000)
    trial = form_parties([shop], split="1:1").trial(0, 0)
    release = release_of(trial.training[1], trial, shared_items=400)
    recipe, learner = Recipe(OwnRows(0, trial.training[0]), {1: release}), Ease(head=100)
    learner.fit(recipe, replace(trial.setup))  # compiles
    tracemalloc.start()
    try:
        NDCG.scores(learner.fit(recipe, trial.setup), trial.test_of(0))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 200e6  # users x items would be 600 MB


def test_a_robot_adds_only_its_heaviest_thousand_items():
    robots = rows_of(np.arange(200_000) // 100_000, np.arange(200_000) % 100_000, [1] * 200_000)
    robots.values[7] = 2
    baskets = scaled_baskets(robots, 100_000)
    assert np.diff(baskets.indptr).tolist() == [1000, 1000]
    assert baskets[0, 7] > 0


def test_tuning_climbs_to_the_best_settings():
    best = np.log([3, 27, 1 / 9])

    def losses(candidates):
        return [np.square(np.log([*vars(one).values()]) - best).sum() - 99 for one in candidates]

    np.testing.assert_allclose(np.log([*vars(Ease().tune(losses)).values()]), best, atol=1e-9)
    assert Ease(tuned=False).tune(losses) == EaseSettings()


def test_shrinkage_keeps_clear_sums_and_quiets_noise():
    rng = np.random.default_rng(0)
    true = np.where(rng.random(20_000) < 0.02, 8.0, 0.0)
    observed = (true + rng.normal(size=len(true))).astype(np.float32)
    means = posterior_means(observed, rng.random(len(true), np.float32) + 1)
    assert means[true == 0].mean() < 0.05
    assert means[true > 0].mean() == pytest.approx(8, abs=0.2)


@pytest.mark.parametrize("head", [ITEMS, 40])
def test_denoising_comes_close_to_the_senders_own_products(trial, head):
    own, sent = (scaled_baskets(rows, ITEMS) for rows in trial.training)
    read = denoised(release_of(trial.training[1], trial, shared_items=ITEMS).payload, own, head)
    estimate, true = products(read.pairs, ITEMS), products(sent, ITEMS)
    assert not estimate[np.ix_(read.items, read.items)].any()
    estimate[np.ix_(read.items, read.items)] = read.block
    assert np.linalg.norm(estimate - true) < 0.4 * np.linalg.norm(true)


@pytest.mark.parametrize("head", [ITEMS, 60])
def test_a_release_keeps_most_of_the_gain(trial, kept, head):
    assert 0.6 < kept(release_of(trial.training[1], trial), head=head) < 1.1


def test_more_noise_keeps_less_but_does_no_harm(trial, kept):
    shares = [kept(release_of(trial.training[1], trial, epsilon)) for epsilon in (10, 2, 0.05)]
    assert shares[0] > shares[1] >= shares[2] > -0.05


def test_the_first_reading_of_a_release_helps_where_baskets_are_large(real_data):
    liked = read_ratings(real_data("ml-1m/ratings.csv.gz"), min_rating=4)
    trial = form_parties([liked], split="1:8").trial(0, 0)
    learner, alone = Ease(head=1000), Recipe(OwnRows(0, trial.training[0]))
    first, *_ = learner.readings(replace(alone, releases={1: release_of(trial.training[1], trial)}))
    with_it, without = (
        NDCG.scores(learner.fit(one, trial.setup), trial.test_of(1)).values.mean()
        for one in (first, alone)
    )
    assert with_it > without


def test_the_controls_gain_nothing(trial, kept):
    sent = trial.training[1]
    by_popularity = np.argsort(np.bincount(sent.items, minlength=ITEMS)).reshape(-1, 10)
    renamed = np.empty(ITEMS, np.int32)
    renamed[by_popularity] = np.random.default_rng(0).permuted(by_popularity, axis=1)
    for rows in (replace(sent, items=renamed[sent.items]), trial.training[0]):
        assert abs(kept(release_of(rows, trial))) < 0.1


@pytest.mark.parametrize("shared_items", [2, 3, 50])
def test_a_release_of_next_to_nothing_still_gives_a_model(trial, shared_items):
    nothing = trial.training[1].take(slice(0))
    release = release_of(nothing, trial, 1, shared_items)
    for own in (None, OwnRows(0, trial.training[0])):
        model = Ease(head=2).fit(Recipe(own, {1: release}), trial.setup)
        assert NDCG.scores(model, trial.test_of(0)) is not None
