"""``agree``: check the partner's gains file, and settle the terms with one's own."""

from dataclasses import replace
from pathlib import Path

from colgame.common.errors import ColgameError
from colgame.common.files import PathLike
from colgame.common.flags import flag
from colgame.common.schema import Damage
from colgame.pilot.card import Card
from colgame.pilot.cautions import cautions
from colgame.pilot.envelope import GainsFile, unpacking, unsealed
from colgame.pilot.gains import Answer, Assessment, check_answer
from colgame.pilot.ledger import Promise, check_contact
from colgame.pilot.next_steps import next_steps
from colgame.pilot.packing import packed, unpacked
from colgame.pilot.payment import settled
from colgame.pilot.results import AgreedTerms, Settlement
from colgame.pilot.site import Site
from colgame.pilot.terms import Signatory, TermsFile, terms_for


def agree(site: Site, path: PathLike, partner: Card, out: Path) -> AgreedTerms:
    """Nothing is recorded until ``record`` is called."""
    check_contact(site.ledger, partner)
    theirs, received = _signatory(site, path, partner), site.ledger.received_from(partner.key)
    if not received:
        raise ColgameError(
            f"{flag('site')}: terms need both sites' gains, and this one has no release from "
            f"{partner.name} yet. Run colgame pilot receive on it first."
        )
    ours = Signatory(received[-1].step.recipient, site.kept(received[-1].answer, Assessment).answer)
    own, other = (one.answer.weights.currency for one in (ours, theirs))
    if own and other and own.casefold() != other.casefold():
        raise ColgameError(
            f"{path}: {partner.name} declares its weights in {other}, and you in {own}. One of you "
            f"must repeat pilot receive with amounts in the other's {flag('currency')}."
        )
    terms, solution = terms_for([ours, theirs], site.ledger.protect, site.own_card().scale)
    settlement = _settlement(site, _replaced(site, partner, terms), terms)
    return AgreedTerms(terms, solution, out, settlement, cautions(terms))


def record(site: Site, partner: Card, agreed: AgreedTerms) -> AgreedTerms:
    terms, contact = agreed.terms, site.ledger.contact(partner.key)
    assert contact is not None
    steps = {
        party.address.key: commitment.steps
        for party, commitment in zip(terms.parties, terms.commitments, strict=True)
    }
    payment = terms.payment if terms.due_with_steps else None
    payer = payment and terms.parties[payment.payer].address.key
    promise = Promise(
        terms.hashed(),
        own=steps[site.secret.public_key],
        partner=steps[partner.key],
        terms=site.keep(packed(terms)),
        replaced=_replaced(site, partner, terms),
        steps_before=site.ledger.steps_with(partner.key),
        is_paid=payer == partner.key,
        is_paying=payer == site.secret.public_key,
        is_unpriced=terms.payment is not None and not terms.is_priced,
    )
    site.commit(site.ledger.with_contact(replace(contact, promise=promise)))
    return replace(agreed, next=next_steps(site))


def _replaced(site: Site, partner: Card, terms: TermsFile) -> str | None:
    """The terms before these, also where the command is only repeated."""
    contact = site.ledger.contact(partner.key)
    if not (promise := contact and contact.promise):
        return None
    return promise.replaced if promise.terms_hash == terms.terms_hash else promise.terms


def _settlement(site: Site, replaced: str | None, terms: TermsFile) -> Settlement | None:
    earlier = site.kept(replaced, TermsFile) if replaced else None
    if not (earlier and earlier.payment and earlier.adjustment):
        return None
    amount = settled(earlier.payment, earlier.adjustment, [one.answer for one in terms.parties])
    return None if amount is None else Settlement(earlier, amount)


def _signatory(site: Site, path: PathLike, partner: Card) -> Signatory:
    envelope, content = unsealed(
        path, GainsFile, site.secret, own=site.ledger.addresses, partner=partner
    )
    steps = [one.step for one in site.ledger.sent_to(partner.key)]
    with unpacking(path):
        answer = unpacked(content, Answer)
        check_answer(answer)
        said = answer.number, answer.release, answer.gain.epsilon, answer.gain.share
        if said not in [(one.number, one.content, one.epsilon, one.share) for one in steps]:
            raise Damage('"release"', answer.release, "one that this site sent")
    if answer.number < len(steps):
        raise ColgameError(
            f"{path}: out of date. It answers your step {answer.number}, but you have since sent "
            f"step {len(steps)}. Ask {partner.name} for the gains file of that one."
        )
    return Signatory(envelope.sender, answer)
