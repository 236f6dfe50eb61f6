"""What a negotiator needs beyond the verdict: deals, break-even weights, payments, cheating."""

import math
from collections.abc import Callable, Mapping
from functools import partial

from colgame.game.solution import MixedDeal, Outcome, Smooth, Solution
from colgame.report.blocks import Block, Grid, Paragraph
from colgame.report.numbers import (
    amount,
    amount_interval,
    number_interval,
    percent,
    percent_interval,
    share,
)
from colgame.report.words.names import (
    level_name,
    levels_phrase,
    pair_phrase,
    parties_with_tasks,
    party_names,
    ranges_phrase,
    short_level_name,
)
from colgame.report.words.verdict import advised_outcome, joined

_DEALS_SHOWN = 5


def outcome_grid(solution: Solution) -> list[Block]:
    """The contract beside the first deal, with intervals."""
    deal, contract = solution.deals[0] if solution.deals else None, solution.contract
    if deal and contract and deal.cell == contract.cell:
        columns = {"Deal and contract": deal}
    else:
        found = {"Contract": contract, "Deal without a contract": deal}
        columns = {name: outcome for name, outcome in found.items() if outcome}
    advised = advised_outcome(solution)
    if advised and all(advised.cell != outcome.cell for outcome in columns.values()):
        columns = {"Before the payment": advised, **columns}
    return [_side_by_side(solution, columns)] if columns else []


def all_deals(solution: Solution) -> list[Block]:
    deals = solution.deals
    title = _counted("Deals without a contract", len(deals))
    return [outcome_list(solution, deals[:_DEALS_SHOWN], title)] if len(deals) > 1 else []


def outcome_list(solution: Solution, outcomes: tuple[Outcome, ...], title: str) -> Grid:
    curves = solution.curves
    rows = [
        [
            ", ".join(short_level_name(curves, n, one.cell[n]) for n in (0, 1)),
            ", ".join(percent(gain.mean) for gain in one.gains),
            ", ".join(amount(utility.mean) for utility in one.utilities),
            _price(solution, one),
        ]
        for one in outcomes
    ]
    return Grid(["Protection", "Gains", "Utilities", "Price of Privacy"], rows, title)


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
    return Grid(["Break-even privacy weight", "A deal exists", "A contract exists"], rows, "", 3)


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
        f"{levels_phrase(solution.curves, optimum.cell)}. The price of anarchy (that over the "
        f"worst deal's) is {ratio}."
    ]


def mixed_deals(solution: Solution) -> list[Block]:
    deals, complete = solution.mixed_deals, solution.mixed_search == "complete"
    if not deals:
        if solution.mixed_search == "skipped" or not solution.deals:
            return []  # not asked for, or the verdict has said it
        doubt = "None was found, but the game is too large for a complete search."
        return [Paragraph(f"Mixed deals: {'none exists.' if complete else doubt}")]
    title = joined(
        _counted("Mixed deals, with levels drawn by lot", len(deals)),
        "" if complete else "(incomplete)",
    )
    rows = [_mixed_row(solution, deal) for deal in deals[:_DEALS_SHOWN]]
    return [Grid([*party_names(solution.curves), "Gains", "Utilities"], rows, title, 2)]


def _counted(title: str, count: int) -> str:
    return (
        title if count <= _DEALS_SHOWN else f"{title} ({_DEALS_SHOWN} of {count}; --json has all)"
    )


def smooth_game(solution: Solution) -> list[Block]:
    smooth = solution.smooth
    if smooth is None:
        return []
    surface = "your error function" if smooth.degrees is None else "a fitted smooth surface"
    misses = " and ".join(amount(100 * error) for error in smooth.fit_error)
    text = joined(
        f"Between the measured levels: {surface} misses the gains by {misses} percentage points "
        "(root mean square).",
        _existence(smooth),
        "" if smooth.deals else "No deal was found on it, which does not prove that none exists.",
    )
    rows = [
        [
            ", ".join(f"{level:.3f}" for level in deal.levels),
            ", ".join(map(percent, deal.gains)),
            ", ".join(map(amount, deal.utilities)),
            "undefined" if deal.price_of_privacy is None else f"{deal.price_of_privacy:z.2f}",
        ]
        for deal in smooth.deals
    ]
    grid = Grid(["Smooth deal's levels", "Gains", "Utilities", "Price of Privacy"], rows)
    return [Paragraph(text), grid] if rows else [Paragraph(text)]


