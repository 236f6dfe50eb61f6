"""Two models of a table that need no network: a crossed linear model, and boosted trees.

Each is tuned on the validation rows, and can then be fitted again on fewer rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from colgame.common.arrays import Floats, Ints
from colgame.evaluation.tuner import descend_ladder
from colgame.federated.vertical.problem import VerticalProblem, logits_of

MOST_TREES = 400
MOST_STEPS = 5
_TREE_CATEGORIES = 63  # the rarer ones share a code; the linear model tells them all apart
_CROSSED_FIELDS = 12
_BINS = 8
_FIRST_SETTING = 1.0, 16.0  # the penalty on a single field, and that on a cross relative to it
_WORTH_A_STEP = 1e-3
_INTERCEPT_PENALTY = 0.01
_NEWTON_STEPS, _CG_STEPS, _SETTLED = 12, 20, 0.998


@dataclass(frozen=True, eq=False)
class TableModel:
    """A tuned model's logits for all rows, and ``refit``: the same from other training rows."""

    logits: Floats
    refit: Callable[[Ints], Floats]

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        return torch.as_tensor(self.logits[rows.numpy()], dtype=torch.float32)


class _LinearFit(NamedTuple):
    penalty: float
    ratio: float
    weights: Floats
    error: float


def crossed_linear(problem: VerticalProblem) -> TableModel:
    """A weight for each number, each category or bin, and each pair of those that occurs."""
    design, singles = _design(problem)

    def fit(penalty: float, ratio: float, rows: Ints, start: Floats | None = None) -> _LinearFit:
        penalties = np.where(np.arange(design.shape[1]) < singles, penalty, ratio * penalty)
        penalties[0] = _INTERCEPT_PENALTY
        weights = _logistic(design[rows], problem.labels[rows], penalties, start)
        return _LinearFit(penalty, ratio, weights, problem.validation_error(design @ weights))

    def all_penalties(last: _LinearFit, factor: float) -> _LinearFit:
        return fit(last.penalty * factor, last.ratio, problem.labelled, last.weights)

    def crosses_penalty(last: _LinearFit, factor: float) -> _LinearFit:
        return fit(last.penalty, last.ratio * factor, problem.labelled, last.weights)

    def errors(fits: Sequence[_LinearFit]) -> list[float]:
        return [one.error for one in fits]

    best = fit(*_FIRST_SETTING, problem.labelled)
    for knob, factor in ((all_penalties, 1 / 4), (crosses_penalty, 4.0)):
        best = descend_ladder(best, knob, factor, errors, steps=MOST_STEPS, to_move=_WORTH_A_STEP)
    return TableModel(
        design @ best.weights, lambda rows: design @ fit(best.penalty, best.ratio, rows).weights
    )


def boosted_trees(problem: VerticalProblem, seed: int) -> TableModel:
    """scikit-learn's, with as many trees as the validation rows favour."""
    features, labels, validation = problem.features, problem.labels, problem.validation
    codes = [_commonest(column, problem.labelled) for column in features.codes.T]
    inputs = np.column_stack([*codes, features.numbers])
    kind = HistGradientBoostingClassifier if problem.binary else HistGradientBoostingRegressor
    booster = partial(
        kind,
        max_leaf_nodes=15,
        l2_regularization=5.0,
        max_features=0.5,
        categorical_features=np.arange(inputs.shape[1]) < len(codes),
        random_state=seed % 2**32,
    )

    def logits(model: Any) -> Floats:
        return (
            model.decision_function(inputs) if problem.binary else logits_of(model.predict(inputs))
        )

    def constant(rows: Ints) -> Floats:
        """For rows that all have one label, which scikit-learn refuses."""
        return logits_of(np.full(len(inputs), labels[rows[0]]))

    if not np.ptp(labels[problem.labelled]):
        return TableModel(constant(problem.labelled), constant)
    tuned = booster(max_iter=MOST_TREES, early_stopping=True, n_iter_no_change=8).fit(
        inputs[problem.labelled],
        labels[problem.labelled],
        X_val=inputs[validation],
        y_val=labels[validation],
    )

    def refit(rows: Ints) -> Floats:
        if not np.ptp(labels[rows]):
            return constant(rows)
        model = booster(max_iter=tuned.n_iter_, early_stopping=False)
        return logits(model.fit(inputs[rows], labels[rows]))

    return TableModel(logits(tuned), refit)


