"""The answer in plain words: what to do, and what it brings."""

import math
from collections.abc import Sequence

from colgame.curves.result import Curves
from colgame.game.paying_weights import paying_weights
from colgame.game.solution import Cell, Outcome, SidePayment, Solution
from colgame.report.numbers import percent_interval
from colgame.report.words import limits, money, payment, sale
from colgame.report.words.advised import (
    advised_outcome,
    advised_payment,
    exposed_parties,
    unprotected,
)
from colgame.report.words.intervals import measure_more
from colgame.report.words.names import (
    party_names,
)
from colgame.report.words.phrases import how, joined, raw_data, score_change

_PROTECTED = {
    "value": "the values of ratings protected, but not who rated what",
    "rating": "single ratings protected, but not whole people",
    "user": "each person protected",
}


def headline(solution: Solution) -> str:
    """What a reader in a hurry must not miss."""
    return joined(
        noise_warning(solution), advice(solution), what_it_brings(solution), assumed_cost(solution)
    )


def noise_warning(solution: Solution) -> str:
    """Where it is in doubt whether to take part at all."""
    stability = solution.stability
    if solution.payment_advised or solution.doubtful_payment:  # clear, or the advice says it
        return ""
    if sale.is_possible(solution):
        return sale.noise_warning(solution)
    if stability is None or not stability.within_noise or stability.together_is_sure:
        return ""
    if stability.settles:
        return f"The answer is within noise: {measure_more(stability.suggested_repeats)}."
    cause = "it is a near tie"
    if solution.curves.estimator_error is not None:
        cause = "the estimate's own error stays"
    elif solution.curves.sampling_error is not None:
        cause = "it is too close to call on this much data"
    return f"The answer is within noise, and more repeats are unlikely to settle it: {cause}."


def advice(solution: Solution, alternatives: Sequence[Solution] = ()) -> str:
    """What to do, in none of our own terms. ``alternatives`` may pay at other costs."""
    considered, outcome = [solution, *alternatives], advised_outcome(solution)
    if not limits.are_met(solution):
        obstacle = limits.obstacle(considered)
        return f"Train alone: no measured protection meets your limit. {obstacle}"
    if doubtful := solution.doubtful_payment:
        return _maybe(solution, doubtful)
    if outcome is None:
        return sale.refusal(solution) if sale.hinges_on_payment(solution) else _refusal(considered)
    paid = advised_payment(solution)
    if exposed := unprotected(solution):
        names = party_names(solution.curves)
        who = "you" if len(exposed) == 2 else names[exposed[0]]
        needs = f" It needs a payment {payment.direction(solution, paid)}." if paid else ""
        terms = "Sharing with little protection" if any(outcome.levels) else "Unprotected sharing"
        return (
            f"{terms} pays only if {who} may hand over {raw_data(solution.curves)}, and if "
            f"{_bearable(solution, outcome, exposed)}.{needs}"
        )
    protected = _protection(solution.curves, outcome.cell)
    if paid:
        return f"{payment.ADVICE} {payment.direction(solution, paid)}, and with {protected}."
    return f"Collaborate, with {protected}."


def what_it_brings(solution: Solution) -> str:
    outcome, paid = advised_outcome(solution), advised_payment(solution)
    if outcome is None:
        return ""
    return joined(
        terms_and_gains(solution.curves, outcome),
        payment.size(solution, paid) if paid else "",
        money.net_sentence(solution, outcome.cell, paid),
    )


def terms_and_gains(curves: Curves, outcome: Outcome) -> str:
    change = score_change(curves, outcome.gains, error="error")
    return f"Shared {how(curves, outcome.cell)}, {change}."


def assumed_cost(solution: Solution, alternatives: Sequence[Solution] = ()) -> str:
    """Where nobody said what exposure costs: what stands in, and the most that it may be."""
    terms, outcome = solution.terms, advised_outcome(solution)
    if not solution.weights_defaulted or not limits.are_met(solution):
        return ""
    weight = money.cost(terms, terms.privacy_weight[0])
    weight = f"a token {weight}" if terms.in_money else f"the worth of {weight}"
    assumed = f"No cost of exposure was given (--privacy-weight), so {weight} is assumed."
    if outcome is None or sale.is_one_sided(solution):
        return assumed
    if terms.in_money and not unprotected(solution):
        return f"{assumed} These terms pay only if {_bearable(solution, outcome, [0, 1])}."
    last = paying_weights([solution, *alternatives]).last
    if last is None or math.isinf(last):
        return assumed
    return (
        f"{assumed} No terms are advised once handing over {raw_data(solution.curves)} would "
        f"cost each side more than {money.cost(terms, last)}."
    )


def _maybe(solution: Solution, paid: SidePayment) -> str:
    curves, outcome, names = solution.curves, paid.outcome, party_names(solution.curves)
    raw = f" That means handing over {raw_data(curves)}." * bool(exposed_parties(curves, outcome))
    return (
        f"{payment.MAYBE}, but that is within noise: do not sign yet. Shared "
        f"{how(curves, outcome.cell)}, the gain is "
        f"{percent_interval(outcome.gains[paid.payer])} for {names[paid.payer]}, which would pay "
        f"{names[1 - paid.payer]}.{raw} {payment.what_would_settle(curves, paid)}"
    )


def _refusal(considered: Sequence[Solution]) -> str:
    first, last = considered[0], paying_weights(considered).last
    if last is None:
        return "Train alone: sharing does not pay for both sides, even if exposure costs nothing."
    if not 0 < last < max(first.terms.privacy_weight):
        return "Train alone: at the costs given, sharing does not pay for both sides."
    return (
        f"Train alone: sharing would pay only if handing over {raw_data(first.curves)} cost each "
        f"side no more than {money.cost(first.terms, last)}."
    )


def _bearable(solution: Solution, outcome: Outcome, parties: Sequence[int]) -> str:
    """As in "the exposure costs a less than 100 EUR, and b less than 50 EUR"."""
    terms, names = solution.terms, party_names(solution.curves)
    most = money.bearable_costs(solution, outcome.cell)
    if advised_payment(solution):
        if not terms.in_money:  # the sum would be the payment's upper end
            return "the exposure costs the two sides less than the gain is worth"
        return f"the exposure costs the two sides less than {money.cost(terms, sum(most))} in all"
    each = (f"{names[party]} less than {money.cost(terms, most[party])}" for party in parties)
    return f"the exposure costs {', and '.join(each)}"


def _protection(curves: Curves, cell: Cell) -> str:
    units = {own[at].unit for own, at in zip(curves.guarantees or (), cell, strict=False)}
    if curves.protocol == "vertical" or len(units) != 1:
        return "protection on both sides"
    return _PROTECTED.get(units.pop(), "protection that guarantees nothing")
