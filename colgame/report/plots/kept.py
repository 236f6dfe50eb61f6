"""The share of the unprotected gain that is kept, against epsilon and against each attack."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from colgame.common.intervals import Estimate
from colgame.common.odds import COIN, in_100
from colgame.curves.guarantee import level_of
from colgame.curves.risk import Risk
from colgame.game.deals import NOTHING, Deal
from colgame.game.payoffs import Cell
from colgame.planning.choices import Choice
from colgame.planning.result import Plan, pair_name
from colgame.privacy.attacks.table import ATTACKS
from colgame.report.plots import style
from colgame.report.plots.layout import legend_below, new_panels
from colgame.report.plots.subjects import Row, Solved, columns_of, leader
from colgame.report.words.names import epsilon_at, even_cells
from colgame.report.words.risk import chance_of, is_bound_only, worst_chances

_PANELS = {
    "epsilon": ("Against the guarantee", "epsilon (right is more private)"),
    "level": ("Without a stated guarantee", "level (right is more private)"),
    "linkage": ("Against an attack that links people", "times in 100 that it is right"),
    "values": ("Against an attack that guesses values", "times in 100 that it is right"),
    "membership": (
        "Against an attack that spots members",
        "times in 100 that it is right, where a coin gets 50",
    ),
}
_TOP = 113  # percent; noise can take the share past the whole


@dataclass(frozen=True)
class Point:
    """One pair of levels. Epsilon and the risks are those of the more exposed party.

    Attributes:
        risk: Each attack's advantage, and in ``right`` how often it is right.
        advised: Whether it is the decision's deal, which stands off the line of the others.
    """

    levels: tuple[float, float]
    epsilon: float
    kept: Estimate
    risk: dict[str, float]
    bounds: dict[str, float]
    right: dict[str, float]
    advised: bool = False

    def across(self, panel: str) -> float | None:
        if panel == "epsilon":
            return level_of(self.epsilon)
        return max(self.levels) if panel == "level" else self.right.get(panel)


@dataclass(frozen=True)
class Series:
    """Points of one arrangement, whose epsilon protects one ``unit``."""

    label: str
    unit: str
    bound_only: bool
    points: list[Point]

    @property
    def panels(self) -> list[str]:
        protected = [one for one in self.points if any(one.levels)] or self.points
        attacks = [name for name in ATTACKS if any(name in one.risk for one in protected)]
        if any(math.isfinite(one.epsilon) for one in protected):
            return ["epsilon", *attacks]
        return attacks or ["level"]

    def place_of(self, point: Point) -> Row:
        return {
            "curves": self.label,
            "level_1": point.levels[0],
            "level_2": point.levels[1],
            "epsilon": point.epsilon,
            "unit": self.unit if math.isfinite(point.epsilon) else "none",
        }


def kept_rows(subjects: Sequence[Solved]) -> list[Row]:
    return [
        {
            **series.place_of(point),
            **columns_of("kept", point.kept),
            **{f"risk_{name}": point.risk.get(name, math.nan) for name in ATTACKS},
            **{f"bound_{name}": point.bounds.get(name, math.nan) for name in ATTACKS},
            "advised": point.advised,
        }
        for series in all_series(subjects)
        for point in series.points
    ]


def draw_kept(subjects: Sequence[Solved]) -> Figure:
    everything, lead = all_series(subjects), leader(subjects)
    names = [name for name in _PANELS if any(name in one.panels for one in everything)]
    figure, panels = new_panels(len(names), 3.3)
    by_name = dict(zip(names, panels, strict=True))
    handles: list[Artist] = []
    marks: list[Artist] = []
    for position, series in enumerate(everything):
        is_lead = lead is not None and series.label == lead.label
        emphasis = style.emphasis(is_lead, among_equals=not lead)
        look = {**style.line_style(position), **emphasis, "label": legend_name(series)}
        for name in series.panels:
            handles.append(_draw(by_name[name], name, series, band=is_lead or not lead, **look))
            for one in series.points:
                if one.advised and (across := one.across(name)) is not None:
                    here = {**style.HERE, "label": "you are here (the proposed levels)"}
                    marks += by_name[name].plot(across, 100 * one.kept.mean, **here)
    kept = [point.kept for series in everything for point in series.points]
    banded = [point.kept for point in everything[subjects.index(lead)].points] if lead else kept
    for name, panel in by_name.items():
        _dress(panel, name, kept, banded)
    legend_below(figure, [*handles, *marks])
    return figure


def _draw(panel: Axes, name: str, series: Series, **look: Any) -> Artist:
    points = [one for one in series.points if not one.advised and one.across(name) is not None]
    across = [one.across(name) or 0.0 for one in points]
    look |= {"ls": "", "ms": 8} if len(points) == 1 else {}
    return style.draw_series(panel, across, [one.kept for one in points], 100, **look)


def _dress(panel: Axes, name: str, kept: Sequence[Estimate], banded: Sequence[Estimate]) -> None:
    title, across = _PANELS[name]
    style.caption(panel, title, across, "unprotected gain kept, %")
    highest = max([100, *(100 * one.mean for one in kept)])
    panel.set(ylim=(-6, max(highest + 6, _TOP)), yticks=[0, 25, 50, 75, 100])
    style.rule(panel)
    if name == "epsilon":
        style.label_epsilons(panel)
    elif name in ATTACKS:
        least = COIN if name == "membership" else 0
        panel.set(xlim=(1.03, least - 0.02), xticks=np.linspace(1, least, 6))
        panel.xaxis.set_major_formatter(lambda right, _: str(in_100(right)))
    if all(math.isnan(one.mean) for one in kept):
        panel.set_xticks([])
        style.notice(panel, style.NO_GAIN)
    elif any(math.isinf(one.high) for one in banded):
        panel.set_title(f"{title}\n{style.UNSURE}", loc="left", fontsize=11)


def legend_name(series: Series) -> str:
    """Epsilons of different units share an axis, so each says its unit."""
    about = [f"per {series.unit}"] * ("epsilon" in series.panels and series.unit != "none")
    about += ["risk at most"] * series.bound_only
    return style.label_of(series.label or "both protect alike") + (
        f" ({'; '.join(about)})" if about else ""
    )


def all_series(subjects: Sequence[Solved]) -> list[Series]:
    """With the rows of a plan's table of choices that none of its arrangements offers."""
    plans = [one.plan for one in subjects if one.plan and one.is_featured]
    others = [
        _lone(choice, plan.featured.curves.risk)
        for plan in plans
        for choice in plan.choices
        if choice.mechanism
        and choice.kept is not None
        and all(choice.mechanism != pair_name(one.curves.mechanisms) for one in plan.arrangements)
    ]
    return [*map(_series, subjects), *others]


