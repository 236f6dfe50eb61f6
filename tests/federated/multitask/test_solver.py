from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import LinearSVC

from colgame.common.streams import stream
from colgame.federated.multitask.bases import federated_centroids, nystrom_map
from colgame.federated.multitask.solver import DualProblem, Schedule, Solver, objectives
from experiments.multitask_planted import FORMS, costs

PENALTY = 0.02
TIGHT = Schedule(gap=1e-9, most_rounds=100_000, updates=3, settled=0)
both_losses = pytest.mark.parametrize("hinge", [True, False])


def linear_problem(hinge, tasks=4, rows=30):
    """Odd tasks are the opposite of even ones."""
    generator = stream(0, "linear tasks")
    owners = np.repeat(np.arange(tasks), rows)
    inputs = generator.normal(size=(len(owners), 5))
    signal = inputs @ [1, -1, 0.5, 0, 0] * (-1) ** owners + 0.5 * generator.normal(size=len(owners))
    targets = np.sign(signal) if hinge else signal
    return DualProblem(inputs, targets, owners, np.full(len(owners), 1 / rows), tasks, hinge)


def solved(problem, schedule=TIGHT):
    solver = Solver(problem, schedule, stream(0, "visits"))
    solver.solve(PENALTY)
    return solver


def loss(problem, models):
    scores = np.sum(problem.inputs * models[problem.owners], axis=1)
    if problem.hinge:
        return problem.weights @ np.maximum(0, 1 - problem.targets * scores)
    return problem.weights @ (scores - problem.targets) ** 2 / 2


@both_losses
def test_the_gap_closes_on_the_objective_as_written(hinge):
    problem = linear_problem(hinge)
    solver = solved(problem)
    models = solver.models
    tie = np.trace(models.T @ np.linalg.solve(solver.relationship, models))
    primal, dual = objectives(problem, solver.duals, solver.scores)
    assert primal == pytest.approx(loss(problem, models) + PENALTY / 2 * tie)
    assert -1e-12 <= primal - dual <= 1e-9 * primal
    assert np.trace(solver.relationship) == pytest.approx(1)


def test_one_task_is_an_ordinary_svm():
    problem = linear_problem(True, tasks=1, rows=80)
    svm = LinearSVC(C=1 / (80 * PENALTY), loss="hinge", fit_intercept=False, tol=1e-9)
    svm.set_params(max_iter=10**6, random_state=0).fit(problem.inputs, problem.targets)
    assert solved(problem).models == pytest.approx(svm.coef_, abs=1e-3)


def test_one_task_is_ridge_regression():
    problem = linear_problem(False, tasks=1, rows=80)
    ridge = Ridge(alpha=80 * PENALTY, fit_intercept=False).fit(problem.inputs, problem.targets)
    assert solved(problem).models[0] == pytest.approx(ridge.coef_, abs=1e-4)


def test_alternating_reaches_the_minimum_of_the_squared_trace_norm_objective():
    problem = linear_problem(False)

    def objective(flat):
        models = flat.reshape(4, 5)
        return loss(problem, models) + PENALTY / 2 * np.linalg.norm(models, "nuc") ** 2

    best = minimize(objective, stream(0, "start").normal(size=20)).fun
    learned = solved(problem, replace(TIGHT, updates=30)).models
    unrelated = solved(problem, replace(TIGHT, updates=0)).models
    assert objective(learned) == pytest.approx(best, rel=3e-3)  # Sigma is smoothed
    assert objective(unrelated) > 1.02 * best


def test_the_relationship_shows_who_agrees_and_who_opposes():
    signs = (-1.0) ** np.arange(4)
    assert (np.sign(solved(linear_problem(True)).relationship) == np.outer(signs, signs)).all()


@both_losses
def test_a_linear_kernel_is_mocha(hinge):
    problem = linear_problem(hinge)
    exact = solved(replace(problem, inputs=problem.inputs @ problem.inputs.T, raw_width=5))
    assert exact.models @ problem.inputs == pytest.approx(solved(problem).models, abs=1e-3)


@both_losses
def test_all_rows_as_landmarks_is_the_exact_form(hinge):
    problem = linear_problem(hinge, rows=15)
    kernel = rbf_kernel(problem.inputs, gamma=0.2)
    unseen = rbf_kernel(stream(0, "unseen").normal(size=(20, 5)), problem.inputs, gamma=0.2)
    mapping = nystrom_map(kernel)
    exact = solved(replace(problem, inputs=kernel, raw_width=5))
    federated = solved(replace(problem, inputs=kernel @ mapping))
    assert unseen @ mapping @ federated.models.T == pytest.approx(unseen @ exact.models.T, abs=1e-3)


@both_losses
@pytest.mark.parametrize("trouble", [{"slowest": 0.1}, {"dropped": 0.5}])
def test_slow_or_dropped_nodes_only_delay_the_same_answer(hinge, trouble):
    problem = linear_problem(hinge)
    prompt, late = solved(problem), solved(problem, replace(TIGHT, **trouble))
    assert late.models == pytest.approx(prompt.models, abs=1e-3)
    assert late.rounds > prompt.rounds


def test_nodes_that_never_answer_leave_the_gap_open():
    assert solved(linear_problem(True), Schedule(dropped=1)).gap == 1


@both_losses
def test_rows_of_no_weight_teach_nothing(hinge):
    problem = linear_problem(hinge)
    held = np.arange(120) % 3 == 0
    problem = replace(problem, weights=np.where(held, 0, problem.weights))
    flipped = replace(problem, targets=np.where(held, -problem.targets, problem.targets))
    assert solved(flipped).models == pytest.approx(solved(problem).models)


def test_centroids_do_not_depend_on_who_holds_the_rows_and_are_never_a_row():
    rows = np.vstack([stream(0, "rows").normal(size=(90, 3)), [[50, 50, 50]]])
    whole, _ = federated_centroids([rows], 40, stream(0, "centroids"))
    shared, _ = federated_centroids(np.array_split(rows, 7), 40, stream(0, "centroids"))
    assert shared == pytest.approx(whole)
    assert 10 < len(shared) <= 30
    assert np.abs(shared[:, None] - rows).sum(axis=2).min() > 0.01


@pytest.mark.slow
def test_costs_grow_within_the_posters_bounds():
    def growth(form, **larger):
        return np.divide(costs(form, **larger), costs(form))

    mocha, exact, federated = FORMS
    assert growth(mocha, rows=200)[0] == growth(federated, rows=200)[0] == 1
    assert growth(exact, rows=200)[:2] == pytest.approx([2, 2], rel=0.25)
    assert growth(exact, parties=8, rows=50)[1] == pytest.approx(9 / 5, rel=0.05)
    assert growth(federated, rows=200)[2] == pytest.approx(2, rel=0.05)
    assert growth(federated, rank=64)[[0, 2]] == pytest.approx([2, 2], rel=0.1)
