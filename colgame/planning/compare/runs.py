"""Matrix factorization and the networks, trained on the same repeats. This loads torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from colgame.data.parties import Parties
from colgame.evaluation.runner import Runner
from colgame.federated.vertical.results import Runs, control_name
from colgame.federated.vertical.runs import (
    TrialStore,
    network_runner,
    restored_run,
    run_with_control,
)
from colgame.federated.vertical.trial import VerticalTrial
from colgame.planning.compare.pooling import Factorized, factorize
from colgame.privacy.mechanism import Mechanism
from colgame.simulation.lineups import Lineup
from colgame.simulation.simulator import Procedure

_FROM_SCRATCH = "local", "optinter", "splitnn", control_name("splitnn")


@dataclass(frozen=True, eq=False)
class RatingsTrials(TrialStore):
    """The first party's trials, each built on the factorizations of its repeat."""

    parties: Parties
    procedure: Procedure
    mechanism: Mechanism
    protected: Lineup | None
    _factorized: dict[int, Factorized] = field(default_factory=dict, init=False)

    def factorized(self, repeat: int) -> Factorized:
        if repeat not in self._factorized:
            source, learner = (
                self.parties.trial(self.procedure.seed, repeat),
                self.procedure.learner,
            )
            self._factorized[repeat] = factorize(source, learner, self.mechanism, self.protected)
        return self._factorized[repeat]

    def build(self, party: int, repeat: int) -> VerticalTrial:
        return self.factorized(repeat).trial


def run_all(
    parties: Parties,
    procedure: Procedure,
    mechanism: Mechanism,
    protected: Lineup | None,
    names: Sequence[str],
) -> Runs:
    """On fresh repeats: the cell ``protected`` was chosen by its errors on the first ones."""
    repeats = range(procedure.repeats, 2 * procedure.repeats)
    trials = RatingsTrials(repeats, parties, procedure, mechanism, protected)
    workers = procedure.workers
    inputs = [parties.fingerprint(), procedure.seed]
    pooling = {"pooling": inputs, "mechanism": mechanism.name, "cell": protected}
    with Runner(trials, workers, identity=pooling if mechanism.checkpointed else None) as runner:
        works = {str(repeat): partial(_pooled, repeat) for repeat in repeats}
        found = runner.each("Matrix factorization", works)
    pooled, partner_seconds, start_seconds = zip(*found.values(), strict=True)
    with network_runner(trials, workers, *inputs) as runner:
        networks = run_with_control(runner, repeats, names)
    runs = {name: [restored_run(one[name]) for one in pooled] for name in pooled[0]}
    for name, results in networks.items():
        started = name not in _FROM_SCRATCH
        runs[name] = [
            replace(one, seconds=one.seconds + factors * (one.role != "alone") + start * started)
            for one, factors, start in zip(results, partner_seconds, start_seconds, strict=True)
        ]
    return runs


def _pooled(repeat: int, trials: RatingsTrials) -> tuple[Any, float, float]:
    found = trials.factorized(repeat)
    return found.runs, found.partner_seconds, found.start_seconds
