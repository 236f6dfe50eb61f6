"""A payment between the parties: a sum where money was given, and else a share of the gain."""

from colgame.curves.result import Curves
from colgame.game.resampling import more_repeats
from colgame.game.solution import SidePayment, Solution
from colgame.report.numbers import share
from colgame.report.words import money
from colgame.report.words.intervals import measure_more
from colgame.report.words.names import party_names

ADVICE = "Collaborate with a payment"
MAYBE = "A paid deal may be worth it"
CONFIDENCE = (
    "The payer's gain covers both sides' costs even at the low end of its 95% interval. The most "
    "that it should pay is only as sure as that gain."
)
DOUBT = (
    "Unpaid, there is no deal. The payer's gain covers both sides' costs on average, but not at "
    "the low end of its 95% interval."
)


def direction(solution: Solution, payment: SidePayment) -> str:
    names = party_names(solution.curves)
    return f"from {names[payment.payer]} to {names[1 - payment.payer]}"


def size(solution: Solution, payment: SidePayment) -> str:
    """A sentence on how much both would accept."""
    low, fair, high = (
        _sum(solution, payment, value) for value in (payment.low, payment.fair, payment.high)
    )
    if solution.terms.in_money:
        return f"A payment between {low} and {high} suits both, and {fair} is fair."
    return (
        f"If 1% is worth the same to both, the payment lies between {low} and {high} of what "
        f"the payer's gain is worth, and {fair} is fair."
    )


def in_money_hint(solution: Solution) -> str:
    return "" if solution.terms.in_money else f"For the payment in money, {money.HOW_TO_GIVE}."


def explanation(solution: Solution, payment: SidePayment) -> str:
    payer, payee = (party_names(solution.curves)[n] for n in (payment.payer, 1 - payment.payer))
    reason = f"Unpaid, {payee} gains too little to cover what sharing costs it."
    if not payment.needed:
        reason = f"Unpaid, whether {payee} gains enough to cover its costs is within noise."
    if (safe := payment.outcome.utilities[payment.payer].low) < payment.high:
        most = _sum(solution, payment, safe)
        reason += f" Paying over {most}, the low end of its interval, {payer} may lose."
    return f"{reason} {in_money_hint(solution)}".strip()


def settling_repeats(curves: Curves, payment: SidePayment, doubt: float) -> int | None:
    """How many would shrink the ``doubt`` about the payer's utility below the surplus."""
    cell = payment.payer, *payment.outcome.cell
    for repeats in more_repeats(curves):
        narrower = doubt * curves.margins_with(repeats)[cell]
        if narrower < sum(payment.utilities) * curves.gain_margins[cell]:
            return repeats
    return None


def what_would_settle(curves: Curves, payment: SidePayment) -> str:
    if not curves.has_intervals:
        return "One repeat cannot tell a gain from noise: measure again with --repeats 5."
    utility = payment.outcome.utilities[payment.payer]
    if repeats := settling_repeats(curves, payment, utility.mean - utility.low):
        return f"{measure_more(repeats).capitalize()}."
    needed = f"more users of {party_names(curves)[payment.payer]}"
    if curves.estimator_error is not None:
        needed = "the partner's real data (colgame pilot)"
    return f"More repeats are unlikely to settle it: that would take {needed}."


def _sum(solution: Solution, payment: SidePayment, value: float) -> str:
    terms = solution.terms
    if terms.in_money:
        return money.money(terms.currency, value)
    whole = terms.accuracy_weight[payment.payer] * payment.outcome.gains[payment.payer].mean
    return share(value / max(whole, payment.high))
