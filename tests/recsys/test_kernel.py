from dataclasses import astuple, replace

import numpy as np
import pytest

from colgame.common.extras import import_surprise
from colgame.data.parties import form_parties
from colgame.data.synthetic import synthetic_ratings
from colgame.recsys.batch import train_all, train_batch
from colgame.recsys.pool import SPARE_ROWS, UNUSED, Lane, Outliers, Use
from colgame.recsys.sgd import SgdSettings
from colgame.recsys.surprise_learner import trainset
from tests.recsys.tools import raw_pool

EPOCHS = 4


@pytest.fixture(scope="module")
def pool():
    """Raw values, noisy ones, and ones with a third withheld."""
    ratings = synthetic_ratings(users=60, items=50, ratings=1200)
    pool = raw_pool(form_parties([ratings]).trial(0, 0), 3)
    table, rng = pool.table[:-SPARE_ROWS], np.random.default_rng(0)
    table[:, 1] += rng.laplace(0, 0.5, len(table))
    table[rng.random(len(table)) < 1 / 3, 2] = np.nan
    return pool


def start_values(pool, factors):
    rng, counts = np.random.default_rng(1), pool.setup.catalogue.shape
    return [rng.normal(0, 0.1, (count, factors)).astype(np.float32) for count in counts]


class GivenStart(np.random.RandomState):
    """Hands Surprise our start values in place of its own draws."""

    def __init__(self, *draws):
        self.draws = list(draws)

    def normal(self, *_, **__):
        return self.draws.pop(0).astype(float)


def assert_same(first, second):
    for mine, theirs in zip(astuple(first), astuple(second), strict=True):
        np.testing.assert_array_equal(mine, theirs)


@pytest.mark.parametrize(
    ("lanes", "factors"),
    [
        (16, 8),
        (1, 8),
        pytest.param(8, 5, marks=pytest.mark.slow),
        pytest.param(2, 50, marks=pytest.mark.slow),
    ],
)
def test_every_lane_matches_surprise(pool, lanes, factors):
    fits = []
    for lane in range(lanes):
        penalty = 0.02 + 0.01 * lane
        settings = SgdSettings(0.01 + 0.002 * lane, 1, penalty, 0, penalty, 0)
        fits.append(Lane((Use(lane % 3), UNUSED if lane == 7 else Use(lane // 3 % 3)), settings))
    start = start_values(pool, factors)

    trained = train_batch(pool, fits, start, epochs=EPOCHS, lanes=lanes)
    for fit, ours in zip(fits, trained, strict=True):
        data = pool.data_of(fit)
        standard = trainset(data.users, data.items, (data.values - ours.mean) / ours.spread)
        users = [standard.to_raw_uid(user) for user in standard.all_users()]
        items = [standard.to_raw_iid(item) for item in standard.all_items()]
        oracle = import_surprise().SVD(
            n_factors=factors,
            n_epochs=EPOCHS,
            lr_all=fit.settings.rate,
            reg_all=fit.settings.penalty,
            random_state=GivenStart(start[0][users], start[1][items]),
        )
        oracle.fit(standard)
        assert np.abs(oracle.pu - start[0][users]).max() > 0.01
        np.testing.assert_allclose(ours.user_factors[users], oracle.pu, atol=2e-6)
        np.testing.assert_allclose(ours.item_factors[items], oracle.qi, atol=2e-6)
        np.testing.assert_allclose(ours.user_biases[users], oracle.bu, atol=2e-6)
        np.testing.assert_allclose(ours.item_biases[items], oracle.bi, atol=2e-6)


def test_weights_priors_and_doubt_follow_the_formula(pool):
    outliers = Outliers(odds=0.2, variance=0.8, information=0.7)
    own = SgdSettings(0.05, 0.2, 0.03, 4, 0.01, 2)
    fit = Lane((Use(), Use(1, 0.6, outliers)), own)
    p, q = start = start_values(pool, 8)
    [ours] = train_batch(pool, [fit], start, epochs=EPOCHS, lanes=1)

    data = pool.data_of(fit)
    p, q, b_u, b_i = p.astype(float), q.astype(float), np.zeros(len(p)), np.zeros(len(q))
    n_u, n_i = np.bincount(data.users, data.weights), np.bincount(data.items, data.weights)
    rows = list(zip(data.users, data.items, data.values, data.weights, data.parties, strict=True))
    for rate in np.linspace(0.05, 0.01, EPOCHS):
        for u, i, r, w, party in rows:
            e = (r - ours.mean) / ours.spread - b_u[u] - b_i[i] - p[u] @ q[i]
            if party:
                e /= 0.7 * (1 + 0.2 * (1 + (e * ours.spread) ** 2 / (2 * 0.8) / 4) ** 4)
            b_u[u] += rate * w * (e - (0.01 + 2 / n_u[u]) * b_u[u])
            b_i[i] += rate * w * (e - (0.01 + 2 / n_i[i]) * b_i[i])
            p[u], q[i] = (
                p[u] + rate * w * (e * q[i] - (0.03 + 4 / n_u[u]) * p[u]),
                q[i] + rate * w * (e * p[u] - (0.03 + 4 / n_i[i]) * q[i]),
            )
    np.testing.assert_allclose(ours.user_factors[data.users], p[data.users], atol=1e-5)
    np.testing.assert_allclose(ours.item_biases, b_i, atol=1e-5)


def test_a_model_is_the_same_whichever_others_train_beside_it(pool):
    fit = Lane((Use(2), Use(1, 0.5)), SgdSettings())
    doubting = Lane((Use(), Use(1, 0.5, Outliers(0.1, 1, 0.8))), SgdSettings(rate=0.01))
    diverging = Lane((Use(), Use()), SgdSettings(rate=50))
    [single] = train_all(pool, [fit], factors=8, epochs=EPOCHS)
    for others in ([doubting], [diverging, doubting] * 6, [diverging] * 20):
        *_, beside = train_all(pool, [*others, fit], factors=8, epochs=EPOCHS)
        assert_same(single, beside)


def test_weight_zero_reproduces_alone_exactly(pool):
    alone = Lane((Use(), UNUSED), SgdSettings(), owner=0)
    ignoring = replace(alone, uses=(Use(), Use(1, 0.0, Outliers(0.1, 1, 0.8))))
    using = replace(alone, uses=(Use(), Use()))
    [expected] = train_all(pool, [alone], factors=8, epochs=EPOCHS)
    ignored, used = train_all(pool, [ignoring, using], factors=8, epochs=EPOCHS)
    assert_same(expected, ignored)
    assert not np.array_equal(used.item_biases, expected.item_biases)


def test_unknown_users_fall_back_to_the_biases(pool):
    [model] = train_all(pool, [Lane((Use(), UNUSED), SgdSettings())], factors=8, epochs=EPOCHS)
    strangers = pool.data_of(Lane((UNUSED, Use()), None))
    expected = model.mean + model.spread * model.item_biases[strangers.items]
    np.testing.assert_allclose(model.predict(strangers.users, strangers.items), expected)
