"""The Gaussian posterior of every row of one side, given the other side.

A row x (a bias and factors) with prior N(m, inverse P), ratings y_j of weight w_j, and design
vectors d_j from the other side has

    precision A = P + s sum w d d'          mean = inverse A (P m + s sum w y d)

where s is the precision of the row's noise. The target y rides in the design vector, after its
last number, so one Gram matrix holds all the sums. It is added up in registers.
Then each SIMD lane takes one row's system, and all lanes are factorized at once.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from colgame.common.arrays import Floats, Ints
from colgame.common.compiled import compiled
from colgame.recsys.lanes import (
    Size,
    add_products,
    aligned_zeros,
    at_least_zero,
    count_of,
    load,
    multiply_add,
    no_products,
    product_places,
    square_root,
    store,
    store_all,
)


class ByRow(NamedTuple):
    """Ratings in the order of one side's rows: row n has those from starts[n] to starts[n + 1]."""

    starts: Ints
    others: Ints
    readings: Floats  # [rating, 2]: the target and the root of its weight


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
    gram: Floats  # one row's, as ``add_products`` keeps it
    grams: Floats  # [entry, lane]
    entries: Ints  # [i, j]: where the Gram matrices have that entry
    factor: Floats  # [i and j, lane]: Cholesky's, with the inverses on its diagonal
    vectors: Floats  # [4, number, lane]
    last: Floats  # [1, width]: 1 where the target goes


def scratch_for(numbers: int, width: Size, lanes: Size) -> Scratch:
    wide, many = width.count, lanes.count
    entries = wide * (wide // 2 + 1)
    shapes = (entries,), (entries, many), (wide**2, many), (4, wide, many), (1, wide)
    gram, grams, factor, vectors, last = (aligned_zeros(*shape) for shape in shapes)
    last[0, numbers] = 1
    return Scratch(gram, grams, product_places(width), factor, vectors, last)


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
    (rows, numbers), many = posterior.samples.shape, count_of(lanes)
    gram, grams, vectors = scratch.gram, scratch.grams.ravel(), scratch.vectors
    means, normals, samples, single = vectors[0], vectors[1], vectors[2], vectors[3]
    for first in range(0, rows, many):
        used = min(many, rows - first)
        for lane in range(used):
            row = _at(first + lane)
            store_all(gram, _gram(ratings, row, given, scratch.last, width))
            for entry in range(count_of(width) * (count_of(width) // 2 + 1)):
                grams[_at(entry * many + lane)] = gram[entry]
            place = _at(draws.places[row])
            for i in range(numbers):
                means[i, lane] = belief.pulls[row, i]
                normals[i, lane] = draws.normals[place, i]
                samples[i, lane] = posterior.samples[row, i]
            single[0, lane] = belief.sharpness[row]

        sharpness = load(single, 0, lanes)
        _factorize(scratch, belief.precision, sharpness, width, lanes)
        _substitute(scratch, sharpness, means, normals, numbers, width, lanes)
        fresh = np.sqrt(1 - draws.carry**2)
        for i in range(numbers):
            mean = load(means, i, lanes)
            moved = multiply_add(draws.carry, load(samples, i, lanes) - mean, mean)
            store(samples, i, multiply_add(fresh, load(normals, i, lanes), moved))
        store(single, 1, _squared_errors(scratch, samples, numbers, lanes))

        for lane in range(used):
            row = _at(first + lane)
            posterior.squares[row] = single[1, lane]
            for i in range(numbers):
                posterior.means[row, i] = means[i, lane]
                posterior.samples[row, i] = samples[i, lane]


@register_jitable
def _at(index: Any) -> Any:
    """Unsigned, so that indexing needs no test for wrap-around."""
    return np.uint64(index)


@register_jitable(_nrt=False, forceinline=True)
def _gram(ratings: ByRow, row: int, given: Given, last: Floats, width: Size) -> Any:
    starts, others, readings = ratings
    sums, for_target = no_products(width), load(last, 0, width)
    for rating in range(_at(starts[row]), _at(starts[row + _at(1)])):
        other = others[rating]
        vector = multiply_add(readings[rating, 0], for_target, load(given.design, other, width))
        sums = add_products(sums, vector * (readings[rating, 1] * given.roots[other]))
    return sums


@register_jitable(_nrt=False, forceinline=True)
def _entry(scratch: Scratch, i: int, j: int, lanes: Size) -> Any:
    return load(scratch.grams, scratch.entries[_at(i), _at(j)], lanes)


@register_jitable(_nrt=False)
def _factorize(scratch: Scratch, prior: Floats, sharpness: Any, width: Size, lanes: Size) -> None:
    wide, factor = count_of(width), scratch.factor
    for j in range(len(prior)):
        for i in range(j, len(prior)):
            rest = multiply_add(sharpness, _entry(scratch, i, j, lanes), prior[_at(i), _at(j)])
            for k in range(j):
                rest = rest - load(factor, i * wide + k, lanes) * load(factor, j * wide + k, lanes)
            if i == j:
                store(factor, j * wide + j, 1 / square_root(rest))
            else:
                store(factor, i * wide + j, rest * load(factor, j * wide + j, lanes))


@register_jitable(_nrt=False)
def _substitute(
    scratch: Scratch,
    sharpness: Any,
    pulls: Floats,
    normals: Floats,
    numbers: int,
    width: Size,
    lanes: Size,
) -> None:
    """Turn ``pulls`` into the posterior's means, and ``normals`` into deviations from them."""
    wide, factor = count_of(width), scratch.factor
    for i in range(numbers):
        rest = multiply_add(sharpness, _entry(scratch, numbers, i, lanes), load(pulls, i, lanes))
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
def _squared_errors(scratch: Scratch, samples: Floats, numbers: int, lanes: Size) -> Any:
    """sum w (y - x . d)^2, from the Gram matrix alone."""
    total = _entry(scratch, numbers, numbers, lanes)
    for i in range(numbers):
        x = load(samples, i, lanes)
        half = 0.5 * _entry(scratch, i, i, lanes) * x - _entry(scratch, numbers, i, lanes)
        for j in range(i):
            half = multiply_add(_entry(scratch, i, j, lanes), load(samples, j, lanes), half)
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
