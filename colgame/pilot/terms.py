"""From two gains files to terms. They depend on nothing else, so both sites get the same."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.stored import StoredFile
from colgame.curves.gains import Gains
from colgame.curves.guarantee import level_of
from colgame.evaluation.metrics import NDCG, RMSE
from colgame.game.decision import Decision, Verdict
from colgame.game.negotiation import decide
from colgame.game.options import ACCURACY_WEIGHT, PRIVACY_WEIGHT
from colgame.game.terms import read_terms
from colgame.pilot.card import MECHANISM_OF, Protection, PublicScale, scale_or_events
from colgame.pilot.envelope import Address
from colgame.pilot.gains import Answer, DeclaredWeights, GainAt
from colgame.pilot.ledger import Instalment
from colgame.pilot.packing import Digest, canonical_bytes, digest_of
from colgame.privacy.budget import DELTA

_KEYS_NOT_IN = {1: ("adjustment", "verdict", "headline"), 2: ("verdict", "headline")}
_DEFAULTS = {"privacy_weight": PRIVACY_WEIGHT, "accuracy_weight": ACCURACY_WEIGHT}


@dataclass(frozen=True)
class Signatory:
    """A party, and its own gains file: what it gains from the other's release."""

    address: Address
    answer: Answer


@dataclass(frozen=True)
class Commitment:
    """What the terms ask of one party, and what it can expect.

    Attributes:
        sent: The totals that it had sent when the terms were made.
        epsilon: The total that it agrees to; None where the terms ask for no release from it.
        gain: From the other's release at the agreed total; None where there is none.
    """

    sent: Instalment
    epsilon: float | None
    steps: list[Instalment]
    gain: GainAt | None


@dataclass(frozen=True)
class AgreedPayment:
    """The decision's payment, in the unit of the declared weights, and in how many parts."""

    payer: int
    amount: float
    low: float
    high: float
    instalments: int


@dataclass(frozen=True)
class Rate:
    """What the payment rises by for each 1% that ``party`` gains above the projected ``gain``."""

    party: int
    gain: GainAt
    per_percent: float


@dataclass(frozen=True)
class Adjustment:
    """A clause of format 2: an ``advance``, and a final amount from 0 to ``most``."""

    rates: list[Rate]
    advance: float
    most: float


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
    parties: list[Signatory] = field(repr=False)
    commitments: list[Commitment]
    payment: AgreedPayment | None
    adjustment: Adjustment | None = None  # only in format 2
    verdict: Verdict | None = None  # since format 3, like the headline
    headline: str | None = None
    terms_hash: Digest | None = None

    @property
    def is_deal(self) -> bool:
        return any(one.epsilon is not None for one in self.commitments)

    @property
    def names(self) -> list[str]:
        return [party.address.name for party in self.parties]

    @property
    def currency(self) -> str | None:
        first, second = (party.answer.weights.currency for party in self.parties)
        return first or second

    @property
    def is_priced(self) -> bool:
        """Whether the payment is a sum of money: its payer has said what a gain is worth."""
        payer = self.parties[self.payment.payer] if self.payment else None
        return payer is not None and payer.answer.weights.accuracy_weight is not None

    def hashed(self) -> str:
        absent = {"terms_hash", *_KEYS_NOT_IN.get(self.format, ())}
        names = (one.name for one in fields(self) if one.name not in absent)
        return digest_of(canonical_bytes({name: getattr(self, name) for name in names}))

    def settled(self, answers: list[Answer]) -> float | None:
        """The final amount under the adjustment, once ``answers`` measure all that it projects."""
        if not (self.payment and self.adjustment):
            return None
        amount = self.payment.amount
        for rate in self.adjustment.rates:
            curve = answers[rate.party].curve
            measured = {one.epsilon: one.mean for one in curve if not one.projected}
            if rate.gain.epsilon not in measured:
                return None
            amount += rate.per_percent * 100 * (measured[rate.gain.epsilon] - rate.gain.mean)
        return round(min(max(0.0, amount), self.adjustment.most), 2)


