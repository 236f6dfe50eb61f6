"""Every DP mechanism under both protocols, through the measurement that users run."""

import math
from dataclasses import replace

import numpy as np
import pytest

from colgame.api.measure import measure
from colgame.common.errors import ColgameError
from colgame.curves.guarantee import level_of
from colgame.data.synthetic import synthetic_ratings
from colgame.privacy.mechanisms import MECHANISMS
from colgame.recsys.custom import OneAtATime
from colgame.simulation.designs import design_of
from tests.privacy.tools import STARS

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::RuntimeWarning")]

PRIVATE = [
    name for name, one in MECHANISMS.items() if one.unit != "none" and "ratings" in one.feedbacks
]
QUICK = {"repeats": 1, "tune": False, "jobs": 1, "factors": 2}


@pytest.fixture(scope="module")
def ratings():
    return synthetic_ratings(users=80, items=50, ratings=1800)


@pytest.mark.parametrize("protocol", ["joint", "exchange"])
@pytest.mark.parametrize("name", PRIVATE)
def test_the_whole_range_of_epsilon_gives_numbers(ratings, name, protocol):
    epsilons = [math.inf, 1e6, 2, 0.05]
    curves = measure(ratings, mechanism=name, protocol=protocol, epsilons=epsilons, **QUICK)
    assert np.all((curves.together > 0.5) & (curves.together < 3))
    assert [one.epsilon for one in curves.guarantees[0]] == pytest.approx(epsilons)
    assert {one.unit for one in curves.guarantees[0][1:]} == {MECHANISMS[name].unit}


@pytest.mark.parametrize("name", sorted(set(PRIVATE) - {"dp-sgd"}))
def test_a_vanishing_epsilon_gives_numbers_too(ratings, name):
    curves = measure(ratings, mechanism=name, epsilons=[1e-9], **QUICK)
    assert np.isfinite(curves.together).all()


def test_dp_sgd_names_the_least_epsilon_it_can_certify(ratings):
    with pytest.raises(ColgameError, match=r"epsilon 0\.001 .* at least 0\.02"):
        measure(ratings, mechanism="dp-sgd", epsilons=[0.001], **QUICK)
    assert measure(ratings, mechanism="dp-sgd", epsilons=[0.02], **QUICK).together.shape[-1] == 2


def test_dp_sgd_names_its_extra(ratings, monkeypatch):
    monkeypatch.setattr("colgame.common.extras.find_spec", lambda _: None)
    with pytest.raises(ColgameError, match="'neural' extra"):
        measure(ratings, mechanism="dp-sgd", **QUICK)
    assert measure(ratings, mechanism="dp-als", epsilons=[5], **QUICK).mechanisms[0] == "dp-als"


def test_dp_als_refuses_parties_that_share_their_users(ratings):
    with pytest.raises(ColgameError, match=r"--by items.*dp-sgd"):
        measure(ratings, mechanism="dp-als", by="items", epsilons=[5], **QUICK)


@pytest.mark.parametrize("name", ["dp-sgd", "dp-als"])
def test_private_training_refuses_to_be_compared_with_another_learner(name):
    with pytest.raises(ColgameError, match="--learner sgd or als"):
        design_of(MECHANISMS[name], "joint").check(by="users", learner=OneAtATime("mine", ()))


@pytest.mark.parametrize("name", ["dp-sgd", "dp-als"])
def test_the_rating_scale_changes_no_gain(ratings, name):
    percent = replace(ratings, values=25 * (ratings.values - 1), scale=(0.0, 100.0))
    stars, percents = (
        measure(one, mechanism=name, epsilons=[10], **QUICK) for one in (ratings, percent)
    )
    assert percents.together == pytest.approx(25 * stars.together, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "epsilon", "phrase"),
    [
        ("dp-als", 5, "right at most 69 times in 100, where a coin gets 50"),
        ("dp-als", 1e6, "right every time"),
        ("dp-sgd", 0.05, "at most 51 times in 100"),
    ],
)
def test_a_guarantee_says_what_an_attacker_can_do(name, epsilon, phrase):
    assert phrase in MECHANISMS[name].guarantee(level_of(epsilon), STARS).shares
