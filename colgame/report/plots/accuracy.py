"""Accuracy as both parties protect more."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from colgame.common.intervals import Estimate
from colgame.curves.gain import Better
from colgame.curves.result import Curves
from colgame.evaluation.metrics import metric_label
from colgame.game.payoffs import Cell
from colgame.report.canvas import literal
from colgame.report.plots import style
from colgame.report.plots.layout import legend_below, new_panels
from colgame.report.plots.subjects import Measured, Row, columns_of, place_of
from colgame.report.words.arrangements import mean_gain
from colgame.report.words.names import (
    epsilon_at,
    even_cells,
    level_unit,
    parties_with_tasks,
)

# Times the best gain: heavy noise loses so much more that it would hide the rest.
_WORST_SHOWN = 1.5


def score_rows(subjects: Sequence[Measured]) -> list[Row]:
    return [
        {
            **place_of(one, cell),
            "party": one.curves.parties[party],
            "alone": float(one.curves.alone[:, party].mean()),
            **columns_of("together", _score(one.curves, party, cell)),
        }
        for one in subjects
        for party in parties_with_tasks(one.curves)
        for cell in even_cells(one.curves)
    ]


def draw_scores(subjects: Sequence[Measured]) -> Figure:
    first = subjects[0].curves
    parties = sorted({party for one in subjects for party in parties_with_tasks(one.curves)})
    figure, panels = new_panels(len(parties))
    handles: list[Artist] = []
    for panel, party in zip(panels, parties, strict=True):
        alone, together = [], []
        for position, one in enumerate(subjects):
            if party not in parties_with_tasks(one.curves):
                continue
            cells = even_cells(one.curves)
            scores = [_score(one.curves, party, cell) for cell in cells]
            look = {**style.line_style(position), "label": style.label_of(one.label or "together")}
            handles.append(style.draw_series(panel, _levels(one.curves, cells), scores, **look))
            alone.append(float(one.curves.alone[:, party].mean()))
            together += [score.mean for score in scores]
        lines = [panel.axhline(score, color=style.INK, lw=1, label="alone") for score in set(alone)]
        _leave_out_large_losses(panel, alone, together, first.better)
        across = f"level of {_whose(subjects)} (0 is no protection)"
        if all(_unit(one.curves) == "epsilon" for one in subjects):
            style.label_epsilons(panel)
            across = f"epsilon, {_whose(subjects)} (right is more private)"
        style.caption(panel, style.party_labels(first)[party], across, _metric(subjects))
        style.rule(panel)
    legend_below(figure, [*handles, *lines])
    return figure


def epsilon_rows(subjects: Sequence[Measured]) -> list[Row]:
    return [
        {
            **place_of(one, cell),
            "epsilon": epsilon_at(one.curves, 0, cell[0]),
            **columns_of("mean_gain", mean_gain(one.curves, cell)),
            "epsilon_2": epsilon_at(one.curves, 1, cell[1]),
        }
        for one in subjects
        for cell in even_cells(one.curves)
    ]


def draw_epsilon(subjects: Sequence[Measured]) -> Figure:
    """Mechanisms without a guarantee have no epsilon, so they get a panel of their own."""
    units = sorted({_unit(one.curves) for one in subjects})
    figure, panels = new_panels(len(units))
    handles, gains = [], []
    for position, one in enumerate(subjects):
        panel, cells = panels[units.index(_unit(one.curves))], even_cells(one.curves)
        series = [mean_gain(one.curves, cell) for cell in cells]
        look = {**style.line_style(position), "label": style.label_of(one.label)}
        handles.append(style.draw_series(panel, _levels(one.curves, cells), series, 100, **look))
        gains += [100 * gain.mean for gain in series]
    for panel, unit in zip(panels, units, strict=True):
        if panel is not panels[0]:
            panel.sharey(panels[0])
        if unit == "epsilon":
            style.label_epsilons(panel)
        title = (
            "With a guarantee" if unit == "epsilon" else "One or both without a stated guarantee"
        )
        across = f"{unit}, {_whose(subjects)} (right is more private)"
        style.caption(panel, title, across, "mean gain, %")
        panel.axhline(0, color=style.INK, linewidth=1)
        style.rule(panel)
    if max(gains) > 0 and min(gains) < -_WORST_SHOWN * max(gains):
        panels[0].set_ylim(-_WORST_SHOWN * max(gains), 1.3 * max(gains))
    legend_below(figure, handles)
    return figure


def _score(curves: Curves, party: int, cell: Cell) -> Estimate:
    """With the interval of the paired difference from alone; the splits' own spread cancels."""
    alone, gain = float(curves.alone[:, party].mean()), curves.gain(party, *cell)
    mean, margin = float(curves.together[:, party, *cell].mean()), alone * (gain.high - gain.mean)
    return Estimate(mean, mean - margin, mean + margin)


def _levels(curves: Curves, cells: Sequence[Cell]) -> list[float]:
    return [max(curves.levels[0][first], curves.levels[1][second]) for first, second in cells]


def _whose(subjects: Sequence[Measured]) -> str:
    """Whose level ``_levels`` gives."""
    alike = all(np.array_equal(*one.curves.levels) for one in subjects)
    return "both parties" if alike else "the more private party"


def _unit(curves: Curves) -> str:
    """What both parties' levels count. An epsilon for only one is no guarantee for the pair."""
    first, second = (level_unit(curves, party) for party in (0, 1))
    return first if first == second else "level"


def _metric(subjects: Sequence[Measured]) -> str:
    labels = (
        f"{metric_label(curves.metric)} ({curves.better} is better)"
        if curves.arrangement
        else "error (alone = 1)"
        for curves in (one.curves for one in subjects)
    )
    return literal("; ".join(dict.fromkeys(labels)))


def _leave_out_large_losses(
    panel: Axes, alone: list[float], together: list[float], better: Better
) -> None:
    sign = 1 if better == "lower" else -1  # turns scores into errors
    baseline, errors = max(sign * score for score in alone), sign * np.array(together)
    best = baseline - errors.min()
    if best > 0 and errors.max() > baseline + _WORST_SHOWN * best:
        ends = errors.min() - 0.3 * best, baseline + _WORST_SHOWN * best
        panel.set_ylim(*sorted(sign * end for end in ends))
