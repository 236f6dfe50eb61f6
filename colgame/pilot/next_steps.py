"""The next commands to type. They come from the ledger, and never from the data."""

import shlex
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from colgame.pilot.ledger import LEAST_STEP, Contact, Instalment, Ledger
from colgame.pilot.names import slug
from colgame.pilot.site import Site

FIRST_EPSILON, FIRST_SHARE = 3.0, 0.25
PARTNER_CARD = "PARTNER.card"

Action = Literal[
    "swap cards",
    "buy",
    "trial",
    "return trial",
    "send",
    "send when paid",
    "send again",
    "receive",
    "pay and receive",
    "offer",
    "agree",
    "sign",
    "forget",
    "recommend",
    "export",
    "refresh",
    "review",
]
_ALONE = ("sign", "recommend", "export", "refresh", "review")  # the steps that name no partner


@dataclass(frozen=True)
class NextStep:
    action: Action
    partner: str | None
    command: str


def next_steps(site: Site) -> tuple[NextStep, ...]:
    """One for each partner, and ``recommend`` last where something has been received."""
    ledger = site.ledger
    if not ledger.contacts:
        first = _amounts(ledger, _first_instalment(ledger, ledger.max_epsilon))
        out = f"{slug(ledger.name)}-for-PARTNER-1.release"
        return (
            _step(site, "swap cards", None, "send", *first, "--out", out),
            _step(site, "buy", None, "receive", f"PARTNER-for-{slug(ledger.name)}-1.release"),
        )
    steps = [step for contact in ledger.contacts for step in _with(site, contact)]
    if ledger.received or not steps:
        steps += in_production(site, "recommend")
    return tuple(steps)


def in_production(site: Site, *actions: Action) -> tuple[NextStep, ...]:
    """Those of these steps that the site can take."""
    words = {
        "recommend": ["--out", "recommendations.csv"],
        "export": ["--out", "model"],
        "refresh": ["NEWER.csv"],
        "review": [],
    }
    if site.ledger.protect == "value":
        del words["export"], words["review"]
    elif not site.ledger.received:
        del words["review"]
    return tuple(_step(site, one, None, one, *words[one]) for one in actions if one in words)


def _with(site: Site, contact: Contact) -> list[NextStep]:
    ledger, promise = site.ledger, contact.promise
    for step in (one.step for one in ledger.sent_to(contact.key) if not one.written):
        words = _amounts(ledger, step.total)
        return [_step(site, "send again", contact, "send", *words, "--out", step.out)]
    if promise is None or promise.is_outdated:
        return _bargaining(site, contact)
    if promise.is_unpriced and promise.steps_before == ledger.steps_with(contact.key):
        return [_offering(site, contact)]
    (own, theirs), due = ledger.due(contact.key), []
    if promise.is_declined and ledger.holds_release_of(contact.key):
        return [_step(site, "forget", contact, "forget")]
    if promise.unsigned and promise.steps_before == ledger.steps_with(contact.key):
        out = Path(promise.unsigned).with_name(
            f"{slug(ledger.name)}-{promise.terms_hash[:8]}.signature"
        )
        due.append(_step(site, "sign", contact, "sign", promise.unsigned, "--out", str(out)))
    # Each waits for the other's step before its next, so that at most one goes unreturned.
    if own and len(own) >= len(theirs):
        is_owed = promise.is_paid and len(own) < len(promise.own)
        due.append(
            _sending(site, contact, "send when paid" if is_owed else "send", own[0], promise.until)
        )
    elif theirs:
        is_owing = promise.is_paying and len(theirs) < len(promise.partner)
        due.append(_receiving(site, contact, "pay and receive" if is_owing else "receive"))
    return due


def _bargaining(site: Site, contact: Contact) -> list[NextStep]:
    """An offer, and terms. A deal needs a release one way only, so the other is only hinted at."""
    ledger = site.ledger
    sent, received = ledger.delivered(contact.key)
    has_shared = any(one.written for one in ledger.received_from(contact.key))
    if contact.told or has_shared:
        file = _file(contact.name, ledger.name) + (".gains" if has_shared else ".offer")
        return [
            _step(site, "agree", contact, "agree", file, "--out", f"terms-{slug(contact.name)}")
        ]
    first = _first_instalment(ledger, ledger.reach(contact.key))
    first = replace(first, epsilon=[*ledger.free_totals(contact.key), first.epsilon][0])
    can_send = not sent and first.epsilon > ledger.towards(contact.key).epsilon + LEAST_STEP
    others = [_receiving(site, contact, "return trial")] * (not received)
    others += [_sending(site, contact, "trial", first)] * can_send
    return [_offering(site, contact), *others * (contact == ledger.contacts[-1])]


def _sending(
    site: Site, contact: Contact, action: Action, total: Instalment, until: str | None = None
) -> NextStep:
    number = len(site.ledger.sent_to(contact.key)) + 1
    out = f"{_file(site.ledger.name, contact.name)}-{number}.release"
    words = _amounts(site.ledger, total) + (["--until", until] if until else [])
    return _step(site, action, contact, "send", *words, "--out", out)


def _receiving(site: Site, contact: Contact, action: Action) -> NextStep:
    number = len(site.ledger.received_from(contact.key)) + 1
    file = f"{_file(contact.name, site.ledger.name)}-{number}.release"
    return _step(site, action, contact, "receive", file)


def _offering(site: Site, contact: Contact) -> NextStep:
    side = "--pay" if site.ledger.received_from(contact.key) else "--ask"
    out = f"{_file(site.ledger.name, contact.name)}.offer"
    return _step(site, "offer", contact, "offer", side, "AMOUNT", "--out", out)


def _first_instalment(ledger: Ledger, reach: float) -> Instalment:
    """A small first step. Ratings go by batches of users, since a low epsilon gains nothing."""
    if ledger.protect == "value":
        return Instalment(min(reach, 5.0), FIRST_SHARE)
    halfway = round((ledger.total.epsilon + reach) / 2, 2) if not ledger.sent else reach
    return Instalment(min(FIRST_EPSILON, halfway), 1.0)


def _amounts(ledger: Ledger, instalment: Instalment) -> list[str]:
    share = ["--share", f"{instalment.share:.15g}"] * (ledger.protect == "value")
    return ["--epsilon", f"{instalment.epsilon:.15g}", *share]


def _step(site: Site, action: Action, contact: Contact | None, verb: str, *words: str) -> NextStep:
    files = list(words[:1]) if verb in ("receive", "agree", "sign", "refresh") else []
    card = str(_card(site, contact)) if contact else PARTNER_CARD
    place = ["--site", str(site.folder), *["--partner", card] * (verb not in _ALONE)]
    command = shlex.join(["colgame", "pilot", verb, *files, *place, *words[len(files) :]])
    return NextStep(action, contact.name if contact else None, command)


def _card(site: Site, contact: Contact) -> Path:
    """The partner's card: the mailed file if it is here under its usual name, else our copy."""
    mailed, kept = Path(f"{slug(contact.name)}.card"), site.card_path(contact.card)
    with suppress(OSError):
        if mailed.is_file() and mailed.read_bytes() == kept.read_bytes():
            return mailed
    return kept


def _file(author: str, reader: str) -> str:
    """How the name of a file that crosses begins, at both sites."""
    return f"{slug(author)}-for-{slug(reader)}"
