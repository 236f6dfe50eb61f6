"""Dividing each party's ratings into training, validation and test rows."""

import numpy as np
from numpy.typing import NDArray

from colgame.common.arrays import Ints
from colgame.common.errors import ColgameError
from colgame.common.streams import stream
from colgame.data.scale import Scale
from colgame.data.trial import Rows, Training, Trial

HOLDOUTS = ("random", "time")
TEST_SHARE = 0.2
VALIDATION_SHARE = 0.08
FEWEST_RATINGS = 50


def hold_out(
    rows: Rows,
    owners: NDArray[np.uint8],
    *,
    names: tuple[str, ...],
    shape: tuple[int, int],
    scale: Scale,
    times: Ints | None,
    seed: int,
    repeat: int,
) -> Trial:
    """One repeat's rows. With ``times``, each user's latest ratings are the held-out ones.

    Rows whose owner is not the number of one of ``names`` take no part.
    """
    train, validation, test = [], [], []
    for party, name in enumerate(names):
        own = np.flatnonzero(owners == party).astype(np.int32)
        if len(own) < FEWEST_RATINGS:
            raise ColgameError(
                f"Too little data: {name} has {len(own)} ratings, and a party needs at least "
                f"{FEWEST_RATINGS} to hold some out. Use more ratings, or a more even --split."
            )
        rng = stream(seed, repeat, "holdout", party)
        rng.shuffle(own)
        if times is not None:
            own = own[np.argsort(_age(rows.users[own], times[own], rng), kind="stable")]
        first, second = (round(len(own) * s) for s in (TEST_SHARE, TEST_SHARE + VALIDATION_SHARE))
        test.append(rows.take(np.sort(own[:first])))
        validation.append(rows.take(np.sort(own[first:second])))
        train.append(own[second:])
    rng = stream(seed, repeat, "order")
    order = _user_by_user(rows.users, np.concatenate(train), shape[0], rng)
    training = Training(rows.take(order), owners[order], len(names), *shape, scale, seed, repeat)
    return Trial(training, tuple(validation), tuple(test))


def _age(users: Ints, times: Ints, rng: np.random.Generator) -> NDArray[np.float64]:
    """Each rating's place in its user's history, from 0 (the latest) to 1 (the earliest)."""
    order = np.lexsort((times, users))
    counts = np.bincount(users)
    from_the_end = np.cumsum(counts)[users[order]] - np.arange(len(users))
    age = np.empty(len(users))
    # The jitter gives a user with one or two ratings a fair chance of being tested.
    age[order] = (from_the_end - rng.random(len(users))) / counts[users[order]]
    return age


def _user_by_user(users: Ints, chosen: Ints, user_count: int, rng: np.random.Generator) -> Ints:
    """``chosen`` with each user's rows together and shuffled, and the users in random order.

    Runs of one user are what makes the kernel fast. The random order mixes the parties: were
    one to come last, the model would lean towards it and gains would read too low.
    """
    rng.shuffle(chosen)
    ranks = rng.permutation(user_count)
    for shift in range(0, max(1, user_count - 1).bit_length(), 16):
        digits = (ranks >> shift).astype(np.uint16)  # NumPy sorts 16 bits in linear time
        chosen = chosen[np.argsort(digits[users[chosen]], kind="stable")]
    return chosen
