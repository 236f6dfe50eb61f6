"""Plans on planted curves, so that every kind of answer can be had without training."""

from dataclasses import replace

import numpy as np

from colgame.common.findings import Finding
from colgame.common.intervals import Estimate
from colgame.curves.guarantee import Guarantee, epsilon_of
from colgame.curves.risk import Risk
from colgame.game.solve import solve
from colgame.planning.result import Arrangement, Confirmation, Plan, decided
from experiments.planted import bowl, curves_of, noisy

LEVELS = (np.array([0, 1 / 6, 0.25, 0.5]),) * 2  # epsilon: none, 5, 3 and 1
AWKWARD_NAMES = ("=<img src=x id=evil>", "</script>[red]$a_$\x1b")


def planted(protocol="joint", *, mechanism="bounded-dp", top=0.015, spread=0.0003, **fields):
    """Under exchange a party's own level costs it nothing, so it is tempted to free-ride."""
    own, partner = (0.04, 0.01) if protocol == "joint" else (0, 0.02)
    gains = noisy(
        bowl(LEVELS, top=top, own=own, partner=partner), np.random.default_rng(1), spread=spread
    )
    if protocol == "exchange":
        gains[:, 0], gains[:, 1] = gains[:, 0, :1], gains[:, 1, :, :1]
    promises = tuple(_promise(mechanism, level) for level in LEVELS[0])
    about = {"mechanisms": (mechanism,) * 2, "protocol": protocol, "guarantees": (promises,) * 2}
    return curves_of(gains, LEVELS, **{**about, **fields})


def one_sided():
    curves = planted()
    no_task = np.array([1, np.nan])
    return replace(
        curves, alone=curves.alone * no_task, together=curves.together * no_task[:, None, None]
    )


PLANTED = (Finding("planted", "Planted curves."),)


def plan_of(all_curves, *, fresh=0.012, margin=0.001, findings=PLANTED, **options):
    """A plan whose best deal gains ``fresh`` on fresh repeats."""
    arrangements = tuple(
        Arrangement(
            curves_file=f"curves-{number}.json",
            curves=curves,
            solution=solve(curves, **options),
            partner_size=curves.provenance.get("partner", {}).get("size"),
            pessimistic=curves.provenance.get("partner", {}).get("pessimistic", False),
        )
        for number, curves in enumerate(all_curves)
    )
    about = "This is a planted example.", findings, "colgame plan planted.csv"
    plan = decided(Plan(arrangements, options, *about))
    if plan.recommended is None:
        return plan
    confirmation = Confirmation(
        **vars(plan.proposal),
        repeats=5,
        gains=(Estimate(fresh, fresh - margin, fresh + margin),) * 2,
        segments={"rare items": (Estimate(0.0321, 0.03, 0.0342),) * 2},
        ndcg_alone=(Estimate(0.8, 0.79, 0.81),) * 2,
        ndcg_change=(Estimate(0.004, 0.003, 0.005),) * 2,
    )
    return decided(replace(plan, confirmation=confirmation))


def lopsided(small, large):
    """On events at epsilon 10, as three repeats that differ by half a point."""
    gains = np.array([small, large]) + np.array([[-0.005], [0], [0.005]])
    promises = Guarantee(shares="every event"), Guarantee(10, 1e-6, "user", "noisy counts")
    return curves_of(
        -gains[..., None, None] * np.ones((2, 2)),
        ([0, 1 / 11],) * 2,
        parties=("party 1", "party 2"),
        protocol="exchange",
        metric="ndcg@10",
        better="higher",
        guarantees=(promises,) * 2,
        provenance={"feedback": "events"},
    )


def usual_plan(*, parties=("a", "b"), **options):
    designs = (("joint", "bounded-dp"), ("exchange", "bounded-dp"), ("joint", "suppression"))
    tops = 0.016, 0.015, 0.03  # the one that is not eligible gains most
    return plan_of(
        [
            planted(protocol, mechanism=mechanism, top=top, parties=parties)
            for (protocol, mechanism), top in zip(designs, tops, strict=True)
        ],
        **options,
    )


def unseen_plan(**options):
    cases = (0.5, False, 0.008), (1, False, 0.015), (2, False, 0.025), (1, True, -0.01)
    return plan_of(
        [
            planted(
                top=top,
                estimator_error=np.full((2, 4, 4), 0.001),
                provenance={
                    "partner": {"size": size, "pessimistic": pessimistic},
                    "ask_partner": ["How many ratings it has."],
                },
            )
            for size, pessimistic, top in cases
        ],
        **options,
    )


def attacked(curves):
    """With attacks' figures, and bounds on the guessing of values."""
    figures = {"linkage": [0.91] * 4, "values": [1, 0.95, 0.7, 0.2], "membership": [1] * 4}
    bounds = {"values": [1, 0.98, 0.87, 0.4]}
    measured, most = (
        {attack: (np.array(own, float),) * 2 for attack, own in table.items()}
        for table in (figures, bounds)
    )
    return replace(curves, risk=Risk(measured, most))


def _promise(mechanism, level):
    if level == 0:
        return Guarantee(shares="every rating", leaks="everything")
    if mechanism == "suppression":
        return Guarantee(shares="some ratings", leaks="those ratings")
    return Guarantee(epsilon_of(level), 0, "value", "noisy ratings", "which items were rated")
