"""The six methods that ``multitask`` compares. One cross-validation tunes them all.

For classes, the hinge loss weighs both classes of a task equally, since with a rare class it
would otherwise learn a constant. A score f then becomes the probability
sigmoid(slope * f + the task's log odds), with the slope fitted to out-of-fold scores.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from colgame.common.arrays import Floats, Ints, Mask
from colgame.common.streams import stream
from colgame.evaluation.checkpoints import identity_of
from colgame.evaluation.metrics import Scores
from colgame.evaluation.runner import Runner, Workers
from colgame.evaluation.user_groups import auc_variants, row_variants, with_variants
from colgame.federated.multitask.bases import Basis, exact_bases, linear_bases, nystrom_bases
from colgame.federated.multitask.parties import PartyGroup, TableParties
from colgame.federated.multitask.rounds import own_scores
from colgame.federated.multitask.solver import DualProblem, Schedule, Solver

LANDMARKS = 200
_LANDMARKS_ALONE = 400  # up to this many rows, a party alone has the exact kernel
FOLDS = 3
COSTS = tuple(4.0**power for power in range(-3, 6))
_SLOPES = np.geomspace(0.125, 8, 13)
_PATIENCE = 2
_FINAL_ROUNDS = 10_000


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


@dataclass(frozen=True, eq=False)
class SearchPoint:
    """A point of the search, with its cross-validated mean squared error, and each row's."""

    error: float
    squares: Floats
    basis: Basis
    cost: float
    slope: float


@dataclass(frozen=True, eq=False)
class TunedFit:
    """A method's predictions for a group's test rows: probabilities, or numbers.

    Attributes:
        validation_squares: Each training row's squared error, out of fold.
        cost: The SVM's C: the penalty is 1 / (C * training rows).
        traffic: All bytes sent, cross-validation included.
    """

    predictions: Floats
    validation_error: float
    validation_squares: Floats
    cost: float
    sharpness: float | None
    relationship: Floats
    gap: float
    traffic: int


def fit_group(group: PartyGroup, method: SharingMethod, landmarks: int | None) -> TunedFit:
    """Tune and fit; with no ``landmarks`` a kernel takes its exact form."""
    if not method.kernel:
        bases = linear_bases(group)
    elif landmarks is None:
        bases = exact_bases(group)
    else:
        count = max(landmarks, _LANDMARKS_ALONE) if group.size == 1 else landmarks
        bases = nystrom_bases(group, count)
    return tune(_as_one_party(group) if method.sharing == "pooled" else group, bases, Schedule())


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


def tune(group: PartyGroup, bases: Iterable[Basis], schedule: Schedule) -> TunedFit:
    """Choose the basis and cost by cross-validation, then fit all training rows with them."""
    best, traffic = None, 0
    for basis in bases:
        setting, spent = _cross_validate(group, basis, schedule)
        traffic += basis.traffic + spent
        if best is None or setting.error < best.error:
            best = setting
    assert best is not None
    solver = _solver(group, best.basis, np.ones(len(group.train.labels), dtype=bool), schedule)
    for cost in COSTS[: COSTS.index(best.cost) + 1]:  # the path that the folds took
        _solve_at(solver, cost)
    solver.solve_models(_FINAL_ROUNDS)
    scores = own_scores(best.basis.test, group.test.owners, solver.models)
    return TunedFit(
        predictions=_predictions(group, scores, group.test.owners, best.slope),
        validation_error=best.error,
        validation_squares=best.squares,
        cost=best.cost,
        sharpness=best.basis.sharpness,
        relationship=solver.relationship,
        gap=solver.gap,
        traffic=traffic + solver.traffic,
    )


def _as_one_party(group: PartyGroup) -> PartyGroup:
    train, test = (replace(part, owners=0 * part.owners) for part in (group.train, group.test))
    return replace(group, train=train, test=test, size=1)


def _cross_validate(group: PartyGroup, basis: Basis, schedule: Schedule) -> tuple[SearchPoint, int]:
    """Raise the cost until the error stops falling. Returns the best point and the bytes sent."""
    train = group.train
    folds = train.people.folds(np.lexsort((train.labels, train.owners)), FOLDS)
    solvers = [_solver(group, basis, folds != fold, schedule) for fold in range(FOLDS)]
    best, misses = SearchPoint(math.inf, np.empty(0), basis, COSTS[0], 1.0), 0
    for cost in COSTS:
        for solver in solvers:
            _solve_at(solver, cost)
        scores = np.choose(folds, [solver.scores for solver in solvers])
        slope = _best_slope(group, scores) if group.classes else 1.0
        squares = group.metric.loss(train.labels, _predictions(group, scores, train.owners, slope))
        error = float(np.average(squares, weights=_equal_shares(train.owners)))
        if error < best.error:
            best, misses = SearchPoint(error, squares, basis, cost, slope), 0
        elif cost >= 1 and (misses := misses + 1) == _PATIENCE:  # below 1 it can be flat
            break
    return best, sum(solver.traffic for solver in solvers)


def _solver(group: PartyGroup, basis: Basis, used: Mask, schedule: Schedule) -> Solver:
    labels, owners = group.train.labels, group.train.owners
    weights = np.zeros(len(labels))
    if group.classes:
        targets = 2 * labels - 1
        weights[used] = _equal_shares((2 * owners + labels.astype(int))[used]) / 2
    else:
        targets = (labels - labels.mean()) / (labels.std() or 1.0)
        weights[used] = _equal_shares(owners[used])
    problem = DualProblem(
        basis.train, targets, owners, weights, group.size, group.classes, basis.raw_width
    )
    return Solver(problem, schedule, stream(group.seed, "visits"))


def _solve_at(solver: Solver, cost: float) -> None:
    solver.solve(1 / (cost * np.count_nonzero(solver.problem.weights)))


def _equal_shares(kinds: Ints) -> Floats:
    """Weights that add up to 1 within each kind."""
    return 1 / np.bincount(kinds)[kinds]


def _predictions(group: PartyGroup, scores: Floats, owners: Ints, slope: float) -> Floats:
    train = group.train
    if not group.classes:
        return train.labels.mean() + train.labels.std() * scores
    return expit(slope * scores + _log_odds(group)[owners])


def _log_odds(group: PartyGroup) -> Floats:
    owners = group.train.owners
    return logit((np.bincount(owners, group.train.labels) + 0.5) / (np.bincount(owners) + 1))


def _best_slope(group: PartyGroup, scores: Floats) -> float:
    """Platt's scaling, whose softened labels keep a lucky separation from giving certainty."""
    labels, owners = group.train.labels, group.train.owners
    positives, negatives = labels.sum(), len(labels) - labels.sum()
    softened = np.where(labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    logits = _SLOPES[:, None] * scores + _log_odds(group)[owners]
    losses = (np.logaddexp(0, logits) - softened * logits) @ _equal_shares(owners)
    return float(_SLOPES[losses.argmin()])
