"""From a comparison's runs to a recommendation, and what speaks against it."""

import math
from collections.abc import Collection, Mapping

from colgame.common.findings import Finding
from colgame.curves.gains import gains_of
from colgame.curves.guarantee import Guarantee
from colgame.federated.vertical.results import (
    MethodResults,
    MethodSummary,
    Runs,
    control_name,
    gain_over,
)
from colgame.game.payoffs import game_of
from colgame.game.solution import Solution
from colgame.planning.compare.pooling import PROTECTED, TOGETHER


def leading(
    runs: Runs,
    standings: MethodResults,
    guarantees: Mapping[str, Guarantee],
    max_epsilon: float | None,
    refused: Collection[str] = (),
) -> tuple[str, ...]:
    """The leader and then its ties, among the allowed methods that clearly beat training alone.

    The networks are out if the best of them gains as much from a shuffled partner.
    """
    roles = {"pooled", "federated"} if standings.verdict == "partner helps" else {"pooled"}
    gaining = [
        entry.name
        for entry in standings.entries
        if entry.role in roles
        and entry.name not in refused
        and entry.scores["all"].gain.low > 0
        and guarantees[entry.name].epsilon <= (max_epsilon or math.inf) * (1 + 1e-9)
    ]
    gaining.sort(key=lambda name: standings[name].validation_error)
    return tuple(name for name in gaining if not gain_over(runs, gaining[0], name).low > 0)


def refused_by_the_game(solution: Solution) -> tuple[str, ...]:
    """Pooling without protection, if at these weights a party would rather train alone."""
    utilities = game_of(gains_of(solution.curves), solution.terms).utilities
    return (TOGETHER,) if min(own[0, 0] for own in utilities) < 0 else ()


def exposure(entry: MethodSummary, guarantee: Guarantee) -> tuple[float, bool, bool, float, bool]:
    """Less is better: a guarantee, then no ratings handed over, then serving alone, then bytes.

    Last comes the name: where the game settles on no protection, pooling is not called protected.
    """
    pooled, misnamed = entry.role == "pooled", entry.name == PROTECTED
    return guarantee.epsilon, pooled, entry.partner_online, entry.bytes_sent, misnamed


def cautions(standings: MethodResults, solution: Solution) -> tuple[Finding, ...]:
    messages = {}
    if standings[control_name(standings.best)].scores["all"].gain.low > 0:
        messages["control-gains"] = (
            f"{standings.best} gains even from a shuffled partner, so part of its gain is not due "
            "to the partner's data."
        )
    if refused_by_the_game(solution):
        messages["pooling-refused"] = (
            f"{TOGETHER} is not recommended, since at these privacy weights a party refuses it."
        )
    return tuple(Finding(code, message, "warning") for code, message in messages.items())
