import math
from itertools import combinations

import numpy as np
import pytest

from colgame.api.plan import _question
from colgame.curves.guarantee import level_of
from colgame.data.scale import Scale
from colgame.data.trial import Catalogue
from colgame.privacy.binned_response import best_cuts, usual_shares
from colgame.privacy.channel import channel_of, true_values
from colgame.privacy.mechanisms import MECHANISMS
from colgame.privacy.release import Distortion
from colgame.recsys.debiasing import debiased
from tests.privacy.tools import STARS, Scaled, rows_of

BINNED = MECHANISMS["binned-response"]
SCALES = [STARS, Scale(0, 1, 2), Scale(0.5, 5, 10), Scale(-10, 10)]


def information(cuts, epsilon, scale):
    """Var(E[r | y]), straight from the definition."""
    values, shares = true_values(scale), usual_shares(scale)
    same = np.searchsorted(cuts, values)[:, None] == np.arange(len(cuts) + 1)
    joint = shares[:, None] * np.where(same, math.exp(epsilon), 1) / (math.exp(epsilon) + len(cuts))
    return joint.sum(axis=0) @ np.square(values @ joint / joint.sum(axis=0) - shares @ values)


@pytest.mark.parametrize("epsilon", [0.1, 1, 3, 5, 12])
@pytest.mark.parametrize("scale", SCALES[:3])
def test_no_partition_keeps_more(scale, epsilon):
    values = true_values(scale)
    gaps = (values[1:] + values[:-1]) / 2
    every = (cuts for count in range(1, len(values)) for cuts in combinations(gaps, count))
    best = max(information(cuts, epsilon, scale) for cuts in every)
    assert information(best_cuts(epsilon, scale), epsilon, scale) == pytest.approx(best)


def test_the_bins_of_stars():
    assert best_cuts(1, STARS) == best_cuts(2, STARS) == (3.5,)
    assert best_cuts(3, STARS) == (2.5, 3.5, 4.5)
    assert best_cuts(10, STARS) == (1.5, 2.5, 3.5, 4.5)


def test_what_is_released_of_one_rating_depends_on_no_other():
    low, high = np.ones(1000, np.float32), np.full(1000, 5, np.float32)
    low[:100] = high[:100] = np.resize([1, 2, 3, 4, 5], 100)
    first, second = (BINNED.protect(one, level_of(2), STARS, Scaled(1)) for one in (low, high))
    np.testing.assert_array_equal(first[:100], second[:100])
    assert set(first) == set(second)


@pytest.mark.parametrize("name", ["binned-response", "randomized-response", "bounded-dp"])
@pytest.mark.parametrize("scale", SCALES)
def test_the_channel_gives_the_real_chances_and_they_keep_epsilon(name, scale):
    mechanism, level = MECHANISMS[name], level_of(3)
    channel = channel_of(mechanism.distortion(level, scale), scale)
    assert (channel.chances.max(axis=0) <= 1.0001 * math.e**3 * channel.chances.min(axis=0)).all()
    for true in (0, len(channel.values) // 2, -1):
        values = np.full(40_000, channel.values[true], np.float32)
        columns = channel.columns(mechanism.protect(values, level, scale, Scaled(1)))
        seen = np.bincount(columns, minlength=channel.chances.shape[1]) / len(values)
        np.testing.assert_allclose(seen, channel.chances[true], atol=0.01)


def test_exact_values_have_no_channel():
    assert channel_of(Distortion(), STARS) is None


@pytest.mark.parametrize("epsilon", [1, 3])
def test_debiased_values_follow_the_truth_with_the_stated_noise(epsilon):
    true = np.random.default_rng(1).choice(5, 200_000, p=[0.2, 0.3, 0.1, 0.3, 0.1]) + 1
    rows = rows_of(np.zeros(len(true)), np.zeros(len(true)), true)
    release = BINNED.release(rows, Catalogue(1, 1, STARS), level_of(epsilon), Scaled(1))
    read = debiased(release, rows).payload
    assert np.polyfit(true, read.rows.values, 1) == pytest.approx([1, 0], abs=0.05)
    assert np.var(read.rows.values - true) == pytest.approx(read.distortion.variance, rel=0.03)


@pytest.mark.parametrize(
    ("options", "protocols"),
    [
        ({}, []),
        ({"max_epsilon": 5}, []),
        ({"max_epsilon": 2}, ["exchange"]),
        ({"max_epsilon": 2, "protect": "user"}, []),
        ({"max_epsilon": 2, "mechanism": "randomized-response"}, []),
    ],
)
def test_a_plan_measures_it_unasked_under_a_strict_limit(options, protocols):
    designs = _question(options, (), "ratings").designs
    assert [one.protocol for one in designs if BINNED in one.mechanisms] == protocols
