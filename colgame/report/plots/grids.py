"""Gains and utilities at every pair of levels."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from colgame.common.arrays import Floats
from colgame.curves.result import Curves
from colgame.game.solution import Solution
from colgame.report.canvas import PALETTE, SIGNED_COLOURS, literal
from colgame.report.plots import style
from colgame.report.plots.layout import legend_below, new_panels
from colgame.report.plots.subjects import Measured, Row, Solved, columns_of
from colgame.report.words.names import (
    epsilon_at,
    level_unit,
    parties_with_tasks,
    short_level_name,
)

_MOST_NUMBERED = 11  # levels along a side; past that, numbers in the cells cannot be read
_HEADROOM = 1.6  # keeps the best cells light enough for dark numbers
_HEIGHT = 4.3


def gain_rows(subjects: Sequence[Measured]) -> list[Row]:
    return [
        {
            **_place(one, first, second),
            **columns_of("gain_1", one.curves.gain(0, first, second)),
            **columns_of("gain_2", one.curves.gain(1, first, second)),
        }
        for one in subjects
        for first, second in np.ndindex(one.curves.together.shape[2:])
    ]


def draw_gains(subjects: Sequence[Measured]) -> Figure:
    figure, panels = new_panels(2 * len(subjects), _HEIGHT)
    for row, one in enumerate(subjects):
        gains, margins = 100 * one.curves.gains, 100 * one.curves.gain_margins
        for party, panel in enumerate(panels[2 * row : 2 * row + 2]):
            if party in parties_with_tasks(one.curves):
                _heat(panel, one, party, "Gain", gains, margins[party], unit=", %")
            else:
                panel.text(0.5, 0.5, "The other party has no task of its own.", ha="center")
                panel.set_axis_off()
    return figure


def utility_rows(subjects: Sequence[Solved]) -> list[Row]:
    return [
        {
            **_place(one, *outcome.cell),
            **columns_of("utility_1", outcome.utilities[0]),
            **columns_of("utility_2", outcome.utilities[1]),
            "deal": any(outcome.cell == deal.cell for deal in one.solution.deals),
            "contract": bool(one.solution.contract and one.solution.contract.cell == outcome.cell),
        }
        for one in subjects
        for outcome in one.solution.playable_outcomes()
    ]


def draw_utilities(subjects: Sequence[Solved]) -> Figure:
    figure, panels = new_panels(2 * len(subjects), _HEIGHT)
    handles: list[Artist] = []
    for row, one in enumerate(subjects):
        utilities, margins = np.full((2, *one.curves.together.shape[1:]), np.nan)
        for outcome in one.solution.playable_outcomes():
            for party, utility in enumerate(outcome.utilities):
                utilities[party, *outcome.cell] = utility.mean
                reach = max(utility.high - utility.mean, utility.mean - utility.low)
                margins[party, *outcome.cell] = reach
        size, _, word = style.multiple_of(np.nanmax(abs(utilities), initial=0))
        unit = f", {word} {literal(one.solution.terms.currency or '')}".replace(",  ", ", ")
        for party, panel in enumerate(panels[2 * row : 2 * row + 2]):
            shown = utilities / size, margins[party] / size
            _heat(panel, one, party, "Utility", *shown, unit=unit.rstrip(", "))
            handles += _mark(panel, one.solution)
    legend_below(figure, handles)
    return figure


def _heat(
    panel: Axes,
    subject: Measured,
    party: int,
    name: str,
    both: Floats,
    margins: Floats,
    unit: str = "",
) -> None:
    """Party 1's level runs across and party 2's up. Both parties share one colour scale."""
    known = both[~np.isnan(both)]
    # Colour is spent on what is positive; losses many times larger just saturate.
    reach = float(known.max(initial=0) or -known.min(initial=0) or 1)
    norm = Normalize(-_HEADROOM * reach, _HEADROOM * reach)
    image = panel.imshow(both[party].T, cmap=SIGNED_COLOURS, norm=norm, **style.CELLS)
    if max(both.shape[1:]) <= _MOST_NUMBERED:
        _number_cells(panel, both[party], margins, reach)
    else:
        style.colour_bar(panel, image, extend="min")
    labels = style.party_labels(subject.curves)
    axes = [f"{labels[n]}: {level_unit(subject.curves, n)}" for n in (0, 1)]
    title = "\n".join(
        filter(None, [f"{name} for {labels[party]}{unit}", style.label_of(subject.label)])
    )
    style.caption(panel, title, *axes)
    _name_levels(panel, subject.curves)


def _number_cells(panel: Axes, values: Floats, margins: Floats, reach: float) -> None:
    size = min(9.0, 58 / max(values.shape))
    digits = int(np.clip(2 - np.floor(np.log10(reach)), 0, 3))
    for cell in map(tuple, np.argwhere(~np.isnan(values)).tolist()):
        value, margin = values[cell], margins[cell]
        text = f"{value:z,.{digits}f}"
        text += f"\n±{margin:,.{digits}f}" if round(margin, digits) > 0 else ""
        colour = "white" if abs(value) > 1.01 * reach else style.INK
        panel.text(
            cell[0], cell[1], text, ha="center", va="center", size=size, c=colour, in_layout=False
        )


def _name_levels(panel: Axes, curves: Curves) -> None:
    for party, axis in enumerate((panel.xaxis, panel.yaxis)):
        count = len(curves.levels[party])
        shown = range(0, count, -(-count // _MOST_NUMBERED))
        unprotected = "raw" if level_unit(curves, party) == "epsilon" else "none"
        names = [short_level_name(curves, party, position, unprotected) for position in shown]
        axis.set_ticks(shown, names, fontsize=9)
    panel.tick_params(length=0)
    panel.spines[:].set_visible(False)


def _mark(panel: Axes, solution: Solution) -> list[Artist]:
    """Frames round the cells, which leave the numbers clear and can lie on one another."""
    contracts = [solution.contract] if solution.contract else []
    is_cell = solution.decision.deal is not None and not solution.decision.deal.is_one_way
    advised = [solution.recommended] if is_cell and solution.recommended else []
    frames = (
        (contracts, "contract", PALETTE[1], 4, "-"),
        (advised, "advised", PALETTE[2], 4, (0, (1.5, 1))),
        (solution.deals, "equilibrium", style.INK, 1.3, "-"),
    )
    return [
        panel.add_artist(
            Rectangle(
                corner, 1, 1, fill=False, ec=colour, lw=width, ls=dashes, label=label, clip_on=False
            )
        )
        for outcomes, label, colour, width, dashes in frames
        for corner in ((one.cell[0] - 0.5, one.cell[1] - 0.5) for one in outcomes)
    ]


def _place(subject: Measured, *cell: int) -> Row:
    curves = subject.curves
    return {
        "curves": subject.label,
        **{f"level_{n + 1}": float(curves.levels[n][cell[n]]) for n in (0, 1)},
        **{f"epsilon_{n + 1}": epsilon_at(curves, n, cell[n]) for n in (0, 1)},
    }
