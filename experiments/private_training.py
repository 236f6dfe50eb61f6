"""What dp-sgd and dp-als gain on MovieLens, with controls that must gain nothing.

    python -m experiments.private_training

It fills the tables of docs/evidence/privacy.md, in about five minutes on one core.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace

from colgame.common.arrays import Floats
from colgame.common.intervals import mean_interval
from colgame.curves.guarantee import level_of
from colgame.data.parties import form_parties
from colgame.data.read_ratings import read_ratings
from colgame.data.scale import Scale
from colgame.privacy.accounting import best_guess
from colgame.privacy.accounting_sampled import best_sampled_guess
from colgame.privacy.dp_sgd import SAMPLING
from colgame.privacy.mechanism import TrainingMechanism
from colgame.privacy.mechanisms import MECHANISMS
from colgame.recsys.private.protocols import TRAININGS
from colgame.simulation.designs import ALONE
from colgame.simulation.lineups import ABSENT, OWN, Lineup
from colgame.simulation.simulator import Request, Simulator, read_procedure
from experiments.shared import RATING_SETS, data_file, markdown_table, publish

PAGE = "evidence/privacy.md"
DATA_SETS = ("ML-100K", "ML-1M")
EPSILONS = {"dp-sgd": (100, 30, 10, 5, 3, 1, 0.05), "dp-als": (1000, 100, 30, 10, 3, 0.05)}
NEARLY_NONE = level_of(1e6)


def scrambled(mechanism: TrainingMechanism) -> TrainingMechanism:
    """The mechanism with the released rows dealt to the wrong items: confident, and pure noise."""

    def train(contributions, setup, factors):
        table = TRAININGS[mechanism.name](contributions, setup, factors)
        return replace(table, items=setup.stream("scramble").permutation(table.items))

    control = copy(mechanism)
    control.name = f"scrambled {mechanism.name}"
    TRAININGS[control.name] = train
    return control


def gain(simulator: Simulator, mechanism: TrainingMechanism | None, *cells: Lineup) -> str:
    """The mean over both parties, each in its cell, in percent with its 95% interval."""
    alone, together = map(
        _diagonal, simulator.figures([ALONE, Request(cells, (mechanism,) * 2 if mechanism else ())])
    )
    estimate = mean_interval(100 * (1 - together / alone).mean(axis=1))
    return f"{estimate.mean:+.2f} ± {estimate.high - estimate.mean:.2f}"


def _diagonal(errors: Floats) -> Floats:
    return errors[:, [0, 1], [0, 1]]


def both_protocols(
    simulator: Simulator, mechanism: TrainingMechanism | None, level: float
) -> list[str]:
    return [
        gain(simulator, mechanism, (level, level), (level, level)),
        gain(simulator, mechanism, (OWN, level), (level, OWN)),
    ]


def results(simulator: Simulator) -> Iterator[tuple[str, list[str]]]:
    yield "no protection", both_protocols(simulator, None, 0.0)
    for name, epsilons in EPSILONS.items():
        mechanism = MECHANISMS[name]
        for epsilon in epsilons:
            cells = both_protocols(simulator, mechanism, level_of(epsilon))
            yield f"`{name}`, epsilon {epsilon:g}", cells
        controls = [
            gain(simulator, mechanism, (NEARLY_NONE, ABSENT), (ABSENT, NEARLY_NONE)),
            gain(simulator, scrambled(mechanism), (OWN, NEARLY_NONE), (NEARLY_NONE, OWN)),
        ]
        yield f"`{name}`, control", controls


def gains_table() -> str:
    rows: dict[str, list[str]] = {}
    for name in DATA_SETS:
        parties = form_parties([read_ratings(data_file(RATING_SETS[name]))])
        with Simulator(parties, read_procedure(jobs=1)) as simulator:
            for label, cells in results(simulator):
                rows.setdefault(label, [label]).extend(cells)
    columns = [f"{name} {protocol}" for name in DATA_SETS for protocol in ("joint", "exchange")]
    return markdown_table(["", *columns], rows.values())


def meaning_table() -> str:
    stars = Scale(1, 5, 5)
    dp_sgd, dp_als = MECHANISMS["dp-sgd"], MECHANISMS["dp-als"]
    rows = []
    for epsilon in (0.05, 1, 3, 5, 10, 30):
        replaced = MECHANISMS["randomized-response"].distortion(level_of(epsilon), stars).replaced
        rows.append(
            [
                f"{epsilon:g}",
                f"{stars.width / epsilon:.2g}",
                f"{replaced * (1 - 1 / stars.steps):.2%}",
                f"{best_sampled_guess(dp_sgd.multiplier(epsilon), SAMPLING):.1%}",
                f"{best_guess(dp_als.multiplier(epsilon)):.1%}",
            ]
        )
    header = [
        "epsilon",
        "`bounded-dp`: mean noise in stars, before clipping",
        "`randomized-response`: ratings changed",
        "`dp-sgd`: best guess of a rating's presence",
        "`dp-als`: best guess of a user's presence",
    ]
    return markdown_table(header, rows)


if __name__ == "__main__":
    publish(PAGE, "meaning", meaning_table())
    publish(PAGE, "private-training", gains_table())
