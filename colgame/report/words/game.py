"""The paper's game in words: what unbound parties do, what that costs, and the weights behind it.

None of this is advice. The game's levels may protect nothing.
"""

import math

from colgame.game.solution import Solution
from colgame.report.blocks import Grid
from colgame.report.numbers import amount, chance, money, number_interval, percent
from colgame.report.words.names import (
    ATTACK_NAMES,
    level_name,
    levels_phrase,
    pair_phrase,
    party_names,
    ranges_phrase,
)
from colgame.report.words.phrases import joined
from colgame.report.words.risk import limit_on_risk


def summary(solution: Solution) -> str:
    """Its equilibria, and its Price of Privacy."""
    free_riding = (
        "They ride free: protecting its own data costs a party no accuracy here, so each takes "
        "the other's data and gives little back."
    )
    edge = "That is the highest level measured, so a longer grid may give another answer."
    return joined(
        _unbound(solution),
        edge if solution.deals and solution.deals[0].at_highest_level else "",
        free_riding if solution.free_riding else "",
        _price(solution),
    )


def stability(solution: Solution) -> str:
    if (found := solution.stability) is None:
        return ""
    stands = chance(found.shares[solution.game_recommendation])
    return (
        f"The game's own answer stands in {stands} of {found.resamples:,} resamples, and its exact "
        f"levels in {chance(found.levels_confidence)}."
    )


def break_even_grid(solution: Solution) -> Grid:
    owners = *party_names(solution.curves), "both alike"
    found = *solution.break_even, solution.shared_break_even
    columns = {
        "An equilibrium": [ranges_phrase(one.deal) for one in found],
        "A contract": [ranges_phrase(one.contract) for one in found],
    }
    if highest := [one.highest for one in found if one.highest]:
        columns["Its limit (95% interval)"] = [
            f"{amount(one.low)} to {amount(one.high)}" for one in highest
        ]
    header, title = ["Weight of", *columns], "Privacy weights at which the game has"
    return Grid(header, list(zip(owners, *columns.values(), strict=True)), title, len(header))


def bargaining(solution: Solution) -> list[str]:
    return [*_temptations(solution), _efficiency(solution), _side_payment(solution)]


def weights(solution: Solution) -> list[str]:
    """The weights and limits that were given."""
    curves, terms = solution.curves, solution.terms

    def stated(option: str) -> str:
        default = " (default)" if option in terms.defaulted else ""
        return f"{option.replace('_', ' ')} {pair_phrase(curves, getattr(terms, option))}{default}"

    gain = "accuracy_weight" if terms.value_per_percent is None else "value_per_percent"
    extras = [option for option in ("fixed_cost", "rivalry") if any(getattr(terms, option))]
    text = "; ".join(map(stated, ("privacy_weight", gain, *extras)))
    unit = f"; all in {terms.currency}" if terms.currency else ""
    lines = [f"{text[0].upper()}{text[1:]}{unit}."]
    if "privacy_weight" in terms.defaulted and not terms.in_money:
        lines.append("A privacy weight of 1 means that a gain of 1% just pays for sharing it all.")
    if terms.benefit or terms.loss_name == "custom":
        lines.append("Utilities use your own benefit or privacy-loss function.")
    return [*lines, *measured_loss(terms.loss_name), *_limits(solution)]


def measured_loss(name: str) -> list[str]:
    if name in ("default", "custom"):
        return []
    risk = f"an attacker's success at {ATTACK_NAMES[name]}" if name != "measured" else "the risk"
    mean = ", averaged over attacks that are on different scales" * (name == "measured")
    return [f"A level costs the privacy weight times the share of {risk} that it leaves{mean}."]


