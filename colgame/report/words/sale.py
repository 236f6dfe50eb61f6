"""The one-sided game: a party without a task gains nothing, so it joins only if it is paid."""

from colgame.game.resampling import more_repeats
from colgame.game.solution import Solution
from colgame.report.words.intervals import measure_more
from colgame.report.words.names import parties_with_tasks, party_names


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
    [buyer] = parties_with_tasks(curves)
    surplus = sum(utility.mean for utility in payment.outcome.utilities)
    doubt = surplus - sum(utility.low for utility in payment.outcome.utilities)
    cell = buyer, *payment.outcome.cell
    for repeats in more_repeats(curves):
        if doubt * curves.margins_with(repeats)[cell] < surplus * curves.gain_margins[cell]:
            return f"Whether any payment works is within noise: {measure_more(repeats)}."
    return "Whether any payment works is within noise, and more repeats are unlikely to settle it."
