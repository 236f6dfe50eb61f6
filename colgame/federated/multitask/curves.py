"""Curves for two parties that train multi-task models while suppressing rows."""

from functools import partial
from itertools import product

import numpy as np

from colgame.common.arrays import Floats
from colgame.common.errors import ColgameError
from colgame.common.options import Numbers, number_list
from colgame.common.progress import stage
from colgame.common.version import VERSION
from colgame.curves.guarantee import Guarantee
from colgame.curves.result import Curves
from colgame.evaluation.checkpoints import Checkpoints
from colgame.federated.multitask.methods import coalition_errors
from colgame.federated.multitask.parties import Parties

LEVELS = (0.0, 0.2, 0.4, 0.6)


def checked_levels(parties: Parties, levels: Numbers) -> Floats:
    """The grid of suppression levels, ascending from 0."""
    if len(parties.names) != 2:
        raise ColgameError(
            f"Curves are for two parties, and there are {len(parties.names)}. Choose two, as in "
            f"--parties {','.join(parties.names[:2])}."
        )
    shares = number_list("--levels", levels)
    for share in shares:
        if not 0 <= share < 1:
            raise ColgameError(
                f"--levels: {share:g} is out of range. Give shares from 0 to below 1."
            )
    return np.unique([0.0, *shares])


def measure_curves(
    parties: Parties,
    levels: Floats,
    done: Checkpoints,
    *,
    repeats: int,
    seed: int,
    landmarks: int | None,
) -> Curves:
    first, second = parties.names
    alone = np.empty((repeats, 2))
    together = np.empty((repeats, 2, len(levels), len(levels)))
    with stage("Measuring under suppression", repeats * len(levels) ** 2) as advance:
        for repeat in range(repeats):
            errors = partial(
                coalition_errors, parties, repeat=repeat, seed=seed, landmarks=landmarks
            )
            for party, name in enumerate(parties.names):
                [alone[repeat, party]] = done.once(f"alone {repeat} {party}", errors, [name])
            for row, column in product(range(len(levels)), repeat=2):
                cell = levels[[row, column]].tolist()
                together[repeat, :, row, column] = done.once(
                    f"together {repeat} {cell}", partial(errors, levels=cell), parties.names
                )
                advance(1)
    check_alone(parties, alone)
    settings = {"learner": "multitask", "landmarks": landmarks, "train_rows": parties.train_rows}
    return Curves(
        parties=(first, second),
        mechanisms=("suppression", "suppression"),
        protocol="joint",
        metric=parties.metric,
        levels=(levels, levels),
        alone=alone,
        together=together,
        guarantees=((guarantee_of(landmarks),) * len(levels),) * 2,
        provenance={
            "version": VERSION,
            "seed": seed,
            "settings": settings,
            "sizes": [len(rows) for rows in parties.rows.values()],
            "notes": alone_notes(alone),
        },
    )


def guarantee_of(landmarks: int | None) -> Guarantee:
    shares = "model updates and centroids" if landmarks else "support vectors, which are raw rows"
    return Guarantee(shares=shares, leaks="the rows that are not suppressed")


def check_alone(parties: Parties, alone: Floats) -> None:
    """Refuse errors, indexed [repeat, party], that a gain cannot be relative to."""
    if not (alone > 0).all():
        raise ColgameError(
            f"{parties.table.name}: party {parties.names[alone.min(axis=0).argmin()]!r} makes no "
            "error alone, so it has no gain to measure. Choose other --parties."
        )


def alone_notes(alone: Floats) -> list[str]:
    if (alone.max(axis=0) <= 5 * alone.min(axis=0)).all():
        return []
    return [
        "A party's error alone varies more than fivefold between repeats. Gains are relative to "
        "it, so the repeats where it is nearly zero pull their mean down."
    ]