def _unbound(solution: Solution) -> str:
    """Tells "no equilibrium exists" from "none was found"."""
    opening = "In the game as given,"
    if solution.deals:
        deal = solution.deals[0]
        gains = " and ".join(percent(gain.mean) for gain in deal.gains)
        levels = levels_phrase(solution.curves, deal.cell)
        return f"{opening} unbound parties settle on {levels}, gaining {gains}."
    if solution.mixed_deals:
        return f"{opening} unbound parties reach a deal only with levels drawn by lot."
    if solution.mixed_search == "skipped":  # with equal levels only
        return f"{opening} no deal exists at equal levels."
    if solution.mixed_search == "complete":
        return f"{opening} no deal exists between unbound parties."
    return (
        f"{opening} no deal exists at fixed levels. None was found with levels drawn by lot, but "
        "the game is too large for a complete search."
    )


def _price(solution: Solution) -> str:
    price = solution.price_interval
    if price is None:
        return (
            "The Price of Privacy is undefined, since unprotected sharing gains nothing or was "
            "not measured."
        )
    if solution.deals and not any(solution.deals[0].levels):
        return "The Price of Privacy is 0, only because nothing is protected."
    own = solution.deals[0].price_of_privacy if solution.deals else None
    wide = "Its interval reaches 1 because in some resamples they reach no deal."
    return joined(
        "The Price of Privacy, the share of the unprotected gain that they lose, is",
        f"{number_interval(price, 2) if solution.deals else 1}.",
        wide if own and own.high < price.high == 1 else "",
    )


def _temptations(solution: Solution) -> list[str]:
    if solution.temptations is None:
        return []
    curves, names = solution.curves, party_names(solution.curves)
    if not any(temptation.extra_utility for temptation in solution.temptations):
        return ["Neither side would gain by quietly breaking the contract."]
    lines = []
    for party, temptation in enumerate(solution.temptations):
        if not temptation.extra_utility:
            lines.append(f"The contract does not tempt {names[party]} to cheat.")
            continue
        level = level_name(curves, party, list(curves.levels[party]).index(temptation.level))
        harm = temptation.partner_loss
        lines.append(
            f"By quietly moving from the contract to {level}, {names[party]} would win "
            f"{amount(temptation.extra_utility)} in utility; {names[1 - party]} would "
            f"{'lose' if harm >= 0 else 'win'} {amount(abs(harm))}."
        )
    return lines


def _efficiency(solution: Solution) -> str:
    optimum, anarchy = solution.optimum, solution.price_of_anarchy
    if optimum is None or anarchy is None:
        return ""
    total = amount(sum(utility.mean for utility in optimum.utilities))
    ratio = amount(anarchy) if math.isfinite(anarchy) else "infinite"
    return (
        f"Total utility is highest, at {total}, with "
        f"{levels_phrase(solution.curves, optimum.cell)}. The price of anarchy, this total "
        f"divided by that of the worst deal, is {ratio}."
    )


def _side_payment(solution: Solution) -> str:
    """Only for a bare table: elsewhere the decision says who pays."""
    paid, curves, terms = solution.game_payment, solution.curves, solution.terms
    if curves.guarantees is not None or paid is None or not paid.needed:
        return ""
    names = party_names(curves)
    low, fair, high = (money(one, terms.currency) for one in (paid.low, paid.fair, paid.high))
    return joined(
        f"If the table's gains are exact, both would accept "
        f"{levels_phrase(curves, paid.outcome.cell)} with a side payment from {names[paid.payer]} "
        f"to {names[1 - paid.payer]}.",
        f"It lies between {low} and {high}, and {fair} is fair." if terms.in_money else "",
    )


def _limits(solution: Solution) -> list[str]:
    curves, terms, lines = solution.curves, solution.terms, []
    if terms.max_epsilon is not None:
        lines.append(f"Only levels with epsilon {amount(terms.max_epsilon)} or less may be played.")
        if curves.guarantees is None and set(curves.mechanisms) != {"suppression"}:
            lines.append("The curves state no guarantee, so epsilon is taken to be 1 / level - 1.")
    lines += limit_on_risk(solution)
    if terms.same_level:
        lines.append("Only equal levels may be agreed, so levels drawn by lot are not searched.")
    return lines
