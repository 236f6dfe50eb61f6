"""Agreed terms in words. The page is the same at both sites, so it never says "you"."""

from typing import TYPE_CHECKING

from colgame.common.version import VERSION
from colgame.game.terms import ACCURACY_WEIGHT, PRIVACY_WEIGHT
from colgame.pilot.budget import precision_at
from colgame.pilot.keys import fingerprint
from colgame.pilot.results import AgreedTerms, Settlement
from colgame.privacy.accounting import best_guess
from colgame.privacy.mechanism import odds_of_guessing
from colgame.report.blocks import Block, Bullets, Grid, Lead, Paragraph
from colgame.report.markup import templates
from colgame.report.pilot.words import (
    UNITS,
    USEFUL,
    amount_sent,
    declared,
    gain_text,
    metric_of,
    money,
)
from colgame.report.words.notes import bullets, warnings

if TYPE_CHECKING:
    from colgame.pilot.payment import Rate
    from colgame.pilot.terms import Commitment, TermsFile

_NOT_ENFORCED = (
    "Nothing makes a party send a step or pay. Steps only bound the loss to one unreturned step, "
    "and whoever gets the last one has no further reason to keep its word.",
    "Gains and weights are each party's own statement, and cannot be checked by the other.",
    "A party can add more noise than agreed. That shows only as a release that is less useful "
    "than expected, which a difference in taste would explain as well.",
    "What was sent cannot be taken back, and nothing stops its recipient from passing it on.",
    "Each party's own ledger keeps its cap. It knows of no release that was made without it.",
)
_FRESH = "The terms below rest on these gains, and replace the earlier ones only if both sign."


def agreed(result: AgreedTerms) -> list[Block]:
    closing = (
        f"Terms hash: {result.terms_hash}. Your partner must get the same, with the same "
        f"version of colgame. The report for the contract is {result.out / 'terms.html'}."
    )
    opening: list[Block] = [Lead(_headline(result.terms))]
    if result.settlement:
        opening = [
            Lead(_settled(result.settlement)),
            Paragraph(f"{_FRESH} {_headline(result.terms)}"),
        ]
    return [*opening, *_body(result), Paragraph(closing)]


def _settled(settlement: Settlement) -> str:
    terms = settlement.terms
    assert terms.payment is not None
    total, advance = (_paid(one, terms) for one in (settlement.amount, terms.due_with_steps))
    return (
        f"On the measured gains, the terms {terms.hashed()[:16]} settle at {total} in all from "
        f"{_names(terms)[terms.payment.payer]}. The advance of {advance} counts towards that."
    )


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
            names=_names(terms),
            is_deal=terms.is_deal,
            headline=_headline(terms),
            terms_hash=result.terms_hash,
            blocks=[
                *warnings(result.findings),
                *_body(result),
                Bullets("How to read the figures", _explained(terms)),
                Grid(["party", "key", "card"], signatories, "The parties", text_columns=3),
            ],
        )
    )


def _names(terms: "TermsFile") -> list[str]:
    return [one.address.name for one in terms.parties]


def _headline(terms: "TermsFile") -> str:
    names = _names(terms)
    if not terms.is_deal and any(one.answer.useful is None for one in terms.parties):
        return "No deal yet: the steps so far are too small to show a gain that pays for one."
    if not terms.is_deal:
        return (
            f"No deal: at these gains and weights, no levels and no payment leave both {names[0]} "
            f"and {names[1]} better off."
        )
    levels = ", ".join(
        f"{name} shares at epsilon {one.epsilon:g}" if one.steps else f"{name} sends nothing more"
        for name, one in zip(names, terms.commitments, strict=True)
    )
    if (payment := terms.payment) is None:
        return f"{levels}, and nobody pays."
    proviso = " if the gains are as projected" * bool(terms.adjustment)
    return f"{levels}, and {names[payment.payer]} pays {_paid(payment.amount, terms)}{proviso}."


def _paid(value: float, terms: "TermsFile") -> str:
    return money(value, terms.currency if _is_money(terms) else "points")


def _is_money(terms: "TermsFile") -> bool:
    return all(one.answer.weights.accuracy_weight is not None for one in terms.parties)


def _body(result: AgreedTerms) -> list[Block]:
    terms = result.terms
    return [
        _figures(terms),
        *bullets("Steps", _steps(terms)),
        *bullets("Payment", _payment(terms)),
        Bullets("What each side reveals", _revealed(terms)),
        Bullets("What is not enforced", _NOT_ENFORCED),
    ]


def _figures(terms: "TermsFile") -> Grid:
    answers, protect = [one.answer for one in terms.parties], terms.protect
    gain = f"gain in {metric_of(protect)}"
    rows = [
        ["has sent", *(amount_sent(c.sent.epsilon, c.sent.share) for c in terms.commitments)],
        [f"{gain} so far", *(f"{gain_text(a.gain, protect)}, {USEFUL[a.useful]}" for a in answers)],
    ]
    if gains := [one.gain for one in terms.commitments if one.gain]:
        rows += [
            ["agrees to", *map(_agreed_level, terms.commitments)],
            [
                f"{gain} under the terms",
                *(
                    gain_text(g, protect) + ", projected" * g.projected if g.high else "0"
                    for g in gains
                ),
            ],
        ]
    stated = [declared(one.weights) for one in answers]
    rows += [
        [label, *(one[label] or "not declared" for one in stated)]
        for label in stated[0]
        if any(one[label] for one in stated)
    ]
    return Grid(["", *_names(terms)], rows, text_columns=3)


