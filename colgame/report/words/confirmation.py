"""What new splits of the same data say about the recommended levels."""

from colgame.curves.result import Curves
from colgame.evaluation.metrics import NDCG
from colgame.planning.result import Confirmation, Plan
from colgame.planning.standing import Standing
from colgame.report.blocks import Block, Grid
from colgame.report.numbers import number_interval, percent_interval
from colgame.report.words.names import party_names

_SENTENCES: dict[Standing, str] = {
    "holds": "The gain is confirmed on {} of the same data.",
    "unclear": "It is not confirmed: on {} of the same data, whether it pays is within noise.",
    "fails": "This does not hold on {} of the same data, where a party is better off alone.",
}
_STABLE = "The estimate is stable on {} of your own data."


def confirmation_sentence(plan: Plan) -> str:
    result = plan.standing
    if plan.confirmation is None or result is None:
        return ""
    if result == "holds" and plan.featured.solution.is_suspect:
        return ""
    is_estimate = result == "holds" and plan.featured.partner_size is not None
    return (_STABLE if is_estimate else _SENTENCES[result]).format(_fresh(plan.confirmation))


def gain_grid(plan: Plan, *, brief: bool = False, whole_only: bool = False) -> list[Block]:
    """The recommended gain as it was chosen, as it was confirmed, and who it goes to.

    If ``brief``, a segment or the ranking quality has a row only where it suffers. On events
    every segment shows, and the ranking quality does unless it is the gain itself.
    """
    outcome, confirmation = plan.advised, plan.confirmation
    if outcome is None:
        return []
    curves = plan.featured.curves
    rows = [
        [
            "As estimated" if plan.featured.partner_size else "As measured",
            *map(percent_interval, outcome.gains),
        ]
    ]
    if confirmation:
        fresh = f"On {_fresh(confirmation)}"
        rows.append([fresh, *map(percent_interval, confirmation.gains)])
        parts = [] if whole_only else _breakdown(confirmation, curves, brief)
        if not plan.featured.partner_size:
            rows += parts
        # On events, parts of one's own data are too small to show what a real release brings.
        elif parts and not (brief and curves.feedback == "events"):
            rows += [["Within your data:"], *parts]
    corner = "Gain (95% interval)" if curves.has_intervals else "Gain"
    return [Grid([corner, *party_names(curves)], rows)]


def _fresh(confirmation: Confirmation) -> str:
    return f"{confirmation.repeats} new split{'s' * (confirmation.repeats > 1)}"


def _breakdown(confirmation: Confirmation, curves: Curves, brief: bool) -> list[list[str]]:
    only_losses = brief and curves.feedback != "events"
    parts = [(name, gains, percent_interval) for name, gains in confirmation.segments.items()]
    if curves.metric != NDCG.name:
        parts.append(("change in NDCG@10", confirmation.ndcg_change, number_interval))
    return [
        [f"- {name}", *map(shown, changes)]
        for name, changes, shown in parts
        if not only_losses or any(change.mean < 0 for change in changes)
    ]
