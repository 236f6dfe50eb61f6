from dataclasses import replace

import numpy as np
import pytest

from colgame.api.measure import measure
from colgame.common.stored import plain
from colgame.data.parties import form_parties
from colgame.data.synthetic import synthetic_ratings
from colgame.privacy.randomized_response import RandomizedResponse
from colgame.recsys.als import ITEMS, USERS, Als, AlsSettings, Problem
from colgame.recsys.learner import UNUSED, Fit, Outliers, Use, Versions
from colgame.recsys.receiver import informed_use
from tests.privacy.tools import random_rows

pytestmark = pytest.mark.slow

SETTINGS = AlsSettings()


@pytest.fixture(scope="module")
def ratings():
    return synthetic_ratings(users=400, items=200, ratings=20_000)


@pytest.fixture(scope="module")
def trial(ratings):
    return form_parties([ratings]).trial(0, 0)


def predictions(trial, versions, *partners):
    """The first party's test predictions, for each way to use the second party's rows."""
    fits = [Fit((Use(), use), SETTINGS, 0) for use in partners]
    rows = trial.test[0]
    return [model.predict(rows.users, rows.items) for model in Als(4).train(versions, fits)]


@pytest.mark.parametrize("side", [USERS, ITEMS])
@pytest.mark.parametrize("factors", [1, 5, 40])
def test_each_row_is_the_weighted_ridge_solution(side, factors):
    rng = np.random.default_rng(0)
    rows, weights = random_rows(rng, 14, 19, 120), rng.random(120, np.float32)
    shape = 15, 20
    other = rng.standard_normal((shape[1 - side], 1 + factors), np.float32)
    table = Problem(rows, weights, shape).solve(side, other, SETTINGS)
    own, met = (rows.users, rows.items) if side == USERS else (rows.items, rows.users)
    for row, solution in enumerate(table):
        w, seen = weights[own == row], other[met[own == row]]
        features = np.column_stack([np.ones(len(w)), seen[:, 1:]])
        penalties = [SETTINGS.bias_prior, *[SETTINGS.prior + SETTINGS.penalty * w.sum()] * factors]
        expected = np.linalg.solve(
            (features.T * w) @ features + np.diag(penalties),
            (features.T * w) @ (rows.values[own == row] - seen[:, 0]),
        )
        assert solution == pytest.approx(expected, abs=1e-4)
    assert not table[-1].any()


def test_weight_zero_and_withheld_rows_reproduce_alone_exactly(trial):
    versions = Versions.raw(trial.training, 3)
    versions.table[:, 1], versions.table[:, 2] = 1, np.nan
    nothing = [Use(1, 0.0), Use(1, 0.0, Outliers(1.0, 1.0, 0.5)), Use(2)]
    alone, together, *others = predictions(trial, versions, UNUSED, Use(), *nothing)
    assert all(np.array_equal(alone, other) for other in others)
    assert trial.test[0].rmse(together) < trial.test[0].rmse(alone)


def test_doubting_outliers_beats_trusting_and_weighing_them(trial):
    training, mechanism, level = trial.training, RandomizedResponse(), 0.25
    versions = Versions.raw(training, 2)
    noisy = mechanism.protect(training.rows.values, level, training.scale, training.stream("x"))
    versions.table[: len(noisy), 1] = noisy
    doubting = informed_use(1, mechanism.noise(level, training.scale), 0.7, training.scale)
    ways = doubting, replace(doubting, outliers=None), Use(1), UNUSED
    best, *others = map(trial.test[0].rmse, predictions(trial, versions, *ways))
    assert best < min(others)


def test_tuning_walks_to_the_best_settings_and_they_survive_json():
    def errors(candidates):
        return [abs(np.log(one.prior / 30)) + abs(np.log(one.bias_prior)) for one in candidates]

    best = Als().tune(errors)
    assert (best.prior, best.bias_prior) == pytest.approx((30, 1), rel=0.1)
    assert Als().restore(plain(best)) == best
    assert Als(tuned=False).tune(errors) == SETTINGS


def test_it_measures_what_sgd_measures(ratings):
    als, sgd = (
        measure(ratings, learner=learner, levels=[0.4], repeats=1, jobs=1)
        for learner in ("als", "sgd")
    )
    assert als.alone == pytest.approx(sgd.alone, rel=0.02)
    assert als.together == pytest.approx(sgd.together, rel=0.02)
