"""``send``: the next step of a release, or an earlier one again.

A step comes from the same mechanism as in a simulation, with ``SystemNoise`` for its noise. Sums
that were drawn for another partner go first, since they cost nothing more.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from colgame.common.errors import ColgameError
from colgame.common.files import write_atomically
from colgame.common.findings import Finding, Severity, is_undermined
from colgame.common.flags import flag
from colgame.data.dataset import DAY
from colgame.data.forward import Window
from colgame.data.split import split_at
from colgame.data.trial import Rows
from colgame.pilot.card import Card, read_card
from colgame.pilot.envelope import ReleaseFile, address_of, sealed_text
from colgame.pilot.keys import Secret, fingerprint
from colgame.pilot.ledger import LEAST_STEP, Instalment, Ledger, Outgoing, Step, check_contact, now
from colgame.pilot.likeness import (
    agreement_with,
    check_fit,
    mismatches,
    unlike_currencies,
    unmatched,
)
from colgame.pilot.next_steps import next_steps
from colgame.pilot.packing import packed
from colgame.pilot.part import (
    Draw,
    StepContent,
    by_precision,
    latest_dates,
    payload_of,
    responses_of,
    sums_of,
    with_payload,
)
from colgame.pilot.results import SentStep, protection_findings
from colgame.pilot.site import Site
from colgame.pilot.site_data import SiteData, data_of, positions_in, split_of
from colgame.privacy.aggregates import NAMING_DELTA, nameable, threshold, weighted_tallies
from colgame.privacy.budget import TOLERANCE, Cost, precision_at, spent
from colgame.privacy.dates import Dates, Day, cut_after
from colgame.privacy.system_noise import SystemNoise

_NAMING_SHARE = 0.2  # of a step's precision, where it must find out which items it may name
_FEW_ROWS = 0.5
_FEW_USERS = 3
_LEAST_COVERED, _LEAST_BEFORE_CUT = 0.7, 0.1  # shares of the site's rows
_USUAL_SPAN, _WEEK = 30, 7  # days


@dataclass(frozen=True)
class Order:
    """What the user asked of a step."""

    epsilon: float
    share: float
    until: Day | None
    fresh: bool


@dataclass(frozen=True, eq=False)
class _Draft:
    """A step whose noise has not been drawn yet.

    Attributes:
        part: Without its own payload. Its items are those that are public already, if any.
        cost: Nothing, where the ``reused`` steps make up the total.
        earlier: What it builds on, if anything.
        names_items: Whether part of its cost goes on finding items that may be named.
    """

    data: SiteData
    training: Rows
    own: Card
    partner: Card
    part: StepContent
    dates: Dates | None
    cost: Cost
    reused: list[Outgoing]
    earlier: StepContent | Draw | None
    names_items: bool

    @property
    def is_free(self) -> bool:
        return self.cost == Cost()


def send(
    site: Site, partner: Card, out: Path, order: Order, *, dry_run: bool, yes: bool
) -> SentStep:
    check_contact(site.ledger, partner)
    epsilon, share = order.epsilon, order.share
    for same in site.ledger.sent_to(partner.key):
        if same.step.total == Instalment(epsilon, share) and order.until in (None, same.step.until):
            return _result(site, same, out, _if_outdated(site, same), is_new=False, dry_run=dry_run)
    if (promise := site.ledger.promise(partner.key)) and site.ledger.due(partner.key)[0]:
        order = replace(order, until=order.until or promise.until)
    draft = _draft(site, partner, order)
    _check_cap(site.ledger, partner, order, cost := draft.cost)
    # A new card costs as much as the last one, and must fit under the cap as well.
    with_new_card = [*site.ledger.costs(), *[cost] * (not dry_run), site.ledger.cards[-1].cost]
    can_open_again = spent(with_new_card).epsilon <= site.ledger.max_epsilon
    findings = _findings(site, draft, order, can_open_again=can_open_again)
    findings += [] if order.fresh else _on_reuse(site.ledger, draft)
    if is_undermined(findings) and not (yes or dry_run):
        serious = " ".join(one.text for one in findings if one.severity == "serious")
        raise ColgameError(
            f"Nothing was spent, since {serious} To send all the same, add {flag('yes', True)}."
        )
    days = [one.step.until for one in draft.reused]
    days += [] if draft.is_free or not draft.dates else [draft.dates.until]
    addresses, place = (address_of(draft.own), address_of(partner)), str(out.absolute())
    until = max(filter(None, days), default=None)
    step = Step(draft.part.number, *addresses, epsilon, share, "", place, now(), until)
    reused = [one.step.content for one in draft.reused]
    edition = len(site.ledger.editions)
    entry = Outgoing(step, edition, cost, format=ReleaseFile.newest_format, reused=reused)
    if not dry_run:
        part = _drawn(draft, site.secret)
        entry = replace(entry, step=replace(step, content=site.keep(packed(part))))
        ledger = site.ledger_with(partner)
        site.commit(replace(ledger, sent=[*ledger.sent, entry]))
    return _result(site, entry, out, findings, is_new=True, dry_run=dry_run)


def _draft(site: Site, partner: Card, order: Order) -> _Draft:
    own, data, ledger, key = site.own_card(), data_of(site), site.ledger, partner.key
    check_fit(own, partner)
    steps = series = ledger.sent_to(key)
    epsilon, share, edition = order.epsilon, order.share, len(ledger.editions)
    if own.scale:  # a response can be relaxed only on the very rows that it was drawn from
        series = [one for one in steps if one.edition == edition]
        if series:
            partner = read_card(site.card_path(series[0].step.recipient.card))
    batches = series if own.scale else []
    _check_progress(partner.name, ledger.towards(key).epsilon, batches, epsilon, share)
    reused = [] if order.fresh else ledger.reusable(key, epsilon, order.until)
    before = ledger.towards(key, reused)
    last = series[-1].cost if series else Cost(series=f"{key} {edition}")
    is_free = bool(reused) and epsilon < before.epsilon + LEAST_STEP
    cost = Cost() if is_free else own.mechanism.cost(epsilon, before, last)
    draws = [site.kept(one.step.content, StepContent).draws[-1] for one in reused]
    parts = [site.kept(one.step.content, StepContent) for one in series[-1:]]
    known = parts if own.scale else by_precision([*(d for p in parts for d in p.draws), *draws])
    earlier = known[-1] if known else None
    ids = [] if own.scale else _public_items(own, partner, earlier)
    if cost.precision > before.precision:  # far less noise makes other items worth sharing
        earlier = None
    names_items = not (own.scale or earlier or own.catalogue or partner.catalogue)
    if dates := _dates(own, partner, data, order.until):
        cut = dates.calendar.cut
        training = split_at(data.rows, Window(cut, cut), data.history).training
    else:
        training = split_of(data, site.secret).training
    follows = steps[-1].step.content if steps else None
    return _Draft(
        data=data,
        training=training,
        own=own,
        partner=partner,
        part=StepContent(len(steps) + 1, follows, epsilon, share, ids, reused=draws),
        dates=dates,
        cost=replace(cost, delta=NAMING_DELTA * names_items),
        reused=reused,
        earlier=earlier,
        names_items=names_items,
    )


def _dates(own: Card, partner: Card, data: SiteData, until: Day | None) -> Dates | None:
    """Those that were typed, or else the receiver's. Only the cards say whether a log is dated."""
    ours, theirs = own.aggregates.dates, partner.aggregates.dates
    if until is None:
        return ours and (theirs or ours)
    if data.rows.times is None:
        raise ColgameError(
            f"{flag('until')}: this site has no dated events. Leave it out, or first refresh the "
            "site on a log with dates."
        )
    return Dates(cut_after(until), stated.span if (stated := theirs or ours) else _USUAL_SPAN)


