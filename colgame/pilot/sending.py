"""``send``: the next step of a release, or an earlier one again."""

from dataclasses import replace
from pathlib import Path

from colgame.common.errors import ColgameError
from colgame.common.files import write_atomically
from colgame.common.findings import Finding
from colgame.pilot.budget import TOLERANCE, Cost, spent
from colgame.pilot.card import Card, read_card
from colgame.pilot.drawing import (
    Order,
    batch_of,
    cost_of_responses,
    cost_of_sums,
    draw_responses,
    draw_sums,
    naming_findings,
)
from colgame.pilot.envelope import ReleaseFile, address_of, sealed_text
from colgame.pilot.holdings import divided, holdings_of
from colgame.pilot.ledger import Ledger, Outgoing, Step, check_contact, now
from colgame.pilot.likeness import agreement_with, check_fit, mismatches
from colgame.pilot.next_steps import next_steps
from colgame.pilot.packing import packed
from colgame.pilot.part import Part, responses_of, sums_of
from colgame.pilot.results import SentStep, protection_findings
from colgame.pilot.site import Site

_LEAST_STEP = 0.01


def send(
    site: Site, partner: Card, out: Path, *, epsilon: float, share: float, dry_run: bool
) -> SentStep:
    check_contact(site.ledger, partner)
    earlier = site.ledger.sent_to(partner.key)
    same = next((s for s in earlier if (s.step.epsilon, s.step.share) == (epsilon, share)), None)
    if same:
        return _result(site, same, out, _if_outdated(site, same), is_new=False, dry_run=dry_run)
    order = _order(site, partner, epsilon, share)
    cost = cost_of_responses(order) if order.own.scale else cost_of_sums(order)
    _check_cap(site.ledger, partner, epsilon, cost)
    # A new card costs as much as the last one, and must fit under the cap as well.
    with_new_card = [*site.ledger.costs(), *[cost] * (not dry_run), site.ledger.editions[-1].cost]
    can_open_again = spent(with_new_card).epsilon <= site.ledger.max_epsilon
    findings = _findings(site, order, can_open_again=can_open_again)
    addresses = address_of(order.own), address_of(partner)
    step = Step(order.blank.number, *addresses, epsilon, share, "", str(out.absolute()), now())
    entry = Outgoing(step, order.own.edition, cost)
    if not dry_run:
        scale = order.own.scale
        part = draw_responses(order, scale.as_scale(), site.secret) if scale else draw_sums(order)
        entry = replace(entry, step=replace(step, content=site.keep(packed(part))))
        ledger = site.knowing(partner)
        site.commit(replace(ledger, sent=[*ledger.sent, entry]))
    return _result(site, entry, out, findings, is_new=True, dry_run=dry_run)


def _order(site: Site, partner: Card, epsilon: float, share: float) -> Order:
    own, holdings, ledger = site.own_card(), holdings_of(site), site.ledger
    check_fit(own, holdings.shareable, partner)
    steps = series = ledger.sent_to(partner.key)
    if own.scale:  # a response can be relaxed only on the very rows that it was drawn from
        series = [one for one in steps if one.edition == own.edition]
        if series:
            partner = read_card(site.card_path(series[0].step.recipient.card))
    before = spent(ledger.costs(partner.key))
    _check_progress(partner.name, before.epsilon, series if own.scale else [], epsilon, share)
    return Order(
        holdings=holdings,
        training=divided(holdings, site.secret).training,
        own=own,
        partner=partner,
        blank=Part(len(steps) + 1, steps[-1].step.content if steps else None, epsilon, share, []),
        before=before,
        earlier=site.kept(series[-1].step.content, Part) if series else None,
    )


def _check_progress(
    name: str, before: float, batches: list[Outgoing], epsilon: float, share: float
) -> None:
    if batches and share < batches[-1].step.share:
        raise ColgameError(
            f"--share: {name} has {batches[-1].step.share:g} of your users already, and {share:g} "
            "is less. The share is a total: give at least that."
        )
    if epsilon < before + (-TOLERANCE if batches else _LEAST_STEP):
        raise ColgameError(
            f"--epsilon: {before:.3g} has been spent towards {name} already, your card included, "
            f"and {epsilon:g} adds nothing. The epsilon is a total: give a larger one."
        )


def _check_cap(ledger: Ledger, partner: Card, epsilon: float, cost: Cost) -> None:
    after, reach = spent([*ledger.costs(), cost]).epsilon, ledger.reach(partner.key)
    if after > ledger.max_epsilon + TOLERANCE:
        is_left = reach >= spent(ledger.costs(partner.key)).epsilon + _LEAST_STEP
        raise ColgameError(
            f"--epsilon: {epsilon:g} towards {partner.name} would bring what this site has spent "
            f"on its people to {after:.3g}, past its cap of {ledger.max_epsilon:g}. Nothing was "
            f"sent. {f'Give at most {reach:g}.' if is_left else 'Nothing is left to spend.'}"
        )


def _findings(site: Site, order: Order, *, can_open_again: bool) -> list[Finding]:
    own, ids = order.own, order.holdings.shareable
    rows = order.holdings.renumbered(order.holdings.rows, ids)
    found = agreement_with(rows, ids, own.scale.as_scale() if own.scale else None, order.partner)
    findings = mismatches(found, own.name, order.partner.name)
    if not own.scale:
        return findings + naming_findings(order, can_open_again=can_open_again)
    if not len(batch_of(order, site.secret)[1]):
        raise ColgameError(
            f"--partner: none of your training ratings is of an item that {order.partner.name} "
            "lists. Check both catalogues."
        )
    if order.blank.number > 1 and not order.earlier:
        message = (
            f"the data has changed, so this step cannot build on the earlier ones. It takes their "
            f"place at {order.partner.name}, with only the epsilon that they left: "
            f"{cost_of_responses(order).response:.3g}."
        )
        findings.append(Finding("earlier-data", message, "warning"))
    return findings


def _if_outdated(site: Site, entry: Outgoing) -> list[Finding]:
    if entry.edition == len(site.ledger.editions):
        return []
    message = (
        "this step was drawn before the site was opened on changed data, and is only written "
        "again. A release of the new data needs a larger --epsilon."
    )
    return [Finding("earlier-data", message, "warning")]


def _result(
    site: Site, entry: Outgoing, out: Path, findings: list[Finding], *, is_new: bool, dry_run: bool
) -> SentStep:
    """Unless it is a dry run, ``entry`` is in the ledger, and only now is its file made."""
    own, step, sizes = site.own_card(), entry.step, {}
    if not dry_run:
        content = site.kept_bytes(step.content)
        text = sealed_text(
            ReleaseFile, content, site.secret, sender=step.sender, recipient=step.recipient
        )
        write_atomically(out, text)
        sent = [replace(one, written=True) if one == entry else one for one in site.ledger.sent]
        site.commit(replace(site.ledger, sent=sent))
        sizes = {"bytes": len(text), **_sizes(site.kept(step.content, Part), own)}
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


def _sizes(part: Part, own: Card) -> dict[str, int]:
    if own.scale is None:
        return {"items": len(part.item_ids), "shared_items": len(sums_of(part).items)}
    rows, _ = responses_of(part, own.scale.as_scale())
    return {"items": len(part.item_ids), "users": int(rows.users[-1]) + 1, "ratings": len(rows)}
