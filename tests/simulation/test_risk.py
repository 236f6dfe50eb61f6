import json
from itertools import pairwise

import numpy as np
import pytest

import colgame
from colgame.data.synthetic import synthetic_events

QUICK = {"repeats": 1, "tune": False, "protocol": "exchange"}


@pytest.fixture(scope="module")
def measured(small_ratings):
    return colgame.measure(small_ratings, mechanism="suppression:randomized-response", **QUICK)


def test_every_attack_is_stored_with_its_bound_and_falls_with_the_level(measured):
    stored = measured.to_dict()
    assert stored["format"] == 1
    assert list(stored["risk"]) == ["linkage", "values", "membership"]
    for attack, parties in stored["risk"].items():
        for figures, bounds in zip(parties, stored["risk_bounds"][attack], strict=True):
            assert all(first >= second for first, second in pairwise(figures))
            assert np.less_equal(figures, bounds).all()
    linkage, values = stored["risk"]["linkage"], stored["risk"]["values"]
    assert linkage[0][-1] < linkage[0][0] / 2
    assert linkage[1][-1] == linkage[1][0]
    assert values[1][0] == 1 > values[1][1] > 0.98 > 0.3 > values[1][-1]


def test_risk_comes_back_from_its_file(measured, tmp_path):
    again = colgame.load_curves(measured.save(tmp_path / "curves.json"))
    assert again.to_dict() == measured.to_dict()


@pytest.mark.parametrize(
    ("risk", "place"),
    [
        ([1], '"risk" is [1]'),
        ({"values": [[1]]}, '"risk".values is'),
        ({"values": [[1], None]}, '"risk".values[0] is'),
        ({"values": [None, [1, 1, 1, 97, 1, 1, 1]]}, '"risk".values[1][3] is 97'),
    ],
)
def test_damaged_risk_is_named(measured, tmp_path, cli, risk, place):
    path = tmp_path / "curves.json"
    path.write_text(json.dumps({**measured.to_dict(), "risk": risk}))
    assert place in cli.error("solve", path)


@pytest.mark.slow
def test_a_user_level_release_of_events_has_no_records_to_link():
    log = synthetic_events(users=300, items=60)
    risk = colgame.measure(log, epsilons=[10, 1], **QUICK).to_dict()["risk"]
    assert list(risk) == ["linkage", "membership"]
    assert risk["linkage"][0][1:] == [None, None]
    assert risk["membership"][0][0] == 1 > 0.65 > risk["membership"][0][1] > 0.1


@pytest.mark.slow
def test_the_bound_stands_in_for_an_attack_on_a_private_training(small_ratings):
    risk = colgame.measure(small_ratings, mechanism="dp-als", epsilons=[10], **QUICK).risk
    assert risk.at(0, 1) == risk.bounds_at(0, 1) == {"membership": pytest.approx(0.61, abs=0.01)}


@pytest.mark.slow
def test_an_unseen_partner_is_given_the_risk_of_all_own_ratings(small_ratings):
    risk = colgame.measure(small_ratings, partner_size=2, levels=[0.5], **QUICK).risk
    assert risk.at(0, 1) == risk.at(1, 1)
    assert risk.at(0, 1)["values"] == pytest.approx(0.5, abs=0.05)


@pytest.fixture(scope="module")
def three(small_ratings):
    options = {"split": "1:1:2", "level": 0.5, "levels": [0.5, 0.8], "cache": False}
    return colgame.coalitions(small_ratings, **options, **QUICK)


def test_several_parties_each_pay_for_their_own_measured_risk(three, tmp_path):
    saved = three.save(tmp_path / "three.json")
    free = colgame.coalitions(saved, privacy_weight=0).coalitions[-1].utilities
    result = colgame.coalitions(saved, privacy_weight=1, privacy_loss="values")
    costs = [a.mean - b.mean for a, b in zip(free, result.coalitions[-1].utilities, strict=True)]
    assert costs == pytest.approx([own["values"] for own in result.to_dict()["risk"]])
    assert len(set(costs)) == 3
    assert result.break_even[0].mean == pytest.approx(free[0].mean / costs[0])


def test_several_parties_keep_to_the_limit_on_risk(three):
    with pytest.raises(colgame.ColgameError, match=r"Give --level 0\.8"):
        colgame.coalitions(three, max_risk="values=0.3")
    game = colgame.coalitions(three, max_risk="values=0.7", privacy_weight=0).privacy_game
    profiles = [*(deal.levels for deal in game.deals), *game.other_equilibria]
    assert min(map(min, profiles)) >= 0.5
    equal = colgame.coalitions(three, same_level=True, privacy_weight=0).privacy_game
    assert {len(set(deal.levels) - {1}) for deal in equal.deals} == {1}
