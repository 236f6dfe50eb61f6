"""The compiled search of the linkage attack."""

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.compiled import compiled

_TIE = 1e-9


@compiled
def singled_out(
    targets: Ints,
    known_starts: Ints,
    known_items: Ints,
    item_starts: Ints,
    holders: Ints,
    evidence: Floats,
    scores: Floats,
) -> int:
    """How many ``targets`` have more ``evidence``, over their known items, than any other user.

    ``scores`` has a zero for each user.
    """
    found = 0
    for number, target in enumerate(targets):
        items = known_items[known_starts[number] : known_starts[number + 1]]
        for item in items:
            for row in range(item_starts[item], item_starts[item + 1]):
                scores[np.uint32(holders[np.uint64(row)])] += evidence[np.uint64(row)]
        own, scores[target], rivals = scores[target], 0, 0
        for item in items:
            for holder in holders[item_starts[item] : item_starts[item + 1]]:
                rivals += scores[np.uint32(holder)] >= own - _TIE
                scores[np.uint32(holder)] = 0
        found += own > 0 and not rivals
    return found
