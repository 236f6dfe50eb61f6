"""Shapley values, the core and payments, against games with closed forms."""

from itertools import permutations

import numpy as np
import pytest

from colgame.game.coalitions.sharing import (
    best_partition,
    largest_excess,
    prenucleolus,
    shapley_values,
)
from colgame.game.coalitions.subsets import membership
from tests.game.coalitions.tables import by_members, means, measured_with, shown, solved


def gloves(left, right):
    members = membership(left + right)
    return np.minimum(members[:, :left].sum(axis=1), members[:, left:].sum(axis=1)).astype(float)


def airport(costs):
    return -(membership(len(costs)) * costs).max(axis=1).astype(float)


def voting(quota, weights):
    return (membership(len(weights)) @ weights >= quota).astype(float)


def test_gloves():
    assert shapley_values(gloves(1, 2)) == pytest.approx([2 / 3, 1 / 6, 1 / 6])
    assert largest_excess(gloves(1, 2), shapley_values(gloves(1, 2))) == pytest.approx(1 / 6)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_the_scarce_gloves_take_the_whole_core(unit):
    values = unit * gloves(4, 6)
    shares = prenucleolus(values)
    assert shares / unit == pytest.approx([1] * 4 + [0] * 6, abs=1e-9)
    assert largest_excess(values, shares) == 0


def test_each_stretch_of_runway_is_shared_by_the_planes_that_need_it():
    costs = np.array([1, 2, 4, 7, 8, 11, 15, 16, 20, 27])
    expected = np.cumsum(np.diff(costs, prepend=0) / np.arange(len(costs), 0, -1))
    values = airport(costs)
    assert -shapley_values(values) == pytest.approx(expected)
    assert largest_excess(values, shapley_values(values)) <= 0
    assert largest_excess(values, prenucleolus(values)) < 0


def test_voting_power():
    assert shapley_values(voting(6, [4, 3, 2, 1])) == pytest.approx(np.array([5, 3, 3, 1]) / 12)
    # The Security Council: five vetoes, and nine of fifteen votes.
    council = shapley_values(voting(39, [7] * 5 + [1] * 10))
    assert council == pytest.approx([421 / 2145] * 5 + [4 / 2145] * 10)


@pytest.mark.parametrize("count", [3, 5, 11])
def test_simple_majority_has_an_empty_core(count):
    quota = count // 2 + 1
    values = voting(quota, [1] * count)
    assert prenucleolus(values) == pytest.approx([1 / count] * count)
    assert largest_excess(values, prenucleolus(values)) == pytest.approx(1 - quota / count)


@pytest.mark.parametrize(
    ("estate", "shares"), [(100, [100 / 3] * 3), (200, [50, 75, 75]), (300, [50, 100, 150])]
)
def test_the_nucleolus_of_the_talmuds_bankruptcies(estate, shares):
    values = np.maximum(0.0, estate - ~membership(3) @ np.array([100, 200, 300]))
    assert prenucleolus(values) == pytest.approx(shares)


def test_shapley_values_average_over_all_orders():
    values = np.append(0, np.random.default_rng(0).normal(size=31))
    added = np.zeros(5)
    for order in permutations(range(5)):
        coalitions = np.cumsum([0, *(1 << party for party in order)])
        added[list(order)] += np.diff(values[coalitions]) / 120
    assert shapley_values(values) == pytest.approx(added)


def test_a_harmed_party_is_paid_for_it():
    result = solved(by_members({"ab": (3, -1)}, 2))
    assert result.verdict == "alone"
    assert means(result.shapley.payments) == pytest.approx([-2, 2])
    assert result.core.payments == pytest.approx([-2, 2])
    assert "with payments, all together are worth 2" in shown(result)


def test_payments_sum_to_zero_and_help_sums_to_the_gain():
    random = np.random.default_rng(1)
    measured = measured_with(lambda _: random.normal(0.01, 0.02, (4, 5)), 5, repeats=4)
    result = solved(measured, privacy_weight=0.3, accuracy_weight=(100, 50, 20, 100, 300))
    everyone = result.coalitions[-1]
    assert sum(means(result.shapley.payments)) == pytest.approx(0, abs=1e-12)
    assert sum(result.core.payments) == pytest.approx(0, abs=1e-9)
    assert sum(means(result.shapley.values)) == pytest.approx(everyone.value.mean)
    assert all(one.low < one.mean < one.high for one in result.shapley.values)
    assert [sum(means(row)) for row in result.help] == pytest.approx(means(everyone.gains))


def test_help_names_the_giver_in_the_column():
    result = solved(by_members({"ab": 0, "bc": 0, "ac": (2, 0, 0), "abc": (2, 0, 0)}, 3))
    expected = [[0, 0, 0.02], [0, 0, 0], [0, 0, 0]]
    assert np.array([means(row) for row in result.help]) == pytest.approx(np.array(expected))


def test_separate_groups_can_be_worth_more_than_all():
    result = solved(by_members({"ab": 2, "cd": 2, "abcd": 1}, 4))
    assert result.most_valuable.groups == (("a", "b"), ("c", "d"))
    assert (result.core.exists, result.core.excess) == (False, pytest.approx(2))
    assert "the core is empty" in shown(result)
    assert best_partition(gloves(1, 2)) == (0b111,)


@pytest.mark.parametrize("whole", [1.3, 1.4])
@pytest.mark.parametrize(("spread", "within_noise"), [(0.001, False), (0.2, True)])
def test_a_core_that_rests_on_noise_is_called_that(whole, spread, within_noise):
    # Pairs are worth 2.7, so there is a core from a whole of 4.05 on.
    table = dict.fromkeys(["ab", "ac", "bc"], 1.35)
    table["abc"] = whole + spread * np.array([[-1], [0], [1]])
    core = solved(by_members(table, 3, repeats=3)).core
    assert (core.exists, core.within_noise) == (whole > 1.35, within_noise)
