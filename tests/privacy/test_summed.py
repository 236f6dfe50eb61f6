"""Summed releases: what colluders are left with, what a receiver sees, and what chooses items."""

from dataclasses import replace

import numpy as np
import pytest

from colgame.curves.guarantee import level_of
from colgame.privacy.co_occurrence import noisy_sums
from colgame.privacy.summed import Summed
from tests.privacy.test_audits import IS_PRESENT, PLANTED, gaussian_loss
from tests.privacy.test_co_occurrence import DATED, ITEMS, NOW, Listening
from tests.privacy.tools import Scaled, public, rows_of

EPSILON = 4


def dealt(rows, members):
    return [rows.take(rows.users % members == n) for n in range(members)]


def seen(parts, insiders, noise, shared_items=None, items=ITEMS):
    calendar = None if parts[0].times is None else NOW
    catalogue = replace(public(PLANTED, items).catalogue, calendar=calendar)
    inside, others = parts[:insiders], parts[insiders:]
    return Summed(shared_items).seen_by(inside, others, catalogue, level_of(EPSILON), noise).payload


def loss(members, colluders, noise):
    """Each planted user, at an honest member, has a pair of items to themselves."""
    size = 111
    pairs = np.column_stack(np.tril_indices(size, -1))[:PLANTED]
    planted = rows_of(np.arange(2 * PLANTED) // 2, pairs.ravel(), np.ones(2 * PLANTED))
    honest = dealt(planted.take(IS_PRESENT[planted.users]), members - colluders)
    theirs = dealt(replace(planted, users=planted.users + np.int32(PLANTED)), colluders)
    sums, sent = seen(theirs + honest, colluders, Scaled(noise), size, size), np.zeros((size, size))
    first, second = (sums.items[places] for places in np.tril_indices(size, -1))
    sent[first, second] = sent[second, first] = sums.pairs
    return gaussian_loss(sent[pairs[:, 0], pairs[:, 1]] > 0.5, 1e-6)


@pytest.mark.parametrize(("members", "half"), [(2, 1), (3, 1), (4, 2), (9, 4), (12, 6)])
def test_half_who_collude_find_much_of_epsilon_and_more_only_at_half_the_noise(members, half):
    assert EPSILON / 2 < loss(members, half, noise=1) <= EPSILON < loss(members, half, noise=0.5)


@pytest.mark.parametrize(("members", "colluders"), [(3, 2), (4, 3), (9, 7)])
def test_more_than_half_break_the_guarantee(members, colluders):
    assert loss(members, colluders, noise=1) > EPSILON


@pytest.mark.parametrize(("members", "share"), [(3, 1 / 2), (6, 1 / 3), (9, 1 / 5)])
def test_a_receiver_sees_what_the_others_parts_add_up_to(members, share):
    parts = dealt(DATED, members)
    true, noisy = seen(parts, 1, Scaled(0), ITEMS), seen(parts, 1, Scaled(1), ITEMS)
    each = Summed().multiplier(EPSILON) * share**0.5
    for drawn, factor in ((true, 0), (noisy, 1)):
        made = [
            noisy_sums(
                own, ITEMS, Scaled(factor, n), multiplier=each, items=drawn.items, calendar=NOW
            )
            for n, own in enumerate(parts[1:], 1)
        ]
        for name, deviation in (
            ("counts", drawn.count_deviation),
            ("recent", drawn.recent_deviation),
            ("pairs", drawn.pair_deviation),
        ):
            difference = getattr(drawn, name) - sum(getattr(one, name) for one in made)
            spread = np.sqrt(np.mean(difference**2) / 2) / deviation
            assert spread == pytest.approx(factor, rel=0.02 if name == "pairs" else 0.15, abs=1e-5)


def test_only_noisy_figures_choose_the_items():
    first = Listening()
    sent = seen(dealt(DATED, 4), 1, first)
    other = seen(dealt(DATED.take(slice(20)), 4), 1, Listening(first.replies))
    for field in ("items", "counts", "pairs", "recent"):
        np.testing.assert_array_equal(getattr(other, field), getattr(sent, field))


def test_one_choice_of_items_serves_every_member():
    parts = dealt(DATED, 3)
    chosen = [set(seen(parts[n:] + parts[:n], 1, Scaled(0), 40).items) for n in range(3)]
    assert chosen[0] == chosen[1] == chosen[2]
