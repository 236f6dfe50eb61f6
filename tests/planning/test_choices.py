import json

import pytest

import colgame
from colgame.planning.folder import load_plan, plan_files, solved_again

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def plan(small_ratings):
    return colgame.plan(small_ratings, protocol="exchange", repeats=2, tune=False)


def test_three_choices_trade_gain_for_risk(plan):
    none, value, user = plan.to_dict()["choices"]
    assert [one["protects"] for one in (none, value, user)] == ["none", "value", "user"]
    assert (none["mechanism"], none["epsilon"], none["kept"]) == (None, None, 1)
    assert (value["epsilon"], user["epsilon"], user["mechanism"]) == (3, 10, "dp-als")
    assert value["kept"] == pytest.approx(sum(value["gains"]) / sum(none["gains"]))
    assert 1 > value["kept"] > user["kept"]
    assert value["risk"]["linkage"] == none["risk"]["linkage"] > 0.5
    assert value["risk"]["values"] < value["risk_bounds"]["values"] < none["risk"]["values"] == 1
    assert user["risk"] == {
        "linkage": None,
        "values": None,
        "membership": pytest.approx(0.61, 0.01),
    }
    assert "dp-als" not in {one.curves.mechanisms[0] for one in plan.arrangements}


def test_the_advice_is_the_row_of_its_kind_and_warns_if_it_is_weak(plan):
    limited = solved_again(plan, max_epsilon=5)
    [row] = [one for one in limited.choices if one.recommended]
    assert (row.protects, row.epsilon) == ("value", 5)
    assert row.gains == [gain.mean for gain in limited.featured.solution.recommended.gains]
    assert [one["code"] for one in limited.to_dict()["warnings"]] == ["weak-protection"]
    assert solved_again(plan, protect="none").to_dict()["warnings"] == []


def test_a_saved_plan_keeps_its_choices_and_its_terms(plan, tmp_path):
    asked = solved_again(plan, privacy_loss="measured", max_risk="values=0.8", value_per_percent=5)
    for name, text in plan_files(asked).items():
        (tmp_path / name).write_text(text)
    assert load_plan(tmp_path).to_dict() == asked.to_dict()
    assert asked.featured.solution.terms.loss_name == "measured"
    assert load_plan(tmp_path, accuracy_weight=7).featured.solution.terms.accuracy_weight == (7, 7)

    stored = json.loads((tmp_path / "plan.json").read_text())
    del stored["choices"]
    (tmp_path / "plan.json").write_text(json.dumps(stored))
    assert load_plan(tmp_path).choices[2].gains is None
