"""The decision among several parties: which groupings go to the one rule as deals.

Only a party whose data clearly helps its group sends. Under ``exchange`` the others may take part
and send nothing; under ``joint`` they cannot, and stay out. Nor can they take part in a sum,
whose guarantee counts on every member's share of the noise.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from colgame.common.arrays import Floats, Mask
from colgame.common.intervals import Estimate
from colgame.curves.baselines import is_undated, list_scores
from colgame.curves.coalitions import CoalitionErrors
from colgame.curves.gain import capped_gain
from colgame.game.coalitions.noise import estimates, margins
from colgame.game.coalitions.stability import best_core_stable
from colgame.game.coalitions.stakes import limits_of, utilities_of
from colgame.game.coalitions.subsets import Partition, membership
from colgame.game.deals import Deal, Part
from colgame.game.decision import Decision, Setting
from colgame.game.negotiation import Negotiation, veto_in
from colgame.game.payoffs import ROUNDING, loss_of
from colgame.game.terms import Terms


def decide_among(
    measured: CoalitionErrors, stakes: Sequence[Terms], level: float, gains: Floats, helps: Floats
) -> tuple[Decision, Partition]:
    """With the groups of its best deal.

    Args:
        gains: At ``level``, as [repeat, coalition, party].
        helps: What each party adds to each other's gain, as [repeat, helped, helper].
    """
    setting = _setting(measured, stakes)
    if not setting.limits.admit(measured.guarantee(level)):
        return Negotiation(setting, []).decide([0.0] * len(stakes)), ()
    members = membership(len(stakes))
    to_group = members @ helps  # [repeat, coalition, helper]

    def useful(doubt: int) -> Mask:
        """Who helps a member of each coalition, or its members taken together."""
        one, together = (
            some.mean(axis=0) - doubt * np.nan_to_num(margins(some)) > ROUNDING
            for some in (helps, to_group)
        )
        return np.asarray(members @ one | together)

    clearly, likely = useful(1), useful(0)
    decision, groups = _best(measured, stakes, setting, level, gains, clearly)
    if decision.deal is None and (likely != clearly).any():
        hoped, _ = _best(measured, stakes, setting, level, gains, likely)
        decision = Decision("within-noise", setting, hoped.best) if hoped.deal else hoped
    return decision, groups


def _best(
    measured: CoalitionErrors,
    stakes: Sequence[Terms],
    setting: Setting,
    level: float,
    gains: Floats,
    useful: Mask,
) -> tuple[Decision, Partition]:
    """Of the most valuable stable grouping, at the low ends and on average, and of all together."""
    guarantee, count = measured.guarantee(level), len(stakes)
    weights = np.array([one.privacy_weight[0] for one in stakes])
    members, bits = membership(count), 1 << np.arange(count)
    inside = members & (members.sum(axis=1, keepdims=True) > 1)
    sends = inside & useful
    gains = gains[:, (sends @ bits)[:, None] | bits, np.arange(count)] * inside
    exposures = np.array([loss_of(one, 0, np.array(level)) for one in stakes])
    free = [replace(one, privacy_weight=(0.0, 0.0)) for one in stakes]
    worths = utilities_of(free, gains, np.full(sends.shape, level), inside)
    may_only_receive = (measured.protocol == "exchange") & ~(setting.is_summed & (sends.sum(1) > 1))
    possible = (sends == inside).all(axis=1) | may_only_receive

    def part(group: int, party: int) -> Part:
        if not inside[group, party]:
            return Part()
        gain, worth = estimates(np.stack([gains[:, group, party], worths[:, group, party]], 1))
        found = Part(gain=capped_gain(gain, measured.better), worth=worth)
        if not sends[group, party]:
            return found
        return replace(found, level=level, guarantee=guarantee, exposure=float(exposures[party]))

    def deal(partition: Partition) -> Deal:
        homes = (next(one for one in partition if members[one, n]) for n in range(count))
        return Deal(tuple(map(part, homes, range(count))))

    means = (
        np.where(possible[:, None] | ~inside, worths.mean(axis=0), -1.0)
        - weights * exposures * sends
    )
    lows = means - np.nan_to_num(margins(worths))
    everyone = (len(members) - 1,) if possible[-1] else tuple(bits.tolist())
    partitions = [*filter(None, map(best_core_stable, (lows, means))), everyone]
    negotiation = Negotiation(setting, [*map(deal, partitions)])
    best = int(negotiation.rulings(weights).deals)
    return negotiation.decide(weights.tolist()), partitions[best]


def _setting(measured: CoalitionErrors, stakes: Sequence[Terms]) -> Setting:
    return Setting(
        names=measured.parties,
        metric=measured.metric,
        limits=limits_of(stakes[0], measured),
        ceiling=_ceiling(measured),
        in_money=stakes[0].in_money,
        currency=stakes[0].currency,
        veto=veto_in(measured.findings),
        is_undated=is_undated(measured.provenance),
        is_summed=measured.pooling == "summed",
        scores=list_scores(measured.provenance, measured.alone),
    )


def _ceiling(measured: CoalitionErrors) -> tuple[Estimate, ...] | None:
    """Each party's gain if all share unprotected."""
    if 0 in measured.all_levels:
        return estimates(measured.gains(np.zeros((1, len(measured.parties))))[:, 0])
    return measured.ceiling
