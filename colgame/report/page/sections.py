"""What the page says below the brief."""

from collections.abc import Mapping, Sequence

from colgame.game.solution import Solution
from colgame.planning.result import Plan
from colgame.report import solution as solution_report
from colgame.report.blocks import Block, Paragraph
from colgame.report.numbers import number_interval
from colgame.report.page.layout import Picture, Section
from colgame.report.plots.kinds import KINDS
from colgame.report.words import (
    arrangements,
    ceiling,
    checks,
    choices,
    game,
    notes,
    outcomes,
    risk,
)
from colgame.report.words.phrases import joined

PRICES = ("price-of-privacy", "price-by-epsilon", "price-map")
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


def sections(plan: Plan, pictures: Mapping[str, bytes]) -> list[Section]:
    solution, partner = plan.featured.solution, _partner(plan)
    assumed = notes.assumptions([*game.weights(solution), *plan.findings], title="")
    about_the_game = ["gains", "utilities", "frontier"]
    return [
        Section("protection", "What is and is not protected", _protection(plan)),
        Section("weights", "Try other weights", [], drawn(["map"], pictures)),
        Section("prices", "The Price of Privacy", [], drawn(PRICES, pictures)),
        Section("confidence", "Who gains, and the second measurement", _confidence(plan)),
        Section("learner", "What a better model would give", _better_model(plan)),
        Section(
            "partner",
            "The unseen partner",
            partner,
            drawn(["partner-size"] * bool(partner), pictures),
        ),
        Section(
            "options",
            "The options",
            _options(plan),
            drawn(["gain-kept", "epsilon", "alone-together"], pictures),
        ),
        Section("game", "The game as given", _game(solution), drawn(about_the_game, pictures)),
        Section("assumptions", "Assumptions", assumed),
    ]


def drawn(kinds: Sequence[str], pictures: Mapping[str, bytes]) -> list[Picture]:
    return [Picture(KINDS[name].title, KINDS[name].caption, pictures[name]) for name in kinds]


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
    repeats = "later windows" if plan.featured.curves.is_forward else "new splits"
    return [
        Paragraph(
            "The best of many noisy options looks better than it is, so it was measured again. "
            "The decision and any payment rest on the second figures."
        ),
        *checks.gain_grid(plan),
        Paragraph(
            joined(
                "NDCG@10 scores each user's top ten, from 0 to 1.",
                f"On the {repeats}, each party alone scores {alone}.",
                _STAND_IN if plan.featured.partner_size else "",
            )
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
        *ceiling.ceiling_grid([one.curves for one in plan.rivals]),
        *arrangements.arrangement_grid(plan),
    ]


def _game(solution: Solution) -> list[Block]:
    frontier = outcomes.outcome_list(solution, solution.frontier, "The Pareto frontier")
    subject = (
        f"This is the paper's game on {solution.curves.arrangement}. It is no advice: both "
        "always send, nobody pays, and its levels may protect nothing."
    )
    return [
        Paragraph(subject),
        *solution_report.equilibria(solution),
        *solution_report.detail(solution),
        *([frontier] if solution.frontier else []),
    ]
