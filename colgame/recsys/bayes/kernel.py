"""The Gaussian posterior of every row of one side, given the other side.

A row x (a bias and factors) with prior N(m, inverse P), ratings y_j of weight w_j, and design
vectors d_j from the other side has

    precision A = P + s sum w d d'          mean = inverse A (P m + s sum w y d)

where s is the precision of the row's noise. The target y rides in the design vector, after its
last number, so one Gram matrix holds all the sums. It is added up in registers, eight rows at a
time. Then each SIMD lane takes one row's system, and all lanes are factorized at once.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from colgame.common.arrays import Floats, Ints
from colgame.common.compiled import compiled
from colgame.recsys.lanes import (
    Size,
    aligned_zeros,
    at_least_zero,
    count_of,
    load,
    multiply_add,
    number,
    square_root,
    store,
)

_CHUNK = 128  # ratings whose vectors are gathered at once, and stay in the first cache
_BAND = 8  # rows of the Gram matrix that fit the registers of any processor


class ByRow(NamedTuple):
    """Ratings in the order of one side's rows: row n has those from starts[n] to starts[n + 1]."""

    starts: Ints
    others: Ints
    targets: Floats
    roots: Floats  # of the weights


class Given(NamedTuple):
    """The other side."""

    design: Floats  # [row, width]: 1, the factors, minus the bias, zeros
    roots: Floats  # of a weight on all of that row's ratings


class Belief(NamedTuple):
    """What is assumed of this side's rows."""

    precision: Floats  # P
    pulls: Floats  # [row, number]: P m
    sharpness: Floats  # [row]: s


class Draws(NamedTuple):
    """The new sample is mean + carry (old - mean) + sqrt(1 - carry^2) (a draw from N(0, 1 / A))."""

    normals: Floats  # [place, number]
    places: Ints  # [row]: which normals it takes
    carry: float


class Posterior(NamedTuple):
    samples: Floats  # [row, number]
    means: Floats  # [row, number]
    squares: Floats  # [row]: the sample's weighted squared errors


class Scratch(NamedTuple):
    gathered: Floats  # [rating, width]
    gram: Floats  # [width, width]
    grams: Floats  # [entry, lane]
    factor: Floats  # [entry, lane]: Cholesky's, with the inverses on its diagonal
    vectors: Floats  # [5, number, lane]
    last: Floats  # [1, width]: 1 where the target goes


def scratch_for(numbers: int, width: Size, lanes: Size) -> Scratch:
    wide, many = width.count, lanes.count
    last = aligned_zeros(1, wide)
    last[0, numbers] = 1
    shapes = (_CHUNK, wide), (wide, wide), (wide**2, many), (wide**2, many), (5, wide, many)
    gathered, gram, grams, factor, vectors = (aligned_zeros(*shape) for shape in shapes)
    return Scratch(gathered, gram, grams, factor, vectors, last)


@compiled
def sample_rows(
    ratings: ByRow,
    given: Given,
    belief: Belief,
    draws: Draws,
    posterior: Posterior,
    scratch: Scratch,
    width: Size,
    lanes: Size,
) -> None:
    """Replace ``posterior`` by the next step of the chain."""
    rows, numbers = posterior.samples.shape
    wide, many = count_of(width), count_of(lanes)
    gram, grams, vectors = scratch.gram, scratch.grams, scratch.vectors
    pulls, normals, samples, means, single = (
        vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    )  # fmt: skip
    for first in range(0, rows, many):
        used = min(many, rows - first)
        for lane in range(used):
            row = first + lane
            _add_up(ratings, row, given, scratch, numbers, width, lanes)
            for i in range(numbers + 1):
                for j in range(i + 1):
                    grams[_at(i * wide + j), _at(lane)] = gram[_at(i), _at(j)]
            place = draws.places[row]
            for i in range(numbers):
                pulls[i, lane] = belief.pulls[row, i]
                normals[i, lane] = draws.normals[place, i]
                samples[i, lane] = posterior.samples[row, i]
            single[0, lane] = belief.sharpness[row]

        sharpness = load(single, 0, lanes)
        _factorize(grams, belief.precision, sharpness, scratch.factor, width, lanes)
        _substitute(grams, sharpness, scratch.factor, pulls, normals, numbers, width, lanes)
        fresh = np.sqrt(1 - draws.carry**2)
        for i in range(numbers):
            mean = load(pulls, i, lanes)
            moved = mean + draws.carry * (load(samples, i, lanes) - mean)
            store(means, i, mean)
            store(samples, i, multiply_add(fresh, load(normals, i, lanes), moved))
        store(single, 1, _squared_errors(grams, samples, numbers, width, lanes))

        for lane in range(used):
            posterior.squares[first + lane] = single[1, lane]
            for i in range(numbers):
                posterior.means[first + lane, i] = means[i, lane]
                posterior.samples[first + lane, i] = samples[i, lane]


@register_jitable
def _at(index: Any) -> Any:
    """Unsigned, so that indexing needs no test for wrap-around."""
    return np.uint64(index)


