"""Measuring the recommended levels again, since the best of many noisy cells looks too good."""

from dataclasses import replace

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.intervals import clustered_interval
from colgame.curves.gain import improvement
from colgame.curves.result import Curves
from colgame.evaluation.metrics import Metric, RankingMetric
from colgame.evaluation.user_groups import GROUPS
from colgame.planning.result import Confirmation, Pair
from colgame.simulation.breakdown import SEGMENTS, breakdown
from colgame.simulation.designs import ALONE, Design
from colgame.simulation.simulator import Procedure, Request, Simulator


def fresh_repeats(procedure: Procedure) -> range:
    return range(procedure.repeats, 2 * procedure.repeats)


def confirm(
    simulator: Simulator, design: Design, levels: tuple[float, float], curves_file: str
) -> Confirmation:
    repeats = fresh_repeats(simulator.procedure)
    requests = [ALONE, Request(design.cells_at(*levels), design.mechanisms)]
    # Request n holds party n's cell at position n; what is left is [repeat, party, variant, score].
    alone, together = (
        scores[:, [0, 1], [0, 1]].reshape(len(repeats), 2, -1, 1 + GROUPS).swapaxes(2, 3)
        for scores in simulator.scores(requests, repeats, breakdown)
    )
    gains = _gains(simulator.procedure.metric, alone[..., :-1], together[..., :-1])
    return Confirmation(
        curves_file=curves_file,
        levels=levels,
        repeats=len(repeats),
        gains=_both(gains[..., 0]),
        segments={name: _both(gains[..., 1 + n]) for n, name in enumerate(SEGMENTS)},
        ndcg_alone=_both(alone[..., -1]),
        ndcg_change=_both(together[..., -1] - alone[..., -1]),
    )


def with_gains_from(confirmation: Confirmation, curves: Curves) -> Confirmation:
    """For an unseen partner: the gains come from the estimator, not from the stand-in."""
    cell = [curves.levels[n].tolist().index(confirmation.levels[n]) for n in (0, 1)]
    return replace(confirmation, gains=(curves.gain(0, *cell), curves.gain(1, *cell)))


def _gains(metric: Metric, alone: Floats, together: Floats) -> Floats:
    """By [repeat, ..., score], the overall score first; NaN where there is nothing alone.

    In one repeat a segment may have few hits or none, so its change is set against its mean alone.
    """
    base = alone.copy()
    if isinstance(metric, RankingMetric):
        base[..., 1:] = alone[..., 1:].mean(axis=0)
    base[base == 0] = np.nan
    return improvement(alone, together, metric.better) / base


def _both(figures: Floats) -> Pair:
    return clustered_interval(figures[:, 0]), clustered_interval(figures[:, 1])
