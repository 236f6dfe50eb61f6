"""Checking a plan against the strong learner, so that a partner gets no credit for a weak model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.findings import Finding
from colgame.common.intervals import Estimate, clustered_interval
from colgame.curves.gain import gain
from colgame.data.parties import Parties, Scenario
from colgame.evaluation.user_groups import GROUPS
from colgame.planning.confirmation import both_intervals, fresh_repeats, lineups_of
from colgame.planning.result import Pair, Proposal, StrongCheck
from colgame.privacy.mechanism import TrainingMechanism
from colgame.recsys.bayes.learner import Bayes
from colgame.simulation.breakdown import breakdown
from colgame.simulation.designs import ALONE, Design
from colgame.simulation.simulator import Procedure, Request, Simulator
from colgame.simulation.tasks import overall
from colgame.simulation.unseen.division import divide
from colgame.simulation.unseen.partner import Resemblance

STRONG = Bayes()
UNCHECKED = Finding(
    "unchecked-learner",
    "Memory was too short for the strong learner, so what a better model alone would give is "
    "unknown.",
    "warning",
    "A plan on a sample of the users would tell.",
)
# Ratings times repeats. Large data needs few repeats, since the luck of the sample dominates.
_BUDGET, _BUDGET_UNSEEN = 3_200_000, 1_000_000
_FEWEST_REPEATS = 2


def needs_check(procedure: Procedure) -> bool:
    learner = procedure.learner
    if isinstance(learner, Bayes):
        return learner.factors < STRONG.factors or learner.epochs < STRONG.epochs
    return learner.feedback == "ratings"


def check_measured(simulator: Simulator, design: Design, proposal: Proposal) -> StrongCheck:
    """On the first of the confirmation's repeats, whose fits of the plan's learner it reuses."""
    repeats = _repeats(simulator.scenario, simulator.procedure, _BUDGET)
    deal, retrained = lineups_of(design, proposal), _can_retrain(design)
    # One request, so that a receiver's model alone is fitted once.
    request = Request(ALONE.lineups + (deal if retrained else ()), design.mechanisms)
    with Simulator(simulator.scenario, _strong(simulator.procedure)) as strong:
        [figures] = strong.scores([request], repeats, overall)
    alone = figures[:, [0, 1], [0, 1]]
    if retrained:
        together = figures[:, [2, 3], [0, 1]]
    else:
        together = _as_confirmed(simulator, Request(deal, design.mechanisms), repeats)
    both = partial(both_intervals, forward=simulator.scenario.holdout.is_forward)
    return StrongCheck(
        curves_file=proposal.curves_file,
        levels=proposal.levels,
        repeats=len(repeats),
        better_model=both(gain(_as_confirmed(simulator, ALONE, repeats), alone)),
        partner=both(gain(alone, together)),
        retrained=retrained,
    )


def check_estimated(
    own: Parties,
    procedure: Procedure,
    design: Design,
    proposal: Proposal,
    estimate: Callable[[Procedure, range], Pair],
) -> StrongCheck:
    """For an unseen partner, whose gains ``estimate`` gives. Its own model cannot be judged."""
    halves = divide(own, 1.0, Resemblance())
    repeats, retrained = _repeats(halves, procedure, _BUDGET_UNSEEN), _can_retrain(design)

    def on_all_own_data(procedure: Procedure) -> Floats:
        with Simulator(halves, procedure) as simulator:
            [figures] = simulator.variants([Request(((0.0, 0.0),))], repeats)
        return np.asarray(figures.mean(axis=(2, 3)))

    better = gain(on_all_own_data(procedure), on_all_own_data(_strong(procedure)))
    return StrongCheck(
        curves_file=proposal.curves_file,
        levels=proposal.levels,
        repeats=len(repeats),
        better_model=(clustered_interval(better), Estimate(np.nan)),
        partner=estimate(_strong(procedure), repeats) if retrained else None,
        retrained=retrained,
    )


def _strong(procedure: Procedure) -> Procedure:
    return replace(procedure, learner=STRONG)


def _repeats(scenario: Scenario, procedure: Procedure, budget: int) -> range:
    return fresh_repeats(procedure)[: max(_FEWEST_REPEATS, budget // scenario.size[0])]


def _can_retrain(design: Design) -> bool:
    return not any(isinstance(one, TrainingMechanism) for one in design.mechanisms)


def _as_confirmed(simulator: Simulator, request: Request, repeats: range) -> Floats:
    """Party n's overall score in cell n, as [repeat, party, variant]."""
    [scores] = simulator.scores([request], repeats, breakdown)
    return scores[:, [0, 1], [0, 1], : 1 + GROUPS]
