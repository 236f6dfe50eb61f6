"""The outcomes that the two parties could agree on, by what each gets."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from colgame.common.arrays import Floats
from colgame.game.solution import Outcome, Solution
from colgame.report.canvas import new_figure
from colgame.report.plots import style
from colgame.report.plots.grids import playable_outcomes, utility_rows
from colgame.report.plots.subjects import Row, Solved


def frontier_rows(subjects: Sequence[Solved]) -> list[Row]:
    rows = []
    for one in subjects:
        efficient = {outcome.levels for outcome in one.solution.frontier}
        for row in utility_rows([one]):
            rows.append({**row, "frontier": (row["level_1"], row["level_2"]) in efficient})
    return rows


def draw_frontier(subjects: Sequence[Solved]) -> Figure:
    figure, [panel] = new_figure(size=(style.WIDTH, 4.6))
    lines, marks = [], []
    for position, one in enumerate(subjects):
        look = style.line_style(position)
        everything = _points(playable_outcomes(one.solution))[..., 0]
        panel.plot(*everything, ".", color=look["color"], alpha=0.35)
        across, up = _points(one.solution.frontier)
        panel.hlines(up[:, 0], across[:, 1], across[:, 2], color=look["color"], linewidth=0.8)
        panel.vlines(across[:, 0], up[:, 1], up[:, 2], color=look["color"], linewidth=0.8)
        label = style.label_of(f"frontier of {one.label}" if one.label else "frontier")
        lines += panel.plot(across[:, 0], up[:, 0], **look, label=label)
        marks += _mark(panel, one.solution)
    marks += panel.plot(0, 0, "X", color=style.INK, markersize=9, label="training alone")
    panel.axhline(0, color=style.FAINT, zorder=0)
    panel.axvline(0, color=style.FAINT, zorder=0)
    axes = (f"utility for {name}" for name in style.party_labels(subjects[0].curves))
    style.caption(panel, "Pareto frontier, among all pairs of levels (dots)", *axes)
    style.legend_below(figure, [*lines, *marks], 4 if len(lines) == 1 else 2)
    return figure


def _points(outcomes: Sequence[Outcome]) -> Floats:
    """Indexed [party, outcome, mean or low or high]."""
    values = [[(u.mean, u.low, u.high) for u in outcome.utilities] for outcome in outcomes]
    return np.reshape(values, (-1, 2, 3)).swapaxes(0, 1)


def _mark(panel: Axes, solution: Solution) -> list[Artist]:
    handles: list[Artist] = []
    if solution.deals:
        look = {**style.DEAL, "ms": 15, "mfc": "none"}
        handles += panel.plot(*_points(solution.deals)[..., 0], **look, label="deal")
    if solution.contract:
        place = _points([solution.contract])[..., 0]
        handles += panel.plot(*place, **style.CONTRACT, label="contract")
    if solution.advised_payment:
        place = _points([solution.advised_payment.outcome])[..., 0]
        handles += panel.plot(*place, **style.PAYMENT, label="with a payment (before it is paid)")
    return handles
