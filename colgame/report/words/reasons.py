"""Why the advice is what it is, what privacy costs, and how sure that is."""

from colgame.game.solution import Solution
from colgame.report.numbers import chance, number_interval, percent
from colgame.report.words import limits, payment, sale
from colgame.report.words.advised import ADVICE, advised_payment, unprotected
from colgame.report.words.intervals import measure_more
from colgame.report.words.names import (
    levels_phrase,
)
from colgame.report.words.phrases import joined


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


def agreement(solution: Solution) -> str:
    """What the written agreement has to do."""
    if advised_payment(solution):
        return "Put the protection and the payment in a written agreement."
    if doubt := _enforcement_doubt(solution):
        return f"Put the terms in a written agreement. {doubt}"
    if solution.recommendation == "collaborate":
        return "Put the terms in a written agreement; neither side would gain by breaking them."
    return "Put the terms in a written agreement, and enforce it: a side would gain by straying."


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


def _enforcement_doubt(solution: Solution) -> str:
    stability = solution.stability
    if solution.payment_advised or not (stability and stability.within_noise):
        return ""
    doubt = "Whether the terms need enforcing is within noise"
    if stability.settles:
        doubt += f": {measure_more(stability.suggested_repeats)}"
    return f"{doubt}." if stability.together_is_sure else ""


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
