"""The payment of agreed terms in words: a sum only where the payer said what a gain is worth."""

from typing import TYPE_CHECKING

from colgame.pilot.results import Settlement
from colgame.report.numbers import share
from colgame.report.pilot.words import money

if TYPE_CHECKING:
    from colgame.pilot.payment import Adjustment, Payment, Rate
    from colgame.pilot.terms import TermsFile


def in_headline(terms: "TermsFile") -> str:
    if (payment := terms.payment) is None:
        return "nobody pays"
    payer, _ = _sides(terms, payment)
    if not terms.is_priced:
        return f"{payer} pays a sum that is still to be named"
    pays = f"{payer} pays {_sum(terms, payment.amount)}"
    if terms.adjustment is None:
        return f"{pays} in all"
    most = _sum(terms, terms.adjustment.most)
    return f"{pays} if the gains are as projected, and {most} at most"


def clauses(terms: "TermsFile") -> list[str]:
    if (payment := terms.payment) is None:
        return []
    payer, payee = _sides(terms, payment)
    if not terms.is_priced:
        part = share(payment.amount / payment.high)
        return [
            f"Unpaid, {payee} gains too little to cover what sharing costs it. An even split has "
            f"{payer} pay {part} of what the deal is worth to it."
        ]
    parts = f" in {payment.instalments} equal parts, one after each of {payee}'s steps"
    parts *= payment.instalments > 1
    schedule = [f"{payer} pays {payee} {_sum(terms, payment.amount)}{parts}."]
    if terms.adjustment:
        schedule = _advance_and_settlement(terms, payment, terms.adjustment, parts)
    return [
        _range(terms, payment),
        *schedule,
        "Amounts are one-off totals: whatever was paid under earlier terms counts towards them.",
    ]


def settlement(settled: Settlement | None) -> str:
    if settled is None or not settled.terms.is_priced:
        return ""
    terms = settled.terms
    assert terms.payment is not None
    (payer, payee), advance = _sides(terms, terms.payment), terms.due_with_steps
    balance = _sum(terms, abs(settled.amount - advance))
    rest = f"{payer} owes {balance}" if settled.amount >= advance else f"{payee} refunds {balance}"
    return (
        f"On the measured gains, the terms {terms.hashed()[:16]} settle at "
        f"{_sum(terms, settled.amount)} in all from {payer}."
    ) + f" After the advance of {_sum(terms, advance)}, {rest}." * bool(advance)


def _range(terms: "TermsFile", payment: "Payment") -> str:
    fair, low, high = (_sum(terms, one) for one in (payment.amount, payment.low, payment.high))
    split = f"At the gains above, {fair} splits the surplus evenly"
    if _cost_is_declared(terms, payment):
        return f"{split}, and anything from {low} to {high} leaves both better off."
    payer, payee = _sides(terms, payment)
    return (
        f"{split}, and {payer} is better off up to {high}. The least that {payee} should take is "
        "not known, since it declared no cost of sharing."
    )


def _advance_and_settlement(
    terms: "TermsFile", payment: "Payment", adjustment: "Adjustment", parts: str
) -> list[str]:
    payer, payee = _sides(terms, payment)
    advance = f"pays {payee} an advance of {_sum(terms, adjustment.advance)}{parts}"
    is_short = adjustment.advance < payment.low and _cost_is_declared(terms, payment)
    short = f" At the cautious end, it may not cover what sharing costs {payee}." * is_short
    return [
        f"{payer} {advance}. That is the even split at the cautious end of the projection."
        if adjustment.advance
        else f"{payer} pays no advance: at the projection's cautious end, nothing is owed.",
        *(_rate(terms, rate) for rate in adjustment.rates),
        f"The final amount lies between 0 and {_sum(terms, adjustment.most)}. After the last "
        "step it is worked out from the gains files, and the difference from the advance is paid "
        f"or refunded.{short}",
    ]


def _rate(terms: "TermsFile", rate: "Rate") -> str:
    above, below = ("more", "less") if rate.per_percent > 0 else ("less", "more")
    return (
        f"For each percentage point that the measured gain of {terms.names[rate.party]} lies above "
        f"{100 * rate.gain.mean:g}%, the payment is {_sum(terms, abs(rate.per_percent))} {above}, "
        f"and for each one below it, as much {below}."
    )


def _cost_is_declared(terms: "TermsFile", payment: "Payment") -> bool:
    return terms.parties[1 - payment.payer].answer.weights.privacy_weight is not None


def _sides(terms: "TermsFile", payment: "Payment") -> tuple[str, str]:
    return terms.names[payment.payer], terms.names[1 - payment.payer]


def _sum(terms: "TermsFile", value: float) -> str:
    return money(value, terms.currency)
