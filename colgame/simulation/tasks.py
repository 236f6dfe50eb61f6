"""The units of work. Each gives the same JSON values whichever worker runs it, and whenever."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from colgame.common.stored import plain
from colgame.data.parties import Scenario
from colgame.data.trial import Trial
from colgame.privacy.mechanism import Mechanism
from colgame.recsys.learner import Learner, Model
from colgame.simulation.cells import Cell, served
from colgame.simulation.serving import models
from colgame.simulation.workshop import Tuned, Workshop, diverged, predict, tune

Score = Callable[[Model, Trial, int], list[float]]


class Bench:
    """What all tasks of a run share. It reaches each worker once."""

    def __init__(self, scenario: Scenario, learner: Learner, seed: int) -> None:
        self.scenario, self.learner, self.seed = scenario, learner, seed
        self._locks: dict[int, threading.Lock] = {}
        self._in_use: WeakValueDictionary[int, Trial] = WeakValueDictionary()
        self._latest: Trial | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Bench, (self.scenario, self.learner, self.seed)

    def trial(self, repeat: int) -> Trial:
        """Tasks come repeat by repeat, so only the latest trial and those in use are kept."""
        with self._locks.setdefault(repeat, threading.Lock()):
            trial = self._in_use.get(repeat)
            if trial is None:
                self._latest = None
                trial = self._in_use[repeat] = self.scenario.trial(self.seed, repeat)
                self._latest = trial
            return trial


@dataclass(frozen=True)
class TuneTask:
    repeat: int
    party: int | None

    def keys(self) -> list[str]:
        return [f"tuned {self.repeat} {self.party}"]

    def run(self, bench: Bench) -> list[Any]:
        trial = bench.trial(self.repeat)
        workshop = Workshop(trial.training, trial.validation, bench.learner, {})
        return [plain(tune(workshop, self.party))]


@dataclass(frozen=True)
class CellTask:
    """Gives, for each cell, each party's scores; None for a party that does not serve it."""

    repeat: int
    mechanism: Mechanism | None
    cells: tuple[Cell, ...]
    tuned: dict[int | None, Tuned]
    score: Score

    def keys(self) -> list[str]:
        return [cell_key(self.repeat, self.mechanism, cell, self.score) for cell in self.cells]

    def run(self, bench: Bench) -> list[Any]:
        trial = bench.trial(self.repeat)
        workshop = Workshop(trial.training, trial.validation, bench.learner, self.tuned)
        trained = models(workshop, self.mechanism, self.cells)
        results = []
        for cell, model in zip(self.cells, trained, strict=True):
            scores = {party: self.score(model, trial, party) for party in served(cell)}
            if not all(scores.values()):
                raise diverged(bench.learner, cell)
            results.append([plain(scores.get(party)) for party in range(len(cell))])
        return results


def cell_key(repeat: int, mechanism: Mechanism | None, cell: Cell, score: Score) -> str:
    levels = [level if level is None else float(level) for level in cell]
    # The user's own mechanism may bear the name of a built-in one.
    name = "" if mechanism is None else mechanism.name + " (own)" * (not mechanism.checkpointed)
    return f"{score.__name__} {repeat} {name} {levels}"


def rmse(model: Model, trial: Trial, party: int) -> list[float]:
    """The usual score: the error on the party's test rows. Empty for a diverged model."""
    rows = trial.test[party]
    predictions = predict(model, rows, trial.training.scale)
    return [] if predictions is None else [rows.rmse(predictions)]
