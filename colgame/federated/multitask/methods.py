"""The six methods that ``multitask`` compares, and scoring each party under one of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats, Mask
from colgame.evaluation.checkpoints import identity_of
from colgame.evaluation.metrics import Scores
from colgame.evaluation.runner import Runner, Workers
from colgame.evaluation.user_groups import auc_variants, row_variants, with_variants
from colgame.federated.multitask.bases import exact_bases, linear_bases, nystrom_bases
from colgame.federated.multitask.parties import PartyGroup, TableParties, form_group
from colgame.federated.multitask.solver import Schedule
from colgame.federated.multitask.tuning import TunedFit, as_one_party, tune

LANDMARKS = 200
_LANDMARKS_ALONE = 400  # up to this many rows, a party alone has the exact kernel


@dataclass(frozen=True, eq=False)
class MultitaskStudy:
    """What is trained on, and how. With no ``landmarks`` a kernel takes its exact form."""

    parties: TableParties
    landmarks: int | None
    repeats: int
    seed: int
    workers: Workers

    def runner(self) -> Runner:
        """A runner on processes: most of a fit is Python, so threads would not help."""
        identity = identity_of(self.parties, self.landmarks, self.seed)
        return Runner(self, self.workers, identity=identity, exclusive=True)


@dataclass(frozen=True)
class SharingMethod:
    """``sharing`` is "alone", "pooled" or "multitask"."""

    name: str
    sharing: str
    kernel: bool


METHODS = (
    SharingMethod("Alone, linear", "alone", kernel=False),
    SharingMethod("Alone, kernel", "alone", kernel=True),
    SharingMethod("Pooled, linear", "pooled", kernel=False),
    SharingMethod("Pooled, kernel", "pooled", kernel=True),
    SharingMethod("MOCHA", "multitask", kernel=False),
    SharingMethod("Kapuccino", "multitask", kernel=True),
)


def fit_group(group: PartyGroup, method: SharingMethod, landmarks: int | None) -> TunedFit:
    """Tune and fit; with no ``landmarks`` a kernel takes its exact form."""
    if not method.kernel:
        bases = linear_bases(group)
    elif landmarks is None:
        bases = exact_bases(group)
    else:
        count = max(landmarks, _LANDMARKS_ALONE) if group.size == 1 else landmarks
        bases = nystrom_bases(group, count)
    return tune(as_one_party(group) if method.sharing == "pooled" else group, bases, Schedule())


def party_scores(group: PartyGroup, predictions: Floats) -> Floats:
    """Indexed [party, score, variant]: the error, then AUC and the share of mistakes."""

    def scores(rows: Mask) -> list[Floats]:
        labels, people = group.test.labels[rows], group.test.people.numbers[rows]
        error = row_variants(group.metric, labels, predictions[rows], people)
        if not group.classes:
            return [error, *np.full((2, len(error)), np.nan)]
        wrong = Scores(1.0 * ((predictions[rows] > 0.5) != labels), people)
        return [error, auc_variants(labels, predictions[rows], people), with_variants(wrong)]

    return np.array([scores(group.test.owners == owner) for owner in range(group.size)])


def validation_errors(group: PartyGroup, fit: TunedFit) -> Floats:
    """Each party's error out of fold, so that pooled fits compare with the rest."""
    owned = (group.train.owners == owner for owner in range(group.size))
    return np.array([group.metric.summary(fit.validation_squares[rows]) for rows in owned])


def coalition_errors(
    parties: TableParties,
    members: Sequence[str],
    *,
    levels: float | Sequence[float] = 0.0,
    repeat: int,
    seed: int,
    landmarks: int | None = LANDMARKS,
    kernel: bool | None = None,
) -> Floats:
    """The held-out errors in ``parties.metric`` when these train together, [member, variant].

    A party's test rows depend only on the repeat and the seed. A coalition of one is the party
    alone, and suppresses nothing.

    Args:
        levels: The share of its training rows that each member withholds; one value serves all.
        kernel: True for Kapuccino, False for MOCHA; by default cross-validation chooses.
    """
    shares = np.broadcast_to(levels if len(members) > 1 else 0.0, len(members)).tolist()
    group = form_group(parties, members, shares, repeat, seed)
    related = (method for method in METHODS if method.sharing == "multitask")
    fits = (fit_group(group, one, landmarks) for one in related if kernel in (None, one.kernel))
    best = min(fits, key=lambda fit: fit.validation_error)
    return party_scores(group, best.predictions)[:, 0]