def _series(subject: Solved) -> Series:
    """A plan's shares are all of its best unprotected gain, in the period of each point."""
    curves, solution, plan = subject.curves, subject.solution, subject.plan
    own_whole = float(curves.gains[:, 0, 0].clip(0).sum())
    deal = solution.decision.deal if subject.is_featured or not plan else None

    def point(at: Cell | Deal) -> Point:
        whole = _whole(plan, is_advised=at is deal) if plan else 0.0
        found, scale = solution.outcome(at), own_whole / whole if whole else 1.0
        cell, lost = found.cell, found.price_of_privacy or Estimate(math.nan)
        senders = [n for n in (0, 1) if found.levels[n] != NOTHING]
        chances = worst_chances(curves.risk, {n: cell[n] for n in senders}) if curves.risk else {}
        return Point(
            levels=found.levels,
            epsilon=max(epsilon_at(curves, n, cell[n]) for n in senders),
            kept=Estimate(*(scale * (1 - end) for end in (lost.mean, lost.high, lost.low))),
            risk=_highest([curves.risk.at(n, cell[n]) for n in senders if curves.risk]),
            bounds=_highest([curves.risk.bounds_at(n, cell[n]) for n in senders if curves.risk]),
            right={attack: right for attack, (_, right, _) in chances.items()},
            advised=at is deal,
        )

    units = {own[-1].unit for own in curves.guarantees or ()}
    return Series(
        label=subject.label,
        unit=" or ".join(sorted(units - {"none"})) or "none",
        bound_only=any(map(is_bound_only, curves.mechanisms)),
        points=[*map(point, even_cells(curves)), *([point(deal)] if deal else [])],
    )


def _whole(plan: Plan, *, is_advised: bool) -> float:
    setting = plan.decision.setting if is_advised else plan.negotiation.setting
    return sum(max(one.mean, 0) for one in setting.ceiling or () if one)


def _lone(choice: Choice, blindly: Risk | None) -> Series:
    first, second = (level or 0.0 for level in choice.levels or ())
    risk, bounds = (
        {name: figure for name, figure in (table or {}).items() if figure is not None}
        for table in (choice.risk, choice.risk_bounds)
    )
    kept = Estimate(choice.kept or 0.0)
    right = {attack: chance_of(one, blindly, attack) for attack, one in risk.items()}
    point = Point((first, second), choice.epsilon or math.inf, kept, risk, bounds, right)
    label = f"{choice.mechanism}, {choice.protocol}"
    return Series(label, choice.protects, is_bound_only(choice.mechanism), [point])


def _highest(both: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: max(own.get(name, 0) for own in both) for one in both for name in one}
