"""From two statements to terms. They depend on nothing else, so both sites get the same."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import msgspec

from colgame.common.errors import ColgameError
from colgame.common.files import PathLike, read_small_file
from colgame.common.flags import flag
from colgame.common.intervals import Estimate
from colgame.common.stored import StoredFile, opened
from colgame.curves.guarantee import level_of
from colgame.evaluation.metrics import NDCG, RMSE
from colgame.game.decision import Decision, Setting, Verdict
from colgame.game.limits import Limits
from colgame.game.options import ACCURACY_WEIGHT, PRIVACY_WEIGHT
from colgame.game.positions import Position, decide_between
from colgame.game.terms import read_terms
from colgame.pilot.card import MECHANISM_OF, Protection, PublicScale, scale_or_events
from colgame.pilot.gains import DeclaredWeights, GainAt
from colgame.pilot.ledger import Instalment
from colgame.pilot.packing import Digest, canonical_bytes, digest_of
from colgame.pilot.statements import Clauses, Statement
from colgame.privacy.budget import DELTA
from colgame.privacy.dates import Day

_DEFAULTS = {"privacy_weight": PRIVACY_WEIGHT, "accuracy_weight": ACCURACY_WEIGHT}
_USUAL = Clauses("recommending items to its own customers", None, 12, 30, 30)


@dataclass(frozen=True)
class Commitment:
    """What the terms ask of one party, and what it can expect.

    Attributes:
        sent: The totals that it had sent when the terms were made.
        epsilon: The total that it agrees to; None where the terms ask for no release from it.
        gain: From the other's release, where it gets one and has shared its gains.
        until: The last day that its further steps cover, if the terms name one.
    """

    sent: Instalment | None
    epsilon: float | None
    steps: list[Instalment]
    gain: GainAt | None
    until: Day | None = None


@dataclass(frozen=True)
class AgreedPayment:
    """The decision's payment, in the unit of the declared amounts, and in how many parts."""

    payer: int
    amount: float
    low: float
    high: float
    instalments: int


@dataclass(frozen=True, kw_only=True)
class TermSheet(StoredFile):
    """What both parties sign.

    ``terms_hash`` is the SHA-256 of all other keys but "kind", as sorted JSON without spaces.
    """

    kind: ClassVar[str] = "pilot-terms"
    newest_format: ClassVar[int] = 3
    remedy: ClassVar[str] = "Run colgame pilot agree again."

    protect: Protection
    scale: PublicScale | None
    delta: float
    parties: list[Statement] = field(repr=False)
    commitments: list[Commitment]
    payment: AgreedPayment | None
    adjustment: dict[str, Any] | None = None  # a clause of format 2, which its own page states
    verdict: Verdict | None = None  # since format 3, like the next three
    headline: str | None = None
    clauses: Clauses | None = None
    conditions: dict[str, str] | None = None  # the clauses in words, by heading
    terms_hash: Digest

    @property
    def is_deal(self) -> bool:
        return any(one.epsilon is not None for one in self.commitments)

    @property
    def names(self) -> list[str]:
        return [party.address.name for party in self.parties]

    @property
    def currency(self) -> str | None:
        first, second = (party.weights.currency for party in self.parties)
        return first or second

    @property
    def is_unpriced(self) -> bool:
        """Whether there is a payment, but its payer has not said what a gain is worth."""
        return self.payment is not None and not self.parties[self.payment.payer].names_money

    @property
    def can_be_signed(self) -> bool:
        return self.is_deal and not self.is_unpriced and self.adjustment is None


def read_term_sheet(path: PathLike) -> TermSheet:
    """Of any format. The hash must cover all that the file holds, known keys or not."""
    with opened(path, TermSheet) as terms:
        if _hash_of(json.loads(read_small_file(path), parse_constant=str)) != terms.terms_hash:
            raise ColgameError(f"{path}: the terms were altered: they do not match their hash.")
    return terms


