"""What parties, levels, arrangements and ranges are called."""

import math

import numpy as np

from colgame.curves.result import Curves
from colgame.game.break_even import Ranges
from colgame.game.deals import Deal
from colgame.game.decision import short_names
from colgame.game.payoffs import Cell
from colgame.report.numbers import amount

ATTACK_NAMES = {
    "linkage": "linking people",
    "values": "guessing values",
    "membership": "spotting members",
}


def party_names(curves: Curves) -> tuple[str, ...]:
    return short_names(curves.parties)


def parties_with_tasks(curves: Curves) -> list[int]:
    """A party without a task of its own only supplies data, so it has no gain to speak of."""
    return [party for party in (0, 1) if not np.isnan(curves.alone[:, party]).all()]


def epsilon_at(curves: Curves, party: int, position: int) -> float:
    """Infinite where the curves record no guarantee."""
    return curves.guarantees[party][position].epsilon if curves.guarantees else math.inf


def even_cells(curves: Curves) -> list[Cell]:
    """The grid's diagonal, where both protect alike; one with fewer levels stays at its last."""
    rows, columns = map(len, curves.levels)
    return [(min(step, rows - 1), min(step, columns - 1)) for step in range(max(rows, columns))]


def level_name(
    curves: Curves, party: int, position: int, unprotected: str = "no protection"
) -> str:
    if curves.levels[party][position] == 0:
        return unprotected
    number, unit = short_level_name(curves, party, position), level_unit(curves, party, position)
    return f"{number} withheld" if unit == "share withheld" else f"{unit} {number}"


def short_level_name(curves: Curves, party: int, position: int, unprotected: str = "none") -> str:
    level, epsilon = curves.levels[party][position], epsilon_at(curves, party, position)
    if level == 0:
        return unprotected
    if math.isfinite(epsilon):
        return amount(epsilon)
    return f"{100 * level:.3g}%" if curves.mechanisms[party] == "suppression" else f"{level:.3g}"


def level_unit(curves: Curves, party: int, position: int = -1) -> str:
    """What the short names of a party's levels count."""
    if math.isfinite(epsilon_at(curves, party, position)):
        return "epsilon"
    return "share withheld" if curves.mechanisms[party] == "suppression" else "level"


def levels_phrase(curves: Curves, cell: Cell) -> str:
    """As in "epsilon 5 for both" or "epsilon 5 for a and no protection for b"."""
    first, second = (level_name(curves, party, cell[party]) for party in (0, 1))
    names = party_names(curves)
    if first == second:
        return f"{first} for both"
    return f"{first} for {names[0]} and {second} for {names[1]}"


def short_levels(curves: Curves, cell: Cell) -> str:
    """For a table, as in "unprotected", "epsilon 5" or "eps. 5 / 3"."""
    first, second = (level_name(curves, party, cell[party], "unprotected") for party in (0, 1))
    if first == second:
        return first
    short = [short_level_name(curves, party, cell[party]) for party in (0, 1)]
    if protected := [n for n in (0, 1) if math.isfinite(epsilon_at(curves, n, cell[n]))]:
        short[protected[0]] = f"eps. {short[protected[0]]}"
    return " / ".join(short)


def deal_name(curves: Curves, deal: Deal) -> str:
    """``short_levels``, or as in "epsilon 10, one way"."""
    if not deal.is_one_way:
        return short_levels(curves, deal.cell)
    sender = int(deal.parts[1].sends)
    return f"{level_name(curves, sender, deal.cell[sender], 'unprotected')}, one way"


def ranges_phrase(ranges: Ranges) -> str:
    """As in "up to 0.01 or from 0.05 to 0.17"."""
    return " or ".join(_range(low, high) for low, high in ranges) or "none"


def pair_phrase(curves: Curves, values: tuple[float, float]) -> str:
    if values[0] == values[1]:
        return f"{amount(values[0])} for both"
    names = party_names(curves)
    return f"{amount(values[0])} for {names[0]} and {amount(values[1])} for {names[1]}"


def _range(low: float, high: float) -> str:
    if math.isinf(high):
        return f"from {amount(low)} up"
    if amount(low) == amount(high):
        return f"at {amount(low)}"
    return f"up to {amount(high)}" if low == 0 else f"from {amount(low)} to {amount(high)}"
