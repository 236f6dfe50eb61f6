"""From two gains files to terms. They depend on nothing else, so both sites get the same."""

from dataclasses import dataclass, field, fields, replace
from typing import ClassVar

import numpy as np

from colgame.common.intervals import SamplingError, t_quantile
from colgame.common.options import pick
from colgame.common.stored import StoredFile
from colgame.curves.gain import score_after
from colgame.curves.guarantee import Guarantee, level_of
from colgame.curves.result import Curves
from colgame.data.scale import Scale
from colgame.evaluation.metrics import NDCG, RMSE
from colgame.game.options import TermsOptions
from colgame.game.solution import Solution
from colgame.game.solve import solve
from colgame.game.terms import ACCURACY_WEIGHT, PRIVACY_WEIGHT
from colgame.pilot.card import Protection, PublicScale
from colgame.pilot.envelope import Address
from colgame.pilot.gains import Answer, DeclaredWeights, GainAt
from colgame.pilot.ledger import Instalment
from colgame.pilot.packing import Digest, canonical_bytes, digest_of
from colgame.pilot.payment import Adjustment, Payment, adjustment_for, three_digits
from colgame.privacy.budget import DELTA
from colgame.privacy.co_occurrence import CoOccurrence
from colgame.privacy.randomized_response import RandomizedResponse

