"""The same people at several parties under different IDs, also with rows missing or changed.

1. MinHash signatures of each user's items, and of their rated values, propose a few similar users
   for each. That takes a fixed number of passes and sorts, never all pairs.
2. Each proposal gets its exact closeness, and the log odds of a copy against a stranger.
3. Strangers resemble each other too. So matches between two parties count only where they far
   outnumber those within each, which come by the same chance.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from colgame.common.arrays import Floats, Ints, Mask
from colgame.common.streams import stream

_HASHES = 24
_BANDS = 32  # of three hashes each, which finds 9 in 10 pairs with 45% in common
_LEAST_AGREEING = 6
_PROPOSALS = 3
_FEWEST_ROWS = 3
_MOST_VALUES, _BINS = 11, 8
_KEPT = (0.75, 0.98)  # the share of rows, and of values, that a copy is taken to keep
_CLOSENESS = (0.25, 0.4, 0.6, 0.8)
_ODDS = (0.5, 1.0, 3.0)  # times the log of the number of pairs
_FEWEST_COPIES = 10
_ROWS_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class _Histories:
    """Rows sorted by user and item. A ``token`` is an item with a value, or the item alone."""

    keys: Ints
    items: Ints
    tokens: Ints
    starts: Ints
    sizes: Ints
    item_count: int
    value_count: int


def find_copies(users: Ints, items: Ints, values: Floats | None, party_of: Ints) -> Ints:
    """Pairs of users at different parties who are one person, as [pair, 2].

    Args:
        users: For each row a number that no other party uses. Every number has a row.
        party_of: For each user, its party.
    """
    histories = _histories(users, items, values)
    pairs = _proposals(histories)
    if not len(pairs):
        return pairs
    pieces = 1 + histories.sizes[pairs[:, 0]].sum() // _ROWS_AT_ONCE
    chances = _chances(histories)
    closeness, odds = np.hstack(
        [_compared(histories, some, *chances) for some in np.array_split(pairs, pieces)]
    )
    found = pairs[_beyond_chance(pairs, closeness, odds, party_of)]
    return np.vstack([found, _identical(histories, party_of, found)]) if len(found) else found


def _histories(users: Ints, items: Ints, values: Floats | None) -> _Histories:
    item_count = int(items.max()) + 1
    keys = users.astype(np.int64) * item_count + items
    order = np.argsort(keys, kind="stable")
    tokens = items
    edges: Floats = np.empty(0)
    if values is not None:
        edges = np.unique(values)[:-1]
        if len(edges) >= _MOST_VALUES:
            edges = np.quantile(values, np.arange(1, _BINS) / _BINS)
        tokens = items.astype(np.int64) * (len(edges) + 1) + np.searchsorted(edges, values)
    sizes = np.bincount(users)
    starts = np.cumsum(sizes) - sizes
    return _Histories(
        keys[order], items[order], tokens[order], starts, sizes, item_count, len(edges) + 1
    )


def _proposals(histories: _Histories) -> Ints:
    """Distinct pairs, the user with fewer rows first."""
    users = np.flatnonzero(histories.sizes >= _FEWEST_ROWS)
    kinds = [histories.items, histories.tokens][: 1 + (histories.value_count > 1)]
    signatures = [_signatures(tokens, histories.starts)[users] for tokens in kinds]
    keys = np.unique(np.concatenate([_neighbours(one) for one in signatures]))
    first, second = np.divmod(keys, max(1, len(users)))
    counts = [(one[first] == one[second]).sum(axis=1) for one in signatures]
    agreeing = counts[0] + 3 * counts[-1]  # in dense data only the values tell users apart
    ends = np.concatenate([first, second])
    order = np.lexsort((-np.tile(agreeing, 2), ends))
    ranks = np.arange(len(order)) - np.searchsorted(ends[order], ends[order])
    kept = np.unique(order[ranks < _PROPOSALS] % max(1, len(keys)))
    pairs = users[np.column_stack([first[kept], second[kept]])]
    return np.take_along_axis(pairs, np.argsort(histories.sizes[pairs], axis=1), axis=1)


def _signatures(tokens: Ints, starts: Ints) -> NDArray[np.uint16]:
    """[user, hash]. Rare tokens win more often, since strangers share the common ones."""
    counts, rng = np.bincount(tokens), stream(0, "copies", "hashes")
    rarity = np.log1p(len(starts) / np.maximum(counts, 1)).astype(np.float32)
    tokens = tokens.astype(np.intp, copy=False)
    signatures = np.empty((len(starts), _HASHES), np.uint16)
    for column in signatures.T:
        race = rng.standard_exponential(len(counts), np.float32) / rarity
        column[:] = np.minimum.reduceat(race.view(np.int32).take(tokens), starts) & 0xFFFF
    return signatures


def _neighbours(signatures: NDArray[np.uint16]) -> Ints:
    """Users next to each other when sorted by a band, as first * users + second.

    Ties fall at random, so that a neighbour is as likely at the own party as at another.
    """
    count, rng, found = len(signatures), stream(0, "copies", "bands"), []
    for _ in range(_BANDS):
        band = np.empty((count, 4), np.uint16)
        band[:, 0] = rng.integers(2**16, size=count)
        band[:, 1:] = signatures[:, rng.choice(_HASHES, 3, replace=False)]
        keys = band.view("<u8")[:, 0]
        order = np.argsort(keys)
        same = np.flatnonzero(np.diff(keys[order] >> 16) == 0)
        first, second = np.sort([order[same], order[same + 1]], axis=0)
        are_close = (signatures[first] == signatures[second]).sum(axis=1) >= _LEAST_AGREEING
        found.append(first[are_close] * count + second[are_close])
    return np.concatenate(found)


def _chances(histories: _Histories) -> tuple[Floats, Floats]:
    """Each item's share of the rows, and each token's share of its item's but for the pair's."""
    size, values = histories.item_count, histories.value_count
    counts = np.bincount(histories.tokens, minlength=size * values).reshape(size, values)
    totals, usual = counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / counts.sum()
    of_value = (np.maximum(counts - 1, 0) + 2 * usual) / (totals + 1)
    return totals[:, 0] / counts.sum(), of_value.ravel()


def _compared(histories: _Histories, pairs: Ints, of_item: Floats, of_value: Floats) -> Floats:
    """[closeness or log odds, pair]. Closeness is Jaccard's, with half for a changed value."""
    fewer, more = histories.sizes[pairs].T
    pair = np.repeat(np.arange(len(pairs)), fewer)
    rows = np.arange(len(pair)) + (histories.starts[pairs[:, 0]] - np.cumsum(fewer) + fewer)[pair]
    items, tokens = histories.items[rows], histories.tokens[rows]
    wanted = pairs[pair, 1] * histories.item_count + items
    places = np.searchsorted(histories.keys, wanted).clip(max=len(histories.keys) - 1)
    is_shared = histories.keys[places] == wanted
    is_same = is_shared & (histories.tokens[places] == tokens)
    shared, same = (np.bincount(pair, hits, len(pairs)) for hits in (is_shared, is_same))
    odds = _log_odds(is_shared, (shared / fewer)[pair], -np.expm1(-more[pair] * of_item[items]))
    if histories.value_count > 1:
        kept = (same / np.maximum(shared, 1))[pair]
        odds += is_shared * _log_odds(is_same, kept, of_value[tokens])
    closeness = (shared + same) / 2 / (fewer + more - shared)
    return np.array([closeness, np.bincount(pair, odds, len(pairs))])


