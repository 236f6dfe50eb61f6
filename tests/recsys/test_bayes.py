from dataclasses import replace

import numpy as np
import pytest

from colgame import coalitions, measure
from colgame.curves.guarantee import level_of
from colgame.data.parties import form_parties
from colgame.data.synthetic import synthetic_ratings
from colgame.privacy.channel import channel_of
from colgame.privacy.mechanisms import MECHANISMS
from colgame.privacy.release import unprotected
from colgame.recsys.bayes import kernel
from colgame.recsys.bayes.chain import width_for
from colgame.recsys.bayes.layout import lay_out
from colgame.recsys.bayes.learner import Bayes
from colgame.recsys.bayes.likelihood import scoring_table
from colgame.recsys.lanes import Size, aligned_zeros
from colgame.recsys.learner import OwnRows, Recipe
from tests.privacy.tools import STARS, Scaled

QUICK = {"learner": "bayes", "repeats": 1, "cache": False}
USERS, ITEMS = 37, 30


@pytest.fixture(scope="module")
def trial():
    return form_parties([synthetic_ratings(users=300, items=120, ratings=12_000)]).trial(0, 0)


def one_step(factors, lanes):
    """The kernel's posterior for random data, and the same by plain linear algebra."""
    rng, numbers, width = np.random.default_rng(0), factors + 1, width_for(factors)

    def normal(*shape):
        return rng.standard_normal(shape, np.float32)

    users, items = (rng.integers(count, size=900, dtype=np.int32) for count in (USERS, ITEMS))
    layout, _ = lay_out(users, items, (USERS, ITEMS))
    targets, roots, item_roots = normal(900), np.abs(normal(900)), np.abs(normal(ITEMS + 1))
    design = aligned_zeros(ITEMS + 1, width.count)
    design[:, : numbers + 1] = normal(ITEMS + 1, numbers + 1)
    prior = np.cov(normal(numbers, 4 * numbers)).astype(np.float32)
    pulls, normals, old = (normal(USERS + 1, numbers) for _ in "abc")
    sharpness = 1 + np.abs(normal(USERS + 1))
    found = kernel.Posterior(old.copy(), old.copy(), normal(USERS + 1))
    kernel.sample_rows(
        layout.holding(targets, roots),
        kernel.Given(design, item_roots),
        kernel.Belief(prior, pulls, sharpness),
        kernel.Draws(normals, layout.numbers, -0.6),
        found,
        kernel.scratch_for(numbers, width, Size(lanes)),
        width,
        Size(lanes),
    )
    expected = []
    for user in range(USERS + 1):
        own = users == user
        d, y = (
            design[items[own], :numbers].astype(float),
            targets[own] + design[items[own], numbers],
        )
        w = np.square(roots[own] * item_roots[items[own]])
        precision = prior + sharpness[user] * d.T * w @ d
        mean = np.linalg.solve(precision, pulls[user] + sharpness[user] * d.T @ (w * y))
        draw = np.linalg.solve(np.linalg.cholesky(precision).T, normals[user])
        sample = mean - 0.6 * (old[user] - mean) + 0.8 * draw
        expected.append((sample, mean, w @ np.square(y - d @ sample)))
    return found, [np.array(column) for column in zip(*expected, strict=True)]


@pytest.mark.slow
@pytest.mark.parametrize(("factors", "lanes"), [(3, 16), (14, 16), (14, 8), (20, 16)])
def test_a_step_draws_from_the_exact_posterior(factors, lanes):
    for found, expected in zip(*one_step(factors, lanes), strict=True):
        np.testing.assert_allclose(found, expected, rtol=5e-3, atol=5e-3)


@pytest.mark.slow
def test_the_number_of_lanes_changes_no_bit():
    np.testing.assert_array_equal(one_step(14, 8)[0].samples, one_step(14, 16)[0].samples)


def test_a_model_is_the_same_whatever_is_fitted_beside_it(trial):
    own, other, catalogue = OwnRows(0, trial.training[0]), trial.training[1], trial.setup.catalogue
    names = "suppression", "bounded-dp", "randomized-response", "suppression"
    recipes = [
        Recipe(own, {1: MECHANISMS[name].release(other, catalogue, 0.3, Scaled(1, seed))})
        for seed, name in enumerate(names)
    ]
    learner = Bayes(epochs=5)
    for recipe, model in zip(recipes, learner.fit_many(recipes, trial.setup), strict=True):
        by_itself = learner.fit(recipe, trial.setup)
        np.testing.assert_array_equal(model.item_factors, by_itself.item_factors)


