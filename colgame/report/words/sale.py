"""The one-sided game: a party without a task gains nothing, so it joins only if it is paid."""

from colgame.game.solution import Solution
from colgame.report.words.intervals import measure_more
from colgame.report.words.names import parties_with_tasks, party_names
from colgame.report.words.payment import settling_repeats


def is_one_sided(solution: Solution) -> bool:
    return len(parties_with_tasks(solution.curves)) == 1


def is_possible(solution: Solution) -> bool:
    return is_one_sided(solution) and solution.side_payment is not None


def hinges_on_payment(solution: Solution) -> bool:
    """False where both take part although there is nothing to pay."""
    return is_possible(solution) or (is_one_sided(solution) and solution.recommended is None)


def refusal(solution: Solution) -> str:
    names, [buyer] = party_names(solution.curves), parties_with_tasks(solution.curves)
    return (
        f"Train alone: no payment works, as sharing costs {names[1 - buyer]} more than it is worth "
        f"to {names[buyer]}."
    )


def noise_warning(solution: Solution) -> str:
    """Resamples test the game without payments, so here the surplus's own interval decides."""
    payment, curves = solution.side_payment, solution.curves
    if not curves.has_intervals:
        return "One repeat cannot tell a gain from noise."
    if not payment or sum(utility.low for utility in payment.outcome.utilities) > 0:
        return ""
    doubt = sum(utility.mean - utility.low for utility in payment.outcome.utilities)
    if repeats := settling_repeats(curves, payment, doubt):
        return f"Whether any payment works is within noise: {measure_more(repeats)}."
    return "Whether any payment works is within noise, and more repeats are unlikely to settle it."
