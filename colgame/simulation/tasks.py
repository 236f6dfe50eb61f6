"""The simulation's units of work: tuning one party, and training and scoring some lineups."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from colgame.data.parties import Scenario
from colgame.data.trial import HeldOut, Trial
from colgame.evaluation.executors import Task
from colgame.evaluation.metrics import Metric
from colgame.evaluation.user_groups import with_variants
from colgame.privacy.mechanism import Mechanism
from colgame.recsys.learner import Learner, Model
from colgame.recsys.trainer import Trainer, Tuned
from colgame.simulation.lineups import Lineup, senders, served
from colgame.simulation.serving import Mechanisms, Tunings, diverged, serve, tune

# What is kept of a model on one party's test rows. Empty for a model that has diverged.
Scoring = Callable[[Metric, Model, HeldOut], list[float]]


class Trials:
    """What all tasks of a simulation share. It reaches each worker once."""

    def __init__(self, scenario: Scenario, learner: Learner, metric: Metric, seed: int) -> None:
        self._scenario, self._learner, self._metric, self._seed = scenario, learner, metric, seed
        self._locks: dict[int, threading.Lock] = {}
        self._in_use: WeakValueDictionary[int, Trial] = WeakValueDictionary()
        self._latest: Trial | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Trials, (self._scenario, self._learner, self._metric, self._seed)

    def of(self, repeat: int) -> tuple[Trainer, Trial]:
        """One repeat's trainer and trial. Only the latest trial and those in use stay in memory."""
        with self._locks.setdefault(repeat, threading.Lock()):
            trial = self._in_use.get(repeat)
            if trial is None:
                self._latest = None
                trial = self._scenario.trial(self._seed, repeat)
                if self._learner.knows_dates and trial.setup.catalogue.calendar:
                    trial = trial.without_validation_rows()
                self._latest = self._in_use[repeat] = trial
        return Trainer(self._learner, self._metric, trial.setup), trial


def tuning_key(repeat: int, party: int | None) -> str:
    return f"tuned {repeat} {party}"


def tuning_task(repeat: int, party: int | None) -> Task:
    return Task((tuning_key(repeat, party),), partial(_tune, repeat, party))


def mechanism_key(mechanism: Mechanism) -> str:
    """Its name in checkpoints, marked if it is the user's own and so may bear a built-in name."""
    return mechanism.key + " (own)" * (not mechanism.checkpointed)


def lineup_key(repeat: int, mechanisms: Mechanisms, lineup: Lineup, scoring: Scoring) -> str:
    levels = [level if level is None else float(level) for level in lineup]
    names = list(map(mechanism_key, _acting(mechanisms, lineup)))
    return f"{scoring.__name__} {repeat} {names} {levels}"


def lineups_task(
    repeat: int,
    mechanisms: Mechanisms,
    lineups: tuple[Lineup, ...],
    tunings: Tunings,
    scoring: Scoring,
) -> Task:
    """Gives, for each lineup, each party's scores; None for a party that does not serve it."""
    return Task(
        tuple(lineup_key(repeat, mechanisms, lineup, scoring) for lineup in lineups),
        partial(score_lineups, repeat, mechanisms, lineups, tunings, scoring),
        lasting=all(one.checkpointed for lineup in lineups for one in _acting(mechanisms, lineup)),
    )


def overall(metric: Metric, model: Model, test: HeldOut) -> list[float]:
    """The usual scoring: the metric's figure on all test rows, then its variants."""
    scores = metric.scores(model, test)
    return [] if scores is None else with_variants(scores, metric.summary).tolist()


def score_lineups(
    repeat: int,
    mechanisms: Mechanisms,
    lineups: tuple[Lineup, ...],
    tunings: Tunings,
    scoring: Scoring,
    trials: Trials,
) -> list[list[list[float] | None]]:
    trainer, trial = trials.of(repeat)
    models = serve(trainer, trial.without_test_rows(), tunings, mechanisms, lineups)
    results, known = [], dict[tuple[int, int], list[float]]()
    for lineup, model in zip(lineups, models, strict=True):
        for n in served(lineup):
            if (id(model), n) not in known:  # who turns a release down serves the model alone
                known[id(model), n] = scoring(trainer.metric, model, trial.test_of(n))
        scores = {n: known[id(model), n] for n in served(lineup)}
        if not all(scores.values()):
            raise diverged(trainer.learner, lineup)
        results.append([scores.get(party) for party in range(len(lineup))])
    return results


def _tune(repeat: int, party: int | None, trials: Trials) -> list[Tuned]:
    trainer, trial = trials.of(repeat)
    return [tune(trainer, trial.without_test_rows(), party)]


def _acting(mechanisms: Mechanisms, lineup: Lineup) -> Mechanisms:
    return tuple(mechanisms[party] for party, level in senders(lineup).items() if level)
