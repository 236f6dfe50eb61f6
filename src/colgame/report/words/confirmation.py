"""What fresh repeats say about the recommended levels."""

from typing import Literal

import numpy as np

from colgame.game.payoffs import game_of
from colgame.planning.result import Confirmation, Plan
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


def gain_grid(plan: Plan, *, brief: bool = False) -> list[Block]:
    """The recommended gain as it was chosen, as it was confirmed, and who it goes to.

    If ``brief``, a segment or the ranking quality has a row only where it suffers.
    """
    outcome, confirmation = plan.featured.solution.recommended, plan.confirmation
    if plan.recommended is None or outcome is None:
        return []
    curves = plan.featured.curves
    rows = [["As measured", *map(percent_interval, outcome.gains)]]
    if confirmation:
        fresh = f"On {confirmation.repeats} fresh repeats"
        rows.append([fresh, *map(percent_interval, confirmation.gains)])
        parts = _breakdown(confirmation, brief)
        rows += [["Within your data:"], *parts] if parts and plan.featured.partner_size else parts
    corner = "Gain (95% interval)" if curves.repeats > 1 else "Gain"
    return [Grid([corner, *party_names(curves)], rows)]


def _breakdown(confirmation: Confirmation, only_losses: bool) -> list[list[str]]:
    parts = [(name, gains, percent_interval) for name, gains in confirmation.segments.items()]
    parts.append(("change in NDCG@10", confirmation.ndcg_change, number_interval))
    return [
        [f"- {name}", *map(shown, changes)]
        for name, changes, shown in parts
        if not only_losses or any(change.mean < 0 for change in changes)
    ]
