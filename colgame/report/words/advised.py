"""What a solution advises, for the sentences that say so."""

from colgame.curves.result import Curves
from colgame.game.solution import Outcome, SidePayment, Solution
from colgame.report.words import sale

ADVICE = {
    "alone": "Train alone",
    "collaborate": "Collaborate on agreed terms",
    "contract": "Collaborate on enforced terms",
}


def advised_outcome(solution: Solution) -> Outcome | None:
    """What the headline is about. A party without a task joins only where it is paid to."""
    if sale.is_one_sided(solution) and solution.side_payment:
        return solution.side_payment.outcome
    return solution.advised


def advised_payment(solution: Solution) -> SidePayment | None:
    return solution.side_payment if sale.is_one_sided(solution) else solution.advised_payment


def unprotected(solution: Solution) -> list[int]:
    """The parties that are advised to hand over some or all of their data as it is."""
    outcome = advised_outcome(solution)
    return exposed_parties(solution.curves, outcome) if outcome else []


def exposed_parties(curves: Curves, outcome: Outcome) -> list[int]:
    withholds = [name in ("suppression", "withholding") for name in curves.mechanisms]
    return [party for party in (0, 1) if withholds[party] or not outcome.levels[party]]
