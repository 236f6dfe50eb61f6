"""``receive``: check a release, measure it, and answer it once."""

from dataclasses import asdict, replace
from pathlib import Path

from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, write_atomically
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.schema import Damage
from colgame.pilot.assessing import assess
from colgame.pilot.card import Card
from colgame.pilot.envelope import GainsFile, ReleaseFile, sealed_text, unpacking, unsealed
from colgame.pilot.gains import Assessment, DeclaredWeights
from colgame.pilot.ledger import Incoming, Step, check_contact, now
from colgame.pilot.likeness import check_fit, no_common_item
from colgame.pilot.next_steps import next_steps
from colgame.pilot.packing import digest_of, packed, unpacked
from colgame.pilot.part import Received, StepContent, parts_of, responses_of, sums_of
from colgame.pilot.results import ReceivedStep
from colgame.pilot.site import Site
from colgame.pilot.site_data import data_of

_REPEATED = Finding(
    "replayed",
    "this release was received before. It was not measured or counted again, and the gains file "
    "holds the same figures.",
    "warning",
)


def receive(
    site: Site, path: PathLike, partner: Card, out: Path, weights: DeclaredWeights
) -> ReceivedStep:
    check_contact(site.ledger, partner)
    own, earlier = site.own_card(), site.ledger.received_from(partner.key)
    envelope, content = unsealed(
        path, ReleaseFile, site.secret, own=site.ledger.addresses, partner=partner
    )
    declared = _with_earlier(weights, site, earlier)
    if same := next((one for one in earlier if one.step.content == digest_of(content)), None):
        _check_repeat(path, same, earlier[-1], out)
        found = site.kept(same.answer, Assessment)
        if declared != found.exact.weights:
            _outdate_terms(site, partner)
        found = replace(found, exact=replace(found.exact, weights=declared))
        return _answered(site, replace(same, answer=site.keep(packed(found))), out, [_REPEATED])
    data = data_of(site)
    check_fit(own, data.shareable, partner)
    with unpacking(path):
        part = unpacked(content, StepContent)
        _check_part(part, partner)
    _check_order(path, part, earlier, partner.name)
    if part.item_ids and set(part.item_ids).isdisjoint(data.shareable):
        raise ColgameError(
            f"{path}: {no_common_item(partner.name, part.item_ids, data.shareable).text}"
        )
    received = Received(partner, [*parts_of(site, earlier), part])
    found = assess(site, data, received, declared, digest_of(content))
    addresses = envelope.sender, envelope.recipient
    place = str(out.absolute())
    step = Step(part.number, *addresses, part.epsilon, part.share, site.keep(content), place, now())
    entry, ledger = Incoming(step, site.keep(packed(found))), site.ledger_with(partner)
    site.commit(replace(ledger, received=[*ledger.received, entry]))
    return _answered(site, entry, out, [])


def _with_earlier(weights: DeclaredWeights, site: Site, earlier: list[Incoming]) -> DeclaredWeights:
    """The weights given now, and for the rest those last declared to this partner."""
    if not earlier:
        return weights
    given = {name: value for name, value in asdict(weights).items() if value is not None}
    return replace(site.kept(earlier[-1].answer, Assessment).exact.weights, **given)


def _outdate_terms(site: Site, partner: Card) -> None:
    if (contact := site.ledger.contact(partner.key)) and contact.promise:
        promise = replace(contact.promise, is_outdated=True)
        site.commit(site.ledger.with_contact(replace(contact, promise=promise)))


def _check_repeat(path: PathLike, same: Incoming, last: Incoming, out: Path) -> None:
    """Refuse a replay, unless it repeats the last command or finishes one that was cut short."""
    if same is last and (not same.written or same.step.out == str(out.absolute())):
        return
    again = f" To write its answer again, give {flag('out', same.step.out)}." * (same is last)
    raise ColgameError(
        f"{path}: a replay. This release was already received, as step {same.step.number} from "
        f"{same.step.sender.name}, and each is answered once.{again}"
    )


def _check_part(part: StepContent, partner: Card) -> None:
    if not partner.epsilon < part.epsilon <= partner.max_epsilon:
        raise Damage('"epsilon"', part.epsilon, "above that of the sender's card, up to its cap")
    if partner.scale is None:
        if part.share != 1 or part.responses:
            raise Damage('"share"', part.share, "1, with no ratings, where users are protected")
        sums_of(part)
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


def _answered(site: Site, entry: Incoming, out: Path, findings: list[Finding]) -> ReceivedStep:
    def record(changed: Incoming) -> None:
        content = entry.step.content
        received = [changed if one.step.content == content else one for one in site.ledger.received]
        site.commit(replace(site.ledger, received=received))

    step, found = entry.step, site.kept(entry.answer, Assessment)
    record(entry)
    text = sealed_text(
        GainsFile, packed(found.answer), site.secret, sender=step.recipient, recipient=step.sender
    )
    write_atomically(out, text)
    record(replace(entry, step=replace(step, out=str(out.absolute())), written=True))
    return ReceivedStep(
        step=step,
        protect=site.ledger.protect,
        assessment=found,
        out=out,
        findings=(*findings, *found.findings),
        next=next_steps(site),
    )
