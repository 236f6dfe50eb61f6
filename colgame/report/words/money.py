"""What a deal is worth: in money where that was given, and else as a gain."""

import math
from collections.abc import Mapping

from colgame.curves.gains import gains_of
from colgame.game.bargaining import signed_utilities
from colgame.game.money import net_values
from colgame.game.payoffs import game_of
from colgame.game.solution import Cell, NetValue, SidePayment, Solution
from colgame.game.terms import Pair, Terms
from colgame.report.numbers import amount, chance
from colgame.report.words.names import party_names

HOW_TO_GIVE = "say what a gain of 1% is worth (--value-per-percent 100k --currency EUR)"


def rounded(value: float, largest: float | None = None) -> str:
    """To three digits of ``largest``, since no sum here is surer than the gain behind it."""
    size = abs(value if largest is None else largest)
    if not 0 < size < math.inf:
        return amount(value)
    return amount(round(value, 2 - math.floor(math.log10(size))))


def money(currency: str | None, value: float, largest: float | None = None) -> str:
    return f"{rounded(value, largest)} {currency or ''}".strip()


def cost(terms: Terms, value: float) -> str:
    """A privacy weight or a utility. Without money, 1 is the worth of a gain of 1%."""
    return money(terms.currency, value) if terms.in_money else f"a gain of {amount(value)}%"


def bearable_costs(solution: Solution, cell: Cell) -> Pair:
    """What each party's exposure at these levels may cost before it is better off alone."""
    game = game_of(gains_of(solution.curves), solution.terms)
    first, second = signed_utilities(game, [game.utility(party, 0.0) for party in (0, 1)])
    return float(first[cell]), float(second[cell])


def worth(solution: Solution, cell: Cell, payment: SidePayment | None) -> tuple[NetValue, ...]:
    """Each party's net value; none without money."""
    if not solution.terms.in_money:
        return ()
    game = game_of(gains_of(solution.curves), solution.terms)
    return net_values(game, solution.curves.gain_margins, cell, payment)


def net_parts(currency: str | None, net: NetValue) -> tuple[str, str]:
    """The sum, and how sure it is."""
    if net.low is None or net.high is None or net.loss_chance is None or net.low == net.high:
        return money(currency, net.mean), ""
    largest = max(abs(net.low), abs(net.high))
    ends = f"{rounded(net.low, largest)} to {rounded(net.high, largest)}"
    doubt = f"{ends}; chance of a loss {chance(net.loss_chance)}"
    return money(currency, net.mean, largest), doubt


def net_sentence(solution: Solution, cell: Cell, payment: SidePayment | None) -> str:
    values = dict(zip(party_names(solution.curves), worth(solution, cell, payment), strict=False))
    each = net_phrases(solution.terms.currency, values)
    return f"The net value{net_basis(solution, payment)} is {' and '.join(each)}." if each else ""


def net_phrases(currency: str | None, values: Mapping[str, NetValue]) -> list[str]:
    parts = {name: net_parts(currency, net) for name, net in values.items()}
    return [f"{sum_} for {name}{doubt and f' ({doubt})'}" for name, (sum_, doubt) in parts.items()]


def net_basis(solution: Solution, payment: SidePayment | None) -> str:
    parts = [
        *(["after the fair payment"] if payment else []),
        *(["before any cost of exposure"] if solution.weights_defaulted else []),
    ]
    return f" {' and '.join(parts)}".rstrip()
