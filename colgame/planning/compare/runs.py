"""Matrix factorization and the networks, trained on the very same rows. This loads torch."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from colgame.data.parties import Parties
from colgame.data.trial import Rows, Trial
from colgame.evaluation.metrics import RMSE
from colgame.evaluation.runner import Runner
from colgame.federated.vertical.methods import Role
from colgame.federated.vertical.ratings import ratings_trial
from colgame.federated.vertical.results import Runs, control_name
from colgame.federated.vertical.runs import (
    TrialStore,
    network_runner,
    restored_run,
    run_with_control,
)
from colgame.federated.vertical.trial import MethodRun, VerticalTrial, error_on, group_scores
from colgame.planning.compare.result import ALONE, PROTECTED, TOGETHER
from colgame.privacy.mechanism import Mechanism, ValueMechanism
from colgame.privacy.noise import SeededNoise
from colgame.recsys.bayes.learner import Bayes
from colgame.recsys.learner import Learner, Model, OwnRows, Predictor, Recipe
from colgame.recsys.model import Factorization
from colgame.recsys.trainer import Trainer
from colgame.simulation.lineups import Lineup, alone_lineup, receiver_of
from colgame.simulation.serving import serve, tune
from colgame.simulation.simulator import Procedure

_BYTES_A_RATING = 12  # user, item and value
_FROM_SCRATCH = "local", "optinter", "splitnn", control_name("splitnn")


@dataclass(frozen=True)
class Factorized:
    """One repeat's runs by name, and the vertical trial that is built on them.

    Attributes:
        partner_seconds: What the partner's user factors cost, which every method needs.
        start_seconds: What the head start costs.
    """

    runs: dict[str, MethodRun]
    trial: VerticalTrial
    partner_seconds: float
    start_seconds: float


def factorize(
    source: Trial, learner: Learner, mechanism: Mechanism, protected: Lineup | None
) -> Factorized:
    """Alone, pooled, and in the cell ``protected`` where the parties agree on one."""

    def strongest(rows: Rows, party: int = 0) -> Factorization:
        return Bayes().fit(Recipe(OwnRows(party, rows)), source.setup)

    started = time.thread_time()
    partner = strongest(source.training[1], 1)
    partner_seconds = time.thread_time() - started
    trial = ratings_trial(source, partner, strongest)
    start_seconds = time.thread_time() - started - partner_seconds

    def run(role: Role, model: Model, seconds: float, sent: float) -> MethodRun:
        assert isinstance(model, Predictor)
        validation, test = (
            np.clip(model.predict(rows.users, rows.items), *trial.scale)
            for rows in (source.validation[0], source.test[0])
        )
        error = error_on(trial, trial.problem.validation, validation)
        return MethodRun(
            role, error, *group_scores(trial, test), seconds, sent, partner_online=False
        )

    runs = {ALONE: run("alone", *_fitted(source, learner, None, alone_lineup(0, 2)), 0)}
    for name, cell in {TOGETHER: (0.0, 0.0), PROTECTED: protected}.items():
        if cell is not None:
            sent = _bytes_from_partner(source, mechanism, cell[1])
            runs[name] = run("pooled", *_fitted(source, learner, mechanism, cell), sent)
    return Factorized(runs, trial, partner_seconds, start_seconds)


def _fitted(
    source: Trial, learner: Learner, mechanism: Mechanism | None, cell: Lineup
) -> tuple[Model, float]:
    """The model that is served in ``cell``, and its CPU seconds with tuning."""
    started, party = time.thread_time(), receiver_of(cell)
    trainer, known = Trainer(learner, RMSE, source.setup), source.without_test_rows()
    mechanisms = (mechanism, mechanism) if mechanism else ()
    [model] = serve(trainer, known, {party: tune(trainer, known, party)}, mechanisms, [cell])
    return model, time.thread_time() - started


def _bytes_from_partner(source: Trial, mechanism: Mechanism, level: float | None) -> float:
    """NaN where it sends something other than ratings, which is not counted."""
    rows, setup = source.training[1], source.setup
    if level:
        if not isinstance(mechanism, ValueMechanism):
            return math.nan
        noise = SeededNoise(setup.stream("noise", 1))
        rows = mechanism.release(rows, setup.catalogue, level, noise).payload.rows
    return float(_BYTES_A_RATING * len(rows))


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
            source = self.parties.trial(self.procedure.seed, repeat)
            learner = self.procedure.learner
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
