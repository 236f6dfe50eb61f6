"""``agree``: check the partner's offer or gains, and work out the terms."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from colgame.common.errors import ColgameError
from colgame.common.files import PathLike
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.pilot.card import Card
from colgame.pilot.ledger import Promise, check_contact
from colgame.pilot.next_steps import next_steps
from colgame.pilot.packing import digest_of, packed
from colgame.pilot.results import AgreedTerms, Spending, protection_findings
from colgame.pilot.site import Site
from colgame.pilot.statements import Statement, check_affordable, heard, told
from colgame.pilot.terms import TermSheet, read_term_sheet, terms_for

FILES = "terms.json", "terms.html"


def agree(site: Site, path: PathLike, partner: Card, out: Path) -> AgreedTerms:
    """Nothing is recorded until ``record`` is called."""
    check_contact(site.ledger, partner)
    if (ours := told(site, partner)) is None:
        raise ColgameError(
            f"{flag('site')}: terms need an offer from each side, and this site has made "
            f"{partner.name} none. Each of you runs colgame pilot offer, with {flag('pay')} or "
            f"{flag('ask')}, and mails the file. Or each repeats pilot receive with "
            f"{flag('share_gains', True)}, whose figures can give away a customer."
        )
    theirs, earlier = heard(site, path, partner), _earlier(site, partner)
    own, other = (one.weights.currency for one in (ours, theirs))
    if own and other and own.casefold() != other.casefold():
        raise ColgameError(
            f"{path}: {partner.name} gives its amounts in {other}, and you in {own}. One of you "
            f"must give them again in the other's {flag('currency')}."
        )
    terms, decision = terms_for([ours, theirs], site.ledger.protect, site.own_card().scale)
    notes, ledger, own_part = [], site.ledger, terms.commitments[terms.parties.index(ours)]
    after = ledger.total
    if own_part.steps and own_part.epsilon:
        check_affordable(ledger, partner, own_part.epsilon, own_part.until)
        after = ledger.after(partner.key, own_part.epsilon, own_part.until)
    if not earlier or earlier.terms_hash != terms.terms_hash:
        _check_current(site, path, terms, theirs, earlier)
        if earlier and earlier.is_deal:
            message = (
                f"these terms replace the earlier ones, {earlier.terms_hash[:16]}, only if both "
                "sign. Until then those hold, and settle as their own page says."
            )
            notes.append(Finding("earlier-terms", message, "warning"))
    return AgreedTerms(terms, decision, out, (*notes, *cautions(terms)), Spending.of(ledger, after))


def record(site: Site, partner: Card, agreed: AgreedTerms) -> AgreedTerms:
    terms, contact = agreed.terms, site.ledger.contact(partner.key)
    assert contact is not None
    keys = [party.address.key for party in terms.parties]
    theirs, before = keys.index(partner.key), contact.promise
    promise = Promise(
        terms.terms_hash,
        own=terms.commitments[1 - theirs].steps,
        partner=terms.commitments[theirs].steps,
        terms=site.keep(packed(terms)),
        replaced=before.terms if before else None,
        steps_before=site.ledger.steps_with(partner.key),
        is_declined=not terms.is_deal and (before is None or before.is_declined),
        is_paid=terms.payment is not None and terms.payment.payer == theirs,
        is_paying=terms.payment is not None and terms.payment.payer != theirs,
        is_unpriced=terms.is_unpriced,
        unsigned=str((agreed.out / FILES[0]).absolute()) if terms.can_be_signed else None,
        until=terms.clauses.until if terms.clauses else None,
    )
    if before and before.terms_hash == terms.terms_hash:
        promise = replace(before, unsigned=before.unsigned and promise.unsigned, is_outdated=False)
    site.commit(site.ledger.with_contact(replace(contact, promise=promise)))
    return replace(agreed, next=next_steps(site))


def _earlier(site: Site, partner: Card) -> TermSheet | None:
    promise = site.ledger.promise(partner.key)
    return site.kept(promise.terms, TermSheet) if promise and promise.terms else None


def _check_current(
    site: Site, path: PathLike, terms: TermSheet, theirs: Statement, earlier: TermSheet | None
) -> None:
    """Refuse a file that a newer one has replaced, and terms that miscount the steps."""

    def age(one: Statement) -> tuple[int, int]:
        return one.serial, one.answer.number if one.answer else 0

    name, key = theirs.address.name, theirs.address.key
    for seen in earlier.parties if earlier else ():
        if seen.address.key == key and seen != theirs and age(theirs) <= age(seen):
            raise ColgameError(
                f"{path}: out of date. Your last terms rest on a newer file from {name}. Pass that "
                "one, or ask them to write theirs again."
            )
    place, (sent, received) = terms.parties.index(theirs), site.ledger.delivered(key)
    if terms.commitments[place].epsilon and terms.commitments[place].sent != received:
        raise ColgameError(
            f"{path}: the terms would count other steps from {name} than you have received. "
            "Receive their newest release first, or ask for their newest offer."
        )
    if terms.commitments[1 - place].sent != sent:
        raise ColgameError(
            f"{path}: out of date. The terms would leave out the last step that you sent. When "
            f"{name} has received it, each of you makes its offer, or shares its gains, again."
        )


def set_aside(folder: Path, terms_hash: str) -> tuple[dict[str, bytes], list[Finding]]:
    """Other terms in the folder may have been signed: their files under new names, and a note."""
    paths = [folder / name for name in FILES if (folder / name).is_file()]
    try:
        earlier = read_term_sheet(folder / FILES[0]).terms_hash
    except ColgameError:  # there are none, or somebody changed them
        earlier = digest_of(b"".join(path.read_bytes() for path in paths))
    if earlier == terms_hash or not paths:
        return {}, []
    files = {f"terms-{earlier[:16]}{path.suffix}": path.read_bytes() for path in paths}
    message = f"{folder} held other terms, which are kept there as {' and '.join(files)}."
    return files, [Finding("earlier-terms", message, "warning")]


def cautions(terms: TermSheet) -> tuple[Finding, ...]:
    """The warnings for those who sign. They rest on the terms alone, so both sites get the same."""
    totals = (one.epsilon or (one.sent.epsilon if one.sent else 0) for one in terms.commitments)
    return *_uncertain(terms), *_undeclared(terms), *protection_findings(terms.protect, max(totals))


def _uncertain(terms: TermSheet) -> Iterator[Finding]:
    for party, name, other in zip(terms.parties, terms.names, terms.names[::-1], strict=True):
        if party.answer and party.answer.useful is None:
            message = f"the gain of {name} is within noise, so the terms ask nothing of {other}."
            remedy = f"A larger step from {other}, with pilot send, may show a gain."
            yield Finding("within-noise", message, "warning", remedy)


def _undeclared(terms: TermSheet) -> Iterator[Finding]:
    """Beside a sum of money, a default weight is next to nothing."""

    def finding(code: str, message: str, name: str, *keywords: str) -> Finding:
        remedy = (
            f"To declare it, {name} repeats its last pilot receive with "
            f"{' and '.join(map(flag, keywords))}, still sharing its gains, and mails the new "
            "file; then both run pilot agree again."
        )
        return Finding(code, f"{name} has not said {message}", "warning", remedy)

    has_money = terms.currency or any(one.names_money for one in terms.parties)
    for n, (party, commitment) in enumerate(zip(terms.parties, terms.commitments, strict=True)):
        if party.answer is None:
            continue
        name, weights = party.address.name, party.weights
        if terms.payment and terms.payment.payer == n and terms.is_unpriced:
            message = "what a gain is worth to it, so these terms name no sum."
            yield finding("unpriced", message, name, "value_per_percent", "currency")
        elif has_money and weights.accuracy_weight is None and party.answer.useful:
            message = "what a gain is worth to it, so its gain counts as next to nothing."
            yield finding("default-value", message, name, "value_per_percent", "currency")
        if has_money and weights.privacy_weight is None and commitment.epsilon:
            message = "what sharing costs it, so that cost counts as next to nothing."
            yield finding("default-weight", message, name, "privacy_weight")
