"""The answer in plain words: what to do, what that costs, and how sure it is."""

from colgame.common.intervals import Estimate
from colgame.curves.result import Curves
from colgame.game.solution import Cell, Outcome, Solution
from colgame.report.numbers import amount, number_interval, percent, share
from colgame.report.words.names import (
    arrangement_name,
    level_name,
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


def headline(solution: Solution) -> str:
    """The sentences that a reader in a hurry must not miss."""
    return joined(noise_warning(solution), advice(solution), what_it_brings(solution))


def explanation(solution: Solution) -> str:
    return joined(why(solution), price(solution), confidence(solution), grid_edge(solution))


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def is_one_sided(solution: Solution) -> bool:
    return len(parties_with_tasks(solution.curves)) == 1


def noise_warning(solution: Solution) -> str:
    stability = solution.stability
    if stability is None or not stability.within_noise:
        return ""
    more = f"--repeats {stability.suggested_repeats}"
    if stability.settles:
        return f"The answer is within noise: measure with {more} before relying on it."
    estimated = solution.curves.estimator_error is not None
    cause = "the estimate's own error stays" if estimated else "it is a near tie"
    return f"The answer is within noise, and even {more} may not settle it: {cause}."


def advice(solution: Solution) -> str:
    if is_one_sided(solution):
        return _payment_advice(solution)
    if not solution.weights_defaulted:
        return f"{ADVICE[solution.recommendation]}."
    assumed = f"none was given, so {amount(solution.terms.privacy_weight[0])} is assumed"
    paying = solution.shared_break_even.contract or solution.shared_break_even.deal
    if not paying:
        return f"Train alone, whatever the privacy weight ({assumed})."
    weights = f"privacy weights {ranges_phrase(paying)} ({assumed})"
    if solution.recommended is None:
        return f"Train alone: collaborating pays only for {weights}."
    return f"{ADVICE[solution.recommendation]}: it pays for {weights}."


def what_it_brings(solution: Solution) -> str:
    outcome = advised_outcome(solution)
    if outcome is None:
        return ""
    curves, names = solution.curves, party_names(solution.curves)
    using = f"Use {name}, with" if (name := arrangement_name(curves)) else "Use"
    gains = [f"{names[n]} {_gain(outcome.gains[n])}" for n in parties_with_tasks(curves)]
    return f"{using} {levels_phrase(curves, outcome.cell)}: {' and '.join(gains)}."


def advised_outcome(solution: Solution) -> Outcome | None:
    """What the headline is about. A party without a task joins only where it is paid to."""
    if is_one_sided(solution) and solution.side_payment:
        return solution.side_payment.outcome
    return solution.recommended


def why(solution: Solution) -> str:
    """Why a contract is needed or is not, or why nothing pays."""
    if is_one_sided(solution) and solution.side_payment and solution.recommended is None:
        return "Without a payment the recommendation is to train alone."
    if solution.recommendation == "collaborate":
        return "No contract is needed: neither side would do better by changing its level."
    if solution.recommendation == "alone":
        return joined(_nothing_pays(solution), _without_a_contract(solution, "Likewise"))
    if solution.free_riding:
        return joined(
            "The contract stops free riding: protecting its own data costs a party no accuracy "
            "here, so each is tempted to take the other's data and give little back.",
            _without_a_contract(solution, "Without it"),
        )
    return _without_a_contract(solution, "Without a contract")


def price(solution: Solution) -> str:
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


def confidence(solution: Solution) -> str:
    stability = solution.stability
    if stability is None:
        return "With one repeat there is no telling how sure this is."
    stands = (
        f"The recommendation stands in {share(stability.shares[solution.recommendation])} of "
        f"resamples of the {solution.curves.repeats} repeats"
    )
    if solution.recommended is None:
        return f"{stands}."
    return f"{stands}, and its exact levels in {share(stability.levels_confidence)}."


def grid_edge(solution: Solution) -> str:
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


def exposure(curves: Curves, cell: Cell) -> list[str]:
    """What each side hands over at these levels, and what that leaves unprotected."""
    if curves.guarantees is None:
        return []
    promises = [curves.guarantees[party][cell[party]] for party in (0, 1)]
    names = party_names(curves)
    senders = {"each side": 0} if promises[0] == promises[1] else {names[0]: 0, names[1]: 1}
    lines = []
    for sender, party in senders.items():
        promise, level = promises[party], level_name(curves, party, cell[party])
        delta = f", delta {promise.delta:.2g}" if promise.delta else ""
        if promise.shares:
            lines.append(f"From {sender} ({level}{delta}): {promise.shares}.")
    leaks = {sender: promises[n].leaks for sender, n in senders.items() if promises[n].leaks}
    if len(set(leaks.values())) == 1 and len(leaks) == len(senders):
        return [*lines, f"Not protected: {promises[0].leaks}."]
    return [*lines, *(f"Not protected for {sender}: {leak}." for sender, leak in leaks.items())]


def _gain(gain: Estimate) -> str:
    doubt = " (within noise)" if gain.within_noise and gain.low != gain.high else ""
    change = "cuts" if gain.mean >= 0 else "raises"
    return f"{change} its error by {percent(abs(gain.mean)).removeprefix('+')}{doubt}"


def _payment_advice(solution: Solution) -> str:
    payment, names = solution.side_payment, party_names(solution.curves)
    buyer = parties_with_tasks(solution.curves)[0]
    units = "at the default weights, as none were given" if solution.weights_defaulted else ""
    units = f", {units or 'in the unit of the weights'}."
    if payment is None:
        return (
            f"Train alone: no payment works, as the gain is worth less to {names[buyer]} than "
            f"sharing costs {names[1 - buyer]}{units}"
        )
    return (
        f"Collaborate for a payment: {names[payment.payer]} pays {names[1 - payment.payer]} "
        f"between {amount(payment.low)} and {amount(payment.high)} ({amount(payment.fair)} is "
        f"fair){units}"
    )


def _nothing_pays(solution: Solution) -> str:
    if not all(map(any, solution.playable)):
        limit = amount(solution.terms.max_epsilon or 0)
        return f"No measured level guarantees the limit of epsilon {limit}."
    return "No contract exists: no measured levels leave both at least as well off as alone."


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
