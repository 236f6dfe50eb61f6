"""What the corrected estimator measures on the own ratings. No partner's size enters here."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from colgame.common.arrays import Floats
from colgame.curves.result import Curves
from colgame.data.parties import Parties
from colgame.simulation.designs import Design, measure_designs
from colgame.simulation.lineups import ABSENT
from colgame.simulation.simulator import Procedure, Request, Simulator
from colgame.simulation.unseen.division import divide, smallest_share
from colgame.simulation.unseen.learning_curve import (
    NO_FORESIGHT,
    Foresight,
    LearningCurve,
    fit_curve,
    known_share,
    shapes_of,
)
from colgame.simulation.unseen.partner import Resemblance
from colgame.simulation.unseen.population import population

MOST_HALVINGS = 3
# Small data sets are noisy and cheap, so each repeat averages several learning curves on them.
MOST_FOLDS, RATINGS_FOR_ONE_FOLD = 4, 500_000
# A smaller shift would drown in noise, so its loss is scaled down from this one's.
LEAST_SIMULATED_SHIFT = 0.2
# How far the simulated population goes beyond the own data, and on how many own ratings at most.
DOUBLINGS, MOST_TO_SIMULATE = 2, 2_500_000
_POOLED = Request(((0.0, 0.0),))


@dataclass(frozen=True, eq=False)
class Evidence:
    """Errors are given as logarithms, so that their differences are close to gains.

    Attributes:
        halves: For each design, the curves of two halves of the own ratings.
        ladder: The error as [repeat, rung], where the data doubles with each rung up to all of it.
        shapes: The forms that the learning curve may take on this data.
        shift_losses: By taste shift, how far it raises the error of the pooled halves, [repeat].
    """

    halves: list[Curves]
    ladder: Floats
    shapes: Floats
    shift_losses: dict[float, Floats]
    foresight: Foresight = NO_FORESIGHT

    def curve(self, ladder: Floats) -> LearningCurve:
        return fit_curve(ladder, self.shapes, self.foresight)


def gather_evidence(
    own: Parties,
    designs: Sequence[Design],
    shifts: Collection[float],
    procedure: Procedure,
    repeats: range,
) -> Evidence:
    losses: dict[float, Floats] = {0.0: np.zeros(len(repeats))}
    with _halves(own, 0.0, procedure) as simulator:
        halves = measure_designs(simulator, designs, repeats)
        for shift in sorted(set(shifts) - {0.0}):
            simulated = max(shift, LEAST_SIMULATED_SHIFT)
            with _halves(own, simulated, procedure) as shifted:
                loss = _pooled(shifted, repeats) - _pooled(simulator, repeats)
            losses[shift] = loss * shift / simulated
    common = own.rows.items if own.by == "users" else own.rows.users
    return Evidence(
        halves,
        _own_ladder(own, procedure, repeats),
        shapes_of(np.bincount(common)),
        losses,
        _foresight(own, procedure, repeats.start),
    )


def _folds(ratings: int) -> int:
    return min(MOST_FOLDS, math.ceil(RATINGS_FOR_ONE_FOLD / ratings))


def _own_ladder(own: Parties, procedure: Procedure, repeats: range) -> Floats:
    folds = _folds(len(own.rows))
    ladder = _ladder(own, procedure, range(repeats.start * folds, repeats.stop * folds))
    return np.asarray(ladder.reshape(len(repeats), folds, -1).mean(axis=1))


def _foresight(own: Parties, procedure: Procedure, first_repeat: int) -> Foresight:
    """How the error falls beyond the own size, averaged over simulated populations."""
    if own.by != "users" or len(own.rows) > MOST_TO_SIMULATE:
        return NO_FORESIGHT
    folds = _folds(2**DOUBLINGS * len(own.rows))
    draws = range(first_repeat * folds, (first_repeat + 1) * folds)
    populations = (population(own, 2**DOUBLINGS, procedure.seed, draw) for draw in draws)
    ladder = np.mean([_ladder(one, procedure, range(1))[0] for one in populations], axis=0)
    return Foresight(-np.diff(ladder)[-DOUBLINGS:], known_share(np.bincount(own.rows.items)))


def _halves(own: Parties, shift: float, procedure: Procedure) -> Simulator:
    return Simulator(divide(own, 1.0, Resemblance(shifted=shift)), procedure)


def _pooled(simulator: Simulator, repeats: range) -> Floats:
    return np.log(simulator.figures([_POOLED], repeats)[0]).mean(axis=(1, 2))


def _ladder(own: Parties, procedure: Procedure, repeats: range) -> Floats:
    """Users are dealt into 8 groups, which train singly, in pairs, in fours and all together.

    Every rung is thus scored on the same rows, all of the test rows, which keeps the noise low.
    """
    halvings = next((n for n in range(MOST_HALVINGS, 1, -1) if 0.5**n >= smallest_share(own)), 1)
    groups = range(2**halvings)
    rungs = [
        tuple(
            tuple(0.0 if group >> rung == team else ABSENT for group in groups)
            for team in range(len(groups) >> rung)
        )
        for rung in range(halvings + 1)
    ]
    scenario = replace(
        own, names=tuple(f"group {n + 1}" for n in groups), shares=(1.0,) * len(groups)
    )
    with Simulator(scenario, procedure) as simulator:
        request = Request(sum(rungs, ()))
        (errors,) = simulator.figures([request], repeats)
    by_rung = np.split(errors**2, np.cumsum([len(lineups) for lineups in rungs[:-1]]), axis=1)
    return np.asarray(np.log([np.nanmean(squares, axis=(1, 2)) for squares in by_rung]).T / 2)
