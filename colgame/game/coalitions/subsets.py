"""Coalitions as whole numbers: party n is a member where bit n is set.

Arrays over coalitions have 2^N entries, from the empty coalition to that of all N parties.
"""

from collections.abc import Iterator

import numpy as np

from colgame.common.arrays import Mask

Partition = tuple[int, ...]


def membership(party_count: int) -> Mask:
    """Who belongs where, indexed [coalition, party]."""
    return (np.arange(2**party_count)[:, None] >> np.arange(party_count)) & 1 == 1


def members_of(coalition: int) -> list[int]:
    return [party for party in range(coalition.bit_length()) if coalition >> party & 1]


def first_groups(parties: int) -> Iterator[int]:
    """The coalitions within ``parties`` that hold its first member; a partition has just one."""
    first = parties & -parties
    others = rest = parties ^ first
    while others:
        yield first | others
        others = (others - 1) & rest
    yield first
