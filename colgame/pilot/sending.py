"""``send``: the next step of a release, or an earlier one again.

A step comes from the same mechanism as in a simulation, with ``SystemNoise`` for its noise.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from colgame.common.errors import ColgameError
from colgame.common.files import write_atomically
from colgame.common.findings import Finding, is_undermined
from colgame.common.flags import flag
from colgame.data.trial import Rows
from colgame.pilot.card import Card, currencies_of, read_card
from colgame.pilot.envelope import ReleaseFile, address_of, sealed_text
from colgame.pilot.keys import Secret, fingerprint
from colgame.pilot.ledger import Ledger, Outgoing, Step, check_contact, now
from colgame.pilot.likeness import agreement_with, check_fit, mismatches, unmatched
from colgame.pilot.next_steps import next_steps
from colgame.pilot.packing import packed
from colgame.pilot.part import StepContent, payload_of, responses_of, sums_of, with_payload
from colgame.pilot.results import SentStep, protection_findings
from colgame.pilot.site import Site
from colgame.pilot.site_data import SiteData, data_of, positions_in, split_of
from colgame.privacy.aggregates import NAMING_DELTA, nameable, threshold, weighted_tallies
from colgame.privacy.budget import TOLERANCE, Cost, spent
from colgame.privacy.system_noise import SystemNoise

_LEAST_STEP = 0.01
_NAMING_SHARE = 0.2  # of a step's precision, where it must find out which items it may name
_FEW_ROWS = 0.5
_FEW_USERS = 3


@dataclass(frozen=True, eq=False)
class _Draft:
    """A step whose noise has not been drawn yet.

    Attributes:
        part: Without its payload. Its items are those that are public already, if any.
        earlier: The step that it builds on, if any.
        names_items: Whether part of its cost goes on finding items that may be named.
    """

    data: SiteData
    training: Rows
    own: Card
    partner: Card
    part: StepContent
    cost: Cost
    earlier: StepContent | None
    names_items: bool


def send(
    site: Site, partner: Card, out: Path, *, epsilon: float, share: float, dry_run: bool, yes: bool
) -> SentStep:
    check_contact(site.ledger, partner)
    earlier = site.ledger.sent_to(partner.key)
    same = next((s for s in earlier if (s.step.epsilon, s.step.share) == (epsilon, share)), None)
    if same:
        return _result(site, same, out, _if_outdated(site, same), is_new=False, dry_run=dry_run)
    draft = _draft(site, partner, epsilon, share)
    _check_cap(site.ledger, partner, epsilon, cost := draft.cost)
    # A new card costs as much as the last one, and must fit under the cap as well.
    with_new_card = [*site.ledger.costs(), *[cost] * (not dry_run), site.ledger.editions[-1].cost]
    can_open_again = spent(with_new_card).epsilon <= site.ledger.max_epsilon
    findings = _findings(site, draft, can_open_again=can_open_again)
    if is_undermined(findings) and not (yes or dry_run):
        serious = " ".join(one.text for one in findings if one.severity == "serious")
        raise ColgameError(
            f"Nothing was spent, since {serious} To send all the same, add {flag('yes', True)}."
        )
    addresses = address_of(draft.own), address_of(partner)
    step = Step(draft.part.number, *addresses, epsilon, share, "", str(out.absolute()), now())
    entry = Outgoing(step, draft.own.edition, cost, format=ReleaseFile.newest_format)
    if not dry_run:
        part = _drawn(draft, site.secret)
        entry = replace(entry, step=replace(step, content=site.keep(packed(part))))
        ledger = site.ledger_with(partner)
        site.commit(replace(ledger, sent=[*ledger.sent, entry]))
    return _result(site, entry, out, findings, is_new=True, dry_run=dry_run)


def _draft(site: Site, partner: Card, epsilon: float, share: float) -> _Draft:
    own, data, ledger = site.own_card(), data_of(site), site.ledger
    check_fit(own, partner)
    steps = series = ledger.sent_to(partner.key)
    if own.scale:  # a response can be relaxed only on the very rows that it was drawn from
        series = [one for one in steps if one.edition == own.edition]
        if series:
            partner = read_card(site.card_path(series[0].step.recipient.card))
    before = spent(ledger.costs(partner.key))
    _check_progress(partner.name, before.epsilon, series if own.scale else [], epsilon, share)
    last = series[-1].cost if series else Cost(series=f"{partner.key} {own.edition}")
    cost = own.mechanism.cost(epsilon, before, last)
    earlier = site.kept(series[-1].step.content, StepContent) if series else None
    ids = [] if own.scale else _public_items(own, partner, earlier)
    if cost.precision > before.precision:  # far less noise makes other items worth sharing
        earlier = None
    names_items = not (own.scale or earlier or own.catalogue or partner.catalogue)
    return _Draft(
        data=data,
        training=split_of(data, site.secret).training,
        own=own,
        partner=partner,
        part=StepContent(
            len(steps) + 1, steps[-1].step.content if steps else None, epsilon, share, ids
        ),
        cost=replace(cost, delta=NAMING_DELTA * names_items),
        earlier=earlier,
        names_items=names_items,
    )


def _drawn(draft: _Draft, secret: Secret) -> StepContent:
    noise, data, cost, ids = SystemNoise(), draft.data, draft.cost, draft.part.item_ids
    if draft.names_items:
        rows = data.renumbered(draft.training, data.shareable)
        named = nameable(rows, data.shareable, noise, precision=_NAMING_SHARE * cost.precision)
        ids, cost = sorted({*ids, *named}), Cost((1 - _NAMING_SHARE) * cost.precision)
    if draft.own.scale:
        ids, rows = _batch(draft, secret)
    else:
        rows = data.renumbered(draft.training, ids)
    mechanism, catalogue = draft.own.mechanism, draft.own.numbering(len(data.user_ids), len(ids))
    if draft.earlier:
        earlier = payload_of(draft.earlier, {one: n for n, one in enumerate(ids)}, catalogue)
        release = mechanism.further(earlier, rows, catalogue, cost.level, noise)
    else:
        release = mechanism.release(rows, catalogue, cost.level, noise)
    return with_payload(replace(draft.part, item_ids=ids), release.payload, cost)


def _public_items(own: Card, partner: Card, earlier: StepContent | None) -> list[str]:
    """From the cards and the earlier step alone, so that listing them tells nothing new."""
    declared = [set(card.catalogue) for card in (own, partner) if card.catalogue is not None]
    known = set.intersection(*declared) if declared else {*own.items, *partner.items}
    return sorted(known.union(earlier.item_ids if earlier else ()))


def _batch(draft: _Draft, secret: Secret) -> tuple[list[str], Rows]:
    """The true rows under their pseudonyms, and the IDs of their items.

    Users line up in a secret random order, and a user's place in it is the pseudonym. So the rows
    of an earlier step for the same card come first.
    """
    data, wanted = draft.data, draft.partner.catalogue
    ids = data.shareable if wanted is None else sorted({*wanted} & {*data.shareable})
    rows = data.renumbered(draft.training, ids)
    purpose = f"line for {draft.partner.key} {draft.own.edition}"
    tickets = secret.draws(purpose, data.user_ids)[rows.users]
    places = np.unique(tickets, return_inverse=True)[1]
    chosen = np.flatnonzero(places < np.ceil(draft.part.share * (places.max(initial=-1) + 1)))
    chosen = chosen[np.lexsort((rows.items[chosen], places[chosen]))]
    used, items = np.unique(rows.items[chosen], return_inverse=True)
    batch = Rows(places[chosen].astype(np.int32), items.astype(np.int32), rows.values[chosen])
    return [ids[number] for number in used], batch


def _check_progress(
    name: str, before: float, batches: list[Outgoing], epsilon: float, share: float
) -> None:
    if batches and share < batches[-1].step.share:
        raise ColgameError(
            f"{flag('share')}: {name} has {batches[-1].step.share:g} of your users already, and "
            f"{share:g} is less. The share is a total: give at least that."
        )
    if epsilon < before + (-TOLERANCE if batches else _LEAST_STEP):
        raise ColgameError(
            f"{flag('epsilon')}: {before:.3g} has been spent towards {name} already, your card "
            f"included, and {epsilon:g} adds nothing. The epsilon is a total: give a larger one."
        )


def _check_cap(ledger: Ledger, partner: Card, epsilon: float, cost: Cost) -> None:
    after, reach = spent([*ledger.costs(), cost]).epsilon, ledger.reach(partner.key)
    if after > ledger.max_epsilon + TOLERANCE:
        is_left = reach >= spent(ledger.costs(partner.key)).epsilon + _LEAST_STEP
        raise ColgameError(
            f"{flag('epsilon')}: {epsilon:g} towards {partner.name} would bring what this site has "
            f"spent on its people to {after:.3g}, past its cap of {ledger.max_epsilon:g}. Nothing "
            f"was sent. {f'Give at most {reach:g}.' if is_left else 'Nothing is left to spend.'}"
        )


def _findings(site: Site, draft: _Draft, *, can_open_again: bool) -> list[Finding]:
    own, partner, ids = draft.own, draft.partner, draft.data.shareable
    # The partner sees whether a release comes, so no rare purchase may decide that. Nor can it
    # work out a borderline, since the training rows are a secret sample.
    rows = draft.data.renumbered(draft.training, ids)
    rows = rows.take(np.bincount(rows.items)[rows.items] > _FEW_USERS)
    found = agreement_with(rows, ids, own.scale.as_scale() if own.scale else None, partner)
    findings = mismatches(found, own.name, partner.name)
    by_cards = unmatched(own.items, partner.items, partner.name)
    findings += by_cards or unmatched(ids, partner.items, partner.name, "warning")
    if len(currencies_of(own, partner)) > 1:
        message = f"{partner.name} deals in {partner.currency}, and you in {own.currency}."
        findings.append(Finding("currencies", message, "serious", "Settle on one for your offers."))
    if site.ledger.contacts and not site.ledger.contact(partner.key):
        message = f"{partner.name} is new to this site, with the key {fingerprint(partner.key)}."
        findings.append(Finding("new-contact", message, "warning", "Compare it by phone."))
    if not own.scale:
        return findings + _naming_findings(draft, can_open_again=can_open_again)
    if not len(_batch(draft, site.secret)[1]):
        raise ColgameError(
            f"{flag('partner')}: none of your training ratings is of an item that "
            f"{draft.partner.name} lists. Check both catalogues."
        )
    if draft.part.number > 1 and not draft.earlier:
        message = (
            f"the data has changed, so this step cannot build on the earlier ones. It takes their "
            f"place at {draft.partner.name}, with only the epsilon that they left: "
            f"{draft.cost.response:.3g}."
        )
        findings.append(Finding("earlier-data", message, "warning"))
    return findings


def _naming_findings(draft: _Draft, *, can_open_again: bool) -> list[Finding]:
    """For the sender's own eyes, before anything is drawn: whether enough items will be named."""
    if not draft.names_items:
        return []
    ids = draft.data.shareable
    rows = draft.data.renumbered(draft.training, ids)
    least = threshold((_NAMING_SHARE * draft.cost.precision) ** -0.5)
    named = weighted_tallies(rows, len(ids), None).counts > least
    named |= positions_in(draft.part.item_ids, ids) >= 0
    remedy = f"Open the site again with {flag('catalogue', 'FILE')}, a list of public items"
    if named.sum() < 2:
        message = "hardly an item has users enough to be named, so the release would be empty."
        return [Finding("no-items", message, "serious", f"{remedy}, or give a larger epsilon.")]
    if (covered := float(named[rows.items].mean())) >= _FEW_ROWS:
        return []
    message = (
        f"neither card has a public catalogue, and only about {named.sum():,} items, with "
        f"{covered:.0%} of your events, have users enough to be named."
    )
    return [Finding("few-items", message, "warning", f"{remedy}." * can_open_again)]


