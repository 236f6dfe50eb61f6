import json

import pytest

import colgame
from colgame.common.errors import ColgameError

LEVELS = [0, 0.2, 0.5]
GAINS = [0.04, 0.035, 0.02]  # of a party, by its partner's level
RISK = {"linkage": [0.8, 0.8, 0.8], "values": [1, 0.96, 0.2]}


def curves_file(path, *, gains=(GAINS, GAINS), risk=RISK, repeats=(1,)):
    def together(scale):
        first = [[1 - scale * gain for gain in gains[0]]] * 3
        return [first, [[1 - scale * gain] * 3 for gain in gains[1]]]

    content = {
        "format": 1,
        "kind": "curves",
        "parties": ["a", "b"],
        "mechanisms": ["randomized-response"] * 2,
        "protocol": "exchange",
        "metric": "rmse",
        "levels": [LEVELS, LEVELS],
        "alone": [[1, 1]] * len(repeats),
        "together": [together(scale) for scale in repeats],
        "risk": risk and {attack: [figures] * 2 for attack, figures in risk.items()},
        "risk_baselines": {"values": [0.4, 0.4]},
    }
    path.write_text(json.dumps(content))
    return path


@pytest.fixture
def path(tmp_path):
    return curves_file(tmp_path / "curves.json")


@pytest.mark.parametrize(
    ("loss", "at_half"), [("paper", 0.5), ("measured", 0.6), ("values", 0.2), ("linkage", 1)]
)
def test_the_loss_is_the_share_of_the_risk_that_is_left(path, cli, loss, at_half):
    solved = cli.json("solve", path, "--privacy-loss", loss, "--privacy-weight", 1)
    [deal] = [one for one in solved["deals"] if one["levels"] == [0.5, 0.5]]
    assert deal["utilities"] == pytest.approx([2 - at_half] * 2)
    assert solved["terms"]["privacy_loss"] == ("default" if loss == "paper" else loss)


def test_protection_that_only_the_paper_credits_no_longer_makes_a_deal(path):
    assert colgame.solve(path, privacy_weight=4.2).contract.levels == (0.2, 0.2)
    assert colgame.solve(path, privacy_weight=4.2, privacy_loss="measured").contract is None


def test_the_limit_holds_for_every_attack_or_for_those_named(path, cli):
    assert cli.json("solve", path, "--max-risk", 0.8)["playable"] == [[False, False, True]] * 2
    assert cli.json("solve", path, "--max-risk", 0.5)["recommendation"] == "alone"
    solved = colgame.solve(path, max_risk="values=0.97", smooth=True)
    assert solved.playable[0] == (False, True, True)
    assert min(min(deal.levels) for deal in solved.smooth.deals) >= 0.2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_risk": 30}, "30 is out of range"),
        ({"max_risk": "linking=0.3"}, "linkage"),
        ({"max_risk": {"membership": 0.3}}, "membership does not apply"),
        ({"privacy_loss": "mesured"}, "measured"),
        ({"value_per_percent": "100,000"}, "one amount or one for each party"),
        ({"value_per_percent": 5, "accuracy_weight": 5}, "Give one"),
        ({"currency": "EUR"}, "Add --value-per-percent"),
        ({"currency": "100", "value_per_percent": 1}, "no currency"),
    ],
)
def test_bad_terms_are_named(path, options, message):
    with pytest.raises(ColgameError, match=message):
        colgame.solve(path, **options)


def test_curves_without_attacks_cannot_be_played_on_risk(tmp_path, cli):
    path = curves_file(tmp_path / "old.json", risk=None)
    assert "measure again" in cli.error("solve", path, "--max-risk", 0.5)
    assert "measure again" in cli.error("solve", path, "--privacy-loss", "measured")


def test_protection_in_name_only_is_a_warning(path, cli):
    [warning] = cli.json("solve", path, "--max-epsilon", 4)["warnings"]
    assert warning["code"] == "weak-protection"
    said = " ".join(cli.text("solve", path, "--max-epsilon", 4).split())
    assert "nearly all the risk" in said
    assert "guesses a rating is right 98 times in 100" in said
    assert cli.json("solve", path, "--max-epsilon", 1)["warnings"] == []
    assert cli.json("solve", path)["warnings"] == []


def test_equal_terms_bind_the_contract_but_not_the_temptation(path):
    free = colgame.solve(path, privacy_weight=(0.1, 4.5))
    equal = colgame.solve(path, privacy_weight=(0.1, 4.2), same_level=True)
    assert free.contract.levels == (0, 0.5)
    assert equal.contract.levels == (0.2, 0.2)
    assert equal.temptations[1].level == 0.5
    assert all(one.levels[0] == one.levels[1] for one in (*equal.frontier, equal.optimum))


def test_money_gives_each_side_a_net_value_and_the_chance_of_a_loss(tmp_path, cli):
    path = curves_file(tmp_path / "curves.json", repeats=(0.9, 1, 1.1))
    money = ["--value-per-percent", "100k", "--currency", "EUR", "--privacy-weight", 0]
    solved = cli.json("solve", path, *money, "--protect", "none", "--fixed-cost", "0,0.1M")
    first, second = solved["net_values"]
    gain = solved["decision"]["parties"][0]["gain"]
    assert [first[end] for end in gain] == pytest.approx([1e7 * end for end in gain.values()])
    assert (first["mean"], second["mean"]) == pytest.approx((4e5, 3e5))
    assert 0 < first["loss_chance"] < second["loss_chance"] < 0.025
    assert solved["terms"]["currency"] == "EUR"
    assert cli.json("solve", path)["net_values"] is None
