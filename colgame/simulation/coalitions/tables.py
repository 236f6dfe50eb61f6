"""Every coalition of a table's parties, with MOCHA or Kapuccino as the learner."""

import time
from collections.abc import Callable, Mapping

import numpy as np

from colgame.common import progress
from colgame.common.arrays import Floats
from colgame.common.findings import stored_findings
from colgame.common.streams import stream
from colgame.common.version import VERSION
from colgame.curves.coalitions import CoalitionErrors, check_size, needed_profiles
from colgame.curves.sampling import coalition_scores
from colgame.evaluation.runner import Runner
from colgame.federated.multitask.curves import (
    alone_findings,
    errors_alone,
    guarantee_of,
    profile_works,
    stacked,
)
from colgame.federated.multitask.methods import MultitaskStudy
from colgame.simulation.coalitions.cost import announce_models, announce_time

# Whether each uses the kernel; with None, cross-validation decides for each coalition.
TABLE_LEARNERS = {"mocha": False, "kapuccino": True, "multitask": None}
_TIMED_FITS = 4


def measure_table_coalitions(
    study: MultitaskStudy, learner: str, level: float, levels: tuple[float, ...]
) -> CoalitionErrors:
    parties, landmarks, kernel = study.parties, study.landmarks, TABLE_LEARNERS[learner]
    count = len(parties.names)
    check_size(count, len(levels), study.repeats)
    profiles = np.array(needed_profiles(count, level, levels))
    announce_models(count, len(profiles), study.repeats)
    works = profile_works(study.repeats, profiles, kernel)
    with study.runner() as runner:
        alone = errors_alone(study, runner, kernel)
        if study.workers.scheduler is None:  # a cluster's size is not known here
            announce_time(_seconds_on_one_core(runner, works) / study.workers.jobs)
        together = stacked(runner.each("Training", works), study.repeats)
    return CoalitionErrors(
        parties=parties.names,
        mechanism="suppression",
        protocol="joint",
        metric=parties.metric.name,
        level=level,
        levels=levels,
        guarantees=(guarantee_of(landmarks),) * (1 + len(levels)),
        profiles=profiles,
        **coalition_scores(alone, together, folds=True),
        provenance={
            "version": VERSION,
            "seed": study.seed,
            "learner": {"name": learner, "landmarks": landmarks, "train_rows": parties.train_rows},
            "sizes": [len(rows) for rows in parties.rows.values()],
            **stored_findings([*parties.findings, *alone_findings(alone[:, 0])]),
        },
    )


def _seconds_on_one_core(
    runner: Runner, works: Mapping[str, Callable[[MultitaskStudy], Floats]]
) -> float:
    """The time that the remaining fits will take, judged by running a few of them now."""
    missing = [
        key for key in stream(0, "order").permutation([*works]).tolist() if key not in runner
    ]
    if len(missing) <= _TIMED_FITS:
        return 0.0
    start = time.perf_counter()
    with progress.stage("Timing a few coalitions", _TIMED_FITS) as advance:
        for key in missing[:_TIMED_FITS]:
            runner.each("Training", {key: works[key]})
            advance(1)
    return (time.perf_counter() - start) * (len(missing) / _TIMED_FITS - 1)
