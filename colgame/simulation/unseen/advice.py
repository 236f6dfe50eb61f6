"""What the reader of an estimate should know, and what they could ask to make it firmer."""

from colgame.common.findings import Finding
from colgame.data.parties import SIDES, Parties
from colgame.simulation.unseen.partner import Partner, spelled_out

POSTER_BEST = 100_000
FEWEST_EVALUATED, EVALUATED_RATIO = 20_000, 4
EVALUATED_METRIC = "rmse"
_ITEM_MEANS = (
    "Its mean rating for each of the 100 most rated items that you share. One minus their "
    "correlation with yours is about --taste-shift, or less where the means are noisy."
)
METHODS = {
    "corrected": "The partner is unseen. Gains are estimated from two halves of your {by} and "
    "corrected for size with a learning curve. Intervals include the estimator's own error.",
    "plain": "The partner is unseen. Your {by} are divided in the ratio of the sizes and play "
    "both sides, with no correction for size. Intervals include the estimator's own error.",
}


def density_times_ratings(own: Parties) -> float:
    """The diagnostic of Pejó, Tang and Biczók, whose plain method did best near 100,000."""
    ratings, users, items = own.size
    return ratings / (users * items) * ratings


def findings(own: Parties, partner: Partner, metric: str) -> list[Finding]:
    return [
        Finding("unseen-partner", METHODS[partner.estimator].format(by=own.by)),
        Finding("assumed-likeness", assumption(own.by, partner)),
        Finding("density", _diagnostic(own)),
        *(Finding("unchecked-estimate", one, "warning") for one in _doubts(own, partner, metric)),
    ]


def questions(own: Parties) -> list[str]:
    """Aggregates only: none of them needs a single rating to change hands."""
    ratings, *counts = own.size
    side = SIDES.index(own.by)
    apart, common = own.by, SIDES[1 - side]
    return [
        f"How many {apart} and ratings it has. You have {counts[side]:,} and {ratings:,}; the "
        "ratio is --partner-size. If the two ratios differ, plan for both.",
        f"What share of your ratings concern {common} that it has too "
        f"(--{common[:-1]}-overlap). A private set intersection can count this.",
        f"What share of the smaller party's {apart} you have in common (--{apart[:-1]}-overlap).",
        *([_ITEM_MEANS] if own.by == "users" else []),  # a user's mean would be personal data
        f"Its rating scale and overall mean. Yours are {own.scale.low:g} to {own.scale.high:g} "
        f"and {own.rows.values.mean(dtype=float):.2f}; the estimate assumes the same.",
    ]


def assumption(by: str, partner: Partner) -> str:
    assumed = spelled_out(partner, by)
    opening = "The pessimistic case" if partner.pessimistic else "The estimate"
    shares = (
        f"--item-overlap {assumed.item_overlap:.3g}, --user-overlap {assumed.user_overlap:.3g}, "
        f"--taste-shift {assumed.taste_shift:.3g}"
    )
    return (
        f"{opening} assumes that the partner's {by} resemble yours, as far as these say: {shares}. "
        "No interval covers a partner that differs more."
    )


def _diagnostic(own: Parties) -> str:
    value = density_times_ratings(own)
    return (
        f"Density x ratings is {value:,.0f}, {'below' if value < POSTER_BEST else 'above'} the "
        f"{POSTER_BEST:,} at which Pejó, Tang and Biczók found plain self-division most accurate. "
        "Our own evaluation does not confirm that rule."
    )


def _doubts(own: Parties, partner: Partner, metric: str) -> list[str]:
    warnings = []
    if not 1 / EVALUATED_RATIO <= partner.size <= EVALUATED_RATIO:
        warnings.append(
            f"--partner-size {partner.size:g} is outside the sizes at which the estimate "
            f"was checked, {1 / EVALUATED_RATIO:g} to {EVALUATED_RATIO:g}. It is a rough guide."
        )
    if len(own.rows) < 0.9 * FEWEST_EVALUATED:
        warnings.append(
            f"{len(own.rows):,} ratings are few to estimate from. In our evaluation, "
            f"the estimate erred most below about {FEWEST_EVALUATED:,}."
        )
    if own.by != "users":
        warnings.append(f"the estimate was never checked with --by {own.by}.")
    if metric != EVALUATED_METRIC:
        warnings.append(f"the estimate was never checked with --metric {metric}.")
    return warnings
