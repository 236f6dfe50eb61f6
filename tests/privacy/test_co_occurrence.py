"""The release of noisy counts and pairs: its sensitivity, its budget and its choice of items."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from colgame import ColgameError
from colgame.curves.guarantee import level_of
from colgame.data.trial import Calendar, Catalogue, joined
from colgame.privacy.accounting import gaussian_delta
from colgame.privacy.budget import precision_at
from colgame.privacy.co_occurrence import (
    MOST_SHARED_ITEMS,
    CoOccurrence,
    clear_item_count,
    noisy_sums,
)
from colgame.privacy.release import Release
from tests.privacy.tools import STARS, Scaled, public, random_rows, rows_of

ITEMS = 150
CROWD = random_rows(np.random.default_rng(0), 300, ITEMS, 1500)
NOW = Calendar(cut=1000, span=100)
DATED = replace(CROWD, times=np.random.default_rng(1).integers(500, 1000, len(CROWD)))
HOSTILE = {
    "one item": ([7], [1]),
    "two items": ([7, 140], [1, 1]),
    "every item": (range(ITEMS), np.ones(ITEMS)),
    "one pair over and over": ([3, 4] * 50, np.ones(100)),
    "huge weights": ([1, 2, 3], [1e9, 2e9, 3e9]),
    "one weight dwarfs the rest": ([1, 2, 3], [1e8, 1, 1]),
    "weights of 0": ([1, 2, 3], [0, 0, 5]),
}


class Listening(Scaled):
    """Notes every true value that gets noise, in deviations of that noise.

    It answers with ``replies``, if given, so that two releases make the same choices.
    """

    def __init__(self, replies=()):
        super().__init__(1)
        self.heard, self.replies, self._given = [], [], iter(replies)

    def add_gaussian(self, values, deviation):
        self.heard.append(values / deviation)
        self.replies.append(next(self._given, super().add_gaussian(values, deviation)))
        return self.replies[-1]


def released(rows, noise, epsilon=10, shared_items=None):
    catalogue = replace(public(301, ITEMS).catalogue, calendar=None if rows.times is None else NOW)
    return CoOccurrence(shared_items).release(rows, catalogue, level_of(epsilon), noise)


def delta_spent(items, weights, epsilon=10, times=None):
    """For the crowd with and without this user, from all that reaches the source of noise."""
    without, crowd = Listening(), CROWD if times is None else DATED
    released(crowd, without, epsilon)
    within = Listening(without.replies)
    user = replace(rows_of([300] * len(weights), items, weights), times=times)
    released(joined([crowd, user]), within, epsilon)
    shift = np.linalg.norm(np.concatenate(within.heard) - np.concatenate(without.heard))
    return gaussian_delta(epsilon, 1 / shift) if shift else 0.0


@pytest.mark.parametrize("user", HOSTILE)
def test_no_user_costs_more_than_the_guarantee(user):
    assert delta_spent(*HOSTILE[user]) <= 1.0001e-6


@pytest.mark.parametrize("epsilon", [1, 10])
def test_a_user_with_a_shared_pair_costs_all_of_it(epsilon):
    assert delta_spent(*HOSTILE["every item"], epsilon) == pytest.approx(1e-6, rel=0.01)


@pytest.mark.parametrize("user", HOSTILE)
@pytest.mark.parametrize(
    "times", [[999], [999, 899, 799], [-(10**9), 999], [0], [999, 1000, 10**9]]
)
def test_no_dates_make_a_user_cost_more(user, times):
    items, weights = HOSTILE[user]
    assert delta_spent(items, weights, times=np.resize(times, len(weights))) <= 1.0001e-6


def test_a_recent_user_with_a_shared_pair_costs_all_of_it():
    spent = delta_spent(*HOSTILE["every item"], times=np.full(ITEMS, 999))
    assert spent == pytest.approx(1e-6, rel=0.01)


def test_rows_from_after_the_cut_change_no_release():
    late = replace(rows_of([5, 5, 9], [1, 2, 3], [1, 1, 1]), times=np.array([1000, 1001, 5000]))
    sent, same = (released(rows, Scaled(1)).payload for rows in (DATED, joined([DATED, late])))
    for field in ("items", "counts", "pairs", "recent"):
        np.testing.assert_array_equal(getattr(same, field), getattr(sent, field))


def test_nothing_but_noisy_values_decides_a_release():
    """Given the same noisy values, wholly other data leads to the same items and numbers."""
    first = Listening()
    sent = released(CROWD, first).payload
    other = released(rows_of([0, 0], [1, 2], [1, 1]), Listening(first.replies)).payload
    for field in ("items", "counts", "pairs"):
        np.testing.assert_array_equal(getattr(other, field), getattr(sent, field))


def test_the_sums_follow_their_formulas():
    sums = released(CROWD, Scaled(0), shared_items=140).payload
    counts, pairs = np.zeros(ITEMS), np.zeros((ITEMS, ITEMS))
    for user in np.unique(CROWD.users):
        basket = CROWD.take(CROWD.users == user)
        counts[basket.items] += basket.values / np.linalg.norm(basket.values)
        basket = basket.take(np.isin(basket.items, sums.items))
        products = {
            (basket.items[i], basket.items[j]): basket.values[i] * basket.values[j]
            for i, j in itertools.combinations(range(len(basket)), 2)
        }
        for pair, product in products.items():
            pairs[pair] += product / math.hypot(*products.values())
    np.testing.assert_allclose(sums.counts, counts, rtol=1e-5)
    assert counts[sums.items].min() >= np.delete(counts, sums.items).max()
    expected = (pairs + pairs.T)[np.ix_(sums.items, sums.items)][np.tril_indices(140, -1)]
    np.testing.assert_allclose(sums.pairs, expected, rtol=1e-5)


def test_merged_and_weakened_releases_have_the_noise_that_they_state():
    items = np.arange(ITEMS)
    true, first, second = (
        noisy_sums(
            DATED, ITEMS, Scaled(factor, seed), multiplier=multiplier, items=items, calendar=NOW
        )
        for seed, (factor, multiplier) in enumerate([(0, 1), (1, 3), (1, 4)])
    )
    both = CoOccurrence().merged([first, second])
    assert both.multiplier == pytest.approx(2.4)
    release = Release(
        both, Catalogue(0, ITEMS, STARS), CoOccurrence().guarantee(level_of(5), STARS)
    )
    weaker = CoOccurrence().weakened(release, level_of(2), Scaled(1, 9)).payload
    assert both.precision / weaker.precision == pytest.approx(precision_at(5) / precision_at(2))
    for sums in (first, both, weaker):
        assert np.std(sums.pairs - true.pairs) == pytest.approx(sums.pair_deviation, rel=0.03)
        assert np.std(sums.counts - true.counts) == pytest.approx(sums.count_deviation, rel=0.2)
        assert np.std(sums.recent - true.recent) == pytest.approx(sums.recent_deviation, rel=0.1)


def test_fewer_items_are_chosen_for_more_noise_and_for_larger_baskets():
    counts = 20_000 / np.arange(1.0, 20_001)

    def chosen(basket, deviation):
        return clear_item_count(counts, counts.sum() / basket**0.5, deviation)

    assert chosen(2, 4) == MOST_SHARED_ITEMS
    assert MOST_SHARED_ITEMS > chosen(6, 1) > chosen(30, 1) > chosen(30, 4) > 100


def test_items_that_nobody_has_are_seldom_chosen():
    counts = np.append(np.full(500, 20.0), np.zeros(20_000))
    noisy = counts + np.random.default_rng(0).normal(0, 3, len(counts))
    assert 490 < clear_item_count(noisy, 1e6, 1) < 530


@pytest.mark.parametrize(("asked", "shared"), [(2, 2), (40, 40), (1000, ITEMS)])
def test_shared_items_sets_the_number(asked, shared):
    sums = released(CROWD, Scaled(1), shared_items=asked).payload
    assert (len(sums.items), len(sums.pairs)) == (shared, math.comb(shared, 2))


@pytest.mark.parametrize("asked", [1, MOST_SHARED_ITEMS + 1, 2.5])
def test_an_impossible_number_of_items_is_refused(asked):
    with pytest.raises(ColgameError, match="--shared-items"):
        CoOccurrence(asked)