def _hash_of(content: dict[str, Any]) -> str:
    covered = {key: one for key, one in content.items() if key not in ("kind", "terms_hash")}
    return digest_of(canonical_bytes(covered))


def terms_for(
    statements: list[Statement], protect: Protection, scale: PublicScale | None
) -> tuple[TermSheet, Decision]:
    """The game's decision on what both parties said, and the terms that spell it out."""
    parties = sorted(statements, key=lambda one: (one.address.name, one.address.key))
    sent = [_sent(parties[n], parties[1 - n]) for n in (0, 1)]
    totals = [_for_sale(parties[n], parties[1 - n], sent[n]) for n in (0, 1)]
    decision = _decision(parties, totals, protect, scale)
    agreed = [
        total if part.sends else None for total, part in zip(totals, decision.parties, strict=True)
    ]
    clauses = _clauses(parties)
    commitments = [
        _commitment(parties[n], sent[n], agreed[n], agreed[1 - n], clauses.until) for n in (0, 1)
    ]
    payment = None
    if paid := decision.payment:
        instalments = max(1, len(commitments[1 - paid.payer].steps))
        payment = AgreedPayment(paid.payer, paid.fair, paid.low, paid.high, instalments)
        if not parties[paid.payer].names_money:  # only the payee's are money
            decision = replace(decision, payment=replace(paid, amount=None))
    terms = TermSheet(
        format=TermSheet.newest_format,
        protect=protect,
        scale=scale,
        delta=DELTA,
        parties=parties,
        commitments=commitments,
        payment=payment,
        verdict=decision.verdict,
        headline=decision.headline,
        clauses=clauses,
        terms_hash="",
    )
    terms = replace(terms, conditions=_conditions(terms, clauses) if terms.is_deal else {})
    return replace(terms, terms_hash=_hash_of(msgspec.to_builtins(terms))), decision


def _clauses(parties: list[Statement]) -> Clauses:
    """Each as either party gave it, and else the usual one."""
    given = dict[str, Any]()
    for name, usual in vars(_USUAL).items():
        values = [getattr(one.offer.clauses, name) for one in parties if one.offer]
        if len({*values} - {None}) > 1:
            first, second = (one.address.name for one in parties)
            raise ColgameError(
                f"{flag(name)}: {first} offers {values[0]!r}, and {second} {values[1]!r}. One of "
                "you makes its offer again, with the other's or without it."
            )
        given[name] = next((one for one in values if one is not None), usual)
    return Clauses(**given)


def _conditions(terms: TermSheet, clauses: Clauses) -> dict[str, str]:
    periods = map(_period, terms.parties, terms.commitments)
    found = {
        "Purpose": f"A recipient uses a release only for this: {str(clauses.purpose).rstrip('.')}.",
        "Period of the data": f"{''.join(periods)}Newer data needs new terms.",
        "Duration": f"A release may be used for {_count(clauses.months, 'month')} from the later "
        "signature.",
        "Retention and deletion": f"Within {_count(clauses.delete_days, 'day')} after that, a "
        "recipient deletes the release, and every model and list that was made with it.",
        "No passing on": "A recipient gives nobody else the release or a model that was made with "
        "it, and does not try to recognise a person in it.",
    }
    if (payment := terms.payment) and not terms.is_unpriced:
        payee, start = terms.names[1 - payment.payer], "the later signature"
        if terms.commitments[1 - payment.payer].steps:
            start = f"the step of {payee}"
            if payment.instalments > 1:
                start = f"each step of {payee}, in {payment.instalments} equal parts"
        # An offer names new money. Gains price the whole release, with its earlier steps.
        earlier = "Payments under earlier terms count towards it."
        if terms.parties[payment.payer].offer:
            earlier = "It comes on top of earlier payments, and replaces any that are still owed."
        found["Price"] = f"The sum is a one-off, before any tax. {earlier}"
        found["Due date"] = f"The sum is due within {_count(clauses.due_days, 'day')} of {start}."
    return found


