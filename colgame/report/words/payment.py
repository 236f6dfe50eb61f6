"""The advice on events where one party must pay the other."""

from colgame.game.solution import SidePayment, Solution
from colgame.report.numbers import amount
from colgame.report.words.names import party_names

ADVICE = "Collaborate with a payment"
CONFIDENCE = (
    "The payer's gain covers both sides' costs even at the low end of its 95% interval. The most "
    "that it should pay is only as sure as that gain."
)


def advice(solution: Solution, payment: SidePayment) -> str:
    names = party_names(solution.curves)
    return (
        f"{ADVICE}: {names[payment.payer]} pays {names[1 - payment.payer]} between "
        f"{amount(payment.low)} and {amount(payment.high)}, and {amount(payment.fair)} is fair"
        f"{' (1 is the worth of a gain of 1%)' * ('accuracy_weight' in solution.terms.defaulted)}."
    )


def explanation(solution: Solution, payment: SidePayment) -> str:
    payer, payee = (party_names(solution.curves)[n] for n in (payment.payer, 1 - payment.payer))
    reason = f"Unpaid, {payee} gains too little to cover what sharing costs it."
    if not payment.needed:
        reason = f"Unpaid, whether {payee} gains enough to cover its costs is within noise."
    if (safe := payment.outcome.utilities[payment.payer].low) < payment.high:
        reason += f" Paying over {amount(safe)}, the low end of its interval, {payer} may lose."
    if "accuracy_weight" not in solution.terms.defaulted:
        return reason
    return (
        f"{reason} The amounts take 1% to be worth the same to both. For money, give each "
        "party's worth of 1%, times 100, as --accuracy-weight A,B."
    )
