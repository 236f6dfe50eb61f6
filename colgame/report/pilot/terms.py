"""Agreed terms in words. The page is the same at both sites, so it never says "you"."""

from dataclasses import replace
from typing import TYPE_CHECKING

from colgame.common.version import VERSION
from colgame.game.options import ACCURACY_WEIGHT, PRIVACY_WEIGHT
from colgame.pilot.gains import GainAt
from colgame.pilot.keys import fingerprint
from colgame.pilot.results import AgreedTerms
from colgame.privacy.accounting import best_guess
from colgame.privacy.budget import precision_at
from colgame.privacy.mechanism import odds_of_guessing
from colgame.report.blocks import Block, Bullets, Grid, Lead, Paragraph
from colgame.report.markup import templates
from colgame.report.numbers import share
from colgame.report.pilot.words import (
    UNITS,
    USEFUL,
    amount_sent,
    declared,
    exact_sum,
    gain_text,
    metric_of,
    worth_of,
)
from colgame.report.words.notes import bullets, paragraph, warnings

if TYPE_CHECKING:
    from colgame.pilot.terms import Commitment, Signatory, TermSheet

_NOT_ENFORCED = (
    "Nothing makes a party send a step or pay. Steps only bound the loss to one unreturned step, "
    "and whoever gets the last one has no further reason to keep its word.",
    "Gains and weights are each party's own statement, and cannot be checked by the other.",
    "A party can add more noise than agreed. That shows only as a release that is less useful "
    "than expected, which a difference in taste would explain as well.",
    "What was sent cannot be taken back, and nothing stops its recipient from passing it on.",
    "Each party's own ledger keeps its cap. It knows of no release that was made without it.",
)


def agreed(result: AgreedTerms) -> list[Block]:
    closing = (
        f"Terms hash: {result.terms_hash}. Your partner must get the same, with the same "
        f"version of colgame. The page for the contract is {result.out / 'terms.html'}."
    )
    return [*_opening(result), *_body(result), Paragraph(closing)]


def _opening(result: AgreedTerms) -> list[Block]:
    return [Lead(result.decision.headline), *paragraph(_sum(result)), *_settlement(result)]


def page(result: AgreedTerms) -> str:
    terms = result.terms
    signatories = [
        [one.address.name, fingerprint(one.address.key), one.address.card[:16]]
        for one in terms.parties
    ]
    return (
        templates()
        .get_template("pilot_terms.html")
        .render(
            version=VERSION,
            names=terms.names,
            verdict=terms.verdict,
            can_be_signed=terms.is_deal and (terms.is_priced or terms.payment is None),
            opening=_opening(result),
            terms_hash=result.terms_hash,
            blocks=[
                *warnings(replace(one, remedy="") for one in result.findings),
                *_body(result),
                Bullets("How to read the figures", _explained(terms)),
                Grid(["party", "key", "card"], signatories, "The parties", text_columns=3),
            ],
        )
    )


def _sum(result: AgreedTerms) -> str:
    if (payment := result.decision.payment) is None:
        return ""
    payer, payee = _sides(result.terms)
    if payment.amount is None:
        return (
            f"The sum is still to be named. It comes to {share(payment.share)} of what the gain is "
            f"worth to {payer}."
        )
    return f"{payer} pays {payee} {exact_sum(payment.amount, result.terms.currency)} in all."


def _payment(result: AgreedTerms) -> list[str]:
    terms = result.terms
    if terms.payment is None or not terms.is_priced:
        return []
    (payer, payee), payment = _sides(terms), terms.payment
    fair, low, high = (
        exact_sum(n, terms.currency) for n in (payment.amount, payment.low, payment.high)
    )
    is_cost_known = terms.parties[1 - payment.payer].answer.weights.privacy_weight is not None
    floor = f"{payee} is better off from {low} on" if is_cost_known else f"{payee} declared no cost"
    when = "on signing"
    if terms.commitments[1 - payment.payer].steps:
        parts = f"in {payment.instalments} equal parts, one after each of {payee}'s steps"
        when = parts if payment.instalments > 1 else f"after {payee}'s step"
    return [
        f"At the low end of each gain's interval, {fair} leaves both equally well off. There, "
        f"{payer} is better off up to {high}, and {floor}.",
        f"It is due {when}.",
        "It is a one-off total: whatever was paid under earlier terms counts towards it.",
    ]


def _settlement(result: AgreedTerms) -> list[Block]:
    if result.settlement is None or not result.settlement.terms.is_priced:
        return []
    terms, amount = result.settlement.terms, result.settlement.amount
    assert terms.adjustment is not None
    (payer, payee), advance = _sides(terms), terms.adjustment.advance
    total, paid, rest = (
        exact_sum(n, terms.currency) for n in (amount, advance, abs(amount - advance))
    )
    balance = f"{payer} owes {rest}" if amount >= advance else f"{payee} refunds {rest}"
    return paragraph(
        f"These terms replace the earlier ones, {terms.hashed()[:16]}, only if both sign. On the "
        f"measured gains, those settle at {total}: after the advance of {paid}, {balance}."
    )