def _period(party: Statement, own: Commitment) -> str:
    days = {}
    if own.epsilon and own.sent:
        days["has sent"] = (party.offer and party.offer.sent_until) or "the day of sending at most"
    if own.steps:
        days["is still to send"] = own.until or "a day of its choice"
    name = party.address.name
    return "".join(f"What {name} {verb} covers its records up to {days[verb]}. " for verb in days)


def _count(number: int | None, unit: str) -> str:
    return f"{number} {unit}{'s' * (number != 1)}"


def _sent(sender: Statement, receiver: Statement) -> Instalment | None:
    if receiver.answer:
        return Instalment(receiver.answer.gain.epsilon, receiver.answer.gain.share)
    if sender.offer:
        return sender.offer.sent
    return receiver.offer.received if receiver.offer else None


def _for_sale(sender: Statement, receiver: Statement, sent: Instalment | None) -> Instalment | None:
    """The release that the receiver wants, if the sender would give it.

    Gains price only what was delivered and measured. Only an ask offers more than that.
    """
    if receiver.offer and receiver.offer.side == "ask":
        return None
    wanted = receiver.offer.total if receiver.offer else sent
    if not wanted or (sent and sent.covers(wanted)):
        return sent
    is_asked_for = sender.offer and sender.offer.side == "ask" and sender.offer.total.covers(wanted)
    return wanted if is_asked_for and (not sent or wanted.covers(sent)) else None


def _decision(
    parties: list[Statement],
    totals: list[Instalment | None],
    protect: Protection,
    scale: PublicScale | None,
) -> Decision:
    def position(party: Statement, total: Instalment | None) -> Position:
        gain, offer = party.answer.gain if party.answer else None, party.offer
        return Position(
            release=MECHANISM_OF[protect].guarantee(level_of(total.epsilon), values)
            if total
            else None,
            gain=Estimate(gain.mean, gain.low, gain.high) if gain else None,
            bid=offer.amount if offer and offer.side == "pay" else None,
            ask=offer.amount if offer and offer.side == "ask" else None,
        )

    values, options = scale_or_events(scale), dict[str, Any]()
    for name in DeclaredWeights().amounts():
        declared = [getattr(party.weights, name) for party in parties]
        options[name] = [_DEFAULTS.get(name, 0.0) if one is None else one for one in declared]
    setting = Setting(
        names=tuple(party.address.name for party in parties),
        metric=(RMSE if scale else NDCG).name,
        # Each total was typed by its sender, within a cap that replaces the usual limit.
        limits=Limits(protect, max((one.epsilon for one in totals if one), default=None)),
        in_money=any(party.names_money for party in parties),
        has_offers=any(party.offer for party in parties),
        has_shared_gains=any(party.has_shared_gains for party in parties),
    )
    return decide_between([*map(position, parties, totals)], read_terms(**options), setting)


def _commitment(
    party: Statement,
    sent: Instalment | None,
    gives: Instalment | None,
    gets: Instalment | None,
    until: Day | None,
) -> Commitment:
    """What is still to be sent goes in two steps, so that neither party risks all of it."""
    gain = party.answer.gain if party.answer and gets else None
    steps = [gives] if gives and gives != sent else []
    if gives and sent and steps and not (party.offer and party.offer.in_one_step):
        if sent.share < 1:
            halfway = Instalment(gives.epsilon, round((sent.share + 1) / 2, 1))
            is_between = sent.share < halfway.share < gives.share
        else:
            halfway = Instalment(round((sent.epsilon + gives.epsilon) / 2, 0), 1.0)
            is_between = sent.epsilon + 1 <= halfway.epsilon <= gives.epsilon - 1
        steps = [halfway] * is_between + steps
    return Commitment(sent, gives.epsilon if gives else None, steps, gain, until if steps else None)
