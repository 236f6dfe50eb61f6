"""The heading of a page: the question, the answer in a few words, and any doubt about it."""

from colgame.curves.result import Curves
from colgame.game.solution import Solution
from colgame.planning.result import Plan
from colgame.report.words import payment, strong_learner, verdict
from colgame.report.words.advised import ADVICE, advised_payment, unprotected
from colgame.report.words.names import party_names
from colgame.report.words.phrases import raw_data


def question(curves: Curves) -> str:
    return "Should {} and {} train a model together?".format(*party_names(curves))


def of_solution(solution: Solution) -> tuple[str, str]:
    """The kind of advice, which gives the colour, and the title."""
    if solution.is_suspect:
        return "alone", "No reliable verdict"
    if solution.doubtful_payment:
        return "alone", payment.MAYBE
    kind = "payment" if advised_payment(solution) else solution.recommendation
    if unprotected(solution):
        data = raw_data(solution.curves).capitalize()
        return "contract", f"{data} pays, but only if it may be handed over"
    return kind, {**ADVICE, "payment": payment.ADVICE}[kind]


def of_plan(plan: Plan) -> tuple[str, str]:
    solution = plan.featured.solution
    if not plan.featured.eligible and not solution.is_suspect:
        return "alone", ADVICE["alone"]
    return of_solution(solution)


def doubt(plan: Plan) -> str:
    solution = plan.featured.solution
    if not solution.is_suspect and plan.standing == "fails":
        return "does not hold on new splits"
    if not solution.is_suspect and strong_learner.is_overturned(plan):
        return "does not pay with a better model"
    is_unconfirmed = plan.advised is not None and plan.standing != "holds"
    return noise(solution) or ("not confirmed" if is_unconfirmed else "")


def noise(solution: Solution) -> str:
    if solution.is_suspect:
        return "the data is suspect"
    if solution.stability is None:
        return "measured only once"
    return "within noise" if solution.doubtful_payment or verdict.noise_warning(solution) else ""
