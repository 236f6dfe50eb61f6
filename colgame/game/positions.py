"""The decision between two real parties, each of which names a price or tells its gain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from colgame.common.intervals import Estimate
from colgame.curves.guarantee import Guarantee, level_of
from colgame.game.deals import Deal, Part, with_gains
from colgame.game.decision import Decision, Setting
from colgame.game.negotiation import Negotiation
from colgame.game.terms import Terms


@dataclass(frozen=True)
class Position:
    """What one party brings. A price stands for its gain and all its costs.

    Attributes:
        release: The guarantee of what it would send, if the other wants anything.
        gain: From the other's release.
        bid: The most that it would pay for the other's release.
        ask: The least that it would take for its own.
    """

    release: Guarantee | None = None
    gain: Estimate | None = None
    bid: float | None = None
    ask: float | None = None


def decide_between(positions: Sequence[Position], terms: Terms, setting: Setting) -> Decision:
    """By the one rule, among an exchange and the two one-way deals."""
    deals = [
        _deal(positions, sends, terms)
        for sends in ((True, True), (True, False), (False, True))
        if all(one.release or not sends[n] for n, one in enumerate(positions))
        and all(one.bid is None or sends[1 - n] for n, one in enumerate(positions))
    ]
    return Negotiation(setting, deals).decide(terms.privacy_weight)


def _deal(positions: Sequence[Position], sends: Sequence[bool], terms: Terms) -> Deal:
    def sending(release: Guarantee | None) -> Part:
        level = release and level_of(release.epsilon)
        return Part(level, release, exposure=1 - level) if level else Part()

    def priced(part: Part, one: Position) -> Part:
        if one.bid is None and one.ask is None:
            return part
        worth = Estimate((one.bid or 0.0) - (one.ask or 0.0))
        return replace(part, worth=worth, exposure=0.0, has_offered=True)

    parts = (sending(one.release if sends[n] else None) for n, one in enumerate(positions))
    deal = with_gains(Deal(tuple(parts)), [one.gain for one in positions], terms)
    return Deal(tuple(map(priced, deal.parts, positions)))
