"""A plan's two checks on its deal: on new splits, and against a better model alone."""

import math
from collections.abc import Iterable

from colgame.common.intervals import Estimate
from colgame.curves.result import Curves
from colgame.evaluation.metrics import NDCG
from colgame.game.deals import NO_GAIN, NOTHING
from colgame.game.decision import listed
from colgame.planning.result import Confirmation, Plan, Standing
from colgame.report.blocks import Block, Grid
from colgame.report.numbers import number_interval, percent, percent_interval
from colgame.report.words.names import party_names
from colgame.report.words.phrases import joined, noise_mark

_FRESH: dict[Standing, str] = {
    "holds": "The deal was measured again, on {} that had no part in choosing it.",
    "unclear": "The deal looked clear at first, but not on {}, whose gains are those shown.",
    "fails": "The deal looked clear at first, but did not pay on {}, whose gains are those shown.",
}
_STRONG: dict[Standing | None, str] = {
    "holds": "With that model, this deal pays.",
    "unclear": "With that model, this deal may not pay.",
}


def confirmation(plan: Plan) -> str:
    if plan.confirmation is None or plan.standing is None:
        on = "later windows" if plan.featured.curves.is_forward else "new splits"
        return f"The gains were not confirmed on {on}." if plan.decision.deal else ""
    on = _fresh(plan) + " of your own data" * bool(plan.featured.partner_size)
    if plan.looked_clear or not plan.featured.curves.is_forward:
        return _FRESH[plan.standing].format(on)
    is_judged_later = plan.decision.best in plan.negotiation.fresh
    return _FRESH["holds"].format(on) * is_judged_later


def better_model(plan: Plan) -> str:
    """What the partner adds to the strong learner, whose own gain the picture shows."""
    check = plan.strong_check
    if check is None:
        return ""

    def figures(gains: Iterable[Estimate]) -> str:
        known = [one for one in gains if not math.isnan(one.mean) and one != NO_GAIN]
        return listed([joined(percent(one.mean), noise_mark(one)) for one in known] or ["nothing"])

    model = "the better model (the learner bayes)"
    if check.partner is None:
        return f"What the partner adds on top of {model} is not known for this deal."
    if not check.retrained:
        return f"Against {model}, this deal gains {figures(check.partner)}."
    is_news = plan.decision.deal is not None
    if plan.strong_standing == "holds":
        is_news = plan.decision.reason in ("within-noise", "nothing-pays")
    standing = _STRONG.get(plan.strong_standing, "") if is_news else ""
    return joined(f"On top of {model}, the partner adds {figures(check.partner)}.", standing)


def strong_grid(plan: Plan) -> list[Block]:
    check = plan.strong_check
    if check is None:
        return []
    rows = [["A better model, alone", *map(percent_interval, check.better_model)]]
    if check.partner:
        label = "The partner, on top" if check.retrained else "The deal, against that"
        rows.append([label, *map(percent_interval, check.partner)])
    return [Grid(["With the strong learner", *party_names(plan.featured.curves)], rows)]


def gain_grid(plan: Plan, *, brief: bool = False) -> list[Block]:
    """The deal's gain as it was chosen, as it was confirmed, and who it goes to.

    If ``brief``, a segment or the ranking quality has a row only where it suffers. On events
    every segment shows, and the ranking quality does unless it is the gain itself.
    """
    confirmation, curves = plan.confirmation, plan.featured.curves
    if confirmation is None or plan.standing is None:
        return []
    cell = [
        0 if level == NOTHING else own.tolist().index(level)
        for own, level in zip(curves.levels, confirmation.levels, strict=True)
    ]
    # The deal may be one direction of what was measured again.
    parties = [n for n in (0, 1) if plan.proposal.levels[1 - n] != NOTHING]
    rows = [
        ["When it was chosen", *(percent_interval(curves.gain(n, *cell)) for n in parties)],
        [f"On {_fresh(plan)}", *(percent_interval(confirmation.gains[n]) for n in parties)],
    ]
    parts = _breakdown(confirmation, curves, parties, brief)
    if not plan.featured.partner_size:
        rows += parts
    # On events, parts of one's own data are too small to show what a real release brings.
    elif parts and not (brief and curves.feedback == "events"):
        rows += [["Within your data:"], *parts]
    corner = "Gain (95% interval)" if curves.has_intervals else "Gain"
    return [Grid([corner, *(party_names(curves)[n] for n in parties)], rows)]


def _fresh(plan: Plan) -> str:
    count = plan.confirmation.repeats if plan.confirmation else 0
    noun = "later window" if plan.featured.curves.is_forward else "new split"
    return f"{count} {noun}{'s' * (count > 1)}"


def _breakdown(
    confirmation: Confirmation, curves: Curves, parties: list[int], brief: bool
) -> list[list[str]]:
    only_losses = brief and curves.feedback != "events"
    parts = [(name, gains, percent_interval) for name, gains in confirmation.segments.items()]
    if curves.metric != NDCG.name:
        parts.append(("change in NDCG@10", confirmation.ndcg_change, number_interval))
    return [
        [f"- {name}", *(shown(changes[n]) for n in parties)]
        for name, changes, shown in parts
        if not only_losses or any(changes[n].mean < 0 for n in parties)
    ]
