"""Every coalition of a table's parties, with MOCHA or Kapuccino as the learner."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from colgame.common import progress
from colgame.common.arrays import Floats
from colgame.common.streams import stream
from colgame.common.version import VERSION
from colgame.curves.coalitions import LEAVE, CoalitionErrors, check_size, needed_profiles
from colgame.measurement.coalitions.cost import announce_models, announce_time
from colgame.measurement.multitask.curves import alone_notes, check_alone, guarantee_of
from colgame.measurement.multitask.methods import coalition_errors
from colgame.measurement.multitask.parties import Parties

# Whether each uses the kernel; with None, cross-validation decides for each coalition.
TABLE_LEARNERS = {"mocha": False, "kapuccino": True, "multitask": None}
_TIMED_FITS = 4


def measure_table_coalitions(
    parties: Parties,
    level: float,
    levels: tuple[float, ...],
    *,
    learner: str,
    landmarks: int,
    repeats: int,
    seed: int,
) -> CoalitionErrors:
    names = np.array(parties.names)
    check_size(len(names), len(levels), repeats)
    profiles = np.array(needed_profiles(len(names), level, levels))
    announce_models(len(names), len(profiles), repeats)
    errors = partial(
        coalition_errors, parties, seed=seed, landmarks=landmarks, kernel=TABLE_LEARNERS[learner]
    )

    def fit(repeat: int, profile: Floats) -> Floats:
        stays, found = profile != LEAVE, np.full(len(names), np.nan)
        found[stays] = errors(names[stays].tolist(), levels=profile[stays].tolist(), repeat=repeat)
        return found

    singles = np.where(np.eye(len(names)), 0.0, LEAVE)
    with progress.stage("Training alone", repeats) as advance:
        alone = np.empty((repeats, len(names)))
        for repeat in range(repeats):
            alone[repeat] = np.diag([fit(repeat, single) for single in singles])
            advance(1)
    check_alone(parties, alone)
    return CoalitionErrors(
        parties=parties.names,
        mechanism="suppression",
        protocol="joint",
        metric=parties.metric,
        level=level,
        levels=levels,
        guarantees=(guarantee_of(landmarks),) * (1 + len(levels)),
        profiles=profiles,
        alone=alone,
        together=_together(fit, profiles, repeats),
        provenance={
            "version": VERSION,
            "seed": seed,
            "learner": {"name": learner, "landmarks": landmarks, "train_rows": parties.train_rows},
            "sizes": [len(rows) for rows in parties.rows.values()],
            "notes": [*parties.notes, *alone_notes(alone)],
        },
    )


def _together(fit: Callable[[int, Floats], Floats], profiles: Floats, repeats: int) -> Floats:
    """In random order, so that the first few fits say how long the rest will take."""
    together = np.empty((repeats, *profiles.shape))
    work = stream(0, "order").permutation(list(np.ndindex(together.shape[:2]))).tolist()
    start = time.perf_counter()
    with progress.stage("Training", len(work)) as advance:
        for done, (repeat, row) in enumerate(work, 1):
            together[repeat, row] = fit(repeat, profiles[row])
            advance(1)
            if done == _TIMED_FITS:
                announce_time((time.perf_counter() - start) * (len(work) / done - 1))
    return together
