"""What one site tells the other for the terms: an offer that its user typed, or else its gains."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, stored_kind, write_atomically
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.schema import Damage
from colgame.pilot.card import Card, Currency, Epsilon, currencies_of
from colgame.pilot.envelope import (
    Address,
    GainsFile,
    OfferFile,
    address_of,
    sealed_text,
    unpacking,
    unsealed,
)
from colgame.pilot.gains import Amount, Answer, Assessment, DeclaredWeights, check_answer
from colgame.pilot.ledger import Instalment, Ledger, check_contact
from colgame.pilot.likeness import check_fit
from colgame.pilot.packing import packed, unpacked
from colgame.pilot.site import Site
from colgame.privacy.budget import TOLERANCE
from colgame.privacy.dates import Day

LONGEST_PURPOSE, MOST_DAYS = 500, 3650
Side = Literal["pay", "ask"]
Purpose = Annotated[
    str, Meta(pattern=rf"^[^\x00-\x1f\x7f]{{1,{LONGEST_PURPOSE}}}\Z", description="a line of text")
]
_Number = Annotated[int, Meta(ge=0, le=MOST_DAYS, description=f"from 0 to {MOST_DAYS}")]


@dataclass(frozen=True)
class Clauses:
    """The conditions of a deal, each None if it was not given. ``until`` ends the data's period."""

    purpose: Purpose | None = None
    until: Day | None = None
    months: _Number | None = None
    delete_days: _Number | None = None
    due_days: _Number | None = None


@dataclass(frozen=True)
class Offer:
    """All of it is typed, or comes from the ledger. None of it comes from the data.

    Attributes:
        amount: The most that its author pays for the other's release, or the least that it asks
            for its own.
        total: That release.
        sent: With ``received``, the totals that had crossed when it was made.
        spent: The epsilon that its author had spent towards the other, with all its cards.
        sent_until: The last day that its author's releases cover.
        in_one_step: Whether they would come from sums for others, which cannot be divided.
    """

    side: Side
    amount: Amount
    currency: Currency | None
    total: Instalment
    sent: Instalment | None
    received: Instalment | None
    spent: Epsilon
    has_shared_gains: bool
    clauses: Clauses
    sent_until: Day | None
    in_one_step: bool


@dataclass(frozen=True)
class Statement:
    """A party, with either its gains or its offer. One of a higher ``serial`` replaces it."""

    address: Address
    answer: Answer | None = None
    offer: Offer | None = None
    serial: int = 0

    @property
    def weights(self) -> DeclaredWeights:
        currency = self.offer.currency if self.offer else None
        return self.answer.weights if self.answer else DeclaredWeights(currency=currency)

    @property
    def names_money(self) -> bool:
        return self.offer is not None or self.weights.accuracy_weight is not None

    @property
    def has_shared_gains(self) -> bool:
        return self.offer is None or self.offer.has_shared_gains


def make_offer(
    site: Site,
    partner: Card,
    out: Path,
    side: Side,
    amount: float,
    *,
    epsilon: float | None,
    currency: str | None,
    clauses: Clauses,
) -> Offer:
    """Without an ``epsilon`` it is for what has been delivered, and with one for all users."""
    ledger, own = site.ledger, site.own_card()
    check_contact(ledger, partner)
    check_fit(own, partner)
    (sent, received), used = ledger.delivered(partner.key), ledger.towards(partner.key).epsilon
    seller, delivered = (partner, received) if side == "pay" else (own, sent)
    total = delivered if epsilon is None else Instalment(epsilon, 1.0)
    if total is None:
        raise ColgameError(
            f"{flag('epsilon')} is missing. No release of {seller.name} has crossed yet, so say "
            "which total the offer is for."
        )
    least = delivered.epsilon if delivered else round(seller.epsilon + 0.01, 3)
    most = max(least, partner.max_epsilon if side == "pay" else ledger.reach(partner.key))
    if not least <= total.epsilon <= most:
        raise ColgameError(
            f"{flag('epsilon')}: {total.epsilon:g} is out of range. {seller.name} can end on a "
            f"total from {least:g} to {most:g}."
        )
    if clauses.until and (own.scale or total == delivered):
        raise ColgameError(
            f"{flag('until')} is for a release of events that is still to be sent. Leave it out, "
            f"or give a larger total with {flag('epsilon')}."
        )
    if side == "ask":
        check_affordable(ledger, partner, total.epsilon, clauses.until)
    days = [one.step.until for one in ledger.sent_to(partner.key) if one.step.until]
    offer = Offer(
        *(side, amount, dealing_in(currency, site, partner), total, sent, received, used),
        has_shared_gains=any(one.written for one in ledger.received_from(partner.key)),
        clauses=clauses,
        sent_until=max(days, default=None),
        in_one_step=bool(ledger.reusable(partner.key, total.epsilon)),
    )
    statement = Statement(address_of(own), offer=offer)
    tell(site, site.ledger_with(partner), statement, address_of(partner), out)
    return offer


