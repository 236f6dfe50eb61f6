"""Stable partitions, against Donahue and Kleinberg (arXiv 2010.00753) and against brute force."""

import numpy as np
import pytest

from colgame.curves.coalitions import LEAVE
from colgame.game.coalitions.stability import breakaways, core_stable, individually_stable
from colgame.game.coalitions.subsets import membership
from tests.game.coalitions.tables import by_members, means, measured_with, shown, solved

MU, S2 = 10, 1


def federation(sizes):
    """Error mu / n alone, and mu / N + s2 * (sum of others' n^2 + (N - n)^2) / N^2 together."""
    sizes = np.array(sizes)

    def gain(profile):
        inside = sizes * (profile != LEAVE)
        total = inside.sum()
        error = MU / total + S2 * ((inside**2).sum() - sizes**2 + (total - sizes) ** 2) / total**2
        return 1 - error / (MU / sizes)

    return solved(measured_with(gain, len(sizes)))


def groups(stable):
    return {" ".join("".join(group) for group in one.groups) for one in stable.best}


def partitions(parties):
    if not parties:
        yield ()
        return
    bit = 1 << parties[0]
    for rest in partitions(parties[1:]):
        yield (bit, *rest)
        for n, group in enumerate(rest):
            yield (group | bit, *rest[:n], *rest[n + 1 :])


@pytest.mark.parametrize(
    ("sizes", "stable", "verdict"),
    [((5, 5, 5), "abc", "all"), ((5, 5, 25), "ab c", "groups"), ((25, 25, 25), "a b c", "alone")],
)
def test_the_three_examples(sizes, stable, verdict):
    result = federation(sizes)
    assert groups(result.core_stable) == groups(result.individually_stable) == {stable}
    assert result.verdict == verdict


def test_three_small_parties_reach_an_error_of_four_thirds():
    gain = federation((5, 5, 5)).coalitions[-1].gains[0].mean
    assert MU / 5 * (1 - gain) == pytest.approx(4 / 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("size", "count", "stable"), [(9, 10, "abcdefghij"), (11, 10, " ".join("abcdefghij"))]
)
def test_equal_parties_all_join_below_mu_over_s2_and_none_above(size, count, stable):
    assert groups(federation([size] * count).core_stable) == {stable}


@pytest.mark.slow
def test_where_all_are_indifferent_each_of_the_115975_partitions_is_stable():
    nothing = np.zeros((2**10, 10))
    assert sum(1 for _ in core_stable(nothing)) == 115_975
    assert sum(1 for _ in individually_stable(nothing)) == 115_975


def test_ties_leave_everyone_alone_and_are_all_counted():
    result = federation([MU // S2] * 6)
    assert result.verdict == "alone"
    assert (result.core_stable.count, len(result.core_stable.best)) == (203, 100)


@pytest.mark.parametrize("seed", range(24))
def test_the_searches_agree_with_checking_every_partition(seed):
    random, count = np.random.default_rng(seed), 2 + seed % 4
    members = membership(count)
    sharing = members & (members.sum(axis=1, keepdims=True) > 1)
    utilities = random.integers(-1, 4, members.shape) * sharing.astype(float)
    checked = {
        frozenset(one): breakaways(utilities[None], one, doubtful=False)
        for one in partitions(list(range(count)))
    }
    for sense, search in enumerate((core_stable, individually_stable)):
        found = [frozenset(one) for one in search(utilities)]
        assert len(found) == len(set(found))
        assert set(found) == {one for one, moves in checked.items() if not moves[sense]}


def test_a_cycle_of_preferences_has_no_stable_partition():
    result = solved(by_members({"ab": (2, 1, 0), "bc": (0, 2, 1), "ac": (1, 0, 2)}, 3))
    assert (result.verdict, result.recommended) == ("unstable", None)
    assert result.core_stable.count == result.individually_stable.count == 0
    assert "No grouping is stable" in shown(result)


def test_the_two_senses_differ():
    result = solved(by_members({"ab": (2, 2, 0), "abc": (1, 1, 1)}, 3))
    assert groups(result.core_stable) == {"ab c"}
    assert groups(result.individually_stable) == {"ab c", "abc"}


@pytest.mark.parametrize(("spread", "breakaway"), [(0.01, None), (0.5, ("a", "b"))])
def test_stability_that_rests_on_noise_is_called_that(spread, breakaway):
    swing = np.array([-1, 0, 1])[:, None]
    table = {"abc": 2 + swing * np.full(3, 0.3), "ab": 1.9 + swing * np.full(3, 0.3 + spread)}
    result = solved(by_members(table, 3, repeats=3))
    [stable] = result.core_stable.best
    assert (len(stable.groups), stable.breakaway) == (1, breakaway)
    assert stable.within_noise == bool(breakaway)
    assert ("all together (but too close to be sure)" in shown(result)) == bool(breakaway)


def test_weights_are_each_partys_own():
    measured = by_members({"ab": 1, "ac": 1, "bc": 1, "abc": 2}, 3)
    assert groups(solved(measured, privacy_weight=0.5).core_stable) == {"abc"}
    assert groups(solved(measured, privacy_weight=(0.5, 3, 0.5)).core_stable) == {"ac b"}
    assert groups(solved(measured, fixed_cost=(3, 0, 0)).core_stable) == {"a bc"}
    assert solved(measured, rivalry=(10, 0, 0)).coalitions[-1].utilities[0].mean == pytest.approx(
        2 - 0.1 * (2 + 2)
    )


def test_a_party_leaves_just_above_its_break_even_weight():
    measured = by_members({"abc": (1, 2, 3)}, 3)
    assert means(solved(measured, fixed_cost=0.25).break_even) == pytest.approx([0.75, 1.75, 2.75])
    for weight, verdict in ((1.74, "all"), (1.76, "alone")):
        assert solved(measured, privacy_weight=(0, weight, 0), fixed_cost=0.25).verdict == verdict
