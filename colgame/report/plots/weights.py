"""The Price of Privacy as both parties' privacy weight grows."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from colgame.common.arrays import Floats
from colgame.common.intervals import Estimate
from colgame.game.deals import Deal
from colgame.game.payoffs import Cell
from colgame.game.solution import Solution
from colgame.report.canvas import PALETTE
from colgame.report.plots import style
from colgame.report.plots.layout import legend_below, new_panels
from colgame.report.plots.subjects import Row, Solved, columns_of, leader
from colgame.report.words.names import deal_name

_WEIGHTS = 201
_LEAD = PALETTE[0]
_NAMED_STEP = 0.25  # the share of the axis from which a step has room for its levels' name


class Prices(NamedTuple):
    """At each weight: the price as advised and if nothing is enforced, and the advised deal."""

    advised: list[Estimate]
    unbound: list[Estimate]
    deals: list[Deal | None]


def price_rows(subjects: Sequence[Solved]) -> list[Row]:
    weights = _shared_axis(subjects)
    return [
        {
            "curves": one.label,
            "privacy_weight": weight,
            **columns_of("price_of_privacy", unbound),
            **columns_of("recommended_price", advised),
        }
        for one in subjects
        for weight, advised, unbound, _ in zip(
            weights.tolist(), *_prices(one.solution, weights), strict=True
        )
    ]


def draw_prices(subjects: Sequence[Solved]) -> Figure:
    figure, panels = new_panels(2, 3.9)
    weights, lead, lowest = _shared_axis(subjects), leader(subjects), 0.0
    handles: list[Artist] = []
    for one, look in zip(subjects, _looks(subjects, lead), strict=True):
        band = lead is None or one is lead
        prices = _prices(one.solution, weights)
        for panel, series in zip(panels, (prices.advised, prices.unbound), strict=True):
            handles.append(style.draw_series(panel, weights, series, band=band, **look))
            lowest = min([lowest, *(price.mean for price in series)])
        if one is lead and one.solution.price_of_privacy is not None:
            _name_steps(panels[0], one, weights, prices)
    terms = subjects[0].solution.terms
    across = style.with_currency("privacy weight of both parties", terms)
    for panel, title in zip(panels, ("As advised", "If nothing is enforced"), strict=True):
        style.caption(panel, title, across, "Price of Privacy (gain lost)")
        panel.set(xlim=(0, weights[-1]), ylim=(lowest - 0.14, 1.16), yticks=np.linspace(0, 1, 5))
        style.short_numbers(panel.xaxis, panel.yaxis)
        style.rule(panel)
        if all(one.solution.price_of_privacy is None for one in subjects):
            style.notice(panel, style.NO_GAIN)
    if lead:
        _mark_here(panels, lead.solution)
        _mark_ends(panels, lead)
    else:
        given = {weight for one in subjects for weight in one.solution.terms.privacy_weight}
        look = {"color": style.INK, "lw": 1, "label": "you are here"}
        handles += [panel.axvline(weight, **look) for panel in panels for weight in given]
    legend_below(figure, sorted(handles, key=lambda line: -line.get_zorder()))
    return figure


def _looks(subjects: Sequence[Solved], lead: Solved | None) -> list[dict[str, Any]]:
    """The lead is bold. The rest are grey, but for one whose deal outlasts the lead's."""
    longest = max(subjects, key=lambda one: one.solution.last_weight or 0.0)
    looks = []
    for position, one in enumerate(subjects):
        name = style.label_of(one.label)
        name += " (undefined)" if one.solution.price_of_privacy is None else ""
        if lead is None:  # markers are staggered, since the lines often coincide
            look = {**style.line_style(position), "markevery": (5 * position % 30, 30)}
        elif one is lead:
            look, name = {**style.BOLD, "color": _LEAD}, name + one.role
        elif one is longest and one.solution.last_weight:
            look = {**style.line_style(1), "marker": "", "lw": 1.3, "zorder": 2.5}
            name += " (lasts longest)"
        else:
            look, name = {"color": style.GREY, "lw": 0.8}, "other arrangements"
        looks.append({**look, "label": name, "drawstyle": "steps-mid"})
    return looks


