"""``receive``: check a release, keep it, and measure it. Nothing leaves unless gains are shared.

Whether a release is accepted depends on the cards and the ledger alone, and on no customer.
"""

from dataclasses import asdict, replace
from pathlib import Path

from colgame.common.errors import ColgameError
from colgame.common.files import PathLike
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.schema import Damage
from colgame.pilot.assessing import assess
from colgame.pilot.card import Card
from colgame.pilot.envelope import ReleaseFile, unpacking, unsealed
from colgame.pilot.gains import Assessment, DeclaredWeights
from colgame.pilot.ledger import Incoming, Ledger, Step, check_contact, now
from colgame.pilot.likeness import check_fit, unlike_currencies
from colgame.pilot.lists import end_lists_with
from colgame.pilot.next_steps import next_steps
from colgame.pilot.packing import digest_of, packed, unpacked
from colgame.pilot.part import Received, StepContent, latest_dates, parts_of, responses_of, sums_of
from colgame.pilot.results import ReceivedStep
from colgame.pilot.site import Site
from colgame.pilot.statements import Statement, dealing_in, tell, told

_REPEATED = Finding("replayed", "this release was received before, and counts once.", "warning")


def receive(
    site: Site, path: PathLike, partner: Card, weights: DeclaredWeights, gains_file: Path | None
) -> ReceivedStep:
    check_contact(site.ledger, partner)
    earlier = site.ledger.received_from(partner.key)
    envelope, content = unsealed(
        path, ReleaseFile, site.secret, own=site.ledger.addresses, partner=partner
    )
    digest, place = digest_of(content), str(Path(path).absolute())
    weights = _with_earlier(weights, site, partner, is_shared=gains_file is not None)
    if same := next((one for one in earlier if one.step.content == digest), None):
        if same is not earlier[-1] and not same.is_deleted:
            raise ColgameError(
                f"{path}: a replay. This was step {same.step.number} from {partner.name}, and you "
                f"have received step {len(earlier)} since. Pass that one."
            )
        entry, findings = replace(same, is_deleted=False), [] if same.is_deleted else [_REPEATED]
        part = unpacked(content, StepContent)
    else:
        check_fit(site.own_card(), partner)
        with unpacking(path):
            part = unpacked(content, StepContent)
            _check_part(part, partner)
        _check_order(path, part, earlier, partner.name)
        addresses, dates = (envelope.sender, envelope.recipient), latest_dates(part.draws)
        until = dates.until if dates else None
        step = Step(part.number, *addresses, part.epsilon, part.share, digest, place, now(), until)
        entry, findings = Incoming(step, None), _other_period(site.ledger, step)
    parts = [*parts_of(site, earlier[: part.number - 1]), part]
    findings += unlike_currencies(site.own_card(), partner, "warning")
    found = site.kept(entry.answer, Assessment) if entry.answer else None
    try:
        found = found or assess(site, Received(partner, parts), weights, digest)
    except ValueError as error:  # ours, or what crafted sums make of the linear algebra
        if gains_file:
            raise ColgameError(str(error)) from error
        findings.append(Finding("unmeasured", "no gain could be measured.", "serious", str(error)))
    if found:
        found = replace(found, exact=replace(found.exact, weights=weights))
        entry, findings = replace(entry, answer=site.keep(packed(found))), findings + found.findings
    site.keep(content)
    ledger, step = _with_entry(site.ledger_with(partner), entry), entry.step
    if (contact := ledger.contact(partner.key)) and (before := told(site, partner)):
        # Gains that were shared stay as they were, whatever weights are given in private.
        ledger = ledger.with_contact(replace(contact, told=site.keep(packed(before))))
    if found and gains_file:
        ledger = _with_entry(ledger, replace(entry, written=True))
        tell(site, ledger, Statement(step.recipient, answer=found.answer), step.sender, gains_file)
    else:
        site.commit(ledger)
    return ReceivedStep(step, ledger.protect, found, gains_file, tuple(findings), next_steps(site))


def forget(site: Site, partner: Card) -> None:
    """Delete the partner's releases. The ledger still says that they came."""
    check_contact(site.ledger, partner)
    if not (steps := site.ledger.received_from(partner.key)):
        raise ColgameError(f"{flag('partner')}: this site has no release of {partner.name}.")
    received = [
        replace(one, is_deleted=True) if one in steps else one for one in site.ledger.received
    ]
    end_lists_with(site, partner.name)
    site.commit(replace(site.ledger, received=received))
    site.erase_earlier_data()
    site.erase_unnamed()


def _other_period(ledger: Ledger, step: Step) -> list[Finding]:
    name, key = step.sender.name, step.sender.key
    agreed = promise.until if (promise := ledger.promise(key)) and ledger.due(key)[1] else None
    if agreed in (None, step.until):
        return []
    message = (
        f"the terms ask for data up to {agreed}, and this step of {name} is of another period."
    )
    return [Finding("other-period", message, "warning", "Ask them before you pay.")]


def _with_entry(ledger: Ledger, entry: Incoming) -> Ledger:
    others = [entry if one.step == entry.step else one for one in ledger.received]
    return replace(ledger, received=others if entry in others else [*others, entry])


def _with_earlier(
    weights: DeclaredWeights, site: Site, partner: Card, *, is_shared: bool
) -> DeclaredWeights:
    """The weights given now, and for the rest the last ones. Private ones are never shared."""
    if is_shared:
        answer = (before := told(site, partner)) and before.answer
    else:
        kept = [one.answer for one in site.ledger.received_from(partner.key) if one.answer]
        answer = site.kept(kept[-1], Assessment).exact if kept else None
    given = {name: value for name, value in asdict(weights).items() if value is not None}
    weights = replace(answer.weights, **given) if answer else weights
    if all(one is None for one in weights.amounts().values()):
        return weights
    return replace(weights, currency=dealing_in(weights.currency, site, partner))


def _check_part(part: StepContent, partner: Card) -> None:
    if not partner.epsilon < part.epsilon <= partner.max_epsilon:
        raise Damage('"epsilon"', part.epsilon, "above that of the sender's card, up to its cap")
    if partner.scale is None:
        if part.share != 1 or part.responses:
            raise Damage('"share"', part.share, "1, with no ratings, where users are protected")
        for draw in part.draws:
            sums_of(draw)
    elif part.reused:
        raise Damage('"reused"', len(part.reused), "empty, between sites that share ratings")
    elif (epsilon := responses_of(part, partner.scale.as_scale())[1]) > part.epsilon:
        raise Damage('"responses".epsilon', epsilon, "within the total")


def _check_order(path: PathLike, part: StepContent, earlier: list[Incoming], name: str) -> None:
    due = len(earlier) + 1
    if part.number > due:
        raise ColgameError(
            f"{path}: out of order. This is step {part.number} from {name}, but step {due} comes "
            f"first. Receive that one; {name} can write it again at no cost."
        )
    if part.number < due or part.follows != (earlier[-1].step.content if earlier else None):
        raise ColgameError(
            f"{path}: out of order. Its step {part.number} does not continue the steps that you "
            f"have from {name}, whose site may have been restored from an old copy. Ask them."
        )
