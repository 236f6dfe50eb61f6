"""The look that all plots of curves and games share."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import findfont, get_font
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from colgame.common.intervals import Estimate
from colgame.curves.guarantee import level_of
from colgame.curves.result import Curves
from colgame.game.terms import Terms
from colgame.report.canvas import MARKERS, PALETTE, literal
from colgame.report.numbers import amount
from colgame.report.words.names import party_names

INK = "#222222"
GREY = "#B5B5B5"
FAINT = "#E4E4E4"
BOLD: dict[str, Any] = {"lw": 3, "ms": 6, "zorder": 3}
CELLS: dict[str, Any] = {"origin": "lower", "aspect": "auto", "interpolation": "nearest"}
DEAL: dict[str, Any] = {"marker": "o", "ms": 10, "mfc": "white", "mec": INK, "mew": 1.5, "ls": ""}
PAYMENT: dict[str, Any] = {"marker": "D", "ms": 8, "mfc": PALETTE[2], "mec": INK, "ls": ""}
CONTRACT: dict[str, Any] = {"marker": "*", "ms": 14, "mfc": PALETTE[1], "mec": INK, "ls": ""}
HERE: dict[str, Any] = {**DEAL, "mew": 2, "zorder": 5, "clip_on": False}
_MULTIPLES = ((1e9, "bn", "billion"), (1e6, "M", "million"), (1e3, "k", "thousand"))
NO_GAIN = "No gain was measured without protection,\nso there is no share to keep or lose."
UNSURE = "Unsure: even raw data may gain nothing"
PRICE = "Price of Privacy (gain lost)"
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


def emphasis(is_lead: bool, *, among_equals: bool) -> dict[str, Any]:
    return BOLD if is_lead else {} if among_equals else {"lw": 1, "ms": 4, "alpha": 0.7}


def draw_series(
    panel: Axes,
    across: ArrayLike,
    values: Sequence[Estimate],
    scale: float = 1,
    *,
    band: bool = True,
    **style: Any,
) -> Artist:
    """A line within the band of its intervals, or a point on a bar if there is just one."""
    mean, low, high = scale * np.array([(one.mean, one.low, one.high) for one in values]).T
    [line] = panel.plot(across, mean, **style)
    if band and len(values) == 1:
        panel.vlines(across, low, high, color=line.get_color())
    elif band:
        shade = {"color": line.get_color(), "alpha": 0.15, "linewidth": 0}
        panel.fill_between(across, low, high, **shade)  # type: ignore[arg-type]
    return line


def caption(panel: Axes, title: str, across: str, up: str) -> None:
    panel.set_title(title, loc="left", fontsize=11, y=1)  # a fixed height spares a layout pass
    panel.set(xlabel=across, ylabel=up)


def rule(panel: Axes) -> None:
    panel.grid(axis="y", color=FAINT, linewidth=0.7)
    panel.set_axisbelow(True)


def note(
    panel: Axes, text: str, at: tuple[float, float], shift: tuple[float, float], **look: Any
) -> None:
    """Words beside a point; ``shift`` counts in the size of their type."""
    look = {"color": INK, "va": "center", "fontsize": 9, "zorder": 6, **look}
    backing = {"fc": "white", "ec": "none", "pad": 1}
    panel.annotate(text, at, shift, bbox=backing, textcoords="offset fontsize", **look)


def notice(panel: Axes, text: str) -> None:
    """Why a panel is empty."""
    panel.grid(visible=False, axis="y")
    note(panel, text, (0.5, 0.55), (0, 0), xycoords="axes fraction", ha="center")


def colour_bar(panel: Axes, image: AxesImage, **look: Any) -> None:
    panel.figure.colorbar(image, cax=panel.inset_axes((1.03, 0, 0.04, 1)), **look)


def multiple_of(value: float) -> tuple[float, str, str]:
    """The thousands, millions or billions in which to count a large value, by sign and word."""
    return next((one for one in _MULTIPLES if 0.9995 <= abs(value) / one[0] < 1e6), (1, "", ""))


def short_number(value: float) -> str:
    """As money is typed: 0.25, 50k, 1.5M."""
    size, sign, _ = multiple_of(value)
    return f"{amount(value / size)}{sign}"


def short_numbers(*axes: Axis) -> None:
    for axis in axes:
        if isinstance(locator := axis.get_major_locator(), MaxNLocator):
            locator.set_params(nbins=6)
        axis.set_major_formatter(lambda value, _: short_number(value))


def with_currency(label: str, terms: Terms) -> str:
    return f"{label}, {literal(terms.currency)}" if terms.currency else label


def label_epsilons(panel: Axes) -> None:
    """The axis runs over the level, 1 / (1 + epsilon), which gives infinity a place."""
    reach, ticks = panel.get_xlim()[1], [math.inf]
    for epsilon in (100, 30, 10, 7, 5, 4, 3, 2, 1, 0.5, 0.2, 0.1):
        if level_of(ticks[-1]) + reach / 14 <= level_of(epsilon) <= reach:
            ticks.append(epsilon)
    names = ["raw", *map(amount, ticks[1:])]
    panel.set_xticks(np.array([level_of(epsilon) for epsilon in ticks]), names)
