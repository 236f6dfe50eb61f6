"""The formulas, on evidence made by hand so that the right answer is known."""

import math

import numpy as np
import pytest

from colgame.curves.result import Curves
from colgame.simulation.unseen.correction import (
    Constants,
    corrected,
    estimated_gains,
)
from colgame.simulation.unseen.evidence import Evidence
from colgame.simulation.unseen.learning_curve import Foresight, fit_curve, shapes_of
from colgame.simulation.unseen.partner import Resemblance
from colgame.simulation.unseen.ratings import Spread, estimator_error

FALL = 0.02  # in log error, for each doubling of the data
EXACT = Constants(stakes=0, waning=0, caution=0)
ALIKE = Resemblance()
DENSE, SPARSE = shapes_of(np.full(50, 5000)), shapes_of(np.arange(1, 2000) ** -1.0 * 2000)
STRAIGHT = np.zeros_like(DENSE) - np.arange(DENSE.shape[1])  # every doubling is worth the same
LEVELS = np.array([0.0, 0.25, 0.5])


def joint_world(size, other, own_level, other_level):
    """Protection harms a party through its own rows, and through the pool's mean level."""
    pool = (size * own_level + other * other_level) / (size + other)
    return FALL * math.log2(1 + other / size) - 0.03 * own_level - 0.1 * pool**2


def exchange_world(size, other, own_level, other_level):
    return FALL * np.log2(1 + (1 - other_level) * other / size)


WORLDS = {"joint": joint_world, "exchange": exchange_world}


def true_gains(protocol, size):
    first, second = np.meshgrid(LEVELS, LEVELS, indexing="ij")
    world = WORLDS[protocol]
    return -np.expm1(-np.array([world(1, size, first, second), world(size, 1, second, first)]))


def evidence_of(protocol, falls=(FALL,)):
    together = np.array([1 - true_gains(protocol, 1)] * len(falls))
    alone = np.ones((len(falls), 2))
    halves = Curves(("a", "b"), ("m", "m"), protocol, "rmse", (LEVELS, LEVELS), alone, together)
    losses = {shift: np.full(len(falls), 0.1 * shift) for shift in (0.0, 0.1, 0.5)}
    return Evidence([halves], -np.outer(falls, np.arange(4)), STRAIGHT, losses), halves


@pytest.mark.parametrize("protocol", WORLDS)
@pytest.mark.parametrize("size", [0.25, 1, 3])
def test_a_world_that_obeys_the_model_is_recovered(protocol, size):
    gains = estimated_gains(*evidence_of(protocol), size, ALIKE, EXACT)
    np.testing.assert_allclose(gains, true_gains(protocol, size), atol=1e-12)


def test_repeats_keep_the_mean_and_the_standard_error():
    falls = np.array([0.015, 0.02, 0.022, 0.023])
    curves = corrected(*evidence_of("joint", falls), 1, ALIKE, EXACT)
    np.testing.assert_allclose(curves.gains, true_gains("joint", 1), atol=1e-12)
    np.testing.assert_allclose(curves.repeat_gains[:, 0, 0, 0], -np.expm1(-falls), atol=2e-5)


@pytest.mark.parametrize("protocol", WORLDS)
@pytest.mark.parametrize(
    "steps",
    [
        [Resemblance(common=0.7), Resemblance(common=0.2)],
        [Resemblance(duplicated=0.3), Resemblance(duplicated=0.9)],
        [Resemblance(shifted=0.1), Resemblance(shifted=0.5)],
    ],
)
def test_each_way_of_differing_lowers_both_gains(protocol, steps):
    evidence = evidence_of(protocol)
    gains = [estimated_gains(*evidence, 2, alike)[:, 0, 0] for alike in (ALIKE, *steps)]
    assert (np.diff(gains, axis=0) < 0).all()


@pytest.mark.parametrize("alike", [Resemblance(common=0), Resemblance(duplicated=1)])
def test_a_partner_with_nothing_to_add_gives_nothing(alike):
    for protocol in WORLDS:
        assert estimated_gains(*evidence_of(protocol), 1, alike)[:, 0, 0] == pytest.approx(0)


def test_other_tastes_can_harm_a_joint_model_but_not_a_receiver():
    joint, exchange = (
        estimated_gains(*evidence_of(protocol), 4, Resemblance(shifted=0.5)) for protocol in WORLDS
    )
    assert joint[0, 0, 0] < 0 <= exchange.min()


def test_halves_that_gain_nothing_promise_nothing_from_protected_data():
    evidence, halves = evidence_of("exchange")
    halves.together[:] = 1
    assert not estimated_gains(evidence, halves, 2, ALIKE)[0, :, 1:].any()


def test_a_curve_of_the_assumed_form_is_carried_on():
    counts = np.geomspace(1, 400, 300).round()

    def error(size):
        return 0.2 * np.average(40 / (40 + size * counts), weights=counts)

    ladder = np.array([error(size) for size in (0.125, 0.25, 0.5, 1)])
    curve = fit_curve(ladder, shapes_of(counts))
    assert curve.at([0.125, 0.25, 0.5, 1]) == pytest.approx(ladder)
    assert curve.fall(1, 3) == pytest.approx(error(1) - error(4), rel=0.03)


def test_dense_data_levels_off_and_a_long_tail_does_not():
    dense, sparse = (fit_curve(np.array([0, -FALL]), shapes) for shapes in (DENSE, SPARSE))
    assert dense.fall(1, 1) == pytest.approx(FALL / 2, rel=0.1)
    assert sparse.fall(1, 1) == pytest.approx(FALL, rel=0.15)


@pytest.mark.parametrize("ladder", [[0, 0.01, -0.02, 0.03], [0, 0], [0, 0, 0, -0.05]])
def test_a_ladder_of_noise_gives_a_tame_curve(ladder):
    errors = fit_curve(np.array(ladder, float), SPARSE).at(np.geomspace(0.01, 101))
    assert (np.diff(errors) <= 0).all()
    assert errors[0] - errors[-1] < 0.6


def test_the_estimators_error_grows_with_harm_and_reach():
    gains, spread = np.array([[[0.02, -0.03]]] * 2), Spread(benefit=0.1, harm=0.06)
    error = estimator_error(gains, "joint", 0.25, spread)
    assert error[0, 0] == pytest.approx([0.002, math.hypot(0.002, 0.003)])
    assert estimator_error(gains, "joint", 15, spread)[0, 0, 0] == pytest.approx(0.004)


def test_the_simulated_population_counts_by_its_weight_and_only_beyond_the_own_size():
    foresight = Foresight(np.array([2 * FALL, -FALL]), weight=0.25)
    curve = fit_curve(-FALL * np.arange(4), STRAIGHT, foresight)
    falls = -np.diff(curve.at([0.25, 0.5, 1, 2, 4, 8]))
    assert falls == pytest.approx(FALL * np.array([1, 1, 1.25, 0.75, 0.75]))
