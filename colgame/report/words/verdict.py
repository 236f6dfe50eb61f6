"""The answer in plain words: what to do, what that costs, and how sure it is."""

from collections.abc import Sequence

from colgame.common.intervals import Estimate
from colgame.curves.result import Curves
from colgame.evaluation.metrics import metric_label
from colgame.game.solution import Cell, Outcome, Ranges, Solution
from colgame.report.numbers import amount, chance, number_interval, percent
from colgame.report.words import payment, sale
from colgame.report.words.names import (
    arrangement_name,
    levels_phrase,
    parties_with_tasks,
    party_names,
    ranges_phrase,
)

ADVICE = {
    "alone": "Train alone",
    "collaborate": "Collaborate",
    "contract": "Collaborate under a contract",
}


def headline(solution: Solution, alternatives: Sequence[Solution] = ()) -> str:
    """What a reader in a hurry must not miss. ``alternatives`` may pay at other weights."""
    return joined(
        noise_warning(solution), _advice(solution, alternatives), _what_it_brings(solution)
    )


def explanation(solution: Solution) -> str:
    if paid := solution.advised_payment:
        return payment.explanation(solution, paid)
    if sale.is_possible(solution):
        unpaid = ADVICE[solution.recommendation].lower()
        return f"Without a payment the recommendation is: {unpaid}."
    return joined(
        _why(solution),
        _price(solution),
        _why_the_price_reaches_one(solution),
        confidence(solution),
        _grid_edge(solution),
    )


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def noise_warning(solution: Solution) -> str:
    stability = solution.stability
    if solution.payment_advised:  # which it is only where the surplus is clear
        return ""
    if sale.is_possible(solution):
        return sale.noise_warning(solution)
    if stability is None or not stability.within_noise:
        return ""
    doubt = "The answer is within noise"
    if stability.together_is_sure:
        doubt = "Taking part clearly pays, but whether a contract is needed is within noise"
    if stability.settles:
        return f"{doubt}: measuring with --repeats {stability.suggested_repeats} should settle it."
    cause = "it is a near tie"
    if solution.curves.estimator_error is not None:
        cause = "the estimate's own error stays"
    elif solution.curves.sampling_error is not None:
        cause = "it is too close to call on this much data"
    return f"{doubt}, and more repeats are unlikely to settle it: {cause}."


def _advice(solution: Solution, alternatives: Sequence[Solution]) -> str:
    if paid := solution.advised_payment:
        return payment.advice(solution, paid)
    if sale.hinges_on_payment(solution):
        return sale.advice(solution)
    action, paying = ADVICE[solution.recommendation], _weights_that_pay([solution, *alternatives])
    assumed = f"(none was given, so {amount(solution.terms.privacy_weight[0])} is assumed)"
    assumed = assumed if solution.weights_defaulted else ""
    if solution.recommended is not None:
        reach = f": on suitable terms it pays for privacy weights {ranges_phrase(paying)} {assumed}"
        return f"{action}{reach if assumed and paying else ''}."
    if not paying:
        return joined(f"{action}, whatever the privacy weight", assumed) + "."
    reach = f"collaborating would pay if both privacy weights were {ranges_phrase(paying)}"
    return joined(f"{action}: {reach}", assumed) + "."


def _what_it_brings(solution: Solution) -> str:
    outcome = advised_outcome(solution)
    if outcome is None:
        return ""
    curves = solution.curves
    return f"Share {how(curves, outcome.cell)}. {score_change(curves, outcome.gains)}."


def how(curves: Curves, cell: Cell) -> str:
    """As in "with epsilon 5 for both (bounded-dp, joint)". At level 0 the mechanism is idle."""
    name = arrangement_name(curves)
    if not any(curves.levels[party][cell[party]] for party in (0, 1)):
        return joined("without protection", name and f"({curves.protocol} protocol)")
    return joined(f"with {levels_phrase(curves, cell)}", name and f"({name})")


def score_change(curves: Curves, gains: tuple[Estimate, Estimate]) -> str:
    """As in "Error falls by 1.20% for a and by 0.10% for b (within noise)"."""
    names, clauses, last_verb = party_names(curves), [], ""
    for party in parties_with_tasks(curves):
        gain = gains[party]
        verb = "falls" if (gain.mean >= 0) == (curves.better == "lower") else "rises"
        size = f"by {abs(gain.mean):.2%} for {names[party]}"
        clauses.append(joined("" if verb == last_verb else verb, size, noise_mark(gain)))
        last_verb = verb
    subject = "Error" if curves.better == "lower" else metric_label(curves.metric)
    return f"{subject} {' and '.join(clauses)}"


