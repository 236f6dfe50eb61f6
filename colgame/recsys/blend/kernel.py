"""Compiled loops over each user's candidates."""

import numpy as np

from colgame.common.arrays import NO_ITEM, Floats, Ints, ItemLists
from colgame.common.compiled import compiled
from colgame.recsys.ease.gram_kernel import Lists


@compiled
def allowed_values(scores: Lists, excluded: ItemLists, places: Ints) -> Floats:
    """The values of ``scores``, with 0 for the items that are not to be offered to their user."""
    values, barred = scores.values.copy(), np.full(len(places), -1, np.int32)
    for user in range(len(scores.starts) - 1):
        barred[excluded.items[excluded.starts[user] : excluded.starts[user + 1]]] = user
        for at in range(scores.starts[user], scores.starts[user + 1]):
            if barred[scores.members[at]] == user or places[scores.members[at]] == NO_ITEM:
                values[at] = 0
    return values


@compiled
def values_at(scores: Lists, chosen: ItemLists, item_count: int) -> Floats:
    found, row = np.empty(len(chosen.items), np.float32), np.zeros(item_count, np.float32)
    for user in range(len(chosen.starts) - 1):
        if chosen.starts[user] == chosen.starts[user + 1]:
            continue
        own = range(scores.starts[user], scores.starts[user + 1])
        for at in own:
            row[scores.members[at]] = scores.values[at]
        for at in range(chosen.starts[user], chosen.starts[user + 1]):
            found[at] = row[chosen.items[at]]
        for at in own:
            row[scores.members[at]] = 0
    return found


@compiled
def ranked_worth(starts: Ints, scores: Floats, worth: Floats, discounts: Floats) -> Floats:
    """Each user's sum of ``worth``, discounted by rank. Of equal scores the earlier one wins."""
    sums = np.zeros(len(starts) - 1)
    for user in range(len(sums)):
        first, last = starts[user], starts[user + 1]
        for at in range(first, last):
            if worth[at]:
                rank = np.sum(scores[first:at] >= scores[at]) + np.sum(scores[at:last] > scores[at])
                sums[user] += worth[at] * discounts[rank] if rank < len(discounts) else 0.0
    return sums
