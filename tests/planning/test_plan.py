import json
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import colgame
from colgame.common.intervals import Estimate
from colgame.planning.folder import load_plan
from colgame.planning.result import decided
from colgame.simulation.simulator import Simulator

SAMPLE = Path(__file__).parent.parent / "samples" / "plan-1"
NARROW = {"mechanism": "randomized-response", "protocol": "exchange", "repeats": 3}


@pytest.fixture(scope="module")
def plan(ratings_file):
    return colgame.plan(ratings_file, repeats=3, max_epsilon=5)


@pytest.mark.slow
def test_the_default_plan_measures_three_mechanisms_under_both_protocols(plan):
    assert [
        (*one.curves.mechanisms[:1], one.curves.protocol, one.eligible) for one in plan.arrangements
    ] == [
        (mechanism, protocol, mechanism != "suppression")
        for mechanism in ("suppression", "bounded-dp", "randomized-response")
        for protocol in ("joint", "exchange")
    ]


@pytest.mark.slow
def test_the_example_advises_a_protected_deal():
    plan = colgame.plan(tune=False, **NARROW)
    assert [(part.protects, part.epsilon) for part in plan.decision.parties] == [("value", 3)] * 2
    assert plan.decision.headline.endswith("so people can still be recognised.")


def test_the_recommendation_is_confirmed_on_later_repeats(plan, ratings_file):
    curves, outcome = plan.featured.curves, plan.featured.solution.recommended
    longer = colgame.measure(
        ratings_file, mechanism=curves.mechanisms[0], protocol=curves.protocol, repeats=6
    )
    fresh = longer.repeat_gains[3:, :, *outcome.cell].mean(axis=0)
    receives = [part.sends for part in plan.decision.parties[::-1]]
    assert [gain.mean for gain in plan.confirmation.gains] == pytest.approx(fresh * receives)
    assert plan.confirmation.gains == outcome.gains
    assert outcome.gains[1] != curves.gain(1, *outcome.cell)
    assert len(plan.confirmation.segments) == 4


@pytest.mark.slow
def test_two_halves_are_named_right_after_the_decision(ratings_file, cli):
    lines = cli.text("plan", ratings_file, "--repeats", 3).split("\n\n")
    assert [one for one in lines if not one.startswith("Warning")][1].startswith("Two halves of")
    assert not colgame.plan(ratings_file, split="1:1", **NARROW).preface


@pytest.mark.slow
def test_max_epsilon_is_a_hard_limit_and_is_measured(ratings_file):
    plan = colgame.plan(ratings_file, max_epsilon=4.5, privacy_weight=0, **NARROW)
    guarantees = plan.featured.curves.guarantees[0]
    assert 4.5 in [guarantee.epsilon for guarantee in guarantees]
    assert max(part.epsilon or 0 for part in plan.decision.best.parts) == 4.5


@pytest.mark.slow
def test_under_exchange_a_contract_fixes_free_riding(ratings_file):
    solution = colgame.plan(ratings_file, **NARROW).featured.solution
    assert solution.free_riding
    assert solution.game_recommendation == "contract"


def test_heavy_weights_recommend_training_alone(ratings_file):
    plan = colgame.plan(ratings_file, privacy_weight=50, **NARROW)
    assert (plan.recommended, plan.confirmation) == (None, None)


def test_suppression_is_recommended_only_where_no_protection_is_asked_for(ratings_file):
    plan = colgame.plan(ratings_file, mechanism="suppression", repeats=3)
    assert (plan.recommended, plan.decision.reason) == (None, "nothing-allowed")
    assert colgame.solve(plan, protect="none").decision.verdict == "collaborate"
    with pytest.raises(colgame.ColgameError, match="--protect value: none of the given"):
        colgame.plan(ratings_file, mechanism="suppression", protect="value")


@pytest.mark.slow
def test_protecting_users_brings_in_private_training(ratings_file):
    plan = colgame.plan(ratings_file, protect="user", epsilons=5, repeats=2)
    assert {one.curves.mechanisms[0] for one in plan.arrangements if one.eligible} == {"dp-als"}


@pytest.mark.slow
def test_a_range_of_partners_is_planned_for_the_middle_one(ratings_file):
    plan = colgame.plan(ratings_file, partner_size="0.5,1,4", **NARROW)
    cases = [(one.partner_size, one.pessimistic) for one in plan.arrangements]
    assert cases == [(0.5, False), (1, False), (4, False), (1, True)]
    assert plan.featured_at == 1
    assert plan.strong_check.curves_file == plan.featured.curves_file
    assert "an estimated" in plan.decision.headline
    assert "unseen" in plan.preface