def weights(solution: Solution) -> list[str]:
    """The terms that the game was solved with."""
    curves, terms = solution.curves, solution.terms

    def stated(option: str) -> str:
        default = " (default)" if option in terms.defaulted else ""
        return f"{option.replace('_', ' ')} {pair_phrase(curves, getattr(terms, option))}{default}"

    extras = [option for option in ("fixed_cost", "rivalry") if any(getattr(terms, option))]
    text = "; ".join(map(stated, ("privacy_weight", "accuracy_weight", *extras)))
    lines = [f"{text[0].upper()}{text[1:]}."]
    if terms.benefit or terms.privacy_loss:
        lines.append("Utilities use your own benefit or privacy-loss function.")
    if terms.max_epsilon is not None:
        lines.append(f"Only levels with epsilon {amount(terms.max_epsilon)} or less may be played.")
    return lines


def _side_by_side(solution: Solution, columns: Mapping[str, Outcome]) -> Grid:
    curves, names = solution.curves, party_names(solution.curves)

    def row(label: str, text: Callable[[Outcome], str]) -> list[str]:
        return [label, *map(text, columns.values())]

    def party_row(label: str, party: int, text: Callable[[Outcome, int], str]) -> list[str]:
        return row(f"{label}, {names[party]}", lambda outcome: text(outcome, party))

    def protection(outcome: Outcome, party: int) -> str:
        return level_name(curves, party, outcome.cell[party]).replace("no protection", "none")

    body = [
        *(party_row("Protection", party, protection) for party in (0, 1)),
        *(party_row("Gain", party, _gain) for party in parties_with_tasks(curves)),
        *(party_row("Utility", party, _utility) for party in (0, 1)),
        row("Price of Privacy", partial(_price, solution)),
        row("Regret", _regret),
    ]
    return Grid(["95% intervals" if curves.repeats > 1 else "", *columns], body)


def _gain(outcome: Outcome, party: int) -> str:
    return percent_interval(outcome.gains[party])


def _utility(outcome: Outcome, party: int) -> str:
    return amount_interval(outcome.utilities[party])


def _price(solution: Solution, outcome: Outcome) -> str:
    """The first deal's interval allows for another deal being the true one."""
    is_first_deal = bool(solution.deals) and outcome.cell == solution.deals[0].cell
    price = solution.price_interval if is_first_deal else outcome.price_of_privacy
    return number_interval(price, 2) if price else "undefined"


def _regret(outcome: Outcome) -> str:
    bound = outcome.regret_bound
    return joined(amount(outcome.regret), "" if bound is None else f"(at most {amount(bound)})")


def _mixed_row(solution: Solution, deal: MixedDeal) -> list[str]:
    lots = [
        "\n".join(
            f"{share(chance)}: {level_name(solution.curves, party, position)}"
            for position, chance in enumerate(strategy)
            if chance
        )
        for party, strategy in enumerate(deal.strategies)
    ]
    return [*lots, ", ".join(map(percent, deal.gains)), ", ".join(map(amount, deal.utilities))]


def _existence(smooth: Smooth) -> str:
    condition = smooth.condition
    if condition is None:
        return "The paper's existence condition needs two tasks and three levels each."
    return (
        f"The paper's existence condition {'holds' if condition.holds else 'does not hold'}: the "
        f"parties' slopes differ by {share(condition.slope_mismatch)} and their curvatures by "
        f"{share(condition.curvature_mismatch)}, where {share(condition.tolerance)} is allowed."
    )
