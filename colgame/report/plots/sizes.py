"""The gain as an unseen partner grows."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from colgame.common.errors import ColgameError
from colgame.game.solution import Cell
from colgame.report.canvas import literal
from colgame.report.numbers import percent_margin
from colgame.report.plots import style
from colgame.report.plots.layout import legend_below, new_panels
from colgame.report.plots.subjects import Row, Solved, columns_of, place_of
from colgame.report.words.names import arrangement_name, short_levels

Group = tuple[list[Solved], Cell]

_ASIDE = 1.05  # moves the pessimistic case off the estimate's bar


def size_rows(subjects: Sequence[Solved]) -> list[Row]:
    return [
        {
            **place_of(one, cell),
            "partner_size": one.partner_size,
            "pessimistic": one.pessimistic,
            "party": one.curves.parties[party],
            **columns_of("gain", one.curves.gain(party, *cell)),
        }
        for group, cell in _groups(subjects)
        for one in group
        for party in (0, 1)
    ]


def draw_sizes(subjects: Sequence[Solved]) -> Figure:
    groups = _groups(subjects)
    sizes = sorted({one.partner_size or 0 for one in subjects})
    return _draw_bars(groups, sizes[0]) if len(sizes) == 1 else _draw_lines(groups, sizes)


def _draw_lines(groups: Sequence[Group], sizes: Sequence[float]) -> Figure:
    figure, panels = new_panels(2)
    handles = []
    for party, panel in enumerate(panels):
        for position, (group, cell) in enumerate(groups):
            central = {**style.line_style(position), "label": _name(group[0], cell)}
            gloomy = {**central, "ls": "", "mfc": "white", "ms": 7, "label": "pessimistic case"}
            for pessimistic, look in ((False, central), (True, gloomy)):
                if cases := [one for one in group if one.pessimistic == pessimistic]:
                    across = [(one.partner_size or 0) * _ASIDE**pessimistic for one in cases]
                    gains = [one.curves.gain(party, *cell) for one in cases]
                    handles.append(style.draw_series(panel, across, gains, 100, **look))
        panel.set_xscale("log")
        panel.set_xticks(sizes, [f"{size:g}" for size in sizes])
        panel.minorticks_off()
        panel.axhline(0, color=style.INK, linewidth=1)
        title = f"Gain for {style.party_labels(groups[0][0][0].curves)[party]}"
        style.caption(panel, title, "partner's size, as a multiple of yours", "gain, %")
        style.rule(panel)
    legend_below(figure, handles)
    return figure


def _draw_bars(groups: Sequence[Group], size: float) -> Figure:
    """One size makes no line, so the cases stand side by side for each party."""
    figure, [panel] = new_panels(1)
    cases = [(n, one, cell) for n, (group, cell) in enumerate(groups) for one in group]
    width = 0.8 / len(cases)
    handles: list[Artist] = []
    for place, (position, one, cell) in enumerate(cases):
        gains = [one.curves.gain(party, *cell) for party in (0, 1)]
        mean, low, high = 100 * np.array([(gain.mean, gain.low, gain.high) for gain in gains]).T
        across, colour = np.arange(2) - 0.4 + (place + 0.5) * width, style.line_style(position)
        look = {"fc": "white", "hatch": "//"} if one.pessimistic else {"fc": colour["color"]}
        bar, _ = panel.bar(across, mean, 0.85 * width, ec=colour["color"], alpha=0.6, **look)
        bar.set_label("pessimistic case" if one.pessimistic else _name(one, cell))
        handles.append(bar)
        panel.vlines(across, low, high, color=style.INK, lw=1.2)
        for x, top, gain in zip(across, np.fmax(np.fmax(high, mean), 0), gains, strict=True):
            style.note(panel, percent_margin(gain), (x, top), (0, 0.8), ha="center")
    panel.set_xticks([0, 1], style.party_labels(cases[0][1].curves))
    panel.axhline(0, color=style.INK, linewidth=1)
    panel.margins(y=0.12)
    whom = "of your size" if size == 1 else f"{size:g} times your size"
    style.caption(panel, f"Gain with a partner {whom}", "", "gain, %")
    style.rule(panel)
    legend_below(figure, handles)
    return figure


def _name(subject: Solved, cell: Cell) -> str:
    return literal(f"{arrangement_name(subject.curves)}: {short_levels(subject.curves, cell)}")


def _groups(subjects: Sequence[Solved]) -> list[Group]:
    """Each design's cases by size, with the levels that are advised for its first."""
    groups: dict[tuple[object, ...], list[Solved]] = {}
    for one in subjects:
        if one.partner_size is None:
            raise ColgameError(
                f"--kind partner-size: {one.label} has no unseen partner. Run plan or measure "
                "with --partner-size, or choose another kind."
            )
        design = arrangement_name(one.curves), *map(tuple, one.curves.levels)
        groups.setdefault(design, []).append(one)
    return [
        (
            sorted(group, key=lambda one: (one.partner_size or 0, one.pessimistic)),
            outcome.cell if (outcome := group[0].solution.advised) else (0, 0),
        )
        for group in groups.values()
    ]
