"""Measurements whose gains are known."""

import numpy as np
import pytest

from colgame.curves.coalitions import LEAVE, CoalitionErrors, needed_profiles
from colgame.curves.guarantee import Guarantee, epsilon_of
from colgame.game.coalitions.analysis import analyse
from colgame.game.coalitions.stakes import read_stakes


def measured_with(gain, count, *, levels=(), repeats=1):
    """``gain(profile)`` gives each party's gain, or those of each repeat."""
    profiles = np.array(needed_profiles(count, 0.0, levels))
    gains = [np.broadcast_to(gain(profile), (repeats, count)) for profile in profiles]
    return CoalitionErrors(
        parties=tuple("abcdefghijkl"[:count]),
        mechanism="bounded-dp",
        protocol="joint",
        metric="rmse",
        level=0.0,
        levels=tuple(levels),
        guarantees=tuple(
            Guarantee(epsilon_of(level), unit="value" if level else "none")
            for level in (0.0, *levels)
        ),
        profiles=profiles,
        alone=np.ones((repeats, count)),
        together=np.where(profiles == LEAVE, np.nan, 1 - np.swapaxes(gains, 0, 1)),
    )


def by_members(table, count, *, repeats=1):
    """Gains in percent by coalition, as in ``{"ab": (1, 2, 0)}``; any other one loses 1%."""

    def gain(profile):
        name = "".join("abcdefghijkl"[n] for n in np.flatnonzero(profile != LEAVE))
        return np.array(table.get(name, -1)) / 100

    return measured_with(gain, count, repeats=repeats)


def solved(measured, privacy_weight=0, protect="none", **terms):
    stakes = read_stakes(measured.parties, privacy_weight=privacy_weight, protect=protect, **terms)
    return analyse(measured, stakes, measured.level)


def means(estimates):
    return [estimate.mean for estimate in estimates]


def same_deals(game, solution):
    assert [deal.levels for deal in game.deals] == [deal.levels for deal in solution.deals]
    for ours, theirs in zip(game.deals, solution.deals, strict=True):
        assert means(ours.gains) == pytest.approx(means(theirs.gains))
        assert means(ours.utilities) == pytest.approx(means(theirs.utilities))
        assert ours.regret == pytest.approx(theirs.regret)
    price = game.price_of_privacy
    assert (price and price.mean) == pytest.approx(solution.price_of_privacy)


def shown(result):
    return " ".join(str(result).split())