def _sides(terms: "TermSheet") -> tuple[str, str]:
    """The payer's name, and the payee's."""
    assert terms.payment is not None
    return terms.names[terms.payment.payer], terms.names[1 - terms.payment.payer]


def _body(result: AgreedTerms) -> list[Block]:
    terms = result.terms
    return [
        _figures(terms),
        *bullets("Steps", _steps(terms)),
        *bullets("Payment", _payment(result)),
        Bullets("What each side reveals", _revealed(terms)),
        Bullets("What is not enforced", _NOT_ENFORCED),
    ]


def _figures(terms: "TermSheet") -> Grid:
    answers, protect = [one.answer for one in terms.parties], terms.protect
    gain = f"gain in {metric_of(protect)}"
    rows = [
        ["has sent", *(amount_sent(c.sent.epsilon, c.sent.share) for c in terms.commitments)],
        [f"{gain} so far", *(f"{gain_text(a.gain, protect)}, {USEFUL[a.useful]}" for a in answers)],
    ]
    if terms.is_deal:
        gains = [one.gain for one in terms.commitments]
        totals = (f"epsilon {c.epsilon:g}" if c.epsilon else "nothing" for c in terms.commitments)
        texts = (
            gain_text(g, protect) + ", projected" * g.projected if g else "none" for g in gains
        )
        rows += [["sends under the terms", *totals], ["gain under the terms", *texts]]
        values = [one.weights.accuracy_weight for one in answers]
        if any(values):
            rows += [["worth of that gain", *map(_worth, gains, values, [terms.currency] * 2)]]
    stated = [declared(one.weights) for one in answers]
    rows += [
        [label, *(one[label] or "not declared" for one in stated)]
        for label in stated[0]
        if any(one[label] for one in stated)
    ]
    return Grid(["", *terms.names], rows, text_columns=3)


def _worth(gain: GainAt | None, weight: float | None, currency: str | None) -> str:
    if gain is None:
        return "none"
    return "not declared" if weight is None else worth_of(gain, weight, currency)


def _steps(terms: "TermSheet") -> list[str]:
    if not terms.is_deal:
        return []
    turns = ["Each waits for the other's step, or its payment, before its own next one."]
    lines = map(_own_steps, terms.parties, terms.commitments)
    return [*lines, *turns * any(one.steps for one in terms.commitments)]


def _own_steps(party: "Signatory", commitment: "Commitment") -> str:
    name, sent = party.address.name, commitment.sent
    if commitment.epsilon is None:
        return f"{name} sends nothing more. Its trial release is no part of the deal."
    if not commitment.steps:
        return f"{name} has already sent all that the terms ask of it."
    totals = ", then to ".join(amount_sent(one.epsilon, one.share) for one in commitment.steps)
    totals += " for all" * (sent.share < 1)
    is_all = commitment.steps[-1].epsilon >= party.answer.reach
    used_up = " That uses up its cap: nothing is left for newer data or another partner."
    return f"{name} brings its total to {totals}." + used_up * is_all


def _explained(terms: "TermSheet") -> list[str]:
    gain = {
        "user": "NDCG@10, a score for top-ten lists, rises",
        "value": "the error of predicted ratings (RMSE) falls",
    }[terms.protect]
    unit = f" {terms.currency}" if terms.currency else ""
    return [
        f"A gain is the share by which {gain} on a party's own held-out data. Brackets hold its "
        "95% interval. What it is worth is that party's own estimate, and no measured revenue.",
        "The smaller an epsilon, the stronger the protection.",
        "The privacy weight is what sharing unprotected data would cost. Where it is not declared "
        f"it counts as {PRIVACY_WEIGHT:g}{unit}, and a 1% gain as worth "
        f"{ACCURACY_WEIGHT / 100:g}{unit}.",
    ]


def _odds(name: str, commitment: "Commitment") -> str:
    epsilon = max(commitment.epsilon or 0, commitment.sent.epsilon)
    odds = odds_of_guessing(best_guess(precision_at(epsilon) ** -0.5))
    return (
        f"At epsilon {epsilon:g}, someone who knows all other users of {name} can guess whether "
        f"one person is among them {odds}."
    )


def _revealed(terms: "TermSheet") -> list[str]:
    if terms.protect == "user":
        released = [
            "Noisy counts of items and of pairs of popular items, and no user or event. Not "
            "protected: what is true of many users at once.",
            *map(_odds, terms.names, terms.commitments),
        ]
    else:
        released = [
            "Ratings under random pseudonyms, some changed at random. Not protected: which items "
            "each user rated, by which people can be recognised, and a user's taste."
        ]
    return [
        *released,
        f"Each epsilon is the total towards the other party, with the card. It protects "
        f"{UNITS[terms.protect]}, with delta {terms.delta:g}, and a tenth of that more for each "
        "list of items that was drawn from the data.",
        "On the card: name, cap, any declared catalogue, and noisy size and item figures.",
        "In the gains file: rounded gains from raw data, with no guarantee; declared weights; and "
        "the epsilon that its author has left.",
    ]