_DEFAULTS = {"privacy_weight": PRIVACY_WEIGHT, "accuracy_weight": ACCURACY_WEIGHT}
_GROUPS = 256  # so many that the margins count as known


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
        epsilon: The total that it agrees to; None where there is no deal.
        gain: From the other's release at the agreed level.
    """

    sent: Instalment
    epsilon: float | None
    steps: list[Instalment]
    gain: GainAt | None


@dataclass(frozen=True, kw_only=True)
class TermsFile(StoredFile):
    """``terms_hash`` is the SHA-256 of all other keys but "kind", as sorted JSON without spaces."""

    kind: ClassVar[str] = "pilot-terms"
    newest_format: ClassVar[int] = 2
    remedy: ClassVar[str] = "Run colgame pilot agree again."

    protect: Protection
    scale: PublicScale | None
    delta: float
    parties: list[Signatory] = field(repr=False)
    commitments: list[Commitment]
    payment: Payment | None
    adjustment: Adjustment | None = None  # since format 2
    terms_hash: Digest | None = None

    @property
    def is_deal(self) -> bool:
        return self.commitments[0].epsilon is not None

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

    @property
    def due_with_steps(self) -> float:
        if self.adjustment:
            return self.adjustment.advance
        return self.payment.amount if self.payment else 0.0

    def hashed(self) -> str:
        content = {one.name: getattr(self, one.name) for one in fields(self)}
        del content["terms_hash"]
        if self.format == 1:
            del content["adjustment"]
        return digest_of(canonical_bytes(content))


def terms_for(
    signatories: list[Signatory], protect: Protection, scale: PublicScale | None
) -> tuple[TermsFile, Solution]:
    """The contract of the game or, where one party would refuse that, the one with a payment."""
    parties = sorted(signatories, key=lambda one: (one.address.name, one.address.key))
    offers = [_offer(parties[n].answer, parties[1 - n].answer) for n in (0, 1)]
    solution = solve(_curves(parties, offers, scale), **_weights(parties))
    outcome, transfer = solution.recommended, solution.side_payment
    if transfer and (transfer.needed or outcome is None):
        outcome = transfer.outcome
    else:
        transfer = None
    agreed = [offers[n][outcome.cell[n]] if outcome else None for n in (0, 1)]
    commitments = [_commitment(parties[1 - n].answer, agreed[n], agreed[1 - n]) for n in (0, 1)]
    payment = adjustment = None
    if transfer:
        fair, low, high = map(three_digits, (transfer.fair, transfer.low, transfer.high))
        instalments = max(1, len(commitments[1 - transfer.payer].steps))
        payment = Payment(transfer.payer, fair, low, high, instalments)
        adjustment = adjustment_for(payment, [one.gain for one in commitments], solution.terms)
    terms = TermsFile(
        format=TermsFile.newest_format,
        protect=protect,
        scale=scale,
        delta=DELTA,
        parties=parties,
        commitments=commitments,
        payment=payment,
        adjustment=adjustment,
    )
    return replace(terms, terms_hash=terms.hashed()), solution


def _offer(sender: Answer, receiver: Answer) -> list[GainAt]:
    """What the receiver gains at each level that the sender can play, by ascending level.

    A release that has not been shown to be useful counts as nothing, and one that does harm would
    be left unused. Further batches of ratings cannot go below the epsilon of the first.
    """
    sent = receiver.gain
    lowest, highest = sent.epsilon * (sent.share < 1), max(sent.epsilon, sender.reach)
    playable = [one for one in reversed(receiver.curve) if lowest <= one.epsilon <= highest]
    if not receiver.useful:
        return [replace(one, mean=0.0, low=0.0, high=0.0) for one in playable]
    return [
        replace(one, mean=max(0.0, one.mean), low=max(0.0, one.low), high=max(0.0, one.high))
        for one in playable
    ]


def _curves(
    parties: list[Signatory], offers: list[list[GainAt]], scale: PublicScale | None
) -> Curves:
    """Scores are in units of each party's score alone, which is not disclosed."""
    shape = len(offers[0]), len(offers[1])
    gains, errors = np.zeros((2, *shape)), np.zeros((2, 2, *shape))
    for party in (0, 1):
        offer, along = offers[1 - party], (np.s_[None, :], np.s_[:, None])[party]
        gains[party] = np.array([one.mean for one in offer])[along]
        margins = np.array([one.mean - one.low for one in offer])
        errors[party, party] = margins[along] / t_quantile(_GROUPS)
    mechanism, metric = (RandomizedResponse(), RMSE) if scale else (CoOccurrence(), NDCG)
    first, second = (np.array([level_of(one.epsilon) for one in offer]) for offer in offers)
    public = scale.as_scale() if scale else Scale(0.0, 1.0)
    guarantees: list[tuple[Guarantee, ...]] = [
        tuple(mechanism.guarantee(level, public) for level in levels.tolist())
        for levels in (first, second)
    ]
    return Curves(
        parties=(parties[0].address.name, parties[1].address.name),
        mechanisms=(mechanism.name, mechanism.name),
        protocol="exchange",
        metric=metric.name,
        levels=(first, second),
        alone=np.ones((1, 2)),
        together=score_after(np.ones_like(gains), gains, metric.better)[None],
        guarantees=tuple(guarantees),
        better=metric.better,
        sampling_error=SamplingError(errors, _GROUPS, lasting=1.0),
    )


def _weights(parties: list[Signatory]) -> TermsOptions:
    options = {}
    for name in DeclaredWeights().amounts():
        declared = [getattr(party.answer.weights, name) for party in parties]
        if declared != [None, None]:
            options[name] = [_DEFAULTS.get(name, 0.0) if one is None else one for one in declared]
    return pick(options, TermsOptions)


def _commitment(receiver: Answer, gives: GainAt | None, gets: GainAt | None) -> Commitment:
    """What is still to be sent goes in two steps, so that neither party risks all of it."""
    sent = Instalment(receiver.gain.epsilon, receiver.gain.share)
    if gives is None:
        return Commitment(sent, None, [], None)
    final = Instalment(max(gives.epsilon, sent.epsilon), 1.0 if receiver.useful else sent.share)
    if sent.share < 1:
        halfway = Instalment(final.epsilon, round((sent.share + final.share) / 2, 1))
        is_between = sent.share < halfway.share < final.share
    else:
        halfway = Instalment(round((sent.epsilon + final.epsilon) / 2, 0), 1.0)
        is_between = sent.epsilon + 1 <= halfway.epsilon <= final.epsilon - 1
    return Commitment(sent, gives.epsilon, [halfway] * is_between + [final] * (final != sent), gets)
