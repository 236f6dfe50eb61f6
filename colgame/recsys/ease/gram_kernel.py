"""Compiled loops that add up which items occur together."""

from typing import NamedTuple

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.compiled import compiled
from colgame.recsys.lanes import Size, prefetch


class Lists(NamedTuple):
    """A sparse matrix: row n has ``values`` at ``members[starts[n] : starts[n + 1]]``."""

    starts: Ints
    members: Ints
    values: Floats


class Neighbours(NamedTuple):
    """For each item a few others, [item, slot], of which the first ``counts`` are in use."""

    counts: Ints
    items: Ints
    values: Floats


@compiled
def add_products(baskets: Lists, matrix: Floats) -> None:
    """Add x x' of every basket, off the diagonal. Baskets are sorted; later items are left out."""
    for user in range(len(baskets.starts) - 1):
        first = baskets.starts[user]
        for row in range(first, baskets.starts[user + 1]):
            if baskets.members[row] >= len(matrix):
                break
            sums, value = matrix[baskets.members[row]], baskets.values[row]
            for other in range(first, row):
                sums[np.uint32(baskets.members[other])] += value * baskets.values[other]
    mirror(matrix)


@compiled
def mirror(matrix: Floats) -> None:
    """Copy the lower triangle to the upper one, in tiles that fit the cache."""
    size = len(matrix)
    for top in range(0, size, 16):
        for left in range(top, size, 16):
            for row in range(top, min(top + 16, size)):
                for column in range(max(left, row + 1), min(left + 16, size)):
                    matrix[row, column] = matrix[column, row]


@compiled
def add_block(block: Floats, items: Ints, weight: float, matrix: Floats) -> None:
    """Add ``block``, which is about ``items``, as far as ``matrix`` reaches."""
    inside = np.flatnonzero(items < len(matrix))
    for row in inside:
        sums, values = matrix[items[row]], block[row]
        for column in inside:
            sums[items[column]] += weight * values[column]


@compiled
def strongest_rows(baskets: Lists, holders: Lists, extra: Neighbours, width: int) -> Neighbours:
    """The ``width`` largest entries off the diagonal in each row of sum x x' + ``extra``."""
    size = len(holders.starts) - 1
    found = no_neighbours(size, width)
    sums, touched = np.zeros(size, np.float32), np.empty(size + 1, np.int32)
    for item in range(size):
        count = 0
        for row in range(holders.starts[item], holders.starts[item + 1]):
            user = holders.members[row]
            basket = slice(baskets.starts[user], baskets.starts[user + 1])
            members, values = baskets.members[basket], baskets.values[basket]
            count = gather(members, values, holders.values[row], sums, touched, count)
        count = gather_row(extra, item, 1.0, sums, touched, count)
        sums[item] = 0
        _keep_largest(sums, touched[:count], found, item)
    return found


@compiled
def largest_in_rows(matrix: Lists, columns: int, width: int) -> Neighbours:
    found = no_neighbours(len(matrix.starts) - 1, width)
    sums, touched = np.zeros(columns, np.float32), np.empty(columns + 1, np.int32)
    for row in range(len(found.counts)):
        own = slice(matrix.starts[row], matrix.starts[row + 1])
        count = gather(matrix.members[own], matrix.values[own], 1.0, sums, touched, 0)
        _keep_largest(sums, touched[:count], found, row)
    return found


@compiled
def strongest_followers(
    rows: Lists, later: Ints, holders: Lists, reach: int, width: int
) -> Neighbours:
    """For each item, those that come soon after it, each at its value over 1 + the items between.

    ``rows`` are by user and time, and ``holders`` has the positions of each item's.
    """
    size = len(holders.starts) - 1
    found = no_neighbours(size, width)
    sums, touched = np.zeros(size, np.float32), np.empty(size + 1, np.int32)
    users = np.repeat(np.arange(len(rows.starts) - 1), np.diff(rows.starts))
    shares = np.empty(2 * reach + 1, np.float32)
    for item in range(size):
        count = 0
        for row in holders.members[holders.starts[item] : holders.starts[item + 1]]:
            first = max(rows.starts[users[row]], row - reach)
            last = min(rows.starts[users[row] + 1], row + reach + 1)
            for other in range(first, last):
                gap = later[row] - later[other]
                shares[other - first] = rows.values[other] / (1 + gap) if gap >= 0 else 0
            count = gather(rows.members[first:last], shares, rows.values[row], sums, touched, count)
        sums[item] = 0
        _keep_largest(sums, touched[:count], found, item)
    return found


@compiled
def strongest_of_block(
    block: Floats, items: Ints, weight: float, earlier: Neighbours
) -> Neighbours:
    """The largest entries in each row of ``earlier`` + ``weight`` ``block``, in place."""
    sums = np.zeros(len(earlier.counts), np.float32)
    touched = np.empty(len(sums) + 1, np.int32)
    for row, item in enumerate(items):
        count = gather(items, block[row], weight, sums, touched, 0)
        count = gather_row(earlier, item, 1.0, sums, touched, count)
        _keep_largest(sums, touched[:count], earlier, item)
    return earlier