def open_period(offer: Offer, own: Card, partner: Card) -> list[Finding]:
    """A warning for an offer on dated steps that are still to come, if it names no last day."""
    seller, delivered = (partner, offer.received) if offer.side == "pay" else (own, offer.sent)
    if offer.clauses.until or offer.total == delivered or not seller.aggregates.dates:
        return []
    message = "unless one of you names a last day, further steps hold data as old as a trial's."
    remedy = f"For recent data, make the offer again with {flag('until', 'DATE')}."
    return [Finding("open-period", message, "warning", remedy)]


def check_affordable(ledger: Ledger, partner: Card, epsilon: float, until: Day | None) -> None:
    if ledger.after(partner.key, epsilon, until).epsilon > ledger.max_epsilon + TOLERANCE:
        totals = sorted({ledger.reach(partner.key, fresh=True), *ledger.free_totals(partner.key)})
        raise ColgameError(
            f"{flag('epsilon')}: a total of {epsilon:g} towards {partner.name} needs new noise, "
            f"past this site's cap. It can end on {' or '.join(f'{one:g}' for one in totals)}."
        )


def dealing_in(currency: str | None, site: Site, partner: Card) -> str | None:
    """The currency that was typed, or else the one on the cards."""
    named = currencies_of(site.own_card(), partner)
    if currency is None and len(named) < 2:
        return next(iter(named.values()), None)
    if named and (currency or "").casefold() not in named:
        raise ColgameError(
            f"{flag('currency')}: the cards name {' and '.join(named.values())}. Give amounts in "
            "the currency that you and your partner both use, and name it."
        )
    return currency


def tell(site: Site, ledger: Ledger, statement: Statement, partner: Address, out: Path) -> None:
    """Commit ``ledger`` with the statement, and then write it. A repeat keeps its serial."""
    contact = ledger.contact(partner.key)
    assert contact is not None
    before = site.kept(contact.told, Statement) if contact.told else None
    statement = replace(statement, serial=before.serial if before else 0)
    if statement != before:
        statement = replace(statement, serial=statement.serial + 1)
        promise = contact.promise and replace(contact.promise, is_outdated=True)
        contact = replace(contact, promise=promise, told=site.keep(packed(statement)))
    site.commit(ledger.with_contact(contact))
    kind = OfferFile if statement.offer else GainsFile
    envelope = kind(format=kind.newest_format, sender=statement.address, recipient=partner)
    write_atomically(out, sealed_text(envelope, packed(statement), site.secret))


def told(site: Site, partner: Card) -> Statement | None:
    """This site's newest. A ledger of format 1 keeps gains with the step that they answer."""
    if (contact := site.ledger.contact(partner.key)) and contact.told:
        return site.kept(contact.told, Statement)
    for one in site.ledger.received_from(partner.key)[::-1]:
        if one.written and one.answer:
            return Statement(one.step.recipient, site.kept(one.answer, Assessment).answer)
    return None


def heard(site: Site, path: PathLike, partner: Card) -> Statement:
    """The partner's, from its file."""
    kind = GainsFile if stored_kind(path) == GainsFile.kind else OfferFile
    envelope, content = unsealed(
        path, kind, site.secret, own=site.ledger.addresses, partner=partner
    )
    with unpacking(path):
        if envelope.is_signed:
            found = unpacked(content, Statement)
        else:
            found = Statement(envelope.sender, unpacked(content, Answer))
        if found.address != envelope.sender or (found.offer is None) == (found.answer is None):
            raise Damage("the content", found.address.name, "its sender's offer or gains")
        if answer := found.answer:
            check_answer(answer)
            steps = (one.step for one in site.ledger.sent_to(partner.key))
            said = answer.number, answer.release, answer.gain.epsilon, answer.gain.share
            if said not in [(one.number, one.content, one.epsilon, one.share) for one in steps]:
                raise Damage('"release"', answer.release, "one that this site sent")
    return found
