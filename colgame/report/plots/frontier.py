"""The outcomes that the two parties could agree on, by what each gets."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from colgame.common.arrays import Floats
from colgame.game.outcomes import Outcome
from colgame.game.solution import Solution
from colgame.report.plots import style
from colgame.report.plots.grids import utility_rows
from colgame.report.plots.layout import legend_below, new_panels
from colgame.report.plots.subjects import Row, Solved


def frontier_rows(subjects: Sequence[Solved]) -> list[Row]:
    rows = []
    for one in subjects:
        efficient = {outcome.levels for outcome in one.solution.frontier}
        for row in utility_rows([one]):
            rows.append({**row, "frontier": (row["level_1"], row["level_2"]) in efficient})
    return rows


def draw_frontier(subjects: Sequence[Solved]) -> Figure:
    figure, [panel] = new_panels(1, 4.2)
    lines, marks = [], []
    for position, one in enumerate(subjects):
        look = style.line_style(position)
        everything = _points(one.solution.playable_outcomes())[..., 0]
        panel.plot(*everything, ".", color=look["color"], alpha=0.35)
        across, up = _points(one.solution.frontier)
        bars = {"color": look["color"], "linewidth": 0.8, "alpha": 0.4}
        panel.hlines(up[:, 0], across[:, 1], across[:, 2], **bars)
        panel.vlines(across[:, 0], up[:, 1], up[:, 2], **bars)
        label = style.label_of(one.label or "frontier")
        lines += panel.plot(across[:, 0], up[:, 0], **look, label=label)
        marks += _mark(panel, one.solution)
    marks += panel.plot(0, 0, "X", color=style.INK, markersize=9, label="training alone")
    panel.axhline(0, color=style.FAINT, zorder=0)
    panel.axvline(0, color=style.FAINT, zorder=0)
    names, terms = style.party_labels(subjects[0].curves), subjects[0].solution.terms
    axes = (style.with_currency(f"utility for {name}", terms) for name in names)
    style.short_numbers(panel.xaxis, panel.yaxis)
    style.caption(panel, "Pareto frontier of all pairs of levels (dots)", *axes)
    legend_below(figure, [*lines, *marks])
    return figure


def _points(outcomes: Sequence[Outcome]) -> Floats:
    """Indexed [party, outcome, mean or low or high]."""
    values = [[(u.mean, u.low, u.high) for u in outcome.utilities] for outcome in outcomes]
    return np.reshape(values, (-1, 2, 3)).swapaxes(0, 1)


def _mark(panel: Axes, solution: Solution) -> list[Artist]:
    handles: list[Artist] = []
    if solution.deals:
        look = {**style.DEAL, "ms": 15, "mfc": "none"}
        handles += panel.plot(*_points(solution.deals)[..., 0], **look, label="equilibrium")
    if solution.contract:
        place = _points([solution.contract])[..., 0]
        handles += panel.plot(*place, **style.CONTRACT, label="contract")
    if solution.recommended:
        place = _points([solution.recommended])[..., 0]
        handles += panel.plot(*place, **style.PAYMENT, label="advised, before any payment")
    return handles
