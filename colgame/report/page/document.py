"""The page as a whole, and the answer at its top."""

from collections.abc import Mapping
from dataclasses import dataclass

from colgame.common.version import VERSION
from colgame.game.solution import Solution
from colgame.planning.result import Plan
from colgame.report.markup import templates
from colgame.report.numbers import amount, chance, number_interval, percent_interval
from colgame.report.page.sections import sections
from colgame.report.page.what_if import what_if
from colgame.report.plan import explanation, headline
from colgame.report.plots.kinds import KINDS
from colgame.report.words import notes, payment, strong_learner, verdict
from colgame.report.words.names import party_names


@dataclass(frozen=True)
class Tile:
    """One of the few numbers that stand out."""

    label: str
    value: str
    detail: str


def page(plan: Plan, pictures: Mapping[str, bytes]) -> str:
    """``pictures`` holds a PNG for each kind of plot that applies."""
    solution = plan.featured.solution
    recommendation, advice, lead = _answer(plan)
    return (
        templates()
        .get_template("report.html")
        .render(
            plan=plan,
            version=VERSION,
            parties=party_names(solution.curves),
            recommendation=recommendation,
            advice=advice,
            is_log=solution.curves.feedback == "events",
            doubt=_doubt(plan),
            headline=lead,
            warnings=notes.warnings(plan.warnings),
            explanation=explanation(plan),
            tiles=[] if plan.advised is None or solution.is_suspect else _tiles(solution),
            sections=sections(plan),
            pictures=pictures,
            kinds=KINDS,
            what_if=what_if(plan),
        )
    )


def _answer(plan: Plan) -> tuple[str, str, str]:
    """The page's colour, its title, and the sentences under that."""
    solution = plan.featured.solution
    if solution.is_suspect:
        return (
            "alone",
            "No reliable verdict",
            f"{notes.NO_VERDICT} {notes.at_face_value(headline(plan))}",
        )
    if plan.payment:
        return "payment", payment.ADVICE, headline(plan)
    recommendation = "alone" if plan.recommended is None else solution.recommendation
    return recommendation, verdict.ADVICE[recommendation], headline(plan)


def _doubt(plan: Plan) -> str:
    """What must stand beside the advice, however little else is read."""
    stability = plan.featured.solution.stability
    if plan.featured.solution.is_suspect:
        return "the data is suspect"
    if plan.standing == "fails":
        return "does not hold on new splits"
    if strong_learner.is_overturned(plan):
        return "does not pay with a better model"
    if stability is None:
        return "measured only once"
    if stability.within_noise and plan.payment is None:
        return "the need for a contract is unsure" if stability.together_is_sure else "within noise"
    return "not confirmed" if plan.standing == "unclear" else ""


def _tiles(solution: Solution) -> list[Tile]:
    outcome = solution.advised
    if outcome is None:
        return []
    tiles = [
        _tile(f"Gain for {name}", percent_interval(gain))
        for name, gain in zip(party_names(solution.curves), outcome.gains, strict=True)
    ]
    if paid := solution.advised_payment:
        span = f"{amount(paid.low)} to {amount(paid.high)} would do"
        tiles.append(Tile("Fair payment", amount(paid.fair), span))
        if lost := outcome.price_of_privacy:
            tiles.append(_tile("Price of Privacy", number_interval(lost, 2)))
        return tiles
    under_contract = solution.recommendation == "contract"
    if price := (outcome.price_of_privacy if under_contract else solution.price_interval):
        tiles.append(_tile("Price of Privacy", number_interval(price, 2)))
    if solution.confidence is not None:
        tiles.append(Tile("Confidence", chance(solution.confidence), "of resamples agree"))
    return tiles


def _tile(label: str, text: str) -> Tile:
    value, _, ends = text.partition(" ")
    return Tile(label, value, ends and f"{ends.strip('()')} (95%)")
