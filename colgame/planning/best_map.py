"""A plan's answer at every pair of privacy weights, across its arrangements."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.curves.gains import gains_of
from colgame.game.payoffs import game_of
from colgame.game.rules import ALONE, NO_CELL
from colgame.game.solution import Solution
from colgame.game.weight_map import WeightMap, weight_map
from colgame.planning.ranking import gain_when_protected


def best_map(
    solutions: Sequence[Solution], first: Floats, second: Floats
) -> tuple[Ints, WeightMap]:
    """At each pair of weights, the winner's position (-1 if all say "alone") and its answer.

    The winner is ``ranking.best_arrangement``'s, found for all pairs at once.
    """
    maps = [weight_map(solution, first, second) for solution in solutions]
    merits = np.stack([*map(_merits, solutions, maps)], axis=-1)
    winners = np.lexsort(-merits[::-1])[..., 0]  # the first wins a tie
    arrays = {
        name: np.stack([getattr(one, name) for one in maps])[winners, *np.indices(winners.shape)]
        for name in (one.name for one in fields(WeightMap))
        if name != "weights"
    }
    answers = WeightMap(weights=maps[0].weights, **arrays)
    return np.where(answers.advice == ALONE, NO_CELL, winners), answers


def _merits(solution: Solution, answers: WeightMap) -> Floats:
    """Indexed [criterion, weight of party 1, weight of party 2], the weightiest first."""
    game, stops = (
        game_of(gains_of(solution.curves), solution.terms),
        np.indices(answers.advice.shape),
    )
    first, second = (
        game.utility(party, answers.weights[party][:, None, None])[
            stops[party], answers.cell[..., 0], answers.cell[..., 1]
        ]
        for party in (0, 1)
    )
    merits = [
        np.where(answers.recommendation == ALONE, -1.0, first * second),
        first + second,
        np.full(first.shape, gain_when_protected(solution.curves)),
    ]
    return np.where(answers.advice == ALONE, -np.inf, merits)
