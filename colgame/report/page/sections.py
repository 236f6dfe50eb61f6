"""What the page says below the brief."""

import math
from collections.abc import Mapping, Sequence

from colgame.curves.guarantee import Guarantee
from colgame.game.solution import Outcome, Solution
from colgame.planning.result import Plan
from colgame.report.blocks import Block, Grid, Paragraph
from colgame.report.numbers import amount, chance, number_interval
from colgame.report.page.layout import Picture, Section
from colgame.report.plan import explanation
from colgame.report.plots.kinds import KINDS
from colgame.report.words import (
    arrangements,
    ceiling,
    confirmation,
    notes,
    outcomes,
    payment,
    protection,
    reasons,
    strong_learner,
    terms,
    verdict,
)
from colgame.report.words.advised import ADVICE
from colgame.report.words.names import arrangement_name, level_name, party_names
from colgame.report.words.phrases import joined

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
    solution = plan.featured.solution
    assumed = notes.assumptions([*terms.weights(solution), *plan.findings], title="")
    alternative = notes.bullets("If you need a guarantee", protection.protected_alternative(plan))
    contending, partner = arrangements.contending(plan), _partner(plan)
    price = ["price-of-privacy"]
    about_the_game = [*([] if contending else price), "map", "gains", "utilities", "frontier"]
    doubtful = plan.doubtful_payment
    guarantees = guarantee_grid(plan, doubtful.outcome if doubtful else None)
    return [
        Section("protection", "What is and is not protected", guarantees + alternative),
        Section("terms", "The terms", _terms(plan)),
        Section(
            "weights",
            "Try other weights",
            [terms.break_even_grid(contending)] if contending else [],
            drawn(price if contending else [], pictures),
        ),
        Section("confidence", "How sure this is", _confidence(plan)),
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
        Section("game", "The game in detail", _game(solution), drawn(about_the_game, pictures)),
        Section("assumptions", "Assumptions", assumed),
    ]


def drawn(kinds: Sequence[str], pictures: Mapping[str, bytes]) -> list[Picture]:
    return [Picture(KINDS[name].title, KINDS[name].caption, pictures[name]) for name in kinds]


def guarantee_grid(plan: Plan, outcome: Outcome | None = None) -> list[Block]:
    """At ``outcome``, or else at the advised levels."""
    curves, outcome = plan.featured.curves, outcome or plan.advised
    if outcome is None:
        return [Paragraph("Training alone shares nothing, so the partner sees nothing.")]
    if curves.guarantees is None:
        return [Paragraph("The curves do not say what these levels protect.")]
    promises = [curves.guarantees[party][outcome.cell[party]] for party in (0, 1)]
    rows = [
        ["Protection", *(level_name(curves, party, outcome.cell[party]) for party in (0, 1))],
        ["What is guaranteed", *map(_guaranteed, promises)],
        ["What the partner sees", *(promise.shares for promise in promises)],
        ["What is not protected", *(promise.leaks for promise in promises)],
    ]
    header = ["", *(f"Data from {name}" for name in party_names(curves))]
    return [Grid(header, rows, text_columns=3)]


def _guaranteed(promise: Guarantee) -> str:
    if math.isinf(promise.epsilon):
        return "nothing"
    unit = arrangements.PROTECTED.get(promise.unit, promise.unit)
    factor = amount(math.exp(min(promise.epsilon, 700)))
    exception = f", up to a chance of {promise.delta:.2g}" if promise.delta else ""
    change = "adding or removing one" if promise.unit in ("rating", "user") else "changing it"
    return (
        f"differential privacy for {unit}: {change} makes whatever the partner sees at most "
        f"{factor} times more or less likely{exception}"
    )


def _terms(plan: Plan) -> list[Block]:
    solution, curves = plan.featured.solution, plan.featured.curves
    opening = _PROTOCOLS.get(curves.protocol, "")
    if plan.doubtful_payment:
        opening = joined("These terms are not yet to be signed.", opening)
    elif plan.advised is None:
        opening = (
            f"There is nothing to sign. What follows is about {arrangement_name(curves)}, which "
            "came closest."
        )
    return [
        Paragraph(joined(opening, explanation(plan))),
        *outcomes.outcome_grid(solution),
        *notes.bullets("Breaking the terms", terms.temptations(solution)),
        *notes.bullets("Payments", terms.side_payment(solution)),
    ]


def _confidence(plan: Plan) -> list[Block]:
    solution = plan.featured.solution
    if solution.is_suspect:
        return [Paragraph(reasons.confidence(solution)), *confirmation.gain_grid(plan)]
    doubt = joined(verdict.noise_warning(solution), reasons.confidence(solution))
    blocks: list[Block] = [Paragraph(payment.CONFIDENCE if plan.payment else doubt)]
    if (stability := solution.stability) and not (plan.payment or plan.doubtful_payment):
        rows = [[ADVICE[name], chance(part)] for name, part in stability.shares.items()]
        blocks.append(Grid(["Advice", f"Share of {stability.resamples:,} resamples"], rows))
    if plan.confirmation is None:
        return [*blocks, *confirmation.gain_grid(plan)]
    alone = " and ".join(map(number_interval, plan.confirmation.ndcg_alone))
    return [
        *blocks,
        Paragraph(
            "The best of many noisy options looks better than it is, so the recommended levels "
            f"were measured again. {confirmation.confirmation_sentence(plan)}"
        ),
        *confirmation.gain_grid(plan),
        Paragraph(
            joined(
                "NDCG@10 scores each user's top ten, from 0 to 1.",
                f"On the new splits, each party alone scores {alone}.",
                _STAND_IN if plan.featured.partner_size else "",
            )
        ),
    ]


def _better_model(plan: Plan) -> list[Block]:
    if plan.strong_check is None:
        return []
    return [Paragraph(_STRONG), *strong_learner.check_blocks(plan)]


def _partner(plan: Plan) -> list[Block]:
    if not (cases := arrangements.partners(plan)):
        return []
    gloomy = [str(found) for one in cases if one.pessimistic for found in one.curves.findings]
    return [
        Paragraph("The partner's data was not seen, so all gains are estimated from yours."),
        *arrangements.partner_grid(plan),
        *arrangements.doubt_key(cases),
        *notes.bullets("The pessimistic case", (n for n in gloomy if n not in plan.assumptions)),
        *notes.questions_for_partner(plan.featured.curves),
    ]


def _options(plan: Plan) -> list[Block]:
    protected = arrangements.PROTECTED.get(plan.protect)
    rule = f"Only one that can protect {protected} may be recommended." if protected else ""
    return [
        Paragraph(
            joined(
                "An arrangement is a way to protect data (the mechanism) and a way to train on "
                "it (the protocol).",
                rule,
            )
        ),
        *ceiling.ceiling_grid([one.curves for one in arrangements.rivals(plan)]),
        *arrangements.arrangement_grid(plan),
        *arrangements.doubt_key(arrangements.rivals(plan)),
    ]


def _game(solution: Solution) -> list[Block]:
    frontier = outcomes.outcome_list(solution, solution.frontier, "The Pareto frontier")
    subject = f"Unless a picture names others, this is about {arrangement_name(solution.curves)}."
    if solution.payment_advised or solution.doubtful_payment:
        subject += " Deals, contracts and pictures in this section leave payments out."
    return [
        Paragraph(joined(subject, *terms.efficiency(solution))),
        *outcomes.all_deals(solution),
        *outcomes.mixed_deals(solution),
        *outcomes.smooth_game(solution),
        *([frontier] if solution.frontier else []),
    ]
