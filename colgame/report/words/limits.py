"""The hard limits on the terms, and why nothing that was measured keeps to them."""

from collections.abc import Mapping, Sequence

from colgame.curves.gains import gains_of
from colgame.game.measured_risk import exceeding
from colgame.game.payoffs import game_of
from colgame.game.solution import Solution
from colgame.game.terms import Terms
from colgame.report.numbers import amount
from colgame.report.words.names import ATTACK_NAMES, arrangement_name, level_name

_FOR_PEOPLE = "measure a way to protect whole people (--protect user)"


def are_met(solution: Solution) -> bool:
    return bool(game_of(gains_of(solution.curves), solution.terms).agreeable.any())


def stated(terms: Terms) -> list[str]:
    lines = []
    if terms.max_epsilon is not None:
        lines.append(f"Only levels with epsilon {amount(terms.max_epsilon)} or less may be played.")
    if isinstance(limit := terms.max_risk, Mapping):
        each = (f"{amount(one)} at {ATTACK_NAMES[attack]}" for attack, one in limit.items())
        lines.append(f"An attacker may score no more than {' and '.join(each)}.")
    elif limit is not None:
        lines.append(f"No attack may score more than {amount(limit)}.")
    if terms.same_level:
        lines.append("Only equal levels may be agreed, so levels drawn by lot are not searched.")
    return lines


def obstacle(solutions: Sequence[Solution]) -> str:
    """What breaks a limit in the arrangement that comes closest, and what to do about it."""
    terms = solutions[0].terms
    if any(all(map(any, one.playable)) for one in solutions):
        return "The parties have no allowed level in common. Measure the same levels for both."
    broken = [(figures, one) for one in solutions if (figures := _breaking(one))]
    if not broken:
        return (
            f"No measured level guarantees the limit of epsilon {amount(terms.max_epsilon or 0)}. "
            "Measure stronger protection (--epsilons), or raise the limit."
        )
    figures, closest = min(broken, key=lambda found: (max(found[0].values()), len(found[0])))
    scores = " and ".join(f"{one:.2f} at {ATTACK_NAMES[name]}" for name, one in figures.items())
    strongest = f"{level_name(closest.curves, 0, -1)} ({arrangement_name(closest.curves)})"
    remedy = "Measure stronger protection (--epsilons), or raise the limit."
    risk = closest.curves.risk
    if risk and "linkage" in risk.at(0, -1) and figures.keys() - {"values"}:
        remedy = f"Each customer's list is handed over: {_FOR_PEOPLE}, or "
        remedy += (
            "limit only the guessing of values (--max-risk values=R)."
            if "values" in risk.measured
            else "raise the limit."
        )
    return f"With {strongest}, which comes closest, an attacker still scores {scores}. {remedy}"


def _breaking(solution: Solution) -> dict[str, float]:
    """The attacks that break the limit at a party's highest level, at their worst."""
    limit, risk = solution.terms.max_risk, solution.curves.risk
    if limit is None or risk is None:
        return {}
    both = [exceeding(limit, risk.at(party, -1)) for party in (0, 1)]
    return {attack: max(one.get(attack, 0) for one in both) for attack in both[0] | both[1]}
