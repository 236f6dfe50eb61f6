"""The advice at every pair of privacy weights; for a plan, across its eligible arrangements."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch

from colgame.common.arrays import Floats, Ints
from colgame.game.sweep import ADVICES, Sweep
from colgame.planning.result import Arrangement
from colgame.report.plots import style
from colgame.report.plots.layout import legend_below, new_panels
from colgame.report.plots.subjects import Row, Solved
from colgame.report.words.names import arrangement_name

_POINTS = 100
_KEY = {
    "alone": ("#DDDDDD", "no deal"),
    "collaborate": ("#0072B2", "an equilibrium"),
    "contract": ("#E69F00", "a contract"),
    "payment": ("#009E73", "a payment"),
}


def map_rows(subjects: Sequence[Solved]) -> list[Row]:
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
        for weights, answers in [_map_of(one)]
        for names in [[*(arrangement_name(each.curves) for each in _sources(one)), ""]]
        for first, second in np.ndindex(answers.advice.shape)
    ]


def draw_maps(subjects: Sequence[Solved]) -> Figure:
    figure, panels = new_panels(2 * len(subjects), 4.2)
    colours = ListedColormap([_KEY[name][0] for name in ADVICES])
    handles: list[Artist] = []
    advised: set[str] = set()
    for row, one in enumerate(subjects):
        (weights, answers), (left, right) = _map_of(one), panels[2 * row : 2 * row + 2]
        advice = _paint(left, one, weights, answers.advice, "Recommendation")
        advice.set(cmap=colours, clim=(0, len(ADVICES) - 1))
        advised |= {ADVICES[code] for code in np.unique(answers.advice)}
        undefined = np.isnan(answers.price_of_privacy).all()
        title = f"Price of Privacy {'is undefined' if undefined else 'if nothing is enforced'}"
        price = _paint(right, one, weights, answers.price_of_privacy, title)
        price.set(cmap="cividis_r", clim=(0, 1))
        style.colour_bar(right, price, ticks=[0, 0.5, 1])
        _mark_break_even(left, one)
        handles += left.lines
    key = [Patch(color=_KEY[name][0], label=_KEY[name][1]) for name in ADVICES if name in advised]
    legend_below(figure, [*key, *handles])
    return figure


def _map_of(subject: Solved) -> tuple[list[Floats], Sweep]:
    whole, given = subject.whole, subject.solution.terms.privacy_weight
    ends = (whole.negotiation.reach(given, party) for party in (0, 1))
    weights: list[Floats] = [np.linspace(0, end, _POINTS) for end in ends]
    return weights, whole.sweep(weights[0][:, None], weights[1])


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
