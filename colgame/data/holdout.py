"""Dividing each party's ratings into training, validation and test rows."""

import numpy as np
from numpy.typing import NDArray

from colgame.common.arrays import Floats, Ints
from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.common.streams import stream
from colgame.data.trial import Catalogue, Rows, Setup, Trial

HOLDOUTS = ("random", "time")
TEST_SHARE = 0.2
VALIDATION_SHARE = 0.08
FEWEST_RATINGS = 50
_CUTS = (TEST_SHARE, TEST_SHARE + VALIDATION_SHARE)


def hold_out(
    rows: Rows,
    owners: NDArray[np.uint8],
    *,
    names: tuple[str, ...],
    catalogue: Catalogue,
    times: Ints | None,
    twins: Ints | None,
    seed: int,
    repeat: int,
) -> Trial:
    """One repeat's rows. With ``times``, each user's latest ratings are the held-out ones.

    A row shares the fate of its twin. Rows whose owner is not the number of one of ``names``
    take no part.
    """
    noun, is_rated = catalogue.feedback, catalogue.feedback == "ratings"
    if times is not None and not is_rated:
        times = _untied(times, stream(seed, repeat, "ties"))
    places = _places(rows, times, twins, stream(seed, repeat, "holdout"))
    train, validation, test = [], [], []
    for party, name in enumerate(names):
        own = np.flatnonzero(owners == party).astype(np.int32)
        if len(own) < FEWEST_RATINGS:
            raise ColgameError(
                f"Too little data: {name} has {len(own)} {noun}, and a party needs at least "
                f"{FEWEST_RATINGS} to hold some out. Use more {noun}, or, where one file is dealt "
                f"out, a more even {flag('split')}."
            )
        if places is None:
            stream(seed, repeat, "holdout", party).shuffle(own)
            first, second = (round(len(own) * share) for share in _CUTS)
        else:
            own = own[np.argsort(places[own])]
            first, second = np.searchsorted(places[own], _CUTS).tolist()
        test.append(rows.take(np.sort(own[:first])))
        if not 0 < first < second or (is_rated and np.ptp(test[-1].values) == 0):
            raise ColgameError(
                f"Too little data: the held-out {noun} of {name} are too few or all alike, so "
                f"there is nothing to predict. Use more {noun}, or more varied ones."
            )
        validation.append(rows.take(np.sort(own[first:second])))
        train.append(own[second:])
    rng = stream(seed, repeat, "order")
    order = _user_by_user(rows.users, np.concatenate(train), catalogue.user_count, rng)
    setup = Setup(catalogue, owners[order], len(names), seed, repeat)
    training = tuple(rows.take(order[setup.turns == party]) for party in range(len(names)))
    return Trial(setup, training, tuple(validation), tuple(test))


def _untied(times: Ints, rng: np.random.Generator) -> Ints:
    """The rows' ranks in time. The items of one basket come in random order, not by their IDs."""
    shuffled = rng.permutation(len(times))
    ranks = np.empty(len(times), np.int64)
    ranks[shuffled[np.argsort(times[shuffled], kind="stable")]] = np.arange(len(times))
    return ranks


def _places(
    rows: Rows, times: Ints | None, twins: Ints | None, rng: np.random.Generator
) -> Floats | None:
    """Each row's place in [0, 1], the lowest being held out; None if a plain shuffle will do."""
    if times is None and twins is None:
        return None
    places = rng.random(len(rows)) if times is None else _age(rows.users, times, rng)
    return places if twins is None else places[twins]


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
