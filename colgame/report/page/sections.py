"""What the page says below the brief."""

from collections.abc import Callable

from colgame.planning.result import Plan
from colgame.report import solution as solution_report
from colgame.report.blocks import Block, Paragraph
from colgame.report.numbers import number_interval
from colgame.report.page.layout import Picture, Section
from colgame.report.plots.kinds import KINDS
from colgame.report.words import (
    arrangements,
    checks,
    choices,
    game,
    notes,
    risk,
)
from colgame.report.words.phrases import joined

_PRICES = "price-of-privacy", "price-by-epsilon", "price-map"
_PROTOCOLS = {
    "joint": "One model is trained on both parties' data, and both use it as it is.",
    "exchange": "Each party trains its own model, on its own data and what the other released.",
}
_STRONG = (
    "A partner should get no credit for what a better model would give for free. So the plan was "
    "checked on new splits with the strong learner, a Bayesian factorization: first alone, against "
    "the plan's own learner alone, and then with the partner."
)
_STAND_IN = (
    "The rows within your data come from playing two parts of it against each other. They are "
    "not corrected for size, so compare them with each other only."
)


def sections(plan: Plan, picture_of: Callable[[str], bytes]) -> list[Section]:
    assumed = notes.assumptions([*game.weights(plan.featured.solution), *plan.findings], title="")
    has_sizes = len({one.partner_size for one in arrangements.partners(plan)}) > 1

    def section(key: str, title: str, blocks: list[Block], *kinds: str) -> Section:
        return Section(key, title, blocks, [drawn(one, picture_of(one)) for one in kinds])

    return [
        section("protection", "What is and is not protected", _protection(plan)),
        section("weights", "Try other weights", []),
        section("prices", "The Price of Privacy", [], *_PRICES),
        section("confidence", "Who gains, and the second measurement", _confidence(plan)),
        section("learner", "What a better model would give", _better_model(plan)),
        section("partner", "The unseen partner", _partner(plan), *["partner-size"] * has_sizes),
        section("options", "The options", _options(plan), "gain-kept"),
        section("game", "The game as given", _game(plan), "gains", "utilities", "frontier"),
        section("assumptions", "Assumptions", assumed),
    ]


def drawn(kind: str, png: bytes) -> Picture:
    return Picture(KINDS[kind].title, KINDS[kind].caption, png)


def _protection(plan: Plan) -> list[Block]:
    answer, curves = plan.decision, plan.featured.curves
    how = joined(
        f"The arrangement is {curves.arrangement}.",
        _PROTOCOLS.get(curves.protocol, ""),
        "Put the terms in a written agreement, since nothing else holds a party to them.",
    )
    grid = risk.guarantee_grid(answer.setting.names, answer.deal)
    return [*grid, *notes.paragraph(how if answer.deal else "")]


def _confidence(plan: Plan) -> list[Block]:
    if plan.confirmation is None or plan.standing is None:
        return []
    alone = " and ".join(map(number_interval, plan.confirmation.ndcg_alone))
    ranking = f"NDCG@10 scores each user's top ten, from 0 to 1. Alone, the parties score {alone}."
    is_ratings = plan.featured.curves.feedback != "events"  # a log's scores are on the first page
    return [
        Paragraph(
            "The best of many noisy options looks better than it is, so it was measured again. "
            "The decision and any payment rest on the second figures."
        ),
        *checks.gain_grid(plan),
        *notes.paragraph(
            joined(ranking * is_ratings, _STAND_IN * bool(plan.featured.partner_size))
        ),
    ]


def _better_model(plan: Plan) -> list[Block]:
    if plan.strong_check is None:
        return []
    return [Paragraph(_STRONG), *checks.strong_grid(plan)]


def _partner(plan: Plan) -> list[Block]:
    if not (cases := arrangements.partners(plan)):
        return []
    gloomy = [found for one in cases if one.pessimistic for found in one.curves.findings]
    return [
        Paragraph("The partner's data was not seen, so all gains are estimated from yours."),
        *arrangements.partner_grid(plan),
        *notes.bullets("The pessimistic case", (n for n in gloomy if n not in plan.findings)),
        *notes.questions_for_partner(plan.featured.curves),
    ]


def _options(plan: Plan) -> list[Block]:
    protected = risk.PROTECTED.get(plan.protect)
    rule = f"Only one that can protect {protected} may be recommended." if protected else ""
    return [
        Paragraph(
            joined(
                "An arrangement is a way to protect data (the mechanism) and a way to train on "
                "it (the protocol).",
                rule,
            )
        ),
        choices.choice_grid(plan),
        *arrangements.arrangement_grid(plan),
    ]


def _game(plan: Plan) -> list[Block]:
    solution, first = plan.featured.solution, "Its gains are those of the first measurement."
    subject = (
        f"This is the paper's game on {solution.curves.arrangement}. It is no advice: both "
        "always send, nobody pays, and its levels may protect nothing."
    )
    return [
        Paragraph(joined(subject, first * bool(plan.standing))),
        *solution_report.equilibria(solution),
        *solution_report.detail(solution),
    ]
