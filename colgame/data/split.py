"""Dividing rows into training, validation and test rows.

Each row draws a *lot* from 0 to 1. The lowest are tested, the next validate, and the rest train.
A row whose lot is NaN takes no part.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from colgame.common.arrays import Floats, Ints, Mask
from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.common.streams import stream
from colgame.data.dataset import History
from colgame.data.forward import Window, as_of, has_past
from colgame.data.trial import Catalogue, Rows, Setup, Trial

TEST_SHARE = 0.2
VALIDATION_SHARE = 0.08
FEWEST_RATINGS = 50
_CUTS = (TEST_SHARE, TEST_SHARE + VALIDATION_SHARE)
_TESTED, _VALIDATING, _TRAINING = 0.0, TEST_SHARE, 1.0


@dataclass(frozen=True, eq=False)
class Split:
    training: Rows
    validation: Rows
    test: Rows


def split_by(rows: Rows, lots: Floats) -> Split:
    return Split(*map(rows.take, _sides(lots)))


def split_at(rows: Rows, window: Window, history: History | None = None) -> Split:
    """All before the cut trains, with no validation rows: ``blend`` makes its own from those."""
    return split_by(as_of(rows, window.cut, history), forward_lots(rows, window))


def forward_lots(rows: Rows, window: Window) -> Floats:
    """The rows in ``window`` of users with a past are tested, and all before it train."""
    times = rows.dates
    is_tested = (times < window.end) & has_past(rows.users, times, window.cut)
    return np.where(times < window.cut, _TRAINING, np.where(is_tested, _TESTED, np.nan))


def with_validation(
    lots: Floats, rows: Rows, catalogue: Catalogue, rng: np.random.Generator
) -> Floats:
    """``forward_lots`` in which half of the last span validates, for learners that do not refit.

    On events, it is the half of the users. Ratings come in bursts, so theirs is of the rows.
    """
    assert catalogue.calendar is not None
    start = catalogue.calendar.earlier(1).cut
    chosen = (lots == _TRAINING) & (rows.dates >= start)
    if catalogue.feedback == "events":
        chosen &= has_past(rows.users, rows.dates, start)
        chosen[chosen] = rng.random(catalogue.user_count)[rows.users[chosen]] < 0.5
    else:
        chosen[chosen] = rng.random(chosen.sum()) < 0.5
    return np.where(chosen, _VALIDATING, lots)


def basket_lots(users: Ints, baskets: Ints, draws: Floats) -> Floats:
    """Each user's last baskets are held out whole, and the first never is.

    ``draws`` has a number from 0 to 1 for each user, which decides where few baskets are divided.
    """
    order = np.lexsort((baskets, users))
    who, which = users[order], baskets[order]
    is_first = np.append(True, (who[1:] != who[:-1]) | (which[1:] != which[:-1]))
    counts = np.bincount(who, is_first)
    from_the_end = np.cumsum(counts)[who] - np.cumsum(is_first) + 1
    lots = np.empty(len(users))
    lots[order] = np.where(
        from_the_end == counts[who], _TRAINING, (from_the_end - draws[who]) / counts[who]
    )
    return lots


def hold_out(
    rows: Rows,
    owners: NDArray[np.uint8],
    lots: Floats | None,
    *,
    names: tuple[str, ...],
    catalogue: Catalogue,
    seed: int,
    repeat: int,
) -> Trial:
    """One repeat's rows, by ``lots`` or else by a shuffle of each party's.

    Rows whose owner is not the number of one of ``names`` take no part.
    """
    noun, is_rated = catalogue.feedback, catalogue.feedback == "ratings"
    train, validation, test = [], [], []
    for party, name in enumerate(names):
        own = np.flatnonzero(owners == party).astype(np.int32)
        if len(own) < FEWEST_RATINGS:
            raise ColgameError(
                f"Too little data: {name} has {len(own)} {noun}, and a party needs at least "
                f"{FEWEST_RATINGS} to hold some out. Use more {noun}, or, where one file is dealt "
                f"out, a more even {flag('split')}."
            )
        if lots is None:
            stream(seed, repeat, "holdout", party).shuffle(own)
            sides = np.split(own, [round(len(own) * share) for share in _CUTS])[::-1]
        else:
            sides = [own[side] for side in _sides(lots[own])]
        train.append(sides[0])
        validation.append(rows.take(np.sort(sides[1])))
        test.append(rows.take(np.sort(sides[2])))
        needed = sides if is_rated or not catalogue.calendar else sides[::2]
        if not all(map(len, needed)) or (is_rated and np.ptp(test[-1].values) == 0):
            fewer = f" Fewer {flag('repeats')} make longer windows." * bool(catalogue.calendar)
            raise ColgameError(
                f"Too little data: the held-out {noun} of {name} are too few or all alike, so "
                f"there is nothing to predict. Use more {noun}, or more varied ones.{fewer}"
            )
    rng = stream(seed, repeat, "order")
    order = _user_by_user(rows.users, np.concatenate(train), catalogue.user_count, rng)
    setup = Setup(catalogue, owners[order], len(names), seed, repeat)
    training = tuple(rows.take(order[setup.turns == party]) for party in range(len(names)))
    return Trial(setup, training, tuple(validation), tuple(test))


def _sides(lots: Floats) -> tuple[Mask, Mask, Mask]:
    return lots >= _CUTS[1], (lots >= _CUTS[0]) & (lots < _CUTS[1]), lots < _CUTS[0]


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
