"""``agree``: check the partner's gains file, and work out the terms."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from colgame.common.errors import ColgameError
from colgame.common.files import PathLike
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.schema import Damage
from colgame.common.stored import opened
from colgame.pilot.card import Card
from colgame.pilot.envelope import GainsFile, unpacking, unsealed
from colgame.pilot.gains import Answer, Assessment, check_answer
from colgame.pilot.ledger import Promise, check_contact
from colgame.pilot.next_steps import next_steps
from colgame.pilot.packing import packed, unpacked
from colgame.pilot.results import AgreedTerms, Settlement, protection_findings
from colgame.pilot.site import Site
from colgame.pilot.terms import Signatory, TermSheet, terms_for

FILES = "terms.json", "terms.html"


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
    terms, decision = terms_for([ours, theirs], site.ledger.protect, site.own_card().scale)
    settlement = _settlement(site, _replaced(site, partner, terms), terms)
    return AgreedTerms(terms, decision, out, settlement, cautions(terms))


def record(site: Site, partner: Card, agreed: AgreedTerms) -> AgreedTerms:
    terms, contact = agreed.terms, site.ledger.contact(partner.key)
    assert contact is not None
    steps = {
        party.address.key: commitment.steps
        for party, commitment in zip(terms.parties, terms.commitments, strict=True)
    }
    payer = terms.payment and terms.parties[terms.payment.payer].address.key
    promise = Promise(
        terms.hashed(),
        own=steps[site.secret.public_key],
        partner=steps[partner.key],
        terms=site.keep(packed(terms)),
        replaced=_replaced(site, partner, terms),
        steps_before=site.ledger.steps_with(partner.key),
        is_deal=terms.is_deal,
        is_paid=payer == partner.key,
        is_paying=payer == site.secret.public_key,
        is_unpriced=terms.payment is not None and not terms.is_priced,
    )
    site.commit(site.ledger.with_contact(replace(contact, promise=promise)))
    return replace(agreed, next=next_steps(site))


def _replaced(site: Site, partner: Card, terms: TermSheet) -> str | None:
    """The name of the previous terms in the site's folder, or None. A repeat does not count."""
    contact = site.ledger.contact(partner.key)
    if not (promise := contact and contact.promise):
        return None
    return promise.replaced if promise.terms_hash == terms.terms_hash else promise.terms


def _settlement(site: Site, replaced: str | None, terms: TermSheet) -> Settlement | None:
    earlier = site.kept(replaced, TermSheet) if replaced else None
    amount = earlier.settled([one.answer for one in terms.parties]) if earlier else None
    return Settlement(earlier, amount) if earlier and amount is not None else None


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


def set_aside(folder: Path, terms_hash: str) -> tuple[dict[str, bytes], list[Finding]]:
    """Other terms in the folder may have been signed: their files under new names, and a note."""
    try:
        with opened(folder / FILES[0], TermSheet) as earlier:
            stem = f"terms-{earlier.hashed()[:16]}"
    except ColgameError:  # there are none
        return {}, []
    if earlier.hashed() == terms_hash:
        return {}, []
    paths = [folder / name for name in FILES if (folder / name).is_file()]
    files = {stem + path.suffix: path.read_bytes() for path in paths}
    message = f"{folder} held other terms, which are kept there as {' and '.join(files)}."
    return files, [Finding("earlier-terms", message, "warning")]


def cautions(terms: TermSheet) -> tuple[Finding, ...]:
    """The warnings for those who sign. They rest on the terms alone, so both sites get the same."""
    highest = max(one.epsilon or one.sent.epsilon for one in terms.commitments)
    found = *_uncertain(terms), *_undeclared(terms)
    return *found, *protection_findings(terms.protect, highest)


def _uncertain(terms: TermSheet) -> Iterator[Finding]:
    for n, (party, commitment) in enumerate(zip(terms.parties, terms.commitments, strict=True)):
        name, other = terms.names[n], terms.names[1 - n]
        if party.answer.useful is None:
            message = f"the gain of {name} is within noise, so the terms ask nothing of {other}."
            remedy = f"A larger step from {other}, with pilot send, may show a gain."
            yield Finding("within-noise", message, "warning", remedy)
        if commitment.gain and commitment.gain.projected:
            message = (
                f"the gain of {name} is projected from a smaller step, and can be twice too high. "
                "The terms count only on its low end."
            )
            yield Finding("projected", message, "warning")


def _undeclared(terms: TermSheet) -> Iterator[Finding]:
    """Beside a sum of money, a default weight is next to nothing."""

    def finding(code: str, message: str, name: str, *keywords: str) -> Finding:
        remedy = (
            f"To declare it, {name} repeats its last pilot receive with "
            f"{' and '.join(map(flag, keywords))}, and mails the new gains file; then both run "
            "pilot agree again."
        )
        return Finding(code, f"{name} has not said {message}", "warning", remedy)

    has_money = terms.currency or any(one.answer.weights.accuracy_weight for one in terms.parties)
    for n, (party, commitment) in enumerate(zip(terms.parties, terms.commitments, strict=True)):
        name, weights = party.address.name, party.answer.weights
        if terms.payment and terms.payment.payer == n and not terms.is_priced:
            message = "what a gain is worth to it, so these terms name no sum."
            yield finding("unpriced", message, name, "value_per_percent", "currency")
        elif has_money and weights.accuracy_weight is None and party.answer.useful:
            message = "what a gain is worth to it, so its gain counts as next to nothing."
            yield finding("default-value", message, name, "value_per_percent", "currency")
        if has_money and weights.privacy_weight is None and commitment.epsilon:
            message = "what sharing costs it, so that cost counts as next to nothing."
            yield finding("default-weight", message, name, "privacy_weight")
