"""One's own ratings playing both parties, the second made as unlike the first as is assumed."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from colgame.common.arrays import Ints
from colgame.common.findings import Finding
from colgame.data.holdout import Holdout
from colgame.data.parties import SIDES, Parties, unnamed
from colgame.data.scale import Scale
from colgame.data.split import FEWEST_RATINGS
from colgame.data.trial import Rows, Setup, Trial, joined
from colgame.simulation.unseen.partner import Resemblance

NAMES = ("you", "partner")
# Raise this with any change to what ``Division.trial`` gives: it is part of the data's hash.
_REVISION = 1
_FEWEST_USERS = 4


@dataclass(frozen=True, eq=False)
class Division:
    """A scenario that deals ``parties`` and then makes them differ as ``alike`` says.

    The comments are worded for parties with users of their own and items in common.
    """

    parties: Parties
    alike: Resemblance

    @property
    def names(self) -> tuple[str, ...]:
        return self.parties.names

    @property
    def scale(self) -> Scale:
        return self.parties.scale

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.parties.findings

    @property
    def feedback(self) -> str:
        return self.parties.feedback

    @property
    def holdout(self) -> Holdout:
        return self.parties.holdout

    @property
    def size(self) -> tuple[int, int, int]:
        users, items = self.parties.shape
        if self._own_side == 0:
            return len(self.parties.rows), users, items + self._unshared
        return len(self.parties.rows), users + self._unshared, items

    def fingerprint(self) -> str:
        described = repr((self.parties.fingerprint(), self.alike, _REVISION))
        return hashlib.sha256(described.encode()).hexdigest()

    def trial(self, seed: int, repeat: int) -> Trial:
        trial = self.parties.trial(seed, repeat)
        if self.alike.duplicated:
            trial = self._with_duplicates(trial)
        if self.alike.common < 1 or self.alike.shifted:
            trial = self._with_other_items(trial)
        return trial

    @property
    def _own_side(self) -> int:
        return SIDES.index(self.parties.by)

    @property
    def _unshared(self) -> int:
        return round((1 - self.alike.common) * self.parties.shape[1 - self._own_side])

    def _with_duplicates(self, trial: Trial) -> Trial:
        """Some users of the larger party become copies of users of the smaller one.

        A copy has the same rows held out as its original, so that no test row is trained on.
        """
        side, rng = self._own_side, trial.setup.stream("duplicates")
        smaller = int(self.parties.shares[1] < self.parties.shares[0])
        given, taken = (_held(trial, party) for party in (smaller, 1 - smaller))
        originals, copies = (
            rng.permutation(np.unique(np.concatenate([_numbers(rows, side) for rows in held])))
            for held in (given, taken)
        )
        count = round(self.alike.duplicated * min(len(originals), len(copies)))
        copy_of = np.full(trial.setup.catalogue.shape[side], -1, np.int32)
        copy_of[originals[:count]] = copies[:count]

        def mixed(source: Rows, rows: Rows) -> Rows:
            kept = rows.take(~np.isin(_numbers(rows, side), copies[:count]))
            copied = source.take(copy_of[_numbers(source, side)] >= 0)
            return joined([kept, _renumbered(copied, side, copy_of)])

        held = [given, list(map(mixed, given, taken))]
        return _trial_of(trial.setup, *(held[::-1] if smaller else held))

    def _with_other_items(self, trial: Trial) -> Trial:
        """The partner's items get other numbers, which leaves its task alone as it was.

        An item that is not shared gets a new number. A shifted item swaps numbers with one of
        about the same popularity, so that the partner's ratings are about something else.
        """
        side, rng = 1 - self._own_side, trial.setup.stream("other items")
        catalogue, count = trial.setup.catalogue, trial.setup.catalogue.shape[side]
        known = joined(trial.training) if catalogue.calendar else self.parties.rows
        popularity = np.bincount(_numbers(known, side), minlength=count)
        ranked = np.argsort(-(popularity + rng.random(count)))
        if catalogue.calendar:  # the last number stands for all that came after the cut
            ranked = ranked[ranked < count - 1]
        numbers = np.arange(count, dtype=np.int32)
        unshared = _evenly(len(ranked), round((1 - self.alike.common) * len(ranked)), rng.random())
        numbers[ranked[unshared]] = count + np.arange(len(unshared))
        common = np.delete(ranked, unshared)
        pairs = common[: len(common) // 2 * 2].reshape(-1, 2)
        pairs = pairs[_evenly(len(pairs), round(self.alike.shifted * len(pairs)), rng.random())]
        numbers[pairs] = pairs[:, ::-1]

        users, items = np.add(catalogue.shape, np.eye(2, dtype=int)[side] * len(unshared)).tolist()
        catalogue = replace(catalogue, user_count=users, item_count=items)
        partner = [_renumbered(rows, side, numbers) for rows in _held(trial, 1)]
        return _trial_of(replace(trial.setup, catalogue=catalogue), _held(trial, 0), partner)


def divide(own: Parties, size: float, alike: Resemblance) -> Division:
    """``own`` dealt between "you" and a "partner" that is ``size`` times as large."""
    shares = 1 / (1 + size), size / (1 + size)
    return Division(
        replace(own, names=NAMES if own.names == unnamed(2) else own.names, shares=shares), alike
    )


def smallest_share(own: Parties) -> float:
    """The least share of the users that is all but sure to hold enough ratings for a party."""
    counts = np.bincount(_numbers(own.rows, SIDES.index(own.by)))
    return max(_FEWEST_USERS, 2 * FEWEST_RATINGS / float(np.median(counts))) / len(counts)


def _evenly(count: int, chosen: int, start: float) -> Ints:
    """``chosen`` of ``count`` places at even steps, to take alike from popular and rare items."""
    return ((np.arange(chosen) + start) * count / max(chosen, 1)).astype(np.int64)


def _held(trial: Trial, party: int) -> list[Rows]:
    return [trial.training[party], trial.validation[party], trial.test[party]]


def _trial_of(like: Setup, first: list[Rows], second: list[Rows]) -> Trial:
    """The trial in which the parties hold these rows, trained user by user in random order."""
    training, validation, test = zip(first, second, strict=True)
    rows = joined(training)
    owners = np.repeat(np.arange(2, dtype=np.uint8), [len(one) for one in training])
    rng = like.stream("division order")
    order = rng.permutation(len(rows))
    order = order[
        np.argsort(rng.permutation(like.catalogue.user_count)[rows.users[order]], kind="stable")
    ]
    in_order = tuple(rows.take(order[owners[order] == party]) for party in (0, 1))
    return Trial(replace(like, turns=owners[order]), in_order, validation, test, one_shop=True)


def _numbers(rows: Rows, side: int) -> Ints:
    return (rows.users, rows.items)[side]


def _renumbered(rows: Rows, side: int, numbers: NDArray[np.int32]) -> Rows:
    if side == 0:
        return replace(rows, users=numbers[rows.users])
    return replace(rows, items=numbers[rows.items])
