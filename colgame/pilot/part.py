"""One step of a release as it is stored, and all steps from a partner as one ``Release``."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from colgame.common.schema import Damage
from colgame.curves.guarantee import level_of
from colgame.data.scale import Scale
from colgame.data.trial import Catalogue, Rows
from colgame.pilot.card import Card, Epsilon, Ordinal, read_card, require_distinct
from colgame.pilot.ledger import Incoming, Share
from colgame.pilot.packing import Digest, as_array, as_bytes
from colgame.pilot.site import Site
from colgame.privacy.aggregates import Deviation, ItemIds
from colgame.privacy.budget import Cost, spent
from colgame.privacy.co_occurrence import (
    MOST_SHARED_ITEMS,
    RECENT_HALF_LIFE,
    SPAN_WEIGHTS,
    CoOccurrences,
)
from colgame.privacy.dates import Dates
from colgame.privacy.randomized_response import RandomizedResponse
from colgame.privacy.release import Release, SharedRatings

# Sums are stored in eighths of the noise multiplier, which deflate to about a byte each.
_FINENESS = 8


@dataclass(frozen=True)
class StoredSums:
    multiplier: Deviation
    counts: bytes = field(repr=False)
    items: bytes = field(repr=False)
    pairs: bytes = field(repr=False)
    dates: Dates | None = None
    recent: bytes = field(default=b"", repr=False)


@dataclass(frozen=True)
class Draw:
    """Sums with noise of their own, and the items that their numbers stand for."""

    item_ids: ItemIds = field(repr=False)
    sums: StoredSums | None


@dataclass(frozen=True)
class StoredResponses:
    """Rows in the order of pseudonym and item. ``epsilon`` is that of their values alone."""

    epsilon: Epsilon
    users: bytes = field(repr=False)
    items: bytes = field(repr=False)
    values: bytes = field(repr=False)


@dataclass(frozen=True)
class StepContent:
    """Everything inside the envelope of one step.

    Attributes:
        follows: The hash of the step before it.
        epsilon: The total towards the recipient, with this step.
        item_ids: What the numbers of its items stand for.
        reused: Further sums, which were drawn for other partners.
    """

    number: Ordinal
    follows: Digest | None
    epsilon: Epsilon
    share: Share
    item_ids: ItemIds = field(repr=False)
    sums: StoredSums | None = None
    responses: StoredResponses | None = None
    reused: list[Draw] = field(default_factory=list, repr=False)

    @property
    def draws(self) -> list[Draw]:
        return [*self.reused, Draw(self.item_ids, self.sums)]


@dataclass(frozen=True, eq=False)
class Received:
    """All steps from one partner, and that partner's card."""

    card: Card
    parts: list[StepContent]

    @property
    def last(self) -> StepContent:
        return self.parts[-1]

    @property
    def draws(self) -> list[Draw]:
        return by_precision(draw for part in self.parts for draw in part.draws)

    @property
    def overhead(self) -> float:
        """The part of the total epsilon that went on something other than this release."""
        responses = self.last.responses
        return self.last.epsilon - responses.epsilon if responses else self.card.epsilon

    def level(self, epsilon: float) -> float:
        """The mechanism's level at a total ``epsilon``, which includes the overhead."""
        cost = self.card.mechanism.cost
        return cost(epsilon, spent([cost(self.overhead, spent([]), Cost())]), Cost()).level

    def strength(self, epsilon: float) -> float:
        """How much the same rows would tell at this total, as a multiple of what they do."""
        asked, sent = (
            self.card.mechanism.information(self.level(total), self.card.values)
            for total in (epsilon, self.last.epsilon)
        )
        return asked / sent

    def release(
        self, numbers: dict[str, int], catalogue: Catalogue, first_user: int
    ) -> Release[Any]:
        """In the receiver's numbering of items, with the partner's users from ``first_user`` on."""
        mechanism = self.card.mechanism
        # Earlier ratings may be of other data, on another scale; the last step replaces them.
        parts = [self.last] if self.card.scale else self.draws
        payloads = [payload_of(part, numbers, catalogue, first_user) for part in parts]
        guarantee = mechanism.guarantee(self.level(self.last.epsilon), catalogue.scale)
        return Release(mechanism.merged(payloads), catalogue, guarantee)


def received_by(site: Site) -> list[Received]:
    """From each partner that has sent something."""
    return [
        Received(read_card(site.card_path(steps[-1].step.sender.card)), parts_of(site, steps))
        for contact in site.ledger.contacts
        if (steps := [one for one in site.ledger.received_from(contact.key) if not one.is_deleted])
    ]


def parts_of(site: Site, steps: list[Incoming]) -> list[StepContent]:
    return [site.kept(one.step.content, StepContent) for one in steps if not one.is_deleted]


def by_precision(draws: Iterable[Draw]) -> list[Draw]:
    """The most precise last, since its items are those of the merged sums."""
    return sorted(draws, key=lambda one: -one.sums.multiplier if one.sums else 0)


