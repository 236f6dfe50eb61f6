"""The privacy game for N parties, by complete enumeration.

Each party plays a level or leaves. Those who stay collaborate, and a party that leaves or stays
on its own gets 0. A party sees this as a two-party ``Game`` against the rest, whose "levels" are
all that the others can do, so regret and ties are judged by the very code that ``solve`` uses.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, cmp_to_key

import numpy as np

from colgame.common.arrays import Floats, Ints, Mask
from colgame.common.intervals import Estimate, ratio_interval
from colgame.curves.coalitions import LEAVE, CoalitionErrors, all_profiles, is_sharing
from colgame.curves.gain import Better, capped_gain
from colgame.game.coalitions.noise import estimates, margins
from colgame.game.coalitions.result import PrivacyGame, ProfileDeal
from colgame.game.coalitions.stakes import allowed_levels, utilities_of
from colgame.game.payoffs import ROUNDING, TIE, Game
from colgame.game.terms import Terms


@dataclass(frozen=True, eq=False)
class _Table:
    """The whole game. ``gains`` is [repeat, profile, party], ``allowed`` [party, level]."""

    stakes: Sequence[Terms]
    levels: Floats
    allowed: Mask
    profiles: Floats
    gains: Floats
    better: Better

    @cached_property
    def benefits(self) -> Floats:
        """Benefit clips the mean gain at 0, so a single repeat counts where that is positive."""
        return self.gains * (self.gains.mean(axis=0) > 0)

    @cached_property
    def utilities(self) -> Floats:
        return utilities_of(self.stakes, self.benefits, self.profiles, is_sharing(self.profiles))

    @cached_property
    def playable(self) -> Mask:
        moves = [[*self.levels[own], LEAVE] for own in self.allowed]
        return np.all(list(map(np.isin, self.profiles.T, moves)), axis=0)

    @cached_property
    def agreeable(self) -> Mask:
        if not self.stakes[0].same_level:
            return self.playable
        is_lowest = self.profiles == self.profiles.min(axis=1, keepdims=True)
        return self.playable & np.all(is_lowest | (self.profiles == LEAVE), axis=1)

    def choices(self, party: int) -> Ints:
        """Profiles by [the party's own move, the others' moves]; on both axes leaving is last."""
        numbers = np.arange(len(self.profiles)).reshape([len(self.levels) + 1] * len(self.stakes))
        return np.moveaxis(numbers, party, 0).reshape(len(numbers), -1)


def privacy_game(measured: CoalitionErrors, stakes: Sequence[Terms]) -> PrivacyGame:
    profiles = all_profiles(len(stakes), measured.levels)
    table = _Table(
        stakes,
        np.array(measured.levels),
        allowed_levels(stakes, measured)[:, 1:],
        profiles,
        measured.gains(profiles),
        measured.better,
    )
    content, ties = zip(*(_content(table, party) for party in range(len(stakes))), strict=True)
    is_equilibrium = table.agreeable & np.all(content, axis=0)
    gains = table.gains.mean(axis=0)
    worthwhile = (gains.min(axis=1) >= -ROUNDING) & (gains.max(axis=1) > ROUNDING)
    ranked = _ranked(table, np.flatnonzero(is_equilibrium & worthwhile).tolist(), sum(ties))
    deals = tuple(_deal(table, profile, np.array(ties)) for profile in ranked)
    no_deal = None if _price(table, 0) is None else Estimate(1.0)
    return PrivacyGame(
        levels=measured.levels,
        deals=deals,
        other_equilibria=tuple(map(tuple, profiles[is_equilibrium & ~worthwhile].tolist())),
        price_of_privacy=deals[0].price_of_privacy if deals else no_deal,
    )


def _content(table: _Table, party: int) -> tuple[Mask, float]:
    """The profiles at which the party has no better move, and the width of its ties."""
    choices, benefits = table.choices(party), table.benefits.mean(axis=0)
    shared, leaving = choices[:-1, :-1], choices[-1, :-1]
    own = benefits[shared, party]
    game = Game(
        terms=table.stakes[party],
        levels=(table.levels, np.zeros(len(leaving))),
        allowed=(table.allowed[party], table.playable[leaving]),
        gains=np.array([own, benefits[shared].sum(axis=-1) - own]),
    )
    utility = game.utilities[0]
    regret, tie = game.regret(0, utility), game.tolerance(0, utility).item()
    content = np.ones(len(benefits), bool)  # where all the others leave, no move matters
    content[shared] = regret <= tie
    content[leaving] = (regret + utility)[0] <= tie
    return content, tie


def _ranked(table: _Table, deals: list[int], utility_tie: float) -> list[int]:
    """By total benefit, then total utility, then higher levels, as two-party deals are."""
    benefit, utility = (x.mean(axis=0).sum(axis=1) for x in (table.benefits, table.utilities))
    criteria = (
        (benefit, max(TIE * benefit.max(), ROUNDING)),
        (utility, utility_tie),
        (table.profiles.sum(axis=1), TIE),
    )

    def compare(first: int, second: int) -> int:
        for scores, tie in criteria:
            if abs(scores[first] - scores[second]) > tie:
                return 1 if scores[first] < scores[second] else -1
        return second - first

    return sorted(deals, key=cmp_to_key(compare))


def _deal(table: _Table, profile: int, ties: Floats) -> ProfileDeal:
    levels, temptations = table.profiles[profile], _temptations(table, profile)
    highest = temptations.mean(axis=0) + margins(temptations)
    return ProfileDeal(
        levels=tuple(levels.tolist()),
        gains=tuple(capped_gain(one, table.better) for one in estimates(table.gains[:, profile])),
        utilities=estimates(table.utilities[:, profile]),
        price_of_privacy=_price(table, profile),
        regret=float(temptations.mean(axis=0).max()),
        within_noise=bool((highest > ties).any()) if len(temptations) > 1 else None,
        at_highest_level=len(table.levels) > 1 and bool((levels == table.levels[-1]).any()),
    )


def _temptations(table: _Table, profile: int) -> Floats:
    """What each move would win, as [repeat, move, party]. This checks the search, one by one."""
    shape = [len(table.levels) + 1] * len(table.stakes)
    won = np.empty((len(table.gains), shape[0], len(shape)))
    for party, allowed in enumerate(table.allowed):
        moves = np.where([*allowed, True], np.arange(shape[0]), shape[0] - 1)  # or else leave
        changed = np.tile(np.unravel_index(profile, shape), (len(moves), 1))
        changed[:, party] = moves
        utilities = table.utilities[:, :, party]
        won[..., party] = (
            utilities[:, np.ravel_multi_index(changed.T, shape)] - utilities[:, [profile]]
        )
    return won


def _price(table: _Table, profile: int) -> Estimate | None:
    """1 - total benefit / total benefit when all share unprotected, with Fieller's interval."""
    kept, whole = (table.benefits[:, row].sum(axis=1) for row in (profile, 0))
    if whole.mean() <= ROUNDING:
        return None
    if profile == 0:
        return Estimate(0.0, *[0.0 if len(whole) > 1 else math.nan] * 2)
    ratio = ratio_interval(kept, whole)
    return Estimate(1 - ratio.mean, 1 - ratio.high, 1 - ratio.low)
