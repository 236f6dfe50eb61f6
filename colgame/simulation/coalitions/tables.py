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
from colgame.evaluation.checkpoints import Checkpoints, checkpoints_for
from colgame.federated.multitask.curves import alone_notes, check_alone, guarantee_of
from colgame.federated.multitask.methods import coalition_errors
from colgame.federated.multitask.parties import Parties
from colgame.simulation.coalitions.cost import announce_models, announce_time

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
    cache: bool,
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

    done = checkpoints_for(parties, learner, seed, landmarks, cache=cache)
    singles = np.where(np.eye(len(names)), 0.0, LEAVE)
    with progress.stage("Training alone", repeats) as advance:
        alone = np.empty((repeats, len(names)))
        for repeat in range(repeats):
            alone[repeat] = np.diag(
                [done.once(_key(repeat, one), fit, repeat, one) for one in singles]
            )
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
        together=_together(fit, profiles, repeats, done),
        provenance={
            "version": VERSION,
            "seed": seed,
            "learner": {"name": learner, "landmarks": landmarks, "train_rows": parties.train_rows},
            "sizes": [len(rows) for rows in parties.rows.values()],
            "notes": [*parties.notes, *alone_notes(alone)],
        },
    )


def _key(repeat: int, profile: Floats) -> str:
    return f"{repeat} {profile.tolist()}"


def _together(
    fit: Callable[[int, Floats], Floats], profiles: Floats, repeats: int, done: Checkpoints
) -> Floats:
    """In random order, so that the first few fits say how long the rest will take."""
    work = {_key(repeat, one): (repeat, one) for repeat in range(repeats) for one in profiles}
    missing = [key for key in stream(0, "order").permutation(list(work)) if key not in done.values]
    start = time.perf_counter()
    with progress.stage("Training", len(missing)) as advance:
        for count, key in enumerate(missing, 1):
            done.once(key, fit, *work[key])
            advance(1)
            if count == _TIMED_FITS:
                announce_time((time.perf_counter() - start) * (len(missing) / count - 1))
    return np.array([done.values[key] for key in work], float).reshape(repeats, *profiles.shape)