def noise_mark(gain: Estimate) -> str:
    return "(within noise)" if gain.within_noise and gain.low != gain.high else ""


def advised_outcome(solution: Solution) -> Outcome | None:
    """What the headline is about. A party without a task joins only where it is paid to."""
    if sale.is_one_sided(solution) and solution.side_payment:
        return solution.side_payment.outcome
    return solution.advised


def _why(solution: Solution) -> str:
    """Why a contract is needed or is not, or why nothing pays."""
    if solution.recommendation == "collaborate":
        return "The levels need no contract: neither side would do better by changing its own."
    if not all(map(any, solution.playable)):
        limit = amount(solution.terms.max_epsilon or 0)
        return f"No measured level guarantees the limit of epsilon {limit}."
    if solution.recommendation == "alone":
        return joined(
            "No contract exists: no measured levels are worth it to both sides.",
            _without_a_contract(solution, "Likewise,"),
        )
    if solution.free_riding:
        return joined(
            "The contract stops free riding: protecting its own data costs a party no accuracy "
            "here, so each is tempted to take the other's data and give little back.",
            _without_a_contract(solution, "Without it,"),
        )
    return _without_a_contract(solution, "Without a contract,")


def _price(solution: Solution) -> str:
    if solution.price_interval is None:
        return (
            "The Price of Privacy is undefined, since unprotected sharing gains nothing or was "
            "not measured."
        )
    meaning = "The Price of Privacy, the share of the unprotected gain that is lost, is"
    unbound = number_interval(solution.price_interval, 2) if solution.deals else "1"
    contract = solution.contract
    if solution.recommendation != "contract" or not contract or not contract.price_of_privacy:
        return f"{meaning} {unbound}."
    agreed = number_interval(contract.price_of_privacy, 2)
    return f"{meaning} {agreed} with the contract and {unbound} without."


def _why_the_price_reaches_one(solution: Solution) -> str:
    """Beside a clear gain, an interval that wide would look like a fault."""
    price = solution.price_interval
    own = solution.deals[0].price_of_privacy if solution.deals else None
    if price is None or own is None or not own.high < price.high == 1:
        return ""
    return "Its interval reaches 1 because in some resamples no deal holds without a contract."


def confidence(solution: Solution) -> str:
    if solution.is_suspect:
        return "No confidence is claimed: resampling cannot show a fault in the data."
    stability = solution.stability
    if stability is None:
        return "With one repeat there is no telling how sure this is."
    stands = (
        f"The recommendation stands in {chance(stability.shares[solution.recommendation])} of "
        f"resamples of the {'repeats' if solution.curves.sampling_error is None else 'users'}"
    )
    if solution.recommended is None:
        return f"{stands}."
    return f"{stands}, and its exact levels in {chance(stability.levels_confidence)}."


def _grid_edge(solution: Solution) -> str:
    outcomes = {"deal": solution.deals[0] if solution.deals else None}
    if solution.recommendation == "contract":
        outcomes["contract"] = solution.contract
    at_edge = [name for name, one in outcomes.items() if one and one.at_highest_level]
    if not at_edge:
        return ""
    return (
        f"The {' and the '.join(at_edge)} {'lies' if len(at_edge) == 1 else 'lie'} at the highest "
        "level measured, so a longer grid may give another answer."
    )


def _weights_that_pay(solutions: Sequence[Solution]) -> Ranges:
    """Where, for one weight that both parties have, any of these has a deal or a contract."""
    break_evens = [solution.shared_break_even for solution in solutions]
    merged: list[tuple[float, float]] = []
    for low, high in sorted(found for one in break_evens for found in (*one.deal, *one.contract)):
        if merged and low <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], high)
        else:
            merged.append((low, high))
    return tuple(merged)


def _without_a_contract(solution: Solution, opening: str) -> str:
    """Tells "no deal exists" from "none was found"."""
    if solution.deals:
        deal = solution.deals[0]
        gains = " and ".join(percent(gain.mean) for gain in deal.gains)
        levels = levels_phrase(solution.curves, deal.cell)
        return f"{opening} they settle on {levels}, gaining {gains}."
    if solution.mixed_deals:
        return f"{opening} no deal exists at fixed levels, only with levels drawn by lot."
    if solution.mixed_search == "complete":
        return f"{opening} no deal exists on the measured levels."
    return (
        f"{opening} no deal exists at fixed levels. None was found with levels drawn by lot, but "
        "the game is too large for a complete search."
    )
