"""What a negotiator needs beyond the verdict: break-even weights, cheating and payments."""

import math

from colgame.game.solution import Solution
from colgame.report.blocks import Grid
from colgame.report.numbers import (
    amount,
)
from colgame.report.words.names import (
    level_name,
    levels_phrase,
    pair_phrase,
    party_names,
    ranges_phrase,
)


def break_even_grid(solution: Solution) -> Grid:
    names = party_names(solution.curves)
    owners = (
        *zip(names, solution.break_even, strict=True),
        ("both alike", solution.shared_break_even),
    )
    rows = [
        [owner, ranges_phrase(ranges.deal), ranges_phrase(ranges.contract)]
        for owner, ranges in owners
    ]
    header = ["Break-even privacy weight", "A deal exists", "A contract exists"]
    highest = [ranges.highest for _, ranges in owners if ranges.highest]
    if highest:
        header.append("95% interval")
        for row, weight in zip(rows, highest, strict=True):
            row.append(f"{amount(weight.low)} to {amount(weight.high)}")
    return Grid(header, rows, "", len(header))


def temptations(solution: Solution) -> list[str]:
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
            f"By quietly moving to {level}, {names[party]} would win "
            f"{amount(temptation.extra_utility)} in utility; {names[1 - party]} would "
            f"{'lose' if harm >= 0 else 'win'} {amount(abs(harm))}."
        )
    return lines


def side_payment(solution: Solution) -> list[str]:
    payment, names = solution.side_payment, party_names(solution.curves)
    if payment is None:
        return ["No side payment helps: no levels are worth more in total than they cost."]
    levels = levels_phrase(solution.curves, payment.outcome.cell)
    direction = f"from {names[payment.payer]} to {names[1 - payment.payer]}"
    if not payment.needed and amount(payment.fair) == "0":
        return ["No side payment is needed."]
    if not payment.needed:
        return [
            f"No side payment is needed. If the weights are money, {amount(payment.fair)} "
            f"{direction} would split the surplus evenly, with {levels}."
        ]
    return [
        f"If the weights are money, both would accept {levels} with a side payment {direction} "
        f"of between {amount(payment.low)} and {amount(payment.high)}; {amount(payment.fair)} is "
        "fair."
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

    extras = [option for option in ("fixed_cost", "rivalry") if any(getattr(terms, option))]
    text = "; ".join(map(stated, ("privacy_weight", "accuracy_weight", *extras)))
    lines = [f"{text[0].upper()}{text[1:]}."]
    if solution.weights_defaulted and "accuracy_weight" in terms.defaulted:
        lines.append("A privacy weight of 1 means that a gain of 1% just pays for sharing it all.")
    if terms.benefit or terms.privacy_loss:
        lines.append("Utilities use your own benefit or privacy-loss function.")
    if terms.max_epsilon is not None:
        lines.append(f"Only levels with epsilon {amount(terms.max_epsilon)} or less may be played.")
        if curves.guarantees is None and set(curves.mechanisms) != {"suppression"}:
            lines.append("The curves state no guarantee, so epsilon is taken to be 1 / level - 1.")
    return lines
