"""Stable partitions, where nobody pays anybody and a party cares only about its own coalition.

``utilities`` is indexed [coalition, party], and is 0 for a party alone and for a non-member.
The definitions are those used by Donahue and Kleinberg (arXiv 2010.00753). A partition is

- *core stable* if there is no coalition that all of its members strictly prefer to their own;
- *individually stable* if no party strictly prefers being alone, or joining another coalition
  none of whose members would be worse off.

Both searches place one coalition at a time and give up a branch once those placed are unstable.
A *family* of coalitions is an integer too, with one bit for each, so that a test is one ``&``.
"""

from collections.abc import Iterator

import numpy as np

from colgame.common.arrays import Floats, Mask
from colgame.game.coalitions.noise import margins
from colgame.game.coalitions.subsets import Partition, first_groups, members_of, membership
from colgame.game.payoffs import TIE


def core_stable(utilities: Floats) -> Iterator[Partition]:
    ties, members = _ties(utilities), membership(utilities.shape[1])
    everyone, coalitions = len(utilities) - 1, np.arange(len(utilities))
    offers = np.where(members, utilities - ties, np.inf).T.copy()
    # The coalitions that a group cannot veto: those of its members that they hold would all move.
    tempting = {
        group: _family((offers[members[group]] > utilities[group, members[group], None]).all(0))
        for group in _rational(utilities)
    }
    outside = [_family((coalitions & parties == 0) & (coalitions > 0)) for parties in coalitions]

    def complete(placed: Partition, rest: int, threats: int) -> Iterator[Partition]:
        if not rest:
            yield placed
            return
        for group in first_groups(rest):
            if (
                group in tempting
                and not (left := threats & tempting[group]) & outside[rest ^ group]
            ):
                yield from complete((*placed, group), rest ^ group, left)

    return complete((), everyone, outside[0])


def best_core_stable(utilities: Floats) -> Partition | None:
    """The one with the highest total utility, and on a tie the one with more groups."""
    values = utilities.sum(axis=1).tolist()
    found = core_stable(utilities)
    return max(found, key=lambda one: (sum(values[group] for group in one), len(one)), default=None)


def individually_stable(utilities: Floats) -> Iterator[Partition]:
    ties, members = _ties(utilities), membership(utilities.shape[1])
    offers = _invitations(utilities, ties, members)
    lures = {
        group: _family((offers[members[group]] > utilities[group, members[group], None]).any(0))
        for group in _rational(utilities)
    }

    def complete(placed: Partition, rest: int, family: int, lured: int) -> Iterator[Partition]:
        if not rest:
            yield placed
            return
        for group in first_groups(rest):
            if group in lures and not lures[group] & family and not lured >> group & 1:
                grown = family | 1 << group, lured | lures[group]
                yield from complete((*placed, group), rest ^ group, *grown)

    return complete((), len(utilities) - 1, 0, 0)


def breakaways(
    samples: Floats, partition: Partition, *, doubtful: bool
) -> tuple[list[int], list[int]]:
    """The coalitions whose forming would break core stability, and individual stability.

    This checks one partition from the definitions, and shares no step with the searches. With
    ``doubtful``, each party's reason to move is taken at the top of its interval over the paired
    repeats of ``samples``, [repeat, coalition, party]. The likeliest breakaway comes first.
    """
    count = samples.shape[2]
    ties, members = _ties(samples.mean(axis=0)), membership(count)
    home = [next(group for group in partition if group >> party & 1) for party in range(count)]
    changes = samples - samples[:, home, range(count)][:, None]
    reasons = changes.mean(axis=0) + (margins(changes) if doubtful else 0)
    eager, willing = reasons > ties, (reasons >= -ties) | ~members
    blocking = np.flatnonzero((eager | ~members).all(axis=1))[1:].tolist()
    moves = [
        joined
        for host in (0, *partition)
        for party in members_of((2**count - 1) ^ host)
        if eager[joined := host | 1 << party, party] and willing[joined].all()
    ]
    weakest = changes.mean(axis=0).min(axis=1, where=members, initial=np.inf)
    return sorted(blocking, key=lambda c: -weakest[c]), sorted(moves, key=lambda c: -weakest[c])


def _invitations(utilities: Floats, ties: Floats, members: Mask) -> Floats:
    """What joining would give, less a tie, as [party, coalition]; -inf where it is not welcome."""
    offers = np.full(utilities.shape[::-1], -np.inf)
    for party in range(len(offers)):
        hosts = np.flatnonzero(~members[:, party])
        joined = utilities[hosts | 1 << party]
        welcome = ((joined >= utilities[hosts] - ties) | ~members[hosts]).all(axis=1)
        offers[party, hosts[welcome]] = joined[welcome, party] - ties[party]
    return offers


def _rational(utilities: Floats) -> list[int]:
    """The coalitions that no member would leave to be alone."""
    return np.flatnonzero((utilities >= -_ties(utilities)).all(axis=1))[1:].tolist()


def _ties(utilities: Floats) -> Floats:
    return TIE * np.ptp(utilities, axis=0)


def _family(chosen: Mask) -> int:
    return int.from_bytes(np.packbits(chosen, bitorder="little").tobytes(), "little")