def _logistic(design: Any, labels: Floats, penalties: Floats, start: Floats | None) -> Floats:
    """Newton's method with conjugate gradients. scikit-learn's takes no soft labels, no penalty
    for each weight and no preconditioner, without which rare crosses take many times as long."""
    targets, ridge = labels.astype(np.float32), penalties.astype(np.float32)
    weights = np.zeros_like(ridge) if start is None else start
    squares, shape = design.power(2).T, (len(ridge), len(ridge))

    def objective(point: Floats) -> float:
        logits = design @ point
        return float(np.sum(np.logaddexp(0, logits) - targets * logits) + ridge @ point**2 / 2)

    def newton_step(point: Floats) -> Floats:
        chances = expit(design @ point)
        spreads = chances * (1 - chances)
        diagonal = squares @ spreads + ridge
        curvature, scaling = (
            LinearOperator(shape, product, dtype=np.float32)
            for product in (
                lambda way: design.T @ (spreads * (design @ way)) + ridge * way,
                lambda way: way / diagonal,
            )
        )
        slope = design.T @ (targets - chances) - ridge * point
        return np.asarray(cg(curvature, slope, rtol=0.1, maxiter=_CG_STEPS, M=scaling)[0])

    least = objective(weights)
    for _ in range(_NEWTON_STEPS):
        step = newton_step(weights)
        found, size = min((objective(weights + size * step), size) for size in (1.0, 0.5, 0.1, 0.0))
        weights, settled, least = weights + size * step, found > least * _SETTLED, found
        if settled:
            break
    return weights


def _design(problem: VerticalProblem) -> tuple[Any, int]:
    """A constant, the single fields, then the pairs of the most telling; and where those begin."""
    train, numbers = problem.labelled, problem.features.numbers
    fields = [*problem.features.codes.T, *(_binned(column, train) for column in numbers.T)]
    singles = [_one_hot(field, train) for field in fields]
    centred = problem.labels[train] - problem.labels[train].mean()

    def explained(place: int) -> float:
        """The labels' variance between the field's values, beyond what chance would give."""
        marks = singles[place][train]
        return float(np.sum((centred @ marks) ** 2 / marks.sum(axis=0) - centred.var()))

    crossed = sorted(range(len(fields)), key=explained)[-_CROSSED_FIELDS:]
    pairs = [
        _one_hot(fields[one] * (fields[other].max() + 1) + fields[other], train)
        for one, other in combinations(crossed, 2)
    ]
    plain = [sparse.csr_array(np.column_stack([np.ones(len(numbers)), numbers])), *singles]
    design = sparse.hstack([*plain, *pairs], format="csr", dtype=np.float32)
    return design, sum(part.shape[1] for part in plain)


def _binned(numbers: Floats, train: Ints) -> Ints:
    return np.searchsorted(np.quantile(numbers[train], np.arange(1, _BINS) / _BINS), numbers)


def _one_hot(keys: Ints, train: Ints) -> Any:
    """A column for each key of the training rows."""
    known = np.unique(keys[train])
    columns = np.searchsorted(known, keys).clip(max=len(known) - 1).astype(np.int32)
    found = known[columns] == keys
    starts = np.append(0, found.cumsum()).astype(np.int32)
    return sparse.csr_array((np.ones(starts[-1]), columns[found], starts), (len(keys), len(known)))


def _commonest(codes: Ints, train: Ints) -> Ints:
    counts = np.bincount(codes[train], minlength=codes.max() + 1)
    return np.argsort(np.argsort(-counts, kind="stable")).clip(max=_TREE_CATEGORIES)[codes]
