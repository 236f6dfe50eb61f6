"""The advice and its price at every pair of privacy weights; for a plan, across arrangements."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from colgame.common.arrays import Floats, Ints
from colgame.game.sweep import ADVICES, Sweep
from colgame.game.terms import Pair
from colgame.planning.result import Arrangement
from colgame.report.plots import style
from colgame.report.plots.layout import legend_below, new_panels
from colgame.report.plots.subjects import Row, Solved, level_names

_POINTS = 100
_LETTER = 2.1, 6  # how many of those points a letter of a name covers, across and up
_KEY = {
    "alone": ("#DDDDDD", "no deal"),
    "collaborate": ("#0072B2", "an equilibrium"),
    "contract": ("#E69F00", "a contract"),
    "payment": ("#009E73", "a payment"),
}


def map_rows(subjects: Sequence[Solved], *, one_game: bool = False) -> list[Row]:
    return [
        {
            "curves": one.label,
            "privacy_weight_1": float(weights[0][first]),
            "privacy_weight_2": float(weights[1][second]),
            "recommendation": ADVICES[answers.advice[first, second]],
            "price_of_privacy": float(answers.price_of_privacy[first, second]),
            "recommended_price": float(answers.recommended_price[first, second]),
            "arrangement": names[answers.sources[first, second]],
        }
        for one in subjects
        for weights, answers in [_map_of(one, one_game=one_game)]
        for names in [[*(each.curves.arrangement for each in _sources(one)), ""]]
        for first, second in np.ndindex(answers.advice.shape)
    ]


def draw_maps(subjects: Sequence[Solved]) -> Figure:
    figure, panels = new_panels(len(subjects), 4.2)
    colours = ListedColormap([_KEY[name][0] for name in ADVICES])
    handles: list[Artist] = []
    advised: set[str] = set()
    for panel, one in zip(panels, subjects, strict=True):
        weights, answers = _map_of(one)
        advice = _paint(panel, one, weights, answers.advice, "Recommendation")
        advice.set(cmap=colours, clim=(0, len(ADVICES) - 1))
        advised |= {ADVICES[code] for code in np.unique(answers.advice)}
        _mark_break_even(panel, one)
        handles += panel.lines
    key = [Patch(color=_KEY[name][0], label=_KEY[name][1]) for name in ADVICES if name in advised]
    legend_below(figure, [*key, *handles])
    return figure


def draw_price_maps(subjects: Sequence[Solved]) -> Figure:
    figure, panels = new_panels(2 * len(subjects), 4.2)
    for row, one in enumerate(subjects):
        weights, answers = _map_of(one, one_game=True)
        measured = [each.curves for each in _sources(one)]
        for panel, title, prices, names in zip(
            panels[2 * row : 2 * row + 2],
            ("as advised", "if nothing is enforced"),
            (answers.recommended_price, answers.price_of_privacy),
            level_names(one.whole, measured, answers, one.curves),
            strict=True,
        ):
            owner = one if panel is panels[2 * row] else replace(one, plan=None)
            title = "is undefined" if np.isnan(prices).all() else title
            image = _paint(panel, owner, weights, prices, f"Price of Privacy {title}")
            image.set(cmap="cividis_r", clim=(0, 1))
            style.colour_bar(panel, image, ticks=[0, 0.5, 1])
            _name_regions(panel, weights, names, prices, one.solution.terms.privacy_weight)
    legend_below(figure, panels[0].lines)
    return figure


def _name_regions(
    panel: Axes, weights: list[Floats], names: NDArray[np.str_], prices: Floats, here: Pair
) -> None:
    """Each where its name fits whole, and leaves the given weights' marker free."""
    across, up = (np.searchsorted(own, given) for own, given in zip(weights, here, strict=True))
    taken = np.zeros(names.shape, bool)
    taken[max(across - 3, 0) : across + 4, max(up - 3, 0) : up + 4] = True
    for name in np.unique(names[~np.isnan(prices)]).tolist():
        lines = name.replace(", ", ",\n").split("\n")
        box = round(_LETTER[0] * max(map(len, lines))), round(_LETTER[1] * len(lines))
        fits = (names == name) & ~taken
        for axis, size in enumerate(box):
            fits = sliding_window_view(fits, min(size, _POINTS), axis).all(axis=-1)
        if len(corners := np.argwhere(fits)):
            middle = corners[np.abs(corners - corners.mean(axis=0)).sum(axis=1).argmin()]
            x, y = (weights[n][middle[n] + box[n] // 2] for n in (0, 1))
            style.note(panel, "\n".join(lines), (x, y), (0, 0), ha="center", fontsize=8)


def _map_of(subject: Solved, *, one_game: bool = False) -> tuple[list[Floats], Sweep]:
    """With ``one_game``, the equilibria are the subject's own, whichever arrangement is advised."""
    own = [one.curves for one in _sources(subject)].index(subject.curves) if one_game else None
    whole, given = subject.whole, subject.solution.terms.privacy_weight
    ends = (whole.negotiation.reach(given, party) for party in (0, 1))
    weights: list[Floats] = [np.linspace(0, end, _POINTS) for end in ends]
    return weights, whole.answers_at(weights[0][:, None], weights[1], own)


def _sources(subject: Solved) -> Sequence[Arrangement | Solved]:
    return subject.plan.rivals if subject.plan else [subject]


def _paint(
    panel: Axes, subject: Solved, weights: list[Floats], values: Floats | Ints, title: str
) -> AxesImage:
    across, up = weights
    extent = -across[1] / 2, across[-1] + across[1] / 2, -up[1] / 2, up[-1] + up[1] / 2
    image = panel.imshow(values.T, extent=extent, **style.CELLS)
    panel.autoscale(False)
    terms, count = (
        subject.solution.terms,
        sum(one.eligible for one in subject.plan.rivals) if subject.plan else 1,
    )
    panel.plot(*terms.privacy_weight, **style.HERE, label="you are here")
    labels = style.party_labels(subject.curves)
    axes = (style.with_currency(f"privacy weight for {name}", terms) for name in labels)
    covers = f"the best of {count} arrangements" if count > 1 else style.label_of(subject.label)
    style.caption(panel, f"{title}\n{covers}".strip(), *axes)
    style.short_numbers(panel.xaxis, panel.yaxis)
    return image


def _mark_break_even(panel: Axes, subject: Solved) -> None:
    last = subject.whole.last_weight
    if last and math.isfinite(last):
        label = f"at equal weights, a deal up to {style.short_number(last)}"
        look = {"color": style.INK, "lw": 1, "ls": ":", "marker": "o", "ms": 4, "markevery": [1]}
        panel.plot([0, last], [0, last], label=label, **look)  # type: ignore[arg-type]
