"""Agreed terms in words. The page is the same at both sites, so it never says "you"."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from colgame.common.findings import Finding
from colgame.common.odds import plain_odds
from colgame.common.version import VERSION
from colgame.game.options import ACCURACY_WEIGHT, PRIVACY_WEIGHT
from colgame.pilot.keys import fingerprint
from colgame.pilot.results import AgreedTerms, SignedTerms
from colgame.privacy.accounting import best_guess
from colgame.privacy.budget import precision_at
from colgame.report.blocks import Block, Bullets, Grid, Lead, Paragraph
from colgame.report.markup import templates
from colgame.report.pilot.words import (
    UNITS,
    USEFUL,
    amount_sent,
    declared,
    exact_sum,
    gain_text,
    metric_of,
    spending,
    worth_of,
)
from colgame.report.words.notes import bullets, paragraph, warnings

if TYPE_CHECKING:
    from colgame.pilot.statements import Statement
    from colgame.pilot.terms import Commitment, TermSheet

_NO_ADVICE = "This is a term sheet, and no legal advice. Have it checked before you sign."
_NOT_ENFORCED = (
    "Nothing makes a party send a step or pay. Steps only bound the loss to one unreturned step, "
    "and whoever gets the last one has no further reason to keep its word.",
    "Offers, gains and weights are each party's own statement, and cannot be checked by the other.",
    "A party can add more noise than agreed. That shows only as a release that is less useful "
    "than expected, which a difference in taste would explain as well.",
    "What was sent cannot be taken back, and no software holds its recipient to the conditions.",
    "Each party's own ledger keeps its cap. It knows of no release that was made without it.",
)


def agreed(result: AgreedTerms) -> list[Block]:
    closing = (
        f"Terms hash: {result.terms_hash}. Your partner must get the same, with the same "
        f"version of colgame. To read or print all this, open {result.out / 'terms.html'}."
    )
    left = result.budget and f"This is how the terms leave your site. {spending(result.budget)}"
    return [
        *_opening(result.terms),
        *_body(result.terms),
        *paragraph(left or ""),
        Paragraph(closing),
    ]


def signed(result: SignedTerms) -> list[Block]:
    terms, signers = result.terms, result.signers
    mail = f" Mail {result.out} to your partner. With both signatures, anyone can run pilot verify."
    return [
        Lead(f"Signed by {' and '.join(signers)}: the terms {terms.terms_hash}."),
        *paragraph(" ".join(filter(None, [terms.headline, _sum(terms)])) + mail * bool(result.out)),
        Grid(["party", "key"], [*signers.items()], text_columns=2),
    ]


def _opening(terms: "TermSheet") -> list[Block]:
    return [
        Lead(terms.headline or ""),
        *paragraph(_sum(terms)),
        *paragraph(_NO_ADVICE * terms.is_deal),
    ]


def page(terms: "TermSheet", cautions: Iterable[Finding]) -> str:
    """It shows only what the hash covers."""
    signatories = [
        [one.address.name, fingerprint(one.address.key), one.address.card[:16]]
        for one in terms.parties
    ]
    blocks = [
        *warnings(replace(one, remedy="") for one in cautions),
        *_body(terms),
        Bullets("How to read the figures", _explained(terms)),
        Grid(["party", "key", "card"], signatories, "The parties", text_columns=3),
    ]
    template = templates().get_template("pilot_terms.html")
    return template.render(version=VERSION, terms=terms, opening=_opening(terms), blocks=blocks)


def _sum(terms: "TermSheet") -> str:
    if terms.payment is None:
        return ""
    if terms.is_unpriced:
        return "The sum is still to be named."
    payer, payee = _sides(terms)
    return f"{payer} pays {payee} {exact_sum(terms.payment.amount, terms.currency)} in all."


def _payment(terms: "TermSheet") -> list[str]:
    if terms.payment is None or terms.is_unpriced:
        return []
    (payer, payee), payment = _sides(terms), terms.payment
    fair, low, high = (
        exact_sum(n, terms.currency) for n in (payment.amount, payment.low, payment.high)
    )
    buyer, seller = terms.parties[payment.payer], terms.parties[1 - payment.payer]
    worth = "what its gain is worth at the low end of the interval, less its costs"
    cost = "its declared costs, less what it gains itself"
    if seller.answer and seller.weights.privacy_weight is None:
        cost = "it declared no cost of sharing"
    return [
        f"{high} is the most that {payer} would pay: {'its offer' if buyer.offer else worth}.",
        f"{low} is the least that {payee} would take: {'its offer' if seller.offer else cost}.",
        f"{fair} is the price. It lies halfway, so both gain the same from the deal.",
    ]


def _sides(terms: "TermSheet") -> tuple[str, str]:
    """The payer's name, and the payee's."""
    assert terms.payment is not None
    return terms.names[terms.payment.payer], terms.names[1 - terms.payment.payer]


def _body(terms: "TermSheet") -> list[Block]:
    columns = [_figures(terms, *own) for own in zip(terms.parties, terms.commitments, strict=True)]
    rows = [
        [label, *(column[label] or "not stated" for column in columns)]
        for label in columns[0]
        if any(column[label] for column in columns)
    ]
    return [
        Grid(["", *terms.names], rows, text_columns=3),
        *bullets("Steps", _steps(terms)),
        *bullets("Payment", _payment(terms)),
        *bullets("Conditions", (f"{n}. {text}" for n, text in (terms.conditions or {}).items())),
        Bullets("What each side reveals", _revealed(terms)),
        *bullets("What is not enforced", _NOT_ENFORCED * terms.is_deal),
    ]


def _figures(terms: "TermSheet", party: "Statement", own: "Commitment") -> dict[str, str | None]:
    answer, offer, value = party.answer, party.offer, party.weights.accuracy_weight
    final = own.steps[-1] if own.steps else own.sent if own.epsilon else None
    told = price = worth = None
    if offer:
        amount = exact_sum(offer.amount, terms.currency)
        price = f"to {offer.side} {amount}, at {amount_sent(offer.total)}"
    if answer:
        told = f"{gain_text(answer.gain, terms.protect)}, {USEFUL[answer.useful]}"
        worth = worth_of(own.gain, value, terms.currency) if own.gain and value else None
    return {
        "has sent": amount_sent(own.sent),
        "offer": price,
        f"gain in {metric_of(terms.protect)}": told,
        "sends under the terms": amount_sent(final) if terms.is_deal else None,
        "worth of what it gets": worth,
        **declared(party.weights),
    }


def _steps(terms: "TermSheet") -> list[str]:
    if not terms.is_deal:
        return []
    turns = ["Each waits for the other's step, or its payment, before its own next one."]
    lines = map(_own_steps, terms.names, terms.commitments)
    return [*lines, *turns * any(one.steps for one in terms.commitments)]


def _own_steps(name: str, commitment: "Commitment") -> str:
    if commitment.epsilon is None:
        trial = " more. Its trial release is no part of the deal" * bool(commitment.sent)
        return f"{name} sends nothing{trial}."
    if not commitment.steps:
        return f"{name} has already sent all that the terms ask of it."
    return f"{name} brings its total to {', then to '.join(map(amount_sent, commitment.steps))}."


def _explained(terms: "TermSheet") -> list[str]:
    gain = {
        "user": "NDCG@10, a score for top-ten lists, rises",
        "value": "the error of predicted ratings (RMSE) falls",
    }[terms.protect]
    unit = f" {terms.currency}" if terms.currency else ""
    on_gains = [
        f"A gain is the share by which {gain} on a party's own held-out data. Brackets hold its "
        "95% interval. What it is worth is that party's own estimate, and no measured revenue.",
        "The privacy weight is what sharing unprotected data would cost. Where it is not declared "
        f"it counts as {PRIVACY_WEIGHT:g}{unit}, and a 1% gain as worth "
        f"{ACCURACY_WEIGHT / 100:g}{unit}.",
    ]
    has_gains = any(party.answer for party in terms.parties)
    basics = [
        "A release is a file with a protected form of a party's data. It can come in steps.",
        "Epsilon measures how much it can tell about one person: the smaller, the less. Delta is "
        "the chance that this bound fails.",
    ]
    return [*basics, *on_gains * has_gains]


def _promise(terms: "TermSheet", party: "Statement", commitment: "Commitment") -> str:
    name = party.address.name
    if party.offer is None or party.has_shared_gains:
        return (
            f"{name} has shared its gains, which come from raw data and can give away one person. "
            "Nothing is promised for its users."
        )
    if terms.protect == "value":
        return ""
    epsilon = max(commitment.epsilon or 0, party.offer.spent)
    odds = plain_odds(best_guess(precision_at(epsilon) ** -0.5), at_most=True)
    return (
        f"At epsilon {epsilon:.3g}, someone who knows all other users of {name} can guess whether "
        f"one person is among them, and be {odds}."
    )


def _revealed(terms: "TermSheet") -> list[str]:
    if terms.protect == "user":
        released = [
            "In a release: noisy counts of items and of pairs of popular items, and no user or "
            "event. Not protected: what is true of many users at once.",
        ]
    else:
        released = [
            "In a release: ratings under random pseudonyms, some changed at random. Not "
            "protected: which items each user rated, by which people can be recognised, and a "
            "user's taste."
        ]
    return [
        *released,
        *filter(None, map(partial(_promise, terms), terms.parties, terms.commitments)),
        f"Each epsilon is the total towards the other party, with the card. It protects "
        f"{UNITS[terms.protect]}, with delta {terms.delta:g}, and a tenth of that more for each "
        "list of items that was drawn from the data.",
        "On the card: name, cap, any declared catalogue, and noisy size, dates and item figures.",
        "The offers, gains and weights above.",
    ]
