"""MOCHA: nodes improve their duals in rounds, and the server learns how the tasks relate.

Task t has the model w_t, and row i the weight c_i and the score f_i = w_t . x_i:

    P = sum_i c_i loss(f_i, y_i) + (penalty / 2) tr(W inverse(Sigma) W'),      tr Sigma = 1

With one dual b_i a row, v_t = sum of b_i x_i over the task, and W = V Sigma / penalty,

    P - D = sum_i [ c_i loss(f_i, y_i) - conjugate_i + b_i f_i ] >= 0

where conjugate_i is b y for the hinge loss (with 0 <= b y <= c), and b y - b^2 / 2c for the
squared loss (f - y)^2 / 2. Source: Smith et al., "Federated Multi-Task Learning", NIPS 2017.

For fixed models the best relationship is Sigma = sqrt(W'W) / tr sqrt(W'W). The models are always
derived from the totals and the current Sigma; carrying them across a change of Sigma would leave
a gap that never closes.

Two additions save time and leave the solution as it is. Nodes skip rows that are clear of the
margin, and carry their duals on with Nesterov's momentum, which restarts whenever the dual
objective falls. The gap is always taken over all rows.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from colgame.common.arrays import Floats, Ints
from colgame.common.errors import ColgameError
from colgame.federated.multitask.rounds import DualState, VisitedRows, own_scores, run_rounds

NUMBER_BYTES = 8
_ROUNDS_A_CHECK = 10
_MOST_MOMENTUM = 0.97
_SMOOTHING = 1e-3  # keeps Sigma invertible, so that no direction is shut for good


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


@dataclass(frozen=True)
class Schedule:
    """When to stop, and how the nodes behave.

    Attributes:
        gap: The relative duality gap that ends a solve for the models.
        most_rounds: The rounds that one such solve may take.
        updates: The most updates of Sigma; with 0 the tasks stay as related as they start.
        settled: The relative change of Sigma below which it is left alone.
        slowest: In each round a node does between this share of a pass and a whole one.
        dropped: The chance that a node sits a round out.
    """

    gap: float = 0.01
    most_rounds: int = 300
    updates: int = 5
    settled: float = 0.05
    slowest: float = 1.0
    dropped: float = 0.0


class Solver:
    """The state of a federation. Each ``solve`` starts from where the last one ended.

    Attributes:
        relationship: Sigma.
        scores: Each row's score under its task's model.
        gap: The relative duality gap reached.
        traffic: The bytes sent so far, in both directions.
    """

    def __init__(self, problem: DualProblem, schedule: Schedule, generator: np.random.Generator):
        self.problem, self.schedule, self._generator = problem, schedule, generator
        rows, width = problem.inputs.shape
        self.duals, self.totals = np.zeros(rows), np.zeros((problem.tasks, width))
        self.relationship: Floats = np.eye(problem.tasks) / problem.tasks
        self.scores: Floats = np.zeros(rows)
        self.penalty, self.gap, self.rounds, self.traffic = 0.0, 1.0, 0, 0
        self._exposed = np.zeros(rows, dtype=bool)

    @property
    def models(self) -> Floats:
        """Indexed [task, feature]; in the exact form, coefficients indexed [task, training row]."""
        return self.relationship @ self._coefficients() / self.penalty

    def solve(self, penalty: float) -> None:
        """Alternate between the models and Sigma, ending on the models."""
        if penalty < self.penalty:  # shrunk alike, the duals stay feasible and give the same models
            self.duals *= penalty / self.penalty
            self.totals *= penalty / self.penalty
        self.penalty = penalty
        self.solve_models(self.schedule.most_rounds)
        for _ in range(self.schedule.updates if self.problem.tasks > 1 else 0):
            proposed = self._best_relationship()
            change = np.linalg.norm(proposed - self.relationship) / np.linalg.norm(proposed)
            if change < self.schedule.settled:
                break
            self.relationship = proposed
            self.solve_models(self.schedule.most_rounds)

    def solve_models(self, most_rounds: int) -> None:
        """Communicate, with Sigma as it is, until the gap is closed or the rounds are spent."""
        last = self.rounds + most_rounds
        state = DualState(self.duals, self.duals.copy(), self.totals)
        dual, streak = self._check(), 0
        while self.gap > self.schedule.gap and self.rounds < last:
            self._communicate(state, momentum=min(streak / (streak + 3), _MOST_MOMENTUM))
            before, dual = dual, self._check()
            streak = streak + _ROUNDS_A_CHECK if dual >= before else 0

    def _check(self) -> float:
        """Update the scores and the gap, and return the dual objective."""
        problem = self.problem
        models = self.relationship @ self.totals / self.penalty
        if problem.exact:
            self.scores = models[problem.owners, np.arange(len(self.duals))]
        else:
            self.scores = own_scores(problem.inputs, problem.owners, models)
        primal, dual = objectives(problem, self.duals, self.scores)
        self.gap = (primal - dual) / primal if primal else 0.0
        self.traffic += 2 * problem.tasks * NUMBER_BYTES  # each node's share of P and of D
        if not np.isfinite(self.gap):
            raise ColgameError("The multi-task solver diverged. Check for extreme values.")
        return dual

    def _communicate(self, state: DualState, momentum: float) -> None:
        problem, schedule, generator = self.problem, self.schedule, self._generator
        shape = _ROUNDS_A_CHECK, problem.tasks
        efforts = generator.uniform(schedule.slowest, 1, shape)
        efforts[generator.random(shape) < schedule.dropped] = 0
        unsettled = unsettled_rows(problem, self.duals, self.scores)
        order = unsettled[np.argsort(problem.owners[unsettled], kind="stable")]
        starts = np.searchsorted(problem.owners[order], np.arange(problem.tasks + 1))
        coupling = self.relationship / self.penalty
        own = np.diag(coupling)
        rho = np.max(np.abs(coupling).sum(axis=1) / own)
        data = problem.inputs, problem.targets, problem.weights, problem.hinge, problem.exact
        rows = VisitedRows(*data, self._norms, order, starts)
        changes = run_rounds(rows, state, coupling, rho * own, momentum, efforts, generator)
        self.rounds += _ROUNDS_A_CHECK
        self.traffic += NUMBER_BYTES * self._numbers_sent(int(np.count_nonzero(efforts)), changes)

    def _numbers_sent(self, replies: int, changes: int) -> int:
        """A model down and a total up for each reply.

        In the exact form, each changed dual with its row number and each new support vector go to
        the server and on to every other node.
        """
        if self.problem.raw_width is None:
            return 2 * replies * self.totals.shape[1]
        fresh = (self.duals != 0) & ~self._exposed
        self._exposed |= fresh
        return self.problem.tasks * (2 * changes + self.problem.raw_width * int(fresh.sum()))

    def _best_relationship(self) -> Floats:
        gram = self.relationship @ self._coefficients() @ self.totals.T @ self.relationship
        values, vectors = np.linalg.eigh(gram)
        if values.max() <= 0:
            return self.relationship
        roots = np.sqrt(np.maximum(values, 0) + _SMOOTHING * values.mean())
        return (vectors * roots) @ vectors.T / roots.sum()

    def _coefficients(self) -> Floats:
        """Each task's total, in the basis that new rows are scored in."""
        if not self.problem.exact:
            return self.totals
        return (self.problem.owners == np.arange(self.problem.tasks)[:, None]) * self.duals

    @cached_property
    def _norms(self) -> Floats:
        inputs = self.problem.inputs
        return (
            np.diag(inputs).copy() if self.problem.exact else np.einsum("ij,ij->i", inputs, inputs)
        )