def _drawn(draft: _Draft, secret: Secret) -> StepContent:
    if draft.is_free:
        *others, last = draft.part.reused
        return replace(draft.part, item_ids=last.item_ids, sums=last.sums, reused=others)
    noise, data, cost, ids = SystemNoise(), draft.data, draft.cost, draft.part.item_ids
    if draft.names_items:
        rows = data.renumbered(draft.training, data.shareable)
        named = nameable(rows, data.shareable, noise, precision=_NAMING_SHARE * cost.precision)
        ids, cost = sorted({*ids, *named}), Cost((1 - _NAMING_SHARE) * cost.precision)
    if draft.own.scale:
        ids, rows = _batch(draft, secret)
    else:
        rows = data.renumbered(draft.training, ids)
    mechanism, calendar = draft.own.mechanism, draft.dates.calendar if draft.dates else None
    catalogue = draft.own.numbering(len(data.user_ids), len(ids), calendar)
    if draft.earlier:
        earlier = payload_of(draft.earlier, {one: n for n, one in enumerate(ids)}, catalogue)
        release = mechanism.further(earlier, rows, catalogue, cost.level, noise)
    else:
        release = mechanism.release(rows, catalogue, cost.level, noise)
    return with_payload(replace(draft.part, item_ids=ids), release.payload, cost, draft.dates)


def _public_items(own: Card, partner: Card, earlier: StepContent | Draw | None) -> list[str]:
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
    purpose = f"line for {draft.cost.series}"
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
    if epsilon < before + (-TOLERANCE if batches else LEAST_STEP):
        raise ColgameError(
            f"{flag('epsilon')}: {before:.3g} has been spent towards {name} already, your card "
            f"included, and {epsilon:g} adds nothing. The epsilon is a total: give a larger one."
        )