def latest_dates(draws: Iterable[Draw]) -> Dates | None:
    dated = (one.sums.dates for one in draws if one.sums and one.sums.dates)
    return max(dated, key=lambda dates: dates.cut, default=None)


def with_payload(
    part: StepContent, payload: CoOccurrences | SharedRatings, cost: Cost, dates: Dates | None
) -> StepContent:
    if isinstance(payload, SharedRatings):
        rows = payload.rows
        users, items = as_bytes(rows.users, "<i4"), as_bytes(rows.items, "<i4")
        stored = StoredResponses(cost.response, users, items, as_bytes(rows.values, "<f4"))
        return replace(part, responses=stored)
    unit, items = float(_FINENESS / payload.multiplier), as_bytes(payload.items, "<i4")
    counts, pairs, recent = (
        b"" if one is None else as_bytes(np.rint(one * unit).clip(-1e9, 1e9), "<i4")
        for one in (payload.counts, payload.pairs, payload.recent)
    )
    return replace(part, sums=StoredSums(payload.multiplier, counts, items, pairs, dates, recent))


def payload_of(
    part: StepContent | Draw, numbers: dict[str, int], catalogue: Catalogue, first_user: int = 0
) -> CoOccurrences | SharedRatings:
    """The reverse of ``with_payload``. ``numbers`` has one for each item that the part names.

    Recent sales fade by the time from their cut to that of ``catalogue``.
    """
    places = np.array([numbers[one] for one in part.item_ids], np.int32)
    if isinstance(part, StepContent) and catalogue.feedback == "ratings":
        rows, epsilon = responses_of(part, catalogue.scale)
        rows = Rows(rows.users + np.int32(first_user), places[rows.items], rows.values)
        return SharedRatings(
            rows, RandomizedResponse().distortion(level_of(epsilon), catalogue.scale)
        )
    sums, counts = sums_of(part), np.zeros(catalogue.item_count, np.float32)
    counts[places], recent = sums.counts, None
    if sums.recent is not None and part.sums and (dates := part.sums.dates):
        now = catalogue.calendar or dates.calendar
        halvings = np.clip((now.cut - dates.calendar.cut) / now.span / RECENT_HALF_LIFE, 0, 20)
        recent = np.zeros((len(sums.recent), len(counts)), np.float32)
        recent[:, places] = sums.recent * 0.5**halvings
    return replace(sums, counts=counts, items=places[sums.items], recent=recent)


def sums_of(part: StepContent | Draw) -> CoOccurrences:
    if (stored := part.sums) is None:
        raise Damage('"sums"', None, "there, between sites that protect whole users")
    items = _numbers(stored.items, "items", len(part.item_ids))
    if len(items) > MOST_SHARED_ITEMS or len(np.unique(items)) < len(items):
        raise Damage('"items"', items, f"at most {MOST_SHARED_ITEMS:,} distinct ones")
    require_distinct(part.item_ids, '"item_ids"')
    size, spans = len(part.item_ids), len(SPAN_WEIGHTS)
    lengths = {"counts": size, "pairs": len(items) * (len(items) - 1) // 2}
    lengths["recent"] = spans * size * bool(stored.dates)
    counts, pairs, recent = (
        as_array(getattr(stored, name), "<i4", name, length).astype(np.float32)
        * np.float32(stored.multiplier / _FINENESS)
        for name, length in lengths.items()
    )
    sales = recent.reshape(spans, size) if stored.dates else None
    return CoOccurrences(counts, items, pairs, stored.multiplier, sales)


def responses_of(part: StepContent, scale: Scale) -> tuple[Rows, float]:
    """The rows, and the epsilon of their values."""
    if (stored := part.responses) is None:
        raise Damage('"responses"', None, "there, between sites that share ratings")
    require_distinct(part.item_ids, '"item_ids"')
    values = as_array(stored.values, "<f4", "values")
    users = _numbers(stored.users, "users", len(values), len(values))
    items = _numbers(stored.items, "items", len(part.item_ids), len(values))
    slack = 1e-4 * scale.width
    if len(stray := values[~((values >= scale.low - slack) & (values <= scale.high + slack))]):
        raise Damage("a rating", float(stray[0]), f"from {scale.low:g} to {scale.high:g}")
    if (np.diff(users.astype(np.int64) * len(part.item_ids) + items) <= 0).any():
        raise Damage("the order of the rows", "broken", "by user and item, each pair once")
    return Rows(users, items, values), stored.epsilon


def _numbers(data: bytes, place: str, limit: int, length: int | None = None) -> NDArray[np.int32]:
    numbers = as_array(data, "<i4", place, length)
    if len(stray := numbers[(numbers < 0) | (numbers >= limit)]):
        raise Damage(f'one of "{place}"', int(stray[0]), f"from 0 to {limit - 1}")
    return numbers
