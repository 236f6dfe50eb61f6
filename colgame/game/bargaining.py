"""What there is to negotiate over: the frontier, the optimum, payments and cheating."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.game.outcomes import Outcome
from colgame.game.payoffs import Cell, Game
from colgame.game.rules import best_cell, cell_of
from colgame.game.terms import Pair


@dataclass(frozen=True)
class Temptation:
    """A party's best way of quietly breaking the contract while its partner keeps it.

    Attributes:
        level: The level that it would play; the agreed one if no other is better.
        extra_utility: What it would win; 0 if it has no reason to cheat.
        partner_loss: The utility that its partner would lose.
    """

    level: float
    extra_utility: float
    partner_loss: float


@dataclass(frozen=True)
class SidePayment:
    """The levels with the largest joint surplus, and the payment that shares it.

    Attributes:
        utilities: Before the payment, from signed gains, so that harm counts in full.
        payer: 0 or 1, the party that is better off before the payment.
        low: The least that the other party would accept.
        high: The most that the payer would pay.
        fair: The payment that leaves both equally well off.
        needed: Whether the other party would refuse these levels unpaid.
    """

    outcome: Outcome
    utilities: Pair
    payer: int
    low: float
    high: float
    fair: float
    needed: bool


def frontier(game: Game) -> list[Cell]:
    """The Pareto-optimal cells, by party 1's utility. Walking away competes, but is not listed."""
    first, second = (utility[game.agreeable] for utility in game.utilities)
    ties = [game.tolerance(n, game.utilities[n]).item() for n in (0, 1)]
    rivals = np.append(first, 0.0), np.append(second, 0.0)

    def is_beaten(position: int) -> bool:
        rise = rivals[0] - first[position], rivals[1] - second[position]
        no_worse = (rise[0] >= -ties[0]) & (rise[1] >= -ties[1])
        return bool((no_worse & ((rise[0] > ties[0]) | (rise[1] > ties[1]))).any())

    cells = np.argwhere(game.agreeable).tolist()
    order = np.argsort(first, kind="stable").tolist()
    return [(cells[at][0], cells[at][1]) for at in order if not is_beaten(at)]


def optimum(game: Game) -> Cell | None:
    """The cell with the largest total utility, if that beats training alone."""
    return cell_of(game, largest_surplus(game, game.utilities))


def price_of_anarchy(best: Outcome | None, deals: Sequence[Outcome]) -> float | None:
    """The optimum's total utility over the worst deal's.

    "No deal" is always an equilibrium, and counting it would make every game's price infinite.
    """
    if best is None:
        return None
    worst = min(map(_total_utility, deals), default=0.0)
    return _total_utility(best) / worst if worst > 0 else math.inf


def side_payment(game: Game, outcome_at: Callable[[Cell], Outcome]) -> SidePayment | None:
    """Nash bargaining with transfers: maximise the total utility, then split it equally."""
    signed = signed_utilities(game, game.utilities)
    cell = cell_of(game, largest_surplus(game, signed))
    if cell is None:
        return None
    utilities = float(signed[0][cell]), float(signed[1][cell])
    payer = int(utilities[1] > utilities[0])
    has, lacks = utilities[payer], -utilities[1 - payer]
    needed = lacks > game.tolerance(1 - payer, game.utilities[1 - payer]).item()
    return SidePayment(
        outcome_at(cell),
        utilities,
        payer,
        low=lacks if needed else 0.0,
        high=has,
        fair=(has + lacks) / 2,
        needed=needed,
    )


def temptations(game: Game, contract: Cell) -> tuple[Temptation, Temptation]:
    """Each party's best level while its partner keeps to the contract."""
    return _temptation(game, 0, contract), _temptation(game, 1, contract)


def _temptation(game: Game, party: int, contract: Cell) -> Temptation:
    partner, agreed = 1 - party, contract[party]
    own, other = (
        np.moveaxis(game.utilities[n], partner, 0)[contract[partner]] for n in (party, partner)
    )
    level = int(np.where(game.allowed[party], own, -np.inf).argmax())
    if own[level] - own[agreed] <= game.tolerance(party, game.utilities[party]).item():
        level = agreed
    return Temptation(
        level=float(game.levels[party][level]),
        extra_utility=float(own[level] - own[agreed]),
        partner_loss=float(other[agreed] - other[level]),
    )


def signed_utilities(game: Game, utilities: Sequence[Floats]) -> list[Floats]:
    """Whatever harm the benefit function leaves out is charged at the accuracy weight."""
    hidden_harm = np.where(game.gains < 0, np.maximum(game.benefits - game.gains, 0), 0.0)
    return [utilities[n] - game.terms.accuracy_weight[n] * hidden_harm[n] for n in (0, 1)]


def largest_surplus(game: Game, utilities: Sequence[Floats]) -> Ints:
    total = utilities[0] + utilities[1]
    tie = game.tolerance(0, utilities[0]) + game.tolerance(1, utilities[1])
    return best_cell(game, game.agreeable & (total > tie), [lambda: (total, tie)])


def _total_utility(outcome: Outcome) -> float:
    return outcome.utilities[0].mean + outcome.utilities[1].mean