def _check_cap(ledger: Ledger, partner: Card, order: Order, cost: Cost) -> None:
    after, key = max(order.epsilon, spent([*ledger.costs(), cost]).epsilon), partner.key
    if after <= ledger.max_epsilon + TOLERANCE:
        return
    reach = ledger.reach(key, fresh=True)
    is_left = reach >= ledger.towards(key).epsilon + LEAST_STEP
    remedy = f"Give at most {reach:g}." if is_left else "Nothing is left for new noise."
    raise ColgameError(
        f"{flag('epsilon')}: {order.epsilon:g} towards {partner.name} would bring what this site "
        f"has spent on its people to {after:.3g}, past its cap of {ledger.max_epsilon:g}. Nothing "
        f"was sent. {remedy} {_for_free(ledger, key)}".rstrip()
    )


def _for_free(ledger: Ledger, key: str) -> str:
    totals = " or ".join(flag("epsilon", one) for one in ledger.free_totals(key))
    return totals and f"Give just {totals} to send sums that were drawn for others, at no cost."


def _on_reuse(ledger: Ledger, draft: _Draft) -> list[Finding]:
    """Where sums for others go unused, or do not fit this partner's items or dates."""
    partner, draws = draft.partner, draft.part.reused
    if not draws:
        remedy = _for_free(ledger, partner.key)
        message = "this step draws new noise, which spends again."
        return [Finding("new-noise", message, "warning", remedy)] * bool(remedy)
    more = precision_at(draft.part.epsilon) - ledger.towards(partner.key).precision
    after = spent([*ledger.costs(), Cost(more)]).epsilon
    remedy = (
        f"A release of its own, with {flag('fresh', True)}, would bring what you have spent to "
        f"epsilon {after:.3g}, of a cap of {ledger.max_epsilon:g}."
    )
    wanted, ids = _public_items(draft.own, partner, None), by_precision(draws)[-1].item_ids
    rows = draft.data.renumbered(draft.data.rows, wanted)
    is_covered, faults = (positions_in(ids, wanted) >= 0)[rows.items], []
    if is_covered.sum() < _LEAST_COVERED * len(rows):
        faults.append(f"cover only {is_covered.mean():.0%} of your events on its items")
    dates, theirs = latest_dates(draws), draft.dates
    if theirs and not (dates and abs(dates.cut - theirs.cut) <= theirs.span):
        faults.append(f"do not stop near {theirs.until}, after which it would test them")
    message = f"the sums for {partner.name} were drawn for others, and {' and '.join(faults)}."
    severity: Severity = "serious" if unmatched(wanted, ids, "") else "warning"
    return [Finding("reused-sums", message, severity, remedy)] * bool(faults)


def _findings(site: Site, draft: _Draft, order: Order, *, can_open_again: bool) -> list[Finding]:
    own, partner, ids = draft.own, draft.partner, draft.data.shareable
    # The partner sees whether a release comes, so no rare purchase may decide that. Nor can it
    # work out a borderline, since the sample is secret.
    sample = split_of(draft.data, site.secret).training
    rows = draft.data.renumbered(sample, ids)
    rows = rows.take(np.bincount(rows.items)[rows.items] > _FEW_USERS)
    found = agreement_with(rows, ids, own.scale.as_scale() if own.scale else None, partner)
    findings = mismatches(found, own.name, partner.name)
    by_cards = unmatched(own.items, partner.items, partner.name)
    findings += by_cards or unmatched(ids, partner.items, partner.name, "warning")
    findings += unlike_currencies(own, partner, "serious")
    if site.ledger.contacts and not site.ledger.contact(partner.key):
        message = f"{partner.name} is new to this site, with the key {fingerprint(partner.key)}."
        findings.append(Finding("new-contact", message, "warning", "Compare it by phone."))
    if not own.scale:
        findings += [] if draft.is_free else _on_dates(draft, sample, is_typed=bool(order.until))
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


def _on_dates(draft: _Draft, sample: Rows, *, is_typed: bool) -> list[Finding]:
    dates, theirs = draft.dates, draft.partner.aggregates.dates
    if dates and np.mean(sample.dates < dates.calendar.cut) < _LEAST_BEFORE_CUT:
        message = f"the release stops on {dates.until}, and nearly all of your log is later."
        return [Finding("before-log", message, "serious", f"Name a day with {flag('until')}.")]
    if dates and is_typed:
        is_recent = sample.dates // DAY >= dates.cut - max(dates.span // 2, _WEEK)
        if len(np.unique(sample.users[is_recent])) <= _FEW_USERS:
            message = f"the release is to stop on {dates.until}, long after your log does."
            remedy = f"Run pilot refresh on newer data first, or check {flag('until')}."
            return [Finding("after-log", message, "serious", remedy)]
    if not dates and theirs and sample.times is not None:
        message = (
            f"your card states no dates, so the release covers the time that {draft.partner.name} "
            "tests on, and may seem better than it is."
        )
        return [Finding("undated", message, "warning", f"Add {flag('until', theirs.until)}.")]
    return []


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
    message = "this step was drawn from the site's earlier data, and is only written again."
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
        reused=[
            one.step.recipient.name
            for one in site.ledger.sent
            if one.step.content in entry.reused and one.cost.precision
        ],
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
