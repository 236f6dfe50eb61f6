"""Which items occur together, pooled over raw rows and denoised releases.

G = sum x x' / sqrt(n) over users with n items, so that heavy users do not drown the rest. Sparse
data needs smoothing, and gets it from paths of two steps: G D^-1 G, where G has no diagonal and D
holds its row sums. Only the *head*, the most popular items, is dense. Every pair with an item of
the *tail* is kept only if it is among the largest of its row.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from colgame.common.arrays import Floats, Ints
from colgame.data.trial import Rows
from colgame.evaluation.ranking import positions
from colgame.privacy.co_occurrence import baskets_of
from colgame.recsys.ease import gram_kernel as kernel
from colgame.recsys.ease.gram_kernel import Lists
from colgame.recsys.lanes import Size

NEIGHBOURS = 64
# The weight of two-step paths when a row's neighbours are picked, before any tuning.
_BLEND = 3.0
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Estimated:
    """A sender's G as read from its release.

    Attributes:
        block: G among ``items``, with 0 on the diagonal.
        pairs: Further entries of G, as ``pair_baskets``.
    """

    diagonal: Floats
    items: Ints
    block: Floats
    pairs: sparse.csr_array


@dataclass(frozen=True, eq=False)
class Tail:
    """For each item a few ``neighbours``, with their entries in G and in G D^-1 G."""

    counts: Ints
    neighbours: Ints
    direct: Floats
    paths: Floats


@dataclass(frozen=True, eq=False)
class Gram:
    """Items are numbered by their place in ``order``, the most popular first.

    Attributes:
        direct: The head's G, with 0 on the diagonal.
        paths: The head's G D^-1 G.
        degrees: D.
    """

    order: Ints
    diagonal: Floats
    degrees: Floats
    direct: Floats
    paths: Floats
    tail: Tail | None


def scaled_baskets(rows: Rows, item_count: int) -> sparse.csr_array:
    """X with X'X = G. Only the ratios among a user's weights count."""
    baskets = baskets_of(rows, item_count)
    sizes, squares = np.diff(baskets.indptr), baskets.power(2).sum(axis=1)
    baskets.data *= np.repeat(np.sqrt(np.sqrt(sizes) / np.maximum(squares, _TINY)), sizes)
    return baskets[np.flatnonzero(sizes)].astype(np.float32)


def pair_baskets(first: Ints, second: Ints, values: Floats, item_count: int) -> sparse.csr_array:
    """X such that X'X has ``values`` at these pairs, and nothing else off its diagonal."""
    roots, items = np.repeat(np.sqrt(values), 2), np.column_stack([first, second]).ravel()
    starts = np.arange(0, len(items) + 1, 2)
    return sparse.csr_array((roots, items, starts), (len(values), item_count), np.float32)


def strongest(baskets: sparse.csr_array, width: int) -> sparse.csr_array:
    """The ``width`` largest entries off the diagonal in each row of X'X."""
    return strongest_product(baskets.T.tocsr(), baskets, width)


def strongest_product(
    left: sparse.csr_array, right: sparse.csr_array, width: int
) -> sparse.csr_array:
    """The same of a square product of matrices that are not negative."""
    none = kernel.no_neighbours(left.shape[0], 0)
    return as_matrix(
        kernel.strongest_rows(lists_of(right), lists_of(left), none, width), left.shape[0]
    )


def largest(matrix: sparse.csr_array, width: int) -> sparse.csr_array:
    """The ``width`` largest positive entries in each row."""
    columns = matrix.shape[1]
    return as_matrix(kernel.largest_in_rows(lists_of(matrix), columns, width), columns)


def as_matrix(found: kernel.Neighbours, columns: int) -> sparse.csr_array:
    used = np.arange(found.items.shape[1]) < found.counts[:, None]
    starts = np.append(0, np.cumsum(found.counts)).astype(np.int32)  # or SciPy widens the items too
    entries = found.values[used], found.items[used], starts
    return sparse.csr_array(entries, (len(found.counts), columns))


def products(baskets: sparse.csr_array, size: int) -> Floats:
    """X'X among the first ``size`` items, with 0 on the diagonal."""
    matrix = np.zeros((size, size), np.float32)
    baskets.sort_indices()
    kernel.add_products(lists_of(baskets), matrix)
    return matrix


def paths_of(direct: Floats, degrees: Floats) -> Floats:
    """G D^-1 G. An entry does not depend on the same entry of G, whose diagonal is 0."""
    halves = direct / np.sqrt(degrees + _TINY, dtype=np.float32)
    return halves @ halves.T


def pooled_gram(
    baskets: sparse.csr_array, estimates: Sequence[Estimated], *, trust: float, head: int
) -> Gram:
    """``trust`` is what the ``estimates`` weigh beside the ``baskets``."""
    diagonal = baskets.power(2).sum(axis=0)
    if estimates:
        pairs = [one.pairs * np.float32(trust**0.5) for one in estimates]
        baskets = sparse.vstack([baskets, *pairs], format="csr")
    degrees = baskets.sum(axis=1) @ baskets - baskets.power(2).sum(axis=0)
    for one in estimates:
        diagonal += trust * one.diagonal
        degrees[one.items] += trust * one.block.sum(axis=1)
    order = np.argsort(-diagonal, kind="stable")
    places = positions(order, len(order))
    diagonal, degrees = diagonal[order], degrees[order].clip(_TINY)
    head = min(head, len(order))
    by_item = baskets.tocsc()[:, order]
    by_user = by_item.tocsr()
    direct = products(by_user, head)
    for one in estimates:
        kernel.add_block(one.block, places[one.items], trust, direct)
    paths = paths_of(direct, degrees[:head])
    if head == len(order):
        return Gram(order, diagonal, degrees, direct, paths, None)
    extra = kernel.no_neighbours(len(order), NEIGHBOURS)
    for one in estimates:
        kernel.strongest_of_block(one.block, places[one.items], trust, extra)
    nearest = kernel.strongest_rows(lists_of(by_user), lists_of(by_item), extra, NEIGHBOURS)
    kernel.add_hops_through_tail(nearest, degrees, paths)
    blended, first = kernel.two_hops(nearest, degrees, head, _BLEND, Size(NEIGHBOURS))
    tail = Tail(blended.counts, blended.items, first, (blended.values - first).clip(0) / _BLEND)
    return Gram(order, diagonal, degrees, direct, paths, tail)


def lists_of(matrix: sparse.csr_array | sparse.csc_array) -> Lists:
    return Lists(
        matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data
    )
