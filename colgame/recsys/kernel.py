"""Biased matrix factorization by stochastic gradient descent, one model to a SIMD lane.

For a rating r of user u and item i, with weight w and e = r - (b_u + b_i + p_u . q_i):

    b_u += rate w (e - k_u b_u)          p_u += rate w (e q_i - l_u p_u)
    b_i += rate w (e - k_i b_i)          q_i += rate w (e p_u - l_i q_i)

    l = penalty + prior / n              k = bias_penalty + bias_prior / n

where n is the total weight of that user's or item's ratings. With both priors at 0 this is the
rule of Surprise's SVD. A rating of weight 0 changes nothing, not even through the penalty.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from colgame.common.arrays import Floats, Ints
from colgame.common.compiled import compiled
from colgame.recsys.lanes import (
    Size,
    at_least_zero,
    count_of,
    dot,
    load,
    multiply_add,
    pick,
    prefetch,
    read_ahead,
    store,
    zero_where_nan,
)

# Rows of the matrix of settings, which has one column for each lane.
MEAN, INVERSE_SPREAD, RATE, PENALTY, PRIOR, BIAS_PENALTY, BIAS_PRIOR = range(7)
# In rows: about as long as a fetch takes from the last cache, and from memory.
_SOON, _LATER = np.uint64(8), np.uint64(48)


class Stream(NamedTuple):
    """The ratings in the order of training, and how each lane reads each party's."""

    users: Ints
    items: Ints
    owners: Ints
    versions: Floats  # [rating, version]; NaN where withheld
    columns: Floats  # [party, lane]: which version
    weights: Floats  # [party, lane]


class Side(NamedTuple):
    """What is learned about the users, or about the items."""

    factors: Floats  # [row, factor and lane]
    biases: Floats  # [row, lane]
    rarity: Floats  # [row, lane]: 1 / n


class Doubt(NamedTuple):
    """Errors are divided by base + odds * exp(sharpness * e^2); each is [party, lane], or empty."""

    base: Floats
    odds: Floats
    sharpness: Floats


@compiled
def add_up_weights(stream: Stream, user_totals: Floats, item_totals: Floats, lanes: Size) -> None:
    users, items, owners, versions, columns, weights = stream
    for row in range(len(users)):
        user, item, owner = users[row], items[row], owners[row]
        rating = pick(versions, row, load(columns, owner, lanes))
        weight = zero_where_nan(load(weights, owner, lanes), rating)
        store(user_totals, user, load(user_totals, user, lanes) + weight)
        store(item_totals, item, load(item_totals, item, lanes) + weight)


@compiled
def train_one_pass(
    stream: Stream,
    user_side: Side,
    item_side: Side,
    settings: Floats,
    doubt: Doubt,
    lanes: Size,
    factors: Size,
    piece: Size | None,
) -> None:
    """With a ``piece``, factors are stepped in memory, that many numbers at a time."""
    users, items, owners, versions, columns, weights = stream
    user_factors, user_biases, user_rarity = user_side
    item_factors, item_biases, item_rarity = item_side
    has_doubt = len(doubt.base) > 0
    row, end = np.uint64(0), np.uint64(len(users))  # unsigned: no test for wrap-around
    while row < end:
        # Moving factors costs more than the arithmetic, so a user's stay in registers for a run.
        user = users[row]
        p, b_u = load(user_factors, user, factors), load(user_biases, user, lanes)
        k_u, l_u = _penalties(settings, load(user_rarity, user, lanes), lanes)
        while row < end and users[row] == user:
            item, owner = items[row], owners[row]
            # Among so many scattered reads, the processor does not foresee even the stream.
            read_ahead((users, items, owners, versions), row + _LATER)
            soon = min(row + _SOON, end - np.uint64(1))
            prefetch(item_side, items[soon], (factors, lanes, lanes))
            if users[soon] != user:
                prefetch(user_side, users[soon], (factors, lanes, lanes))

            if piece is not None:
                p = load(user_factors, user, factors)
            q, b_i = load(item_factors, item, factors), load(item_biases, item, lanes)
            k_i, l_i = _penalties(settings, load(item_rarity, item, lanes), lanes)
            rating = pick(versions, row, load(columns, owner, lanes))
            rating = rating - load(settings, MEAN, lanes)
            rate = zero_where_nan(load(settings, RATE, lanes) * load(weights, owner, lanes), rating)

            unbiased = multiply_add(rating, load(settings, INVERSE_SPREAD, lanes), -1 * b_i) - b_u
            error = zero_where_nan(unbiased - dot(p, q, lanes), rating)
            if has_doubt:
                # (1 + x/4)^4 stands in for exp(x); its heavier tail suits real ratings.
                growth = multiply_add(0.25 * load(doubt.sharpness, owner, lanes) * error, error, 1)
                growth = growth * growth
                odds, base = load(doubt.odds, owner, lanes), load(doubt.base, owner, lanes)
                error = error / multiply_add(odds * growth, growth, base)
            step = rate * error

            store(item_biases, item, multiply_add(_kept(rate, k_i), b_i, step))
            b_u = multiply_add(_kept(rate, k_u), b_u, step)
            kept_u, kept_i = _kept(rate, l_u), _kept(rate, l_i)
            if piece is None:
                store(item_factors, item, multiply_add(step, p, kept_i * q))
                p = multiply_add(step, q, kept_u * p)
            else:
                count = count_of(factors) // count_of(piece)
                for part in range(count):
                    of_user, of_item = user * count + part, item * count + part
                    p_k, q_k = (
                        load(user_factors, of_user, piece),
                        load(item_factors, of_item, piece),
                    )
                    store(item_factors, of_item, multiply_add(step, p_k, kept_i * q_k))
                    store(user_factors, of_user, multiply_add(step, q_k, kept_u * p_k))
            row += np.uint64(1)
        store(user_biases, user, b_u)
        if piece is None:
            store(user_factors, user, p)


@register_jitable
def _kept(rate: Any, penalty: Any) -> Any:
    """The share of a value that a step leaves. A strong penalty stops at zero, not beyond."""
    return at_least_zero(multiply_add(-1 * rate, penalty, 1))


@register_jitable
def _penalties(settings: Floats, rarity: Any, lanes: Size) -> tuple[Any, Any]:
    """k and l of the update rule."""
    k = multiply_add(load(settings, BIAS_PRIOR, lanes), rarity, load(settings, BIAS_PENALTY, lanes))
    return k, multiply_add(load(settings, PRIOR, lanes), rarity, load(settings, PENALTY, lanes))
