"""The simulation's units of work: tuning one party, and training and scoring some cells."""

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
from colgame.simulation.cells import Cell, senders, served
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
        """Tasks come repeat by repeat, so only the latest trial and those in use are kept."""
        with self._locks.setdefault(repeat, threading.Lock()):
            trial = self._in_use.get(repeat)
            if trial is None:
                self._latest = None
                trial = self._in_use[repeat] = self._scenario.trial(self._seed, repeat)
                self._latest = trial
        return Trainer(self._learner, self._metric, trial.setup), trial


def tuning_key(repeat: int, party: int | None) -> str:
    return f"tuned {repeat} {party}"


def tuning_task(repeat: int, party: int | None) -> Task:
    return Task((tuning_key(repeat, party),), partial(_tune, repeat, party))


def mechanism_key(mechanism: Mechanism) -> str:
    """The user's own mechanism may bear the name of a built-in one."""
    return mechanism.key + " (own)" * (not mechanism.checkpointed)


def cell_key(repeat: int, mechanisms: Mechanisms, cell: Cell, scoring: Scoring) -> str:
    levels = [level if level is None else float(level) for level in cell]
    names = list(map(mechanism_key, _acting(mechanisms, cell)))
    return f"{scoring.__name__} {repeat} {names} {levels}"


def cells_task(
    repeat: int, mechanisms: Mechanisms, cells: tuple[Cell, ...], tunings: Tunings, scoring: Scoring
) -> Task:
    """Gives, for each cell, each party's scores; None for a party that does not serve it."""
    return Task(
        tuple(cell_key(repeat, mechanisms, cell, scoring) for cell in cells),
        partial(score_cells, repeat, mechanisms, cells, tunings, scoring),
        lasting=all(one.checkpointed for cell in cells for one in _acting(mechanisms, cell)),
    )


def overall(metric: Metric, model: Model, test: HeldOut) -> list[float]:
    """The usual scoring: the metric's figure on all test rows, then its variants."""
    scores = metric.scores(model, test)
    return [] if scores is None else with_variants(scores, metric.summary).tolist()


def score_cells(
    repeat: int,
    mechanisms: Mechanisms,
    cells: tuple[Cell, ...],
    tunings: Tunings,
    scoring: Scoring,
    trials: Trials,
) -> list[list[list[float] | None]]:
    trainer, trial = trials.of(repeat)
    models = serve(trainer, trial.without_test_rows(), tunings, mechanisms, cells)
    results = []
    for cell, model in zip(cells, models, strict=True):
        scores = {n: scoring(trainer.metric, model, trial.test_of(n)) for n in served(cell)}
        if not all(scores.values()):
            raise diverged(trainer.learner, cell)
        results.append([scores.get(party) for party in range(len(cell))])
    return results


def _tune(repeat: int, party: int | None, trials: Trials) -> list[Tuned]:
    trainer, trial = trials.of(repeat)
    return [tune(trainer, trial.without_test_rows(), party)]


def _acting(mechanisms: Mechanisms, cell: Cell) -> Mechanisms:
    return tuple(mechanisms[party] for party, level in senders(cell).items() if level)
