"""Measuring lineups over repeats."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.flags import flag
from colgame.common.options import whole_number
from colgame.common.version import VERSION
from colgame.data.parties import Scenario
from colgame.evaluation.executors import Task
from colgame.evaluation.memory import jobs_that_fit
from colgame.evaluation.metrics import Metric, choose_metric
from colgame.evaluation.runner import Runner, Workers, read_workers
from colgame.privacy.mechanism import TrainingMechanism
from colgame.recsys.learner import Learner
from colgame.recsys.learners import choose_learner
from colgame.recsys.trainer import Tuned
from colgame.simulation.lineups import ABSENT, Lineup, receiver_of, senders
from colgame.simulation.serving import Mechanisms
from colgame.simulation.tasks import (
    Scoring,
    Trials,
    lineup_key,
    lineups_task,
    overall,
    tuning_key,
    tuning_task,
)

MOST_REPEATS = 200


@dataclass(frozen=True)
class Procedure:
    """Learner, metric, repeats, seed and workers."""

    learner: Learner
    metric: Metric
    repeats: int
    seed: int
    workers: Workers


def read_procedure(
    *,
    learner: object = "sgd",
    factors: int | None = None,
    epochs: int | None = None,
    tune: bool = True,
    metric: str = "rmse",
    repeats: int = 5,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    feedback: str = "ratings",
) -> Procedure:
    return Procedure(
        workers=read_workers(jobs=jobs, scheduler=scheduler, cache=cache),
        learner=choose_learner(
            learner, factors=factors, epochs=epochs, tune=tune, feedback=feedback
        ),
        metric=choose_metric(metric),
        repeats=whole_number(flag("repeats"), repeats, most=MOST_REPEATS),
        seed=whole_number(flag("seed"), seed, least=0),
    )


@dataclass(frozen=True)
class Request:
    """Lineups to measure, and the parties' mechanisms in them."""

    lineups: tuple[Lineup, ...]
    mechanisms: Mechanisms = ()

    def lineups_at_once(self, learner: Learner) -> int:
        private = any(isinstance(one, TrainingMechanism) for one in self.mechanisms)
        return 1 if private else learner.fits_at_once


def _portions(requests: Iterable[Request], learner: Learner) -> Iterator[Request]:
    """The lineups of each task. A party alone goes with a task that has to train it anyway."""
    alone: dict[int | None, Lineup] = {}
    shared = []
    for request in requests:
        alone.update((receiver_of(c), c) for c in request.lineups if not senders(c))
        lineups, size = tuple(filter(senders, request.lineups)), request.lineups_at_once(learner)
        shared += [
            replace(request, lineups=lineups[at : at + size]) for at in range(0, len(lineups), size)
        ]
    for portion in shared:
        receivers = dict.fromkeys(map(receiver_of, portion.lineups))
        riding = [alone.pop(party) for party in receivers if party in alone]
        yield replace(portion, lineups=(*riding, *portion.lineups))
    rest, size = tuple(alone.values()), learner.fits_at_once
    yield from (Request(rest[at : at + size]) for at in range(0, len(rest), size))