@register_jitable(_nrt=False)
def _add_up(
    ratings: ByRow, row: int, given: Given, scratch: Scratch, numbers: int, width: Size, lanes: Size
) -> None:
    """The lower triangle of one row's Gram matrix."""
    starts, others, targets, roots = ratings
    gathered, gram = scratch.gathered, scratch.gram
    last = load(scratch.last, 0, width)
    for i in range(count_of(width)):
        store(gram, i, last - last)
    for start in range(starts[row], starts[row + 1], _CHUNK):
        size = min(_CHUNK, starts[row + 1] - start)
        for n in range(size):
            rating = _at(start + n)
            other = others[rating]
            vector = multiply_add(targets[rating], last, load(given.design, other, width))
            store(gathered, n, vector * (roots[rating] * given.roots[other]))
        for top in range(0, numbers + 1, _BAND):
            for block in range(top // count_of(lanes) + 1):
                _add_band(gathered, size, gram, top, block, width, lanes)


@register_jitable(_nrt=False)
def _add_band(
    gathered: Floats, size: int, gram: Floats, top: int, block: int, width: Size, lanes: Size
) -> None:
    """Add to eight rows of ``gram`` from ``top``, in one ``block`` of as many columns as lanes."""
    step = count_of(width) // count_of(lanes)
    at = top * step + block
    a, b = load(gram, at, lanes), load(gram, at + step, lanes)
    c, d = load(gram, at + 2 * step, lanes), load(gram, at + 3 * step, lanes)
    e, f = load(gram, at + 4 * step, lanes), load(gram, at + 5 * step, lanes)
    g, h = load(gram, at + 6 * step, lanes), load(gram, at + 7 * step, lanes)
    for n in range(size):
        vector, first = load(gathered, n * step + block, lanes), n * count_of(width) + top
        a = multiply_add(number(gathered, first), vector, a)
        b = multiply_add(number(gathered, first + 1), vector, b)
        c = multiply_add(number(gathered, first + 2), vector, c)
        d = multiply_add(number(gathered, first + 3), vector, d)
        e = multiply_add(number(gathered, first + 4), vector, e)
        f = multiply_add(number(gathered, first + 5), vector, f)
        g = multiply_add(number(gathered, first + 6), vector, g)
        h = multiply_add(number(gathered, first + 7), vector, h)
    for n, sums in enumerate((a, b, c, d, e, f, g, h)):
        store(gram, at + n * step, sums)


@register_jitable(_nrt=False)
def _factorize(
    grams: Floats, prior: Floats, sharpness: Any, factor: Floats, width: Size, lanes: Size
) -> None:
    wide = count_of(width)
    for j in range(len(prior)):
        for i in range(j, len(prior)):
            rest = multiply_add(sharpness, load(grams, i * wide + j, lanes), prior[_at(i), _at(j)])
            for k in range(j):
                rest = rest - load(factor, i * wide + k, lanes) * load(factor, j * wide + k, lanes)
            if i == j:
                store(factor, j * wide + j, 1 / square_root(rest))
            else:
                store(factor, i * wide + j, rest * load(factor, j * wide + j, lanes))


@register_jitable(_nrt=False)
def _substitute(
    grams: Floats,
    sharpness: Any,
    factor: Floats,
    pulls: Floats,
    normals: Floats,
    numbers: int,
    width: Size,
    lanes: Size,
) -> None:
    """Turn ``pulls`` into the posterior's means, and ``normals`` into deviations from them."""
    wide = count_of(width)
    for i in range(numbers):
        rest = multiply_add(
            sharpness, load(grams, numbers * wide + i, lanes), load(pulls, i, lanes)
        )
        for k in range(i):
            rest = rest - load(factor, i * wide + k, lanes) * load(pulls, k, lanes)
        store(pulls, i, rest * load(factor, i * wide + i, lanes))
    for i in range(numbers - 1, -1, -1):
        mean, deviation = load(pulls, i, lanes), load(normals, i, lanes)
        for k in range(i + 1, numbers):
            entry = load(factor, k * wide + i, lanes)
            mean = mean - entry * load(pulls, k, lanes)
            deviation = deviation - entry * load(normals, k, lanes)
        inverse = load(factor, i * wide + i, lanes)
        store(pulls, i, mean * inverse)
        store(normals, i, deviation * inverse)


@register_jitable(_nrt=False)
def _squared_errors(grams: Floats, samples: Floats, numbers: int, width: Size, lanes: Size) -> Any:
    """sum w (y - x . d)^2, from the Gram matrix alone."""
    wide = count_of(width)
    total = load(grams, numbers * wide + numbers, lanes)
    for i in range(numbers):
        x = load(samples, i, lanes)
        half = 0.5 * load(grams, i * wide + i, lanes) * x - load(grams, numbers * wide + i, lanes)
        for j in range(i):
            half = multiply_add(load(grams, i * wide + j, lanes), load(samples, j, lanes), half)
        total = multiply_add(2 * x, half, total)
    return at_least_zero(total)


@compiled
def sum_neighbours(starts: Ints, others: Ints, table: Floats, sums: Floats, width: Size) -> None:
    """For each row, add the rows of ``table`` with which it shares a rating."""
    for row in range(len(starts) - 1):
        total = load(sums, row, width)
        for rating in range(starts[row], starts[row + 1]):
            total = total + load(table, others[_at(rating)], width)
        store(sums, row, total)


@compiled
def order_by(rows: Ints, starts: Ints) -> Ints:
    """A stable argsort of ``rows``, whose runs will begin at ``starts``."""
    order, free = np.empty(len(rows), np.uint32), starts[:-1].copy()
    for rating, row in enumerate(rows):
        order[free[row]] = rating
        free[row] += 1
    return order
