"""Measuring cells over repeats: what is not in the checkpoints becomes tasks for the workers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.extras import require_extra
from colgame.common.options import whole_number
from colgame.common.version import VERSION
from colgame.data.parties import Scenario
from colgame.evaluation.executors import Task, core_count
from colgame.evaluation.memory import jobs_that_fit
from colgame.evaluation.runner import Runner, Workers
from colgame.privacy.mechanism import Mechanism
from colgame.recsys.learner import Learner
from colgame.recsys.learners import choose_learner
from colgame.simulation.cells import ABSENT, Cell, receiver_of
from colgame.simulation.tasks import Bench, CellTask, Score, TuneTask, cell_key, rmse
from colgame.simulation.workshop import TrainingMechanism, Tuned

MOST_REPEATS = 200
MOST_JOBS = 1024


@dataclass(frozen=True)
class Run:
    """How to train and where, as opposed to what."""

    learner: Learner
    repeats: int
    seed: int
    jobs: int
    scheduler: str | None
    cache: bool


def read_run(
    *,
    learner: object = "sgd",
    factors: int | None = None,
    epochs: int | None = None,
    tune: bool = True,
    repeats: int = 5,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
) -> Run:
    if scheduler is not None:
        require_extra("cluster", "--scheduler")
    return Run(
        learner=choose_learner(learner, factors=factors, epochs=epochs, tune=tune),
        repeats=whole_number("--repeats", repeats, most=MOST_REPEATS),
        seed=whole_number("--seed", seed, least=0),
        jobs=core_count() if jobs is None else whole_number("--jobs", jobs, most=MOST_JOBS),
        scheduler=scheduler,
        cache=cache,
    )


@dataclass(frozen=True)
class Request:
    """Cells to measure under one mechanism, which may be None where none is protected."""

    mechanism: Mechanism | None
    cells: tuple[Cell, ...]


class Laboratory:
    """One scenario and one run. Use it in a ``with`` block, which ends its workers."""

    def __init__(self, scenario: Scenario, run: Run) -> None:
        self.scenario, self.run = scenario, run
        self._fingerprint = scenario.fingerprint()
        learner = run.learner.identity()
        identity = {"data": self._fingerprint, "learner": learner, "seed": run.seed}
        self._requests: Sequence[Request] = ()
        self._runner = Runner(
            Bench(scenario, run.learner, run.seed),
            Workers(run.jobs, run.scheduler, run.cache),
            identity=identity if learner else None,
            fitting=self._fitting,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._runner.__exit__()

    def errors(self, requests: Sequence[Request], repeats: range | None = None) -> list[Floats]:
        """For each request, test RMSE as [repeat, cell, party]; NaN where a party is not served."""
        repeats = range(self.run.repeats) if repeats is None else repeats
        return [scores[..., 0] for scores in self.scores(requests, repeats, rmse)]

    def scores(self, requests: Sequence[Request], repeats: range, score: Score) -> list[Floats]:
        """For each request, what ``score`` gives as [repeat, cell, party, number]."""
        tuners = dict.fromkeys(receiver_of(cell) for one in requests for cell in one.cells)
        tuning = [TuneTask(repeat, party) for repeat in repeats for party in tuners]
        self._execute("Tuning", [t for t in tuning if t.keys()[0] not in self._runner], requests)
        tasks = [
            task
            for repeat in repeats
            for request in requests
            for task in self._missing(repeat, request, list(tuners), score)
        ]
        self._execute("Training", tasks, requests)
        return [self._gather(request, repeats, score) for request in requests]

    def tuned(self, repeat: int, party: int | None) -> Tuned:
        """The settings that an earlier call found for one party alone, or None for all."""
        stored = self._runner[TuneTask(repeat, party).keys()[0]]
        return Tuned(self.run.learner.restore(stored["settings"]), stored["variance"])

    def provenance(self) -> dict[str, Any]:
        scale, learner = self.scenario.scale, self.run.learner
        return {
            "version": VERSION,
            "seed": self.run.seed,
            "learner": learner.identity() or {"name": learner.name},
            "sizes": dict(zip(("ratings", "users", "items"), self.scenario.size, strict=True)),
            "scale": [scale.low, scale.high],
            "scale_steps": scale.steps,
            "data_hash": self._fingerprint,
        }

    def _missing(
        self, repeat: int, request: Request, tuners: list[int | None], score: Score
    ) -> Iterator[CellTask]:
        mechanism = request.mechanism
        cells = [
            cell
            for cell in dict.fromkeys(request.cells)
            if cell_key(repeat, mechanism, cell, score) not in self._runner
        ]
        tuned = {party: self.tuned(repeat, party) for party in tuners}
        size = 1 if isinstance(mechanism, TrainingMechanism) else self.run.learner.fits_at_once
        for first in range(0, len(cells), size):
            yield CellTask(repeat, mechanism, tuple(cells[first : first + size]), tuned, score)

    def _execute(
        self, title: str, tasks: Sequence[TuneTask | CellTask], requests: Sequence[Request]
    ) -> None:
        self._requests = requests
        self._runner.run(
            title,
            (
                Task(
                    tuple(one.keys()),
                    one.run,
                    isinstance(one, TuneTask)
                    or one.mechanism is None
                    or one.mechanism.checkpointed,
                )
                for one in tasks
            ),
        )

    def _fitting(self, jobs: int) -> int:
        levels = max(len({cell[-1] for cell in one.cells} - {ABSENT}) for one in self._requests)
        return jobs_that_fit(
            jobs,
            ratings=self.scenario.size[0],
            versions=min(levels, self.run.learner.fits_at_once) + 1,
            learner_bytes=self.run.learner.working_bytes(*self.scenario.size),
        )

    def _gather(self, request: Request, repeats: range, score: Score) -> Floats:
        found = [
            [self._runner[cell_key(repeat, request.mechanism, c, score)] for c in request.cells]
            for repeat in repeats
        ]
        blank = [None] * max(len(scores or ()) for scores in found[0][0])
        return np.array([[[one or blank for one in cell] for cell in row] for row in found], float)