class Simulator:
    """One scenario under one procedure. Use it in a ``with`` block, which ends its workers."""

    def __init__(self, scenario: Scenario, procedure: Procedure) -> None:
        self.scenario, self.procedure = scenario, procedure
        self._fingerprint, self._most_levels = scenario.fingerprint(), 0
        learner, metric, seed = procedure.learner, procedure.metric, procedure.seed
        identity = {"data": self._fingerprint, "metric": metric.name, "seed": seed}
        self._runner = Runner(
            Trials(scenario, learner, metric, seed),
            procedure.workers,
            identity={**identity, "learner": known} if (known := learner.identity()) else None,
            fitting=self._jobs_that_fit,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._runner.__exit__()

    def figures(self, requests: Sequence[Request], repeats: range | None = None) -> list[Floats]:
        """For each request, the metric as [repeat, lineup, party]; NaN for a party not served."""
        return [figures[:, 0] for figures in self.variants(requests, repeats)]

    def variants(
        self, requests: Sequence[Request], repeats: range | None = None, scoring: Scoring = overall
    ) -> list[Floats]:
        """``figures`` with their variants for intervals, as [repeat, variant, lineup, party]."""
        repeats = range(self.procedure.repeats) if repeats is None else repeats
        return [np.moveaxis(scores, -1, 1) for scores in self.scores(requests, repeats, scoring)]

    def scores(self, requests: Sequence[Request], repeats: range, scoring: Scoring) -> list[Floats]:
        """For each request, what ``scoring`` gives as [repeat, lineup, party, number]."""
        self._most_levels = max(len({c[-1] for c in one.lineups} - {ABSENT}) for one in requests)
        tuners = list(
            dict.fromkeys(receiver_of(lineup) for one in requests for lineup in one.lineups)
        )
        self._runner.run("Tuning", (tuning_task(r, party) for r in repeats for party in tuners))
        tasks = (task for r in repeats for task in self._missing(r, requests, tuners, scoring))
        self._runner.run("Training", tasks)
        return [self._gather(request, repeats, scoring) for request in requests]

    def values(self, title: str, tasks: Sequence[Task]) -> dict[str, Any]:
        """What other work on the same ``Trials`` gives, by key."""
        self._runner.run(title, tasks)
        return {key: self._runner[key] for task in tasks for key in task.keys}

    def tuned(self, repeat: int, party: int | None) -> Tuned:
        """The settings that an earlier call found for one party alone, or None for all."""
        stored = self._runner[tuning_key(repeat, party)]
        variance = math.nan if stored["variance"] is None else stored["variance"]
        return Tuned(self.procedure.learner.restore(stored["settings"]), variance)

    def provenance(self) -> dict[str, Any]:
        scale, learner = self.scenario.scale, self.procedure.learner
        return {
            "version": VERSION,
            "seed": self.procedure.seed,
            "learner": learner.identity() or {"name": learner.name},
            "feedback": self.scenario.feedback,
            "holdout": self.scenario.holdout.kind,
            "sizes": dict(zip(("ratings", "users", "items"), self.scenario.size, strict=True)),
            "scale": [scale.low, scale.high],
            "scale_steps": scale.steps,
            "data_hash": self._fingerprint,
        }

    def _missing(
        self, repeat: int, requests: Sequence[Request], tuners: list[int | None], scoring: Scoring
    ) -> Iterator[Task]:
        tunings = {party: self.tuned(repeat, party) for party in tuners}
        for some in _portions(self._unmeasured(repeat, requests, scoring), self.procedure.learner):
            yield lineups_task(repeat, some.mechanisms, some.lineups, tunings, scoring)

    def _unmeasured(
        self, repeat: int, requests: Sequence[Request], scoring: Scoring
    ) -> Iterator[Request]:
        """A lineup that several requests share, such as an unprotected one, comes once."""
        taken: set[str] = set()
        for request in requests:
            keyed = {lineup_key(repeat, request.mechanisms, c, scoring): c for c in request.lineups}
            lineups = [
                c for key, c in keyed.items() if key not in taken and key not in self._runner
            ]
            taken.update(keyed)
            yield replace(request, lineups=tuple(lineups))

    def _jobs_that_fit(self, jobs: int) -> int:
        learner = self.procedure.learner
        return jobs_that_fit(
            jobs,
            rows=self.scenario.size[0],
            feedback=self.scenario.feedback,
            versions=min(self._most_levels, learner.fits_at_once) + 1,
            learner_bytes=learner.working_bytes(*self.scenario.size),
        )

    def _gather(self, request: Request, repeats: range, scoring: Scoring) -> Floats:
        found = [
            [
                self._runner[lineup_key(repeat, request.mechanisms, c, scoring)]
                for c in request.lineups
            ]
            for repeat in repeats
        ]
        blank = [None] * max(len(scores or ()) for scores in found[0][0])
        return np.array(
            [[[one or blank for one in lineup] for lineup in row] for row in found], float
        )
