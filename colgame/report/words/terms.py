"""What a negotiator needs beyond the verdict: break-even weights, cheating and payments."""

import math
from collections.abc import Sequence

from colgame.game.paying_weights import paying_weights
from colgame.game.solution import Solution
from colgame.report.blocks import Grid
from colgame.report.numbers import amount
from colgame.report.words import limits, money, payment
from colgame.report.words.names import (
    ATTACK_NAMES,
    level_name,
    levels_phrase,
    pair_phrase,
    party_names,
    ranges_phrase,
)


def break_even_grid(solutions: Sequence[Solution]) -> Grid:
    """Across these arrangements, which have the same parties and terms."""
    owners = *party_names(solutions[0].curves), "both alike"
    found = [paying_weights(solutions, party) for party in (0, 1, None)]
    columns = {
        "Pays unenforced": [ranges_phrase(one.deal) for one in found],
        "Pays if enforced": [ranges_phrase(one.contract) for one in found],
    }
    if highest := [one.highest for one in found if one.highest]:
        columns["95% interval"] = [f"{amount(one.low)} to {amount(one.high)}" for one in highest]
    if any(one.paid for one in found):
        # It can lie below the unpaid limits, which are those of the mean gains.
        columns["With a payment, at the gain's low end"] = [
            f"up to {amount(one.paid)}" if one.paid else "none" for one in found
        ]
    header = ["Break-even privacy weight", *columns]
    return Grid(header, list(zip(owners, *columns.values(), strict=True)), "", len(header))


def temptations(solution: Solution) -> list[str]:
    if solution.temptations is None:
        return []
    curves, names = solution.curves, party_names(solution.curves)
    if not any(temptation.extra_utility for temptation in solution.temptations):
        return ["Neither side would gain by quietly breaking the terms."]
    lines = []
    for party, temptation in enumerate(solution.temptations):
        if not temptation.extra_utility:
            lines.append(f"The contract does not tempt {names[party]} to cheat.")
            continue
        level = level_name(curves, party, list(curves.levels[party]).index(temptation.level))
        harm = temptation.partner_loss
        lines.append(
            f"By quietly moving to {level}, {names[party]} would win "
            f"{amount(temptation.extra_utility)} in utility; {names[1 - party]} would "
            f"{'lose' if harm >= 0 else 'win'} {amount(abs(harm))}."
        )
    return lines


def side_payment(solution: Solution) -> list[str]:
    paid = solution.side_payment
    if paid is None:
        helps = "No side payment helps: no levels are worth more in total than they cost."
        return [helps] if limits.are_met(solution) else []
    levels = levels_phrase(solution.curves, paid.outcome.cell)
    direction = payment.direction(solution, paid)
    if paid.needed or solution.payment_advised:
        offer = f"Both would accept {levels} with a side payment {direction}."
        if solution.doubtful_payment:
            offer = f"If the gain is real, {levels} suits both with a payment {direction}."
        return [f"{offer} {payment.size(solution, paid)} {payment.in_money_hint(solution)}".strip()]
    if amount(paid.fair) == "0" or not solution.terms.in_money:
        return ["No side payment is needed."]
    return [
        f"No side payment is needed. {money.money(solution.terms.currency, paid.fair)} "
        f"{direction} would split the surplus evenly, with {levels}."
    ]


def efficiency(solution: Solution) -> list[str]:
    optimum, anarchy = solution.optimum, solution.price_of_anarchy
    if optimum is None or anarchy is None:
        return []
    total = amount(sum(utility.mean for utility in optimum.utilities))
    ratio = amount(anarchy) if math.isfinite(anarchy) else "infinite"
    return [
        f"Total utility is highest, at {total}, with "
        f"{levels_phrase(solution.curves, optimum.cell)}. The price of anarchy, this total "
        f"divided by that of the worst deal, is {ratio}."
    ]


def weights(solution: Solution) -> list[str]:
    """The terms that the game was solved with."""
    curves, terms = solution.curves, solution.terms

    def stated(option: str) -> str:
        default = " (default)" if option in terms.defaulted else ""
        return f"{option.replace('_', ' ')} {pair_phrase(curves, getattr(terms, option))}{default}"

    gain = "accuracy_weight" if terms.value_per_percent is None else "value_per_percent"
    extras = [option for option in ("fixed_cost", "rivalry") if any(getattr(terms, option))]
    text = "; ".join(map(stated, ("privacy_weight", gain, *extras)))
    unit = f"; all in {terms.currency}" if terms.currency else ""
    lines = [f"{text[0].upper()}{text[1:]}{unit}."]
    if solution.weights_defaulted and not terms.in_money:
        lines.append("A privacy weight of 1 means that a gain of 1% just pays for sharing it all.")
    if terms.benefit or terms.loss_name == "custom":
        lines.append("Utilities use your own benefit or privacy-loss function.")
    lines += [*measured_loss(terms.loss_name), *limits.stated(terms)]
    is_unstated = curves.guarantees is None and set(curves.mechanisms) != {"suppression"}
    if terms.max_epsilon is not None and is_unstated:
        lines.append("The curves state no guarantee, so epsilon is taken to be 1 / level - 1.")
    return lines


def measured_loss(name: str) -> list[str]:
    if name in ("default", "custom"):
        return []
    risk = f"an attacker's success at {ATTACK_NAMES[name]}" if name != "measured" else "the risk"
    mean = ", averaged over attacks that are on different scales" * (name == "measured")
    return [f"A level costs the privacy weight times the share of {risk} that it leaves{mean}."]
