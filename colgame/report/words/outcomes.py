"""Tables of the game's contract, and of deals that are pure, mixed or between the levels."""

from collections.abc import Callable, Mapping
from functools import partial

from colgame.curves.guarantee import epsilon_of
from colgame.curves.result import Curves
from colgame.game.mixed import MixedDeal
from colgame.game.outcomes import Outcome
from colgame.game.smooth import Smooth
from colgame.game.solution import Solution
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
    level_unit,
    parties_with_tasks,
    party_names,
    short_levels,
)
from colgame.report.words.phrases import joined

_DEALS_SHOWN = 20


def outcome_grid(solution: Solution) -> list[Block]:
    """The contract beside the first deal, with intervals."""
    deal, contract = solution.deals[0] if solution.deals else None, solution.contract
    if deal and contract and deal.cell == contract.cell:
        columns = {"Equilibrium and contract": deal}
    else:
        found = {"Equilibrium": deal, "Contract": contract}
        columns = {name: outcome for name, outcome in found.items() if outcome}
    return [_side_by_side(solution, columns)] if columns else []


def all_deals(solution: Solution) -> list[Block]:
    deals = solution.deals
    title = _counted("Every equilibrium in which both take part", len(deals))
    rows = [
        [
            short_levels(solution.curves, one.cell),
            ", ".join(percent(gain.mean) for gain in one.gains),
            ", ".join(amount(utility.mean) for utility in one.utilities),
            _price(solution, one),
        ]
        for one in deals[:_DEALS_SHOWN]
    ]
    header = ["Protection", "Gains", "Utilities", "Share lost"]
    return [Grid(header, rows, title)] if len(deals) > 1 else []


def mixed_deals(solution: Solution) -> list[Block]:
    deals, complete = solution.mixed_deals, solution.mixed_search == "complete"
    if not deals:
        if solution.mixed_search == "skipped" or not solution.deals:
            return []  # not asked for, ruled out by equal levels, or the verdict has said it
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
        title if count <= _DEALS_SHOWN else f"{title} ({_DEALS_SHOWN} of {count}; the JSON has all)"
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
            ", ".join(_smooth_level(solution.curves, n, deal.levels[n]) for n in (0, 1)),
            ", ".join(map(percent, deal.gains)),
            ", ".join(map(amount, deal.utilities)),
            "undefined" if deal.price_of_privacy is None else f"{deal.price_of_privacy:z.2f}",
        ]
        for deal in smooth.deals
    ]
    grid = Grid(["Smooth deal's levels", "Gains", "Utilities", "Share lost"], rows)
    return [Paragraph(text), grid] if rows else [Paragraph(text)]


def _smooth_level(curves: Curves, party: int, level: float) -> str:
    is_guaranteed = level > 0 and level_unit(curves, party) == "epsilon"
    return f"epsilon {amount(epsilon_of(level))}" if is_guaranteed else f"{level:.3f}"


def _side_by_side(solution: Solution, columns: Mapping[str, Outcome]) -> Grid:
    curves, names = solution.curves, party_names(solution.curves)

    def row(label: str, text: Callable[[Outcome], str]) -> list[str]:
        return [label, *map(text, columns.values())]

    def party_row(label: str, party: int, text: Callable[[Outcome, int], str]) -> list[str]:
        return row(f"{label}, {names[party]}", lambda outcome: text(outcome, party))

    def protection(outcome: Outcome, party: int) -> str:
        return level_name(curves, party, outcome.cell[party], unprotected="none")

    body = [
        *(party_row("Protection", party, protection) for party in (0, 1)),
        *(party_row("Gain", party, _gain) for party in parties_with_tasks(curves)),
        *(party_row("Utility", party, _utility) for party in (0, 1)),
        row("Share of the gain lost", partial(_price, solution)),
        row("Regret", _regret),
    ]
    return Grid(["95% intervals" if curves.has_intervals else "", *columns], body)


def _gain(outcome: Outcome, party: int) -> str:
    return percent_interval(outcome.gains[party])


def _utility(outcome: Outcome, party: int) -> str:
    return amount_interval(outcome.utilities[party])


def _price(solution: Solution, outcome: Outcome) -> str:
    """The first deal's interval allows for another deal being the true one."""
    is_first_deal = bool(solution.deals) and outcome.cell == solution.deals[0].cell
    price = solution.price_interval if is_first_deal else outcome.price_of_privacy
    if price and not any(outcome.levels):
        return "0, unprotected"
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
