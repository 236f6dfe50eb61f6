"""The ledger: all that a site has sent, received and agreed. It only ever grows."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Annotated, ClassVar, Self

from msgspec import Meta

from colgame.common.errors import ColgameError
from colgame.common.flags import flag
from colgame.common.stored import StoredFile
from colgame.pilot.card import Card, Epsilon, Ordinal, Protection, SiteName
from colgame.pilot.envelope import Address
from colgame.pilot.keys import PublicKey, fingerprint
from colgame.pilot.names import look_alike
from colgame.pilot.packing import Digest
from colgame.privacy.budget import TOLERANCE, Cost, Spent, precision_at, spent
from colgame.privacy.dates import Day

LEAST_STEP = 0.01  # of epsilon
Share = Annotated[float, Meta(gt=0, le=1, description="a share above 0, up to 1")]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class Edition:
    """The data as it was opened or refreshed. A ``Digest`` here names a file in the folder.

    Attributes:
        cost: Of its card. A refresh keeps the card before it, and costs nothing.
        reading: How the data was read.
        lists: Those that were made so far, with what their customers bought since.
    """

    address: Address
    rows: Digest
    card: Digest
    cost: Cost
    out: str
    time: str
    reading: Digest | None = None
    lists: Digest | None = None


@dataclass(frozen=True)
class Instalment:
    """The totals that one step reaches."""

    epsilon: Epsilon
    share: Share

    def covers(self, other: Self) -> bool:
        return self.epsilon >= other.epsilon and self.share >= other.share


@dataclass(frozen=True)
class Step:
    """One release, sent or received.

    Attributes:
        epsilon: The total towards its recipient, with the sender's cards and earlier steps.
        out: The release's file.
        until: The last day that it covers, if it is dated.
    """

    number: Ordinal
    sender: Address
    recipient: Address
    epsilon: Epsilon
    share: Share
    content: Digest
    out: str
    time: str
    until: Day | None = None

    @property
    def total(self) -> Instalment:
        return Instalment(self.epsilon, self.share)


@dataclass(frozen=True)
class Outgoing:
    """A step that this site has sent.

    Attributes:
        edition: Its place in the ledger's, from 1.
        cost: Of the noise that was drawn for it.
        format: That of its file, so that writing it again gives the same bytes.
        reused: The contents of steps for other partners, whose sums it holds as well.
    """

    step: Step
    edition: Ordinal
    cost: Cost
    written: bool = False
    format: int = 1
    reused: list[Digest] = field(default_factory=list)


@dataclass(frozen=True)
class Incoming:
    """``answer`` is None if nothing could be measured. ``written``: its gains were shared."""

    step: Step
    answer: Digest | None
    written: bool = False
    is_deleted: bool = False


@dataclass(frozen=True)
class Promise:
    """The steps that agreed terms ask of both sites.

    Attributes:
        terms: The hash of their copy in the site's folder.
        replaced: That of the previous terms, or None.
        steps_before: How many had been sent and received when they were made.
        is_declined: Whether neither these terms nor any before them made a deal.
        is_paid: Whether the partner pays something after each of this site's steps.
        is_paying: Whether this site does after each of the partner's.
        is_unpriced: Whether they ask for a payment, but name no sum.
        is_outdated: Whether this site has since made another offer, or shared other gains.
        unsigned: Their file, until this site signs it.
        until: The last day that the steps are to cover, if the terms name one.
    """

    terms_hash: Digest
    own: list[Instalment]
    partner: list[Instalment]
    terms: Digest | None = None
    replaced: Digest | None = None
    steps_before: int | None = None
    is_declined: bool = False
    is_paid: bool = False
    is_paying: bool = False
    is_unpriced: bool = False
    is_outdated: bool = False
    unsigned: str | None = None
    until: Day | None = None


@dataclass(frozen=True)
class Contact:
    """A partner, whose name has been tied to its key since the first file that crossed.

    Attributes:
        told: The newest offer or gains that this site wrote for it.
    """

    name: SiteName
    key: PublicKey
    edition: Ordinal
    card: Digest
    promise: Promise | None = None
    told: Digest | None = None


@dataclass(frozen=True, kw_only=True)
class Ledger(StoredFile):
    kind: ClassVar[str] = "pilot-ledger"
    newest_format: ClassVar[int] = 2
    remedy: ClassVar[str] = (
        "Restore the newest copy of the ledger: without it, nothing more can be sent."
    )

    name: SiteName
    protect: Protection
    max_epsilon: Epsilon
    editions: list[Edition]
    contacts: list[Contact]
    sent: list[Outgoing]
    received: list[Incoming]

    @property
    def addresses(self) -> list[Address]:
        return [edition.address for edition in self.editions]

    @property
    def cards(self) -> list[Edition]:
        return [one for one in self.editions if one.cost.precision]

    def sent_to(self, key: str) -> list[Outgoing]:
        return [one for one in self.sent if one.step.recipient.key == key]

    def received_from(self, key: str) -> list[Incoming]:
        return [one for one in self.received if one.step.sender.key == key]

    def holds_release_of(self, key: str) -> bool:
        return any(not one.is_deleted for one in self.received_from(key))

    def steps_with(self, key: str) -> int:
        return len(self.sent_to(key)) + len(self.received_from(key))

    def delivered(self, key: str) -> tuple[Instalment | None, Instalment | None]:
        """The totals that were sent to this partner, and received from it."""
        sent, received = self.sent_to(key), self.received_from(key)
        return sent[-1].step.total if sent else None, received[-1].step.total if received else None

    def due(self, key: str) -> tuple[list[Instalment], list[Instalment]]:
        """The steps that the newest terms still ask of this site, and of this partner."""
        if not (promise := self.promise(key)):
            return [], []
        sent, received = self.delivered(key)
        return _beyond(sent, promise.own), _beyond(received, promise.partner)

    def promise(self, key: str) -> Promise | None:
        return contact.promise if (contact := self.contact(key)) else None

    def contact(self, key: str) -> Contact | None:
        return next((one for one in self.contacts if one.key == key), None)

    def with_contact(self, contact: Contact) -> Self:
        others = [contact if one.key == contact.key else one for one in self.contacts]
        return replace(self, contacts=others if contact in others else [*others, contact])

    def costs(self, towards: str | None = None) -> list[Cost]:
        """All, or those towards one partner's key. A card is public, so it counts for everyone."""
        steps = self.sent if towards is None else self._held_by(towards)
        return [one.cost for one in self.editions] + [one.cost for one in steps]

    @property
    def total(self) -> Spent:
        return spent(self.costs())

    def reusable(self, key: str, epsilon: float, until: Day | None = None) -> list[Outgoing]:
        """The sums for other partners that this one can get too, within a total ``epsilon``.

        They go whole or not at all. More noise on them would not lower their epsilon, since the
        choice of their items tells of the counts as they were drawn.
        """
        held, found = self._held_by(key), list[Outgoing]()
        for one in self.sent:
            if one.cost.precision and one not in held and until in (None, one.step.until):
                found += [one] * (self.towards(key, [*found, one]).epsilon <= epsilon + TOLERANCE)
        return found

    def towards(self, key: str, more: Iterable[Outgoing] = ()) -> Spent:
        return spent([*self.costs(key), *(one.cost for one in more)])

    def free_totals(self, key: str) -> list[float]:
        """The totals towards this partner that need no new noise."""
        steps = self.reusable(key, self.max_epsilon)
        totals = (self.towards(key, steps[: n + 1]).epsilon for n in range(len(steps)))
        return [min(self.max_epsilon, math.ceil(100 * one - 1e-4) / 100) for one in totals]

    def after(self, key: str, epsilon: float, until: Day | None = None) -> Spent:
        """What will have been spent in all, once the total towards this partner is ``epsilon``."""
        before = self.towards(key, self.reusable(key, epsilon, until))
        if epsilon < before.epsilon + LEAST_STEP:
            return self.total
        if self.protect == "value":
            return spent([*self.costs(), Cost(response=epsilon - before.epsilon)])
        return spent([*self.costs(), Cost(precision_at(epsilon) - before.precision)])

    def reach(self, key: str, *, fresh: bool = False) -> float:
        """The largest total towards this partner that the cap leaves, rounded down."""
        total = self.total
        towards = self.towards(key, [] if fresh else self.reusable(key, self.max_epsilon))
        if self.protect == "value":
            most = towards.epsilon + self.max_epsilon - total.epsilon
        else:
            left = max(0.0, precision_at(self.max_epsilon) - total.precision)
            most = replace(towards, precision=towards.precision + left).epsilon
        return math.floor(100 * most + TOLERANCE) / 100

    def _held_by(self, key: str) -> list[Outgoing]:
        held = {name for one in self.sent_to(key) for name in (one.step.content, *one.reused)}
        return [one for one in self.sent if one.step.content in held]


def _beyond(done: Instalment | None, steps: list[Instalment]) -> list[Instalment]:
    return [one for one in steps if not (done and done.covers(one))]


def check_contact(ledger: Ledger, partner: Card) -> None:
    if partner.key == ledger.editions[-1].address.key:
        raise ColgameError(f"{flag('partner')}: that is this site's own card. Pass your partner's.")
    pinned = ledger.contact(partner.key)
    if pinned and pinned.name == partner.name:
        return
    if not partner.name.isprintable():  # such as a mark that turns the letters round
        raise ColgameError(f"{flag('partner')}: the name {partner.name!a} has hidden characters.")
    for known in ledger.contacts:
        if known is pinned or look_alike(known.name, partner.name):
            raise ColgameError(
                f"{flag('partner')}: the key has changed. This site knows {known.name} by the key "
                f"{fingerprint(known.key)}, but the card is of {partner.name!a} with "
                f"{fingerprint(partner.key)}. Someone may be posing as your partner: ask by phone. "
                "A partner that lost its site opens one under a new name, and counts as another."
            )
    if look_alike(partner.name, ledger.name):
        raise ColgameError(
            f"{flag('partner')}: that card is also of a site named like {ledger.name}. One of you "
            f"must open a site under another {flag('name')}."
        )
