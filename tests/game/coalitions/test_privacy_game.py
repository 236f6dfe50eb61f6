"""The N-party privacy game, against ``solve``, closed forms and plain loops."""

from itertools import product

import numpy as np
import pytest

from colgame.curves.coalitions import LEAVE
from colgame.game.coalitions.privacy_game import privacy_game
from colgame.game.coalitions.stakes import read_stakes
from colgame.game.solve import solve
from experiments.planted import curves_of
from experiments.published import PUBLISHED
from tests.game.coalitions.tables import means, measured_with, same_deals

LEVELS = (0.0, 0.25, 0.5, 0.75)


def played(measured, **terms):
    return privacy_game(measured, read_stakes(measured.parties, **terms))


def as_coalitions(curves):
    levels = curves.levels[0].tolist()

    def gain(profile):
        return curves.repeat_gains[:, :, levels.index(profile[0]), levels.index(profile[1])]

    return measured_with(gain, 2, levels=levels, repeats=curves.repeats)


@pytest.mark.parametrize("weights", [(0.1, 0.1), (0, 0), (0.1, 0), (0.18, 0.18), (0.02, 0.02)])
def test_two_parties_on_the_published_gains(weights):
    game = played(as_coalitions(PUBLISHED), privacy_weight=weights)
    same_deals(game, solve(PUBLISHED, privacy_weight=weights))


@pytest.mark.slow
def test_two_parties_on_random_tables_with_ties():
    random, deals = np.random.default_rng(0), []
    for _ in range(200):
        levels = LEVELS[: random.integers(1, 5)]
        gains = random.integers(-1, 5, (random.integers(1, 3), 2, len(levels), len(levels))) / 100
        curves = curves_of(gains, (levels, levels))
        terms = {
            "privacy_weight": random.choice([0, 1, 2, 4], 2),
            "accuracy_weight": random.choice([0, 50, 100, 100], 2),
            "fixed_cost": random.choice([0, 0, 1], 2),
            "rivalry": random.choice([0, 0, 50], 2),
            "max_epsilon": random.choice([None, None, 3, 1]),
        }
        game = played(as_coalitions(curves), **terms)
        same_deals(game, solve(curves, **terms))
        deals.append(len(game.deals))
    assert min(deals) == 0
    assert max(deals) > 2


def test_four_parties_each_play_their_first_order_condition():
    # With gain 0.1 - 0.02 p^2, a party that stays plays C / (2 * 0.02 * 100), or leaves.
    measured = measured_with(lambda profile: 0.1 - 0.02 * profile**2, 4, levels=LEVELS)
    game = played(measured, privacy_weight=(0, 1, 2, 50))
    assert [deal.levels for deal in game.deals] == [(0, 0.25, 0.5, LEAVE)]
    assert game.price_of_privacy.mean == pytest.approx(1 - (0.3 - 0.02 * 0.3125) / 0.4)
    assert means(game.deals[0].utilities) == pytest.approx([10, 9.875 - 0.75, 9.5 - 1, 0])
    assert game.other_equilibria == ((LEAVE,) * 4,)


@pytest.mark.parametrize(("seed", "count"), [(0, 3), (1, 3), (2, 3), (3, 4)])
def test_all_equilibria_are_found(seed, count):
    random, weights = np.random.default_rng(seed), [0, 2, 0, 1][:count]
    table = {p: random.integers(-2, 4, count) for p in product((*LEVELS, LEAVE), repeat=count)}

    def utility(profile, n):
        if profile[n] == LEAVE or profile.count(LEAVE) == count - 1:
            return 0
        return max(0, table[profile][n]) - weights[n] * (1 - profile[n])

    expected = {
        profile
        for profile in table
        if all(
            utility((*profile[:n], move, *profile[n + 1 :]), n) <= utility(profile, n)
            for n, move in product(range(count), (*LEVELS, LEAVE))
        )
    }
    measured = measured_with(lambda profile: table[tuple(profile)] / 100, count, levels=LEVELS)
    game = played(measured, privacy_weight=weights)
    assert {deal.levels for deal in game.deals} | set(game.other_equilibria) == expected
    assert game.deals
    assert all(deal.regret < 1e-9 and min(means(deal.gains)) >= 0 for deal in game.deals)


def test_the_price_is_undefined_where_nobody_gains_unprotected():
    game = played(measured_with(lambda _: -0.01, 3, levels=LEVELS))
    assert (game.deals, game.price_of_privacy) == ((), None)


@pytest.mark.parametrize(("spread", "within_noise"), [(1e-5, False), (0.01, True)])
def test_a_deal_that_rests_on_noise_is_called_that(spread, within_noise):
    swing = spread * np.array([[-1], [0], [1]])
    measured = measured_with(lambda p: 0.1 - 0.02 * p**2 + swing * p, 3, levels=LEVELS, repeats=3)
    [deal] = played(measured, privacy_weight=1).deals
    assert (deal.levels, deal.within_noise) == ((0.25,) * 3, within_noise)
    assert deal.price_of_privacy.low < deal.price_of_privacy.mean < deal.price_of_privacy.high
