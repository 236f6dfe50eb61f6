"""The multi-task objective and its duality gap.

Task t has the model w_t, and row i the weight c_i and the score f_i = w_t . x_i:

    P = sum_i c_i loss(f_i, y_i) + (penalty / 2) tr(W inverse(Sigma) W'),      tr Sigma = 1

With one dual b_i a row, v_t = sum of b_i x_i over the task, and W = V Sigma / penalty,

    P - D = sum_i [ c_i loss(f_i, y_i) - conjugate_i + b_i f_i ] >= 0

where conjugate_i is b y for the hinge loss (with 0 <= b y <= c), and b y - b^2 / 2c for the
squared loss (f - y)^2 / 2. Source: Smith et al., "Federated Multi-Task Learning", NIPS 2017.
"""

from dataclasses import dataclass

import numpy as np

from colgame.common.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class DualProblem:
    """The rows of all tasks.

    Attributes:
        inputs: Features indexed [row, feature], or the kernel matrix in the exact form.
        targets: -1 or 1 with the hinge loss, otherwise any numbers.
        owners: Each row's task, from ``range(tasks)``.
        weights: c_i. A row of weight 0 is scored but not learned from.
        raw_width: Given only in the exact form: the length of a raw row, which has to be sent to
            the other nodes when it becomes a support vector.
    """

    inputs: Floats
    targets: Floats
    owners: Ints
    weights: Floats
    tasks: int
    hinge: bool
    raw_width: int | None = None

    @property
    def exact(self) -> bool:
        return self.raw_width is not None


def objectives(problem: DualProblem, duals: Floats, scores: Floats) -> tuple[float, float]:
    """P and D. The minimum of P for this Sigma lies between them."""
    targets, weights = problem.targets, problem.weights
    conjugate = duals @ targets
    if problem.hinge:
        loss = weights @ np.maximum(0, 1 - targets * scores)
    else:
        loss = weights @ np.square(targets - scores) / 2
        used = weights > 0
        conjugate -= np.sum(np.square(duals[used]) / weights[used]) / 2
    regulariser = duals @ scores / 2
    return float(loss + regulariser), float(conjugate - regulariser)


def unsettled_rows(problem: DualProblem, duals: Floats, scores: Floats) -> Ints:
    """The rows worth visiting: all but those whose dual rests on a bound, clear of the margin."""
    unsettled = problem.weights > 0
    if problem.hinge:
        margins, shares = problem.targets * scores, problem.targets * duals
        unsettled &= (shares > 0) | (margins < 1.1)
        unsettled &= (shares < problem.weights) | (margins > 0.9)
    return np.flatnonzero(unsettled)
