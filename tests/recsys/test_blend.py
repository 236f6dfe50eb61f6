"""The blend finds what was planted, takes only a release that helps, and serves without Numba."""

from dataclasses import replace

import numpy as np
import pytest

from colgame.curves.guarantee import level_of
from colgame.data.forward import Window, calendar_at
from colgame.data.scale import Scale
from colgame.data.split import split_at
from colgame.data.trial import Catalogue, HeldOut, Rows, Setup, joined
from colgame.evaluation.metrics import NDCG
from colgame.privacy.co_occurrence import CoOccurrence
from colgame.privacy.release import unprotected
from colgame.recsys.blend.learner import Blend
from colgame.recsys.blend.model import histories
from colgame.recsys.blend.weighing import Candidates, fitted_weights
from colgame.recsys.learner import OwnRows, Recipe
from colgame.recsys.popularity import Popularity
from tests.privacy.tools import Scaled

ITEMS, CUT, END = 600, 900, 1000


def shop(users, seed, *, chains=False):
    """Each period has its hits. Or, in ``chains``, an item is followed by the next one."""
    rng = np.random.default_rng(seed)
    times = np.sort(rng.integers(END, size=(users, 6)), axis=1)
    hits = (times // 10 + rng.integers(20, size=times.shape)) * 5 % ITEMS
    items = np.where(rng.random(times.shape) < 0.2, hits, rng.integers(ITEMS, size=times.shape))
    if chains:
        items = (rng.integers(ITEMS, size=(users, 1)) + np.arange(6)) % ITEMS
    who = np.repeat(np.arange(users, dtype=np.int32), 6) + np.int32(seed * 10_000)
    rows = Rows(who, items.ravel().astype(np.int32), np.ones(times.size, "f"), times.ravel())
    return rows.take(np.unique(rows.users * ITEMS + rows.items, return_index=True)[1])


def fitted(own, sent=None, epsilon=None, learner=None):
    """The model at the cut, and its score afterwards."""
    split = split_at(own, Window(CUT, END))
    catalogue = Catalogue(40_000, ITEMS, Scale(0, 1), "users", "events", calendar_at(own, CUT))
    releases = {}
    if sent is not None:
        sent = split_at(sent, Window(CUT, END)).training
        releases[1] = unprotected(sent, catalogue)
    if epsilon:
        releases[1] = CoOccurrence().release(sent, catalogue, level_of(epsilon), Scaled(1))
    setup = Setup(catalogue, np.empty(0, np.uint8), 2, 0, 0)
    recipe = Recipe(OwnRows(0, split.training, one_shop=True), releases)
    model = (learner or Blend()).fit(recipe, setup)
    test = HeldOut(split.test, split.training, catalogue, one_shop=True)
    return model, NDCG.scores(model, test).values.mean()


def test_it_follows_what_sells_now():
    own = shop(3000, 0)
    assert fitted(own)[1] > 0.95 * fitted(own, learner=Popularity())[1] > 2 * 4.5 / ITEMS


def test_it_learns_what_comes_next():
    assert fitted(shop(3000, 0, chains=True))[1] > 0.9


@pytest.mark.slow
def test_recent_sales_in_a_release_help_where_pairs_cannot():
    own = shop(700, 0)
    model, together = fitted(own, shop(9000, 1), epsilon=10)
    assert model.uses_releases
    assert together > 1.1 * fitted(own)[1]


@pytest.mark.slow
@pytest.mark.parametrize("epsilon", [None, 10])
def test_a_release_is_used_only_if_its_items_are_ours(epsilon):
    own, sent = shop(150, 0, chains=True), shop(9000, 1, chains=True)
    alone = fitted(own)[1]
    assert fitted(own, sent, epsilon)[1] > 1.1 * alone
    names = np.random.default_rng(0).permutation(ITEMS).astype(np.int32)
    assert fitted(own, replace(sent, items=names[sent.items]), epsilon)[1] < 1.02 * alone


def test_the_fit_recovers_the_weights_of_a_softmax():
    rng, true = np.random.default_rng(0), np.array([1.0, -0.5, 0.0])
    features = rng.standard_normal((4000, 20, 3), np.float32)
    taken = (features @ true + rng.gumbel(size=(4000, 20))).argmax(axis=1)
    window = Candidates(np.arange(4001) * 20, features.reshape(-1, 3), np.eye(20)[taken].ravel())
    assert fitted_weights([(1, window)], np.zeros(3), np.ones(3)) == pytest.approx(true, abs=0.05)


def test_a_robot_counts_with_its_latest_items_only():
    items = np.arange(100_000, dtype=np.int32)
    robot = Rows(np.zeros_like(items) + 9999, items, np.ones(len(items), "f"), items // 2)
    kept = histories(joined([shop(10, 0), robot]), 4)
    assert kept.rows.items[-4:].tolist() == [99_996, 99_997, 99_998, 99_999]
    assert kept.later[-4:].tolist() == [2, 2, 0, 0]
    assert np.bincount(kept.rows.users).max() == 4