def test_unknown_users_get_the_items_means_and_more_sweeps_take_no_memory(trial):
    recipe, test = Recipe(OwnRows(0, trial.training[0])), trial.test[1]
    short, long = (Bayes(epochs=epochs).fit(recipe, trial.setup) for epochs in (10, 40))
    assert short.user_factors.shape == long.user_factors.shape
    assert np.std(long.predict(test.users, test.items) - test.values) < 0.97 * test.values.std()


def test_without_noise_a_released_value_counts_as_itself():
    values = np.arange(1.0, 6)
    table = scoring_table(values, np.eye(5), np.array([1.5, 3, 4.6]), 0.8)
    np.testing.assert_allclose(table[..., 0], np.tile(values, (3, 1)), atol=0.01)
    np.testing.assert_allclose(table[..., 1], 1)


@pytest.mark.parametrize("name", ["binned-response", "randomized-response", "bounded-dp"])
def test_a_released_value_weighs_less_the_more_it_is_protected(name):
    distortions = [MECHANISMS[name].distortion(level_of(e), STARS) for e in (30, 3, 1, 1e-6)]
    channels = [channel_of(distortion, STARS) for distortion in distortions]
    roots = [scoring_table(c.values, c.chances, np.array([3.5]), 0.8)[0, 0, 1] for c in channels]
    assert 0.98 < roots[0] > roots[1] > roots[2] > roots[3] < 1e-3


@pytest.mark.slow
@pytest.mark.parametrize("name", ["binned-response", "randomized-response", "bounded-dp"])
def test_the_likelihood_beats_taking_values_as_they_are_and_noise_gives_nothing(name):
    trial = form_parties([synthetic_ratings(users=1500, items=300, ratings=40_000)], split="1:6")
    trial = trial.trial(0, 0)
    own, test, catalogue = OwnRows(0, trial.training[0]), trial.test[0], trial.setup.catalogue

    def error(*epsilons, known=True):
        releases = {}
        for epsilon in epsilons:
            made = MECHANISMS[name].release(
                trial.training[1], catalogue, level_of(epsilon), Scaled(1)
            )
            releases[1] = made if known else unprotected(made.payload.slots, catalogue)
        model = Bayes().fit(Recipe(own, releases), trial.setup)
        return np.sqrt(np.mean(np.square(model.predict(test.users, test.items) - test.values)))

    alone, read, noise = error(), error(3), error(1e-6)
    assert read < min(error(3, known=False), 0.99 * alone)
    assert 0.998 * alone < noise < 1.01 * alone


@pytest.mark.slow
@pytest.mark.parametrize(("factor", "shift"), [(1000, 50_000), (0.01, -15)])
def test_gains_are_alike_on_any_scale(small_ratings, factor, shift):
    values = small_ratings.values * factor + shift
    moved = replace(small_ratings, values=values, scale=(float(values.min()), float(values.max())))
    options = {"mechanism": "binned-response", "protocol": "exchange", "epsilons": 5, **QUICK}
    expected, curves = measure(small_ratings, **options), measure(moved, **options)
    np.testing.assert_allclose(curves.gains, expected.gains, atol=5e-4)


@pytest.mark.slow
def test_likes_and_dislikes_gain_through_noise(small_ratings):
    likes = replace(small_ratings, values=(small_ratings.values > 3).astype("f4"), scale=(0.0, 1.0))
    options = {"mechanism": "binned-response", "protocol": "exchange", "epsilons": 3, **QUICK}
    assert measure(likes, **options).gains.min() > 0


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["joint", "exchange"])
def test_parties_with_users_in_common_gain(small_ratings, protocol):
    assert measure(small_ratings, by="items", protocol=protocol, levels=0, **QUICK).gains.min() > 0


@pytest.mark.slow
def test_it_serves_coalitions(small_ratings):
    strong, weak = (
        coalitions(small_ratings, split="1:1:1", level=0, **QUICK | {"learner": name}).most_valuable
        for name in ("bayes", "sgd")
    )
    assert len(strong.groups) == 1
    assert 0 < strong.value.mean != weak.value.mean


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "alone", "together"),
    [("ml-100k/u.data", 0.898, 0.882), ("ml-1m/ratings.csv.gz", 0.845, 0.837)],
)
def test_accuracy_on_movielens(real_data, file, alone, together):
    curves = measure(real_data(file), levels=0, learner="bayes", repeats=2)
    assert curves.alone.mean() <= alone
    assert curves.together.mean() <= together