def terms_for(
    signatories: list[Signatory], protect: Protection, scale: PublicScale | None
) -> tuple[TermSheet, Decision]:
    """The game's decision on both parties' gains, and the terms that spell it out."""
    parties = sorted(signatories, key=lambda one: (one.address.name, one.address.key))
    answers = [party.answer for party in parties]
    offers = [_offer(answers[n], answers[1 - n]) for n in (0, 1)]
    # Offers keep to the caps, which each site's owner set, and those replace the usual limit.
    limit = max(offer[0].epsilon for offer in offers)
    weights = read_terms(max_epsilon=limit, **_declared(answers))
    decision = decide(_gains(parties, offers, protect, scale), weights)
    agreed = [
        next((one for one in offer if level_of(one.epsilon) == part.level), None)
        for offer, part in zip(offers, decision.parties, strict=True)
    ]
    if any(one.projected for one in agreed if one):
        decision = replace(decision, setting=replace(decision.setting, is_estimate=True))
    commitments = [_commitment(answers[1 - n].gain, agreed[n], agreed[1 - n]) for n in (0, 1)]
    payment = None
    if paid := decision.payment:
        instalments = max(1, len(commitments[1 - paid.payer].steps))
        payment = AgreedPayment(paid.payer, paid.fair, paid.low, paid.high, instalments)
        if answers[paid.payer].weights.accuracy_weight is None:  # only the payee's are money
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
    )
    return replace(terms, terms_hash=terms.hashed()), decision


def _offer(sender: Answer, receiver: Answer) -> list[GainAt]:
    """What the receiver gains at each total that the sender can still end on, the highest first.

    What was sent cannot be taken back, so no total below it is on offer.
    """
    sent = receiver.gain.epsilon
    return [one for one in receiver.curve[::-1] if sent <= one.epsilon <= max(sent, sender.reach)]


def _gains(
    parties: list[Signatory],
    offers: list[list[GainAt]],
    protect: Protection,
    scale: PublicScale | None,
) -> Gains:
    def table(end: str) -> Floats:
        """A party's gain depends on the other's level alone."""
        first, second = ([getattr(one, end) for one in offer] for offer in offers)
        return np.array(np.meshgrid(second, first), float)

    mechanism, metric = MECHANISM_OF[protect], RMSE if scale else NDCG
    first, second = ([level_of(one.epsilon) for one in offer] for offer in offers)
    return Gains(
        parties=(parties[0].address.name, parties[1].address.name),
        levels=(np.array(first), np.array(second)),
        guarantees=tuple(
            tuple(mechanism.guarantee(level, scale_or_events(scale)) for level in levels)
            for levels in (first, second)
        ),
        means=table("mean"),
        lows=table("low"),
        highs=table("high"),
        metric=metric.name,
        one_way=True,
        feedback=metric.feedback,
        better=metric.better,
    )


def _declared(answers: list[Answer]) -> dict[str, Any]:
    """The game's options for the weights that either party declared."""
    options = {}
    for name in DeclaredWeights().amounts():
        declared = [getattr(answer.weights, name) for answer in answers]
        if declared != [None, None]:
            options[name] = [_DEFAULTS.get(name, 0.0) if one is None else one for one in declared]
    return options


def _commitment(so_far: GainAt, gives: GainAt | None, gets: GainAt | None) -> Commitment:
    """What is still to be sent goes in two steps, so that neither party risks all of it."""
    sent = Instalment(so_far.epsilon, so_far.share)
    if gives is None:
        return Commitment(sent, None, [], gets)
    final = Instalment(gives.epsilon, 1.0)
    if sent.share < 1:
        halfway = Instalment(final.epsilon, round((sent.share + 1) / 2, 1))
        is_between = sent.share < halfway.share < 1
    else:
        halfway = Instalment(round((sent.epsilon + final.epsilon) / 2, 0), 1.0)
        is_between = sent.epsilon + 1 <= halfway.epsilon <= final.epsilon - 1
    return Commitment(sent, gives.epsilon, [halfway] * is_between + [final] * (final != sent), gets)
