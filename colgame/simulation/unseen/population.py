"""A larger population like the own users, drawn from the Bayesian model's posterior.

Each new user rates the items of one own user. Mere copies would never meet a new item, and would
meet the rarest too often. So an item with n ratings has the rate Gamma(n - d), and the d that each
gives up goes to unseen items, as in a Pitman-Yor process. With N_k items that have k ratings,
d = N_1 / (N_1 + 2 N_2).
"""

from dataclasses import replace

import numpy as np

from colgame.common.arrays import Ints
from colgame.common.streams import stream
from colgame.data.parties import Parties
from colgame.data.trial import Catalogue, Rows, Setup
from colgame.recsys.bayes.learner import Bayes

_SWEEPS = 60  # a single draw takes longer to settle than the mean does
_DISCOUNTS = 0.05, 0.9


def population(own: Parties, times: int, seed: int, draw: int) -> Parties:
    """``times`` as many users, with the own ratings' histogram but none of their values."""
    rng, (users, items) = stream(seed, "population", draw), own.shape
    setup = Setup(Catalogue(users, items, own.scale), np.zeros(0, np.uint8), 1, seed, draw)
    chain = Bayes(epochs=_SWEEPS).settled(own.rows, setup)

    copy, source = np.divmod(np.arange(times * len(own.rows)), len(own.rows))
    who = copy * users + own.rows.users[source]
    further, unseen = _further_items(own.rows.items, times - 1, rng)
    what = np.concatenate([own.rows.items, further])
    kept = np.unique(who * (items + unseen) + what, return_index=True)[1]
    who, what, source = who[kept], what[kept], source[kept]

    rare = np.argsort(np.bincount(own.rows.items), kind="stable")[: max(1, items // 10)]
    user_rows = chain.users.newcomers(np.tile(np.arange(users), times), rng)
    known = chain.items.posterior.samples[chain.items.layout.rows[:items]]
    item_rows = np.concatenate([known, chain.items.newcomers(rng.choice(rare, unseen), rng)])
    liking = chain.deviations[own.rows.users[source]] * rng.standard_normal(len(who))
    liking += user_rows[who, 0] + item_rows[what, 0]
    for of_users, of_items in zip(user_rows.T[1:], item_rows.T[1:], strict=True):
        liking += of_users[who] * of_items[what]
    values = np.empty(len(who), np.float32)
    values[np.argsort(liking)] = np.sort(own.rows.values[source])
    return replace(
        own,
        rows=Rows(who.astype(np.int32), what.astype(np.int32), values, own.rows.take(source).times),
        shape=(times * users, items + unseen),
        baskets=None if own.baskets is None else own.baskets[source],
    )


def _further_items(rated: Ints, copies: int, rng: np.random.Generator) -> tuple[Ints, int]:
    """The items of ``copies`` more users for each own one, and how many numbers are new."""
    counts = np.bincount(rated)
    once, twice = (int(np.sum(counts == n)) for n in (1, 2))
    discount = float(np.clip(once / max(1, once + 2 * twice), *_DISCOUNTS))
    rates = rng.gamma(np.maximum(0, counts - discount))
    # So many numbers that those which are drawn come to about the growth that the process expects.
    crowding = copies * discount / ((1 + copies) ** discount - 1)
    to_unseen = discount * np.count_nonzero(counts)
    unseen = max(1, round(copies * to_unseen / (2 * (crowding - 1))))
    wanting = np.append(np.maximum(0, rates - counts), np.full(unseen, to_unseen / unseen))
    items = np.tile(rated, copies)
    moved = rng.random(len(items)) * counts[items] > rates[items]
    items[moved] = rng.choice(len(wanting), moved.sum(), p=wanting / wanting.sum())
    return items, unseen
