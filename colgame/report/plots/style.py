"""The look that all plots of curves and games share."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from numpy.typing import ArrayLike

from colgame.common.intervals import Estimate
from colgame.curves.result import Curves
from colgame.report.canvas import MARKERS, PALETTE, literal
from colgame.report.words.names import party_names

WIDTH = 9.8  # inches; one width gives all pictures on the page one size of type
INK = "#222222"
FAINT = "#E4E4E4"
DEAL: dict[str, Any] = {"marker": "o", "ms": 10, "mfc": "white", "mec": INK, "mew": 1.5, "ls": ""}
PAYMENT: dict[str, Any] = {"marker": "D", "ms": 8, "mfc": PALETTE[2], "mec": INK, "ls": ""}
CONTRACT: dict[str, Any] = {"marker": "*", "ms": 14, "mfc": PALETTE[1], "mec": INK, "ls": ""}
_DASHES = ("-", (0, (5, 2)), (0, (1, 1.5)), (0, (6, 2, 1, 2)))
_LONGEST_LABEL = 44


def party_labels(curves: Curves) -> list[str]:
    """The parties' names, or their numbers where the font lacks their script."""
    font = get_font(findfont("sans"))
    return [
        literal(name) if all(font.get_char_index(ord(c)) for c in name) else f"party {party + 1}"
        for party, name in enumerate(party_names(curves))
    ]


def label_of(text: str) -> str:
    """A path keeps its end, where paths differ."""
    return literal(text if len(text) <= _LONGEST_LABEL else f"...{text[3 - _LONGEST_LABEL :]}")


def line_style(position: int) -> dict[str, Any]:
    """Series differ in more than colour, so they survive a grey printer."""
    return {
        "color": PALETTE[position % len(PALETTE)],
        "marker": MARKERS[position % len(MARKERS)],
        "ls": _DASHES[(position + position // len(PALETTE)) % len(_DASHES)],
        "ms": 5,
    }


def draw_series(
    panel: Axes, across: ArrayLike, values: Sequence[Estimate], scale: float = 1, **style: Any
) -> Artist:
    """A line within the band of its intervals, or a point on a bar if there is just one."""
    mean, low, high = scale * np.array([(one.mean, one.low, one.high) for one in values]).T
    [line] = panel.plot(across, mean, **style)
    if len(values) == 1:
        panel.vlines(across, low, high, color=line.get_color())
    else:
        panel.fill_between(across, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    return line


def caption(panel: Axes, title: str, across: str, up: str) -> None:
    panel.set_title(title, loc="left", fontsize=11, y=1)  # a fixed height spares a layout pass
    panel.set(xlabel=across, ylabel=up)


def rule(panel: Axes) -> None:
    panel.grid(axis="y", color=FAINT, linewidth=0.7)
    panel.set_axisbelow(True)


def legend_below(figure: Figure, handles: Iterable[Artist], columns: int = 3) -> None:
    unique = {str(handle.get_label()): handle for handle in handles}
    if unique:
        figure.legend(
            unique.values(),
            unique,
            loc="outside lower center",
            ncols=columns,
            frameon=False,
            fontsize=9,
            handlelength=3,
        )
