import math

import numpy as np
import pytest

from colgame.curves.guarantee import level_of
from colgame.data.scale import Scale
from colgame.data.trial import Catalogue, Rows
from colgame.privacy.attacks.linkage import Linkage
from colgame.privacy.attacks.membership import Membership
from colgame.privacy.attacks.values import Values
from colgame.privacy.co_occurrence import CoOccurrence, noisy_sums
from colgame.privacy.mechanisms import MECHANISMS
from colgame.privacy.noise import SeededNoise
from colgame.privacy.release import Release, unprotected

STARS = Scale(1, 5, 5)


def rows_of(lists, values=None):
    users = np.repeat(np.arange(len(lists)), [len(one) for one in lists]).astype(np.int32)
    items = np.concatenate(lists).astype(np.int32)
    return Rows(users, items, np.ones(len(users), np.float32) if values is None else values)


def attacked(kind, rows, mechanism=None, level=0.0, scale=STARS, by="users"):
    catalogue = Catalogue(rows.users.max() + 1, rows.items.max() + 1, scale, by)
    attack = kind(rows, catalogue, np.random.default_rng(1))
    if mechanism is None:
        return attack.advantage(unprotected(rows, catalogue)), attack
    noise = SeededNoise(np.random.default_rng(2))
    return attack.advantage(MECHANISMS[mechanism].release(rows, catalogue, level, noise)), attack


@pytest.fixture(scope="module")
def even_stars():
    values = np.random.default_rng(0).integers(1, 6, 40_000).astype(np.float32)
    return rows_of([range(20)] * 2000, values)


def test_linkage_finds_those_whose_list_is_their_own():
    alike, own = [[0, 1, 2, 3]] * 30, np.arange(4, 44).reshape(10, 4).tolist()
    assert attacked(Linkage, rows_of(alike + own))[0] == 0.25


def test_linkage_prefers_the_shorter_of_two_records_that_fit():
    assert attacked(Linkage, rows_of([[0, 1], [0, 1, 2, 3]]))[0] == 1


def test_suppression_hides_a_person_only_if_all_known_items_are_withheld():
    rows = rows_of(np.arange(16_000).reshape(2000, 8).tolist())
    assert attacked(Linkage, rows, "suppression", 0.8)[0] == pytest.approx(1 - 0.8**4, abs=0.03)
    assert attacked(Membership, rows, "suppression", 0.8)[0] == pytest.approx(1 - 0.8**8, abs=0.03)


def test_users_that_the_parties_have_in_common_are_linked_by_their_ids():
    assert attacked(Linkage, rows_of([[0, 1]] * 9), by="items")[0] == 1


def test_noise_on_values_does_nothing_against_linkage(small_ratings):
    rows = Rows(small_ratings.users, small_ratings.items, small_ratings.values)
    assert attacked(Linkage, rows, "randomized-response", 0.5)[0] == attacked(Linkage, rows)[0]


@pytest.mark.parametrize("epsilon", [0.5, 2, 5])
def test_randomized_response_on_even_values_meets_its_bound(even_stars, epsilon):
    exact = (math.exp(epsilon) / (math.exp(epsilon) + 4) - 0.2) / 0.8
    found, attack = attacked(Values, even_stars, "randomized-response", level_of(epsilon))
    assert attack.baseline == pytest.approx(0.2, abs=0.01)
    assert found == pytest.approx(exact, abs=0.015)
    bound = attack.bound(MECHANISMS["randomized-response"], level_of(epsilon))
    assert bound == pytest.approx(exact, abs=0.015)


def test_suppression_gives_away_the_values_that_it_sends(even_stars):
    assert attacked(Values, even_stars, "suppression", 0.7)[0] == pytest.approx(0.3, abs=0.015)


def test_laplace_noise_on_two_values_is_guessed_by_the_nearer():
    values = np.random.default_rng(0).integers(2, size=40_000).astype(np.float32)
    rows = rows_of([range(20)] * 2000, values)
    found, _ = attacked(Values, rows, "bounded-dp", level_of(2), Scale(0, 1, 2))
    assert found == pytest.approx(1 - math.exp(-1), abs=0.015)


def test_what_everyone_agrees_on_is_no_secret():
    rows = rows_of([range(5)] * 200, np.tile(np.arange(1, 6, dtype=np.float32), 200))
    found, attack = attacked(Values, rows, "randomized-response", 0.5)
    assert (attack.baseline, found) == (1, 0)


def test_membership_is_what_the_best_test_achieves_on_real_releases():
    """Each user is left out in turn, and the likelihood ratio decides on fresh noise."""
    lists, items, multiplier = [[0, 1, 2], [1, 3], [4], [2, 5]], np.arange(4), 0.8
    rows, noise = rows_of(lists), SeededNoise(np.random.default_rng(0))

    def sums(rows, multiplier):
        return noisy_sums(rows, 6, noise, multiplier=multiplier, items=items)

    release = sums(rows, multiplier)

    def whitened(one):
        return np.append(one.counts / release.count_deviation, one.pairs / release.pair_deviation)

    whole, advantages = whitened(sums(rows, 0)), []
    draws = np.array([whitened(sums(rows, multiplier)) for _ in range(250)]) - whole
    for user in range(len(lists)):
        shift = whole - whitened(sums(rows.take(rows.users != user), 0))
        hits = np.mean((draws + shift / 2) @ shift > 0)
        advantages.append(hits - np.mean((draws - shift / 2) @ shift > 0))
    catalogue = Catalogue(4, 6, STARS, feedback="events")
    found = Membership(rows, catalogue, None).advantage(Release(release, catalogue, None))
    assert found == pytest.approx(np.mean(advantages), abs=0.05)


@pytest.mark.parametrize(("epsilon", "most"), [(1, 0.09), (3, 0.25), (10, 0.64)])
def test_membership_stays_within_the_guarantee(epsilon, most):
    rows = rows_of([[user % 5, 5 + user % 3] for user in range(300)] + [[0]] * 100)
    found, attack = attacked(Membership, rows, "co-occurrence", level_of(epsilon))
    bound = attack.bound(CoOccurrence(), level_of(epsilon))
    assert bound == pytest.approx(most, abs=0.006)
    assert 0.75 * bound < found < bound
    assert math.isnan(attacked(Linkage, rows, "co-occurrence", level_of(epsilon))[0])
