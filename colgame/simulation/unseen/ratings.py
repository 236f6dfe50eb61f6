"""The ``Estimator`` for ratings: ``correction`` applied to ``evidence``.

The estimator's own error is what is left however many repeats are measured. Its standard
deviation in a party's gain g has two parts, added in squares:

    benefit * stake * reach    the learning curve, which is less sure the further it is carried
    harm * |g(0, 0) - g|       what protection costs, under joint

The stake is |g(0, 0)| under joint, and the mean of that and |g| under exchange. The reach is the
square root of the number of doublings from the own data to the pool, and at least 1.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.curves.result import Curves
from colgame.data.parties import SIDES, Parties
from colgame.simulation.designs import Design
from colgame.simulation.unseen.correction import corrected
from colgame.simulation.unseen.estimator import Draft, Study
from colgame.simulation.unseen.evidence import gather_evidence
from colgame.simulation.unseen.partner import Partner, Resemblance, resemblance

# Of what the formulas for a partner that differs change in a gain, this share counts as error.
ASSUMED = 0.5
POSTER_BEST = 100_000
FEWEST_EVALUATED, EVALUATED_METRIC = 20_000, "rmse"
_ITEM_MEANS = (
    "Its mean rating for each of the 100 most rated items that you share. One minus their "
    "correlation with yours is about the taste shift, or less where the means are noisy."
)


@dataclass(frozen=True)
class Spread:
    benefit: float
    harm: float


# Somewhat wider than MovieLens, MovieTweetings and Jester need: the next data may be harder.
SPREADS = {"corrected": Spread(0.13, 0.09), "plain": Spread(0.21, 0.09)}


def corrector(
    study: Study, designs: Sequence[Design], partners: Sequence[Partner]
) -> Callable[[Partner], list[Draft]]:
    if not all(design.is_symmetric for design in designs):
        raise ColgameError(
            f"{flag('partner_size')}: the corrected estimate needs the same mechanism and levels "
            f"for both parties. Give them alike, or use {flag('estimator', 'plain')}."
        )
    shifts = {resemblance(partner, study.own.by).shifted for partner in partners}
    evidence = gather_evidence(study.own, designs, shifts, study.procedure, study.repeats)

    def draft(halves: Curves, partner: Partner) -> Draft:
        curves = corrected(evidence, halves, partner.size, resemblance(partner, study.own.by))
        if_alike = corrected(evidence, halves, partner.size, Resemblance())
        return Draft(curves, if_alike.gains, curves.gain_margins)

    return lambda partner: [draft(halves, partner) for halves in evidence.halves]


def with_error(draft: Draft, partner: Partner) -> Curves:
    """The repeats keep their own margins, so those stay out of it."""
    curves, spread = draft.curves, SPREADS[partner.estimator]
    error = estimator_error(draft.if_alike, curves.protocol, partner.size, spread)
    assumed = ASSUMED * (curves.gains - draft.if_alike)
    return replace(curves, estimator_error=np.hypot(error, assumed))


def estimator_error(gains: Floats, protocol: str, size: float, spread: Spread) -> Floats:
    """For ``gains`` as [party, level, level], with a partner of that ``size``."""
    unprotected = gains[:, :1, :1]
    if protocol == "joint":
        stake, harm = np.abs(unprotected), np.abs(unprotected - gains)
    else:
        stake, harm = (np.abs(unprotected) + np.abs(gains)) / 2, np.zeros_like(gains)
    reach = math.sqrt(max(1.0, math.log2(1 + size)))
    return np.asarray(np.hypot(spread.benefit * stake * reach, spread.harm * harm))


def density_times_ratings(own: Parties) -> float:
    """The diagnostic of Pejó, Tang and Biczók, whose plain method did best near 100,000."""
    ratings, users, items = own.size
    return ratings / (users * items) * ratings


def findings(own: Parties, metric: str) -> list[Finding]:
    value = density_times_ratings(own)
    density = Finding(
        "density",
        f"Density x ratings is {value:,.0f}, {'below' if value < POSTER_BEST else 'above'} the "
        f"{POSTER_BEST:,} at which Pejó, Tang and Biczók found plain self-division most accurate. "
        "Our own evaluation does not confirm that rule.",
    )
    doubts = []
    if len(own.rows) < 0.9 * FEWEST_EVALUATED:
        doubts.append(
            f"{len(own.rows):,} ratings are few to estimate from. In our evaluation, "
            f"the estimate erred most below about {FEWEST_EVALUATED:,}."
        )
    if own.by != "users":
        doubts.append(f"the estimate was never checked for parties with {own.by} of their own.")
    if metric != EVALUATED_METRIC:
        doubts.append(f"the estimate was never checked with the metric {metric}.")
    return [density, *(Finding("unchecked-estimate", one, "warning") for one in doubts)]


def provenance(own: Parties) -> dict[str, Any]:
    ratings, *counts = own.size
    side = SIDES.index(own.by)
    apart, common = own.by, SIDES[1 - side]
    questions = [
        f"How many {apart} and ratings it has. You have {counts[side]:,} and {ratings:,}; the "
        "ratio is the partner size. If the two ratios differ, plan for both.",
        f"What share of your ratings concern {common} that it has too "
        f"(the {common[:-1]} overlap). A private set intersection can count this.",
        f"What share of the smaller party's {apart} you have in common (the {apart[:-1]} overlap).",
        *([_ITEM_MEANS] if own.by == "users" else []),  # a user's mean would be personal data
        f"Its rating scale and overall mean. Yours are {own.scale.low:g} to {own.scale.high:g} "
        f"and {own.rows.values.mean(dtype=float):.2f}; the estimate assumes the same.",
    ]
    return {"density_times_ratings": density_times_ratings(own), "ask_partner": questions}
