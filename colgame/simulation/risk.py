"""Attacking each party's releases of the first repeat, which are those that were trained on."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from colgame.common.arrays import Floats
from colgame.curves.result import Curves
from colgame.curves.risk import Risk
from colgame.data.parties import Parties
from colgame.evaluation.executors import Task
from colgame.privacy.attacks.attack import Attack
from colgame.privacy.attacks.table import ATTACKS
from colgame.privacy.mechanism import Mechanism, TrainingMechanism
from colgame.simulation.designs import Design
from colgame.simulation.serving import Senders
from colgame.simulation.simulator import Procedure, Simulator
from colgame.simulation.tasks import Trials, mechanism_key

# A party, its mechanism and its levels.
Sender = tuple[int, Mechanism, Sequence[float]]
_MEASURED, _BOUND, _BASELINE = range(3)


def with_risk(
    simulator: Simulator,
    designs: Sequence[Design],
    curves: Sequence[Curves],
    holders: tuple[int, int] = (0, 1),
) -> list[Curves]:
    """Each design's curves with their risk. ``holders`` are the parties whose rows are attacked."""
    groups = [list(zip(holders, one.mechanisms, one.levels, strict=True)) for one in designs]
    risks = measure_risks(simulator, groups)
    return [replace(one, risk=risk) for one, risk in zip(curves, risks, strict=True)]


def with_own_risk(
    own: Parties, procedure: Procedure, designs: Sequence[Design], rows: Sequence[Sequence[Curves]]
) -> list[list[Curves]]:
    """For unseen partners, who are taken to run the risk that all of ``own`` does."""
    with Simulator(replace(own, names=own.names[:1], shares=(1.0,)), procedure) as simulator:
        return [with_risk(simulator, designs, row, holders=(0, 0)) for row in rows]


def measure_risks(simulator: Simulator, groups: Sequence[Sequence[Sender]]) -> list[Risk]:
    """One ``Risk`` for each group of senders."""
    wanted: dict[tuple[int, Mechanism], dict[str, float]] = {}
    for party, mechanism, levels in (sender for group in groups for sender in group):
        keyed = {_key(party, mechanism, level): level for level in levels}
        wanted.setdefault((party, mechanism), {}).update(keyed)
    tasks = [
        Task(
            tuple(keyed),
            partial(_attacked, party, mechanism, tuple(keyed.values())),
            lasting=mechanism.checkpointed,
        )
        for (party, mechanism), keyed in wanted.items()
    ]
    found = simulator.values("Attacking", tasks)
    return [
        _risk(
            [[found[_key(party, how, level)] for level in levels] for party, how, levels in group],
            [levels for _, _, levels in group],
        )
        for group in groups
    ]


def _key(party: int, mechanism: Mechanism, level: float) -> str:
    return f"attacked {party} {mechanism_key(mechanism)} {float(level)}"


def _attacked(
    party: int, mechanism: Mechanism, levels: Sequence[float], trials: Trials
) -> list[dict[str, tuple[float, float, float]]]:
    """For each level and attack: what it achieved, its bound and its baseline."""
    trainer, trial = trials.of(0)
    setup = trial.setup
    catalogue = replace(setup.catalogue, scale=setup.catalogue.scale.sent_by(party))
    attacks = [
        kind(trial.training[party], catalogue, setup.stream("attack", name, party))
        for name, kind in ATTACKS.items()
        if catalogue.feedback in kind.feedbacks
    ]
    senders = Senders(trainer, trial, (mechanism,) * setup.party_count)

    def figures(level: float) -> dict[str, tuple[float, float, float]]:
        bounds = [attack.bound(mechanism, level) if level else 1.0 for attack in attacks]
        if level and isinstance(mechanism, TrainingMechanism):
            achieved = list(map(_unattacked, attacks, bounds))
        else:
            release = senders.release(party, level)
            achieved = [attack.advantage(release) for attack in attacks]
        return {
            attack.name: (figure, math.nan if math.isnan(figure) else bound, attack.baseline)
            for attack, figure, bound in zip(attacks, achieved, bounds, strict=True)
        }

    return list(map(figures, levels))


def _unattacked(attack: Attack, bound: float) -> float:
    """The figure for a private training, which is not attacked: the bound, where one applies."""
    return math.nan if attack.needs_records else bound


def _risk(
    found: Sequence[Sequence[dict[str, list[float | None]]]], levels: Sequence[Sequence[float]]
) -> Risk:
    tables = {
        attack: [np.array([one[attack] for one in own], float).T for own in found]
        for attack in found[0][0]
    }
    return Risk(
        measured={
            attack: tuple(map(_falling, (own[_MEASURED] for own in table), levels))
            for attack, table in tables.items()
        },
        bounds={attack: tuple(own[_BOUND] for own in table) for attack, table in tables.items()},
        baselines={
            attack: np.array([own[_BASELINE, 0] for own in table])
            for attack, table in tables.items()
        },
    )


def _falling(figures: Floats, levels: Sequence[float]) -> Floats:
    """At each level, the best attack there or at a higher level: an attacker can add noise."""
    is_higher = np.less_equal.outer(levels, levels)
    best = np.fmax.reduce(np.where(is_higher, figures, np.nan), axis=1)
    return np.where(np.isnan(figures), np.nan, best)
