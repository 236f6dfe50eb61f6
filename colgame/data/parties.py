"""Who holds which ratings: one data set dealt into parties, or several matched on their IDs."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from colgame.common.arrays import Ints
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.findings import Finding, Noted
from colgame.common.options import Numbers, number_list
from colgame.common.streams import stream
from colgame.data.holdout import HOLDOUTS, hold_out
from colgame.data.matching import common_numbering, find_twins, keep_apart, overlaps
from colgame.data.ratings import Ratings
from colgame.data.scale import Scale, scale_of
from colgame.data.thin_log import thin_log
from colgame.data.trial import Catalogue, Rows, Trial

SIDES = ("users", "items")
MOST_PARTIES = 64


class Scenario(Protocol):
    """Anything that can lay out repeats. It must pickle, to reach a cluster's workers."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def scale(self) -> Scale: ...

    @property
    def feedback(self) -> str:
        """Whether the rows are "ratings" or "events"."""

    @property
    def size(self) -> tuple[int, int, int]:
        """The numbers of ratings, users and items."""

    @property
    def findings(self) -> tuple[Finding, ...]: ...

    def fingerprint(self) -> str:
        """A hash of all that ``trial`` depends on, apart from its arguments."""

    def trial(self, seed: int, repeat: int) -> Trial: ...


@dataclass(frozen=True, eq=False)
class Parties(Noted):
    """All parties' ratings in one numbering.

    Real parties have fixed ``owners``. Simulated ones have ``shares`` of the users or items,
    which are dealt anew in each repeat. ``times`` is set only for a holdout by time, and
    ``twins`` only where parties hold some of the same ratings.
    """

    names: tuple[str, ...]
    rows: Rows
    shape: tuple[int, int]
    scale: Scale
    by: str
    owners: NDArray[np.uint8] | None = None
    shares: tuple[float, ...] = ()
    times: Ints | None = None
    twins: Ints | None = None
    findings: tuple[Finding, ...] = ()
    feedback: str = "ratings"

    @property
    def size(self) -> tuple[int, int, int]:
        return len(self.rows), *self.shape

    def fingerprint(self) -> str:
        layout = (self.shape, self.scale, self.by, self.shares, self.feedback)
        digest = hashlib.sha256(repr(layout).encode())
        rows = self.rows
        for column in (rows.users, rows.items, rows.values, self.owners, self.times, self.twins):
            digest.update(b"-" if column is None else np.ascontiguousarray(column).data)
        return digest.hexdigest()

    def trial(self, seed: int, repeat: int) -> Trial:
        trial = hold_out(
            self.rows,
            self._deal(stream(seed, repeat, "deal")) if self.owners is None else self.owners,
            names=self.names,
            catalogue=Catalogue(*self.shape, self.scale, self.by, self.feedback),
            times=self.times,
            twins=self.twins,
            seed=seed,
            repeat=repeat,
        )
        return replace(trial, one_shop=self.owners is None)

    def _deal(self, rng: np.random.Generator) -> NDArray[np.uint8]:
        side = SIDES.index(self.by)
        places = (rng.permutation(self.shape[side]) + 0.5) / self.shape[side]
        edges = np.cumsum(self.shares) / sum(self.shares)
        holders = np.searchsorted(edges, places).astype(np.uint8)
        return holders[(self.rows.users, self.rows.items)[side]]


def form_parties(
    data: Sequence[Ratings],
    *,
    split: Numbers | None = None,
    by: str = "users",
    holdout: str = "random",
) -> Parties:
    """Several data sets, or one with a party column, are real parties; else one is dealt out.

    ``by`` names what each party has to itself. The other side is what they have in common.
    """
    if by not in SIDES:
        raise unknown_choice("--by", by, SIDES)
    if holdout not in HOLDOUTS:
        raise unknown_choice("--holdout", holdout, HOLDOUTS)
    _check_feedback(data, by)
    findings = tuple(found.about(one.name) for one in data for found in one.findings)
    scale = _common_scale(data)
    if len(data) == 1 and data[0].parties is None:
        return _simulated(data[0], split, by, scale, _times(data, holdout), findings)
    if split is not None:
        raise ColgameError(
            f"--split {split} deals out one data set, but the parties are given. Leave it out."
        )
    if len(data) == 1:
        data = _by_party_column(data[0])
    return _real(data, by, scale, _times(data, holdout), findings)


def _simulated(
    data: Ratings,
    split: Numbers | None,
    by: str,
    scale: Scale,
    times: Ints | None,
    findings: tuple[Finding, ...],
) -> Parties:
    shares = number_list("--split", "1:1" if split is None else split, separator=":")
    if not 2 <= len(shares) <= MOST_PARTIES or not all(0 < share < np.inf for share in shares):
        raise ColgameError(f"--split: {split!r} is not a ratio of positive sizes. Try 1:1 or 1:4.")
    ratio = ":".join(f"{share:g}" for share in shares)
    dealt = f"The {by} of {data.name} are dealt {ratio} at random in each repeat."
    return Parties(
        names=tuple(f"party {number + 1}" for number in range(len(shares))),
        rows=Rows(data.users, data.items, data.values),
        shape=(len(data.user_ids), len(data.item_ids)),
        scale=scale,
        by=by,
        shares=shares,
        times=times,
        findings=(Finding("dealt-parties", dealt), *findings),
        feedback=data.feedback,
    )


