from dataclasses import replace

import numpy as np
import pytest

from colgame.api.measure import measure
from colgame.common.stored import plain
from colgame.data.parties import form_parties
from colgame.data.synthetic import synthetic_ratings
from colgame.evaluation.metrics import RMSE
from colgame.privacy.randomized_response import RandomizedResponse
from colgame.privacy.release import Distortion, SharedRatings, unprotected
from colgame.recsys.als import ITEMS, USERS, Als, AlsSettings, LeastSquares
from colgame.recsys.learner import OwnRows, Recipe
from colgame.recsys.pool import informed_use
from tests.privacy.tools import Scaled, random_rows

pytestmark = pytest.mark.slow

SETTINGS = AlsSettings()


@pytest.fixture(scope="module")
def ratings():
    return synthetic_ratings(users=400, items=200, ratings=20_000)


@pytest.fixture(scope="module")
def trial(ratings):
    return form_parties([ratings]).trial(0, 0)


def predictions(trial, partner=None, trust=1.0):
    """The first party's test predictions, with what the second party shares."""
    release = replace(unprotected(None, trial.setup.catalogue), payload=partner)
    own, rows = OwnRows(0, trial.training[0], 0.7), trial.test[0]
    recipe = Recipe(own, {1: release} if partner else {}, SETTINGS, trust)
    return Als(4).fit(recipe, trial.setup).predict(rows.users, rows.items)


@pytest.mark.parametrize("side", [USERS, ITEMS])
@pytest.mark.parametrize("factors", [1, 5, 40])
def test_each_row_is_the_weighted_ridge_solution(side, factors):
    rng = np.random.default_rng(0)
    rows, weights = random_rows(rng, 14, 19, 120), rng.random(120, np.float32)
    shape = 15, 20
    other = rng.standard_normal((shape[1 - side], 1 + factors), np.float32)
    table = LeastSquares(rows, weights, shape).solve(side, other, SETTINGS)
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
    rows, truth = trial.training[1], trial.test[0].values
    ones, withheld = (replace(rows, values=np.full_like(rows.values, v)) for v in (1, np.nan))
    alone = predictions(trial)
    for nothing in (
        predictions(trial, SharedRatings(ones), trust=0),
        predictions(trial, SharedRatings(ones, Distortion(replaced=0.5, choices=5)), trust=0),
        predictions(trial, SharedRatings(withheld)),
    ):
        assert np.array_equal(alone, nothing)
    assert RMSE(truth, predictions(trial, SharedRatings(rows))) < RMSE(truth, alone)


def test_doubting_outliers_beats_trusting_and_weighing_them(trial):
    catalogue = trial.setup.catalogue
    doubted = RandomizedResponse().release(trial.training[1], catalogue, 0.25, Scaled(1)).payload
    weight = informed_use(0, doubted.distortion, 0.7, catalogue.scale).weight
    believed = SharedRatings(doubted.slots)
    ways = (doubted, 1), (believed, weight), (believed, 1), (None, 1)
    best, *others = (RMSE(trial.test[0].values, predictions(trial, *way)) for way in ways)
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
