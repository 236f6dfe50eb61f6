"""What a better model alone would give, and what the partner adds on top of it."""

import math
from collections.abc import Iterable

from colgame.common.intervals import Estimate
from colgame.planning.result import Plan, StrongCheck
from colgame.report.blocks import Block, Grid, Paragraph
from colgame.report.numbers import percent, percent_interval
from colgame.report.words.limits import are_met
from colgame.report.words.names import arrangement_name, levels_phrase, party_names
from colgame.report.words.phrases import joined, noise_mark

_RERUN = "Plan again with that model (--learner bayes) before you decide."


def check_blocks(plan: Plan) -> list[Block]:
    check, curves = plan.strong_check, plan.featured.curves
    if check is None:
        return []
    rows = [["A better model, alone", *map(percent_interval, check.better_model)]]
    if check.partner:
        label = "The partner, on top" if check.retrained else "The deal, against that"
        rows.append([label, *map(percent_interval, check.partner)])
    grid = Grid(["With the strong learner", *party_names(curves)], rows)
    return [grid, Paragraph(joined(_better_model(plan, check), _partner(plan, check)))]


def in_brief(plan: Plan) -> str:
    """Both figures in one sentence."""
    check = plan.strong_check
    if check is None:
        return ""

    def figures(gains: Iterable[Estimate]) -> str:
        known = (one for one in gains if not math.isnan(one.mean))
        return " and ".join(joined(percent(one.mean), noise_mark(one)) for one in known)

    alone = f"A better model alone (--learner bayes) gains {figures(check.better_model)}"
    if check.partner is None:
        return f"{alone}; what the partner adds on top is not known for these terms."
    if not check.retrained:
        return f"{alone}; against it, this deal gains {figures(check.partner)}."
    turns = plan.advised is None and plan.featured.eligible and plan.strong_standing == "holds"
    turns = turns and are_met(plan.featured.solution)
    return joined(
        f"{alone}; the partner adds {figures(check.partner)} on top.",
        f"With it, sharing would pay. {_RERUN}" if turns else "",
        "That may not pay." if plan.advised and plan.strong_standing == "unclear" else "",
    )


def warning(plan: Plan) -> str:
    """For the verdict itself, where the advised deal owes its gain to a weak learner."""
    check = plan.strong_check
    if not (check and check.partner and plan.advised and is_overturned(plan)):
        return ""
    if not check.retrained:
        return "But a better model alone does more than this deal."
    if lost := _names(plan, (one.mean <= 0 for one in check.partner)):
        return f"But with a better model the partner's gain vanishes for {lost}. {_RERUN}"
    return f"But with a better model the partner adds too little to pay for this. {_RERUN}"


def is_overturned(plan: Plan) -> bool:
    check = plan.strong_check
    is_better = check is not None and any(one.mean > 0 for one in check.better_model)
    return is_better and plan.advised is not None and plan.strong_standing == "fails"


def _better_model(plan: Plan, check: StrongCheck) -> str:
    known = {n: one for n, one in enumerate(check.better_model) if not math.isnan(one.mean)}
    if not any(one.low > 0 for one in known.values()):
        return "The strong learner is not clearly better here than the plan's own."
    if plan.advised and all(one.mean > plan.advised.gains[n].mean for n, one in known.items()):
        return "A better model alone would give more than this deal does, and shares nothing."
    return "A better model would help without sharing anything."


def _partner(plan: Plan, check: StrongCheck) -> str:
    curves, standing = plan.featured.curves, plan.strong_standing
    if not check.retrained:
        return "Private training brings its own model, which the strong learner cannot build on."
    if check.partner is None:
        return "What the partner adds on top was measured for other levels, and is left out."
    if plan.advised is None:
        levels = f"{levels_phrase(curves, plan.proposal.cell)} ({arrangement_name(curves)})"
        if standing == "holds" and plan.featured.eligible:
            return f"With it, collaborating would pay at {levels}. {_RERUN}"
        return f"What the partner adds is for {levels}."
    if standing == "holds":
        return "On top of it, the deal still pays."
    if lost := _names(plan, (one.mean <= 0 for one in check.partner)):
        return f"On top of it, the partner's gain vanishes for {lost}."
    if unsure := _names(plan, (one.within_noise for one in check.partner)):
        return f"On top of it, the partner's gain is within noise for {unsure}."
    return f"On top of it, the deal {'no longer pays' if standing == 'fails' else 'may not pay'}."


def _names(plan: Plan, chosen: Iterable[bool]) -> str:
    names = party_names(plan.featured.curves)
    return " and ".join(name for name, is_in in zip(names, chosen, strict=True) if is_in)