def _if_outdated(site: Site, entry: Outgoing) -> list[Finding]:
    if entry.edition == len(site.ledger.editions):
        return []
    if not site.has_kept(entry.step.content):
        raise ColgameError(
            f"{flag('epsilon')}: that step held ratings of earlier data, and was erased with it. "
            f"It was written to {entry.step.out}. A release of the new data needs a larger epsilon."
        )
    message = (
        "this step was drawn before the site was opened on changed data, and is only written again."
    )
    remedy = f"A release of the new data needs a larger {flag('epsilon')}."
    return [Finding("earlier-data", message, "warning", remedy)]


def _result(
    site: Site, entry: Outgoing, out: Path, findings: list[Finding], *, is_new: bool, dry_run: bool
) -> SentStep:
    """Write the file of an ``entry`` that the ledger holds already, unless it is a dry run."""
    own, step, sizes = site.own_card(), entry.step, {}
    if not dry_run:
        content = site.kept_bytes(step.content)
        envelope = ReleaseFile(format=entry.format, sender=step.sender, recipient=step.recipient)
        text = sealed_text(envelope, content, site.secret)
        write_atomically(out, text)
        sent = [replace(one, written=True) if one == entry else one for one in site.ledger.sent]
        site.commit(replace(site.ledger, sent=sent))
        sizes = {"bytes": len(text), **_sizes(site.kept(step.content, StepContent), own)}
    total = spent([*site.ledger.costs(), *[entry.cost] * (is_new and dry_run)])
    return SentStep(
        step=step,
        cost=entry.cost,
        own=own,
        out=None if dry_run else out,
        is_new=is_new,
        total=total,
        sizes=sizes,
        findings=(*findings, *protection_findings(own.protect, step.epsilon)),
        next=() if dry_run else next_steps(site),
    )


def _sizes(part: StepContent, own: Card) -> dict[str, int]:
    if own.scale is None:
        return {"items": len(part.item_ids), "shared_items": len(sums_of(part).items)}
    rows, _ = responses_of(part, own.scale.as_scale())
    return {"items": len(part.item_ids), "users": int(rows.users[-1]) + 1, "ratings": len(rows)}