def _log_odds(hits: Mask, kept: Floats, chance: Floats) -> Floats:
    kept = kept.clip(*_KEPT)
    chance = chance.clip(1e-9, kept)
    return np.log(np.where(hits, kept / chance, (1 - kept) / (1 - chance)))


def _beyond_chance(pairs: Ints, closeness: Floats, odds: Floats, party_of: Ints) -> Mask:
    """For each two parties, their pairs at the strictness that leaves most beyond chance."""
    sizes, parties = np.bincount(party_of), party_of[pairs]
    smaller = np.minimum.outer(sizes, sizes)
    best, chosen = np.zeros(smaller.shape), np.zeros(len(pairs), bool)
    between = parties[:, 0], parties[:, 1]
    for close, factor in product(_CLOSENESS, _ODDS):
        passes = (closeness >= close) & (odds >= factor * 2 * np.log(sizes.mean()))
        matched = _users_matched(pairs[passes], party_of, len(sizes))
        within = matched.diagonal() * smaller.T / sizes
        chance = np.maximum(within, within.T)
        is_plain = factor == _ODDS[-1] and close > 0.5
        fewest = np.clip(0.02 * smaller, 3, _FEWEST_COPIES) if is_plain else _FEWEST_COPIES
        excess = np.minimum(matched, matched.T) - 3 * chance
        is_better = (excess >= fewest + 3 * np.sqrt(chance)) & (excess >= best)
        best = np.where(is_better, excess, best)
        chosen = np.where(is_better[between], passes, chosen)
    return chosen & _is_best(pairs, np.where(chosen, odds, -np.inf), party_of)


def _users_matched(pairs: Ints, party_of: Ints, count: int) -> Ints:
    """[party, other party]: how many of the first's users have a match at the second."""
    users, others = np.divmod(np.unique(pairs * count + party_of[pairs[:, ::-1]]), count)
    return np.bincount(party_of[users] * count + others, minlength=count**2).reshape(count, count)


def _is_best(pairs: Ints, odds: Floats, party_of: Ints) -> Mask:
    """Whether a pair is, for one of its users, the likeliest at the other's party."""
    order = np.argsort(-odds, kind="stable")
    keys = pairs[order] * (party_of.max() + 1) + party_of[pairs[order, ::-1]]
    return np.isin(np.arange(len(pairs)), order[np.unique(keys, return_index=True)[1] // 2])


def _identical(histories: _Histories, party_of: Ints, found: Ints) -> Ints:
    """Equal histories, one to one, at parties with copies. Short ones could prove nothing."""
    hashes = stream(0, "copies", "whole").integers(2**63, size=histories.tokens.max() + 1)
    whole = np.add.reduceat(hashes[histories.tokens], histories.starts)
    users = np.flatnonzero(np.isin(party_of, party_of[found]))
    users = users[np.lexsort((party_of[users], whole[users]))]
    places = np.arange(len(users))
    is_first = np.append(True, (np.diff(whole[users]) != 0) | (np.diff(party_of[users]) != 0))
    ranks = places - np.maximum.accumulate(places * is_first)
    order = np.lexsort((ranks, whole[users]))
    users, ranks = users[order], ranks[order]
    same = np.flatnonzero((np.diff(whole[users]) == 0) & (np.diff(ranks) == 0))
    return np.column_stack([users[same], users[same + 1]])