@compiled
def two_hops(
    direct: Neighbours, degrees: Floats, head: int, blend: float, row_size: Size
) -> tuple[Neighbours, Floats]:
    """For each row the largest entries of G + ``blend`` G D^-1 G, and G's part in them.

    The head's rows keep only items of the tail, since the rest is held densely.
    """
    size, width = direct.items.shape
    found, parts = no_neighbours(size, width), np.zeros((size, width), np.float32)
    sums, touched = np.zeros(size, np.float32), np.empty(size + 1, np.int32)
    for item in range(size):
        count = gather_row(direct, item, 1.0, sums, touched, 0)
        for slot in range(direct.counts[item]):
            via, soon = direct.items[item, slot], direct.items[item, min(slot + 2, width - 1)]
            prefetch((direct.items, direct.values), soon, (row_size, row_size))
            share = blend * direct.values[item, slot] / degrees[via]
            count = gather_row(direct, via, share, sums, touched, count)
        sums[item] = 0
        if item < head:
            sums[:head] = 0
        _keep_largest(sums, touched[:count], found, item)
        count = gather_row(direct, item, 1.0, sums, touched, 0)
        for slot in range(found.counts[item]):
            parts[item, slot] = sums[found.items[item, slot]]
        for other in touched[:count]:
            sums[other] = 0
    return found, parts


@compiled
def add_hops_through_tail(direct: Neighbours, degrees: Floats, matrix: Floats) -> None:
    """Add to the head's G D^-1 G the paths whose middle item is in the tail."""
    items, values = np.empty_like(direct.items[0]), np.empty_like(direct.values[0])
    for via in range(len(matrix), len(degrees)):
        count = 0
        for slot in range(direct.counts[via]):
            items[count], values[count] = direct.items[via, slot], direct.values[via, slot]
            count += items[count] < len(matrix)
        for row in range(count):
            sums, share = matrix[items[row]], values[row] / degrees[via]
            for column in range(count):
                sums[items[column]] += share * values[column]


@compiled
def gather(
    items: Ints, values: Floats, weight: float, sums: Floats, touched: Ints, count: int
) -> int:
    """Add to ``sums``, and list after ``touched[:count]`` the entries that were still 0.

    Values are not negative, so an entry is listed once. ``touched`` has one place to spare.
    """
    factor = np.float32(weight)
    for row in range(len(items)):
        item = np.uint32(items[row])
        before = sums[item]
        sums[item] = after = before + factor * values[row]
        touched[np.uint32(count)] = item
        count += (before == 0) & (after > 0)
    return count


@compiled
def gather_row(
    rows: Neighbours, item: int, weight: float, sums: Floats, touched: Ints, count: int
) -> int:
    used = rows.counts[item]
    return gather(rows.items[item, :used], rows.values[item, :used], weight, sums, touched, count)


@compiled
def no_neighbours(size: int, width: int) -> Neighbours:
    shape = (size, width)
    return Neighbours(
        np.zeros(size, np.int32), np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    )


@compiled
def _keep_largest(sums: Floats, touched: Ints, found: Neighbours, item: int) -> None:
    """Move the largest positive ``sums`` to a row of ``found``; clear them, and spoil ``touched``.

    The cut among the first few is no higher than among all, and rules most of the rest out.
    """
    values, width = np.empty(len(touched), np.float32), found.items.shape[1]
    least, kept = np.float32(0), np.uint64(0)
    for row in range(len(touched)):
        if row == 3 * width and len(touched) > 6 * width:
            least = np.float32(_cut(values[:row], width)[0])
        other = np.uint32(touched[row])
        value, sums[other] = sums[other], 0
        values[kept], touched[kept] = value, other
        kept += np.uint64(value >= least)
    values = values[:kept]
    floor, ties = _cut(values, width)
    count = 0
    for row, value in enumerate(values):
        if value > floor or (ties and value == floor):
            ties -= value == floor
            found.items[item, count], found.values[item, count] = touched[row], value
            count += 1
    found.counts[item] = count


@compiled
def _cut(values: Floats, width: int) -> tuple[float, int]:
    """A floor, and how many of the values at it to add to those above, to have ``width``.

    Floats that are not negative sort as their bits do, and counting is much faster than sorting.
    """
    if len(values) <= width:
        return 0.0, 0
    bits, cut = values.view(np.int32), np.zeros(1, np.int32)
    for bit in range(30, -1, -1):
        trial = np.int32(cut[0] | (1 << bit))
        reach = _at_least(bits, trial)
        if reach >= width:
            cut[0] = trial
        if reach == width:
            break
    ties = width - _at_least(bits, np.int32(cut[0] + 1)) if cut[0] else 0
    return float(cut.view(np.float32)[0]), ties


@compiled
def _at_least(bits: Ints, floor: np.int32) -> int:
    count = np.int32(0)
    for row in range(len(bits)):
        count = np.int32(count + (bits[row] >= floor))
    return int(count)