def _name_steps(panel: Axes, subject: Solved, weights: Floats, prices: Prices) -> None:
    for deal, run in groupby(range(len(weights)), prices.deals.__getitem__):
        places = list(run)
        if deal and len(places) >= _NAMED_STEP * len(weights):
            at = weights[places].mean(), prices.advised[places[0]].mean
            name = deal_name(subject.curves, deal)
            style.note(panel, name, at, (0, -1.2), ha="center", va="top", color=_LEAD)


def _mark_here(panels: Sequence[Axes], solution: Solution) -> None:
    """Unequal weights are off the line, so they get a mark each, at the price that they lead to."""
    if solution.price_of_privacy is None:
        return
    price = solution.recommended.price_of_privacy if solution.recommended else None
    given, reach = sorted(set(solution.terms.privacy_weight)), panels[0].get_xlim()[1]
    text = f"you are here\nweight {' and '.join(map(style.short_number, given))}"
    text += ", assumed" if "privacy_weight" in solution.terms.defaulted else ""
    advised = price.mean if price else 1.0
    for panel, up in zip(panels, (advised, solution.price_of_privacy), strict=True):
        panel.plot(given, [up] * len(given), **{**style.HERE, "ls": ":", "color": style.INK})
    side = 1 if given[0] < reach / 2 else -1
    style.note(
        panels[0],
        text,
        (given[0], advised),
        (1.5 * side, 3.2 if advised < 0.6 else -4),
        ha="left" if side > 0 else "right",
        va="center",
        weight="bold",
        arrowprops={"arrowstyle": "-", "color": style.INK, "shrinkB": 6, "relpos": (side < 0, 0.5)},
    )


def _mark_ends(panels: Sequence[Axes], lead: Solved) -> None:
    """Where the lead's deal ends, and the last of all, which is the plan's break-even."""
    own, last = lead.solution.last_weight or 0.0, lead.whole.last_weight or 0.0
    reach = panels[0].get_xlim()[1]
    if not 0 < last < math.inf:
        return
    panels[0].axvspan(last, reach, color="#F1F1F1", lw=0, zorder=0)
    names = [style.short_number(end) for end in (own, last)]
    is_outlasted = own > 0 and names[0] != names[1]
    text = f"no deal beyond {names[1]}" if is_outlasted else f"the deal ends at {names[1]}"
    side = "right" if last > reach / 2 else "left"
    panels[0].plot([last, last], [1, 1.13], color=style.INK, lw=1)
    style.note(panels[0], text, (last, 1.09), (-0.4 if side == "right" else 0.4, 0), ha=side)
    if is_outlasted:
        side = "right" if own > reach / 3 else "left"
        shift = -0.6 if side == "right" else 0.6, 0
        text = f"this one ends\nat {names[0]}"
        style.note(panels[0], text, (own, 0.62), shift, ha=side, color=_LEAD)


def _shared_axis(subjects: Sequence[Solved]) -> Floats:
    """To a little past the last weight at which a deal is advised, or the game has one."""
    solutions = [one.solution for one in subjects]
    ends = [one.negotiation.reach(one.terms.privacy_weight) for one in solutions]
    ends += [1.2 * high for one in solutions for _, high in one.shared_break_even.deal]
    return np.linspace(0, max(filter(math.isfinite, ends)), _WEIGHTS)


def _prices(solution: Solution, weights: Floats) -> Prices:
    answers, columns = solution.sweep(weights, weights), len(solution.curves.levels[1])
    deal_at = cache(lambda position: solution.negotiation.deal(position) if position >= 0 else None)
    deals = [*map(deal_at, answers.deals.tolist())]
    cells = [divmod(at, columns) if at >= 0 else None for at in answers.equilibria.tolist()]

    @cache
    def price(at: Cell | Deal | None) -> Estimate:
        if solution.price_of_privacy is None:
            return Estimate(math.nan)
        return (solution.outcome(at).price_of_privacy if at else None) or Estimate(1.0, 1.0, 1.0)

    return Prices([*map(price, deals)], [*map(price, cells)], deals)
