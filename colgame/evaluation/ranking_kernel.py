"""Compiled loops that pick the best items and mark the hits.

A *place* is a position in ``Query.candidates``. Of two equal scores, the lower place wins.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy.typing import NDArray

from colgame.common.arrays import NO_ITEM, Floats, Ints, ItemLists, Mask
from colgame.common.compiled import compiled

# A row of float32 scores is scanned a stretch at a time, in the processor's vector unit.
STRETCH = 32
_LOWEST = float(np.finfo(np.float32).min)
_FLOAT, _INT, _BITS = ir.FloatType(), ir.IntType(32), ir.IntType(STRETCH)
_VECTOR = ir.VectorType(_FLOAT, STRETCH)


@compiled
def offer(places: Ints, scores: Floats, place: Any, score: Any) -> None:
    """Put an item into one user's list, best first, if it belongs there.

    Start from ``NO_ITEM`` and -inf. Skip the call where ``score < scores[-1]``, for speed.
    """
    rank = len(scores)
    while rank and (
        score > scores[rank - 1] or (score == scores[rank - 1] and place < places[rank - 1])
    ):
        if rank < len(scores):
            places[rank], scores[rank] = places[rank - 1], scores[rank - 1]
        rank -= 1
    if rank < len(scores):
        places[rank], scores[rank] = place, score


@compiled
def select_dense(
    block: Floats, first: int, excluded: ItemLists, place_of: Ints, places: Ints, scores: Floats
) -> None:
    """Fill ``places`` and ``scores`` from ``block``, whose row 0 is user ``first`` of the query."""
    places[:], scores[:] = NO_ITEM, -np.inf
    for user in range(len(block)):
        row = block[user]
        for item in excluded.items[
            excluded.starts[first + user] : excluded.starts[first + user + 1]
        ]:
            if place_of[item] != NO_ITEM:
                row[place_of[item]] = -np.inf
        offer_row(places[user], scores[user], row, None)


@compiled
def offer_row(places: Ints, scores: Floats, row: Floats, place_of: Ints | None) -> None:
    """``offer`` all of a contiguous float32 ``row``, which is by place unless ``place_of`` says.

    NaN enters as +inf, which marks the model as diverged.
    """
    floor, last = sure_floor(row, len(scores)), len(scores) - 1
    for start in range(0, len(row), STRETCH):
        if start + STRETCH <= len(row):
            marks = reaching(row, start, floor)
        else:
            marks = np.uint64((1 << (len(row) - start)) - 1)
        while marks:
            column = start + np.int64(trailing_zeros(marks))
            marks &= marks - np.uint64(1)
            if not row[column] < floor:
                score = np.float32(np.inf) if np.isnan(row[column]) else row[column]
                offer(places, scores, column if place_of is None else place_of[column], score)
                floor = max(floor, scores[last])


@compiled
def grouped(lists: Ints, count: int) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Where each list starts, and the rows by list. A row whose list is negative is left out."""
    starts = np.zeros(count + 2, np.int64)
    for number in lists:
        if number >= 0:
            starts[number + 2] += 1
    starts = np.cumsum(starts)
    order = np.empty(starts[-1], np.int32)
    for row, number in enumerate(lists):
        if number >= 0:
            order[starts[number + 1]] = row
            starts[number + 1] += 1
    return starts[:-1], order


@compiled
def hits(top: Ints, wanted: ItemLists, item_count: int) -> Mask:
    """For each entry of ``top``, whether it is in its user's list."""
    found = np.zeros(top.shape, np.bool_)
    wanted_by = np.full(item_count, -1, np.int32)
    for user in range(len(top)):
        for row in range(wanted.starts[user], wanted.starts[user + 1]):
            wanted_by[wanted.items[row]] = user
        for rank in range(top.shape[1]):
            item = top[user, rank]
            found[user, rank] = item != NO_ITEM and wanted_by[item] == user
    return found


@compiled
def first_allowed(
    order: Ints, excluded: ItemLists, item_count: int, count: int
) -> NDArray[np.int32]:
    """For each user, the first ``count`` items of ``order`` that are not excluded."""
    top = np.full((len(excluded.starts) - 1, count), NO_ITEM, np.int32)
    excluded_for = np.full(item_count, -1, np.int32)
    for user in range(len(top)):
        for row in range(excluded.starts[user], excluded.starts[user + 1]):
            excluded_for[excluded.items[row]] = user
        rank = 0
        for item in order:
            if excluded_for[item] != user:
                top[user, rank] = item
                rank += 1
                if rank == count:
                    break
    return top


@intrinsic
def reaching(_: Any, row: Any, start: Any, floor: Any) -> Any:
    """A bit for each score of the stretch at ``start``: whether it reaches ``floor`` or is NaN."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data = context.make_array(row)(context, builder, arguments[0]).data
        marks = _reaching(builder, _load(builder, data, arguments[1]), arguments[2])
        return builder.zext(marks, ir.IntType(64))

    return types.uint64(row, types.intp, types.float32), generate


@intrinsic
def sure_floor(_: Any, row: Any, count: Any) -> Any:
    """A finite score that the ``count`` best reach, and few others.

    Each position within a stretch has a highest score. The ``count``-th highest of those will do.
    """

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        array = context.make_array(row)(context, builder, arguments[0])
        highest = cgutils.alloca_once_value(builder, _VECTOR([_LOWEST] * STRETCH))
        width = array.nitems.type(STRETCH)
        with cgutils.for_range(builder, builder.udiv(array.nitems, width)) as loop:
            stretch = _load(builder, array.data, builder.mul(loop.index, width))
            builder.store(_higher(builder, stretch, builder.load(highest)), highest)
        maxima, floor = builder.load(highest), _FLOAT(_LOWEST)
        for position in range(STRETCH):
            one = builder.extract_element(maxima, _INT(position))
            reached = builder.ctpop(_reaching(builder, maxima, one))
            is_sure = builder.icmp_unsigned(">=", reached, arguments[1])
            floor = _higher(builder, builder.select(is_sure, one, _FLOAT(_LOWEST)), floor)
        return floor

    return types.float32(row, types.uint32), generate


def _load(builder: Any, data: Any, start: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(data, [start]), _VECTOR.as_pointer()), align=4)


def _higher(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


def _reaching(builder: Any, stretch: Any, floor: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), floor, _INT(0))
    floors = builder.shuffle_vector(first, first, ir.VectorType(_INT, STRETCH)(None))
    return builder.bitcast(builder.fcmp_unordered(">=", stretch, floors), _BITS)
