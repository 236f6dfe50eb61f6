"""The answer in plain words: what to do, what that costs, and how sure it is."""

import math
from collections.abc import Sequence

from colgame.common.intervals import Estimate
from colgame.curves.result import Curves
from colgame.evaluation.metrics import metric_label
from colgame.game.paying_weights import paying_weights
from colgame.game.solution import Cell, Outcome, SidePayment, Solution
from colgame.report.numbers import chance, number_interval, percent, percent_interval
from colgame.report.words import limits, money, payment, sale
from colgame.report.words.intervals import measure_more
from colgame.report.words.names import (
    arrangement_name,
    levels_phrase,
    parties_with_tasks,
    party_names,
)

ADVICE = {
    "alone": "Train alone",
    "collaborate": "Collaborate on agreed terms",
    "contract": "Collaborate on enforced terms",
}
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


def explanation(solution: Solution) -> str:
    if not limits.are_met(solution):
        return ""
    if paid := solution.advised_payment:
        return payment.explanation(solution, paid)
    if solution.doubtful_payment:
        return confidence(solution)
    if sale.is_possible(solution):
        unpaid = ADVICE[solution.recommendation].lower()
        return joined(
            f"Without a payment the recommendation is: {unpaid}.", payment.in_money_hint(solution)
        )
    return joined(
        _why(solution),
        _price(solution),
        confidence(solution),
        _grid_edge(solution),
    )


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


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


def _enforcement_doubt(solution: Solution) -> str:
    stability = solution.stability
    if solution.payment_advised or not (stability and stability.within_noise):
        return ""
    doubt = "Whether the terms need enforcing is within noise"
    if stability.settles:
        doubt += f": {measure_more(stability.suggested_repeats)}"
    return f"{doubt}." if stability.together_is_sure else ""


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


def raw_data(curves: Curves) -> str:
    return "unprotected data" if curves.protocol == "vertical" else "raw data"


def unprotected(solution: Solution) -> list[int]:
    """The parties that are advised to hand over some or all of their data as it is."""
    outcome = advised_outcome(solution)
    return _exposed(solution.curves, outcome) if outcome else []


def _exposed(curves: Curves, outcome: Outcome) -> list[int]:
    withholds = [name in ("suppression", "withholding") for name in curves.mechanisms]
    return [party for party in (0, 1) if withholds[party] or not outcome.levels[party]]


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
    return f"Shared {how(curves, outcome.cell)}, {_lowered(score_change(curves, outcome.gains))}."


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
    raw = f" That means handing over {raw_data(curves)}." * bool(_exposed(curves, outcome))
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


def _lowered(sentence: str) -> str:
    return sentence.replace("Error", "error", 1) if sentence.startswith("Error") else sentence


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


def advised_payment(solution: Solution) -> SidePayment | None:
    return solution.side_payment if sale.is_one_sided(solution) else solution.advised_payment


def agreement(solution: Solution) -> str:
    """What the written agreement has to do."""
    if advised_payment(solution):
        return "Put the protection and the payment in a written agreement."
    if doubt := _enforcement_doubt(solution):
        return f"Put the terms in a written agreement. {doubt}"
    if solution.recommendation == "collaborate":
        return "Put the terms in a written agreement; neither side would gain by breaking them."
    return "Put the terms in a written agreement, and enforce it: a side would gain by straying."


def _why(solution: Solution) -> str:
    """Why the terms must be enforced or need not be, or why nothing pays."""
    if solution.recommendation == "collaborate":
        return agreement(solution)
    if solution.recommendation == "alone":
        levels = "equal levels" if solution.terms.same_level else "levels"
        return joined(
            f"No contract exists: no measured {levels} are worth it to both sides.",
            _unenforced(solution, "Likewise,"),
        )
    if solution.free_riding:
        return joined(
            "The agreement must be enforced to stop free riding: protecting its own data costs a "
            "party no accuracy here, so each is tempted to take the other's data and give little "
            "back.",
            _unenforced(solution, "Unenforced,"),
            _enforcement_doubt(solution),
        )
    return joined(agreement(solution), _unenforced(solution, "Unenforced,"))


def _price(solution: Solution) -> str:
    if solution.price_interval is None:
        return (
            "The Price of Privacy is undefined, since unprotected sharing gains nothing or was "
            "not measured."
        )
    if solution.deals and not any(solution.deals[0].levels):
        return "The Price of Privacy is 0 only because nothing is protected."
    meaning = "The Price of Privacy, the share of the unprotected gain that is lost, is"
    unbound = number_interval(solution.price_interval, 2) if solution.deals else "1"
    contract, wide = solution.contract, _why_the_price_reaches_one(solution)
    if solution.recommendation != "contract" or not contract or not contract.price_of_privacy:
        return joined(f"{meaning} {unbound}.", wide)
    if not any(contract.levels):
        return joined(f"{meaning} then {unbound}.", wide)
    agreed = number_interval(contract.price_of_privacy, 2)
    return joined(f"{meaning} {agreed} with enforcement and {unbound} without.", wide)


def _why_the_price_reaches_one(solution: Solution) -> str:
    """Beside a clear gain, an interval that wide would look like a fault."""
    price = solution.price_interval
    own = solution.deals[0].price_of_privacy if solution.deals else None
    if price is None or own is None or not own.high < price.high == 1:
        return ""
    return "Its interval reaches 1 because in some resamples no deal holds unenforced."


def confidence(solution: Solution) -> str:
    if solution.is_suspect:
        return "No confidence is claimed: resampling cannot show a fault in the data."
    stability = solution.stability
    if stability is None:
        return "With one repeat there is no telling how sure this is."
    if solution.doubtful_payment:
        return payment.DOUBT
    stands = (
        f"The recommendation stands in {chance(stability.shares[solution.recommendation])} of "
        f"resamples of the {'repeats' if solution.curves.sampling_error is None else 'users'}"
    )
    if solution.recommended is None:
        return f"{stands}."
    caveat = "That is about noise, not about whether the data may be handed over."
    return joined(
        f"{stands}, and its exact levels in {chance(stability.levels_confidence)}.",
        caveat if unprotected(solution) else "",
    )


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


def _unenforced(solution: Solution, opening: str) -> str:
    """Tells "no deal exists" from "none was found"."""
    if solution.deals:
        deal = solution.deals[0]
        gains = " and ".join(percent(gain.mean) for gain in deal.gains)
        levels = levels_phrase(solution.curves, deal.cell)
        return f"{opening} they settle on {levels}, gaining {gains}."
    if solution.mixed_deals:
        return f"{opening} no deal exists at fixed levels, only with levels drawn by lot."
    if solution.mixed_search == "skipped":  # with equal levels only
        return f"{opening} no deal exists at equal levels."
    if solution.mixed_search == "complete":
        return f"{opening} no deal exists on the measured levels."
    return (
        f"{opening} no deal exists at fixed levels. None was found with levels drawn by lot, but "
        "the game is too large for a complete search."
    )