@pytest.mark.slow
def test_the_command_reproduces_the_plan(ratings_file, cli):
    plan = colgame.plan(ratings_file, split=(1, 2), privacy_weight=[0.2, 0], tune=False, **NARROW)
    again = cli.json(*shlex.split(plan.command)[1:])
    assert again["arrangements"] == plan.to_dict()["arrangements"]


@pytest.mark.slow
def test_the_folder_is_solved_again_without_training(ratings_file, tmp_path, cli, monkeypatch):
    printed = cli.json("plan", ratings_file, "--repeats", 3, "--max-epsilon", 5, "--out", tmp_path)
    assert printed == json.loads((tmp_path / "plan.json").read_text())
    assert (tmp_path / "report.html").exists()
    monkeypatch.setattr(Simulator, "__init__", None)
    assert load_plan(tmp_path).to_dict() == printed
    assert cli.json("solve", tmp_path)["decision"] == printed["decision"]
    for position, arrangement in enumerate(printed["arrangements"]):
        alone = cli.json("solve", tmp_path / arrangement["curves_file"], "--max-epsilon", 5)
        assert alone["deals"] == arrangement["solution"]["deals"]
        # Only the plan knows the fresh repeats of its deal.
        assert (alone == arrangement["solution"]) == (position != printed["recommended"])
    assert cli.json("solve", tmp_path, "--privacy-weight", 50)["recommendation"] == "alone"


@pytest.mark.slow
def test_the_example_is_called_synthetic_and_shows_a_trade_off():
    plan = colgame.plan(mechanism="bounded-dp", protocol="joint", repeats=2)
    assert "synthetic" in plan.preface
    assert plan.featured.curves.gains[:, 0, 0].min() > 0 > plan.featured.curves.gains.min()


def test_the_stored_sample_opens_whole():
    plan = load_plan(SAMPLE)
    stored = json.loads((SAMPLE / "plan.json").read_text())
    assert plan.to_dict()["confirmation"].items() >= stored["confirmation"].items()
    assert plan.featured.solution.terms.privacy_weight == (0.2, 0.2)


def test_a_confirmation_of_another_deal_does_not_count():
    plan = load_plan(SAMPLE, max_epsilon=3, privacy_weight=0.01)
    assert plan.standing is None
    assert "not confirmed" in plan.assumptions[-1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "format 3 is newer"),
        ({"arrangements": []}, "one entry for each arrangement"),
        (
            {"arrangements": [{"curves_file": "../x", "partner_size": None}]},
            "name of a file in this",
        ),
        ({"confirmation": {"levels": 3}}, '"confirmation".curves_file is absent'),
        ({"game_options": {"colour": 1}}, "'colour', but must be an option"),
    ],
)
def test_a_damaged_plan_is_a_clear_error(tmp_path, cli, change, message):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    stored = json.loads((SAMPLE / "plan.json").read_text())
    (tmp_path / "plan.json").write_text(json.dumps(stored | change))
    assert message in cli.error("solve", tmp_path)


def test_asking_for_protection_rules_out_level_zero(ratings_file):
    plan = colgame.plan(ratings_file, protect="value", privacy_weight=0, **NARROW)
    assert min(plan.decision.best.levels) == 0.25
    assert not plan.featured.solution.playable[0][0]


def test_a_limit_that_an_earlier_release_only_implied_does_not_lift_the_default(tmp_path):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    stored = json.loads((SAMPLE / "plan.json").read_text())
    stored["game_options"]["max_epsilon"] = 10
    for flags, limit in (("--protect value", 3), ("--protect value --max-epsilon 10", 10)):
        command = {"command": f"colgame plan ratings.csv {flags}"}
        (tmp_path / "plan.json").write_text(json.dumps(stored | command))
        assert load_plan(tmp_path).decision.setting.limits.epsilon_for("value") == limit


def test_the_nearest_miss_is_one_that_can_be_played(plan):
    solution = colgame.solve(plan, max_epsilon=3, privacy_weight=50)
    assert solution.recommendation == "alone"
    assert solution.curves.mechanisms[0] == "randomized-response"


def test_a_failed_confirmation_leads_the_screen_and_is_in_the_json(plan):
    assert plan.to_dict()["standing"] == "holds"
    loss = Estimate(-0.01, -0.02, 0)
    fresh = replace(plan.confirmation, gains=(loss, loss))
    failed = decided(replace(plan, preface="", confirmation=fresh))
    assert failed.to_dict()["standing"] == "fails"
    assert str(failed).split("\n\n")[0].startswith("Train alone: the deal that looked best")
    assert failed.featured.solution.recommendation == "alone"
