"""Who helps whom, and what each party gains in each coalition."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from colgame.game.coalitions.result import Coalitions
from colgame.report.canvas import MARKERS, PALETTE, SIGNED_COLOURS, literal, name_cells, new_figure

_FEW_PARTIES = 4  # up to here every coalition gets a row


def draw(result: Coalitions) -> Figure:
    side = max(4.8, 0.42 * len(result.parties) + 2)
    picture, (left, right) = new_figure(2, size=(side + 1, side))
    _help(left, result)
    if len(result.parties) <= _FEW_PARTIES:
        _every_coalition(right, result)
    else:
        _by_size(right, result)
    handles = [Line2D([], [], linestyle="", **_style(n)) for n in range(len(result.parties))]
    right.legend(handles, _numbered(result), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return picture


def _help(panel: Axes, result: Coalitions) -> None:
    added = 100 * np.array([[one.mean for one in row] for row in result.help])
    reach = np.abs(added).max() or 1
    np.fill_diagonal(added, np.nan)
    colours = colormaps[SIGNED_COLOURS].with_extremes(bad="#DDDDDD")
    panel.imshow(added, cmap=colours, vmin=-reach, vmax=reach, aspect="auto")
    for row, column in np.argwhere(~np.isnan(added)):
        text = f"{added[row, column]:z.2f}"
        panel.annotate(
            f"({text})" if result.help[row][column].within_noise else text,
            (column, row),
            ha="center",
            va="center",
            color="white" if abs(added[row, column]) > 0.6 * reach else "black",
            fontsize=10 if len(added) <= 6 else 7,
        )
    name_cells(panel, result.parties)
    panel.set(
        title="Who helps whom: gain in %\n(in brackets where within noise)",
        xlabel="from this party's data",
        ylabel="this party gains",
    )


def _every_coalition(panel: Axes, result: Coalitions) -> None:
    groups = [one for one in result.coalitions if len(one.members) > 1]
    number = {name: n for n, name in enumerate(result.parties)}
    for row, group in enumerate(groups):
        for place, (name, gain) in enumerate(zip(group.members, group.gains, strict=True)):
            height = row + 0.17 * (place - (len(group.members) - 1) / 2)
            reach = 100 * np.nan_to_num(gain.high - gain.mean)
            style = _style(number[name])
            panel.errorbar(100 * gain.mean, height, xerr=reach, linewidth=1, **style)
        if row % 2:
            panel.axhspan(row - 0.5, row + 0.5, color="#F3F3F3", zorder=0)
    labels = [" + ".join(str(number[name] + 1) for name in group.members) for group in groups]
    panel.set_yticks(range(len(groups)), labels)
    panel.axvline(0, color="black", linewidth=0.8)
    panel.set(title="Each member's gain in each coalition", ylim=(len(groups) - 0.5, -0.5))
    panel.set_xlabel("gain in %, with its 95% interval")


def _by_size(panel: Axes, result: Coalitions) -> None:
    count = len(result.parties)
    gains: dict[str, list[list[float]]] = {n: [[] for _ in range(count)] for n in result.parties}
    for group in result.coalitions:
        for name, gain in zip(group.members, group.gains, strict=True):
            gains[name][len(group.members) - 1].append(100 * gain.mean)
    for n, by_size in enumerate(gains.values()):
        sizes = np.arange(1, count + 1) + 0.5 * (n / (count - 1) - 0.5)
        panel.plot(sizes, [np.mean(some) for some in by_size], linewidth=1, **_style(n))
        ends = [min(some) for some in by_size], [max(some) for some in by_size]
        panel.vlines(sizes, *ends, color=_style(n)["color"], linewidth=0.8, alpha=0.4)
    panel.axhline(0, color="black", linewidth=0.8)
    panel.set_xticks(range(1, count + 1))
    panel.set(title="Each party's gain by size of coalition", xlabel="members")
    panel.set_ylabel("gain in %: mean, and worst to best partners")


def _style(party: int) -> dict[str, Any]:
    marker = MARKERS[(party + party // len(PALETTE)) % len(MARKERS)]
    return {"color": PALETTE[party % len(PALETTE)], "marker": marker, "markersize": 4}


def _numbered(result: Coalitions) -> list[str]:
    """Where rows of coalitions show numbers, the legend does too."""
    few = len(result.parties) <= _FEW_PARTIES
    return [
        literal(f"{n}: " * (few and name != f"party {n}") + name[-24:])
        for n, name in enumerate(result.parties, 1)
    ]
