"""How often the solver's 95% intervals cover the truth: python -m experiments.interval_coverage

Gains and utilities are judged at the levels that each noisy solution itself recommends, so their
coverage includes the cost of choosing those levels on the same noise.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field

import click
import numpy as np

from colgame.common.streams import stream
from colgame.curves.gains import gains_of
from colgame.game.outcomes import outcome_at
from colgame.game.payoffs import game_of
from colgame.game.solve import solve
from experiments.planted import bowl, curves_of, noisy
from experiments.shared import markdown_table, publish

LEVELS = (np.linspace(0, 0.8, 5),) * 2
FIXED_CELL = (2, 2)
MEASURES = ("gain", "utility", "fixed levels' price", "game's price", "regret bound")


def skewed(random, shape):
    """Mean 0, variance 1 and skewness 1."""
    return (random.gamma(4, size=shape) - 4) / 2


@dataclass(frozen=True)
class Scenario:
    gains: np.ndarray
    terms: dict = field(default_factory=dict)
    noise: dict = field(default_factory=dict)
    estimator_error: float = 0.0


SCENARIOS = {
    "ordinary gain": Scenario(bowl(LEVELS), {"privacy_weight": 0.8}),
    "near break-even": Scenario(
        bowl(LEVELS, top=0.006, own=0.008, partner=0.004), {"privacy_weight": 0.45}
    ),
    "free riding": Scenario(bowl(LEVELS, own=0, partner=0.018), {"privacy_weight": 0.5}),
    "rivalry and fixed cost": Scenario(
        bowl(LEVELS), {"privacy_weight": 0.5, "rivalry": 20, "fixed_cost": 0.2}
    ),
    "skewed noise": Scenario(bowl(LEVELS), {"privacy_weight": 0.8}, {"draw": skewed}),
    "biased estimator": Scenario(bowl(LEVELS), {"privacy_weight": 0.8}, estimator_error=0.002),
}


def trials(name: str, count: int) -> dict[str, list[bool]]:
    """For each measure, whether it held in each trial in which it was reported."""
    scenario, held = SCENARIOS[name], defaultdict(list)
    truth = solve(curves_of(scenario.gains, LEVELS), **scenario.terms)
    error = np.full(scenario.gains.shape, scenario.estimator_error)
    for trial in range(count):
        random = stream(0, "coverage", name, trial)
        biased = scenario.gains + error * random.standard_normal((2, 1, 1))
        curves = curves_of(noisy(biased, random, **scenario.noise), LEVELS, estimator_error=error)
        for measure, result in _checks(solve(curves, seed=trial, **scenario.terms), truth):
            held[measure].append(result)
    return held


def _checks(found, truth):
    def at(solution, cell):
        return outcome_at(
            solution.curves, game_of(gains_of(solution.curves), solution.terms), None, cell
        )

    def covers(estimate, value):
        return estimate.low - 1e-12 <= value <= estimate.high + 1e-12

    wrong = found.game_recommendation != truth.game_recommendation
    yield "flagged", found.stability.within_noise
    yield "wrong, unflagged", wrong and not found.stability.within_noise
    if found.price_interval:
        yield "game's price", covers(found.price_interval, truth.price_of_privacy)
        price, true_price = (at(one, FIXED_CELL).price_of_privacy for one in (found, truth))
        yield "fixed levels' price", covers(price, true_price.mean)
    is_deal = found.game_recommendation == "collaborate"
    if chosen := found.deals[0] if is_deal else found.contract:
        true = at(truth, chosen.cell)
        for party in (0, 1):
            yield "gain", covers(chosen.gains[party], true.gains[party].mean)
            yield "utility", covers(chosen.utilities[party], true.utilities[party].mean)
    for deal in found.deals[:1]:
        true = at(truth, deal.cell)
        yield "regret bound", true.regret <= deal.regret_bound + 1e-12
        if deal.price_of_privacy:
            yield "deal's price", covers(deal.price_of_privacy, true.price_of_privacy.mean)


@click.command()
@click.option("--count", default=500, show_default=True, help="Trials for each scenario.")
def main(count: int) -> None:
    columns = (*MEASURES, "flagged", "wrong, unflagged")
    rows = []
    for name in SCENARIOS:
        held = trials(name, count)
        deals = held["deal's price"]
        shares = [f"{np.mean(held[column]):.1%}" for column in columns]
        rows.append([name, *shares, f"{np.mean(deals):.1%} of {len(deals)}"])
    header = ["planted curves", *columns, "first deal's price"]
    sampling = math.sqrt(0.95 * 0.05 / count)
    note = f"{count} trials a row, of 5 repeats each; sampling error about {sampling:.1%}."
    publish("evidence/intervals.md", "coverage", f"{markdown_table(header, rows)}\n\n{note}")


if __name__ == "__main__":
    main()