def _real(
    data: Sequence[Ratings],
    by: str,
    scale: Scale,
    times: Ints | None,
    findings: tuple[Finding, ...],
) -> Parties:
    if len(data) > MOST_PARTIES:
        raise ColgameError(f"{len(data):,} parties are too many. Keep at most {MOST_PARTIES}.")
    names = tuple(one.name for one in data)
    if len(set(names)) < len(names):
        names = tuple(f"{name} ({number + 1})" for number, name in enumerate(names))
    users = [(one.users, one.user_ids) for one in data]
    items = [(one.items, one.item_ids) for one in data]
    own, common = (users, items) if by == "users" else (items, users)
    overlap = overlaps(names, common, "item" if by == "users" else "user")
    twins = find_twins(data)
    if twins is not None:
        same = "user and item" if data[0].feedback == "events" else "user, item and value"
        repeated = (
            f"{np.sum(twins != np.arange(len(twins))):,} {data[0].feedback} stand at more than "
            f"one party, with the same {same}. Each is held out at all of them or at "
            f"none. The parties' {by} still count as separate ones."
        )
        overlap.append(Finding("duplicate-users", repeated, "warning"))
    sides = [keep_apart([numbers for numbers, _ in own]), common_numbering(common)]
    (user_codes, user_count), (item_codes, item_count) = sides if by == "users" else sides[::-1]
    return Parties(
        names=names,
        rows=Rows(user_codes, item_codes, np.concatenate([one.values for one in data])),
        shape=(user_count, item_count),
        scale=scale,
        by=by,
        owners=np.repeat(np.arange(len(data), dtype=np.uint8), [len(one) for one in data]),
        times=times,
        twins=twins,
        findings=(*overlap, *findings, *_unequal_scales(names, data, scale)),
        feedback=data[0].feedback,
    )


def _check_feedback(data: Sequence[Ratings], by: str) -> None:
    names = {one.feedback: one.name for one in data}
    if len(names) > 1:
        raise ColgameError(
            f"{names['ratings']} holds ratings, but {names['events']} holds events. Pass "
            "--feedback events to read all as events."
        )
    if "events" in names and by != "users":
        raise ColgameError(
            f"--by {by} needs ratings, and {names['events']} holds events. Parties with events "
            "have their own users and a catalogue in common, so leave --by out."
        )
    for one in data:
        if one.feedback == "events" and (thin := thin_log(one)):
            raise ColgameError(thin.about(one.name).message)


def _by_party_column(data: Ratings) -> list[Ratings]:
    if not 2 <= len(data.party_ids) <= MOST_PARTIES:
        raise ColgameError(
            f"{data.name}: the party column names {len(data.party_ids):,} parties. Choose a "
            f"column with 2 to {MOST_PARTIES} values."
        )
    return [
        replace(data.subset(np.asarray(data.parties) == number), name=name)
        for number, name in enumerate(data.party_ids)
    ]


def _common_scale(data: Sequence[Ratings]) -> Scale:
    if data[0].feedback == "events":
        return Scale(0.0, max(one.scale[1] for one in data))
    for one in data:
        if one.values.min() == one.values.max():
            raise ColgameError(
                f"{one.name}: every rating is {one.values[0]:g}, so there is nothing to predict. "
                "colgame needs rating values, not a log of plays or clicks."
            )
    low, high = min(one.scale[0] for one in data), max(one.scale[1] for one in data)
    return scale_of(np.concatenate([one.values for one in data]), low, high)


def _unequal_scales(names: tuple[str, ...], data: Sequence[Ratings], scale: Scale) -> list[Finding]:
    return [
        Finding(
            "scale-mismatch",
            f"{name} rates from {one.scale[0]:g} to {one.scale[1]:g}, but all parties are "
            f"read on one scale, {scale.low:g} to {scale.high:g}. If the scales differ, convert "
            "one.",
            "warning",
        )
        for name, one in zip(names, data, strict=True)
        if one.feedback == "ratings" and one.scale[1] - one.scale[0] < 0.85 * scale.width
    ]


def _times(data: Sequence[Ratings], holdout: str) -> Ints | None:
    if holdout != "time":
        return None
    for one in data:
        if one.times is None:
            raise ColgameError(
                f"--holdout time: {one.name} has no times. Name their column with --time-column, "
                "or use --holdout random."
            )
    return np.concatenate([one.times for one in data if one.times is not None])
