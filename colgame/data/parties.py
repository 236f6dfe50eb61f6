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
from colgame.common.flags import flag
from colgame.common.options import Numbers, number_list
from colgame.common.streams import stream
from colgame.data.checks.fit import check_fit
from colgame.data.checks.values import thin_log
from colgame.data.dataset import Dataset, History
from colgame.data.forward import as_of, by_arrival, calendar_at
from colgame.data.holdout import RANDOM, Holdout
from colgame.data.matching import (
    MOST_PARTIES,
    by_party_column,
    common_numbering,
    distinct_names,
    keep_apart,
    overlaps,
    sides_of,
)
from colgame.data.scale import CommonScale, Scale, scale_of
from colgame.data.split import basket_lots, forward_lots, hold_out, with_validation
from colgame.data.trial import Catalogue, Rows, Trial

SIDES = ("users", "items")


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

    @property
    def holdout(self) -> Holdout: ...

    def fingerprint(self) -> str:
        """A hash of all that ``trial`` depends on, apart from its arguments."""

    def trial(self, seed: int, repeat: int) -> Trial: ...


@dataclass(frozen=True, eq=False)
class Parties(Noted):
    """All parties' ratings in one numbering.

    Real parties have fixed ``owners``. Simulated ones have ``shares`` of the users or items,
    which are dealt anew in each repeat. ``baskets`` are set only for a holdout by them,
    ``history`` for one by time where weights differ, and ``twins`` only where parties hold some of
    the same ratings.
    """

    names: tuple[str, ...]
    rows: Rows
    shape: tuple[int, int]
    scale: Scale
    by: str
    owners: NDArray[np.uint8] | None = None
    shares: tuple[float, ...] = ()
    holdout: Holdout = RANDOM
    baskets: Ints | None = None
    history: History | None = None
    twins: Ints | None = None
    findings: tuple[Finding, ...] = ()
    feedback: str = "ratings"

    @property
    def size(self) -> tuple[int, int, int]:
        return len(self.rows), *self.shape

    def fingerprint(self) -> str:
        layout = (self.shape, self.scale, self.by, self.shares, self.feedback, self.holdout.windows)
        digest = hashlib.sha256(repr(layout).encode())
        history = vars(self.history).values() if self.history else ()
        for column in (*vars(self.rows).values(), self.owners, self.baskets, self.twins, *history):
            digest.update(b"-" if column is None else np.ascontiguousarray(column).data)
        return digest.hexdigest()

    def trial(self, seed: int, repeat: int) -> Trial:
        rows, rng, lots = self.rows, stream(seed, repeat, "holdout"), None
        catalogue = Catalogue(*self.shape, self.scale, self.by, self.feedback)
        if windows := self.holdout.windows:
            window = windows[repeat % len(windows)]
            rows, catalogue = self._known_at(window.cut, catalogue)
            lots = with_validation(forward_lots(rows, window), rows, catalogue, rng)
        elif self.baskets is not None:
            lots = basket_lots(rows.users, self.baskets, rng.random(self.shape[0]))
        if self.twins is not None:  # a row shares the fate of its twin
            lots = (rng.random(len(rows)) if lots is None else lots)[self.twins]
        owners = self.owners
        if owners is None:
            owners = self._deal(rows, catalogue, stream(seed, repeat, "deal"))
        trial = hold_out(
            rows, owners, lots, names=self.names, catalogue=catalogue, seed=seed, repeat=repeat
        )
        return replace(trial, one_shop=self.owners is None)

    def _known_at(self, cut: int, catalogue: Catalogue) -> tuple[Rows, Catalogue]:
        """In a numbering, and with weights, that owe nothing to what came later."""
        rows = as_of(self.rows, cut, self.history)
        users, user_count = by_arrival(rows.users, rows.dates, cut)
        items, item_count = by_arrival(rows.items, rows.dates, cut)
        return replace(rows, users=users, items=items), replace(
            catalogue,
            user_count=user_count + 1,
            item_count=item_count + 1,
            calendar=calendar_at(rows, cut),
            unknown_item=item_count,
        )

    def _deal(
        self, rows: Rows, catalogue: Catalogue, rng: np.random.Generator
    ) -> NDArray[np.uint8]:
        side = SIDES.index(self.by)
        places = (rng.permutation(catalogue.shape[side]) + 0.5) / catalogue.shape[side]
        edges = np.cumsum(self.shares) / sum(self.shares)
        holders = np.searchsorted(edges, places).astype(np.uint8)
        return holders[(rows.users, rows.items)[side]]


def form_parties(
    data: Sequence[Dataset],
    *,
    split: Numbers | None = None,
    by: str = "users",
    holdout: Holdout = RANDOM,
) -> Parties:
    """Several data sets, or one with a party column, are real parties; else one is dealt out.

    ``by`` names what each party has to itself. The other side is what they have in common.
    """
    if by not in SIDES:
        raise unknown_choice(flag("by"), by, SIDES)
    check_feedback(data, by)
    _refuse_thin_logs(data)
    findings = tuple(found.about(one.name) for one in data for found in one.findings)
    scale = _common_scale(data)
    if len(data) == 1 and data[0].parties is None:
        return _held_out_by(holdout, data, _simulated(data[0], split, by, scale, findings))
    if split is not None:
        raise ColgameError(
            f"{flag('split', split)} deals out one data set, but the parties are given. Leave it "
            "out."
        )
    if len(data) == 1:
        data = by_party_column(data[0])
    return _held_out_by(holdout, data, _real(data, by, scale, findings))


