"""What fresh repeats say about the recommended levels."""

from typing import Literal

import numpy as np

from colgame.game.payoffs import game_of
from colgame.planning.result import Plan
from colgame.report.blocks import Block, Grid
from colgame.report.numbers import number_interval, percent_interval
from colgame.report.words.names import party_names

Standing = Literal["holds", "unclear", "fails"]

_SENTENCES: dict[Standing, str] = {
    "holds": "The gain is confirmed on {} fresh repeats.",
    "unclear": "It is not confirmed: on {} fresh repeats, whether it pays is within noise.",
    "fails": "This does not hold on {} fresh repeats, where a party is better off alone.",
}


def standing(plan: Plan) -> Standing | None:
    """Whether both still gain enough to sign: on the fresh means, and at their intervals' ends."""
    confirmation, solution = plan.confirmation, plan.featured.solution
    if confirmation is None or solution.recommended is None:
        return None
    game, cell = game_of(solution.curves, solution.terms), solution.recommended.cell

    def pays(gains: list[float]) -> bool:
        fresh = game.with_gains(np.broadcast_to(np.reshape(gains, (2, 1, 1)), game.gains.shape))
        return all(gains[n] >= 0 and fresh.utilities[n][cell] >= 0 for n in (0, 1))

    if not pays([gain.mean for gain in confirmation.gains]):
        return "fails"
    lows = [gain.low for gain in confirmation.gains]
    return "holds" if np.isfinite(lows).all() and pays(lows) else "unclear"


def confirmation_sentence(plan: Plan) -> str:
    result = standing(plan)
    return (
        _SENTENCES[result].format(plan.confirmation.repeats) if plan.confirmation and result else ""
    )


def gain_grid(plan: Plan) -> list[Block]:
    """The recommended gain as it was chosen, as it was confirmed, and who it goes to."""
    outcome, confirmation = plan.featured.solution.recommended, plan.confirmation
    if plan.recommended is None or outcome is None:
        return []
    curves = plan.featured.curves
    rows = [["As measured", *map(percent_interval, outcome.gains)]]
    if confirmation:
        rows += [
            [
                f"On {confirmation.repeats} fresh repeats",
                *map(percent_interval, confirmation.gains),
            ],
            *([["Within your data:"]] if plan.featured.partner_size else []),
            *(
                [f"- {segment}", *map(percent_interval, gains)]
                for segment, gains in confirmation.segments.items()
            ),
            ["- change in NDCG@10", *map(number_interval, confirmation.ndcg_change)],
        ]
    corner = "Gain (95% interval)" if curves.repeats > 1 else "Gain"
    return [Grid([corner, *party_names(curves)], rows)]