def _agreed_level(commitment: "Commitment") -> str:
    if commitment.steps:
        return f"epsilon {commitment.epsilon:g}"
    is_less = commitment.epsilon != commitment.sent.epsilon
    return "nothing more" + f" (priced at epsilon {commitment.epsilon:g})" * is_less


def _steps(terms: "TermsFile") -> list[str]:
    if not terms.is_deal:
        return []
    lines = []
    for name, one in zip(_names(terms), terms.commitments, strict=True):
        if one.steps:
            totals = ", then to ".join(amount_sent(s.epsilon, s.share) for s in one.steps)
            lines.append(f"{name} brings its total to {totals}" + " for all" * (one.sent.share < 1))
        else:
            lines.append(f"{name} sends nothing more")
    turns = ["Each waits for the other's step, or its payment, before its own next one"]
    return [f"{line}." for line in lines + turns * any(one.steps for one in terms.commitments)]


def _payment(terms: "TermsFile") -> list[str]:
    names, payment = _names(terms), terms.payment
    if payment is None:
        return []
    payer, payee = names[payment.payer], names[1 - payment.payer]
    parts = f" in {payment.instalments} equal parts, one after each of {payee}'s steps"
    parts *= payment.instalments > 1
    fair, low, high = (_paid(v, terms) for v in (payment.amount, payment.low, payment.high))
    lines = [
        f"At the gains above, {fair} splits the surplus evenly, and anything from {low} to {high} "
        "leaves both better off."
    ]
    if (adjustment := terms.adjustment) is None:
        lines.append(f"{payer} pays {payee} {fair}{parts}.")
    else:
        advance = f"pays {payee} an advance of {_paid(adjustment.advance, terms)}{parts}"
        lines += [
            f"{payer} {advance}. That is the even split at the cautious end of the projection."
            if adjustment.advance
            else f"{payer} pays no advance: at the projection's cautious end, nothing is owed.",
            *(_rate(rate, terms) for rate in adjustment.rates),
            f"The final amount lies between 0 and {_paid(adjustment.most, terms)}. After the last "
            "step, pilot agree works it out from the gains files, and the difference from the "
            "advance is paid or refunded.",
        ]
    lines.append("Amounts are totals: whatever was paid under earlier terms counts towards them.")
    if not _is_money(terms):
        lines.append(
            "Points are not money: a party that declared no value is taken to count a gain of 1% "
            "as 1. Both can repeat pilot receive with --value-per-percent and --currency."
        )
    return lines


def _rate(rate: "Rate", terms: "TermsFile") -> str:
    above, below = ("more", "less") if rate.per_percent > 0 else ("less", "more")
    return (
        f"For each point that the measured gain of {_names(terms)[rate.party]} lies above "
        f"{100 * rate.gain.mean:g}%, the payment is {_paid(abs(rate.per_percent), terms)} {above}, "
        f"and for each point below it, as much {below}."
    )


def _explained(terms: "TermsFile") -> list[str]:
    if terms.protect == "user":
        gain = "the share by which NDCG@10, a score for top-ten lists, rises"
        highest = max(max(one.epsilon or 0, one.sent.epsilon) for one in terms.commitments)
        odds = odds_of_guessing(best_guess(precision_at(highest) ** -0.5))
        meaning = (
            f"At {highest:g}, someone who knows all other users can guess whether one person is "
            f"in the data {odds}."
        )
    else:
        gain, meaning = "the share by which the error of predicted ratings (RMSE) falls", ""
    return [
        f"A gain is {gain} on a party's own held-out data. Brackets hold its 95% interval.",
        f"The smaller an epsilon, the stronger the protection. {meaning}".strip(),
        "The privacy weight is what sharing unprotected data would cost. Where it is not declared "
        f"it counts as {PRIVACY_WEIGHT:g}, and a 1% gain as worth {ACCURACY_WEIGHT / 100:g}.",
    ]


def _revealed(terms: "TermsFile") -> list[str]:
    if terms.protect == "user":
        released = (
            "Noisy counts of items and of pairs of popular items, and no user or event. Not "
            "protected: what is true of many users at once."
        )
    else:
        released = (
            "Ratings under random pseudonyms, some changed at random. Not protected: which items "
            "each user rated, by which people can be recognised, and a user's taste."
        )
    return [
        released,
        f"Each epsilon is the total towards the other party, with the card. It protects "
        f"{UNITS[terms.protect]}, with delta {terms.delta:g}, and a tenth of that more for each "
        "list of items that was drawn from the data.",
        "On the card: name, cap, any declared catalogue, and noisy size and item figures.",
        "In the gains file: rounded gains from raw data, with no guarantee; declared weights; and "
        "the epsilon that its author has left.",
    ]
