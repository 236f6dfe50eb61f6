"""A plan's arrangements side by side, and its range over partner sizes."""

from colgame.planning.result import Arrangement, Plan
from colgame.report.blocks import Block, Grid
from colgame.report.numbers import percent_margin
from colgame.report.words.names import arrangement_name, party_names, short_level_name

PROTECTED = {"value": "a rating's value", "rating": "a whole rating", "user": "a whole user"}
_ADVICE = {"alone": "alone", "collaborate": "deal", "contract": "contract"}


def rivals(plan: Plan) -> list[Arrangement]:
    """The arrangements with the same partner as the featured one, which comes first."""
    featured = plan.featured
    partner = featured.partner_size, featured.pessimistic
    found = [one for one in plan.arrangements if (one.partner_size, one.pessimistic) == partner]
    return sorted(found, key=lambda one: (one is not featured, not one.eligible))


def partners(plan: Plan) -> list[Arrangement]:
    """The featured mechanism and protocol with each unseen partner, in order of size."""
    name = arrangement_name(plan.featured.curves)
    unseen = [one for one in plan.arrangements if one.partner_size is not None]
    found = [one for one in unseen if arrangement_name(one.curves) == name]
    return sorted(found, key=lambda one: (one.partner_size, one.pessimistic))


def arrangement_grid(plan: Plan) -> list[Block]:
    shown = rivals(plan)
    if len(shown) == 1:
        return []
    rows = [[arrangement_name(one.curves), *_advice(one)] for one in shown if one.eligible]
    if others := [one for one in shown if not one.eligible]:
        rows.append([f"Unranked: no guarantee for {PROTECTED.get(plan.protect, plan.protect)}"])
        rows += [[arrangement_name(one.curves), *_advice(one)] for one in others]
    return [Grid(_header("Arrangement", plan), rows, text_columns=3)]


def partner_grid(plan: Plan) -> list[Block]:
    rows = [
        [f"{one.partner_size:g} x yours{', pessimistic' if one.pessimistic else ''}", *_advice(one)]
        for one in partners(plan)
    ]
    return [Grid(_header("Partner's size", plan), rows, text_columns=3)] if len(rows) > 1 else []


def _header(subject: str, plan: Plan) -> list[str]:
    return [subject, "Advice", "Epsilon", *party_names(plan.featured.curves)]


def _advice(arrangement: Arrangement) -> list[str]:
    solution, outcome = arrangement.solution, arrangement.solution.recommended
    advice = _ADVICE[solution.recommendation]
    if outcome is None:
        return [advice, "", "", ""]
    levels = (short_level_name(solution.curves, n, outcome.cell[n]) for n in (0, 1))
    return [advice, ", ".join(dict.fromkeys(levels)), *map(percent_margin, outcome.gains)]
