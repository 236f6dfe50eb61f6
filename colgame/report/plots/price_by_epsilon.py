"""The Price of Privacy at each measured level, where both parties protect alike."""

import math
from collections.abc import Sequence
from dataclasses import replace

from matplotlib.artist import Artist
from matplotlib.figure import Figure

from colgame.common.intervals import Estimate
from colgame.curves.guarantee import level_of
from colgame.report.numbers import amount
from colgame.report.plots import style
from colgame.report.plots.kept import Point, Series, all_series, legend_name
from colgame.report.plots.layout import legend_below, new_panels
from colgame.report.plots.subjects import Row, Solved, columns_of, leader


def price_rows(subjects: Sequence[Solved]) -> list[Row]:
    return [
        {**row, **columns_of("price_of_privacy", _price(point)), "advised": point.advised}
        for series in all_series(subjects)
        for point in series.points
        for row in [series.place_of(point)]
    ]


def draw_prices(subjects: Sequence[Solved]) -> Figure:
    """Levels without a guarantee have no epsilon, so they get a panel of their own."""
    everything, lead = all_series(subjects), leader(subjects)
    axes = sorted({_axis(one) for one in everything})
    figure, panels = new_panels(len(axes))
    handles: list[Artist] = []
    for position, series in enumerate(everything):
        axis, is_lead = _axis(series), lead is not None and series.label == lead.label
        panel, line = panels[axes.index(axis)], [one for one in series.points if not one.advised]
        look = {**style.line_style(position), **style.emphasis(is_lead, among_equals=not lead)}
        look |= {
            "label": legend_name(replace(series, bound_only=False)),
            "band": is_lead or not lead,
        }
        across = [one.across(axis) or 0.0 for one in line]
        handles.append(style.draw_series(panel, across, [*map(_price, line)], **look))
        for one in (one for one in series.points if one.advised):
            at = one.across(axis) or 0.0, _price(one).mean
            handles += panel.plot(*at, **style.HERE, label="the advised deal, as last measured")
    prices = [_price(point).mean for series in everything for point in series.points]
    banded = [
        point
        for series in everything
        if not lead or series.label == lead.label
        for point in series.points
    ]
    known = [one for one in prices if not math.isnan(one)]
    for panel, axis in zip(panels, axes, strict=True):
        title = "With a guarantee" if axis == "epsilon" else "Without a stated guarantee"
        title += f"\n{style.UNSURE}" * any(math.isinf(one.kept.high) for one in banded)
        style.caption(panel, title, f"{axis} of both (right is more private)", style.PRICE)
        panel.set(ylim=(min([0, *known]) - 0.06, 1.06), yticks=[0, 0.25, 0.5, 0.75, 1])
        style.rule(panel)
        if axis == "epsilon":
            panel.set_xticks(*_ticks([one for one in everything if _axis(one) == axis]))
        if not known:
            style.notice(panel, style.NO_GAIN)
    legend_below(figure, handles)
    return figure


def _axis(series: Series) -> str:
    return "epsilon" if "epsilon" in series.panels else "level"


def _price(point: Point) -> Estimate:
    return Estimate(1 - point.kept.mean, 1 - point.kept.high, 1 - point.kept.low)


def _ticks(series: Sequence[Series]) -> tuple[list[float], list[str]]:
    """The measured epsilons, as far as they have room."""
    measured = sorted({point.epsilon for one in series for point in one.points}, reverse=True)
    kept = measured[:1]
    for epsilon in measured:
        if level_of(epsilon) - level_of(kept[-1]) >= level_of(measured[-1]) / 14 > 0:
            kept.append(epsilon)
    return [*map(level_of, kept)], ["raw" if math.isinf(one) else amount(one) for one in kept]
