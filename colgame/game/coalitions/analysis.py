"""From measured errors and weights to groupings, shares and payments.

Arrays are indexed [repeat, coalition, party]. Gains keep their sign here, so that a party that a
coalition harms is owed for it.
"""

import heapq
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import count

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.intervals import mean_interval
from colgame.curves.coalitions import LEAVE, CoalitionErrors, is_sharing
from colgame.curves.gain import Better, capped_gain
from colgame.game.coalitions import sharing, stability
from colgame.game.coalitions.deciding import decide_among
from colgame.game.coalitions.noise import estimates, margins
from colgame.game.coalitions.privacy_game import privacy_game
from colgame.game.coalitions.result import (
    Coalition,
    Coalitions,
    Core,
    Grouping,
    Names,
    Shapley,
    StableGroupings,
    Verdict,
)
from colgame.game.coalitions.stakes import utilities_of, with_measured_losses
from colgame.game.coalitions.subsets import Partition, members_of, membership
from colgame.game.payoffs import loss_of
from colgame.game.terms import Terms

MOST_LISTED = 100
_WEIGHTS = ("accuracy_weight", "privacy_weight", "fixed_cost", "rivalry")


def analyse(measured: CoalitionErrors, stakes: Sequence[Terms], level: float) -> Coalitions:
    apart = analyse(measured.apart, stakes, level) if measured.apart else None
    names, stakes = measured.parties, with_measured_losses(stakes, measured)
    profiles = np.where(membership(len(names)), level, LEAVE)
    gains = measured.gains(profiles)
    utilities = utilities_of(stakes, gains, profiles, is_sharing(profiles))
    core_stable, individually_stable = _stable_groupings(names, utilities)
    helps = [_help(gains, party) for party in range(len(names))]
    decision, groups = decide_among(measured, stakes, level, gains, np.stack(helps, axis=1))
    recommended = None
    if decision.deal or core_stable.best:
        alone = tuple(1 << party for party in range(len(names)))
        recommended = _grouping(names, utilities, groups if decision.deal else alone)
    most_valuable = sharing.best_partition(utilities.mean(axis=0).sum(axis=1))
    weights = {name: tuple(getattr(terms, name)[0] for terms in stakes) for name in _WEIGHTS}
    losses = np.array([loss_of(terms, 0, np.array(level)) for terms in stakes])
    with np.errstate(divide="ignore", invalid="ignore"):  # what costs nothing has no break-even
        break_even = estimates(utilities[:, -1] / losses + weights["privacy_weight"])
    return Coalitions(
        parties=names,
        decision=decision,
        verdict=_verdict(recommended),
        recommended=recommended,
        level=level,
        weights=weights,
        defaulted=stakes[0].defaulted,
        break_even=break_even,
        core_stable=core_stable,
        individually_stable=individually_stable,
        most_valuable=_grouping(names, utilities, most_valuable),
        shapley=_shapley(utilities),
        core=_core(utilities),
        help=tuple(map(estimates, helps)),
        coalitions=_coalitions(names, gains, utilities, measured.better),
        privacy_game=privacy_game(measured, stakes) if measured.levels else None,
        _measured=measured,
        currency=stakes[0].currency,
        privacy_loss=stakes[0].loss_name,
        apart=apart,
    )


def _stable_groupings(names: Names, utilities: Floats) -> tuple[StableGroupings, StableGroupings]:
    """Those stable in both senses come first, then by total utility, then with more groups."""
    means = utilities.mean(axis=0)
    values = means.sum(axis=1).tolist()
    grouping = cache(partial(_grouping, names, utilities))

    def listed(partitions: Iterable[Partition]) -> StableGroupings:
        seen = count()
        ranked = ((sum(values[g] for g in one), len(one), -next(seen), one) for one in partitions)
        best = [grouping(entry[-1]) for entry in heapq.nlargest(MOST_LISTED, ranked)]
        best.sort(key=lambda one: not (one.core_stable and one.individually_stable))
        return StableGroupings(next(seen), tuple(best))

    return listed(stability.core_stable(means)), listed(stability.individually_stable(means))


def _grouping(names: Names, utilities: Floats, partition: Partition) -> Grouping:
    certain = stability.breakaways(utilities, partition, doubtful=False)
    possible = stability.breakaways(utilities, partition, doubtful=len(utilities) > 1)
    doubts = [maybe[0] for maybe, sure in zip(possible, certain, strict=True) if maybe and not sure]
    return Grouping(
        groups=tuple(_named(names, group) for group in partition),
        value=mean_interval(utilities[:, partition].sum(axis=(1, 2))),
        core_stable=not certain[0],
        individually_stable=not certain[1],
        within_noise=bool(doubts) if len(utilities) > 1 else None,
        breakaway=_named(names, doubts[0]) if doubts else None,
    )


def _verdict(recommended: Grouping | None) -> Verdict:
    if recommended is None:
        return "unstable"
    if len(recommended.groups) == 1:
        return "all"
    return "groups" if max(map(len, recommended.groups)) > 1 else "alone"


def _shapley(utilities: Floats) -> Shapley:
    """Shapley values are linear in the game, so each repeat has its own."""
    values = utilities.sum(axis=2)
    shares = sharing.shapley_values(values)
    return Shapley(
        values=estimates(shares),
        payments=estimates(shares - utilities[:, -1]),
        in_core=sharing.largest_excess(values.mean(axis=0), shares.mean(axis=0)) <= 0,
    )


def _core(utilities: Floats) -> Core:
    values = utilities.mean(axis=0).sum(axis=1)
    shares = sharing.prenucleolus(values)
    excess, within_noise = sharing.largest_excess(values, shares), None
    if len(utilities) > 1:
        # Payments are fixed sums, so what is in doubt is what a group gets apart less in the whole.
        in_the_whole = utilities[:, -1] @ membership(len(shares)).T
        doubt = margins(utilities.sum(axis=2) - in_the_whole)
        other = values + (doubt if excess <= 0 else -doubt)
        division = shares if excess <= 0 else sharing.prenucleolus(other)
        within_noise = (sharing.largest_excess(other, division) <= 0) != (excess <= 0)
    payments = shares - utilities[:, -1].mean(axis=0)
    return Core(excess <= 0, excess, within_noise, tuple(shares.tolist()), tuple(payments.tolist()))


def _help(gains: Floats, party: int) -> Floats:
    """The others' Shapley values in the game whose worth is this party's gain, [repeat, party]."""
    values = sharing.shapley_values(gains[:, np.arange(gains.shape[1]) | 1 << party, party])
    values[:, party] = 0  # it is, but for rounding
    return values


def _coalitions(
    names: Names, gains: Floats, utilities: Floats, better: Better
) -> tuple[Coalition, ...]:
    values = estimates(utilities.sum(axis=2))
    return tuple(
        Coalition(
            members=_named(names, group),
            gains=tuple(
                capped_gain(one, better) for one in estimates(gains[:, group, members_of(group)])
            ),
            utilities=estimates(utilities[:, group, members_of(group)]),
            value=values[group],
        )
        for group in sorted(range(1, len(values)), key=lambda g: (g.bit_count(), members_of(g)))
    )


def _named(names: Names, coalition: int) -> Names:
    return tuple(names[party] for party in members_of(coalition))
