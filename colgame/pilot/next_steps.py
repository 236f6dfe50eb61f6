"""The next commands to type, from the ledger."""

import re
import shlex
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from colgame.pilot.ledger import Contact, Instalment, Ledger, Step
from colgame.pilot.site import Site
from colgame.privacy.budget import spent

FIRST_EPSILON, FIRST_SHARE = 3.0, 0.25
PARTNER_CARD = "PARTNER.card"

Action = Literal[
    "swap cards",
    "send",
    "send when paid",
    "send again",
    "receive",
    "answer again",
    "agree",
    "agree again",
    "agree anew",
    "recommend",
]


@dataclass(frozen=True)
class NextStep:
    """``first`` is what the terms ask for before the command."""

    action: Action
    partner: str | None
    command: str
    first: Literal["price", "sign", "pay"] | None = None


def next_steps(site: Site) -> tuple[NextStep, ...]:
    """One for each partner, and ``recommend`` last where something has been received."""
    ledger = site.ledger
    steps = [step for contact in ledger.contacts if (step := _with(site, contact))]
    if not ledger.contacts:
        first = _first_instalment(ledger, ledger.max_epsilon)
        return (_step(site, "swap cards", None, "send", *_sending(ledger, first, 1)),)
    if (ledger.received or not steps) and all(one.action != "recommend" for one in steps):
        steps.append(_recommending(site, None))
    return tuple(steps)


def _recommending(site: Site, contact: Contact | None) -> NextStep:
    return _step(site, "recommend", contact, "recommend", "--out", "recommendations.csv")


def _with(site: Site, contact: Contact) -> NextStep | None:
    ledger, promise = site.ledger, contact.promise
    sent, received = ledger.sent_to(contact.key), ledger.received_from(contact.key)
    for step in (one.step for one in sent if not one.written):
        words = _amounts(ledger, Instalment(step.epsilon, step.share))
        return _step(site, "send again", contact, "send", *words, "--out", step.out)
    for step in (one.step for one in received[-1:] if not one.written):
        release = _file(contact.name, step.number, "release")
        return _step(site, "answer again", contact, "receive", release, "--out", step.out)
    if promise and promise.is_outdated:
        return _agreeing(site, contact, "agree anew")
    due = _exchanging(site, contact)
    if (
        promise
        and promise.steps_before == ledger.steps_with(contact.key)
        and (due or promise.is_deal)
    ):
        due = due or _recommending(site, contact)
        return replace(due, first="price" if promise.is_unpriced else "sign")
    if not (due and promise):
        return due
    awaited = _open_instalments(promise.partner, [one.step for one in received])
    is_owing = promise.is_paying and len(awaited) < len(promise.partner)
    return replace(due, first="pay") if is_owing else due


def _exchanging(site: Site, contact: Contact) -> NextStep | None:
    ledger, promise = site.ledger, contact.promise
    sent, received = ledger.sent_to(contact.key), ledger.received_from(contact.key)
    if promise:
        own, theirs = (
            _open_instalments(instalments, [one.step for one in done])
            for instalments, done in ((promise.own, sent), (promise.partner, received))
        )
    else:
        first = _first_instalment(ledger, ledger.reach(contact.key))
        can_send = first.epsilon > spent(ledger.costs(contact.key)).epsilon + 0.01
        own, theirs = [first] * (can_send and not sent), [first] * (not received)
    # Each waits for the other's step before its next, so that at most one goes unreturned.
    if own and len(own) >= len(theirs):
        words = _sending(ledger, own[0], len(sent) + 1)
        is_owed = promise and promise.is_paid and len(own) < len(promise.own)
        return _step(site, "send when paid" if is_owed else "send", contact, "send", *words)
    if theirs:
        release = _file(contact.name, len(received) + 1, "release")
        answer = _file(ledger.name, len(received) + 1, "gains")
        return _step(site, "receive", contact, "receive", release, "--out", answer)
    if not sent or (promise and promise.steps_before in (None, ledger.steps_with(contact.key))):
        return None
    return _agreeing(site, contact, "agree again" if promise else "agree")


def _agreeing(site: Site, contact: Contact, action: Action) -> NextStep:
    sent, received = site.ledger.sent_to(contact.key), site.ledger.received_from(contact.key)
    gains = _file(contact.name, len(sent), "gains")
    # Later terms get a folder of their own, since the earlier ones may have been signed.
    later = f"-{len(sent)}-{len(received)}" * bool(contact.promise)
    folder = f"terms-{_slug(contact.name)}{later}"
    return _step(site, action, contact, "agree", gains, "--out", folder)


def _first_instalment(ledger: Ledger, reach: float) -> Instalment:
    """A small first step. Ratings go by batches of users, since a low epsilon gains nothing."""
    if ledger.protect == "value":
        return Instalment(min(reach, 5.0), FIRST_SHARE)
    halfway = round((ledger.total.epsilon + reach) / 2, 2) if not ledger.sent else reach
    return Instalment(min(FIRST_EPSILON, halfway), 1.0)


def _open_instalments(instalments: list[Instalment], done: list[Step]) -> list[Instalment]:
    last = done[-1] if done else None
    return [
        one
        for one in instalments
        if not last or one.epsilon > last.epsilon or one.share > last.share
    ]


def _sending(ledger: Ledger, instalment: Instalment, number: int) -> list[str]:
    return [*_amounts(ledger, instalment), "--out", _file(ledger.name, number, "release")]


def _amounts(ledger: Ledger, instalment: Instalment) -> list[str]:
    share = ["--share", f"{instalment.share:.15g}"] * (ledger.protect == "value")
    return ["--epsilon", f"{instalment.epsilon:.15g}", *share]


def _step(site: Site, action: Action, contact: Contact | None, verb: str, *words: str) -> NextStep:
    files = list(words[:1]) if verb in ("receive", "agree") else []
    card = str(_card(site, contact)) if contact else PARTNER_CARD
    place = ["--site", str(site.folder), *["--partner", card] * (verb != "recommend")]
    command = shlex.join(["colgame", "pilot", verb, *files, *place, *words[len(files) :]])
    return NextStep(action, contact.name if contact else None, command)


def _card(site: Site, contact: Contact) -> Path:
    """The partner's card: the mailed file if it is here under its usual name, else our copy."""
    mailed, kept = Path(f"{_slug(contact.name)}.card"), site.card_path(contact.card)
    with suppress(OSError):
        if mailed.is_file() and mailed.read_bytes() == kept.read_bytes():
            return mailed
    return kept


def _file(author: str, number: int, ending: str) -> str:
    """The usual name of a step's file, which is the same at both sites."""
    return f"{_slug(author)}-{number}.{ending}"


def _slug(name: str) -> str:
    return re.sub(r"\W+", "-", name.lower()).strip("-")
