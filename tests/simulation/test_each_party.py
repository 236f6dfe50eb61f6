"""A mechanism and levels for each party, and guarantees that the user's own mechanism declares."""

import shlex

import numpy as np
import pytest

from colgame import ColgameError, measure, plan, solve

QUICK = {"repeats": 2, "tune": False}


class Laplace:
    name, delta = "laplace", 1e-9

    def epsilon(self, level):
        return 2 / level

    def protect(self, values, level, scale, rng):
        return values + rng.laplace(0, scale.width / self.epsilon(level), len(values))


def test_each_receiver_gets_what_its_partners_mechanism_gives(small_ratings):
    options = {"protocol": "exchange", **QUICK}
    mixed = measure(
        small_ratings,
        mechanism="suppression:randomized-response",
        levels="0.3,0.6:",
        epsilons=":3",
        **options,
    )
    withheld = measure(small_ratings, levels=[0.3, 0.6], **options)
    noised = measure(small_ratings, mechanism="randomized-response", epsilons=3, **options)
    assert mixed.mechanisms == ("suppression", "randomized-response")
    np.testing.assert_array_equal(mixed.together[:, 0, 0], noised.together[:, 0, 0])
    np.testing.assert_array_equal(mixed.together[:, 1, :, 0], withheld.together[:, 1, :, 0])
    assert [[one.unit for one in own] for own in mixed.guarantees] == [
        ["none"] * 3,
        ["none", "value"],
    ]


def test_levels_for_each_party_are_part_of_the_full_grid(small_ratings):
    part = measure(small_ratings, levels=([0.2], [0.2, 0.5]), **QUICK)
    full = measure(small_ratings, levels=[0.2, 0.5], **QUICK)
    np.testing.assert_array_equal(part.together, full.together[:, :, :2])


@pytest.mark.slow
def test_a_plan_compares_pairs_and_its_command_repeats_it(ratings_file, cli, tmp_path):
    mechanisms = ["bounded-dp", ("bounded-dp", "randomized-response")]
    options = {"protocol": "exchange", "epsilons": ([10], [5, 3]), **QUICK}
    result = plan(ratings_file, mechanism=mechanisms, out=tmp_path, **options)
    arrangements = result.to_dict()["arrangements"]
    assert [one["mechanism"] for one in arrangements] == [
        "bounded-dp",
        "bounded-dp:randomized-response",
    ]
    assert cli.json(*shlex.split(result.command)[1:])["arrangements"] == arrangements
    assert "randomized-response" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--mechanism dp-als:bounded-dp", "--protocol exchange"),
        ("--mechanism suppression:suppression:suppression", "3 mechanisms"),
        ("--mechanism suppression:bounded-dp --epsilons 5", "--epsilons :5,3"),
        ("--levels 0.1:0.2:0.3", "not for two parties"),
        ("--levels 0.1:0.2 --partner-size 2", "--estimator plain"),
    ],
)
def test_what_cannot_go_together_is_refused(ratings_file, cli, flags, phrase):
    assert phrase in cli.error("measure", ratings_file, *flags.split())


@pytest.mark.slow
def test_a_declared_guarantee_is_recorded_and_admitted(small_ratings):
    options = {"mechanism": Laplace(), "levels": [0.1, 0.4], "protocol": "exchange", **QUICK}
    curves = measure(small_ratings, **options)
    declared = curves.guarantees[0][2]
    assert (declared.epsilon, declared.delta, declared.unit) == (5, 1e-9, "value")
    assert "author's word" in declared.leaks
    assert solve(curves, max_epsilon=5).playable[0] == (False, False, True)
    assert plan(small_ratings, max_epsilon=5, **options).arrangements[0].eligible
    with pytest.raises(ColgameError, match="no level that would be measured"):
        plan(small_ratings, max_epsilon=4, **options)


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        ({"epsilon": lambda level: -1}, r"epsilon\(0.5\) is -1"),
        ({"delta": 2}, "delta is 2"),
        ({"unit": "person"}, "'person' is not known"),
    ],
)
def test_a_guarantee_that_makes_no_sense_is_refused(small_ratings, change, phrase):
    mechanism = Laplace()
    vars(mechanism).update(change)
    with pytest.raises(ColgameError, match=phrase):
        measure(small_ratings, mechanism=mechanism, levels=0.5, **QUICK)
