"""What the partner gets to see, and what a guarantee would cost where none is recommended."""

import math
from dataclasses import replace

from colgame.curves.result import Curves
from colgame.game import measured_risk
from colgame.game.solution import Cell, Solution
from colgame.planning.choices import Choice, choice_at
from colgame.planning.folder import solved_again
from colgame.planning.ranking import REFERENCE_EPSILON
from colgame.planning.result import Plan
from colgame.privacy.mechanism import TrainingMechanism
from colgame.privacy.mechanisms import MECHANISMS
from colgame.report.numbers import amount, kept_share
from colgame.report.words.advised import ADVICE, advised_outcome
from colgame.report.words.arrangements import rivals
from colgame.report.words.names import epsilon_at, level_name, party_names
from colgame.report.words.phrases import how, joined, score_change


def exposure(curves: Curves, cell: Cell) -> list[str]:
    """What each side hands over at these levels, and what that leaves unprotected."""
    if curves.guarantees is None:
        return []
    promises = [curves.guarantees[party][cell[party]] for party in (0, 1)]
    names = party_names(curves)
    idle = [_if_idle(curves, cell, party) for party in (0, 1)]
    alike = promises[0] == promises[1] and not any(idle)
    senders = {"each side": 0} if alike else {names[0]: 0, names[1]: 1}
    lines = []
    for sender, party in senders.items():
        promise, level = promises[party], level_name(curves, party, cell[party])
        delta = f", delta {promise.delta:.2g}" if promise.delta else ""
        shares = promise.shares and f"From {sender} ({level}{delta}): {promise.shares}."
        leaks = promise.leaks and f"Not protected: {promise.leaks}."
        lines.append(joined(shares, leaks, idle[party]))
    return [line for line in lines if line]


def _if_idle(curves: Curves, cell: Cell, sender: int) -> str:
    """In the game, sending nothing is walking away. A deal may well run one way."""
    own, others = (curves.repeat_gains[:, party, *cell] for party in (sender, 1 - sender))
    if curves.protocol != "exchange" or others.any() or not own.any():
        return ""
    return f"It was of no use to {party_names(curves)[1 - sender]}, so you may agree to drop it."


def attacks(curves: Curves, cell: Cell) -> list[str]:
    """What the partner can do with that, for the side that runs more risk."""
    risk = curves.risk
    if risk is None:
        return []
    party = max((0, 1), key=lambda n: sum(risk.at(n, cell[n]).values()))
    kind = "That is what our attacks achieve; better ones may achieve more."
    if cell[party] and is_bound_only(curves.mechanisms[party]):
        kind = "That is the most that the guarantee allows."
    found = measured_risk.exposure(risk, party, cell[party])
    return [f"{found} {kind}"] if found else []


def is_bound_only(mechanism: str | None) -> bool:
    """Private training is not attacked, so its figures are the guarantee's bounds."""
    return isinstance(MECHANISMS.get(mechanism or ""), TrainingMechanism)


def plan_exposure(plan: Plan) -> list[str]:
    outcome = advised_outcome(plan.featured.solution)
    if outcome is None or not plan.featured.eligible:
        return ["Nothing: no data is shared."]
    return exposure(plan.featured.curves, outcome.cell)


def protected_alternative(plan: Plan) -> list[str]:
    """Where the advice leaves a party without a guarantee: why, and the best plan with one."""
    curves, outcome = plan.featured.curves, plan.featured.solution.recommended
    if plan.recommended is None or outcome is None:
        return []
    bare = [n for n in (0, 1) if math.isinf(epsilon_at(curves, n, outcome.cell[n]))]
    eligible = tuple(one for one in rivals(plan) if one.eligible)
    strongest = min(max(epsilon_at(one.curves, n, -1) for n in (0, 1)) for one in eligible)
    if not bare or math.isinf(strongest):
        return []
    limit = max(REFERENCE_EPSILON, strongest)
    whose = "either side" if len(bare) == 2 else party_names(curves)[bare[0]]
    reason = (
        f"Nothing is guaranteed for {whose}: at these weights protection costs more than it is "
        f"worth. A limit of epsilon {amount(limit)} (--max-epsilon {amount(limit)}) makes a "
        "guarantee compulsory."
    )
    other = solved_again(replace(plan, arrangements=eligible), max_epsilon=limit, smooth=False)
    return [reason, _advice_with_limit(other.featured.solution, plan.choices[0])]


def _advice_with_limit(solution: Solution, unprotected: Choice) -> str:
    curves, outcome = solution.curves, solution.recommended
    if outcome is None:
        return "With that limit, train alone."
    part = choice_at(curves, outcome.cell, unprotected).kept
    kept = "" if part is None else f", {kept_share(part)} of the unprotected gain"
    return joined(
        f"With that limit, {ADVICE[solution.recommendation].lower()}, {how(curves, outcome.cell)}.",
        f"{score_change(curves, outcome.gains)}{kept}.",
        *exposure(curves, outcome.cell),
    )
