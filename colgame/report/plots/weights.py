"""The Price of Privacy as both parties' privacy weight grows."""

import math
from collections.abc import Sequence
from itertools import groupby
from string import ascii_uppercase

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from colgame.common.arrays import Floats
from colgame.game.price_curve import weight_axis
from colgame.report.canvas import PALETTE
from colgame.report.plots import style
from colgame.report.plots.layout import legend_below, new_panels
from colgame.report.plots.subjects import NO_DEAL, Row, Solved, leader, level_names

_LEAD = PALETTE[0]
_STRIP = 1.05, 1.27  # above every price, so that no line can cross the names in it
_LETTERS = 50  # that fit across the strip


def price_rows(subjects: Sequence[Solved]) -> list[Row]:
    weights = _shared_axis(subjects)
    return [
        {"curves": one.label, "privacy_weight": weight, **curve.prices_at(row)}
        for one in subjects
        for curve in [one.solution.price_curve(weights)]
        for row, weight in enumerate(weights.tolist())
    ]


def draw_prices(subjects: Sequence[Solved]) -> Figure:
    figure, panels = new_panels(2, 3.9)
    weights, lead = _shared_axis(subjects), leader(subjects)
    handles: list[Artist] = []
    if lead:
        handles += _draw_lead(panels, lead, weights)
    for position, one in enumerate(subjects):
        if one is not lead:
            draw = _draw_rival if lead else _draw_among_equals
            handles += draw(panels, one, weights, position)
    across = style.with_currency("privacy weight of both parties", subjects[0].solution.terms)
    lowest = min(0, *(panel.dataLim.y0 for panel in panels))
    for panel, title in zip(panels, ("As advised", "If nothing is enforced"), strict=True):
        style.caption(panel, title, across, style.PRICE)
        panel.set(xlim=(0, weights[-1]), ylim=(lowest - 0.04, _STRIP[bool(lead)]))
        panel.set_yticks(np.linspace(0, 1, 5))
        style.short_numbers(panel.xaxis, panel.yaxis)
        style.rule(panel)
        if all(one.solution.price_of_privacy is None for one in subjects):
            style.notice(panel, style.NO_GAIN)
    legend_below(figure, [*handles, *_mark_given(panels, subjects, lowest - 0.04)])
    return figure


def _draw_lead(panels: Sequence[Axes], lead: Solved, weights: Floats) -> list[Artist]:
    if lead.solution.price_of_privacy is None:
        return []
    curve, name = lead.solution.price_curve(weights), style.label_of(lead.label) + lead.role
    answers, keys = curve.answers, dict[str, str]()
    handles: list[Artist] = []
    for panel, measured, resampled, names in zip(
        panels,
        (answers.recommended_price, answers.price_of_privacy),
        (curve.advised, curve.unbound),
        level_names(lead.solution, [lead.curves], answers, lead.curves),
        strict=True,
    ):
        label = f"{name}, as measured" if name else "as measured"
        handles += panel.step(weights, measured, where="mid", color=style.INK, lw=1, label=label)
        if lead.curves.has_intervals:
            label = "mean over resamples, with 95% of them"
            handles.append(
                style.draw_series(panel, weights, resampled, c=_LEAD, lw=2.6, label=label)
            )
        _name_steps(panel, weights, names.tolist(), keys)
    if (last := lead.whole.last_weight) and math.isfinite(last):
        label = f"no deal is advised beyond {style.short_number(last)}"
        handles += panels[0].plot(last, 1, "X", color=style.INK, ms=7, label=label)
    lettered = (Line2D([], [], ls="", label=f"{n}: {k}") for k, n in keys.items())
    return [*handles, *lettered]


def _draw_rival(panels: Sequence[Axes], one: Solved, weights: Floats, _: int) -> list[Artist]:
    answers = one.solution.answers_at(weights, weights)
    look = {"where": "mid", "color": style.GREY, "lw": 0.8, "zorder": 1.8}
    panels[0].step(weights, answers.recommended_price, **look)  # type: ignore[arg-type]
    return [*panels[1].step(weights, answers.price_of_privacy, label="other arrangements", **look)]  # type: ignore[arg-type]


def _draw_among_equals(
    panels: Sequence[Axes], one: Solved, weights: Floats, position: int
) -> list[Artist]:
    """The mean over resamples or, without intervals, the steps. Markers are staggered."""
    curve, name = one.solution.price_curve(weights), style.label_of(one.label)
    name += " (undefined)" if one.solution.price_of_privacy is None else ""
    look = {**style.line_style(position), "markevery": (3 * position % 15, 15), "label": name}
    if one.curves.has_intervals:
        both = zip(panels, (curve.advised, curve.unbound), strict=True)
        return [style.draw_series(panel, weights, prices, **look) for panel, prices in both]
    panels[0].step(weights, curve.answers.recommended_price, where="mid", **look)
    return [*panels[1].step(weights, curve.answers.price_of_privacy, where="mid", **look)]


def _name_steps(panel: Axes, weights: Floats, names: Sequence[str], keys: dict[str, str]) -> None:
    """A step too short for its levels' name gets a letter, which is added to ``keys``."""
    edges = np.concatenate([[0], (weights[1:] + weights[:-1]) / 2, weights[-1:]])
    for name, run in groupby(range(len(weights)), names.__getitem__):
        places = list(run)
        left, right = edges[places[0]], edges[places[-1] + 1]
        room, text = _LETTERS * (right - left) / weights[-1], name.replace(", ", ",\n")
        shade = style.FAINT if name == NO_DEAL else "#CFE5F3"
        panel.fill_between([left, right], *_STRIP, fc=shade, ec="white", lw=1.5)
        if room < max(map(len, text.split("\n"))):
            text = keys.setdefault(name, ascii_uppercase[len(keys) % 26]) if room >= 1.2 else ""
        panel.text((left + right) / 2, sum(_STRIP) / 2, text, ha="center", va="center", size=8.5)


def _mark_given(panels: Sequence[Axes], subjects: Sequence[Solved], floor: float) -> list[Artist]:
    terms = [one.solution.terms for one in subjects]
    given = sorted({weight for one in terms for weight in one.privacy_weight})
    label = f"you are here: {' and '.join(map(style.short_number, given))}"
    label += ", assumed" * all("privacy_weight" in one.defaulted for one in terms)
    look = {"ls": "", "marker": "^", "ms": 9, "color": PALETTE[5], "clip_on": False, "zorder": 5}
    return [panel.plot(given, [floor] * len(given), label=label, **look)[0] for panel in panels]  # type: ignore[arg-type]


def _shared_axis(subjects: Sequence[Solved]) -> Floats:
    """It covers the weights at which the game has an equilibrium, too."""
    solutions = [one.solution for one in subjects]
    ends = [1.2 * high for one in solutions for _, high in one.shared_break_even.deal]
    return weight_axis([one.negotiation for one in solutions], ends)
