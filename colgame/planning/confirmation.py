"""Measuring the recommended levels again, since the best of many noisy cells looks too good."""

from dataclasses import replace
from functools import partial

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.intervals import clustered_interval
from colgame.curves.baselines import list_scores
from colgame.curves.gain import improvement
from colgame.evaluation.metrics import Metric, RankingMetric
from colgame.evaluation.user_groups import GROUPS
from colgame.game.deals import NOTHING
from colgame.planning.result import Confirmation, Pair, Proposal
from colgame.simulation.breakdown import SEGMENTS, breakdown
from colgame.simulation.designs import ALONE, Design, baselines
from colgame.simulation.lineups import Lineup
from colgame.simulation.simulator import Procedure, Request, Simulator


def fresh_repeats(procedure: Procedure) -> range:
    return range(procedure.repeats, 2 * procedure.repeats)


def lineups_of(design: Design, proposal: Proposal) -> tuple[Lineup, ...]:
    """The model that each party would serve. One that receives nothing trains alone."""
    together = design.lineups_at(*proposal.levels)
    return tuple(
        ALONE.lineups[n] if proposal.levels[1 - n] == NOTHING else together[n] for n in (0, 1)
    )


def confirm(
    simulator: Simulator, design: Design, proposal: Proposal, *, with_ceiling: bool = False
) -> Confirmation:
    repeats = fresh_repeats(simulator.procedure)
    tried = [proposal, replace(proposal, levels=(0.0, 0.0))][: 1 + with_ceiling]
    requests = [ALONE, *(Request(lineups_of(design, one), design.mechanisms) for one in tried)]
    # Request n holds party n's cell at position n; what is left is [repeat, party, variant, score].
    alone, *together = (
        scores[:, [0, 1], [0, 1]].reshape(len(repeats), 2, -1, 1 + GROUPS).swapaxes(2, 3)
        for scores in simulator.scores(requests, repeats, breakdown)
    )
    forward = simulator.scenario.holdout.is_forward
    metric = simulator.procedure.metric
    gains, *raw = (_gains(metric, alone[..., :-1], one[..., :-1], forward) for one in together)
    both = partial(both_intervals, forward=forward)
    return Confirmation(
        curves_file=proposal.curves_file,
        levels=proposal.levels,
        repeats=len(repeats),
        gains=both(gains[..., 0]),
        segments={name: both(gains[..., 1 + n]) for n, name in enumerate(SEGMENTS)},
        ndcg_alone=both(alone[..., -1]),
        ndcg_change=both(together[0][..., -1] - alone[..., -1]),
        scores=list_scores(baselines(simulator, repeats), alone[:, :, 0, 0]),
        ceiling=both(raw[0][..., 0]) if raw else None,
    )


def _gains(metric: Metric, alone: Floats, together: Floats, forward: bool) -> Floats:
    """By [repeat, ..., score], the overall score first; NaN where there is nothing alone.

    In one repeat a segment may have few hits or none, so its change is set against its mean alone.
    """
    base = np.broadcast_to(alone.mean(axis=0) if forward else alone, alone.shape).copy()
    if isinstance(metric, RankingMetric):
        base[..., 1:] = alone[..., 1:].mean(axis=0)
    base[base == 0] = np.nan
    return improvement(alone, together, metric.better) / base


def both_intervals(figures: Floats, *, forward: bool = False) -> Pair:
    """From [repeat, party, variant]."""
    first, second = (clustered_interval(figures[:, n], folds=forward) for n in (0, 1))
    return first, second