def _simulated(
    data: Dataset, split: Numbers | None, by: str, scale: Scale, findings: tuple[Finding, ...]
) -> Parties:
    shares = number_list(flag("split"), "1:1" if split is None else split, separator=":")
    if not 2 <= len(shares) <= MOST_PARTIES or not all(0 < share < np.inf for share in shares):
        raise ColgameError(
            f"{flag('split')}: {split!r} is not a ratio of positive sizes. Try 1:1 or 1:4."
        )
    if data.party_ids and len(data.party_ids) != len(shares):
        raise ColgameError(
            f"{flag('names')}: {len(data.party_ids)} were given for {len(shares)} parties. Give "
            "one for each."
        )
    ratio = ":".join(f"{share:g}" for share in shares)
    dealt = f"The {by} of {data.name} are dealt {ratio} at random in each repeat."
    return Parties(
        names=data.party_ids or unnamed(len(shares)),
        rows=Rows(data.users, data.items, data.values),
        shape=(len(data.user_ids), len(data.item_ids)),
        scale=scale,
        by=by,
        shares=shares,
        findings=(Finding("dealt-parties", dealt), *findings),
        feedback=data.feedback,
    )


def unnamed(count: int) -> tuple[str, ...]:
    return tuple(f"party {number + 1}" for number in range(count))


def _real(data: Sequence[Dataset], by: str, scale: Scale, findings: tuple[Finding, ...]) -> Parties:
    if len(data) > MOST_PARTIES:
        raise ColgameError(f"{len(data):,} parties are too many. Keep at most {MOST_PARTIES}.")
    names, (own, common) = distinct_names(data), sides_of(data, by)
    overlap = overlaps(names, common, "item" if by == "users" else "user")
    fit = check_fit(names, data, by)
    sides = [keep_apart([numbers for numbers, _ in own]), common_numbering(common)]
    (user_codes, user_count), (item_codes, item_count) = sides if by == "users" else sides[::-1]
    return Parties(
        names=names,
        rows=Rows(user_codes, item_codes, np.concatenate([one.values for one in data])),
        shape=(user_count, item_count),
        scale=scale,
        by=by,
        owners=np.repeat(np.arange(len(data), dtype=np.uint8), [len(one) for one in data]),
        twins=fit.twins,
        findings=(*overlap, *findings, *fit.findings),
        feedback=data[0].feedback,
    )


def check_feedback(data: Sequence[Dataset], by: str) -> None:
    names = {one.feedback: one.name for one in data}
    if len(names) > 1:
        raise ColgameError(
            f"{names['ratings']} holds ratings, but {names['events']} holds events. Pass "
            f"{flag('feedback', 'events')} to read all as events."
        )
    if "events" in names and by != "users":
        raise ColgameError(
            f"{flag('by', by)} needs ratings, and {names['events']} holds events. Parties with "
            f"events have their own users and a catalogue in common, so leave {flag('by')} out."
        )


def _refuse_thin_logs(data: Sequence[Dataset]) -> None:
    for one in data:
        if one.feedback == "events" and (thin := thin_log(one)):
            raise ColgameError(thin.about(one.name).text)


def _common_scale(data: Sequence[Dataset]) -> Scale:
    if data[0].feedback == "events":
        return Scale(0.0, max(one.scale[1] for one in data))
    for one in data:
        if one.values.min() == one.values.max():
            raise ColgameError(
                f"{one.name}: every rating is {one.values[0]:g}, so there is nothing to predict. "
                "colgame needs rating values, not a log of plays or clicks."
            )
    low, high = min(one.scale[0] for one in data), max(one.scale[1] for one in data)
    scale = scale_of(np.concatenate([one.values for one in data]), low, high)
    own = tuple(one.own_scale for one in data if one.own_scale)
    return CommonScale(low, high, scale.steps, parties=own) if len(own) == len(data) > 1 else scale


def _held_out_by(holdout: Holdout, data: Sequence[Dataset], parties: Parties) -> Parties:
    """``parties``, which hold the rows of ``data`` in order, with what the holdout needs."""
    parties = replace(parties, holdout=holdout, findings=(*parties.findings, *holdout.findings))
    if holdout.kind == "baskets":
        each = (one.times if one.baskets is None else one.baskets for one in data)
        return replace(parties, baskets=np.concatenate([one for one in each if one is not None]))
    if holdout.kind == "random":
        return parties
    times = np.concatenate([one.times for one in data if one.times is not None])
    events, history = [one.events() for one in data], None
    if parties.twins is not None:  # a row trains only once all its copies lie before the cut
        latest = times.copy()
        np.maximum.at(latest, parties.twins, times)
        times = latest[parties.twins]
    if parties.feedback == "events" and any(np.ptp(one.values) for one in events):
        firsts = np.cumsum([0, *map(len, data)])
        history = History(
            np.concatenate([one.rows + first for one, first in zip(events, firsts, strict=False)]),
            np.concatenate([one.times for one in events]),
            np.concatenate([one.values for one in events]),
        )
    return replace(parties, rows=replace(parties.rows, times=times), history=history)
