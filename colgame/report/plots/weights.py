"""How the answer moves with the privacy weights."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from colgame.common.arrays import Floats, Ints
from colgame.common.intervals import Estimate
from colgame.game.outcomes import outcome_at
from colgame.game.paid import paid_cells
from colgame.game.payoffs import game_of
from colgame.game.rules import NO_CELL, cell_of, decide
from colgame.game.solution import BreakEven, Solution
from colgame.game.weight_map import ADVICES, WeightMap, weight_axis, weight_map
from colgame.report.canvas import new_figure
from colgame.report.plots import style
from colgame.report.plots.subjects import Row, Solved, columns_of

OUTCOME_COLOURS = {
    "alone": "#DDDDDD",
    "collaborate": "#0072B2",
    "contract": "#E69F00",
    "payment": "#009E73",
}
_OUTCOME_NAMES = {"alone": "train alone", "collaborate": "deal"}
_WEIGHTS = 201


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
        for weight, unbound, advised in zip(
            weights.tolist(), *_prices(one.solution, weights), strict=True
        )
    ]


def draw_prices(subjects: Sequence[Solved]) -> Figure:
    figure, panels = new_figure(2, size=(style.WIDTH / 2, 4.2))
    weights, handles, lowest = _shared_axis(subjects), [], 0.0
    for position, one in enumerate(subjects):
        undefined = " (undefined)" if one.solution.price_of_privacy is None else ""
        look = {
            **style.line_style(position),
            "markevery": (5 * position % 30, 30),  # staggered, since the lines often coincide
            "label": style.label_of(one.label) + undefined,
        }
        for panel, prices in zip(panels, _prices(one.solution, weights), strict=True):
            handles.append(style.draw_series(panel, weights, prices, **look))
            lowest = min([lowest, *(price.mean for price in prices)])
    for panel, title in zip(panels, ("Without a contract", "With the recommendation"), strict=True):
        style.caption(panel, title, "privacy weight of both parties", "Price of Privacy")
        panel.set(xlim=(0, weights[-1]), ylim=(lowest - 0.08, 1.08))
        style.rule(panel)
    style.legend_below(figure, handles)
    return figure


def map_rows(subjects: Sequence[Solved]) -> list[Row]:
    return [
        {
            "curves": one.label,
            "privacy_weight_1": float(answers.weights[0][first]),
            "privacy_weight_2": float(answers.weights[1][second]),
            "recommendation": ADVICES[answers.advice[first, second]],
            "price_of_privacy": float(answers.price_of_privacy[first, second]),
            "recommended_price": float(answers.recommended_price[first, second]),
        }
        for one in subjects
        for answers in [_map_of(one.solution)]
        for first, second in np.ndindex(answers.recommendation.shape)
    ]


def draw_maps(subjects: Sequence[Solved]) -> Figure:
    figure, panels = new_figure(2, rows=len(subjects), size=(style.WIDTH / 2, 4.5))
    colours = ListedColormap([OUTCOME_COLOURS[name] for name in ADVICES])
    for row, one in enumerate(subjects):
        answers, (left, right) = _map_of(one.solution), panels[2 * row : 2 * row + 2]
        _paint(left, one, answers, answers.advice, "Recommendation")
        left.images[0].set(cmap=colours, clim=(0, len(ADVICES) - 1))
        undefined = one.solution.price_of_privacy is None
        title = f"Price of Privacy {'is undefined' if undefined else 'without a contract'}"
        _paint(right, one, answers, answers.price_of_privacy, title)
        right.images[0].set(cmap="cividis_r", clim=(0, 1))
        figure.colorbar(right.images[0], cax=right.inset_axes((1.03, 0, 0.04, 1)))
    is_log = any(one.curves.feedback == "events" for one in subjects)
    patches = [
        Patch(color=OUTCOME_COLOURS[key], label=_OUTCOME_NAMES.get(key, key))
        for key in ADVICES
        if is_log or key != "payment"
    ]
    style.legend_below(figure, [*patches, *left.lines], len(patches) + 1)
    return figure


def turning_points(break_even: BreakEven) -> list[float]:
    """The weights past which a deal or a contract stops existing."""
    return [high for _, high in (*break_even.deal, *break_even.contract) if math.isfinite(high)]


def _shared_axis(subjects: Sequence[Solved]) -> Floats:
    ends = [end for one in subjects for end in turning_points(one.solution.shared_break_even)]
    ends += [paid.high for one in subjects if (paid := one.solution.advised_payment)]
    given = [weight for one in subjects for weight in one.solution.terms.privacy_weight]
    return np.linspace(0, 1.2 * max(*ends, *given) or 1.0, _WEIGHTS)


def _prices(solution: Solution, weights: Floats) -> tuple[list[Estimate], list[Estimate]]:
    """Without a contract and as recommended, where both parties have each of these weights."""
    game = game_of(solution.curves, solution.terms)
    decision = decide(game, [game.utility(party, weights[:, None, None]) for party in (0, 1)])
    paid = paid_cells(solution.curves, game, [weights[:, None, None]] * 2, decision.recommended)
    advised = np.where(paid == NO_CELL, decision.recommended, paid)

    @cache
    def price(position: int) -> Estimate:
        if solution.price_of_privacy is None:
            return Estimate(math.nan)
        cell = cell_of(game, np.array(position))
        found = outcome_at(solution.curves, game, None, cell).price_of_privacy if cell else None
        return found or Estimate(1.0, 1.0, 1.0)

    return [*map(price, decision.deal.tolist())], [*map(price, advised.tolist())]


def _map_of(solution: Solution) -> WeightMap:
    return weight_map(solution, weight_axis(solution, 0), weight_axis(solution, 1))


def _paint(
    panel: Axes, subject: Solved, answers: WeightMap, values: Floats | Ints, title: str
) -> None:
    across, up = answers.weights
    extent = -across[1] / 2, across[-1] + across[1] / 2, -up[1] / 2, up[-1] + up[1] / 2
    panel.imshow(values.T, origin="lower", aspect="auto", extent=extent, interpolation="nearest")
    weights = subject.solution.terms.privacy_weight
    panel.plot(*weights, **{**style.DEAL, "marker": "P"}, label="the weights used", clip_on=False)
    axes = (f"privacy weight for {name}" for name in style.party_labels(subject.curves))
    style.caption(panel, f"{title}\n{style.label_of(subject.label)}".strip(), *axes)
